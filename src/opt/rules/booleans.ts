/** Booleans, and the selects that they steer. */

import { and, or, select, xor } from '../../core/semantics/integer.js';
import { constant } from '../../core/semantics/operation.js';
import { type Identity, rules, variables } from '../match/rule.js';

const [p] = variables(1, 'p');

function decided(condition: number, bits: number): Identity {
  const [a, b] = variables(bits, 'a', 'b');
  return [select(condition, a, b), condition ? a : b];
}

export const BOOLEAN_RULES = [
  ...rules('A constant condition always chooses the same side.', {
    'select-true-16': decided(1, 16),
    'select-false-16': decided(0, 16),
    'select-true-32': decided(1, 32),
    'select-false-32': decided(0, 32),
    'select-true-64': decided(1, 64),
    'select-false-64': decided(0, 64),
  }),
  ...rules('Logic with a constant boolean gives the other source or a constant.', {
    'and-true': [and(p, 1), p],
    'and-false': [and(p, 0), constant(0, 1)],
    'or-true': [or(p, 1), constant(1, 1)],
    'or-false': [or(p, 0), p],
    'xor-false': [xor(p, 0), p],
  }),
];
