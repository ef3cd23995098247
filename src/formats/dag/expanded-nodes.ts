/** DAG nodes that the hardware has no instruction for, as sequences of operations that it has. */
import type { Hold } from '../../core/semantics/division.js';
import * as f from '../../core/semantics/float.js';
import * as x from '../../core/semantics/float-functions.js';
import * as i from '../../core/semantics/integer.js';
import { constant, type Expression } from '../../core/semantics/operation.js';

const { floatConstant: number } = f;

export function copySign(magnitude: Expression, sign: Expression): Expression {
  const signWord = sign.bits === 64 ? i.high(sign) : sign.bits === 16 ? i.shl(i.anyext16(sign), 16) : sign;
  if (magnitude.bits === 16)
    return i.low16(i.bfi(0x7fff, i.anyext16(magnitude), sign.bits === 16 ? i.anyext16(sign) : i.lshr(signWord, 16)));
  return magnitude.bits === 32
    ? i.bfi(0x7fffffff, magnitude, signWord)
    : i.pair(i.low(magnitude), i.bfi(0x7fffffff, i.high(magnitude), signWord));
}

/** Halves round away from zero. */
export function roundHalfAway(a: Expression, hold: Hold): Expression {
  const whole = hold(x.ftrunc(a));
  const isFar = f.fole(number(0.5, a.bits), f.fabs(f.fsub(a, whole)));
  return f.fadd(whole, copySign(hold(i.select(isFar, number(1, a.bits), 0)), a));
}

/** A float estimate of 2^32 / divisor, improved once, gives a quotient that is at most 2 too small. */
export function divideUnsigned(dividend: Expression, divisor: Expression, hold: Hold): [Expression, Expression] {
  const estimate = hold(x.toU32(f.fmul(x.rcpForDivision(x.u32ToF32(divisor)), number(2 ** 32 - 512, 32))));
  const inverse = i.add(estimate, i.umulHigh(estimate, i.mul(i.sub(0, divisor), estimate)));
  let quotient = hold(i.umulHigh(dividend, inverse));
  let remainder = hold(i.sub(dividend, i.mul(quotient, divisor)));
  for (let correction = 0; correction < 2; correction++) {
    const isShort = hold(i.ule(divisor, remainder));
    quotient = hold(i.select(isShort, i.add(quotient, 1), quotient));
    remainder = hold(i.select(isShort, i.sub(remainder, divisor), remainder));
  }
  return [quotient, remainder];
}

export function divideSigned(dividend: Expression, divisor: Expression, hold: Hold): [Expression, Expression] {
  const [quotient, remainder] = divideUnsigned(hold(i.abs(dividend)), hold(i.abs(divisor)), hold);
  const withSign = (magnitude: Expression, source: Expression): Expression => {
    const sign = hold(i.ashr(source, 31));
    return i.sub(i.xor(magnitude, sign), sign);
  };
  return [withSign(quotient, i.xor(dividend, divisor)), withSign(remainder, dividend)];
}

const ZERO_OR_PLUS_INFINITY = 0x260;

/** Correctly rounded. Small inputs are scaled up first, because the hardware's estimates flush or lose them. */
export function squareRoot(a: Expression, hold: Hold): Expression {
  if (a.bits === 16) return x.toF16(x.sqrt(x.toF32(a)));
  const [threshold, scale] = a.bits === 32 ? [2 ** -96, 32] : [2 ** -767, 256];
  const isSmall = hold(f.folt(a, number(threshold, a.bits)));
  const input = hold(x.ldexp(a, i.select(isSmall, constant(scale, 32), 0)));
  let root: Expression;
  if (a.bits === 32) {
    // The estimate is within one unit; the signs of the residuals tell which neighbour is nearest.
    const estimate = hold(x.sqrt(input));
    const [lower, higher] = [hold(i.add(estimate, -1)), hold(i.add(estimate, 1))];
    const residual = (neighbour: Expression): Expression => f.fma(f.fneg(neighbour), estimate, input);
    root = i.select(
      f.folt(constant(0, 32), residual(higher)),
      higher,
      i.select(f.fole(residual(lower), 0), lower, estimate),
    );
  } else {
    const inverse = hold(x.rsq(input));
    const [first, half] = [hold(f.fmul(input, inverse)), hold(f.fmul(inverse, number(0.5, 64)))];
    const error = hold(f.fma(f.fneg(half), first, number(0.5, 64)));
    const halfInverse = hold(f.fma(half, error, half));
    root = hold(f.fma(first, error, first));
    for (let step = 0; step < 2; step++) root = hold(f.fma(f.fma(f.fneg(root), root, input), halfInverse, root));
  }
  return i.select(
    f.fpClass(input, ZERO_OR_PLUS_INFINITY),
    input,
    x.ldexp(root, i.select(isSmall, constant(-scale / 2, 32), 0)),
  );
}

