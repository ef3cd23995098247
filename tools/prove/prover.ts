/** Decides a claim: by the solver, and by testing where the solver gives up. */
import { drawWord, type Hint, mix, pick } from '../../dist/check/random.js';
import { type Bits, bitsOf, joinHalves } from '../../dist/semantics/bits.js';
import { Program } from '../../dist/semantics/evaluate.js';
import * as t from '../../dist/semantics/term.js';
import type { Case, Claim } from './claims.js';
import type { Solver } from './solver.js';

export type Verdict = { status: 'proved' | 'tested only' } | { status: 'wrong'; why: string };

const TESTS = 20_000;
const WILD = { wildness: 10, scale: 70 };

function sample(seed: number, bits: number): Bits {
  const word = (salt: number, hints: Hint[]): number =>
    drawWord(mix(seed, salt), pick(hints, mix(seed, salt + 1)), WILD);
  return bits > 32
    ? joinHalves(word(1, ['integer']), word(3, ['double', 'double', 'integer']))
    : bitsOf(word(1, ['integer', 'bound', bits === 16 ? 'half' : 'float']), bits);
}

function failureOn({ inputs }: Claim, { setting }: Case, values: readonly Bits[]): Verdict {
  const shown = inputs.flatMap(({ name }, position) =>
    values[position] === undefined ? [] : `${name}=0x${values[position].toString(16)}`,
  );
  return { status: 'wrong', why: `it fails for ${[...shown, setting].join(' ').trim()}` };
}

/** Without a solver the claim is only tested. */
export async function decide(claim: Claim, solver: Solver | undefined): Promise<Verdict> {
  let status: 'proved' | 'tested only' = solver ? 'proved' : 'tested only';
  let canApply = false;
  for (const each of claim.cases) {
    const broken = t.and(each.premise, t.not(each.conclusion));
    const program = new Program([broken, each.premise], claim.inputs.length);
    const answer = status === 'proved' ? await solver?.satisfy(broken) : undefined;
    if (answer?.kind === 'never') {
      canApply ||= (await solver?.satisfy(each.premise))?.kind === 'example';
      continue;
    }
    // An example may rest on a choice for an uninterpreted function that the real one does not make.
    if (
      answer?.kind === 'example' &&
      program.runOn(claim.inputs.map(({ bits }, position) => answer.inputs[position] ?? bitsOf(0, bits)))
    )
      return failureOn(claim, each, answer.inputs);
    status = 'tested only';
    for (let test = 0; test < TESTS; test++) {
      const values = claim.inputs.map(({ bits }, position) => sample(mix(test, position), bits));
      if (program.runOn(values)) return failureOn(claim, each, values);
      canApply ||= program.output(1) === 1;
    }
  }
  return canApply ? { status } : { status: 'wrong', why: 'its guards can never hold' };
}
