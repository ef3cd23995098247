/**
 * A word as a sum of multiples of other words and a constant, modulo 2^32. Two words with the same multiples differ by
 * a constant, however the code computes them.
 */
import type { Value } from '../ir/graph.js';
import { trailingZeros } from '../semantics/bits.js';
import * as i from '../semantics/integer.js';
import { constantLast, describe, type Expression, type Node, type Slice, slice } from '../semantics/operation.js';
import { areDisjoint, factsOf, lowZerosOf } from './known-bits.js';
import { isWithin, signedRangeOf } from './signed-range.js';
import type { Survey } from './survey.js';
import { Viewer } from './view.js';

/** A word that is no sum. */
interface Atom {
  readonly id: number;
  /** How many of its lowest bits are 0. */
  readonly zeros: number;
  /** How many of its lowest bits are all alike. */
  readonly alike: number;
  readonly product?: Product;
}

/** The upper word of a product with a positive constant, which may stand for a division. */
interface Product {
  readonly factor: number;
  readonly dividend: Linear;
  /** The greatest that the dividend can be, unless it may be negative. */
  readonly most: number | undefined;
}

export interface Linear {
  readonly terms: readonly (readonly [Atom, factor: number])[];
  readonly constant: number;
}

const MOST_TERMS = 12;
const DEEPEST_SEARCH = 32;

const lowBits = (count: number): number => 2 ** count - 1;
const just = (atom: Atom): Linear => ({ terms: [[atom, 1]], constant: 0 });

export const termsKey = ({ terms }: Linear): string => terms.map(([{ id }, factor]) => `${factor}*${id}`).join('+');

/** The terms add up to a multiple of 2 to this power. */
export const alignmentOf = (terms: Linear['terms']): number =>
  Math.min(31, ...terms.map(([{ zeros }, factor]) => zeros + trailingZeros(factor)));

function combined(a: Linear, b: Linear, times: number): Linear {
  const factors = new Map(a.terms);
  for (const [atom, factor] of b.terms) factors.set(atom, ((factors.get(atom) ?? 0) + Math.imul(factor, times)) | 0);
  const terms = [...factors].filter(([, factor]) => factor !== 0).sort(([x], [y]) => x.id - y.id);
  return { terms, constant: (a.constant + Math.imul(b.constant, times)) | 0 };
}

const scaled = (sum: Linear, times: number): Linear => combined({ terms: [], constant: 0 }, sum, times);

/**
 * Division rounds toward zero, so among aligned neighbours only the first can have a quotient of its own, when it is
 * negative. The second stands for all the others.
 */
const asSecond = (constant: number, bits: number): number =>
  constant & lowBits(bits) ? (constant & ~lowBits(bits)) | 1 : constant;

/** The same for all sums that are equal without so many of their lowest bits. */
function keyAbove(sum: Linear, dropped: number): string {
  // To divide by a power of two, llc adds one less than that to a negative dividend.
  const bias = sum.terms.find(([{ alike, zeros }, factor]) => factor === 1 && alike > Math.max(1, zeros));
  const rest = sum.terms.filter((term) => term !== bias);
  const bits = Math.min(dropped, alignmentOf(rest), bias?.[0].alike ?? dropped);
  return `${termsKey(sum)} ${bias ? asSecond(sum.constant, bits) : sum.constant & ~lowBits(bits)}`;
}

/** As `keyAbove`. */
function quotientKey({ factor, dividend, most }: Product, dropped: number): string {
  const [aligned, power] = [alignmentOf(dividend.terms), 2n ** BigInt(32 + dropped)];
  // With so small an excess, the shifted product is x / divisor for x >= 0, and (x - 1) / divisor below, rounded down.
  const divisor = power / BigInt(factor) + 1n;
  const isSigned = most === undefined;
  const excess = (divisor * BigInt(factor) - power) * BigInt(isSigned ? 2 ** 31 : most + 1);
  const bits = divisor < 2n ** 31n && excess <= power ? Math.min(aligned, trailingZeros(Number(divisor))) : 0;
  if (!isSigned) return `${factor} times ${termsKey(dividend)} ${dividend.constant & ~lowBits(bits)}`;
  const constant = dropped === 31 ? dividend.constant & ~lowBits(aligned) : asSecond(dividend.constant, bits);
  return `${factor} signed ${termsKey(dividend)} ${constant}`;
}

export class LinearForms {
  private readonly atoms = new Map<string, Atom>();
  private readonly known = new Map<Value, Linear>();

  constructor(private readonly survey: Survey) {}

