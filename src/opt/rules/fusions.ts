/** Pairs of instructions that are one instruction, and instructions that do nothing. */

import * as f from '../../core/semantics/float.js';
import * as i from '../../core/semantics/integer.js';
import { constant, type Expression, type Family, type Node } from '../../core/semantics/operation.js';
import {
  canonical,
  fitsSigned,
  type Guard,
  type Identity,
  oneUse,
  onSelected,
  provably,
  rules,
  scalarResult,
  variables,
  vectorResult,
} from '../match/rule.js';

const [a, b, c, d, e, K, SHIFT, OTHER] = variables(32, 'a', 'b', 'c', 'd', 'e', 'K', 'SHIFT', 'OTHER');

const [wide] = variables(64, 'a');

/** The result is the pattern itself: the selector finds the one instruction that covers it. */
function fused(inner: Node, outer: (inner: Node) => Node, ...when: Guard[]): Identity {
  const whole = outer(inner);
  return [whole, whole, oneUse(inner), ...when];
}

const counted = (count: Family): Identity => [i.add(i.add(count(a), 0), b), i.add(count(a), b)];

const COVERED = rules(
  'One instruction does both operations.',
  {
    add3: fused(i.add(a, b), (sum) => i.add(sum, c), vectorResult),
    'shift-add': fused(i.shl(a, b), (shifted) => i.add(shifted, c)),
    'add-shift': fused(i.add(a, b), (sum) => i.shl(sum, c), vectorResult),
    'shift-or': fused(i.shl(a, b), (shifted) => i.or(shifted, c), vectorResult),
    'and-or': fused(i.and(a, b), (masked) => i.or(masked, c), vectorResult),
    or3: fused(i.or(a, b), (inner) => i.or(inner, c), vectorResult),
    xor3: fused(i.xor(a, b), (inner) => i.xor(inner, c)),
    'xor-add': fused(i.xor(a, b), (inner) => i.add(inner, c), vectorResult),
    'mad-u24': fused(i.umul24(a, b), (product) => i.add(product, c), vectorResult),
    'mad-i24': fused(i.smul24(a, b), (product) => i.add(product, c), vectorResult),
    'and-not': fused(i.not(b), (inverse) => i.and(a, inverse), scalarResult),
    'or-not': fused(i.not(b), (inverse) => i.or(a, inverse), scalarResult),
    'count-zeros': fused(i.not(a), i.popcount, scalarResult),
    'first-zero': fused(i.not(a), i.firstLowBit, scalarResult),
    'pack-halves': fused(i.shl(b, 16), (shifted) => i.or(i.and(a, 0xffff), shifted), scalarResult),
    'smin-max': fused(i.smin(a, b), (inner) => i.smax(inner, c), vectorResult),
    'smax-min': fused(i.smax(a, b), (inner) => i.smin(inner, c), vectorResult),
    'umin-max': fused(i.umin(a, b), (inner) => i.umax(inner, c), vectorResult),
    'umax-min': fused(i.umax(a, b), (inner) => i.umin(inner, c), vectorResult),
    'fmin-max': fused(f.fmin(a, b), (inner) => f.fmax(inner, c), vectorResult),
    'fmax-min': fused(f.fmax(a, b), (inner) => f.fmin(inner, c), vectorResult),
    'bcnt-add': counted(i.popcount),
    'mbcnt-lo-add': counted(i.lowLanesBelow),
    'mbcnt-hi-add': counted(i.highLanesBelow),
    'count-zeros-sub': [i.sub(32, i.popcount(a)), i.popcount(i.not(a)), scalarResult],
  },
  onSelected,
);

const isLowMask = provably(i.eq(i.and(K, i.add(K, 1)), 0));
const fitsUnsigned24 = (value: Expression): Guard => provably(i.ule(value, 0xffffff));
const fitsSigned24 = (value: Expression): Guard => fitsSigned(value, 24);

const difference = i.xor(a, b);

const maskedField = (shift: Family, offset: Expression, ...when: Guard[]): Identity => [
  i.and(shift(a, offset), K),
  i.ubfe(a, offset, i.popcount(K)),
  isLowMask,
  provably(i.ult(K, 0x80000000)),
  ...when,
];

