/** What the selector falls back on for an operation that the target or the unit has no instruction for. */

import * as f from '../../core/semantics/float.js';
import * as x from '../../core/semantics/float-functions.js';
import { quietNaN } from '../../core/semantics/ieee.js';
import * as i from '../../core/semantics/integer.js';
import { constant, type Expression, type Family, type Node } from '../../core/semantics/operation.js';
import { type Identity, provably, rules, variables } from '../match/rule.js';

const [p, q, r] = variables(1, 'p', 'q', 'r');
const [h, j, k] = variables(16, 'h', 'j', 'k');
const [a, b, c, OFFSET, WIDTH] = variables(32, 'a', 'b', 'c', 'OFFSET', 'WIDTH');
const [u, v] = variables(64, 'u', 'v');
const [uLow, uHigh, vLow, vHigh] = [i.low(u), i.high(u), i.low(v), i.high(v)];

const byHalves = (operation: Family): Node => i.pair(operation(uLow, vLow), operation(uHigh, vHigh));
const wideLess = (compareHigh: Family, compareLow: Family): Node =>
  i.or(compareHigh(uHigh, vHigh), i.and(i.eq(uHigh, vHigh), compareLow(uLow, vLow)));
const packedField = i.or(i.and(OFFSET, 31), i.shl(i.and(WIDTH, 31), 16));

const WIDE = rules('A 64-bit operation is done on its two halves.', {
  'expand-add-64': [i.add(u, v), i.pair(i.add(uLow, vLow), i.addCarry(uHigh, vHigh, i.carry(uLow, vLow)))],
  'expand-sub-64': [i.sub(u, v), i.pair(i.sub(uLow, vLow), i.subBorrow(uHigh, vHigh, i.ult(uLow, vLow)))],
  'expand-mul-64': [
    i.mul(u, v),
    i.pair(i.mul(uLow, vLow), i.add(i.add(i.umulHigh(uLow, vLow), i.mul(uLow, vHigh)), i.mul(uHigh, vLow))),
  ],
  'expand-umul-wide': [i.umulWide(a, b), i.pair(i.mul(a, b), i.umulHigh(a, b))],
  'expand-smul-wide': [i.smulWide(a, b), i.pair(i.mul(a, b), i.smulHigh(a, b))],
  'expand-mad-carry': [i.umadCarry(a, b, u), i.ult(i.add(i.umulWide(a, b), u), u)],
  'expand-and-64': [i.and(u, v), byHalves(i.and)],
  'expand-or-64': [i.or(u, v), byHalves(i.or)],
  'expand-xor-64': [i.xor(u, v), byHalves(i.xor)],
  'expand-select-64': [i.select(p, u, v), i.pair(i.select(p, uLow, vLow), i.select(p, uHigh, vHigh))],
  'expand-reverse-64': [i.reverse(u), i.pair(i.reverse(uHigh), i.reverse(uLow))],
  'expand-popcount-64': [i.popcount(u), i.add(i.popcount(uHigh), i.popcount(uLow))],
  'expand-first-high-bit-64': [i.firstHighBit(u), i.umin(i.firstHighBit(uHigh), i.or(i.firstHighBit(uLow), 32))],
  'expand-first-low-bit-64': [i.firstLowBit(u), i.umin(i.firstLowBit(uLow), i.or(i.firstLowBit(uHigh), 32))],
  'expand-eq-64': [i.eq(u, v), i.eq(i.or(i.xor(uLow, vLow), i.xor(uHigh, vHigh)), 0)],
  'expand-ne-64': [i.ne(u, v), i.ne(i.or(i.xor(uLow, vLow), i.xor(uHigh, vHigh)), 0)],
  'expand-ult-64': [i.ult(u, v), wideLess(i.ult, i.ult)],
  'expand-ule-64': [i.ule(u, v), wideLess(i.ult, i.ule)],
  'expand-slt-64': [i.slt(u, v), wideLess(i.slt, i.ult)],
  'expand-sle-64': [i.sle(u, v), wideLess(i.slt, i.ule)],
  'expand-umin-64': [i.umin(u, v), i.select(i.ult(u, v), u, v)],
  'expand-umax-64': [i.umax(u, v), i.select(i.ult(u, v), v, u)],
  'expand-smin-64': [i.smin(u, v), i.select(i.slt(u, v), u, v)],
  'expand-smax-64': [i.smax(u, v), i.select(i.slt(u, v), v, u)],
  'expand-abs-64': [i.abs(u), i.select(i.slt(uHigh, 0), i.sub(0, u), u)],
});

