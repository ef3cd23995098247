/** The registers that values live in. */
import { intern } from '../../support/intern.js';
import { findClass, type RegisterClass } from '../target/registers.js';

/** `vcc` is a generic lane mask, `scc` the scalar condition code, and `none` a value without a known home. */
export type Bank = 'sgpr' | 'vgpr' | 'agpr' | 'av' | 'vcc' | 'scc' | 'none';

const GENERIC_BANKS = new Map<string, Bank>([
  ['sgpr', 'sgpr'],
  ['vgpr', 'vgpr'],
  ['agpr', 'agpr'],
  ['vcc', 'vcc'],
  ['_', 'none'],
]);

// Pointer widths by address space; all others have 64 bits.
const POINTER_BITS: Record<string, number> = { p2: 32, p3: 32, p5: 32, p6: 32, p7: 160, p8: 128, p9: 192 };

/** The width of a generic type such as `s32`, `p1` or `<2 x s16>`; 0 when it is not understood. */
export function typeBits(type: string): number {
  if (type === 's32') return 32;
  const [, count = '1', element = ''] = /^(?:<(\d+) x )?([sp]\d+)>?$/.exec(type) ?? [];
  return Number(count) * (element.startsWith('p') ? (POINTER_BITS[element] ?? 64) : Number(element.slice(1)));
}

/** A register class, or the bank of a generic value. */
export interface Home {
  readonly className: string;
  readonly registerClass: RegisterClass | undefined;
  readonly bank: Bank;
}

const MOST_KEPT_HOMES = 4096;
const homes = new Map<string, Home>();

export function homeNamed(name: string): Home {
  let home = homes.get(name);
  if (home) return home;
  const registerClass = findClass(name);
  const bank = registerClass?.bank ?? GENERIC_BANKS.get(name) ?? 'none';
  home = { className: intern(name), registerClass, bank: bank === 'vs' ? 'none' : intern(bank) };
  if (homes.size < MOST_KEPT_HOMES) homes.set(home.className, home);
  return home;
}
