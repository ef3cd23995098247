/** 64-bit address arithmetic as one multiply-add. */

import * as i from '../../core/semantics/integer.js';
import { constant, type Expression, type Node } from '../../core/semantics/operation.js';
import { type Guard, type Identity, onSelected, provably, rules, variables, vectorResult } from '../match/rule.js';

const [index, factor, baseLow, baseHigh, K] = variables(32, 'index', 'factor', 'baseLow', 'baseHigh', 'K');
const [base] = variables(64, 'base');

/** A 64-bit addition as llc selects it: two halves joined by a carry. */
const addHalves = (low: Expression, high: Expression): Node =>
  i.pair(i.add(baseLow, low), i.addCarry(baseHigh, high, i.carry(baseLow, low)));

const power = (count: Expression): Node => i.shl(constant(1, 32), count);
const isSmall = provably(i.ult(K, 31));

/** An index that is extended and scaled, the multiply that does the same, and when it does. */
type Scaling = readonly [offset: Node, product: Node, when: Guard];

const SIGNED: Scaling = [i.shl(i.sext(index), K), i.smulWide(index, power(K)), isSmall];
const UNSIGNED: Scaling = [i.shl(i.zext(index), K), i.umulWide(index, power(K)), isSmall];
const SHIFTED_DOWN: Scaling = [
  i.ashr(i.pair(0, index), K),
  i.smulWide(index, power(i.sub(32, K))),
  provably(i.ule(i.sub(K, 2), 30)),
];

const wholeBase = i.pair(baseLow, baseHigh);
const byHalves = ([offset, product, when]: Scaling): Identity => [
  addHalves(i.low(offset), i.high(offset)),
  i.add(product, wholeBase),
  when,
];
const asOne = ([offset, product, when]: Scaling): Identity => [i.add(offset, base), i.add(product, base), when];
const alone = ([offset, product, when]: Scaling): Identity => [offset, i.add(product, 0), when];

const [signed, unsigned] = [i.smulWide(index, factor), i.umulWide(index, factor)];

function addedByHalves(product: Node): Identity {
  const whole = i.add(product, 0);
  return [addHalves(i.low(whole), i.high(whole)), i.add(product, wholeBase)];
}

export const ADDRESS_ARITHMETIC_RULES = rules(
  'One multiply-add extends an index, scales it and adds the base, in place of up to four instructions.',
  {
    'index-signed': byHalves(SIGNED),
    'index-signed-64': asOne(SIGNED),
    'index-signed-alone': alone(SIGNED),
    'index-unsigned': byHalves(UNSIGNED),
    'index-unsigned-64': asOne(UNSIGNED),
    'index-unsigned-alone': alone(UNSIGNED),
    'index-shifted-down': byHalves(SHIFTED_DOWN),
    'index-shifted-down-64': asOne(SHIFTED_DOWN),
    'index-shifted-down-alone': alone(SHIFTED_DOWN),
    'index-bytes': [addHalves(index, i.ashr(index, 31)), i.add(i.smulWide(index, 1), wholeBase)],
    'index-bytes-64': [i.add(i.sext(index), base), i.add(i.smulWide(index, 1), base)],
    'smul-add-64': addedByHalves(signed),
    'smul-add-wide': [i.add(i.shl(i.add(signed, 0), 0), base), i.add(signed, base)],
    'smul-add-to-wide': [i.add(i.shl(base, 0), i.add(signed, 0)), i.add(signed, base)],
    'umul-add-64': addedByHalves(unsigned),
    'umul-add-wide': [i.add(i.shl(i.add(unsigned, 0), 0), base), i.add(unsigned, base)],
    'umul-add-to-wide': [i.add(i.shl(base, 0), i.add(unsigned, 0)), i.add(unsigned, base)],
  },
  onSelected,
  vectorResult,
);