const BIT_FIELDS = rules(
  'Shifts and masks that pick out bits are one bit-field instruction.',
  {
    'shift-and-to-bfe': maskedField(i.lshr, SHIFT),
    'any-shift-and-to-bfe': maskedField(i.lshr, b, vectorResult),
    'signed-shift-and-to-bfe': maskedField(
      i.ashr,
      b,
      vectorResult,
      provably(i.ule(i.add(i.and(b, 31), i.popcount(K)), 32)),
    ),
    'shifts-to-sbfe': [
      i.ashr(i.shl(a, SHIFT), OTHER),
      i.sbfe(a, i.sub(OTHER, SHIFT), i.sub(32, OTHER)),
      provably(i.ule(SHIFT, OTHER)),
      provably(i.ult(i.sub(OTHER, 1), 31)),
    ],
    'bit-select': [i.or(i.and(a, b), i.and(c, i.not(a))), i.bfi(a, b, c), vectorResult],
    'bit-select-by-xor': [i.xor(i.and(i.xor(b, c), a), c), i.bfi(a, b, c), vectorResult],
    'bit-select-add': [i.add(i.xor(i.and(i.xor(b, c), a), c), d), i.add(i.bfi(a, b, c), d), vectorResult],
    majority: [i.or(i.and(difference, c), i.and(a, b)), i.bfi(difference, c, a), vectorResult],
    'bit-select-by-constants': [
      i.or(i.and(a, K), i.and(b, OTHER)),
      i.bfi(K, a, b),
      vectorResult,
      provably(i.eq(i.not(K), OTHER)),
    ],
    'and-not-to-bfi': [i.and(b, i.not(a)), i.bfi(a, 0, b), vectorResult],
    'or-not-to-bfi': [i.or(b, i.not(a)), i.bfi(a, b, -1), vectorResult],
    'funnel-shift': [
      i.or(i.shl(a, SHIFT), i.lshr(b, OTHER)),
      i.alignbit(a, b, i.low16(OTHER)),
      vectorResult,
      provably(i.ult(i.sub(OTHER, 1), 31)),
      provably(i.eq(i.add(SHIFT, OTHER), 32)),
    ],
  },
  onSelected,
);

const MULTIPLIES = rules(
  'A 24-bit multiply runs at four times the rate, and can add as well.',
  {
    'mul-to-u24': [i.mul(a, b), i.umul24(a, b), vectorResult, fitsUnsigned24(a), fitsUnsigned24(b)],
    'mul-to-i24': [i.mul(a, b), i.smul24(a, b), vectorResult, fitsSigned24(a), fitsSigned24(b)],
    'sub-mul24': [
      i.sub(c, i.smul24(a, K)),
      i.add(i.smul24(a, i.sub(0, K)), c),
      vectorResult,
      provably(i.ult(K, 0x800000)),
    ],
    'sub-mul-u24': [
      i.sub(c, i.umul24(a, K)),
      i.add(i.smul24(a, i.sub(0, K)), c),
      vectorResult,
      provably(i.ult(K, 0x800000)),
      provably(i.ule(a, 0x7fffff)),
    ],
  },
  onSelected,
);

const BYTE_COPIES = rules(
  'A multiply that only copies a byte to others is a v_perm, which runs at four times the rate.',
  {
    'mul-to-byte-copies': [i.mul(a, 0x01010101), i.perm(a, a, 0), vectorResult, provably(i.ule(a, 0xff))],
  },
  onSelected,
);

const SHIFTS_FOR_MULTIPLIES = rules(
  'A shift runs at four times the rate of a multiply, and can add as well.',
  {
    'mul-to-shift': [i.mul(a, K), i.shl(a, i.firstLowBit(K)), provably(i.eq(i.popcount(K), 1))],
    'mul-to-shift-add': [
      i.mul(a, K),
      i.add(i.shl(a, i.firstLowBit(i.sub(K, 1))), a),
      provably(i.eq(i.popcount(i.sub(K, 1)), 1)),
    ],
  },
  onSelected,
  vectorResult,
);

const maskedCount = (shift: Family): Identity => [shift(a, i.and(b, K)), shift(a, b), provably(i.eq(i.and(K, 31), 31))];

function canonicalized(bits: number, by: (value: Expression) => Node): Identity {
  const [value] = variables(bits, 'a');
  return [by(value), value, canonical(value)];
}

const byMaximum = (value: Expression): Node => f.fmax(value, value);
const byOne = (value: Expression): Node => f.fmul(value, f.floatConstant(1, value.bits));

