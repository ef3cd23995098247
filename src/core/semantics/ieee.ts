/** Bit-exact IEEE 754 arithmetic on f16, f32 and f64 patterns, rounding to nearest even. */
import type { Bits } from './bits.js';

export interface FloatFormat {
  readonly exponentBits: number;
  readonly fractionBits: number;
  readonly bias: number;
}

export function formatOf(width: number): FloatFormat {
  const exponentBits = width === 16 ? 5 : width === 32 ? 8 : 11;
  return { exponentBits, fractionBits: width - 1 - exponentBits, bias: 2 ** (exponentBits - 1) - 1 };
}

/** NaN payloads are not modelled: every NaN that arithmetic produces is this one. */
export const quietNaN = (width: number): Bits => (width === 16 ? 0x7e00 : width === 32 ? 0x7fc00000 : 0x7ff8n << 48n);

const scratch = new DataView(new ArrayBuffer(8));

export function toNumber(bits: Bits, width: number): number {
  if (typeof bits === 'bigint') {
    scratch.setBigUint64(0, bits);
    return scratch.getFloat64(0);
  }
  if (width === 32) {
    scratch.setUint32(0, bits);
    return scratch.getFloat32(0);
  }
  const [exponent, fraction] = [(bits >> 10) & 31, bits & 1023];
  const special = fraction ? Number.NaN : Number.POSITIVE_INFINITY;
  const magnitude =
    exponent === 31 ? special : exponent ? (1024 + fraction) * 2 ** (exponent - 25) : fraction * 2 ** -24;
  return bits & 0x8000 ? -magnitude : magnitude;
}

export const isNegative = (value: number): boolean => value < 0 || Object.is(value, -0);

export function roundToEven(value: number): number {
  const nearest = Math.round(value);
  const even = nearest - value === 0.5 && nearest % 2 !== 0 ? nearest - 1 : nearest;
  return even === 0 && isNegative(value) ? -0 : even;
}

/** The exponent of a finite, non-zero value's leading bit. */
export function exponentOf(value: number): number {
  scratch.setFloat64(0, value);
  const biased = (scratch.getUint16(0) >> 4) & 0x7ff;
  return biased ? biased - 1023 : exponentOf(value * 2 ** 64) - 64;
}

export function fromNumber(value: number, width: number): Bits {
  if (Number.isNaN(value)) return quietNaN(width);
  if (width === 64) {
    scratch.setFloat64(0, value);
    return scratch.getBigUint64(0);
  }
  if (width === 32) {
    scratch.setFloat32(0, value);
    return scratch.getUint32(0);
  }
  const [sign, magnitude] = [isNegative(value) ? 0x8000 : 0, Math.abs(value)];
  if (magnitude >= 65520) return sign | 0x7c00;
  const exponent = magnitude < 2 ** -14 ? -14 : exponentOf(magnitude);
  return sign | ((exponent + 14) * 1024 + roundToEven(magnitude * 2 ** (10 - exponent)));
}

/** A finite double as an integer times a power of two. */
function exactly(value: number): { significand: bigint; exponent: number } {
  scratch.setFloat64(0, value);
  const bits = scratch.getBigUint64(0);
  const biased = Number(bits >> 52n) & 0x7ff;
  const magnitude = BigInt.asUintN(52, bits) | (biased ? 1n << 52n : 0n);
  return { significand: bits >> 63n ? -magnitude : magnitude, exponent: Math.max(biased, 1) - 1075 };
}

/** The double nearest to `significand * 2 ** exponent`. */
function nearestDouble(significand: bigint, exponent: number): number {
  if (significand < 0n) return -nearestDouble(-significand, exponent);
  const dropped = Math.max(significand.toString(2).length - 53, -1074 - exponent, 0);
  let kept = significand >> BigInt(dropped);
  if (dropped) {
    const [rest, half] = [BigInt.asUintN(dropped, significand), 1n << BigInt(dropped - 1)];
    if (rest > half || (rest === half && kept & 1n)) kept++;
  }
  // In two steps, because the whole scale alone may not be representable.
  const scale = Math.min(exponent + dropped, 2000);
  return Number(kept) * 2 ** Math.trunc(scale / 2) * 2 ** (scale - Math.trunc(scale / 2));
}

/** `value * 2 ** power`, rounded once. */
export function scaled(value: number, power: number): number {
  if (value === 0 || !Number.isFinite(value)) return value;
  const { significand, exponent } = exactly(value);
  return nearestDouble(significand, exponent + Math.max(-2200, Math.min(power, 2200)));
}

/** `(a * b + c) * 2 ** power` for floats of a width, as a double that rounds to the right value of that width. */
export function fusedMultiplyAdd(a: number, b: number, c: number, width: number, power = 0): number {
  if (width < 64) {
    // The product is exact in a double. Rounding the sum to odd makes the second rounding come out right.
    const product = a * b;
    const sum = product + c;
    const share = sum - product;
    const error = product - (sum - share) + (c - share);
    if (error === 0 || !Number.isFinite(sum)) return sum * 2 ** power;
    scratch.setFloat64(0, sum);
    if (!(scratch.getUint8(7) & 1))
      scratch.setBigUint64(0, scratch.getBigUint64(0) + (error > 0 === sum > 0 ? 1n : -1n));
    return scratch.getFloat64(0) * 2 ** power;
  }
  if (a === 0 || b === 0 || !Number.isFinite(a) || !Number.isFinite(b)) return scaled(a * b + c, power);
  if (!Number.isFinite(c)) return c;
  const [x, y, z] = [exactly(a), exactly(b), exactly(c)];
  const exponent = Math.min(x.exponent + y.exponent, z.exponent);
  const product = (x.significand * y.significand) << BigInt(x.exponent + y.exponent - exponent);
  return nearestDouble(product + (z.significand << BigInt(z.exponent - exponent)), exponent + power);
}
