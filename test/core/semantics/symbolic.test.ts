/** The decision diagrams, on which the proofs of whole-word rewrites rest, agree with the interpreter. */
import t from 'tap';
import { DEFAULT_MODE } from '../../../dist/core/ir/function.js';
import { bitsOf } from '../../../dist/core/semantics/bits.js';
import { Decisions, TooComplex } from '../../../dist/core/semantics/decisions.js';
import * as i from '../../../dist/core/semantics/integer.js';
import { compile } from '../../../dist/core/semantics/operation.js';
import { fixed, Symbolic, symbolically } from '../../../dist/core/semantics/symbolic.js';
import { Dice } from '../../../tools/fuzz/dice.js';

const dice = new Dice(1);
const SATURATING = [i.uaddSaturating, i.usubSaturating, i.saddSaturating, i.ssubSaturating];
const ON_HALVES = [i.add, i.sub, i.and, i.or, i.xor, i.shl, i.lshr, i.ashr, i.umin, i.umax, i.smin, i.smax, i.smed3];
const OPERATIONS = [
  ...[...ON_HALVES, ...SATURATING, i.eq, i.ne, i.ult, i.ule, i.slt, i.sle, i.select].map((family) => family.at(16)),
  ...[i.perm, i.bfi, i.ubfe, i.sbfe, i.sext16, i.zext16, i.umul24, i.packed(i.sub)].map((family) => family.at(0)),
  i.lshr.at(64),
];

for (const operation of OPERATIONS) {
  const { term, program } = compile(operation, DEFAULT_MODE);
  const wrong = [];
  for (let trial = 0; trial < 30; trial++) {
    const logic = new Decisions();
    const values = operation.sources.map((bits) =>
      bitsOf(bits > 32 ? BigInt(dice.word('integer')) * 0x9e3779b1n : dice.word('integer'), bits),
    );
    // Only a few bits of each source are variables, which keeps even a shift's diagram small.
    const inputs = operation.sources.map((bits, source) => {
      const [known, free] = [fixed(values[source], bits), dice.word('integer') & 0x80008187];
      if (source === 1 && operation.family === i.umul24) return known;
      return new Symbolic(bits, (index) =>
        (free >>> index) & 1 ? logic.variable(4 * index + source) : known.bit(index),
      );
    });
    const evaluate = logic.evaluator((rank) => Number((BigInt(values[rank & 3]) >> BigInt(rank >> 2)) & 1n));
    const result = symbolically(term, inputs, logic);
    let value = 0n;
    for (let index = 0; index < operation.bits; index++)
      value |= BigInt(evaluate(result.bit(index)) & 1) << BigInt(index);
    if (value !== BigInt(program.runOn(values))) wrong.push(values);
  }
  t.same(wrong, [], operation.name);
}

t.test('a product of two variables is refused', async (t) => {
  const logic = new Decisions();
  const inputs = [0, 1].map((source) => new Symbolic(32, (index) => logic.variable(2 * index + source)));
  t.throws(() => symbolically(compile(i.mul.at(32), DEFAULT_MODE).term, inputs, logic), new TooComplex());
});

t.test('diagrams that outgrow their budget are given up', async (t) => {
  const logic = new Decisions();
  const inputs = [0, 32].map((first) => new Symbolic(32, (index) => logic.variable(first + index)));
  t.throws(() => symbolically(compile(i.add.at(32), DEFAULT_MODE).term, inputs, logic).bit(31), new TooComplex());
});

t.test('saturation stops at the bounds', async (t) => {
  const run = (family, a, b) => compile(family.at(16), DEFAULT_MODE).program.runOn([a & 0xffff, b & 0xffff]);
  const edges = [-32768, -32767, -1, 0, 1, 32766, 32767];
  const bounded = (exact) => Math.min(Math.max(exact, -32768), 32767) & 0xffff;
  const pairs = edges.flatMap((a) => edges.map((b) => [a, b]));
  t.same(
    pairs.map(([a, b]) => [run(i.saddSaturating, a, b), run(i.ssubSaturating, a, b)]),
    pairs.map(([a, b]) => [bounded(a + b), bounded(a - b)]),
  );
});
