/** 64-bit address arithmetic as one multiply-add. */

import { type Guard, onSelected, provably, type Rule, variables, vectorResult } from '../match/rule.js';
import * as i from '../semantics/integer.js';
import { constant, type Expression, type Node } from '../semantics/operation.js';

const [index, baseLow, baseHigh, K] = variables(32, 'index', 'baseLow', 'baseHigh', 'K');
const [base] = variables(64, 'base');

/** A 64-bit addition as llc selects it: two halves joined by a carry. */
const addHalves = (low: Expression, high: Expression): Node =>
  i.pair(i.add(baseLow, low), i.addCarry(baseHigh, high, i.carry(baseLow, low)));

const power = (count: Expression): Node => i.shl(constant(1, 32), count);
const isSmall = provably(i.ult(K, 31));

const SCALINGS: { name: string; offset: Node; product: Node; when: Guard[] }[] = [
  { name: 'signed', offset: i.shl(i.sext(index), K), product: i.smulWide(index, power(K)), when: [isSmall] },
  { name: 'unsigned', offset: i.shl(i.zext(index), K), product: i.umulWide(index, power(K)), when: [isSmall] },
  {
    name: 'shifted-down',
    offset: i.ashr(i.pair(0, index), K),
    product: i.smulWide(index, power(i.sub(32, K))),
    when: [provably(i.ule(i.sub(K, 2), 30))],
  },
];

const shared = {
  pass: 'simplify',
  why: 'One multiply-add extends an index, scales it and adds the base, in place of up to four instructions.',
} as const;
const when = [onSelected, vectorResult];

export const ADDRESS_ARITHMETIC_RULES: Rule[] = [
  ...SCALINGS.flatMap(({ name, offset, product, when: own }): Rule[] => [
    {
      ...shared,
      name: `index-${name}`,
      from: addHalves(i.low(offset), i.high(offset)),
      to: i.add(product, i.pair(baseLow, baseHigh)),
      when: [...when, ...own],
    },
    {
      ...shared,
      name: `index-${name}-64`,
      from: i.add(offset, base),
      to: i.add(product, base),
      when: [...when, ...own],
    },
    { ...shared, name: `index-${name}-alone`, from: offset, to: i.add(product, 0), when: [...when, ...own] },
  ]),
  {
    ...shared,
    name: 'index-bytes',
    from: addHalves(index, i.ashr(index, 31)),
    to: i.add(i.smulWide(index, 1), i.pair(baseLow, baseHigh)),
    when,
  },
  { ...shared, name: 'index-bytes-64', from: i.add(i.sext(index), base), to: i.add(i.smulWide(index, 1), base), when },
  ...[i.smulWide, i.umulWide].flatMap((multiply): Rule[] => {
    const [factor] = variables(32, 'factor');
    const name = multiply.label.replace('Wide', '');
    const product = i.add(multiply(index, factor), 0);
    const sum = i.add(multiply(index, factor), base);
    return [
      {
        ...shared,
        name: `${name}-add-64`,
        from: addHalves(i.low(product), i.high(product)),
        to: i.add(multiply(index, factor), i.pair(baseLow, baseHigh)),
        when,
      },
      { ...shared, name: `${name}-add-wide`, from: i.add(i.shl(product, 0), base), to: sum, when },
      { ...shared, name: `${name}-add-to-wide`, from: i.add(i.shl(base, 0), product), to: sum, when },
    ];
  }),
];
