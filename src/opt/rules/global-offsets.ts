/**
 * Constants that move from the 32-bit index of a global, LDS, buffer, scratch or scalar access into its immediate offset. The hardware adds
 * the immediate in 64 bits, so each rule must know that the 32-bit arithmetic does not wrap.
 */

import * as i from '../../core/semantics/integer.js';
import { constant, type Expression, type Node } from '../../core/semantics/operation.js';
import { anyOf, flagged, type Guard, type Identity, provably, rules, variables } from '../match/rule.js';

const [base, OFFSET] = variables(64, 'base', 'OFFSET');
const [x, y, K, SHIFT, SCALE] = variables(32, 'x', 'y', 'K', 'SHIFT', 'SCALE');

const SIGNED_MAX = 0x7fffffff;

/** `a + b`, taken as whole numbers, is at most `limit`. */
const sumAtMost = (a: Expression, b: Expression, limit: Expression | number): Guard =>
  provably(i.ule(i.add(i.zext(a), i.zext(b)), i.zext(typeof limit === 'number' ? constant(limit, 32) : limit)));

/** How the hardware widens the index. */
interface Addressing {
  /** The greatest index that does not count as wrapped. */
  readonly limit: number;
  readonly noWrap: 'nuw' | 'nsw';
  readonly extend: (word: Expression) => Node;
  /** Of `x`, where only part of the unsigned range is right. */
  readonly range: Guard[];
  /** `index` is `rest + delta`. */
  readonly fold: (index: Node, rest: Expression, delta: Expression, ...when: Guard[]) => Identity;
}

const UNSIGNED: Addressing = {
  limit: 0xffffffff,
  noWrap: 'nuw',
  extend: i.zext,
  range: [],
  fold: (index, rest, delta, ...when) => [
    i.globalAddress(base, index, OFFSET),
    i.globalAddress(base, rest, i.add(OFFSET, delta)),
    ...when,
  ],
};

const SIGNED: Addressing = {
  limit: SIGNED_MAX,
  noWrap: 'nsw',
  extend: i.sext,
  range: [provably(i.ule(x, SIGNED_MAX))],
  fold: (index, rest, delta, ...when) => [
    i.signedGlobalAddress(base, index, OFFSET, SCALE),
    i.signedGlobalAddress(base, rest, i.add(OFFSET, i.shl(delta, SCALE)), SCALE),
    ...when,
  ],
};

type Split = (addressing: Addressing) => Identity;

const [sum, union, scaled] = [i.add(x, K), i.or(x, K), i.shl(x, SHIFT)];
const added: Split = ({ fold, extend, noWrap, limit }) =>
  fold(sum, x, extend(K), anyOf(flagged(sum, noWrap), sumAtMost(x, K, limit)));
const united: Split = ({ fold, extend }) =>
  fold(union, x, extend(K), anyOf(flagged(union, 'disjoint'), provably(i.eq(i.and(x, K), 0))));
const lowered: Split = ({ fold, range }) =>
  fold(sum, x, i.sext(K), provably(i.slt(K, 0)), provably(i.ule(i.sub(0, K), x)), ...range);
const subtracted: Split = ({ fold, range }) =>
  fold(i.sub(x, K), x, i.sub(0, i.zext(K)), provably(i.ule(K, x)), ...range);
const addedFirst: Split = ({ fold, limit }) =>
  fold(i.add(sum, y), i.add(x, y), i.zext(K), provably(i.ule(i.add(i.add(i.zext(x), i.zext(y)), i.zext(K)), limit)));
const addedThenShifted: Split = ({ fold, limit }) =>
  fold(i.shl(sum, SHIFT), scaled, i.zext(i.shl(K, SHIFT)), sumAtMost(x, K, i.lshr(constant(limit, 32), SHIFT)));

export const GLOBAL_OFFSET_RULES = [
  ...rules('The immediate offset adds the constant for free, and the 32-bit arithmetic is known not to wrap.', {
    'global-offset-add': added(UNSIGNED),
    'global-offset-or': united(UNSIGNED),
    'global-offset-add-negative': lowered(UNSIGNED),
    'global-offset-sub': subtracted(UNSIGNED),
    'global-offset-add3': addedFirst(UNSIGNED),
    'global-offset-shifted-add': addedThenShifted(UNSIGNED),
    'signed-global-offset-add': added(SIGNED),
    'signed-global-offset-or': united(SIGNED),
    'signed-global-offset-add-negative': lowered(SIGNED),
    'signed-global-offset-sub': subtracted(SIGNED),
    'signed-global-offset-add3': addedFirst(SIGNED),
    'signed-global-offset-shifted-add': addedThenShifted(SIGNED),
  }),
  ...rules('gfx1250 multiplies the vector offset by the access size for free, and the shift is known not to wrap.', {
    'scale-offset': [
      i.signedGlobalAddress(base, scaled, OFFSET, 0),
      i.signedGlobalAddress(base, x, OFFSET, SHIFT),
      provably(i.ult(SHIFT, 32)),
      anyOf(flagged(scaled, 'nsw'), provably(i.ule(x, i.lshr(constant(SIGNED_MAX, 32), SHIFT)))),
    ],
  }),
];