const IDLE = rules(
  'The operation changes nothing.',
  {
    'add-zero': [i.add(a, 0), a],
    'sub-zero': [i.sub(a, 0), a],
    'or-zero': [i.or(a, 0), a],
    'xor-zero': [i.xor(a, 0), a],
    'shl-zero': [i.shl(a, 0), a],
    'shl-zero-64': [i.shl(wide, 0), wide],
    'lshr-zero': [i.lshr(a, 0), a],
    'ashr-zero': [i.ashr(a, 0), a],
    'and-zero': [i.and(a, 0), constant(0, 32)],
    'xor-twice': [i.xor(i.xor(a, b), b), a],
    'bit-select-of-one': [i.bfi(a, b, b), b],
    'shl-masked-count': maskedCount(i.shl),
    'lshr-masked-count': maskedCount(i.lshr),
    'ashr-masked-count': maskedCount(i.ashr),
  },
  onSelected,
);

/** These go before a maximum of three can absorb one. */
export const IDLE_CANONICALIZATIONS = rules(
  'The value is canonical already.',
  {
    'canonical-max-f16': canonicalized(16, byMaximum),
    'canonical-mul-f16': canonicalized(16, byOne),
    'canonical-max-f32': canonicalized(32, byMaximum),
    'canonical-mul-f32': canonicalized(32, byOne),
    'canonical-max-f64': canonicalized(64, byMaximum),
    'canonical-mul-f64': canonicalized(64, byOne),
  },
  onSelected,
);

const clamped = (inner: Node): Identity => [f.clamp(byMaximum(inner)), f.clamp(inner)];
const scaledAndClamped = (inner: Node): Identity => [f.clamp(byOne(inner)), f.clamp(inner), oneUse(inner)];

const CLAMPS = rules(
  'The instruction that computes a value can clamp it too.',
  {
    'clamp-fadd': clamped(f.fadd(a, b)),
    'clamp-scaled-fadd': scaledAndClamped(f.fadd(a, b)),
    'clamp-fsub': clamped(f.fsub(a, b)),
    'clamp-scaled-fsub': scaledAndClamped(f.fsub(a, b)),
    'clamp-fmul': clamped(f.fmul(a, b)),
    'clamp-scaled-fmul': scaledAndClamped(f.fmul(a, b)),
    'clamp-fma': clamped(f.fma(a, b, c)),
    'clamp-scaled-fma': scaledAndClamped(f.fma(a, b, c)),
    'clamp-fmin': clamped(f.fmin(a, b)),
    'clamp-scaled-fmin': scaledAndClamped(f.fmin(a, b)),
    'clamp-fmax': clamped(f.fmax(a, b)),
    'clamp-scaled-fmax': scaledAndClamped(f.fmax(a, b)),
  },
  onSelected,
);

type Tree = (two: Family, three: Family) => Identity;

const regrouped = (three: Family): Node => three(three(a, b, e), c, d);
const pairsFirst: Tree = (two, three) => [three(two(a, b), two(c, d), e), regrouped(three)];
const pairInside: Tree = (two, three) => [two(three(a, b, two(c, d)), e), regrouped(three)];
const pairLast: Tree = (two, three) => [three(two(a, b), e, two(c, d)), regrouped(three)];

const TREES = rules(
  'Regrouped, a tree of minimums or maximums fills the third source of each instruction.',
  {
    'smin-tree': pairsFirst(i.smin, i.smin3),
    'smin-tree-inner': pairInside(i.smin, i.smin3),
    'smin-tree-last': pairLast(i.smin, i.smin3),
    'smax-tree': pairsFirst(i.smax, i.smax3),
    'smax-tree-inner': pairInside(i.smax, i.smax3),
    'smax-tree-last': pairLast(i.smax, i.smax3),
    'umin-tree': pairsFirst(i.umin, i.umin3),
    'umin-tree-inner': pairInside(i.umin, i.umin3),
    'umin-tree-last': pairLast(i.umin, i.umin3),
    'umax-tree': pairsFirst(i.umax, i.umax3),
    'umax-tree-inner': pairInside(i.umax, i.umax3),
    'umax-tree-last': pairLast(i.umax, i.umax3),
  },
  onSelected,
);

export const FUSION_RULES = [
  ...IDLE,
  ...IDLE_CANONICALIZATIONS,
  ...BIT_FIELDS,
  ...SHIFTS_FOR_MULTIPLIES,
  ...MULTIPLIES,
  ...BYTE_COPIES,
  ...COVERED,
  ...CLAMPS,
  ...TREES,
];
