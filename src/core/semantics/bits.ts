/** A bit pattern, unsigned: a number up to 32 bits wide, and a bigint above that. */
export type Bits = number | bigint;

/** The low `width` bits of an integer. */
export function bitsOf(value: number | bigint, width: number): Bits {
  if (width > 32) return BigInt.asUintN(width, BigInt(value));
  const low = typeof value === 'number' ? value : Number(BigInt.asUintN(32, value));
  return width === 32 ? low >>> 0 : low & ~(-1 << width);
}

export function signedValue(value: Bits, width: number): number | bigint {
  return typeof value === 'bigint' ? BigInt.asIntN(width, value) : (value << (32 - width)) >> (32 - width);
}

export function extractBits(value: Bits, offset: number, width: number): Bits {
  return bitsOf(typeof value === 'bigint' ? value >> BigInt(offset) : value >>> offset, width);
}

export const joinHalves = (low: Bits, high: Bits): bigint => (BigInt(high) << 32n) | BigInt(low);

export const hashOfBits = (bits: number | bigint): number =>
  typeof bits === 'number' ? bits ^ (bits >>> 15) : Number(BigInt.asIntN(32, bits ^ (bits >> 32n)));

export const trailingZeros = (word: number): number => (word | 0 ? 31 - Math.clz32(word & -word) : 32);