const narrowed = (operation: Family, extend: Family): Identity => [
  operation(h, j),
  i.low16(operation(extend(h), extend(j))),
];
const compared = (test: Family, extend: Family): Identity => [test(h, j), test(extend(h), extend(j))];
const halfCount = i.and(c, 15);

const NARROW = rules('A 16-bit operation is done in 32 bits.', {
  'expand-add-16': narrowed(i.add, i.anyext16),
  'expand-sub-16': narrowed(i.sub, i.anyext16),
  'expand-mul-16': narrowed(i.mul, i.anyext16),
  'expand-and-16': narrowed(i.and, i.anyext16),
  'expand-or-16': narrowed(i.or, i.anyext16),
  'expand-xor-16': narrowed(i.xor, i.anyext16),
  'expand-umin-16': narrowed(i.umin, i.zext16),
  'expand-umax-16': narrowed(i.umax, i.zext16),
  'expand-smin-16': narrowed(i.smin, i.sext16),
  'expand-smax-16': narrowed(i.smax, i.sext16),
  'expand-eq-16': compared(i.eq, i.zext16),
  'expand-ne-16': compared(i.ne, i.zext16),
  'expand-ult-16': compared(i.ult, i.zext16),
  'expand-ule-16': compared(i.ule, i.zext16),
  'expand-slt-16': compared(i.slt, i.sext16),
  'expand-sle-16': compared(i.sle, i.sext16),
  'expand-select-16': [i.select(p, h, j), i.low16(i.select(p, i.anyext16(h), i.anyext16(j)))],
  'expand-shl-16': [i.shl(h, c), i.low16(i.shl(i.anyext16(h), halfCount))],
  'expand-lshr-16': [i.lshr(h, c), i.low16(i.lshr(i.zext16(h), halfCount))],
  'expand-ashr-16': [i.ashr(h, c), i.low16(i.ashr(i.sext16(h), halfCount))],
  'expand-abs-16': [i.abs(h), i.smax(h, i.sub(0, h))],
  'expand-reverse-16': [i.reverse(h), i.low16(i.lshr(i.reverse(i.anyext16(h)), 16))],
  'expand-zext-16': [i.zext16(h), i.and(i.anyext16(h), 0xffff)],
  'expand-sext-16': [i.sext16(h), i.sbfe(i.anyext16(h), 0, 16)],
});

const SIGNS = rules('A sign operation that no source modifier absorbs is logic on the sign bit.', {
  'expand-fneg-16': [f.fneg(h), i.xor(h, 0x8000)],
  'expand-fabs-16': [f.fabs(h), i.and(h, 0x7fff)],
  'expand-fneg-32': [f.fneg(a), i.xor(a, 0x80000000)],
  'expand-fabs-32': [f.fabs(a), i.and(a, 0x7fffffff)],
  'expand-fneg-64': [f.fneg(u), i.pair(uLow, f.fneg(uHigh))],
  'expand-fabs-64': [f.fabs(u), i.pair(uLow, f.fabs(uHigh))],
});

const timesOne = (value: Expression): Node => f.fmul(value, f.floatConstant(1, value.bits));

