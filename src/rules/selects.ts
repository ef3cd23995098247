/** Selects, and what is computed from them. */

import {
  canonical,
  fromGeneration,
  type Guard,
  oneUse,
  onSelected,
  provably,
  type Rule,
  variables,
  vectorResult,
} from '../match/rule.js';
import * as f from '../semantics/float.js';
import * as x from '../semantics/float-functions.js';
import * as i from '../semantics/integer.js';
import { constant, type Expression, type Node } from '../semantics/operation.js';

const [p, q] = variables(1, 'p', 'q');
const [a, b, c, A, B, K, SHIFT] = variables(32, 'a', 'b', 'c', 'A', 'B', 'K', 'SHIFT');
const [MASK] = variables(16, 'MASK');

export const simplifications = (
  why: string,
  entries: [name: string, from: Node, to: Expression, ...when: Guard[]][],
): Rule[] =>
  entries.map(([name, from, to, ...when]) => ({ name, pass: 'simplify', why, from, to, when: [onSelected, ...when] }));

const chosen = i.select(p, A, B);
const flag = (value: number): Node => i.select(p, constant(value, 32), 0);
const FINITE = 0x1f8;

const OF_CONSTANTS = simplifications(
  'An operation on a choice between two constants is a choice between two other constants, or the condition itself.',
  [
    ...[i.eq, i.ne, i.ult, i.ule, i.slt, i.sle, i.add, i.sub, i.and, i.or, i.xor, i.shl, i.lshr, i.mul].flatMap(
      (operation): [string, Node, Node][] => [
        [`${operation.label}-of-select`, operation(chosen, K), i.select(p, operation(A, K), operation(B, K))],
        ...(operation.at(32).commutes
          ? []
          : [
              [`${operation.label}-by-select`, operation(K, chosen), i.select(p, operation(K, A), operation(K, B))] as [
                string,
                Node,
                Node,
              ],
            ]),
      ],
    ),
    ...[i.add, i.or].map((outer): [string, Node, Node] => [
      `shift-${outer.label}-of-select`,
      outer(i.shl(chosen, SHIFT), K),
      i.select(p, outer(i.shl(A, SHIFT), K), outer(i.shl(B, SHIFT), K)),
    ]),
  ],
);

const REDUNDANT = simplifications(
  'A select needs no arm that cannot be chosen, no negated condition, and no choice between equals.',
  [
    ['select-same', i.select(p, a, a), a],
    ['select-not', i.select(i.not(p), a, b), i.select(p, b, a)],
    ['select-in-true-arm', i.select(p, i.select(p, a, b), c), i.select(p, a, c)],
    ['select-in-false-arm', i.select(p, a, i.select(p, b, c)), i.select(p, a, c)],
    ['select-both', i.select(p, i.select(q, a, b), b), i.select(i.and(p, q), a, b), vectorResult],
    ['select-either', i.select(p, a, i.select(q, a, b)), i.select(i.or(p, q), a, b), vectorResult],
    ['select-equal', i.select(i.eq(a, b), a, b), b],
  ],
);

const EXTREMES = simplifications('A choice between the two values that were compared is their minimum or maximum.', [
  ...(
    [
      [i.slt, i.smin, i.smax],
      [i.sle, i.smin, i.smax],
      [i.ult, i.umin, i.umax],
      [i.ule, i.umin, i.umax],
    ] as const
  ).flatMap(([less, min, max]): [string, Node, Node][] => [
    [`${less.label}-to-min`, i.select(less(a, b), a, b), min(a, b)],
    [`${less.label}-to-max`, i.select(less(a, b), b, a), max(a, b)],
  ]),
]);

const WIDENED = simplifications(
  'A boolean need not be widened to steer an operation: it can be a mask or a carry as it is.',
  [
    ['and-mask', i.and(a, flag(-1)), i.select(p, a, 0)],
    ['add-boolean', i.add(a, flag(1)), i.addCarry(a, 0, p), vectorResult],
    ['sub-boolean', i.sub(a, flag(1)), i.subBorrow(a, 0, p), vectorResult],
    ['add-minus-boolean', i.add(a, flag(-1)), i.subBorrow(a, 0, p), vectorResult],
  ],
);

const scaling = i.select(p, K, 0);
const SCALINGS = simplifications(
  'Adding a constant under a condition needs no register for the constant when the sum is what is chosen.',
  [
    ['sub-selected-constant', f.fsub(a, scaling), i.select(p, f.fsub(a, K), a), oneUse(scaling), canonical(a)],
    ['add-selected-constant', i.add(a, scaling), i.select(p, i.add(a, K), a), oneUse(scaling), vectorResult],
    [
      'exp-selected-constant',
      x.exp2(f.fadd(a, scaling)),
      x.exp2(i.select(p, f.fadd(a, K), a)),
      oneUse(scaling),
      canonical(a),
    ],
  ],
);

export const SELECT_RULES: Rule[] = [
  ...OF_CONSTANTS,
  ...REDUNDANT,
  ...EXTREMES,
  ...WIDENED,
  ...SCALINGS,
  ...simplifications(
    'After gfx6, frexp_exp gives 0 for infinity and NaN by itself.',
    [32, 64].map((bits) => {
      const [value] = variables(bits, 'value');
      const exponent = x.frexpExponent(value);
      return [
        `guarded-frexp-f${bits}`,
        i.select(f.fpClass(value, MASK), exponent, 0),
        exponent,
        fromGeneration(7),
        provably(i.eq(i.and(MASK, FINITE), FINITE)),
      ];
    }),
  ),
];
