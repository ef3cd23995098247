/** What the selector falls back on for an operation that the target or the unit has no instruction for. */

import { type Guard, provably, type Rule, variables } from '../match/rule.js';
import * as f from '../semantics/float.js';
import * as x from '../semantics/float-functions.js';
import { quietNaN } from '../semantics/ieee.js';
import * as i from '../semantics/integer.js';
import { constant, type Expression, type Family, type Node } from '../semantics/operation.js';

const [p, q, r] = variables(1, 'p', 'q', 'r');
const [h, j, k] = variables(16, 'h', 'j', 'k');
const [a, b, c, OFFSET, WIDTH] = variables(32, 'a', 'b', 'c', 'OFFSET', 'WIDTH');
const [u, v] = variables(64, 'u', 'v');
const [uLow, uHigh, vLow, vHigh] = [i.low(u), i.high(u), i.low(v), i.high(v)];

const expand = (why: string, entries: [name: string, from: Node, to: Expression, ...when: Guard[]][]): Rule[] =>
  entries.map(([name, from, to, ...when]) => ({ name: `expand-${name}`, pass: 'isel', why, from, to, when }));

const byHalves = (operation: Family): Node => i.pair(operation(uLow, vLow), operation(uHigh, vHigh));
const wideLess = (compareHigh: Family, compareLow: Family): Node =>
  i.or(compareHigh(uHigh, vHigh), i.and(i.eq(uHigh, vHigh), compareLow(uLow, vLow)));
const packedField = i.or(i.and(OFFSET, 31), i.shl(i.and(WIDTH, 31), 16));

const WIDE = expand('A 64-bit operation is done on its two halves.', [
  ['add-64', i.add(u, v), i.pair(i.add(uLow, vLow), i.addCarry(uHigh, vHigh, i.carry(uLow, vLow)))],
  ['sub-64', i.sub(u, v), i.pair(i.sub(uLow, vLow), i.subBorrow(uHigh, vHigh, i.ult(uLow, vLow)))],
  [
    'mul-64',
    i.mul(u, v),
    i.pair(i.mul(uLow, vLow), i.add(i.add(i.umulHigh(uLow, vLow), i.mul(uLow, vHigh)), i.mul(uHigh, vLow))),
  ],
  ['umul-wide', i.umulWide(a, b), i.pair(i.mul(a, b), i.umulHigh(a, b))],
  ['smul-wide', i.smulWide(a, b), i.pair(i.mul(a, b), i.smulHigh(a, b))],
  ['and-64', i.and(u, v), byHalves(i.and)],
  ['or-64', i.or(u, v), byHalves(i.or)],
  ['xor-64', i.xor(u, v), byHalves(i.xor)],
  ['select-64', i.select(p, u, v), i.pair(i.select(p, uLow, vLow), i.select(p, uHigh, vHigh))],
  ['reverse-64', i.reverse(u), i.pair(i.reverse(uHigh), i.reverse(uLow))],
  ['popcount-64', i.popcount(u), i.add(i.popcount(uHigh), i.popcount(uLow))],
  ['first-high-bit-64', i.firstHighBit(u), i.umin(i.firstHighBit(uHigh), i.or(i.firstHighBit(uLow), 32))],
  ['first-low-bit-64', i.firstLowBit(u), i.umin(i.firstLowBit(uLow), i.or(i.firstLowBit(uHigh), 32))],
  ['eq-64', i.eq(u, v), i.eq(i.or(i.xor(uLow, vLow), i.xor(uHigh, vHigh)), 0)],
  ['ne-64', i.ne(u, v), i.ne(i.or(i.xor(uLow, vLow), i.xor(uHigh, vHigh)), 0)],
  ['ult-64', i.ult(u, v), wideLess(i.ult, i.ult)],
  ['ule-64', i.ule(u, v), wideLess(i.ult, i.ule)],
  ['slt-64', i.slt(u, v), wideLess(i.slt, i.ult)],
  ['sle-64', i.sle(u, v), wideLess(i.slt, i.ule)],
  ['umin-64', i.umin(u, v), i.select(i.ult(u, v), u, v)],
  ['umax-64', i.umax(u, v), i.select(i.ult(u, v), v, u)],
  ['smin-64', i.smin(u, v), i.select(i.slt(u, v), u, v)],
  ['smax-64', i.smax(u, v), i.select(i.slt(u, v), v, u)],
  ['abs-64', i.abs(u), i.select(i.slt(uHigh, 0), i.sub(0, u), u)],
]);

