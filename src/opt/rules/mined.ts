/** Rules that `npm run mine` found, and that fire in more than one project. */

import * as i from '../../core/semantics/integer.js';
import { constant } from '../../core/semantics/operation.js';
import { oneUse, onSelected, provably, rules, variables, vectorResult } from '../match/rule.js';

const [a, b, K] = variables(32, 'a', 'b', 'K');
const [p] = variables(1, 'p');

const isEnough = i.ule(b, a);

export const MINED_RULES = rules(
  'Shorter code that a search of the instruction set found.',
  {
    'increment-if': [i.select(p, i.add(a, 1), a), i.addCarry(a, 0, p)],
    'subtract-if-enough': [i.select(isEnough, i.sub(a, b), a), i.umin(a, i.sub(a, b)), oneUse(isEnough)],
    'add-of-shifts': [i.add(i.shl(a, K), i.shl(b, K)), i.shl(i.add(a, b), K), vectorResult],
    'sub-shifted': [
      i.sub(a, i.shl(b, K)),
      i.add(i.smul24(b, i.shl(constant(-1, 32), K)), a),
      vectorResult,
      provably(i.ult(i.sub(K, 8), 16)),
    ],
  },
  onSelected,
);
