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

/** Negative offsets are left out: gfx9 and gfx10.1 get some of them wrong. */
export const scratchOffsets = (target: Target): OffsetRange => ({ min: 0, max: globalOffsets(target).max });

export const LDS_OFFSETS: OffsetRange = { min: 0, max: 65535 };

/** The assembler takes more before gfx12, and silently drops the upper bits. */
export const BUFFER_OFFSETS: OffsetRange = { min: 0, max: 4095 };

/** Negative offsets are left out: together with the register offset they must not be negative. */
export function scalarOffsets({ generation }: Target): OffsetRange {
  return { min: 0, max: generation < 8 ? 1020 : generation < 12 ? 524284 : 2 ** 23 - 1 };
}

/** gfx6 and gfx7 count a scalar load's offset in dwords. */
export const scalarOffsetUnit = ({ generation }: Target): number => (generation < 8 ? 4 : 1);

/** The cache-policy bit that makes gfx1250 multiply the vector offset by the access size. */
export const SCALE_OFFSET = 1 << 11;

/** Whether the 32-bit vector offset beside a scalar base is sign-extended, and may be scaled. */
export const hasSignedVectorOffset = (target: Target): boolean => target.has('gfx1250-insts');
