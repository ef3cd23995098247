/** Comparisons, and booleans that scalar code keeps as 0 or 1. */

import * as f from '../../core/semantics/float.js';
import * as i from '../../core/semantics/integer.js';
import { constant, type Expression, type Family, type Node } from '../../core/semantics/operation.js';
import { type Identity, oneUse, onSelected, provably, rules, variables, vectorResult } from '../match/rule.js';

const OPPOSITES = [
  [i.eq, i.ne],
  [i.ult, i.ule],
  [i.slt, i.sle],
  [f.foeq, f.fune],
  [f.fone, f.fueq],
  [f.ford, f.funo],
  [f.folt, f.fule],
  [f.fole, f.fult],
] as const;

/** The opposite of an ordering takes the sources the other way round. */
function oppositeOf(test: Family, a: Expression, b: Expression): Node {
  const [one, other] = OPPOSITES.find((pair) => pair.includes(test)) as readonly [Family, Family];
  const opposite = test === one ? other : one;
  return test.at(a.bits).commutes ? opposite(a, b) : opposite(b, a);
}

function negated(test: Family, bits: number): Identity {
  const [a, b] = variables(bits, 'a', 'b');
  return [i.not(test(a, b)), oppositeOf(test, a, b)];
}

/** The selector uses these wherever it needs a negated comparison. */
export const NEGATIONS = rules(
  'The opposite comparison needs no negation. For floats it is the one that is true for NaN where the other is false.',
  {
    'not-eq-32': negated(i.eq, 32),
    'not-ne-32': negated(i.ne, 32),
    'not-ult-32': negated(i.ult, 32),
    'not-ule-32': negated(i.ule, 32),
    'not-slt-32': negated(i.slt, 32),
    'not-sle-32': negated(i.sle, 32),
    'not-foeq-32': negated(f.foeq, 32),
    'not-fune-32': negated(f.fune, 32),
    'not-fone-32': negated(f.fone, 32),
    'not-fueq-32': negated(f.fueq, 32),
    'not-ford-32': negated(f.ford, 32),
    'not-funo-32': negated(f.funo, 32),
    'not-folt-32': negated(f.folt, 32),
    'not-fule-32': negated(f.fule, 32),
    'not-fole-32': negated(f.fole, 32),
    'not-fult-32': negated(f.fult, 32),
    'not-eq-64': negated(i.eq, 64),
    'not-ne-64': negated(i.ne, 64),
    'not-ult-64': negated(i.ult, 64),
    'not-ule-64': negated(i.ule, 64),
    'not-slt-64': negated(i.slt, 64),
    'not-sle-64': negated(i.sle, 64),
    'not-foeq-64': negated(f.foeq, 64),
    'not-fune-64': negated(f.fune, 64),
    'not-fone-64': negated(f.fone, 64),
    'not-fueq-64': negated(f.fueq, 64),
    'not-ford-64': negated(f.ford, 64),
    'not-funo-64': negated(f.funo, 64),
    'not-folt-64': negated(f.folt, 64),
    'not-fule-64': negated(f.fule, 64),
    'not-fole-64': negated(f.fole, 64),
    'not-fult-64': negated(f.fult, 64),
  },
  onSelected,
);

const [p, q] = variables(1, 'p', 'q');
const [a, b, c, d, e, n, value, K] = variables(32, 'a', 'b', 'c', 'd', 'e', 'n', 'value', 'K');
const isBoolean = provably(i.ule(a, 1));
const bitTest = i.and(i.lshr(a, n), 1);

function decided(test: Family, outcome: boolean): Identity {
  const condition = outcome ? test(a, b) : oppositeOf(test, a, b);
  return [test(a, b), constant(Number(outcome), 1), vectorResult, provably(condition)];
}

const decidedBefore = (first: Node, opposite: Node): Identity => [
  i.select(first, c, i.select(opposite, d, e)),
  i.select(first, c, d),
];

function inverted(family: Family): Identity {
  const test = family(a, b);
  return [i.select(test, K, value), i.select(oppositeOf(family, a, b), value, K), vectorResult, oneUse(test)];
}

