/** 64-bit operations, word by word. */

import * as i from '../../core/semantics/integer.js';
import { constant, type Expression, type Family } from '../../core/semantics/operation.js';
import { type Identity, onSelected, rules, scalarResult, variables, vectorResult } from '../match/rule.js';

const [aLow, aHigh, bLow, bHigh, x, y] = variables(32, 'aLow', 'aHigh', 'bLow', 'bHigh', 'x', 'y');
const [p] = variables(1, 'p');
const [u] = variables(64, 'u');

type Words = readonly [low: Expression, high: Expression];

const A: Words = [aLow, aHigh];
const B: Words = [bLow, bHigh];
const ZERO = constant(0, 32);

const sum = ([a, c]: Words, [b, d]: Words): Words => [i.add(a, b), i.addCarry(c, d, i.carry(a, b))];
const difference = ([a, c]: Words, [b, d]: Words): Words => [i.sub(a, b), i.subBorrow(c, d, i.ult(a, b))];
const sumWithCarry = ([a, c]: Words, [b, d]: Words): Words => [
  i.addCarry(a, b, p),
  i.addCarry(c, d, i.addCarryOut(a, b, p)),
];
const differenceWithBorrow = ([a, c]: Words, [b, d]: Words): Words => [
  i.subBorrow(a, b, p),
  i.subBorrow(c, d, i.subBorrowOut(a, b, p)),
];
const joined = (from: Words, to: Words): Identity => [i.pair(...from), i.pair(...to)];

const flag = i.select(p, constant(1, 32), 0);
const mask = i.select(p, constant(-1, 32), 0);

export const WIDE_CARRY_RULES = rules(
  'A boolean that is added to 64 bits is the carry into the low word, and needs no register.',
  {
    'wide-add-boolean': joined(sum(A, [flag, bHigh]), sumWithCarry(A, [ZERO, bHigh])),
    'wide-sub-boolean': joined(difference(A, [flag, bHigh]), differenceWithBorrow(A, [ZERO, bHigh])),
    'wide-add-mask': joined(sum(A, [mask, mask]), differenceWithBorrow(A, [ZERO, ZERO])),
    'wide-sub-mask': joined(difference(A, [mask, mask]), sumWithCarry(A, [ZERO, ZERO])),
    'wide-add-extended-mask': joined(sum(A, [mask, i.ashr(mask, 31)]), differenceWithBorrow(A, [ZERO, ZERO])),
    'wide-carry-after-sum': joined(sumWithCarry(sum(A, B), [ZERO, ZERO]), sumWithCarry(A, B)),
    'wide-carry-before-sum': joined(sum(sumWithCarry(A, [ZERO, ZERO]), B), sumWithCarry(A, B)),
  },
  onSelected,
  vectorResult,
);

const product = i.add(i.umulWide(x, y), 0);

export const PRODUCT_CARRY_RULES = rules(
  'A 64-bit multiply-add gives the carry out of its sum.',
  {
    'mad-carry-out': [
      i.addCarryOut(aHigh, i.high(product), i.carry(aLow, i.low(product))),
      i.umadCarry(x, y, i.pair(...A)),
    ],
  },
  onSelected,
  vectorResult,
);

/** `idle` is the word that leaves the other source as it is. */
const inLowWord = (logic: Family, idle: number): Identity => [
  logic(u, i.pair(x, idle)),
  i.pair(logic(i.low(u), x), i.high(u)),
];
const inHighWord = (logic: Family, idle: number): Identity => [
  logic(u, i.pair(idle, x)),
  i.pair(i.low(u), logic(i.high(u), x)),
];

export const HALF_LOGIC_RULES = rules(
  'Logic that leaves one word of a pair as it is needs only the other, and no constant.',
  {
    'or-low-word': inLowWord(i.or, 0),
    'or-high-word': inHighWord(i.or, 0),
    'xor-low-word': inLowWord(i.xor, 0),
    'xor-high-word': inHighWord(i.xor, 0),
    'and-low-word': inLowWord(i.and, -1),
    'and-high-word': inHighWord(i.and, -1),
  },
  onSelected,
  scalarResult,
);
