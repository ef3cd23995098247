/**
 * Floating-point operations given as code: conversions, rounding, scaling and the approximate functions.
 * The approximate ones are modelled as correctly rounded; the hardware may be off by an ulp or more.
 */
import { type Bits, bitsOf, signedValue } from './bits.js';
import { asInput, asOutput, fma, isInfiniteTerm, isNaNTerm } from './float.js';
import {
  exponentOf,
  formatOf,
  fromNumber,
  fusedMultiplyAdd,
  isNegative,
  roundToEven,
  scaled,
  toNumber,
} from './ieee.js';
import { type Family, family, W } from './operation.js';
import * as t from './term.js';

type Kind = 'float' | 'signed' | 'unsigned';
type Slot = [kind: Kind, bits: number];

function read(kind: Kind, value: Bits, bits: number): number {
  return kind === 'float' ? toNumber(value, bits) : Number(kind === 'signed' ? signedValue(value, bits) : value);
}

/** Integer results saturate, and NaN becomes 0. */
function write(kind: Kind, value: number, bits: number): Bits {
  if (kind === 'float') return fromNumber(value, bits);
  const [least, greatest] = kind === 'signed' ? [-(2 ** (bits - 1)), 2 ** (bits - 1) - 1] : [0, 2 ** bits - 1];
  return bitsOf(Math.max(least, Math.min(Math.trunc(value) || 0, greatest)), bits);
}

type Compute = (sources: [number, number, number, number], width: number) => number;

function numericTerm(name: string, sources: Slot[], [kind, bits]: Slot, args: t.Term[], compute: Compute): t.Term {
  const width = args[sources.findIndex(([, each]) => each === W)]?.bits ?? 0;
  return t.computed(name, bits || width, args, (...values) => {
    const numbers = sources.map(([each], index) => read(each, values[index] as Bits, args[index]?.bits ?? 0));
    return write(kind, compute(numbers as Parameters<Compute>[0], width), bits || width);
  });
}

function numeric(name: string, sources: Slot[], result: Slot, compute: Compute): Family {
  return family(
    name,
    [sources.map(([, bits]) => bits), result[1]],
    ({ mode }, ...terms) => {
      const args = terms.map((each, index) => (sources[index]?.[0] === 'float' ? asInput(mode, each) : each));
      const value = numericTerm(name, sources, result, args, compute);
      return result[0] === 'float' ? asOutput(mode, value) : value;
    },
    { usesMode: true },
  );
}

const FLOAT: Slot = ['float', W];
const unary = (name: string, compute: (a: number, width: number) => number): Family =>
  numeric(name, [FLOAT], FLOAT, ([a], width) => compute(a, width));
const conversion = (name: string, from: Slot, to: Slot): Family => numeric(name, [from], to, ([a]) => a);

export const toF16 = conversion('toF16', FLOAT, ['float', 16]);
export const toF32 = conversion('toF32', FLOAT, ['float', 32]);
export const toF64 = conversion('toF64', FLOAT, ['float', 64]);
export const toI16 = conversion('toI16', FLOAT, ['signed', 16]);
export const toU16 = conversion('toU16', FLOAT, ['unsigned', 16]);
export const toI32 = conversion('toI32', FLOAT, ['signed', 32]);
export const toU32 = conversion('toU32', FLOAT, ['unsigned', 32]);
export const i16ToF16 = conversion('i16ToF16', ['signed', 16], ['float', 16]);
export const u16ToF16 = conversion('u16ToF16', ['unsigned', 16], ['float', 16]);
export const i32ToF32 = conversion('i32ToF32', ['signed', 32], ['float', 32]);
export const u32ToF32 = conversion('u32ToF32', ['unsigned', 32], ['float', 32]);
export const i32ToF64 = conversion('i32ToF64', ['signed', 32], ['float', 64]);
export const u32ToF64 = conversion('u32ToF64', ['unsigned', 32], ['float', 64]);

/** `v_fma_mixlo_f16`. The manuals leave open whether it rounds to an f32 on the way, as it does here. */
export const fmaToF16 = family(
  'fmaToF16',
  [[32, 32, 32], 16],
  (context, a, b, c) => toF16.at(32).meaning(context, fma.at(32).meaning(context, a, b, c)),
  { usesMode: true },
);

const LARGEST_F16 = 65504;

function towardZero16([a]: Parameters<Compute>[0]): number {
  if (a === 0 || !Number.isFinite(a)) return a;
  const step = 2 ** (Math.max(exponentOf(a), -14) - 10);
  return Math.max(-LARGEST_F16, Math.min(Math.trunc(a / step) * step, LARGEST_F16));
}
const toF16TowardZero = numeric('toF16TowardZero', [FLOAT], ['float', 16], towardZero16);
/** Two f32 values as f16, rounded toward zero, in one word. */
export const packTowardZero = family(
  'packTowardZero',
  [[32, 32], 32],
  (context, low, high) => {
    const { meaning } = toF16TowardZero.at(32);
    return t.concat(meaning(context, high), meaning(context, low));
  },
  { usesMode: true },
);
/** A float in [0, 1] or [-1, 1] as a 16-bit fraction. */
export const toUnorm16 = numeric('toUnorm16', [FLOAT], ['unsigned', 16], ([a]) => roundToEven(a * 0xffff));
export const toSnorm16 = numeric('toSnorm16', [FLOAT], ['signed', 16], ([a]) => roundToEven(Math.max(a, -1) * 0x7fff));

