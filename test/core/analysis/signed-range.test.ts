/** The bounds of a signed word, on which 24-bit multiplies and exact conversions rest. */
import t from 'tap';
import { signedRangeOf } from '../../../dist/core/analysis/signed-range.js';
import { DEFAULT_MODE } from '../../../dist/core/ir/function.js';
import { Program } from '../../../dist/core/semantics/evaluate.js';
import * as i from '../../../dist/core/semantics/integer.js';
import { constant, describe, termOf, variable } from '../../../dist/core/semantics/operation.js';
import * as term from '../../../dist/core/semantics/term.js';
import { Dice } from '../../../tools/fuzz/dice.js';
import { sample } from '../../../tools/prove/prover.js';

const inputs = ['a', 'b', 'c'].map((name) => variable(name, 32));
const CONSTANTS = [0, 1, -1, 8, 16, 24, 31, 32, 40, 255, 0x7fffff, 0x800000, 0x7fffffff, 0x80000000];
const BINARY = [i.add, i.sub, i.mul, i.smul24, i.shl, i.ashr, i.ashr, i.lshr, i.and, i.smin, i.smax];
const viewer = { survey: { fn: { traits: { mode: DEFAULT_MODE } } } };

function expressionFor(dice, depth) {
  if (depth === 0 || dice.oneIn(4)) return dice.oneIn(2) ? dice.pick(inputs) : constant(dice.pick(CONSTANTS), 32);
  const [a, b] = [0, 1].map(() => expressionFor(dice, depth - 1));
  const others = [i.sbfe(a, b, dice.pick(CONSTANTS)), i.sext16(i.low16(a)), i.select(i.ult(...inputs.slice(1)), a, b)];
  return dice.pick([...BINARY.map((family) => family(a, b)), ...others]);
}

t.test('no generated expression leaves its range', async (t) => {
  const context = { mode: DEFAULT_MODE, lane: term.constant(0, 32) };
  const faults = [];
  let aroundZero = 0;
  for (let seed = 0; seed < 3000; seed++) {
    const expression = expressionFor(new Dice(seed), 3);
    const [least, most] = signedRangeOf(expression, viewer);
    aroundZero += Number(least < 0 && most > 0 && most - least < 2 ** 24);
    const program = new Program([termOf(expression, context, (leaf) => term.input(inputs.indexOf(leaf), 32))], 3);
    for (let trial = 0; trial < 30; trial++) {
      const result = program.runOn(inputs.map((_, index) => sample(90 * seed + 3 * trial + index, 32))) | 0;
      if (result < least || result > most) faults.push(describe(expression));
    }
  }
  t.same(faults, []);
  t.ok(aroundZero > 100, `${aroundZero} ranges are narrow, and on both sides of 0`);
});