export const COMPARISON_RULES = [
  ...NEGATIONS,
  ...rules(
    'Known bits or a known range decide the comparison.',
    {
      'never-equal': [i.eq(a, K), constant(0, 1), vectorResult, provably(i.ne(a, K))],
      'always-unequal': [i.ne(a, K), constant(1, 1), vectorResult, provably(i.ne(a, K))],
      'always-ult': decided(i.ult, true),
      'never-ult': decided(i.ult, false),
      'always-ule': decided(i.ule, true),
      'never-ule': decided(i.ule, false),
      'always-slt': decided(i.slt, true),
      'never-slt': decided(i.slt, false),
      'always-sle': decided(i.sle, true),
      'never-sle': decided(i.sle, false),
    },
    onSelected,
  ),
  ...rules(
    'Where one comparison has failed, its opposite holds and needs no test.',
    {
      'select-after-folt': decidedBefore(oppositeOf(f.folt, a, b), f.folt(a, b)),
      'select-before-folt': decidedBefore(f.folt(a, b), oppositeOf(f.folt, a, b)),
      'select-after-fole': decidedBefore(oppositeOf(f.fole, a, b), f.fole(a, b)),
      'select-before-fole': decidedBefore(f.fole(a, b), oppositeOf(f.fole, a, b)),
    },
    onSelected,
  ),
  ...rules(
    'Only the first source of the short v_cndmask can be a constant, so the opposite comparison saves bytes.',
    {
      'select-invert-eq': inverted(i.eq),
      'select-invert-ne': inverted(i.ne),
      'select-invert-ult': inverted(i.ult),
      'select-invert-ule': inverted(i.ule),
      'select-invert-slt': inverted(i.slt),
      'select-invert-sle': inverted(i.sle),
      'select-invert-foeq': inverted(f.foeq),
      'select-invert-fune': inverted(f.fune),
      'select-invert-fone': inverted(f.fone),
      'select-invert-fueq': inverted(f.fueq),
      'select-invert-ford': inverted(f.ford),
      'select-invert-funo': inverted(f.funo),
      'select-invert-folt': inverted(f.folt),
      'select-invert-fule': inverted(f.fule),
      'select-invert-fole': inverted(f.fole),
      'select-invert-fult': inverted(f.fult),
    },
    onSelected,
  ),
  ...rules(
    'A scalar boolean is 0 or 1, so flipping it is testing it the other way.',
    {
      'ne-flipped': [i.ne(i.xor(a, 1), 0), i.eq(a, 0), isBoolean],
      'eq-flipped': [i.eq(i.xor(a, 1), 0), i.ne(a, 0), isBoolean],
      'low-bit-flipped': [i.ne(i.and(i.xor(a, 1), 1), 0), i.eq(i.and(i.lshr(a, 0), 1), 0)],
      'low-bit-inverted': [i.ne(i.and(i.not(a), 1), 0), i.eq(i.and(i.lshr(a, 0), 1), 0)],
    },
    onSelected,
  ),
  ...rules(
    's_bitcmp tests one bit without a shift and a mask.',
    {
      'bit-set': [i.ne(bitTest, 0), i.ne(bitTest, 0)],
      'bit-clear': [i.eq(bitTest, 0), i.eq(bitTest, 0)],
      'low-bit-set': [i.ne(i.and(a, 1), 0), i.ne(i.and(i.lshr(a, 0), 1), 0)],
    },
    onSelected,
  ),
  ...rules(
    'Most scalar instructions have already set SCC to whether their result is not 0.',
    {
      'scc-reuse': [i.ne(a, 0), i.ne(a, 0)],
    },
    onSelected,
  ),
  ...rules(
    'One comparison tests two values for NaN.',
    {
      unordered: [i.or(f.funo(a, a), f.funo(b, b)), f.funo(a, b)],
      ordered: [i.and(f.ford(a, a), f.ford(b, b)), f.ford(a, b)],
    },
    onSelected,
  ),
  ...rules(
    'Logic on booleans, shortened.',
    {
      'not-not': [i.not(i.not(p)), p],
      'and-self': [i.and(p, p), p],
      'or-self': [i.or(p, p), p],
      'and-opposite': [i.and(p, i.not(p)), constant(0, 1)],
      'and-absorbs': [i.and(i.and(p, q), p), i.and(p, q)],
      'or-absorbs': [i.or(i.and(q, i.not(p)), p), i.or(p, q)],
      'and-not-1': [i.and(p, i.not(q)), i.and(p, i.not(q))],
      'or-not-1': [i.or(p, i.not(q)), i.or(p, i.not(q))],
      'not-and-1': [i.not(i.and(p, q)), i.not(i.and(p, q))],
      'not-or-1': [i.not(i.or(p, q)), i.not(i.or(p, q))],
    },
    onSelected,
  ),
];
