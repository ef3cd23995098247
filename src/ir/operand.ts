/** SSA values and the operands that define and use them. */
import type { Immediate } from '../target/immediates.js';
import { classOfPart, findClass, type RegisterClass, type Subregister } from '../target/registers.js';
import type { Instruction } from './instruction.js';

export const REGISTER_FLAGS = [
  'implicit',
  'def',
  'internal',
  'dead',
  'killed',
  'undef',
  'early-clobber',
  'renamable',
  'debug-use',
] as const;

export const IMPLICIT = 1 << REGISTER_FLAGS.indexOf('implicit');
export const DEF = 1 << REGISTER_FLAGS.indexOf('def');
export const DEAD = 1 << REGISTER_FLAGS.indexOf('dead');
export const KILLED = 1 << REGISTER_FLAGS.indexOf('killed');
export const UNDEF = 1 << REGISTER_FLAGS.indexOf('undef');
export const EARLY_CLOBBER = 1 << REGISTER_FLAGS.indexOf('early-clobber');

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

  /** `name` is what follows the `%`. */
  constructor(readonly name: string) {}

  setClass(name: string): void {
    this.className = name;
    this.registerClass = findClass(name);
    const bank = this.registerClass?.bank ?? GENERIC_BANKS.get(name) ?? 'none';
    this.bank = bank === 'vs' ? 'none' : bank;
    if (this.registerClass) this.bits = this.registerClass.bits;
  }

  setType(type: string): void {
    this.type = type;
    if (!this.registerClass) this.bits = typeBits(type);
  }

  get isGeneric(): boolean {
    return this.registerClass === undefined && this.type !== '';
  }

  *uses(): Generator<VirtualOperand> {
    for (let use = this.firstUse; use; use = use.nextUse) yield use;
  }
}

export class VirtualOperand {
  readonly kind = 'virtual';
  /** Set when the operand joins an instruction. */
  instruction!: Instruction;
  position = 0;
  previousUse: VirtualOperand | undefined = undefined;
  nextUse: VirtualOperand | undefined = undefined;
  /** What the text had in parentheses after the register: a type or a tie. */
  suffix = '';
  showsClass = false;

  constructor(
    readonly value: Value,
    readonly subregister: Subregister | undefined,
    readonly flags: number,
  ) {}

  get offset(): number {
    return this.subregister ? this.subregister.offset : 0;
  }

  get bits(): number {
    return this.subregister ? this.subregister.bits : this.value.bits;
  }

  get registerClass(): RegisterClass | undefined {
    const whole = this.value.registerClass;
    return whole && this.subregister ? classOfPart(whole, this.subregister) : whole;
  }

  clone(flags = this.flags): VirtualOperand {
    const copy = new VirtualOperand(this.value, this.subregister, flags);
    copy.suffix = this.suffix;
    copy.showsClass = this.showsClass;
    return copy;
  }
}

// The other kinds hold no links, so instructions share them.

export interface PhysicalOperand {
  readonly kind: 'physical';
  /** Without the `$`. */
  readonly name: string;
  readonly flags: number;
  readonly suffix: string;
}

export interface ImmediateOperand {
  readonly kind: 'immediate';
  readonly value: Immediate;
  /** The comment that llc prints after an inline-assembly flag word, or empty. */
  readonly comment: string;
}

export const SYMBOL_KINDS = [
  'block',
  'subregister',
  'stack',
  'global',
  'external',
  'intrinsic',
  'predicate',
  'integer',
  'float',
  'metadata',
  'registerMask',
  'shuffleMask',
  'other',
] as const;

export type SymbolKind = (typeof SYMBOL_KINDS)[number];

/** Every operand that is neither a register nor a plain immediate, kept as its text. */
export interface SymbolOperand {
  readonly kind: 'symbol';
  readonly symbol: SymbolKind;
  readonly text: string;
}

export type Operand = VirtualOperand | PhysicalOperand | ImmediateOperand | SymbolOperand;

export const use = (value: Value, subregister?: Subregister): VirtualOperand =>
  new VirtualOperand(value, subregister, 0);

export const definition = (value: Value, flags = 0): VirtualOperand =>
  new VirtualOperand(value, undefined, DEF | flags);

export const physical = (name: string, flags = 0): PhysicalOperand => ({ kind: 'physical', name, flags, suffix: '' });

export const immediate = (value: Immediate): ImmediateOperand => ({ kind: 'immediate', value, comment: '' });

export const symbol = (kind: SymbolKind, text: string): SymbolOperand => ({ kind: 'symbol', symbol: kind, text });

export const subregisterIndex = ({ name }: Subregister): SymbolOperand => symbol('subregister', `%subreg.${name}`);

export const cloneOperand = (operand: Operand): Operand => (operand.kind === 'virtual' ? operand.clone() : operand);

/** The name in `%subreg.NAME`, `intrinsic(@NAME)` or `intpred(NAME)`. */
export function symbolName({ symbol: kind, text }: SymbolOperand): string {
  return kind === 'subregister'
    ? text.slice('%subreg.'.length)
    : text.slice(text.indexOf('(') + 1, -1).replace('@', '');
}

/** The number of the block that an operand names, or -1. */
export function blockNumber(operand: Operand | undefined): number {
  return operand?.kind === 'symbol' && operand.symbol === 'block' ? Number.parseInt(operand.text.slice(4), 10) : -1;
}

export const intrinsic = (name: string): SymbolOperand => symbol('intrinsic', `intrinsic(@llvm.amdgcn.${name})`);
