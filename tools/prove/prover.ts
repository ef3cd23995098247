/** Decides a claim: by the solver, and by testing where the solver gives up. */
import { drawWord, type Hint, mix, pick } from '../../dist/check/machine/random.js';
import { type Bits, bitsOf, joinHalves } from '../../dist/core/semantics/bits.js';
import { Program } from '../../dist/core/semantics/evaluate.js';
import * as t from '../../dist/core/semantics/term.js';
import type { Case, Claim } from './claims.js';
import { byLawsAlone } from './laws.js';
import type { Solver } from './solver.js';

export type Verdict = { status: 'proved' | 'tested only'; isTooHard?: boolean } | { status: 'wrong'; why: string };

const TESTS = 20_000;
/** Enough to save the solver most of the questions whose answer is an example. */
export const QUICK_TESTS = 50;
const TESTED: Verdict = { status: 'tested only' };
const WILD = { wildness: 10, scale: 70 };

export function sample(seed: number, bits: number): Bits {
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

export const brokenBy = ({ premise, conclusion }: Case): t.Term => t.and(premise, t.not(conclusion));

/** The first of some seeded inputs for which the term is true. */
function findBySampling({ inputs }: Claim, term: t.Term, tests: number): Bits[] | undefined {
  const program = new Program([term], inputs.length);
  for (let test = 0; test < tests; test++) {
    const values = inputs.map(({ bits }, position) => sample(mix(test, position), bits));
    if (program.runOn(values)) return values;
  }
  return undefined;
}

export function bySampling(claim: Claim, each: Case, tests: number): Verdict {
  const values = findBySampling(claim, brokenBy(each), tests);
  return values ? failureOn(claim, each, values) : TESTED;
}

/** `byLaws` hides the multipliers and float units from the solver, which is much quicker, and mostly enough. */
export async function bySolver(claim: Claim, each: Case, solver: Solver, byLaws: boolean): Promise<Verdict> {
  const broken = brokenBy(each);
  const answer = await solver.satisfy((byLaws && byLawsAlone(broken)) || broken);
  if (answer.kind !== 'example')
    return answer.kind === 'never' ? { status: 'proved' } : { status: 'tested only', isTooHard: true };
  // An example may rest on a choice for an uninterpreted function that the real one does not make.
  const values = claim.inputs.map(({ bits }, position) => answer.inputs[position] ?? bitsOf(0, bits));
  return new Program([broken], values.length).runOn(values) ? failureOn(claim, each, values) : TESTED;
}

async function decideCase(claim: Claim, each: Case, solver: Solver | undefined): Promise<Verdict> {
  for (const byLaws of claim.isLaw ? [false] : [true, false]) {
    const verdict = solver && (await bySolver(claim, each, solver, byLaws));
    if (verdict && verdict.status !== 'tested only') return verdict;
  }
  return bySampling(claim, each, TESTS);
}

async function canApply(claim: Claim, solver: Solver | undefined): Promise<boolean> {
  if (claim.cases.some(({ premise }) => findBySampling(claim, premise, solver ? QUICK_TESTS : TESTS))) return true;
  for (const { premise } of claim.cases) if ((await solver?.satisfy(premise))?.kind === 'example') return true;
  return false;
}

/** Without a solver the claim is only tested. */
export async function decide(claim: Claim, solver: Solver | undefined): Promise<Verdict> {
  let verdict: Verdict = { status: 'proved' };
  for (const each of claim.cases) {
    verdict = await decideCase(claim, each, verdict.status === 'proved' ? solver : undefined);
    if (verdict.status === 'wrong') return verdict;
  }
  return (await canApply(claim, solver)) ? verdict : { status: 'wrong', why: 'its guards can never hold' };
}
