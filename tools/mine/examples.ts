/** Inputs on which a shape and a candidate for its place are compared. */
import { mix, pick } from '../../dist/check/machine/random.js';
import { DEFAULT_MODE } from '../../dist/core/ir/function.js';
import { type Bits, bitsOf } from '../../dist/core/semantics/bits.js';
import { Program } from '../../dist/core/semantics/evaluate.js';
import { type Expression, termOf, type Variable } from '../../dist/core/semantics/operation.js';
import * as t from '../../dist/core/semantics/term.js';
import { sample } from '../prove/prover.js';
import type { Instance, Shape } from './harvest.js';

const EXAMPLES = 96;

/** Its inputs are the variables, in their order. Operations that depend on the lane see lane 37. */
export function programOf(expression: Expression, variables: readonly Variable[]): Program {
  const context = { mode: DEFAULT_MODE, lane: t.constant(37, 32) };
  const term = termOf(expression, context, (leaf) => t.input(variables.indexOf(leaf as Variable), leaf.bits));
  return new Program([term], variables.length);
}

export class Examples {
  private readonly rows: Bits[][];

  constructor(
    private readonly shape: Shape,
    { constants, zeros }: Instance,
  ) {
    const nearConstants = [...constants.values()].flatMap((each) => [-1, 0, 1].map((step) => Number(each) + step));
    this.rows = Array.from({ length: EXAMPLES }, (_, row) => {
      const drawn = shape.variables.map(({ bits }, position) => {
        const seed = mix(row, position);
        // Most candidates fail on the first rows, if all bits of those are random.
        if (row < 4 || row % 4 === 0) return bitsOf((BigInt(mix(seed, 1)) << 32n) | BigInt(mix(seed, 2)), bits);
        return row % 4 === 1 && seed & 64 ? bitsOf(pick([0, ...nearConstants], seed >>> 8), bits) : sample(seed, bits);
      });
      return shape.variables.map((each, position) => {
        const value = row % 8 === 7 && mix(row, -position) & 64 ? drawn[0] : drawn[position];
        return constants.get(each) ?? bitsOf(BigInt(value as Bits) & ~BigInt(zeros.get(each) ?? 0), each.bits);
      });
    });
  }

  valuesOf(expression: Expression): Bits[] {
    const program = programOf(expression, this.shape.variables);
    return this.rows.map((row) => program.runOn(row));
  }
}