export const ftrunc = unary('ftrunc', Math.trunc);
export const ffloor = unary('ffloor', Math.floor);
export const fceil = unary('fceil', Math.ceil);
export const froundEven = unary('froundEven', roundToEven);
export const fract = unary('fract', (a, width) =>
  Math.min(a - Math.floor(a), 1 - 2 ** -(formatOf(width).fractionBits + 1)),
);

const isOrdinary = (a: number): boolean => a !== 0 && Number.isFinite(a);
export const ldexp = numeric('ldexp', [FLOAT, ['signed', 32]], FLOAT, ([a, power]) => scaled(a, power));
export const frexpMantissa = unary('frexpMantissa', (a) => (isOrdinary(a) ? scaled(a, -exponentOf(a) - 1) : a));
/** After gfx6, infinity and NaN give 0. */
export const frexpExponent = family(
  'frexpExponent',
  [[W], 32],
  ({ mode }, a) => {
    const power = numericTerm('exponent', [FLOAT], ['signed', 32], [asInput(mode, a)], ([x]) =>
      isOrdinary(x) ? exponentOf(x) + 1 : 0,
    );
    return t.ite(t.not(t.or(isNaNTerm(a), isInfiniteTerm(a))), power, 0);
  },
  { usesMode: true },
);

/** The f32 transcendental unit flushes denormals whatever the mode. */
function approximate(name: string, compute: (a: number) => number): Family {
  const flush = (a: number, width: number): number => (width === 32 && Math.abs(a) < 2 ** -126 ? a * 0 : a);
  return unary(name, (a, width) => flush(compute(flush(a, width)), width));
}
export const rcp = approximate('rcp', (a) => 1 / a);
export const rcpForDivision = approximate('rcpForDivision', (a) => 1 / a);
export const rsq = approximate('rsq', (a) => 1 / Math.sqrt(a));
export const sqrt = approximate('sqrt', Math.sqrt);
const plainExp2 = approximate('plainExp2', (a) => 2 ** a);
/** Both zeros give 1, which a proof may rely on. */
export const exp2 = family(
  'exp2',
  [[W], W],
  (context, a) => plainExp2.at(a.bits).meaning(context, t.ite(t.ne(a, t.signBit(a.bits)), a, 0)),
  { usesMode: true },
);
export const log2 = approximate('log2', Math.log2);
/** The angle is in turns. */
export const sin = unary('sin', (a) => Math.sin(2 * Math.PI * (a % 1)));
export const cos = unary('cos', (a) => Math.cos(2 * Math.PI * (a % 1)));

/** How far the division helpers scale, and the exponents at which they begin to. */
const divisionLimits = (width: number) =>
  width === 64 ? { step: 128, widestGap: 768, tinyExponent: 53 } : { step: 64, widestGap: 96, tinyExponent: 23 };

/** The power of two by which v_div_scale moves `value`, and whether the quotient must be scaled back. */
function divisionScale(value: number, denominator: number, numerator: number, width: number): [number, boolean] {
  const { step, widestGap, tinyExponent } = divisionLimits(width);
  const { bias } = formatOf(width);
  const biased = (a: number): number => (Number.isFinite(a) ? Math.max(exponentOf(a) + bias, 0) : 2 * bias + 1);
  const isDenormal = (a: number): boolean => Math.abs(a) < 2 ** (1 - bias);
  if (!isOrdinary(denominator) || !isOrdinary(numerator)) return [0, false];
  if (biased(numerator) - biased(denominator) >= widestGap) return [value === denominator ? step : 0, true];
  if (isDenormal(denominator)) return [step, false];
  const [isTinyInverse, isTinyQuotient] = [isDenormal(1 / denominator), isDenormal(numerator / denominator)];
  if (isTinyInverse) return isTinyQuotient ? [value === denominator ? -step : 0, true] : [-step, false];
  if (isTinyQuotient) return [value === numerator ? step : 0, true];
  return [biased(numerator) <= tinyExponent ? step : 0, false];
}

export const divScale = numeric('divScale', [FLOAT, FLOAT, FLOAT], FLOAT, ([value, denominator, numerator], width) =>
  denominator === 0 || numerator === 0
    ? Number.NaN
    : scaled(value, divisionScale(value, denominator, numerator, width)[0]),
);
export const divScaleFlag = numeric(
  'divScaleFlag',
  [FLOAT, FLOAT, FLOAT],
  ['unsigned', 1],
  ([value, denominator, numerator], width) => Number(divisionScale(value, denominator, numerator, width)[1]),
);
export const divFmas = numeric('divFmas', [FLOAT, FLOAT, FLOAT, ['unsigned', 1]], FLOAT, ([a, b, c, isScaled], width) =>
  fusedMultiplyAdd(a, b, c, width, isScaled * divisionLimits(width).step * (Math.abs(c) >= 2 ? 1 : -1)),
);
export const divFixup = numeric(
  'divFixup',
  [FLOAT, FLOAT, FLOAT],
  FLOAT,
  ([quotient, denominator, numerator], width) => {
    if (!isOrdinary(denominator) || !isOrdinary(numerator)) return numerator / denominator;
    const sign = isNegative(denominator) === isNegative(numerator) ? 1 : -1;
    const { bias, fractionBits } = formatOf(width);
    if (exponentOf(numerator) - exponentOf(denominator) < -(bias + fractionBits)) return sign * 0;
    return sign * (Number.isNaN(quotient) ? Number.POSITIVE_INFINITY : Math.abs(quotient));
  },
);
