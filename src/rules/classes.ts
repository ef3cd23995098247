/** Tests of a float's class. */

import { provably, type Rule, variables } from '../match/rule.js';
import { ALL_CLASSES, fpClass } from '../semantics/float.js';
import { and, eq, not, or, xor } from '../semantics/integer.js';
import { constant } from '../semantics/operation.js';

const [A, B] = variables(16, 'A', 'B');

export const CLASS_RULES: Rule[] = [16, 32, 64].flatMap((bits): Rule[] => {
  const [x] = variables(bits, 'x');
  const pass = 'dag-combine';
  return [
    ...[or, and, xor].map(
      (combine): Rule => ({
        name: `class-${combine.label}-f${bits}`,
        pass,
        why: 'A value is in exactly one class, so logic on two tests of it is logic on their masks.',
        from: combine(fpClass(x, A), fpClass(x, B)),
        to: fpClass(x, and(combine(A, B), ALL_CLASSES)),
      }),
    ),
    {
      name: `class-not-f${bits}`,
      pass,
      why: 'A value outside some classes is in one of the others.',
      from: not(fpClass(x, A)),
      to: fpClass(x, and(not(A), ALL_CLASSES)),
    },
    {
      name: `class-none-f${bits}`,
      pass,
      why: 'No value passes a test that asks for no class.',
      from: fpClass(x, A),
      to: constant(0, 1),
      when: [provably(eq(and(A, ALL_CLASSES), 0))],
    },
    {
      name: `class-all-f${bits}`,
      pass,
      why: 'Every value is in one of the ten classes.',
      from: fpClass(x, A),
      to: constant(1, 1),
      when: [provably(eq(and(A, ALL_CLASSES), ALL_CLASSES))],
    },
  ];
});
