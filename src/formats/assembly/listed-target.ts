/** The machine that a listed function is for. */
import { parseTargetId, type Target, targetFor } from '../../core/target/target.js';
import { InputError } from '../../support/errors.js';
import type { ListedFunction, Listing } from './listing.js';

const WIDE_MASK = /\b(vcc|exec)\b|^v_cmp\S* s\[/;
/** A wave32 counts its VGPRs in blocks of so many, and a wave64 in blocks of half as many. */
const WAVE32_BLOCK = 8;

/** Without a descriptor, only a shader's blocks of VGPRs and the lane masks tell the wave size. */
function isWide({ descriptors, lines }: Listing, { symbol, start, end, stated }: ListedFunction): boolean {
  const descriptor = descriptors.get(symbol);
  if (descriptor) return descriptor.get('wavefront_size32') === '0';
  if (Number(stated.get('VGPRBlocks')) * WAVE32_BLOCK >= Number(stated.get('NumVGPRsForWavesPerEU'))) return true;
  return lines.slice(start, end).some(({ text }) => WIDE_MASK.test(text));
}

export const targetOf = (listing: Listing, listed: ListedFunction, cpu: string): Target =>
  targetFor(cpu, isWide(listing, listed) ? '+wavefrontsize64' : '');

/** Undefined if the listing names none, or one that is newer than the tables. */
export function cpuOf({ target }: Listing): string | undefined {
  try {
    return parseTargetId(target).cpu;
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}
