/** Medians, clamps, and the leftovers of legalization. */

import * as f from '../../core/semantics/float.js';
import * as i from '../../core/semantics/integer.js';
import { constant, type Family, type Node, type Variable, variable } from '../../core/semantics/operation.js';
import {
  anyOf,
  canonical,
  dx10Clamp,
  flagged,
  type Guard,
  type Identity,
  ieeeOff,
  oneUse,
  onGeneric,
  provably,
  rules,
  variables,
  vectorResult,
} from '../match/rule.js';

type Order = readonly [min: Family, max: Family, med3: Family, isOrdered: Family];

const UNSIGNED: Order = [i.umin, i.umax, i.umed3, i.ule];
const SIGNED: Order = [i.smin, i.smax, i.smed3, i.sle];
const FLOAT: Order = [f.fmin, f.fmax, f.fmed3, f.folt];

/** A signaling NaN comes out of the inner operation as NaN, which the outer one then replaces by its bound. */
const isQuiet = (inner: Node, x: Variable): Guard => anyOf(flagged(inner, 'nnan'), ieeeOff, canonical(x));

function raisedFirst([min, max, med3, isOrdered]: Order, bits: number): Identity {
  const [x, LOW, HIGH] = variables(bits, 'x', 'LOW', 'HIGH');
  const inner = max(x, LOW);
  const forNaN = inner.operation.usesMode ? [isQuiet(inner, x)] : [];
  return [min(inner, HIGH), med3(x, LOW, HIGH), vectorResult, provably(isOrdered(LOW, HIGH)), oneUse(inner), ...forNaN];
}

function loweredFirst([min, max, med3, isOrdered]: Order, bits: number): Identity {
  const [x, LOW, HIGH] = variables(bits, 'x', 'LOW', 'HIGH');
  const inner = min(x, HIGH);
  const forNaN = inner.operation.usesMode ? [flagged(inner, 'nnan')] : [];
  return [max(inner, LOW), med3(x, LOW, HIGH), vectorResult, provably(isOrdered(LOW, HIGH)), oneUse(inner), ...forNaN];
}

const nanGivesZero = (inner: Node): Guard => anyOf(flagged(inner, 'nnan'), dx10Clamp);

function clamped(bits: number): Identity {
  const x = variable('x', bits);
  const inner = f.fmax(x, 0);
  return [f.fmin(inner, f.floatConstant(1, bits)), f.clamp(x), vectorResult, isQuiet(inner, x), nanGivesZero(inner)];
}

function clampedDownwards(bits: number): Identity {
  const x = variable('x', bits);
  const inner = f.fmin(x, f.floatConstant(1, bits));
  return [f.fmax(inner, 0), f.clamp(x), vectorResult, flagged(inner, 'nnan')];
}

function idleMask(bits: number): Identity {
  const [x, mask] = variables(bits, 'x', 'MASK');
  return [i.and(x, mask), x, provably(i.eq(i.and(x, i.not(mask)), 0))];
}

function addedTwice(bits: number, ...when: Guard[]): Identity {
  const [base, A, B] = variables(bits, 'base', 'A', 'B');
  return [i.add(i.add(base, A), B), i.add(base, i.add(A, B)), ...when];
}

const [word, COUNT] = variables(32, 'x', 'COUNT');
const median = f.fmed3(word, 0, f.floatConstant(1, 32));

export const REGBANK_RULES = [
  ...rules('The clamp modifier holds a result between 0 and 1 for free.', {
    'clamp-f16': clamped(16),
    'clamp-reversed-f16': clampedDownwards(16),
    'clamp-f32': clamped(32),
    'clamp-reversed-f32': clampedDownwards(32),
    'clamp-f64': clamped(64),
    'clamp-reversed-f64': clampedDownwards(64),
    'clamp-med3-f32': [median, f.clamp(word), onGeneric, isQuiet(median, word), nanGivesZero(median)],
  }),
  ...rules('A value held between two ordered bounds is the median of the three.', {
    'med3-u16': raisedFirst(UNSIGNED, 16),
    'med3-reversed-u16': loweredFirst(UNSIGNED, 16),
    'med3-i16': raisedFirst(SIGNED, 16),
    'med3-reversed-i16': loweredFirst(SIGNED, 16),
    'med3-f16': raisedFirst(FLOAT, 16),
    'med3-reversed-f16': loweredFirst(FLOAT, 16),
    'med3-u32': raisedFirst(UNSIGNED, 32),
    'med3-reversed-u32': loweredFirst(UNSIGNED, 32),
    'med3-i32': raisedFirst(SIGNED, 32),
    'med3-reversed-i32': loweredFirst(SIGNED, 32),
    'med3-f32': raisedFirst(FLOAT, 32),
    'med3-reversed-f32': loweredFirst(FLOAT, 32),
  }),
  ...rules('A mask that clears only bits known to be 0 changes nothing.', {
    'redundant-and-16': idleMask(16),
    'redundant-and-32': idleMask(32),
    'redundant-and-64': idleMask(64),
  }),
  ...rules('Cutting off bits that are known to be 0 and putting zeros back changes nothing.', {
    'zext-of-trunc-16': [i.zext16(i.low16(word)), word, provably(i.ule(word, 0xffff))],
    'zext-of-trunc-1': [i.select(i.lowBit(word), constant(1, 32), 0), word, provably(i.ule(word, 1))],
  }),
  ...rules('Two constants added one after the other are added at once.', {
    'add-chain-64': addedTwice(64, onGeneric),
    'add-chain-32': addedTwice(32),
  }),
  ...rules('An index that stays within 32 bits is shifted there, and can then be a vector offset.', {
    'narrow-shift': [
      i.shl(i.zext(word), COUNT),
      i.zext(i.shl(word, COUNT)),
      onGeneric,
      provably(i.ult(COUNT, 32)),
      provably(i.ule(word, i.lshr(constant(-1, 32), COUNT))),
    ],
  }),
];
