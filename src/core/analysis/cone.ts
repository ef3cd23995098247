/**
 * What each bit of a word holds, exactly, as a function of the values that the code before it takes apart. The shape of
 * that code does not matter. What cannot be seen through is a free variable, apart from its known bits.
 */
import type { Instruction, Value } from '../ir/graph.js';
import { decode } from '../isa/decode.js';
import { clearsUpperHalf } from '../isa/legality.js';
import { Decisions, FALSE, TooComplex, TRUE } from '../semantics/decisions.js';
import * as i from '../semantics/integer.js';
import {
  compile,
  type Expression,
  type Family,
  type Node,
  nodesOf,
  type Slice,
  slice,
} from '../semantics/operation.js';
import { fixed, Symbolic, symbolically } from '../semantics/symbolic.js';
import { integerViewOf } from './integer-view.js';
import { factsOf } from './known-bits.js';
import { resolve } from './resolve.js';
import { isWithin, signedRangeOf } from './signed-range.js';
import type { Viewer } from './view.js';

const DEEPEST = 18;
const MOST_OPENED = 160;
const MOST_VARIABLE_WORDS = 256;

const ARITHMETIC = [i.add, i.sub, i.saddSaturating, i.ssubSaturating, i.uaddSaturating, i.usubSaturating];
const CHOICES = [i.umin, i.umax, i.smin, i.smax];
const SHIFTS = [i.shl, i.lshr, i.ashr];
const TRANSPARENT = new Set<Family>([
  ...[ARITHMETIC, CHOICES, SHIFTS].flat().flatMap((family) => [family, i.packed(family)]),
  ...[i.and, i.or, i.xor, i.bfi, i.select, i.ubfe, i.sbfe, i.perm, i.alignbit, i.smed3, i.umed3],
  ...[i.eq, i.ne, i.ult, i.ule, i.slt, i.sle, i.low16, i.zext16, i.sext16, i.low, i.high, i.pair],
]);

/** A variable shift of a whole word mixes all its bytes. That of a pair may be a look-up in a table. */
function isTransparent({ operation: { family }, args, bits }: Node): boolean {
  const counts = SHIFTS.includes(family) || family === i.ubfe || family === i.sbfe ? args.slice(1) : [];
  const last = family === i.perm || family === i.alignbit ? args.slice(2) : counts;
  return TRANSPARENT.has(family) && (bits === 64 ? family === i.lshr : last.every(({ kind }) => kind === 'constant'));
}

/** A quick test by the opcode alone, which passes all that a cone opens. */
export function maySeeThrough(instruction: Instruction): boolean {
  const { form, moved, role } = decode(instruction);
  const result = form?.results[0] ?? form?.condition;
  return moved > 0 || role === 'tuple' || (result?.kind === 'node' && TRANSPARENT.has(result.operation.family));
}

export interface Word {
  readonly held: Slice;
  readonly bits: Symbolic;
  /** It is computed from other words of the cone. */
  readonly isOpened: boolean;
}

export class Cone {
  readonly logic = new Decisions();
  /** The 32-bit registers whose bits have been asked for, the nearest first. */
  readonly words: Word[] = [];
  /** The constants that the code has in it. */
  readonly constants = new Set<number>();
  private readonly registers = new Map<Value, Map<number, Symbolic>>();
  private opened = 0;
  private variableWords = 0;

  constructor(private readonly viewer: Viewer) {}

  /** The bits of an expression over the function's values. */
  read(expression: Expression, depth = 0): Symbolic {
    const { bits } = expression;
    if (expression.kind === 'variable') throw new Error('a pattern has no bits');
    if (expression.kind === 'constant') {
      if (depth > 0 && bits <= 32) this.constants.add(Number(expression.value));
      return fixed(expression.value, bits);
    }
    if (expression.kind === 'node') {
      const { term } = compile(expression.operation, this.viewer.survey.fn.traits.mode);
      const sources = expression.args.map((arg) => this.read(arg, depth));
      return symbolically(term, sources, this.logic);
    }
    if (bits === 1) return this.register(expression, depth);
    const halves: ((index: number) => number)[] = [];
    return new Symbolic(bits, (index) => {
      const place = index >> 4;
      halves[place] ??= this.half(expression.value, expression.offset + 16 * place, depth);
      return halves[place](index & 15);
    });
  }

