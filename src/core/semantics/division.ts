/** Correctly rounded division, as sequences of operations that the hardware has. */
import * as f from './float.js';
import * as x from './float-functions.js';
import { toNumber } from './ieee.js';
import { constant, type Expression } from './operation.js';

/** Computes an expression once, so that it can be named several times. */
export type Hold = (expression: Expression) => Expression;

/** By Newton's method on operands that the division helpers keep in range. Needs denormals. */
export function divideFloats(numerator: Expression, denominator: Expression, hold: Hold): Expression {
  if (numerator.bits === 16) return x.toF16(divideFloats(hold(x.toF32(numerator)), hold(x.toF32(denominator)), hold));
  const below = hold(f.fneg(x.divScale(denominator, denominator, numerator)));
  const above = hold(x.divScale(numerator, denominator, numerator));
  let inverse = hold(x.rcp(f.fneg(below)));
  for (let step = 0; step < numerator.bits / 32; step++)
    inverse = hold(f.fma(f.fma(below, inverse, f.floatConstant(1, below.bits)), inverse, inverse));
  let quotient = hold(f.fmul(above, inverse));
  if (numerator.bits === 32) quotient = hold(f.fma(f.fma(below, quotient, above), inverse, quotient));
  const scaledBack = x.divFmas(
    f.fma(below, quotient, above),
    inverse,
    quotient,
    x.divScaleFlag(numerator, denominator, numerator),
  );
  return x.divFixup(scaledBack, denominator, numerator);
}

/** The reciprocal of an f32 as a sum of two f64s. With an error `e` in the first, the sum is off by about `e^3`. */
export function wideReciprocal(denominator: Expression, hold: Hold): Expression[] {
  const wide = hold(x.toF64(denominator));
  const estimate = hold(x.rcp(wide));
  const error = hold(f.fma(f.fneg(wide), estimate, f.floatConstant(1, 64)));
  return [estimate, hold(f.fmul(f.fma(error, error, error), estimate))];
}

/** The fix-up gives the results for zeros, infinities and NaN, whatever the products have made of them. */
export function divideWide(
  numerator: Expression,
  denominator: Expression,
  reciprocal: readonly Expression[],
  hold: Hold,
): Expression {
  const [estimate, rest] = reciprocal as [Expression, Expression];
  const wide = hold(x.toF64(numerator));
  const quotient = x.toF32(f.fma(wide, estimate, f.fmul(wide, rest)));
  return rest.kind === 'constant' ? quotient : x.divFixup(quotient, denominator, numerator);
}

/**
 * The reciprocal of a constant f32, to 72 bits. Both parts have its sign, so that zeros and infinities need no fix-up,
 * and the first fits a literal.
 */
export function constantReciprocal(denominator: Expression): Expression[] | undefined {
  const number = denominator.kind === 'constant' ? toNumber(denominator.value, 32) : Number.NaN;
  const first = constant((BigInt(f.floatConstant(1 / number, 64).value) >> 32n) << 32n, 64);
  const rest = (1 - number * toNumber(first.value, 64)) / number;
  return rest * number > 0 ? [first, f.floatConstant(rest, 64)] : undefined;
}
