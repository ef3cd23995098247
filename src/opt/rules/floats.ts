/** Sequences that llc expands a float operation into, and that have a shorter equal. */

import * as f from '../../core/semantics/float.js';
import * as x from '../../core/semantics/float-functions.js';
import * as i from '../../core/semantics/integer.js';
import { constant, type Expression, type Family, type Node } from '../../core/semantics/operation.js';
import {
  atLeast,
  canonical,
  denormalsKept,
  dx10Clamp,
  fitsSigned,
  type Guard,
  type Identity,
  oneUse,
  onSelected,
  outputModifiersWork,
  provably,
  rules,
  variables,
  vectorResult,
} from '../match/rule.js';

const [a, K] = variables(32, 'a', 'K');
const float = (value: number): Expression => f.floatConstant(value, 32);
const withSignOf = (magnitude: Expression, sign: Expression): Node => i.bfi(0x7fffffff, magnitude, sign);

const whole = x.ftrunc(a);
const roundsAway = f.fole(float(0.5), f.fabs(f.fsub(a, whole)));

const isTiny = f.folt(a, float(-126));
/** 1 where `a` is below -126, and else 0: floats of that size lie 2^-17 apart. */
const tiny = f.clamp(f.fma(a, float(-(2 ** 17)), float(-126 * 2 ** 17)));

const powerOf = (argument: Node): Node => x.ldexp(x.exp2(argument), i.select(isTiny, constant(-64, 32), 0));
/** The two ways in which llc gets a denormal power from an instruction that gives none. */
const ADDED_POWER = powerOf(f.fadd(a, i.select(isTiny, float(64), 0)));
const CHOSEN_POWER = powerOf(i.select(isTiny, f.fadd(a, float(64)), a));

const scaledPower = (power: Node): Identity => [
  power,
  x.ldexp(x.exp2(f.fma(tiny, float(64), a)), i.sbfe(tiny, 17, 7)),
  dx10Clamp,
];

/** Neither zero, whose sign a minimum would not keep, nor NaN. */
const isPlainBound = provably(f.fone(K, 0));
const bounded = (test: Node, extreme: Family): Identity => [
  i.select(test, a, K),
  extreme(a, K),
  isPlainBound,
  canonical(a),
  denormalsKept,
];
const quietedAndBounded = (test: Node, extreme: Family): Identity => [
  i.select(test, a, K),
  extreme(f.fmax(a, a), K),
  isPlainBound,
  oneUse(test),
  denormalsKept,
];

export const isScale = (factor: Expression): Guard =>
  provably(i.or(i.or(i.eq(factor, float(2)), i.eq(factor, float(4))), i.eq(factor, float(0.5))));

const scaledExactly = (converted: Node): Identity => [f.fmul(converted, K), f.outputScale(converted, K)];

/** passes/powers.ts applies these, also to the lanes of a packed sum. */
export const POWER_SUMS = rules(
  'Beside a constant, as in a sigmoid, a denormal power is rounded away, so it needs no scaling.',
  {
    'exp2-plus-constant': [f.fadd(ADDED_POWER, K), f.fadd(x.exp2(a), K)],
    'exp2-chosen-plus-constant': [f.fadd(CHOSEN_POWER, K), f.fadd(x.exp2(a), K)],
    'constant-minus-exp2': [f.fsub(K, ADDED_POWER), f.fsub(K, x.exp2(a))],
    'constant-minus-chosen-exp2': [f.fsub(K, CHOSEN_POWER), f.fsub(K, x.exp2(a))],
  },
  onSelected,
  vectorResult,
  provably(f.fole(float(2 ** -100), f.fabs(K))),
);

export const FLOAT_RULES = [
  ...rules(
    'The value is never so small, so a logarithm or a root of it needs no scaling for denormals, and a power no test for underflow.',
    {
      'never-below': [f.folt(a, K), constant(0, 1), atLeast(a, K)],
      'always-at-least': [f.fule(K, a), constant(1, 1), atLeast(a, K)],
    },
    onSelected,
  ),
  ...rules(
    'A scaling that is left with nothing to do changes nothing.',
    { 'ldexp-zero': [x.ldexp(a, 0), a], 'fsub-zero': [f.fsub(a, 0), a] },
    onSelected,
    canonical(a),
  ),
  ...rules(
    'A conversion can multiply its result by 2, 4 or 0.5. That loses the sign of a zero, which an integer does not have.',
    { 'scale-signed': scaledExactly(x.i32ToF32(a)), 'scale-unsigned': scaledExactly(x.u32ToF32(a)) },
    onSelected,
    vectorResult,
    outputModifiersWork,
    isScale(K),
  ),
  ...rules(
    'Adding just under a half, away from zero, and cutting the fraction off rounds every float as `round` does.',
    {
      'round-half-away': [
        f.fadd(whole, withSignOf(i.select(roundsAway, float(1), 0), a)),
        x.ftrunc(f.fadd(a, withSignOf(constant(0x3effffff, 32), a))),
      ],
    },
    onSelected,
    vectorResult,
  ),
  ...rules(
    'A clamped multiply-add gives the condition as 0 or 1, from which both scalings follow without a select.',
    {
      'exp2-scaling': scaledPower(ADDED_POWER),
      'exp2-chosen-scaling': scaledPower(CHOSEN_POWER),
    },
    onSelected,
    vectorResult,
  ),
  ...rules(
    'An integer that fits 16 bits is exact as an f32, so converting it straight to an f16 rounds the same.',
    { 'small-to-half': [x.toF16(x.i32ToF32(a)), x.i16ToF16(i.low16(a)), fitsSigned(a, 16)] },
    onSelected,
    vectorResult,
  ),
  ...rules(
    'A choice between a value and the constant that it was compared with is their minimum or maximum.',
    {
      'folt-to-min': bounded(f.folt(a, K), f.fmin),
      'fole-to-min': bounded(f.fole(a, K), f.fmin),
      'folt-to-max': bounded(f.folt(K, a), f.fmax),
      'fole-to-max': bounded(f.fole(K, a), f.fmax),
      'folt-to-quiet-min': quietedAndBounded(f.folt(a, K), f.fmin),
      'fole-to-quiet-min': quietedAndBounded(f.fole(a, K), f.fmin),
      'folt-to-quiet-max': quietedAndBounded(f.folt(K, a), f.fmax),
      'fole-to-quiet-max': quietedAndBounded(f.fole(K, a), f.fmax),
    },
    onSelected,
    vectorResult,
  ),
];
