/** Comparisons, and booleans that scalar code keeps as 0 or 1. */

import { oneUse, provably, type Rule, variables, vectorResult } from '../match/rule.js';
import * as f from '../semantics/float.js';
import * as i from '../semantics/integer.js';
import { constant, type Family, type Node } from '../semantics/operation.js';
import { simplifications } from './selects.js';

/** Each comparison with its opposite, and whether that takes the sources the other way round. */
const OPPOSITES: [Family, Family, isSwapped: boolean][] = [
  [i.eq, i.ne, false],
  [i.ult, i.ule, true],
  [i.slt, i.sle, true],
  [f.foeq, f.fune, false],
  [f.fone, f.fueq, false],
  [f.ford, f.funo, false],
  [f.folt, f.fule, true],
  [f.fole, f.fult, true],
];

/** The selector uses these wherever it needs a negated comparison. */
export const NEGATIONS: Rule[] = [32, 64].flatMap((bits) => {
  const [a, b] = variables(bits, 'a', 'b');
  return simplifications(
    'The opposite comparison needs no negation. For floats it is the one that is true for NaN where the other is false.',
    OPPOSITES.flatMap(([one, other, isSwapped]) =>
      [
        [one, other],
        [other, one],
      ].map(([from = one, to = other]): [string, Node, Node] => [
        `not-${from.label}-${bits}`,
        i.not(from(a, b)),
        isSwapped ? to(b, a) : to(a, b),
      ]),
    ),
  );
});

const [p, q] = variables(1, 'p', 'q');
const [a, b, c, d, e, n, K] = variables(32, 'a', 'b', 'c', 'd', 'e', 'n', 'K');
const isBoolean = provably(i.ule(a, 1));
const bitTest = i.and(i.lshr(a, n), 1);

export const COMPARISON_RULES: Rule[] = [
  ...NEGATIONS,
  ...simplifications('Known bits or a known range decide the comparison.', [
    ['never-equal', i.eq(a, K), constant(0, 1), vectorResult, provably(i.ne(a, K))],
    ['always-unequal', i.ne(a, K), constant(1, 1), vectorResult, provably(i.ne(a, K))],
  ]),
  ...simplifications(
    'Where one comparison has failed, its opposite holds and needs no test.',
    [f.folt, f.fole].flatMap((test): [string, Node, Node][] => {
      const opposite = (test === f.folt ? f.fule : f.fult)(b, a);
      return [
        [`select-after-${test.label}`, i.select(opposite, c, i.select(test(a, b), d, e)), i.select(opposite, c, d)],
        [`select-before-${test.label}`, i.select(test(a, b), c, i.select(opposite, d, e)), i.select(test(a, b), c, d)],
      ];
    }),
  ),
  ...simplifications(
    'Only the first source of the short v_cndmask can be a constant, so the opposite comparison saves bytes.',
    NEGATIONS.flatMap(({ from, to }) => {
      const [test] = from.args as [Node];
      const [value] = variables(32, 'value');
      const name = `select-invert-${test.operation.family.label}`;
      return test.operation.width === 32
        ? [[name, i.select(test, K, value), i.select(to, value, K), vectorResult, oneUse(test)]]
        : [];
    }),
  ),
  ...simplifications('A scalar boolean is 0 or 1, so flipping it is testing it the other way.', [
    ['ne-flipped', i.ne(i.xor(a, 1), 0), i.eq(a, 0), isBoolean],
    ['eq-flipped', i.eq(i.xor(a, 1), 0), i.ne(a, 0), isBoolean],
    ['low-bit-flipped', i.ne(i.and(i.xor(a, 1), 1), 0), i.eq(i.and(i.lshr(a, 0), 1), 0)],
    ['low-bit-inverted', i.ne(i.and(i.not(a), 1), 0), i.eq(i.and(i.lshr(a, 0), 1), 0)],
  ]),
  ...simplifications('s_bitcmp tests one bit without a shift and a mask.', [
    ['bit-set', i.ne(bitTest, 0), i.ne(bitTest, 0)],
    ['bit-clear', i.eq(bitTest, 0), i.eq(bitTest, 0)],
    ['low-bit-set', i.ne(i.and(a, 1), 0), i.ne(i.and(i.lshr(a, 0), 1), 0)],
  ]),
  ...simplifications('Most scalar instructions have already set SCC to whether their result is not 0.', [
    ['scc-reuse', i.ne(a, 0), i.ne(a, 0)],
  ]),
  ...simplifications('One comparison tests two values for NaN.', [
    ['unordered', i.or(f.funo(a, a), f.funo(b, b)), f.funo(a, b)],
    ['ordered', i.and(f.ford(a, a), f.ford(b, b)), f.ford(a, b)],
  ]),
  ...simplifications('Logic on booleans, shortened.', [
    ['not-not', i.not(i.not(p)), p],
    ['and-self', i.and(p, p), p],
    ['or-self', i.or(p, p), p],
    ['and-opposite', i.and(p, i.not(p)), constant(0, 1)],
    ['and-absorbs', i.and(i.and(p, q), p), i.and(p, q)],
    ['or-absorbs', i.or(i.and(q, i.not(p)), p), i.or(p, q)],
    ['and-not-1', i.and(p, i.not(q)), i.and(p, i.not(q))],
    ['or-not-1', i.or(p, i.not(q)), i.or(p, i.not(q))],
    ['not-and-1', i.not(i.and(p, q)), i.not(i.and(p, q))],
    ['not-or-1', i.not(i.or(p, q)), i.not(i.or(p, q))],
  ]),
];
