/** An extended index as a part that all lanes share, a small part of each lane's own, and a constant. */
import * as i from '../semantics/integer.js';
import { type Expression, isA } from '../semantics/operation.js';
import { areDisjoint, factsOf, lowZerosOf } from './known-bits.js';
import { isUniform } from './uniformity.js';
import type { Viewer } from './view.js';

const DEEPEST_SUM = 3;

export interface SplitIndex {
  readonly shared: Expression;
  readonly own: Expression;
  readonly ownMax: number;
  readonly constant: number;
}

/** A sum that has nothing uniform in it stays whole, since its value is there already. */
function addendsOf(word: Expression, viewer: Viewer, depth = 0): readonly Expression[] {
  const node = depth < DEEPEST_SUM && !isUniform(word, viewer) && word.kind === 'slice' ? viewer.expand(word) : word;
  const [a, b] = node?.kind === 'node' ? node.args : [];
  if (!a || !b || !(isA(node, i.add) || (isA(node, i.or) && areDisjoint(a, b, viewer.survey)))) return [word];
  const addends = [a, b].flatMap((each) => addendsOf(each, viewer, depth + 1));
  return addends.some((each) => isUniform(each, viewer)) ? addends : [word];
}

/**
 * The shared part is a multiple of a power of two that the rest stays below, as with the first element of a workgroup's
 * tile. So no sum carries, and each part can be extended alone.
 */
export function splitIndex(word: Expression, viewer: Viewer): SplitIndex | undefined {
  const { survey } = viewer;
  const addends = addendsOf(word, viewer);
  const [shared, ...moreShared] = addends.filter((each) => each.kind !== 'constant' && isUniform(each, viewer));
  const [own, ...moreOwn] = addends.filter((each) => !isUniform(each, viewer));
  if (!shared || !own || moreShared.length + moreOwn.length > 0) return undefined;
  const constant = addends.reduce((sum, each) => sum + (each.kind === 'constant' ? Number(each.value) : 0), 0);
  const ownMax = Number(factsOf(own, survey).max);
  return ownMax + constant < 2 ** Math.min(31, lowZerosOf(shared, survey))
    ? { shared, own, ownMax, constant }
    : undefined;
}
