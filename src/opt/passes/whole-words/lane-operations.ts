/**
 * What code may do to each byte or half of two words, and the ways to do it to the whole words, the cheapest first.
 * A way need not be right for all words: it is taken only where it is shown to give the very same bits.
 */
import * as i from '../../../core/semantics/integer.js';
import type { Expression, Family } from '../../../core/semantics/operation.js';
import { variables } from '../../match/rule.js';

export const [FIRST, SECOND] = variables(32, 'a', 'b');
const [a, b] = [FIRST, SECOND];

export interface LaneOperation {
  readonly width: 8 | 16;
  /** On unsigned lanes. The bits above the lane's width do not count. */
  readonly onLane: (x: number, y: number) => number;
  readonly ways: readonly Expression[];
}

const [TOPS, LOWS, ONES] = [0x80808080, 0x7f7f7f7f, 0x01010101];
/** As a selector of v_perm, a byte of 12 gives 0, and any greater one gives 0xff. */
export const TWELVES = 0x0c0c0c0c;

const signed = (x: number, width: number): number => (x << (32 - width)) >> (32 - width);
const within = (x: number, least: number, width: number): number =>
  Math.min(Math.max(x, least), least + 2 ** width - 1);

type OnLane = (x: number, y: number, width: number) => number;

const SATURATING = new Map<Family, OnLane>([
  [i.uaddSaturating, (x, y, width) => within(x + y, 0, width)],
  [i.usubSaturating, (x, y, width) => within(x - y, 0, width)],
  [i.saddSaturating, (x, y, width) => within(signed(x, width) + signed(y, width), -(2 ** (width - 1)), width)],
  [i.ssubSaturating, (x, y, width) => within(signed(x, width) - signed(y, width), -(2 ** (width - 1)), width)],
]);
const CHOOSING = new Map<Family, OnLane>([
  [i.umin, (x, y) => Math.min(x, y)],
  [i.umax, (x, y) => Math.max(x, y)],
  [i.smin, (x, y, width) => Math.min(signed(x, width), signed(y, width))],
  [i.smax, (x, y, width) => Math.max(signed(x, width), signed(y, width))],
]);
const WRAPPING = new Map<Family, OnLane>([
  [i.add, (x, y) => x + y],
  [i.sub, (x, y) => x - y],
]);

/** Packed 16-bit operations work on the odd bytes as they lie, and on the even ones once those are moved up. */
function byHalves(family: Family): Expression {
  const [odd, even] = SATURATING.has(family) ? [i.and(b, 0xff00ff00), i.perm(0, b, 0x020c000c)] : [b, i.shl(b, 8)];
  return i.perm(i.packed(family)(a, odd), i.packed(family)(i.shl(a, 8), even), 0x07030501);
}

/** With each top bit out of the way, no carry or borrow leaves a byte. */
const lowDifference = i.sub(i.or(a, TOPS), i.and(b, LOWS));
const SUMS = [
  i.add(a, b),
  i.xor(i.add(a, i.and(b, LOWS)), i.and(b, TOPS)),
  i.xor(i.add(i.and(a, LOWS), i.and(b, LOWS)), i.and(i.xor(a, b), TOPS)),
];
const DIFFERENCES = [
  i.sub(a, b),
  i.xor(i.sub(i.or(a, TOPS), b), TOPS),
  i.xor(lowDifference, i.and(i.not(i.xor(a, b)), TOPS)),
];

const isNotZero = (x: Expression): Expression => i.or(i.add(i.and(x, LOWS), LOWS), x);
const byTopBits = (whenUnlike: Expression, whenAlike: Expression): Expression =>
  i.bfi(i.xor(a, b), whenUnlike, whenAlike);

/** Each test, with words that have its answer in the top bit of each byte. */
const TESTS: readonly [(x: number, y: number) => boolean, ...tops: Expression[]][] = [
  [(x) => x !== 0, i.add(a, LOWS), isNotZero(a)],
  [(x) => x === 0, i.sub(TOPS, a), i.not(isNotZero(a))],
  [(x) => x > 127, a],
  [(x, y) => x !== y, isNotZero(i.xor(a, b))],
  [(x, y) => x === y, i.not(isNotZero(i.xor(a, b)))],
  [(x, y) => x >= y, i.sub(i.or(a, TOPS), b), byTopBits(a, lowDifference)],
  [(x, y) => x < y, i.not(i.sub(i.or(a, TOPS), b)), byTopBits(b, i.not(lowDifference))],
  [(x, y) => signed(x, 8) >= signed(y, 8), byTopBits(b, lowDifference)],
  [(x, y) => signed(x, 8) < signed(y, 8), byTopBits(a, i.not(lowDifference))],
];

export const maskBytes = (selectors: Expression): Expression => i.perm(0, 0, selectors);
const onBytes = (onLane: LaneOperation['onLane'], ways: readonly Expression[]): LaneOperation => ({
  width: 8,
  onLane,
  ways,
});

export const LANE_OPERATIONS: readonly LaneOperation[] = [
  onBytes((x) => -Number(x !== 0), [maskBytes(i.add(a, TWELVES))]),
  onBytes((x, y) => -Number((x & y) !== 0), [maskBytes(i.add(i.and(a, b), TWELVES))]),
  ...[...WRAPPING, ...CHOOSING, ...SATURATING].map(
    ([family, onLane]): LaneOperation => ({
      width: 16,
      onLane: (x, y) => onLane(x, y, 16),
      ways: [i.packed(family)(a, b)],
    }),
  ),
  onBytes((x, y) => x + y, SUMS),
  onBytes((x, y) => x - y, DIFFERENCES),
  ...[...CHOOSING, ...SATURATING].map(([family, onLane]) => onBytes((x, y) => onLane(x, y, 8), [byHalves(family)])),
  ...TESTS.flatMap(([test, ...tops]) => [
    onBytes(
      (x, y) => -Number(test(x, y)),
      tops.map((each) => maskBytes(i.or(i.and(each, TOPS), TWELVES))),
    ),
    onBytes(
      (x, y) => Number(test(x, y)),
      tops.map((each) => i.and(i.lshr(each, 7), ONES)),
    ),
  ]),
];