  /** A register may be put together from halves, which take no instruction. */
  private half(whole: Value, start: number, depth: number): (index: number) => number {
    const leaf = resolve(whole, start, 16, this.viewer);
    if (leaf.kind === 'constant') return (index) => (Number(leaf.value) >> index) & 1;
    const { value, offset } = leaf;
    if (value !== whole && whole.bits === 32 && value.bits === 16) this.register(slice(whole, 0, 32), depth, true);
    const source = this.register(slice(value, offset & ~31, Math.min(value.bits, 32)), depth);
    return (index) => source.bit((offset & 31) + index);
  }

  private register(held: Slice, depth: number, isJoined = false): Symbolic {
    const { value, offset, bits } = held;
    const known = this.registers.get(value) ?? new Map<number, Symbolic>();
    const key = bits === 1 ? -1 - offset : isJoined ? value.bits : offset;
    let result = known.get(key);
    if (!result) {
      const { opened } = this;
      result = isJoined ? this.read(held, depth) : this.open(held, depth);
      this.registers.set(value, known.set(key, result));
      if (bits === 32) this.words.push({ held, bits: result, isOpened: isJoined || this.opened > opened });
    }
    return result;
  }

  private open(held: Slice, depth: number): Symbolic {
    const { value, offset, bits } = held;
    const free = this.variables(held);
    const meaning = depth < DEEPEST && this.opened < MOST_OPENED ? this.meaningOf(held) : undefined;
    const nodes = meaning ? nodesOf(meaning) : [];
    if (!meaning || !nodes.every(isTransparent) || nodes.some((node) => this.spansWords(node, CHOICES))) return free;
    this.opened++;
    const inner = this.read(meaning, depth + 1);
    // Only the low byte of a sum of whole words is a small function.
    const seen = nodes.some((node) => this.spansWords(node, ARITHMETIC)) ? 8 : meaning.bits - offset;
    const isCleared =
      meaning.bits === 16 && clearsUpperHalf((value.definition as Instruction).opcode, this.viewer.survey.target);
    const zeros = seen === 8 ? Number(factsOf(held, this.viewer.survey).zeros) : 0;
    return new Symbolic(bits, (index) =>
      index < seen && !((zeros >>> index) & 1) ? inner.bit(offset + index) : isCleared ? FALSE : free.bit(index),
    );
  }

  private meaningOf({ value, bits }: Slice): Expression | undefined {
    const { viewer } = this;
    const { definition } = value;
    const isNear = definition?.opcode.is.valu && definition.block === viewer.at.block && viewer.sees(definition);
    if (!isNear || value.bits > 64) return undefined;
    if (bits === 1) return viewer.expand(slice(value, 0, 1));
    if (definition.result() !== value || value.bank !== 'vgpr') return undefined;
    return viewer.view(definition, 0) ?? integerViewOf(definition, viewer);
  }

  private spansWords({ operation, args, bits }: Node, families: readonly Family[]): boolean {
    return (
      bits === 32 &&
      families.includes(operation.family) &&
      !args.every((arg) => isWithin(signedRangeOf(arg, this.viewer), 17))
    );
  }

  /** The same bit of every byte has about the same rank, which keeps the sums and comparisons of bytes small. */
  private variables(held: Slice): Symbolic {
    let origin: { number: number; zeros: number; ones: number } | undefined;
    return new Symbolic(held.bits, (index) => {
      if (!origin) {
        if (this.variableWords === MOST_VARIABLE_WORDS) throw new TooComplex();
        const { zeros, ones } = factsOf(held, this.viewer.survey);
        origin = { number: this.variableWords++, zeros: Number(zeros), ones: Number(ones) };
      }
      if (((origin.zeros | origin.ones) >>> index) & 1) return (origin.ones >>> index) & 1 ? TRUE : FALSE;
      return this.logic.variable(rankOf({ bit: index & 7, byte: 4 * origin.number + (index >> 3) }));
    });
  }
}

const BYTES = 4 * MOST_VARIABLE_WORDS;

const rankOf = ({ bit, byte }: { bit: number; byte: number }): number => bit * BYTES + byte;

/** A variable as one bit of one of the cone's free bytes. */
export const placeOf = (rank: number): { bit: number; byte: number } => ({
  bit: Math.floor(rank / BYTES),
  byte: rank % BYTES,
});
