/** Chains of minimums and maximums. */

import * as f from '../../core/semantics/float.js';
import * as i from '../../core/semantics/integer.js';
import type { Family } from '../../core/semantics/operation.js';
import { type Identity, oneUse, rules, variables, vectorResult } from '../match/rule.js';

function chain(two: Family, three: Family, bits: number): Identity {
  const [a, b, c] = variables(bits, 'a', 'b', 'c');
  const inner = two(a, b);
  return [two(inner, c), three(a, b, c), vectorResult, oneUse(inner)];
}

export const MIN_MAX_RULES = rules(
  'One vector instruction takes the extreme of three. The inner pair goes first, which signaling NaNs require.',
  {
    'min3-u32': chain(i.umin, i.umin3, 32),
    'min3-u16': chain(i.umin, i.umin3, 16),
    'min3-v2u16': chain(i.packed(i.umin), i.packed(i.umin3), 32),
    'max3-u32': chain(i.umax, i.umax3, 32),
    'max3-u16': chain(i.umax, i.umax3, 16),
    'max3-v2u16': chain(i.packed(i.umax), i.packed(i.umax3), 32),
    'min3-i32': chain(i.smin, i.smin3, 32),
    'min3-i16': chain(i.smin, i.smin3, 16),
    'min3-v2i16': chain(i.packed(i.smin), i.packed(i.smin3), 32),
    'max3-i32': chain(i.smax, i.smax3, 32),
    'max3-i16': chain(i.smax, i.smax3, 16),
    'max3-v2i16': chain(i.packed(i.smax), i.packed(i.smax3), 32),
    'min3-f32': chain(f.fmin, f.fmin3, 32),
    'min3-f16': chain(f.fmin, f.fmin3, 16),
    'min3-v2f16': chain(i.packed(f.fmin), i.packed(f.fmin3), 32),
    'max3-f32': chain(f.fmax, f.fmax3, 32),
    'max3-f16': chain(f.fmax, f.fmax3, 16),
    'max3-v2f16': chain(i.packed(f.fmax), i.packed(f.fmax3), 32),
    'minimum3-f32': chain(f.fminimum, f.fminimum3, 32),
    'minimum3-f16': chain(f.fminimum, f.fminimum3, 16),
    'maximum3-f32': chain(f.fmaximum, f.fmaximum3, 32),
    'maximum3-f16': chain(f.fmaximum, f.fmaximum3, 16),
  },
);
