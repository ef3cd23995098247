/** Chains of minimums and maximums. */

import { oneUse, type Rule, variables, vectorResult } from '../match/rule.js';
import * as f from '../semantics/float.js';
import * as i from '../semantics/integer.js';
import type { Family } from '../semantics/operation.js';

const CHAINS: [name: string, type: string, two: Family, three: Family][] = [
  ['min3', 'u', i.umin, i.umin3],
  ['max3', 'u', i.umax, i.umax3],
  ['min3', 'i', i.smin, i.smin3],
  ['max3', 'i', i.smax, i.smax3],
  ['min3', 'f', f.fmin, f.fmin3],
  ['max3', 'f', f.fmax, f.fmax3],
  ['minimum3', 'f', f.fminimum, f.fminimum3],
  ['maximum3', 'f', f.fmaximum, f.fmaximum3],
];

function chain(name: string, bits: number, two: Family, three: Family): Rule {
  const [a, b, c] = variables(bits, 'a', 'b', 'c');
  const inner = two(a, b);
  return {
    name,
    pass: 'regbank-combine',
    why: 'One vector instruction takes the extreme of three. The inner pair goes first, which signaling NaNs require.',
    from: two(inner, c),
    to: three(a, b, c),
    when: [vectorResult, oneUse(inner)],
  };
}

export const MIN_MAX_RULES: Rule[] = CHAINS.flatMap(([name, type, two, three]) => [
  chain(`${name}-${type}32`, 32, two, three),
  chain(`${name}-${type}16`, 16, two, three),
  ...(name.length === 4 ? [chain(`${name}-v2${type}16`, 32, i.packed(two), i.packed(three))] : []),
]);
