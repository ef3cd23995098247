/** The operands that are no virtual registers. They hold no links, so one object serves many instructions. */
import { hashOfText } from '../../support/intern.js';
import type { Immediate } from '../target/immediates.js';
import { type Subregister, subregisterNamed } from '../target/registers.js';
import { OTHER_REGISTER, REGISTER_BITS } from './physical.js';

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

/** The name in `%subreg.NAME`, `intrinsic(@NAME)` or `intpred(NAME)`. */
export function symbolName({ symbol: kind, text }: SymbolOperand): string {
  return kind === 'subregister'
    ? text.slice('%subreg.'.length)
    : text.slice(text.indexOf('(') + 1, -1).replace('@', '');
}

export const intrinsic = (name: string): SymbolOperand => symbol('intrinsic', `intrinsic(@llvm.amdgcn.${name})`);
