/** A bound below which an f32 cannot lie, as for a sum of squares and an epsilon. The value may still be NaN, or -0 for 0. */
import * as f from '../semantics/float.js';
import * as x from '../semantics/float-functions.js';
import { toNumber } from '../semantics/ieee.js';
import { select } from '../semantics/integer.js';
import { type Expression, type Family, isSame, type Slice } from '../semantics/operation.js';
import { laneOperationOf, wordsOf } from './pairs.js';
import type { Viewer } from './view.js';

const NONE = Number.NEGATIVE_INFINITY;
const SMALLEST_NORMAL = 2 ** -126;
const DEEPEST_SEARCH = 6;

const NEVER_NEGATIVE = new Set<Family>([f.clamp, x.exp2, x.sqrt, x.u32ToF32]);

function laneOf({ value: { definition }, offset }: Slice, viewer: Viewer): Expression | undefined {
  const isPacked = definition && laneOperationOf(definition) && !viewer.survey.hasUnknownMode;
  return isPacked && viewer.canRedo(definition) ? wordsOf(definition, viewer)[offset / 32] : undefined;
}

/** The bound is 0, a normal number, or none. */
export function leastFloatOf(value: Expression, viewer: Viewer, depth = 0): number {
  if (value.bits !== 32) return NONE;
  if (value.kind === 'constant') {
    const number = toNumber(value.value, 32);
    // The mode may flush a denormal.
    return number >= SMALLEST_NORMAL ? number : number >= 0 ? 0 : NONE;
  }
  const node = value.kind === 'slice' ? (viewer.expand(value) ?? laneOf(value, viewer)) : value;
  if (node?.kind !== 'node' || depth > DEEPEST_SEARCH) return NONE;
  const { family } = node.operation;
  const [a, b, c] = node.args as [Expression, Expression, Expression];
  const least = (source: Expression): number => leastFloatOf(source, viewer, depth + 1);
  const isProductPositive = (): boolean => isSame(a, b) || (least(a) >= 0 && least(b) >= 0);
  if (family === f.fabs) return Math.max(0, least(a));
  if (NEVER_NEGATIVE.has(family)) return 0;
  if (family === x.ldexp) return Math.min(0, least(a));
  if (family === f.fmul) return isProductPositive() ? 0 : NONE;
  if (family === f.fma || family === f.fmad) return isProductPositive() ? least(c) : NONE;
  if (family === select) return Math.min(least(b), least(c));
  if (family !== f.fadd && family !== f.fmax) return NONE;
  const [first, second] = [least(a), least(b)];
  if (family === f.fadd) return Math.min(first, second) >= 0 ? Math.max(first, second) : NONE;
  // A maximum gives its other source for a NaN, so only a constant bounds it alone.
  return Math.max(Math.min(first, second), a.kind === 'constant' ? first : NONE, b.kind === 'constant' ? second : NONE);
}
