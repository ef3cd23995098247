/** Rewrites that may change a float result, where the code's own flags allow that. */

import * as f from '../../core/semantics/float.js';
import * as x from '../../core/semantics/float-functions.js';
import type { Expression, Node } from '../../core/semantics/operation.js';
import {
  flagged,
  halfDenormalsKept,
  type Identity,
  oneUse,
  onSelected,
  outputModifiersWork,
  rules,
  taking,
  variables,
  vectorResult,
} from '../match/rule.js';
import { isScale } from './floats.js';

const [a, b, c, K] = variables(32, 'a', 'b', 'c', 'K');
const float = (value: number): Expression => f.floatConstant(value, 32);

const contracted = (inner: Node, outer: Node, to: Node): Identity => [
  outer,
  to,
  flagged(inner, 'contract'),
  flagged(outer, 'contract'),
];

const product = f.fmul(a, b);

/** passes/contraction.ts applies these, to all readers of a product at once. */
export const CONTRACTIONS = taking(
  'contract',
  rules(
    'A multiply-add rounds once, and saves the multiplication if each reader of a product becomes one.',
    {
      'contract-add': contracted(product, f.fadd(product, c), f.fma(a, b, c)),
      'contract-sub': contracted(product, f.fsub(product, c), f.fma(a, b, f.fneg(c))),
      'contract-reversed-sub': contracted(product, f.fsub(c, product), f.fma(f.fneg(a), b, c)),
    },
    onSelected,
    vectorResult,
  ),
);

const narrowed = (inner: Node, ...terms: Expression[]): Identity => [
  ...contracted(inner, x.toF16(inner), x.fmaToF16(...terms)),
  oneUse(inner),
];

const NARROWINGS = rules(
  'A mixed-precision multiply-add rounds its result to an f16.',
  {
    'narrow-add': narrowed(f.fadd(a, b), a, float(1), b),
    'narrow-sub': narrowed(f.fsub(a, b), a, float(1), f.fneg(b)),
    'narrow-mul': narrowed(product, a, b, f.fneg(float(0))),
    'narrow-fma': narrowed(f.fma(a, b, c), a, b, c),
  },
  onSelected,
  vectorResult,
  halfDenormalsKept,
);

const withAnyZero = (from: Node, factor: Expression): Identity => [
  from,
  f.outputScale(a, factor),
  flagged(from, 'nsz'),
];

const SCALINGS = rules(
  'The instruction that computes a value can multiply it by 2, 4 or 0.5, but then gives +0 for -0.',
  {
    'output-scale': [...withAnyZero(f.fmul(a, K), K), isScale(K)],
    'output-double': withAnyZero(f.fadd(a, a), float(2)),
  },
  onSelected,
  vectorResult,
  outputModifiersWork,
);

function inverseRoot(bits: number): Identity {
  const [value] = variables(bits, 'a');
  const root = x.sqrt(value);
  return [x.rcp(root), x.rsq(value), flagged(root, 'afn'), oneUse(root)];
}

const APPROXIMATIONS = rules(
  'One instruction approximates the reciprocal of a square root.',
  { 'inverse-root-f16': inverseRoot(16), 'inverse-root-f32': inverseRoot(32) },
  onSelected,
  vectorResult,
);

export const LIBERTY_RULES = [
  ...taking('contract', NARROWINGS),
  ...taking('nsz', SCALINGS),
  ...taking('afn', APPROXIMATIONS),
];