  of(word: Expression, viewer: Viewer, depth = 0): Linear | undefined {
    if (word.bits !== 32 || word.kind === 'variable') return undefined;
    if (word.kind === 'constant') return { terms: [], constant: Number(word.value) | 0 };
    if (word.kind === 'slice') return this.ofSlice(word, viewer, depth);
    const sum = this.ofNode(word, viewer, depth);
    return sum && sum.terms.length <= MOST_TERMS ? sum : undefined;
  }

  private atom(key: string, word: Expression, rest: Partial<Atom> = {}): Linear {
    const known = this.atoms.get(key);
    if (known) return just(known);
    const zeros = lowZerosOf(word, this.survey);
    const atom = { id: this.atoms.size, zeros, alike: 0, ...rest };
    this.atoms.set(key, atom);
    return just(atom);
  }

  private ofSlice(word: Slice, viewer: Viewer, depth: number): Linear {
    const { value } = word;
    const { definition } = value;
    if (!definition || value.bits !== 32 || depth > DEEPEST_SEARCH || !viewer.canRedo(definition))
      return this.atom(describe(word), word);
    let sum = this.known.get(value);
    if (!sum) {
      const inner = new Viewer(this.survey, definition);
      const node = inner.expand(slice(value, 0, 32));
      sum = (node && this.of(node, inner, depth + 1)) ?? this.atom(describe(word), word);
      this.known.set(value, sum);
    }
    return sum;
  }

  private ofNode(node: Node, viewer: Viewer, depth: number): Linear | undefined {
    const { family, commutes } = node.operation;
    const [a, b, c] = (commutes ? constantLast(node.args) : node.args) as [Expression, Expression?, Expression?];
    const of = (word: Expression | undefined): Linear | undefined => word && this.of(word, viewer, depth);
    const number = b?.kind === 'constant' && b.bits === 32 ? Number(b.value) | 0 : undefined;
    if (family === i.add || family === i.sub || (family === i.or && b && areDisjoint(a, b, this.survey))) {
      const [first, second] = [of(a), of(b)];
      return first && second && combined(first, second, family === i.sub ? -1 : 1);
    }
    if (family === i.sext16 && a.kind === 'slice' && a.offset % 32 === 16)
      return of(i.ashr(slice(a.value, a.offset - 16, 32), 16));
    if (number === undefined) return undefined;
    const times = this.factorOf(node, a, number, viewer);
    const isKnown = times !== undefined || [i.ashr, i.lshr, i.and, i.smulHigh, i.umulHigh, i.sbfe].includes(family);
    const sum = isKnown ? of(a) : undefined;
    if (!sum || times !== undefined) return sum && scaled(sum, times as number);
    const exact = `${family.label} ${number} ${termsKey(sum)} ${sum.constant}`;
    if (family === i.smulHigh || family === i.umulHigh) {
      const [factor, max] = [family === i.umulHigh ? number >>> 0 : number, Number(factsOf(a, this.survey).max)];
      const most = family === i.umulHigh || max < 2 ** 31 ? max : undefined;
      return this.atom(exact, node, factor > 0 ? { product: { factor, dividend: sum, most } } : {});
    }
    if (family === i.sbfe) return c?.kind === 'constant' ? this.atom(`${exact} ${c.value}`, node) : undefined;
    const dropped = family === i.and ? Math.min(31, trailingZeros(number)) : number & 31;
    const [[only, factor] = [], ...others] = sum.terms;
    const product = factor === 1 && others.length === 0 && sum.constant === 0 ? only?.product : undefined;
    const key = product ? quotientKey(product, dropped) : keyAbove(sum, dropped);
    const isSign = family === i.lshr && dropped > 0 && isWithin(signedRangeOf(a, viewer), 1);
    return this.atom(`${family.label} ${number} ${key}`, node, isSign ? { alike: 32 - dropped } : {});
  }

  /** For an operation that multiplies its source by a constant. */
  private factorOf({ operation: { family } }: Node, source: Expression, number: number, viewer: Viewer) {
    if (family === i.shl) return 1 << number;
    if (family === i.mul) return number;
    if (family !== i.smul24 && family !== i.umul24) return undefined;
    const factor = family === i.smul24 ? (number << 8) >> 8 : number & 0xffffff;
    // The multiply ignores the top byte of the source, which a multiple of 256 shifts out in any case.
    if (factor % 256 === 0) return factor;
    const range = signedRangeOf(source, viewer);
    return (family === i.smul24 ? isWithin(range, 24) : range[0] >= 0 && range[1] < 2 ** 24) ? factor : undefined;
  }
}
