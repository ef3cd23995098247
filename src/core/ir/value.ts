/** SSA values, and the registers that they live in. */
import { intern } from '../../support/intern.js';
import { findClass, type RegisterClass } from '../target/registers.js';
import type { Instruction } from './instruction.js';
import type { VirtualOperand } from './operand.js';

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

/** A virtual register. */
export class Value {
  /** The register class or bank as MIR names it; empty until one is seen. */
  className = '';
  registerClass: RegisterClass | undefined = undefined;
  bank: Bank = 'none';
  /** The generic type, or empty. */
  type = '';
  bits = 0;
  definition: Instruction | undefined = undefined;
  firstUse: VirtualOperand | undefined = undefined;
  /** Uses by debug instructions are not counted, and are listed apart. */
  useCount = 0;
  debugUses: VirtualOperand[] | undefined = undefined;
  /** The function's header gives its class. */
  isDeclared = false;
  /** The function's header refers to it, so it must keep a definition. */
  isPinned = false;
  /** It gained a use, so its `killed` and `dead` flags may be wrong and are dropped on writing. */
  hasStaleFlags = false;

  /** `id` is what follows the `%`, and `index` its place among the function's values, or -1. */
  constructor(
    public id: number | string,
    public index = -1,
  ) {}

  /** A value that belongs to no function yet. */
  static fresh(className: string, type = ''): Value {
    const value = new Value(-1);
    value.setHome(homeNamed(className));
    if (type) value.setType(type);
    return value;
  }

  get name(): string {
    return String(this.id);
  }

  setHome({ className, registerClass, bank }: Home): void {
    this.className = className;
    this.registerClass = registerClass;
    this.bank = bank;
    if (registerClass) this.bits = registerClass.bits;
  }

  setType(type: string): void {
    this.type = type;
    if (!this.registerClass) this.bits = typeBits(type);
  }

  get isGeneric(): boolean {
    return this.registerClass === undefined && this.type !== '';
  }

  get hasVectorType(): boolean {
    return this.type.startsWith('<');
  }

  /** For a generic pointer. */
  get addressSpace(): number | undefined {
    return this.type.startsWith('p') ? Number(this.type.slice(1)) : undefined;
  }

  /** A snapshot. */
  uses(): VirtualOperand[] {
    const uses: VirtualOperand[] = [];
    for (let use = this.firstUse; use; use = use.nextUse) uses.push(use);
    return uses;
  }

  /** A snapshot of the instructions that read it, each once. */
  users(): Instruction[] {
    const users: Instruction[] = [];
    // An instruction's operands are linked one after the other.
    for (let use = this.firstUse; use; use = use.nextUse)
      if (use.instruction !== use.previousUse?.instruction) users.push(use.instruction);
    return users;
  }
}
