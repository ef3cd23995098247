/** Selects, and what is computed from them. */

import * as f from '../../core/semantics/float.js';
import * as x from '../../core/semantics/float-functions.js';
import * as i from '../../core/semantics/integer.js';
import { constant, type Family, type Node } from '../../core/semantics/operation.js';
import {
  canonical,
  fromGeneration,
  type Identity,
  oneUse,
  onSelected,
  provably,
  rules,
  variables,
  vectorResult,
} from '../match/rule.js';

const [p, q] = variables(1, 'p', 'q');
const [a, b, c, A, B, K, SHIFT] = variables(32, 'a', 'b', 'c', 'A', 'B', 'K', 'SHIFT');
const [MASK] = variables(16, 'MASK');

const chosen = i.select(p, A, B);
const flag = (value: number): Node => i.select(p, constant(value, 32), 0);
const FINITE = 0x1f8;

const ofSelect = (operation: Family): Identity => [operation(chosen, K), i.select(p, operation(A, K), operation(B, K))];
const bySelect = (operation: Family): Identity => [operation(K, chosen), i.select(p, operation(K, A), operation(K, B))];
const ofShiftedSelect = (outer: Family): Identity => [
  outer(i.shl(chosen, SHIFT), K),
  i.select(p, outer(i.shl(A, SHIFT), K), outer(i.shl(B, SHIFT), K)),
];

const OF_CONSTANTS = rules(
  'An operation on a choice between two constants is a choice between two other constants, or the condition itself.',
  {
    'eq-of-select': ofSelect(i.eq),
    'ne-of-select': ofSelect(i.ne),
    'ult-of-select': ofSelect(i.ult),
    'ult-by-select': bySelect(i.ult),
    'ule-of-select': ofSelect(i.ule),
    'ule-by-select': bySelect(i.ule),
    'slt-of-select': ofSelect(i.slt),
    'slt-by-select': bySelect(i.slt),
    'sle-of-select': ofSelect(i.sle),
    'sle-by-select': bySelect(i.sle),
    'add-of-select': ofSelect(i.add),
    'sub-of-select': ofSelect(i.sub),
    'sub-by-select': bySelect(i.sub),
    'and-of-select': ofSelect(i.and),
    'or-of-select': ofSelect(i.or),
    'xor-of-select': ofSelect(i.xor),
    'shl-of-select': ofSelect(i.shl),
    'shl-by-select': bySelect(i.shl),
    'lshr-of-select': ofSelect(i.lshr),
    'lshr-by-select': bySelect(i.lshr),
    'mul-of-select': ofSelect(i.mul),
    'shift-add-of-select': ofShiftedSelect(i.add),
    'shift-or-of-select': ofShiftedSelect(i.or),
  },
  onSelected,
);

const REDUNDANT = rules(
  'A select needs no arm that cannot be chosen, no negated condition, and no choice between equals.',
  {
    'select-same': [i.select(p, a, a), a],
    'select-not': [i.select(i.not(p), a, b), i.select(p, b, a)],
    'select-in-true-arm': [i.select(p, i.select(p, a, b), c), i.select(p, a, c)],
    'select-in-false-arm': [i.select(p, a, i.select(p, b, c)), i.select(p, a, c)],
    'select-both': [i.select(p, i.select(q, a, b), b), i.select(i.and(p, q), a, b), vectorResult],
    'select-either': [i.select(p, a, i.select(q, a, b)), i.select(i.or(p, q), a, b), vectorResult],
    'select-equal': [i.select(i.eq(a, b), a, b), b],
  },
  onSelected,
);

const EXTREMES = rules(
  'A choice between the two values that were compared is their minimum or maximum.',
  {
    'slt-to-min': [i.select(i.slt(a, b), a, b), i.smin(a, b)],
    'slt-to-max': [i.select(i.slt(a, b), b, a), i.smax(a, b)],
    'sle-to-min': [i.select(i.sle(a, b), a, b), i.smin(a, b)],
    'sle-to-max': [i.select(i.sle(a, b), b, a), i.smax(a, b)],
    'ult-to-min': [i.select(i.ult(a, b), a, b), i.umin(a, b)],
    'ult-to-max': [i.select(i.ult(a, b), b, a), i.umax(a, b)],
    'ule-to-min': [i.select(i.ule(a, b), a, b), i.umin(a, b)],
    'ule-to-max': [i.select(i.ule(a, b), b, a), i.umax(a, b)],
  },
  onSelected,
);

const WIDENED = rules(
  'A boolean need not be widened to steer an operation: it can be a mask or a carry as it is.',
  {
    'and-mask': [i.and(a, flag(-1)), i.select(p, a, 0)],
    'add-boolean': [i.add(a, flag(1)), i.addCarry(a, 0, p), vectorResult],
    'sub-boolean': [i.sub(a, flag(1)), i.subBorrow(a, 0, p), vectorResult],
    'add-minus-boolean': [i.add(a, flag(-1)), i.subBorrow(a, 0, p), vectorResult],
  },
  onSelected,
);

const scaling = i.select(p, K, 0);
const SCALINGS = rules(
  'Adding a constant under a condition needs no register for the constant when the sum is what is chosen.',
  {
    'sub-selected-constant': [f.fsub(a, scaling), i.select(p, f.fsub(a, K), a), oneUse(scaling), canonical(a)],
    'add-selected-constant': [i.add(a, scaling), i.select(p, i.add(a, K), a), oneUse(scaling), vectorResult],
    'exp-selected-constant': [
      x.exp2(f.fadd(a, scaling)),
      x.exp2(i.select(p, f.fadd(a, K), a)),
      oneUse(scaling),
      canonical(a),
    ],
  },
  onSelected,
);

function guardedExponent(bits: number): Identity {
  const [value] = variables(bits, 'value');
  const exponent = x.frexpExponent(value);
  return [
    i.select(f.fpClass(value, MASK), exponent, 0),
    exponent,
    fromGeneration(7),
    provably(i.eq(i.and(MASK, FINITE), FINITE)),
  ];
}

export const SELECT_RULES = [
  ...OF_CONSTANTS,
  ...REDUNDANT,
  ...EXTREMES,
  ...WIDENED,
  ...SCALINGS,
  ...rules(
    'After gfx6, frexp_exp gives 0 for infinity and NaN by itself.',
    {
      'guarded-frexp-f32': guardedExponent(32),
      'guarded-frexp-f64': guardedExponent(64),
    },
    onSelected,
  ),
];
