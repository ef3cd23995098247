/** SSA values and the operands that define and use them. */

import { hashOfText } from '../intern.js';
import type { Immediate } from '../target/immediates.js';
import { classOfPart, findClass, type RegisterClass, type Subregister, subregisterNamed } from '../target/registers.js';
import type { Instruction } from './instruction.js';
import { OTHER_REGISTER, REGISTER_BITS } from './physical.js';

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

  /** `id` is what follows the `%`, and `index` its place among the function's values. */
  constructor(
    readonly id: number | string,
    readonly index = -1,
  ) {}

  get name(): string {
    return String(this.id);
  }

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

export class VirtualOperand {
  readonly kind = 'virtual';
  /** Set when the operand joins an instruction. */
  instruction = undefined as unknown as Instruction;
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
  /** Which of SCC, VCC, EXEC, MODE and OTHER_REGISTER it is. */
  readonly bit: number;
  /** It is no VGPR or AGPR. */
  readonly isScalar: boolean;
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
  readonly hash: number;
  /** The number of the block that it names, or -1. */
  readonly block: number;
  /** The subregister index that it names. */
  readonly part: Subregister | undefined;
}

export type Operand = VirtualOperand | PhysicalOperand | ImmediateOperand | SymbolOperand;

export const use = (value: Value, subregister?: Subregister): VirtualOperand =>
  new VirtualOperand(value, subregister, 0);

export const definition = (value: Value, flags = 0): VirtualOperand =>
  new VirtualOperand(value, undefined, DEF | flags);

export const physical = (name: string, flags = 0, suffix = ''): PhysicalOperand => ({
  kind: 'physical',
  name,
  flags,
  suffix,
  bit: REGISTER_BITS.get(name) ?? OTHER_REGISTER,
  isScalar: !name.startsWith('vgpr') && !name.startsWith('agpr'),
});

export const immediate = (value: Immediate, comment = ''): ImmediateOperand => ({ kind: 'immediate', value, comment });

// V8 lays an object out by the first values that it sees, and throws compiled code away when another kind turns up.
immediate(0n);

export const symbol = (kind: SymbolKind, text: string): SymbolOperand => ({
  kind: 'symbol',
  symbol: kind,
  text,
  hash: hashOfText(text),
  block: kind === 'block' ? Number.parseInt(text.slice('%bb.'.length), 10) : -1,
  part: kind === 'subregister' ? subregisterNamed(text.slice('%subreg.'.length)) : undefined,
});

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
  return operand?.kind === 'symbol' ? operand.block : -1;
}

export const intrinsic = (name: string): SymbolOperand => symbol('intrinsic', `intrinsic(@llvm.amdgcn.${name})`);