const BY_MODIFIER = rules('The hardware does this with another instruction and a constant or a modifier.', {
  'expand-canonicalize-16': [f.canonicalize(h), timesOne(h)],
  'expand-clamp-16': [f.clamp(h), f.clamp(timesOne(h))],
  'expand-canonicalize-32': [f.canonicalize(a), timesOne(a)],
  'expand-clamp-32': [f.clamp(a), f.clamp(timesOne(a))],
  'expand-canonicalize-64': [f.canonicalize(u), timesOne(u)],
  'expand-clamp-64': [f.clamp(u), f.clamp(timesOne(u))],
});

type Three = readonly [Expression, Expression, Expression];

const [HALVES, WORDS]: [Three, Three] = [
  [h, j, k],
  [a, b, c],
];
const inTwoSteps = (three: Family, two: Family, [first, second, third]: Three): Identity => [
  three(first, second, third),
  two(two(first, second), third),
];
const median = (med3: Family, min: Family, max: Family, [first, second, third]: Three): Identity => [
  med3(first, second, third),
  max(min(first, second), min(max(first, second), third)),
];

const THREE_WAY = rules('Only the vector unit has the three-source form, and only at some widths.', {
  'expand-umin3-16': inTwoSteps(i.umin3, i.umin, HALVES),
  'expand-umax3-16': inTwoSteps(i.umax3, i.umax, HALVES),
  'expand-smin3-16': inTwoSteps(i.smin3, i.smin, HALVES),
  'expand-smax3-16': inTwoSteps(i.smax3, i.smax, HALVES),
  'expand-fmin3-16': inTwoSteps(f.fmin3, f.fmin, HALVES),
  'expand-fmax3-16': inTwoSteps(f.fmax3, f.fmax, HALVES),
  'expand-fminimum3-16': inTwoSteps(f.fminimum3, f.fminimum, HALVES),
  'expand-fmaximum3-16': inTwoSteps(f.fmaximum3, f.fmaximum, HALVES),
  'expand-umed3-16': median(i.umed3, i.umin, i.umax, HALVES),
  'expand-smed3-16': median(i.smed3, i.smin, i.smax, HALVES),
  'expand-umin3-32': inTwoSteps(i.umin3, i.umin, WORDS),
  'expand-umax3-32': inTwoSteps(i.umax3, i.umax, WORDS),
  'expand-smin3-32': inTwoSteps(i.smin3, i.smin, WORDS),
  'expand-smax3-32': inTwoSteps(i.smax3, i.smax, WORDS),
  'expand-fmin3-32': inTwoSteps(f.fmin3, f.fmin, WORDS),
  'expand-fmax3-32': inTwoSteps(f.fmax3, f.fmax, WORDS),
  'expand-fminimum3-32': inTwoSteps(f.fminimum3, f.fminimum, WORDS),
  'expand-fmaximum3-32': inTwoSteps(f.fmaximum3, f.fmaximum, WORDS),
  'expand-umed3-32': median(i.umed3, i.umin, i.umax, WORDS),
  'expand-smed3-32': median(i.smed3, i.smin, i.smax, WORDS),
});