const widened = (operation: Family, extend: Family): Node => operation(extend(h), extend(j));
const halfCount = i.and(c, 15);

const NARROW = expand('A 16-bit operation is done in 32 bits.', [
  ...[i.add, i.sub, i.mul, i.and, i.or, i.xor].map((each): [string, Node, Node] => [
    `${each.label}-16`,
    each(h, j),
    i.low16(widened(each, i.anyext16)),
  ]),
  ...(
    [
      [i.umin, i.zext16],
      [i.umax, i.zext16],
      [i.smin, i.sext16],
      [i.smax, i.sext16],
    ] as const
  ).map(([each, extend]): [string, Node, Node] => [`${each.label}-16`, each(h, j), i.low16(widened(each, extend))]),
  ...(
    [
      [i.eq, i.zext16],
      [i.ne, i.zext16],
      [i.ult, i.zext16],
      [i.ule, i.zext16],
      [i.slt, i.sext16],
      [i.sle, i.sext16],
    ] as const
  ).map(([each, extend]): [string, Node, Node] => [`${each.label}-16`, each(h, j), widened(each, extend)]),
  ['select-16', i.select(p, h, j), i.low16(i.select(p, i.anyext16(h), i.anyext16(j)))],
  ['shl-16', i.shl(h, c), i.low16(i.shl(i.anyext16(h), halfCount))],
  ['lshr-16', i.lshr(h, c), i.low16(i.lshr(i.zext16(h), halfCount))],
  ['ashr-16', i.ashr(h, c), i.low16(i.ashr(i.sext16(h), halfCount))],
  ['abs-16', i.abs(h), i.smax(h, i.sub(0, h))],
  ['reverse-16', i.reverse(h), i.low16(i.lshr(i.reverse(i.anyext16(h)), 16))],
  ['zext-16', i.zext16(h), i.and(i.anyext16(h), 0xffff)],
  ['sext-16', i.sext16(h), i.sbfe(i.anyext16(h), 0, 16)],
]);

const SIGNS = expand('A sign operation that no source modifier absorbs is logic on the sign bit.', [
  ['fneg-16', f.fneg(h), i.xor(h, 0x8000)],
  ['fabs-16', f.fabs(h), i.and(h, 0x7fff)],
  ['fneg-32', f.fneg(a), i.xor(a, 0x80000000)],
  ['fabs-32', f.fabs(a), i.and(a, 0x7fffffff)],
  ['fneg-64', f.fneg(u), i.pair(uLow, f.fneg(uHigh))],
  ['fabs-64', f.fabs(u), i.pair(uLow, f.fabs(uHigh))],
]);

const BY_MODIFIER = expand(
  'The hardware does this with another instruction and a constant or a modifier.',
  [h, a, u].flatMap((value): [string, Node, Node][] => {
    const one = f.floatConstant(1, value.bits);
    return [
      [`canonicalize-${value.bits}`, f.canonicalize(value), f.fmul(value, one)],
      [`clamp-${value.bits}`, f.clamp(value), f.clamp(f.fmul(value, one))],
    ];
  }),
);

const THREE_WAY = expand(
  'Only the vector unit has the three-source form, and only at some widths.',
  [[h, j, k] as const, [a, b, c] as const].flatMap(([first, second, third]) => [
    ...(
      [
        [i.umin3, i.umin],
        [i.umax3, i.umax],
        [i.smin3, i.smin],
        [i.smax3, i.smax],
        [f.fmin3, f.fmin],
        [f.fmax3, f.fmax],
        [f.fminimum3, f.fminimum],
        [f.fmaximum3, f.fmaximum],
      ] as const
    ).map(([three, two]): [string, Node, Node] => [
      `${three.label}-${first.bits}`,
      three(first, second, third),
      two(two(first, second), third),
    ]),
    ...(
      [
        [i.umed3, i.umin, i.umax],
        [i.smed3, i.smin, i.smax],
      ] as const
    ).map(([med3, min, max]): [string, Node, Node] => [
      `${med3.label}-${first.bits}`,
      med3(first, second, third),
      max(min(first, second), min(max(first, second), third)),
    ]),
  ]),
);

