/** The immediate offsets that memory instructions take, in bytes. */
import type { Target } from './target.js';

export interface OffsetRange {
  readonly min: number;
  readonly max: number;
}

const signed = (bits: number): OffsetRange => ({ min: -(2 ** (bits - 1)), max: 2 ** (bits - 1) - 1 });

export const fitsOffset = (offset: number, { min, max }: OffsetRange): boolean => offset >= min && offset <= max;

export function globalOffsets({ generation }: Target): OffsetRange {
  if (generation < 9) return { min: 0, max: 0 };
  return signed(generation >= 12 ? 24 : generation === 10 ? 12 : 13);
}

/** The cache-policy bit that makes gfx1250 multiply the vector offset by the access size. */
export const SCALE_OFFSET = 1 << 11;

/** Whether the 32-bit vector offset beside a scalar base is sign-extended, and may be scaled. */
export const hasSignedVectorOffset = (target: Target): boolean => target.has('gfx1250-insts');
