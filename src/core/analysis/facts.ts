/**
 * Known bits and unsigned ranges, and how each primitive of the term algebra carries them. The transfer
 * functions are themselves terms, so the prover checks the very code that the analysis runs.
 */
import type { Bits } from '../semantics/bits.js';
import * as t from '../semantics/term.js';

export interface FactsOf<Value> {
  /** The bits known to be 0, and known to be 1. */
  readonly zeros: Value;
  readonly ones: Value;
  readonly min: Value;
  readonly max: Value;
}

export type Facts = FactsOf<Bits>;
type Symbolic = FactsOf<t.Term>;

export const FACT_NAMES = ['zeros', 'ones', 'min', 'max'] as const;

const allSet = (bits: number): t.Term => t.constant(-1, bits);
const zero = (bits: number): t.Term => t.constant(0, bits);
const lowMask = (count: t.Term): t.Term => t.not(t.shl(allSet(count.bits), count));

/** Lets the bits narrow the range, and the range fix the leading bits that its ends share. */
function facts(bits: number, given: Partial<Symbolic>): Symbolic {
  const { zeros = zero(bits), ones = zero(bits) } = given;
  const min = given.min ? t.umax(given.min, ones) : ones;
  const max = given.max ? t.umin(given.max, t.not(zeros)) : t.not(zeros);
  const shared = t.not(t.lshr(allSet(bits), t.leadingZeros(t.xor(min, max))));
  return { zeros: t.or(zeros, t.and(shared, t.not(min))), ones: t.or(ones, t.and(shared, min)), min, max };
}

function sum(a: Symbolic, b: Symbolic, carry: number): Symbolic {
  const { bits } = a.min;
  const greatest = t.add(t.add(t.not(a.zeros), t.not(b.zeros)), carry);
  const least = t.add(t.add(a.ones, b.ones), carry);
  // A carry into a position is known where the least and the greatest sums agree on it.
  const knownCarries = t.or(t.not(t.xor(greatest, t.xor(a.zeros, b.zeros))), t.xor(least, t.xor(a.ones, b.ones)));
  const known = t.and(knownCarries, t.and(t.or(a.zeros, a.ones), t.or(b.zeros, b.ones)));
  const wraps = (x: t.Term, y: t.Term): t.Term => (carry ? t.ule(t.not(y), x) : t.ult(t.not(y), x));
  const wrapsAlike = t.eq(wraps(a.min, b.min), wraps(a.max, b.max));
  return facts(bits, {
    zeros: t.and(known, t.not(greatest)),
    ones: t.and(known, least),
    min: t.ite(wrapsAlike, t.add(t.add(a.min, b.min), carry), 0),
    max: t.ite(wrapsAlike, t.add(t.add(a.max, b.max), carry), -1),
  });
}

const complement = (a: Symbolic): Symbolic => ({ zeros: a.ones, ones: a.zeros, min: t.not(a.max), max: t.not(a.min) });
const knownTrailingZeros = (a: Symbolic): t.Term => t.trailingZeros(t.not(a.zeros));
const isExact = (a: Symbolic): t.Term => t.eq(a.min, a.max);

const boolean = (isTrue: t.Term, isFalse: t.Term): Symbolic => ({
  zeros: isFalse,
  ones: isTrue,
  min: isTrue,
  max: t.not(isFalse),
});

/** What holds of a value that is one of two. */
export const either = (a: Symbolic, b: Symbolic): Symbolic => ({
  zeros: t.and(a.zeros, b.zeros),
  ones: t.and(a.ones, b.ones),
  min: t.umin(a.min, b.min),
  max: t.umax(a.max, b.max),
});

type Transfer = (bits: number, a: Symbolic, b: Symbolic, c: Symbolic) => Symbolic;

