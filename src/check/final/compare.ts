/** Compares two listings of a kernel on seeded inputs, and counts what each executes. */
import { isDeepStrictEqual } from 'node:util';
import { unitOf } from '../../formats/assembly/actions.js';
import { errataFinderFor } from '../../formats/assembly/errata.js';
import { type Kernel, kernelsOf } from '../../formats/assembly/kernel.js';
import { difference, GARBAGE, shapeOf } from '../machine/difference.js';
import { addedErratum, type FaultyPlace } from '../machine/errata.js';
import { type Address, describeAddress } from '../machine/memory.js';
import { Stopped } from '../machine/wave.js';
import { Unsupported } from './code.js';
import { KernelMemory, WatchedMemory } from './kernel-memory.js';
import { comparedBits } from './results.js';
import { type Counts, type KernelRun, Runner } from './runner.js';
import { KernelTrial } from './trials.js';

export interface KernelComparison {
  verdict: 'equal' | 'different' | 'inconclusive';
  /** What differed, or why no trial counted. */
  reason?: string;
  inputs?: { trial: number; groupSize: readonly number[]; group: readonly number[]; memory: Record<string, string> };
  /** The trials in which both versions ran to their end. */
  trials: number;
  /** The instructions of the second version and its callees, and how many of them a wave came to. */
  instructions: number;
  reached: number;
  /** Summed over the same trials. */
  counts?: { before: Counts; after: Counts };
}

export interface KernelEffort {
  readonly seed: number;
  /** Trials go on past the least while they reach new lines. */
  readonly leastTrials: number;
  /** As for MIR: floats need only be close, and there are no edge values. */
  readonly tolerant?: boolean | undefined;
}

export const NOT_RUN = { trials: 0, instructions: 0, reached: 0 };

const MOST_IDLE_TRIALS = 11;
const LEAST_TESTED = 8;
const MOST_TRIALS = 66;
/** For one run of the first version, besides what its size earns it. */
const STEPS_PER_RUN = 12_000;
/** Once the trials have taken the steps of this many full runs, and one has counted, they end. */
const RUNS_PER_KERNEL = 8;
/** The limit grows by this factor when trials run out of steps before any has counted. */
const PATIENCE = 8;

function attempt(run: () => KernelRun): KernelRun | Stopped {
  try {
    return run();
  } catch (error) {
    if (error instanceof Stopped) return error;
    throw error;
  }
}

function runOn(runner: Runner, { grid, contents, garbage }: KernelTrial, mostSteps: number): KernelRun | Stopped {
  return attempt(() => runner.run(grid, new KernelMemory(runner.kernel, contents, garbage), { mostSteps, garbage }));
}

const strays = ({ memory: { stray } }: KernelRun): boolean => (stray.load ?? stray.store) !== undefined;

function faultOf(expected: KernelRun, actual: KernelRun | Stopped): string | undefined {
  if (actual instanceof Stopped)
    return `it ends before, and after ${actual.message.replace(/^no run ended.*/, 'it does not')}`;
  // The hardware gives 0 for a load out of bounds, so one whose result is not used does no harm.
  const { store } = actual.memory.stray;
  return store && !expected.memory.stray.store
    ? `after, it writes ${describeAddress(store)}, which its descriptor does not ask for`
    : undefined;
}

/** Looks into an apparent difference: what is left of it, or why the first version leaves its result open. */
function examine(
  first: Runner,
  trial: KernelTrial,
  expected: KernelRun,
  actual: KernelRun | Stopped,
  tolerant: boolean | undefined,
): { reason?: string | undefined; excuse?: string } {
  const { grid, contents } = trial;
  if (expected.doubt) return { excuse: expected.doubt };
  if (strays(expected)) return { excuse: 'it indexes scratch memory or LDS out of bounds' };
  const mostSteps = 2 * expected.steps;
  const watched = new WatchedMemory(first.kernel, contents, trial.garbage);
  first.run(grid, watched, { mostSteps, garbage: trial.garbage });
  if (watched.hasRace) return { excuse: 'its lanes race with each other' };
  const others: KernelRun[] = [];
  for (const garbage of GARBAGE) {
    const memory = new KernelMemory(first.kernel, contents, garbage);
    const other = attempt(() => first.run(grid, memory, { mostSteps, garbage, spoilsUndefined: true }));
    if (other instanceof Stopped || strays(other) || shapeOf(other) !== shapeOf(expected))
      return { excuse: 'what it does depends on undefined values' };
    others.push(other);
  }
  // In real code an undefined register holds some earlier value, whose bits the garbage need not match.
  // So a word that changes with the garbage may differ in every bit.
  const leeway = (word: number, variants: readonly number[], address?: Address): number =>
    variants.some((variant) => variant !== word) ? -1 : address ? watched.contestedBits(address) : 0;
  return {
    reason: faultOf(expected, actual) ?? difference(expected, actual as KernelRun, others, { tolerant, leeway }),
  };
}