export function integerToFloat(a: Expression, bits: number, isSigned: boolean, hold: Hold): Expression {
  if (a.bits === 1) return i.select(a, number(isSigned ? -1 : 1, bits), 0);
  if (a.bits === 16) return integerToFloat(isSigned ? i.sext16(a) : i.zext16(a), bits, isSigned, hold);
  // Whatever f32 rounds is far beyond the range of f16.
  if (bits === 16) return x.toF16(integerToFloat(a, 32, isSigned, hold));
  if (a.bits === 32)
    return (bits === 32 ? (isSigned ? x.i32ToF32 : x.u32ToF32) : isSigned ? x.i32ToF64 : x.u32ToF64)(a);
  if (bits === 64) return f.fadd(x.ldexp(integerToFloat(i.high(a), 64, isSigned, hold), 32), x.u32ToF64(i.low(a)));
  if (isSigned) return copySign(hold(integerToFloat(hold(i.abs(a)), 32, false, hold)), a);
  // The top 32 significant bits, with the rest folded into the lowest, round as the whole does.
  const shift = hold(i.umin(i.firstHighBit(i.high(a)), 32));
  const normal = hold(i.shl(a, shift));
  return x.ldexp(x.u32ToF32(i.or(i.high(normal), i.umin(i.low(normal), 1))), i.sub(32, shift));
}

export function floatToInteger(a: Expression, bits: number, isSigned: boolean, hold: Hold): Expression {
  if (bits === 1) return f.foeq(a, number(isSigned ? -1 : 1, a.bits));
  if (a.bits === 16) return floatToInteger(hold(x.toF32(a)), bits, isSigned, hold);
  const toWord = isSigned ? x.toI32 : x.toU32;
  if (bits < 64) return bits === 16 ? i.low16(toWord(a)) : toWord(a);
  const whole = hold(x.ftrunc(a.bits === 32 ? x.toF64(a) : a));
  const high = hold(x.ffloor(x.ldexp(whole, -32)));
  return i.pair(x.toU32(f.fma(high, number(-(2 ** 32), 64), whole)), toWord(high));
}

/** Rounding to f32 and then to f16 would round twice, so the first step rounds to odd. */
export function doubleToHalf(a: Expression, hold: Hold): Expression {
  const nearest = hold(x.toF32(a));
  const back = hold(x.toF64(nearest));
  const towardZero = i.sub(nearest, i.select(f.folt(f.fabs(a), f.fabs(back)), constant(1, 32), 0));
  return x.toF16(i.select(f.fone(a, back), i.or(towardZero, 1), nearest));
}

export function funnelRight(high: Expression, low: Expression, count: Expression): Expression {
  if (high.bits === 32) return i.alignbit(high, low, i.low16(count));
  return i.or(i.lshr(low, count), i.shl(i.shl(high, 1), i.not(count)));
}

export function funnelLeft(high: Expression, low: Expression, count: Expression): Expression {
  return i.or(i.shl(high, count), i.lshr(i.lshr(low, 1), i.not(count)));
}

export function swapBytes(a: Expression, hold: Hold): Expression {
  if (a.bits === 16) return i.or(i.shl(a, 8), i.lshr(a, 8));
  if (a.bits === 64) return i.pair(swapBytes(hold(i.high(a)), hold), swapBytes(hold(i.low(a)), hold));
  return i.bfi(0x00ff00ff, i.alignbit(a, a, 24), i.alignbit(a, a, 8));
}