/** Nothing is known about the results of the primitives left out. */
export const TRANSFERS: Partial<Record<t.Primitive, Transfer>> = {
  and: (bits, a, b) =>
    facts(bits, { zeros: t.or(a.zeros, b.zeros), ones: t.and(a.ones, b.ones), max: t.umin(a.max, b.max) }),
  or: (bits, a, b) =>
    facts(bits, { zeros: t.and(a.zeros, b.zeros), ones: t.or(a.ones, b.ones), min: t.umax(a.min, b.min) }),
  xor: (bits, a, b) =>
    facts(bits, {
      zeros: t.or(t.and(a.zeros, b.zeros), t.and(a.ones, b.ones)),
      ones: t.or(t.and(a.zeros, b.ones), t.and(a.ones, b.zeros)),
    }),
  add: (_, a, b) => sum(a, b, 0),
  sub: (_, a, b) => sum(a, complement(b), 1),
  mul: (bits, a, b) => {
    const spare = t.add(t.leadingZeros(a.max), t.leadingZeros(b.max));
    const max = t.ite(t.ule(t.constant(bits, bits), spare), t.mul(a.max, b.max), -1);
    return facts(bits, { zeros: lowMask(t.add(knownTrailingZeros(a), knownTrailingZeros(b))), max });
  },
  shl: (bits, a, count) => {
    const fits = t.ule(count.max, t.leadingZeros(a.max));
    return facts(bits, {
      zeros: t.or(lowMask(count.min), t.ite(isExact(count), t.shl(a.zeros, count.min), 0)),
      ones: t.ite(isExact(count), t.shl(a.ones, count.min), 0),
      min: t.ite(fits, t.shl(a.min, count.min), 0),
      max: t.ite(fits, t.shl(a.max, count.max), -1),
    });
  },
  lshr: (bits, a, count) =>
    facts(bits, {
      zeros: t.ite(isExact(count), t.lshr(a.zeros, count.min), 0),
      ones: t.ite(isExact(count), t.lshr(a.ones, count.min), 0),
      min: t.lshr(a.min, count.max),
      max: t.lshr(a.max, count.min),
    }),
  ashr: (bits, a, count) =>
    facts(bits, {
      zeros: t.ite(isExact(count), t.ashr(a.zeros, count.min), 0),
      ones: t.ite(isExact(count), t.ashr(a.ones, count.min), 0),
      max: t.ite(t.ult(a.max, t.signBit(bits)), t.lshr(a.max, count.min), -1),
    }),
  eq: (_, a, b) => {
    const conflicts = t.ne(t.or(t.and(a.zeros, b.ones), t.and(a.ones, b.zeros)), 0);
    return boolean(
      t.all(isExact(a), isExact(b), t.eq(a.min, b.min)),
      t.any(conflicts, t.ult(a.max, b.min), t.ult(b.max, a.min)),
    );
  },
  ult: (_, a, b) => boolean(t.ult(a.max, b.min), t.ule(b.max, a.min)),
  ite: (_, condition, a, b) => {
    const both = either(a, b);
    const pick = (name: keyof Symbolic): t.Term =>
      t.ite(condition.ones, a[name], t.ite(condition.zeros, b[name], both[name]));
    return { zeros: pick('zeros'), ones: pick('ones'), min: pick('min'), max: pick('max') };
  },
  truncate: (bits, a) => {
    const fits = t.eq(t.lshr(a.max, bits), 0);
    const [min, max] = [t.ite(fits, t.resize(a.min, bits), 0), t.ite(fits, t.resize(a.max, bits), -1)];
    return facts(bits, { zeros: t.resize(a.zeros, bits), ones: t.resize(a.ones, bits), min, max });
  },
  zeroExtend: (bits, a) =>
    facts(bits, {
      zeros: t.resize(a.zeros, bits),
      ones: t.resize(a.ones, bits),
      min: t.resize(a.min, bits),
      max: t.resize(a.max, bits),
    }),
  // Sign extension keeps the unsigned order.
  signExtend: (bits, a) =>
    facts(bits, {
      zeros: t.signExtend(a.zeros, bits),
      ones: t.signExtend(a.ones, bits),
      min: t.signExtend(a.min, bits),
      max: t.signExtend(a.max, bits),
    }),
  popcount: (bits, a) => facts(bits, { min: t.popcount(a.ones), max: t.popcount(t.not(a.zeros)) }),
  leadingZeros: (bits, a) => facts(bits, { min: t.leadingZeros(a.max), max: t.leadingZeros(a.min) }),
  reverse: (bits, a) => facts(bits, { zeros: t.reverse(a.zeros), ones: t.reverse(a.ones) }),
  umin: (bits, a, b) => facts(bits, { ...either(a, b), max: t.umin(a.max, b.max) }),
  umax: (bits, a, b) => facts(bits, { ...either(a, b), min: t.umax(a.min, b.min) }),
};

/** Facts that are inputs `4 * position` to `4 * position + 3` of a term. */
export function symbolicFacts(position: number, bits: number): Symbolic {
  const [zeros, ones, min, max] = FACT_NAMES.map((_, index) => t.input(4 * position + index, bits)) as [
    t.Term,
    t.Term,
    t.Term,
    t.Term,
  ];
  return { zeros, ones, min, max };
}
