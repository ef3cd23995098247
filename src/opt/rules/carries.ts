/** Carries that the source spells as wider additions. */

import * as i from '../../core/semantics/integer.js';
import type { Expression, Node } from '../../core/semantics/operation.js';
import { onSelected, rules, variables, vectorResult } from '../match/rule.js';

const [a, b] = variables(32, 'a', 'b');
const [p] = variables(1, 'p');

const asWord = (carry: Expression): Node => i.addCarry(0, 0, carry);
const sum = i.add(a, b);
/** At most one of the two additions carries. */
const bothCarries = i.addCarry(asWord(i.carry(a, b)), 0, i.carry(sum, asWord(p)));
const [c, d] = variables(32, 'c', 'd');

export const CARRY_RULES = rules(
  'An addition takes a carry in and gives one out, so no carry has to become a word.',
  {
    'carry-chain': [i.add(i.add(c, d), bothCarries), i.addCarry(c, d, i.addCarryOut(a, b, p))],
    'carry-out': [bothCarries, asWord(i.addCarryOut(a, b, p))],
    'carry-in': [i.add(sum, asWord(p)), i.addCarry(a, b, p)],
    'carry-in-alone': [i.add(a, asWord(p)), i.addCarry(a, 0, p)],
    'carry-in-after-sum': [i.addCarry(sum, 0, p), i.addCarry(a, b, p)],
  },
  onSelected,
  vectorResult,
);
