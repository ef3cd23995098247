/** Booleans, and the selects that they steer. */

import { type Rule, variables } from '../match/rule.js';
import { and, or, select, xor } from '../semantics/integer.js';
import { constant } from '../semantics/operation.js';

const pass = 'dag-combine';
const [p] = variables(1, 'p');
const CONSTANT_CONDITION = 'A constant condition always chooses the same side.';
const CONSTANT_SOURCE = 'Logic with a constant boolean gives the other source or a constant.';

export const BOOLEAN_RULES: Rule[] = [
  ...[16, 32, 64].flatMap((bits): Rule[] => {
    const [a, b] = variables(bits, 'a', 'b');
    return [
      { name: `select-true-${bits}`, pass, why: CONSTANT_CONDITION, from: select(1, a, b), to: a },
      { name: `select-false-${bits}`, pass, why: CONSTANT_CONDITION, from: select(0, a, b), to: b },
    ];
  }),
  { name: 'and-true', pass, why: CONSTANT_SOURCE, from: and(p, 1), to: p },
  { name: 'and-false', pass, why: CONSTANT_SOURCE, from: and(p, 0), to: constant(0, 1) },
  { name: 'or-true', pass, why: CONSTANT_SOURCE, from: or(p, 1), to: constant(1, 1) },
  { name: 'or-false', pass, why: CONSTANT_SOURCE, from: or(p, 0), to: p },
  { name: 'xor-false', pass, why: CONSTANT_SOURCE, from: xor(p, 0), to: p },
];
