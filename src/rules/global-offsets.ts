/**
 * Constants that move from the 32-bit index of a global, LDS, buffer, scratch or scalar access into its immediate offset. The hardware adds
 * the immediate in 64 bits, so each rule must know that the 32-bit arithmetic does not wrap.
 */

import { anyOf, flagged, type Guard, provably, type Rule, variables } from '../match/rule.js';
import * as i from '../semantics/integer.js';
import { constant, type Expression, type Node } from '../semantics/operation.js';

const [base, OFFSET] = variables(64, 'base', 'OFFSET');
const [x, y, K, SHIFT, SCALE] = variables(32, 'x', 'y', 'K', 'SHIFT', 'SCALE');

const pass = 'isel-offset-fold';
const SIGNED_MAX = 0x7fffffff;

/** `a + b`, taken as whole numbers, is at most `limit`. */
const sumAtMost = (a: Expression, b: Expression, limit: Expression | number): Guard =>
  provably(i.ule(i.add(i.zext(a), i.zext(b)), i.zext(typeof limit === 'number' ? constant(limit, 32) : limit)));

/** Each way for an index to be `rest + delta`, given the greatest index that does not count as wrapped. */
function splits(
  limit: number,
  signed: boolean,
): { name: string; index: Node; rest: Expression; delta: Expression; when: Guard[] }[] {
  const [sum, union, difference] = [i.add(x, K), i.or(x, K), i.sub(x, K)];
  const delta = signed ? i.sext(K) : i.zext(K);
  const isInRange = signed ? [provably(i.ule(x, limit))] : [];
  return [
    {
      name: 'add',
      index: sum,
      rest: x,
      delta,
      when: [anyOf(flagged(sum, signed ? 'nsw' : 'nuw'), sumAtMost(x, K, limit))],
    },
    {
      name: 'or',
      index: union,
      rest: x,
      delta,
      when: [anyOf(flagged(union, 'disjoint'), provably(i.eq(i.and(x, K), 0)))],
    },
    {
      name: 'add-negative',
      index: i.add(x, K),
      rest: x,
      delta: i.sext(K),
      when: [provably(i.slt(K, 0)), provably(i.ule(i.sub(0, K), x)), ...isInRange],
    },
    {
      name: 'sub',
      index: difference,
      rest: x,
      delta: i.sub(0, i.zext(K)),
      when: [provably(i.ule(K, x)), ...isInRange],
    },
    {
      name: 'add3',
      index: i.add(i.add(x, K), y),
      rest: i.add(x, y),
      delta: i.zext(K),
      when: [provably(i.ule(i.add(i.add(i.zext(x), i.zext(y)), i.zext(K)), limit))],
    },
    {
      name: 'shifted-add',
      index: i.shl(i.add(x, K), SHIFT),
      rest: i.shl(x, SHIFT),
      delta: i.zext(i.shl(K, SHIFT)),
      when: [sumAtMost(x, K, i.lshr(constant(limit, 32), SHIFT))],
    },
  ];
}

const why = 'The immediate offset adds the constant for free, and the 32-bit arithmetic is known not to wrap.';
const scaled = i.shl(x, SHIFT);

export const GLOBAL_OFFSET_RULES: Rule[] = [
  ...splits(0xffffffff, false).map(
    ({ name, index, rest, delta, when }): Rule => ({
      name: `global-offset-${name}`,
      pass,
      why,
      from: i.globalAddress(base, index, OFFSET),
      to: i.globalAddress(base, rest, i.add(OFFSET, delta)),
      when,
      shortensChain: true,
    }),
  ),
  ...splits(SIGNED_MAX, true).map(
    ({ name, index, rest, delta, when }): Rule => ({
      name: `signed-global-offset-${name}`,
      pass,
      why,
      from: i.signedGlobalAddress(base, index, OFFSET, SCALE),
      to: i.signedGlobalAddress(base, rest, i.add(OFFSET, i.shl(delta, SCALE)), SCALE),
      when,
      shortensChain: true,
    }),
  ),
  {
    name: 'scale-offset',
    pass,
    why: 'gfx1250 multiplies the vector offset by the access size for free, and the shift is known not to wrap.',
    from: i.signedGlobalAddress(base, scaled, OFFSET, 0),
    to: i.signedGlobalAddress(base, x, OFFSET, SHIFT),
    when: [
      provably(i.ult(SHIFT, 32)),
      anyOf(flagged(scaled, 'nsw'), provably(i.ule(x, i.lshr(constant(SIGNED_MAX, 32), SHIFT)))),
    ],
    shortensChain: true,
  },
];