const OTHERS = expand('The unit has no such instruction, but has others that give the same.', [
  ['fsub-64', f.fsub(u, v), f.fadd(u, f.fneg(v))],
  ['select-1', i.select(p, q, r), i.or(i.and(p, q), i.and(r, i.not(p)))],
  ['low-bit', i.lowBit(a), i.ne(i.and(a, 1), 0)],
  ['abs-32', i.abs(a), i.smax(a, i.sub(0, a))],
  ['popcount-32', i.popcount(a), i.add(i.popcount(a), 0)],
  ['low-lanes-below', i.lowLanesBelow(a), i.add(i.lowLanesBelow(a), 0)],
  ['high-lanes-below', i.highLanesBelow(a), i.add(i.highLanesBelow(a), 0)],
  ['ubfe', i.ubfe(a, OFFSET, WIDTH), i.ubfePacked(a, packedField)],
  ['sbfe', i.sbfe(a, OFFSET, WIDTH), i.sbfePacked(a, packedField)],
  ['bfi', i.bfi(a, b, c), i.or(i.and(a, b), i.and(c, i.not(a)))],
  ...(
    [
      [h, j],
      [a, b],
      [u, v],
    ] as const
  ).flatMap(([first, second]): [string, Node, Node][] => [
    [`uadd-saturating-${first.bits}`, i.uaddSaturating(first, second), i.add(first, i.umin(second, i.not(first)))],
    [`usub-saturating-${first.bits}`, i.usubSaturating(first, second), i.sub(first, i.umin(first, second))],
  ]),
  ['ldexp-16', x.ldexp(h, c), x.ldexp(h, i.sext16(i.low16(i.smed3(c, -64, 64))))],
  ['frexp-exponent-16', x.frexpExponent(h), i.sext16(i.low16(x.frexpExponent(h)))],
  ['alignbit', i.alignbit(a, b, h), i.low(i.lshr(i.pair(b, a), i.and(i.anyext16(h), 31)))],
  ['umul24', i.umul24(a, b), i.mul(a, b), provably(i.ule(i.or(a, b), constant(0xffffff, 32)))],
]);

const exponent = i.sub(i.ubfe(uHigh, 20, 11), 1023);
const truncated = x.ftrunc(u);
const magic = f.floatConstant(2 ** 52, 64);
const withSignOf = (magnitude: Expression): Node =>
  i.pair(i.low(magnitude), i.bfi(0x7fffffff, i.high(magnitude), uHigh));
const quietU = f.canonicalize(u);

const ROUNDING = expand('gfx6 cannot round an f64 to a whole number.', [
  [
    'ftrunc-64',
    truncated,
    i.select(
      i.slt(exponent, 0),
      i.pair(0, i.and(uHigh, 0x80000000)),
      i.select(i.slt(exponent, 52), i.and(u, i.not(i.lshr(constant(2n ** 52n - 1n, 64), exponent))), quietU),
    ),
  ],
  ['ffloor-64', x.ffloor(u), i.select(f.folt(u, truncated), f.fadd(truncated, f.floatConstant(-1, 64)), truncated)],
  ['fceil-64', x.fceil(u), i.select(f.folt(truncated, u), f.fadd(truncated, f.floatConstant(1, 64)), truncated)],
  [
    'fround-even-64',
    x.froundEven(u),
    i.select(f.folt(f.fabs(u), magic), withSignOf(f.fsub(f.fadd(f.fabs(u), magic), magic)), quietU),
  ],
]);

const NAN_SPREADING = expand(
  'Before gfx12, a minimum or maximum that keeps NaN is the plain one and a test.',
  [h, a, u].flatMap((first, index): [string, Node, Node][] => {
    const second = [j, b, v][index] as Expression;
    const unlessNaN = (plain: Family): Node =>
      i.select(f.ford(first, second), plain(first, second), constant(quietNaN(first.bits), first.bits));
    return [
      [`fminimum-${first.bits}`, f.fminimum(first, second), unlessNaN(f.fmin)],
      [`fmaximum-${first.bits}`, f.fmaximum(first, second), unlessNaN(f.fmax)],
    ];
  }),
);

export const EXPANSIONS: Rule[] = [
  ...ROUNDING,
  ...NAN_SPREADING,
  ...WIDE,
  ...NARROW,
  ...SIGNS,
  ...BY_MODIFIER,
  ...THREE_WAY,
  ...OTHERS,
];
