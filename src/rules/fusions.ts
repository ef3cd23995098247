/** Pairs of instructions that are one instruction, and instructions that do nothing. */

import {
  canonical,
  type Guard,
  oneUse,
  provably,
  type Rule,
  scalarResult,
  variables,
  vectorResult,
} from '../match/rule.js';
import * as f from '../semantics/float.js';
import * as i from '../semantics/integer.js';
import { constant, type Expression, type Node } from '../semantics/operation.js';
import { simplifications } from './selects.js';

const [a, b, c, d, e, K, SHIFT, OTHER] = variables(32, 'a', 'b', 'c', 'd', 'e', 'K', 'SHIFT', 'OTHER');

type Entry = [name: string, from: Node, to: Expression, ...when: Guard[]];

/** The result is the pattern itself: the selector finds the one instruction that covers it. */
const fused = (name: string, inner: Node, outer: (inner: Node) => Node, ...when: Guard[]): Entry => {
  const whole = outer(inner);
  return [name, whole, whole, oneUse(inner), ...when];
};

const COVERED = simplifications('One instruction does both operations.', [
  fused('add3', i.add(a, b), (sum) => i.add(sum, c), vectorResult),
  fused('shift-add', i.shl(a, b), (shifted) => i.add(shifted, c)),
  fused('add-shift', i.add(a, b), (sum) => i.shl(sum, c), vectorResult),
  fused('shift-or', i.shl(a, b), (shifted) => i.or(shifted, c), vectorResult),
  fused('and-or', i.and(a, b), (masked) => i.or(masked, c), vectorResult),
  fused('or3', i.or(a, b), (inner) => i.or(inner, c), vectorResult),
  fused('xor3', i.xor(a, b), (inner) => i.xor(inner, c)),
  fused('xor-add', i.xor(a, b), (inner) => i.add(inner, c), vectorResult),
  fused('mad-u24', i.umul24(a, b), (product) => i.add(product, c), vectorResult),
  fused('mad-i24', i.smul24(a, b), (product) => i.add(product, c), vectorResult),
  fused('and-not', i.not(b), (inverse) => i.and(a, inverse), scalarResult),
  fused('or-not', i.not(b), (inverse) => i.or(a, inverse), scalarResult),
  fused('count-zeros', i.not(a), i.popcount, scalarResult),
  fused('first-zero', i.not(a), i.firstLowBit, scalarResult),
  fused('pack-halves', i.shl(b, 16), (shifted) => i.or(i.and(a, 0xffff), shifted), scalarResult),
  ...(
    [
      [i.smin, i.smax],
      [i.umin, i.umax],
      [f.fmin, f.fmax],
    ] as const
  ).flatMap(([min, max]) => [
    fused(`${min.label}-max`, min(a, b), (inner) => max(inner, c), vectorResult),
    fused(`${max.label}-min`, max(a, b), (inner) => min(inner, c), vectorResult),
  ]),
  ...[i.popcount, i.lowLanesBelow, i.highLanesBelow].map(
    (count, index): Entry => [
      `${['bcnt', 'mbcnt-lo', 'mbcnt-hi'][index]}-add`,
      i.add(i.add(count(a), 0), b),
      i.add(count(a), b),
    ],
  ),
  ['count-zeros-sub', i.sub(32, i.popcount(a)), i.popcount(i.not(a)), scalarResult],
]);

const isLowMask = provably(i.eq(i.and(K, i.add(K, 1)), 0));
const fitsUnsigned24 = (value: Expression): Guard => provably(i.ule(value, 0xffffff));
const fitsSigned24 = (value: Expression): Guard => provably(i.ule(i.add(value, 0x800000), 0xffffff));

const difference = i.xor(a, b);