const OTHERS = rules('The unit has no such instruction, but has others that give the same.', {
  'expand-fsub-64': [f.fsub(u, v), f.fadd(u, f.fneg(v))],
  'expand-select-1': [i.select(p, q, r), i.or(i.and(p, q), i.and(r, i.not(p)))],
  'expand-low-bit': [i.lowBit(a), i.ne(i.and(a, 1), 0)],
  'expand-abs-32': [i.abs(a), i.smax(a, i.sub(0, a))],
  'expand-popcount-32': [i.popcount(a), i.add(i.popcount(a), 0)],
  'expand-low-lanes-below': [i.lowLanesBelow(a), i.add(i.lowLanesBelow(a), 0)],
  'expand-high-lanes-below': [i.highLanesBelow(a), i.add(i.highLanesBelow(a), 0)],
  'expand-ubfe': [i.ubfe(a, OFFSET, WIDTH), i.ubfePacked(a, packedField)],
  'expand-sbfe': [i.sbfe(a, OFFSET, WIDTH), i.sbfePacked(a, packedField)],
  'expand-bfi': [i.bfi(a, b, c), i.or(i.and(a, b), i.and(c, i.not(a)))],
  'expand-uadd-saturating-16': [i.uaddSaturating(h, j), i.add(h, i.umin(j, i.not(h)))],
  'expand-usub-saturating-16': [i.usubSaturating(h, j), i.sub(h, i.umin(h, j))],
  'expand-uadd-saturating-32': [i.uaddSaturating(a, b), i.add(a, i.umin(b, i.not(a)))],
  'expand-usub-saturating-32': [i.usubSaturating(a, b), i.sub(a, i.umin(a, b))],
  'expand-uadd-saturating-64': [i.uaddSaturating(u, v), i.add(u, i.umin(v, i.not(u)))],
  'expand-usub-saturating-64': [i.usubSaturating(u, v), i.sub(u, i.umin(u, v))],
  'expand-ldexp-16': [x.ldexp(h, c), x.ldexp(h, i.sext16(i.low16(i.smed3(c, -64, 64))))],
  'expand-frexp-exponent-16': [x.frexpExponent(h), i.sext16(i.low16(x.frexpExponent(h)))],
  'expand-alignbit': [i.alignbit(a, b, h), i.low(i.lshr(i.pair(b, a), i.and(i.anyext16(h), 31)))],
  'expand-umul24': [i.umul24(a, b), i.mul(a, b), provably(i.ule(i.or(a, b), constant(0xffffff, 32)))],
});

const exponent = i.sub(i.ubfe(uHigh, 20, 11), 1023);
const truncated = x.ftrunc(u);
const magic = f.floatConstant(2 ** 52, 64);
const withSignOf = (magnitude: Expression): Node =>
  i.pair(i.low(magnitude), i.bfi(0x7fffffff, i.high(magnitude), uHigh));
const quietU = f.canonicalize(u);

const ROUNDING = rules('gfx6 cannot round an f64 to a whole number.', {
  'expand-ftrunc-64': [
    truncated,
    i.select(
      i.slt(exponent, 0),
      i.pair(0, i.and(uHigh, 0x80000000)),
      i.select(i.slt(exponent, 52), i.and(u, i.not(i.lshr(constant(2n ** 52n - 1n, 64), exponent))), quietU),
    ),
  ],
  'expand-ffloor-64': [
    x.ffloor(u),
    i.select(f.folt(u, truncated), f.fadd(truncated, f.floatConstant(-1, 64)), truncated),
  ],
  'expand-fceil-64': [x.fceil(u), i.select(f.folt(truncated, u), f.fadd(truncated, f.floatConstant(1, 64)), truncated)],
  'expand-fround-even-64': [
    x.froundEven(u),
    i.select(f.folt(f.fabs(u), magic), withSignOf(f.fsub(f.fadd(f.fabs(u), magic), magic)), quietU),
  ],
});

const unlessNaN = (spreading: Family, plain: Family, first: Expression, second: Expression): Identity => [
  spreading(first, second),
  i.select(f.ford(first, second), plain(first, second), constant(quietNaN(first.bits), first.bits)),
];

const NAN_SPREADING = rules('Before gfx12, a minimum or maximum that keeps NaN is the plain one and a test.', {
  'expand-fminimum-16': unlessNaN(f.fminimum, f.fmin, h, j),
  'expand-fmaximum-16': unlessNaN(f.fmaximum, f.fmax, h, j),
  'expand-fminimum-32': unlessNaN(f.fminimum, f.fmin, a, b),
  'expand-fmaximum-32': unlessNaN(f.fmaximum, f.fmax, a, b),
  'expand-fminimum-64': unlessNaN(f.fminimum, f.fmin, u, v),
  'expand-fmaximum-64': unlessNaN(f.fmaximum, f.fmax, u, v),
});

export const EXPANSIONS = [
  ...ROUNDING,
  ...NAN_SPREADING,
  ...WIDE,
  ...NARROW,
  ...SIGNS,
  ...BY_MODIFIER,
  ...THREE_WAY,
  ...OTHERS,
];
