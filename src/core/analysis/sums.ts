/** A 64-bit address as the terms that it is the sum of. */
import * as i from '../semantics/integer.js';
import { constantLast, type Expression, isA, isConstant, isSame, slice } from '../semantics/operation.js';
import { factsOf } from './known-bits.js';
import { isUniform } from './uniformity.js';
import type { Viewer } from './view.js';

const DEEPEST_SUM = 4;

/** The two addends of a 64-bit sum, whether one instruction or two give it. */
function addendsOf(sum: Expression, viewer: Viewer): readonly Expression[] | undefined {
  const whole = viewer.as(sum, i.add.at(64));
  if (whole)
    return whole.args.map((arg) => (isA(arg, i.shl) && isConstant(arg.args[1], 0) ? (arg.args[0] as Expression) : arg));
  const [low, high] = viewer.as(sum, i.pair.at(0))?.args ?? [];
  const [a, b] = (low && viewer.as(low, i.add.at(32))?.args) ?? [];
  const [c, d, carry] = (high && viewer.as(high, i.addCarry.at(0))?.args) ?? [];
  const carried = carry && viewer.as(carry, i.carry.at(0));
  if (!a || !b || !c || !d || !carried || !(isSame(carried, i.carry(a, b)) || isSame(carried, i.carry(b, a))))
    return undefined;
  // Either high half may go with either low half: a scalar's with a scalar's, and a constant with a constant.
  const kindOf = (half: Expression): number => (half.kind === 'constant' ? 1 : isUniform(half, viewer) ? 0 : 2);
  const isCrossed = (kindOf(a) - kindOf(b)) * (kindOf(c) - kindOf(d)) < 0;
  return isCrossed ? [joined(a, d, viewer), joined(b, c, viewer)] : [joined(a, c, viewer), joined(b, d, viewer)];
}

function joined(low: Expression, high: Expression, viewer: Viewer): Expression {
  const isOne =
    low.kind === 'slice' && high.kind === 'slice' && low.value === high.value && high.offset === low.offset + 32;
  return isOne ? slice(low.value, low.offset, 64) : viewer.apply(i.pair.at(0), [low, high]);
}

export function termsOf(sum: Expression, viewer: Viewer, depth = 0): Expression[] {
  const addends = depth < DEEPEST_SUM && !isUniform(sum, viewer) ? addendsOf(sum, viewer) : undefined;
  return addends ? addends.flatMap((addend) => termsOf(addend, viewer, depth + 1)) : [sum];
}

/** A term times a constant. With an extension, the term is a word that is first widened in that way. */
export interface Scaled {
  readonly term: Expression;
  readonly extension?: 'sign' | 'zero';
  readonly scale: bigint;
}

const MOST_STEPS = 16;

/** As `termsOf`, but also through shifts and multiplies, down to the words that are extended. */
export function scaledTermsOf(sum: Expression, viewer: Viewer): Scaled[] {
  let steps = 0;
  const visit = (term: Expression, scale: bigint): Scaled[] => {
    if (++steps > MOST_STEPS || isUniform(term, viewer)) return [{ term, scale }];
    const addends = addendsOf(term, viewer);
    if (addends) return addends.flatMap((addend) => visit(addend, scale));
    const wide = (term.kind === 'slice' && viewer.expand(term)) || term;
    const [first, second] = wide.kind === 'node' ? (wide.operation.commutes ? constantLast(wide.args) : wide.args) : [];
    const number = first && second?.kind === 'constant' ? BigInt(second.value) : undefined;
    if (first && number !== undefined) {
      if (isA(wide, i.shl)) return visit(first, scale << (number & 63n));
      if (isA(wide, i.umulWide)) return [{ term: first, extension: 'zero', scale: scale * number }];
      if (isA(wide, i.smulWide)) return [{ term: first, extension: 'sign', scale: scale * BigInt.asIntN(32, number) }];
    }
    const [low, high] = viewer.as(term, i.pair.at(0))?.args ?? [];
    const sign = high && viewer.as(high, i.ashr.at(32));
    if (low && isConstant(high, 0)) return [{ term: low, extension: 'zero', scale }];
    return low && sign && isSame(sign, i.ashr(low, 31)) ? [{ term: low, extension: 'sign', scale }] : [{ term, scale }];
  };
  return visit(sum, 1n);
}

export interface Narrowed {
  readonly word: Expression;
  readonly max: bigint;
}

/** The low word of a term that has no other bits, and its greatest value. */
export function narrowed(term: Expression, viewer: Viewer): Narrowed | undefined {
  const low = lowWordOf(term, viewer);
  return low && low.max < 2n ** 32n ? low : undefined;
}

/** `max` is that of the whole term, which may not fit the word. */
function lowWordOf(term: Expression, viewer: Viewer): Narrowed | undefined {
  const wide = (term.kind === 'slice' && viewer.expand(term)) || term;
  const [first, second] = wide.kind === 'node' ? wide.args : [];
  if (isA(wide, i.shl) && first && second?.kind === 'constant' && second.value < 32) {
    const inner = narrowed(first, viewer);
    return inner && { word: i.shl(inner.word, second), max: inner.max << BigInt(second.value) };
  }
  const maxOf = (word: Expression): bigint => BigInt(factsOf(word, viewer.survey).max);
  if (
    (isA(wide, i.umulWide) || isA(wide, i.smulWide)) &&
    first &&
    second?.kind === 'constant' &&
    second.value < 2 ** 31
  ) {
    const power = Math.log2(Number(second.value));
    const word = Number.isInteger(power) ? i.shl(first, power) : i.mul(first, second);
    return maxOf(first) < 2n ** 31n || isA(wide, i.umulWide)
      ? { word, max: maxOf(first) * BigInt(second.value) }
      : undefined;
  }
  const [low, high] =
    (isA(wide, i.pair) ? wide : term.kind === 'slice' ? viewer.as(term, i.pair.at(0)) : undefined)?.args ?? [];
  return low && high && maxOf(high) === 0n ? { word: low, max: maxOf(low) } : undefined;
}