/** The instructions of the functions that the runs entered, and how many of those they came to. */
function coverageOf({ listing }: Kernel, reached: Uint8Array): Pick<KernelComparison, 'instructions' | 'reached'> {
  const marks = listing.functions
    .filter(({ start }) => reached[start])
    .flatMap(({ start, end }) =>
      listing.lines.slice(start, end).flatMap((line, at) => (unitOf(line) ? (reached[start + at] as number) : [])),
    );
  return { instructions: marks.length, reached: marks.filter(Boolean).length };
}

/** With those of the functions that are checked only through their callers. */
function errataOf({ listing, start }: Kernel): FaultyPlace[] {
  const entries = kernelsOf(listing);
  return listing.functions
    .filter((each) => each.start === start || !entries.has(each.symbol))
    .flatMap(errataFinderFor(listing))
    .map(({ erratum, line }) => ({ erratum, place: `line ${line.number} (${line.text})` }));
}

export function compareKernels(before: Kernel, after: Kernel, effort: KernelEffort): KernelComparison {
  const { seed, leastTrials, tolerant } = effort;
  const [first, second] = [new Runner(before), new Runner(after)];
  if (before.isCallable !== after.isCallable)
    return { verdict: 'different', reason: 'only one version is a kernel', ...NOT_RUN };
  const erratum = addedErratum(errataOf(before), errataOf(after));
  if (erratum) return { verdict: 'different', reason: erratum, ...NOT_RUN };
  if (before.isCallable) {
    first.results = second.results = comparedBits(first.code, second.code);
  }
  const { start, end } = before;
  const own = before.listing.lines.slice(start, end);
  const usesBarriers = own.some((_, at) => first.code.actionAt(start + at).kind === 'barrier');
  const hasOutput = before.isCallable || own.some((_, at) => first.code.mayWrite(start + at));
  const reached = new Uint8Array(after.listing.lines.length);
  const agreed: { trial: KernelTrial; hits: [Uint32Array, Uint32Array] }[] = [];
  const outcome = (verdict: KernelComparison['verdict']): KernelComparison => ({
    verdict,
    trials: agreed.length,
    ...coverageOf(after, reached),
  });
  let testsAgree = true;
  const stepsPerRun = STEPS_PER_RUN + 8 * own.length;
  let [reason, isTelling, spent, lastGain] = ['', false, 0, 0];

  for (let index = 0; index < Math.max(MOST_TRIALS, leastTrials); index++) {
    const isSpent =
      spent > stepsPerRun * RUNS_PER_KERNEL * (isTelling ? Math.max(1, leastTrials / MOST_IDLE_TRIALS) : PATIENCE);
    if (isSpent || (isTelling && index >= leastTrials && index - lastGain >= MOST_IDLE_TRIALS)) break;
    const trial = new KernelTrial(index, seed, before, usesBarriers);
    if (tolerant && !trial.isTame) continue;
    const mostSteps = !isTelling && spent > 4 * stepsPerRun ? PATIENCE * stepsPerRun : stepsPerRun;
    for (const { code } of [first, second]) code.tested = isTelling || index < MOST_IDLE_TRIALS ? undefined : new Set();
    const expected = runOn(first, trial, mostSteps);
    spent += first.steps;
    const actual = expected instanceof Stopped ? expected : runOn(second, trial, 8 * expected.steps + stepsPerRun);
    if (expected instanceof Stopped || actual instanceof Unsupported) {
      reason = (actual as Stopped).message;
      // The versions part ways at a line that only the second cannot run, so nothing is known of that path.
      if (actual !== expected) return { ...outcome('inconclusive'), reason };
      continue;
    }
    if (faultOf(expected, actual) ?? difference(expected, actual as KernelRun, [], effort)) {
      const found = examine(first, trial, expected, actual, tolerant);
      spent += 4 * expected.steps;
      const [group = []] = trial.grid.groups;
      if (found.reason)
        return {
          ...outcome('different'),
          reason: found.reason,
          inputs: { trial: index, groupSize: trial.grid.groupSize, group, memory: trial.contents.describe() },
        };
      reason = found.excuse ?? reason;
      if (found.excuse) continue;
    }
    const { hits } = actual as KernelRun;
    agreed.push({ trial, hits: [expected.hits, hits] });
    isTelling ||= !hasOutput || expected.memory.written.size + expected.effects.length > 0;
    for (let line = 0; line < hits.length; line++)
      if (hits[line] && !reached[line]) [reached[line], lastGain] = [1, index];
    if (isTelling || !first.code.tested?.size) continue;
    // A search writes only on a hit, which no random input gives. Its work shows in the values that it tests.
    testsAgree &&= isDeepStrictEqual(first.code.tested, second.code.tested);
    const covered = coverageOf(after, reached);
    isTelling = testsAgree && first.code.tested.size >= LEAST_TESTED && 2 * covered.reached > covered.instructions;
  }
  if (!isTelling)
    return {
      ...outcome('inconclusive'),
      reason:
        agreed.length > 0 ? `no input made it write or return anything${reason && `; on some, ${reason}`}` : reason,
    };
  const typical = agreed.filter(({ trial }) => trial.isTypical);
  const counted = typical.length > 0 ? typical : agreed;
  const counts = {
    before: first.count(counted.map(({ hits }) => hits[0])),
    after: second.count(counted.map(({ hits }) => hits[1])),
  };
  return { ...outcome('equal'), counts };
}
