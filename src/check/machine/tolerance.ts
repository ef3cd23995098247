/** How far results may lie apart where a rewrite has taken a float liberty. Memory does not say what type a word has. */
import { toNumber } from '../../core/semantics/ieee.js';

/** Of the first version's magnitude, or of 1 if that is more: a difference of nearly equal terms keeps their error. */
const TOLERANCE = 2 ** -12;

function areCloseFloats(first: number, second: number): boolean {
  const [a, b] = [toNumber(first, 32), toNumber(second, 32)];
  // As an f32, a small integer is a denormal.
  const isInteger = [a, b].some((each) => each !== 0 && Math.abs(each) < 2 ** -126);
  return !isInteger && Number.isFinite(a) && Math.abs(a - b) <= TOLERANCE * Math.max(Math.abs(a), 1);
}

/** Neighbours, or the two zeros, whether as f16 or as bf16. */
const areCloseHalves = (first: number, second: number): boolean =>
  Math.abs(first - second) <= 1 || ((first | second) & 0x7fff) === 0;

export const areClose = (first: number, second: number): boolean =>
  areCloseFloats(first >>> 0, second >>> 0) ||
  (areCloseHalves(first & 0xffff, second & 0xffff) && areCloseHalves(first >>> 16, second >>> 16));