const BIT_FIELDS = simplifications('Shifts and masks that pick out bits are one bit-field instruction.', [
  [
    'shift-and-to-bfe',
    i.and(i.lshr(a, SHIFT), K),
    i.ubfe(a, SHIFT, i.popcount(K)),
    isLowMask,
    provably(i.ult(K, 0x80000000)),
  ],
  [
    'shifts-to-sbfe',
    i.ashr(i.shl(a, SHIFT), OTHER),
    i.sbfe(a, i.sub(OTHER, SHIFT), i.sub(32, OTHER)),
    provably(i.ule(SHIFT, OTHER)),
    provably(i.ult(i.sub(OTHER, 1), 31)),
  ],
  ['bit-select', i.or(i.and(a, b), i.and(c, i.not(a))), i.bfi(a, b, c), vectorResult],
  ['bit-select-by-xor', i.xor(i.and(i.xor(b, c), a), c), i.bfi(a, b, c), vectorResult],
  ['bit-select-add', i.add(i.xor(i.and(i.xor(b, c), a), c), d), i.add(i.bfi(a, b, c), d), vectorResult],
  ['majority', i.or(i.and(difference, c), i.and(a, b)), i.bfi(difference, c, a), vectorResult],
  [
    'bit-select-by-constants',
    i.or(i.and(a, K), i.and(b, OTHER)),
    i.bfi(K, a, b),
    vectorResult,
    provably(i.eq(i.not(K), OTHER)),
  ],
  ['and-not-to-bfi', i.and(b, i.not(a)), i.bfi(a, 0, b), vectorResult],
  ['or-not-to-bfi', i.or(b, i.not(a)), i.bfi(a, b, -1), vectorResult],
  [
    'funnel-shift',
    i.or(i.shl(a, SHIFT), i.lshr(b, OTHER)),
    i.alignbit(a, b, i.low16(OTHER)),
    vectorResult,
    provably(i.ult(i.sub(OTHER, 1), 31)),
    provably(i.eq(i.add(SHIFT, OTHER), 32)),
  ],
]);

const MULTIPLIES = simplifications('A 24-bit multiply runs at four times the rate, and can add as well.', [
  ['mul-to-u24', i.mul(a, b), i.umul24(a, b), vectorResult, fitsUnsigned24(a), fitsUnsigned24(b)],
  ['mul-to-i24', i.mul(a, b), i.smul24(a, b), vectorResult, fitsSigned24(a), fitsSigned24(b)],
  [
    'sub-mul24',
    i.sub(c, i.smul24(a, K)),
    i.add(i.smul24(a, i.sub(0, K)), c),
    vectorResult,
    provably(i.ult(K, 0x800000)),
  ],
  [
    'sub-mul-u24',
    i.sub(c, i.umul24(a, K)),
    i.add(i.smul24(a, i.sub(0, K)), c),
    vectorResult,
    provably(i.ult(K, 0x800000)),
    provably(i.ule(a, 0x7fffff)),
  ],
]);

const IDLE = simplifications('The operation changes nothing.', [
  ...[i.add, i.sub, i.or, i.xor, i.shl, i.lshr, i.ashr].map(
    (operation): Entry => [`${operation.label}-zero`, operation(a, 0), a],
  ),
  ['and-zero', i.and(a, 0), constant(0, 32)],
  ['xor-twice', i.xor(i.xor(a, b), b), a],
  ...[i.shl, i.lshr, i.ashr].map(
    (shift): Entry => [
      `${shift.label}-masked-count`,
      shift(a, i.and(b, K)),
      shift(a, b),
      provably(i.eq(i.and(K, 31), 31)),
    ],
  ),
  ...[16, 32, 64].flatMap((bits): Entry[] => {
    const [value] = variables(bits, 'a');
    return [
      [`canonical-max-f${bits}`, f.fmax(value, value), value, canonical(value)],
      [`canonical-mul-f${bits}`, f.fmul(value, f.floatConstant(1, bits)), value, canonical(value)],
    ];
  }),
]);

const CLAMPS = simplifications(
  'The instruction that computes a value can clamp it too.',
  [f.fadd(a, b), f.fsub(a, b), f.fmul(a, b), f.fma(a, b, c), f.fmin(a, b), f.fmax(a, b)].flatMap((inner): Entry[] => [
    [`clamp-${inner.operation.family.label}`, f.clamp(f.fmax(inner, inner)), f.clamp(inner)],
    [
      `clamp-scaled-${inner.operation.family.label}`,
      f.clamp(f.fmul(inner, f.floatConstant(1, 32))),
      f.clamp(inner),
      oneUse(inner),
    ],
  ]),
);

const TREES = simplifications(
  'Regrouped, a tree of minimums or maximums fills the third source of each instruction.',
  (
    [
      [i.smin, i.smin3],
      [i.smax, i.smax3],
      [i.umin, i.umin3],
      [i.umax, i.umax3],
    ] as const
  ).flatMap(([two, three]): Entry[] => [
    [`${two.label}-tree`, three(two(a, b), two(c, d), e), three(three(a, b, e), c, d)],
    [`${two.label}-tree-inner`, two(three(a, b, two(c, d)), e), three(three(a, b, e), c, d)],
    [`${two.label}-tree-last`, three(two(a, b), e, two(c, d)), three(three(a, b, e), c, d)],
  ]),
);

export const FUSION_RULES: Rule[] = [...IDLE, ...BIT_FIELDS, ...MULTIPLIES, ...COVERED, ...CLAMPS, ...TREES];
