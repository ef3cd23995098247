/** The operands of instructions. */

import { hashOfText } from '../../support/intern.js';
import type { Immediate } from '../target/immediates.js';
import { classOfPart, type RegisterClass, type Subregister, subregisterNamed } from '../target/registers.js';
import type { Instruction } from './instruction.js';
import { EXEC, OTHER_REGISTER, REGISTER_BITS } from './physical.js';
import type { Value } from './value.js';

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

export class VirtualOperand {
  readonly kind = 'virtual';
  /** Set when the operand joins an instruction. */
  instruction = undefined as unknown as Instruction;
  position = 0;
  previousUse: VirtualOperand | undefined = undefined;
  nextUse: VirtualOperand | undefined = undefined;
  /** The instruction's next operand of this kind. */
  nextRegister: VirtualOperand | undefined = undefined;
  /** What the text had in parentheses after the register: a type or a tie. */
  suffix = '';
  showsClass = false;

  constructor(
    readonly value: Value,
    readonly subregister: Subregister | undefined,
    readonly flags: number,
  ) {}

  get isTied(): boolean {
    return this.suffix.startsWith('tied');
  }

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

// The other kinds hold no links, so one object serves many instructions.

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

/** All three have this one layout, so that V8 has only two to tell apart wherever an operand is read. */
class FixedOperand {
  // A bigint, since V8 lays an object out by the first values that it sees, and deoptimizes when another kind turns up.
  value: Immediate = 0n;
  comment = '';
  name = '';
  flags = 0;
  suffix = '';
  bit = 0;
  isScalar = false;
  symbol: SymbolKind = 'other';
  text = '';
  hash = 0;
  block = -1;
  part: Subregister | undefined = undefined;

  constructor(readonly kind: string) {}
}

const fixed = <Kind extends string>(kind: Kind) => new FixedOperand(kind) as FixedOperand & { kind: Kind };

export function physical(name: string, flags = 0, suffix = ''): PhysicalOperand {
  const operand = fixed('physical');
  operand.name = name;
  operand.flags = flags;
  operand.suffix = suffix;
  operand.bit = REGISTER_BITS.get(name) ?? OTHER_REGISTER;
  operand.isScalar = !name.startsWith('vgpr') && !name.startsWith('agpr');
  return operand;
}

export function immediate(value: Immediate, comment = ''): ImmediateOperand {
  const operand = fixed('immediate');
  operand.value = value;
  operand.comment = comment;
  return operand;
}

export function symbol(kind: SymbolKind, text: string): SymbolOperand {
  const operand = fixed('symbol');
  operand.symbol = kind;
  operand.text = text;
  operand.hash = hashOfText(text);
  if (kind === 'block') operand.block = Number.parseInt(text.slice('%bb.'.length), 10);
  if (kind === 'subregister') operand.part = subregisterNamed(text.slice('%subreg.'.length));
  return operand;
}

const ONE_OPERAND: Operand[] = [immediate(0)];

/** A new, empty list. V8 would take `[]` for one of integers, and then have two kinds of list to tell apart. */
export const noOperands = (): Operand[] => ONE_OPERAND.slice(1);

const MOST_KEPT_BLOCKS = 4096;
const blockOperands: SymbolOperand[] = [];

export function blockNumbered(number: number): SymbolOperand {
  if (number >= MOST_KEPT_BLOCKS) return symbol('block', `%bb.${number}`);
  while (blockOperands.length <= number) blockOperands.push(symbol('block', `%bb.${blockOperands.length}`));
  return blockOperands[number] as SymbolOperand;
}

const subregisterIndexes = new Map<Subregister, SymbolOperand>();

/** The operand that names an index from the tables. */
export function subregisterIndex(part: Subregister): SymbolOperand {
  if (!subregisterIndexes.has(part)) subregisterIndexes.set(part, symbol('subregister', `%subreg.${part.name}`));
  return subregisterIndexes.get(part) as SymbolOperand;
}

/** Whether the operand names EXEC, or a half of it, as a source like any other. */
export const isExplicitExec = (operand: Operand | undefined): operand is PhysicalOperand =>
  operand?.kind === 'physical' && operand.bit === EXEC && !(operand.flags & IMPLICIT);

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
