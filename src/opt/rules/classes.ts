/** Tests of a float's class. */

import { ALL_CLASSES, ford, fpClass, funo } from '../../core/semantics/float.js';
import { and, eq, not, or, xor } from '../../core/semantics/integer.js';
import { constant, type Family, type Variable, variable } from '../../core/semantics/operation.js';
import { type Identity, provably, rules, variables } from '../match/rule.js';

const [A, B] = variables(16, 'A', 'B');
const [half, float, double] = [variable('x', 16), variable('x', 32), variable('x', 64)];

const merged = (logic: Family, x: Variable): Identity => [
  logic(fpClass(x, A), fpClass(x, B)),
  fpClass(x, and(logic(A, B), ALL_CLASSES)),
];
const NAN_CLASSES = 0b11;
const orNaN = (x: Variable): Identity => [
  or(fpClass(x, A), funo(x, x)),
  fpClass(x, and(or(A, NAN_CLASSES), ALL_CLASSES)),
];
const andNumber = (x: Variable): Identity => [
  and(fpClass(x, A), ford(x, x)),
  fpClass(x, and(A, ALL_CLASSES & ~NAN_CLASSES)),
];
const negated = (x: Variable): Identity => [not(fpClass(x, A)), fpClass(x, and(not(A), ALL_CLASSES))];
const decided = (x: Variable, mask: number): Identity => [
  fpClass(x, A),
  constant(mask ? 1 : 0, 1),
  provably(eq(and(A, ALL_CLASSES), mask)),
];

export const CLASS_RULES = [
  ...rules('A value is in exactly one class, so logic on two tests of it is logic on their masks.', {
    'class-or-f16': merged(or, half),
    'class-and-f16': merged(and, half),
    'class-xor-f16': merged(xor, half),
    'class-or-f32': merged(or, float),
    'class-and-f32': merged(and, float),
    'class-xor-f32': merged(xor, float),
    'class-or-f64': merged(or, double),
    'class-and-f64': merged(and, double),
    'class-xor-f64': merged(xor, double),
  }),
  ...rules('A value is unordered with itself if it is in one of the two classes of NaN.', {
    'class-or-nan-f16': orNaN(half),
    'class-and-number-f16': andNumber(half),
    'class-or-nan-f32': orNaN(float),
    'class-and-number-f32': andNumber(float),
    'class-or-nan-f64': orNaN(double),
    'class-and-number-f64': andNumber(double),
  }),
  ...rules('A value outside some classes is in one of the others.', {
    'class-not-f16': negated(half),
    'class-not-f32': negated(float),
    'class-not-f64': negated(double),
  }),
  ...rules('No value passes a test that asks for no class.', {
    'class-none-f16': decided(half, 0),
    'class-none-f32': decided(float, 0),
    'class-none-f64': decided(double, 0),
  }),
  ...rules('Every value is in one of the ten classes.', {
    'class-all-f16': decided(half, ALL_CLASSES),
    'class-all-f32': decided(float, ALL_CLASSES),
    'class-all-f64': decided(double, ALL_CLASSES),
  }),
];
