/** Compares two listings of a kernel on seeded inputs, and counts what each executes. */
import { isDeepStrictEqual } from 'node:util';
import { unitOf } from '../../formats/assembly/actions.js';
import { errataFinderFor } from '../../formats/assembly/errata.js';
import { type Kernel, kernelsOf } from '../../formats/assembly/kernel.js';
import type { Leeway } from '../machine/difference.js';
import { addedErratum, type FaultyPlace } from '../machine/errata.js';
import { type Address, describeAddress } from '../machine/memory.js';
import { type Checker, runTrials, type Verdict } from '../machine/trial-loop.js';
import { Stopped } from '../machine/wave.js';
import { KernelMemory, WatchedMemory } from './kernel-memory.js';
import { MainLoops, UNCOUNTED } from './main-loops.js';
import { comparedBits } from './results.js';
import { type Counts, type KernelRun, Runner, type RunSetup } from './runner.js';
import { KernelTrial, LONG_SHAPES } from './trials.js';

export interface KernelComparison {
  verdict: Verdict;
  /** What differed, or why no trial counted. */
  reason?: string;
  inputs?: ReturnType<KernelTrial['describe']>;
  /** The trials in which both versions ran to their end. */
  trials: number;
  /** The instructions of the second version and its callees, and how many of them a wave came to. */
  instructions: number;
  reached: number;
  /** Summed over the same trials. */
  counts?: { before: Counts; after: Counts };
  /** Why an equal kernel has no counts. */
  uncounted?: string;
}

export interface KernelEffort {
  readonly seed: number;
  /** Trials go on past the least while they reach new lines. */
  readonly leastTrials: number;
  /** Floats need only be close. */
  readonly tolerant?: boolean | undefined;
}

interface Agreement {
  readonly trial: KernelTrial;
  /** How often each version ran each of its lines. */
  readonly hits: [Uint32Array, Uint32Array];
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

const strays = ({ memory: { stray } }: KernelRun): boolean => (stray.load ?? stray.store) !== undefined;

/** The hardware gives 0 for a load out of bounds, so one whose result is not used does no harm. */
function strayStoreOf(expected: KernelRun, { memory: { stray } }: KernelRun): string | undefined {
  const isNew = stray.store && !expected.memory.stray.store;
  return isNew
    ? `after, it writes ${describeAddress(stray.store as Address)}, which its descriptor does not ask for`
    : undefined;
}

/** Synthetic inputs can break what a kernel assumes, and a compiler may then do as it likes. */
function excuseOf(first: Runner, { grid, contents, garbage }: KernelTrial, expected: KernelRun): string | Leeway {
  if (expected.doubt) return expected.doubt;
  if (strays(expected)) return 'it indexes scratch memory or LDS out of bounds';
  const watched = new WatchedMemory(first.kernel, contents, garbage);
  first.run(grid, watched, { mostSteps: 2 * expected.steps, garbage });
  if (watched.hasRace) return 'its lanes race with each other';
  // In real code an undefined register holds some earlier value, whose bits the garbage need not match.
  // So a word that changes with the garbage may differ in every bit.
  return (word, variants, address) =>
    variants.some((variant) => variant !== word) ? -1 : address ? watched.contestedBits(address) : 0;
}

const runOn = (runner: Runner, { grid, contents }: KernelTrial, setup: RunSetup): KernelRun =>
  runner.run(grid, new KernelMemory(runner.kernel, contents, setup.garbage), setup);

/** The instructions of the functions that the runs entered, and how many of those they came to. */
function coverageOf({ listing }: Kernel, reached: Uint8Array): Pick<KernelComparison, 'instructions' | 'reached'> {
  const marks = listing.functions
    .filter(({ start }) => reached[start])
    .flatMap(({ start, end }) =>
      listing.lines.slice(start, end).flatMap((line, at) => (unitOf(line) ? (reached[start + at] as number) : [])),
    );
  return { instructions: marks.length, reached: marks.filter(Boolean).length };
}

/** The trial that has come to the most lines. */
const widestOf = (agreed: readonly Agreement[]): KernelTrial | undefined =>
  agreed
    .map(({ trial, hits: [hits] }) => ({ trial, lines: hits.filter(Boolean).length }))
    .sort((a, b) => b.lines - a.lines)[0]?.trial;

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
  const agreed: Agreement[] = [];
  const outcome = (verdict: Verdict): KernelComparison => ({
    verdict,
    trials: agreed.length,
    ...coverageOf(after, reached),
  });
  let testsAgree = true;
  const stepsPerRun = STEPS_PER_RUN + 8 * own.length;
  let [isTelling, spent, lastGain] = [false, 0, 0];

  const checker: Checker<KernelTrial, KernelRun> = {
    trial(index) {
      const budget =
        stepsPerRun * RUNS_PER_KERNEL * (isTelling ? Math.max(1, leastTrials / MOST_IDLE_TRIALS) : PATIENCE);
      const isIdle = isTelling && index >= leastTrials && index - lastGain >= MOST_IDLE_TRIALS;
      if (index >= Math.max(MOST_TRIALS, leastTrials) || spent > budget || isIdle) return undefined;
      for (const { code } of [first, second])
        code.tested = isTelling || index < MOST_IDLE_TRIALS ? undefined : new Set();
      return new KernelTrial(index, seed, before, usesBarriers);
    },
    runFirst(trial) {
      const mostSteps = !isTelling && spent > 4 * stepsPerRun ? PATIENCE * stepsPerRun : stepsPerRun;
      try {
        return runOn(first, trial, { mostSteps, garbage: trial.garbage });
      } finally {
        spent += first.steps;
      }
    },
    runSecond: (trial, { steps }) =>
      runOn(second, trial, { mostSteps: 8 * steps + stepsPerRun, garbage: trial.garbage }),
    rerun(trial, { steps }, garbage) {
      const run = runOn(first, trial, { mostSteps: 2 * steps, garbage, spoilsUndefined: true });
      if (strays(run)) throw new Stopped('it strays');
      return run;
    },
    faultOf: strayStoreOf,
    excuse(trial, expected) {
      spent += 4 * expected.steps;
      return excuseOf(first, trial, expected);
    },
    agreed(trial, expected, { hits }) {
      agreed.push({ trial, hits: [expected.hits, hits] });
      isTelling ||= !hasOutput || expected.memory.written.size + expected.effects.length > 0;
      for (let line = 0; line < hits.length; line++)
        if (hits[line] && !reached[line]) [reached[line], lastGain] = [1, trial.index];
      if (isTelling || !first.code.tested?.size) return;
      // A search writes only on a hit, which no random input gives. Its work shows in the values that it tests.
      testsAgree &&= isDeepStrictEqual(first.code.tested, second.code.tested);
      const covered = coverageOf(after, reached);
      isTelling = testsAgree && first.code.tested.size >= LEAST_TESTED && 2 * covered.reached > covered.instructions;
    },
  };
  const loops = new MainLoops(before);
  const counted = (): Agreement[] => {
    const typical = agreed.filter(({ trial }) => trial.isTypical);
    const running = typical.filter(({ trial, hits }) => loops.areRunBy(trial.grid, hits[0]));
    return loops.exist || typical.length > 0 ? running : agreed;
  };
  const mostLongSteps = PATIENCE * stepsPerRun;
  const longer: typeof checker = {
    ...checker,
    trial(index) {
      const shape = LONG_SHAPES[index];
      const isDone = counted().length > 0 || (index > 0 && first.steps > mostLongSteps);
      return shape && !isDone ? new KernelTrial(MOST_TRIALS + index, seed, before, usesBarriers, shape) : undefined;
    },
    runFirst: (trial) => runOn(first, trial, { mostSteps: mostLongSteps, garbage: trial.garbage }),
  };
  const onFloats: typeof checker = {
    ...longer,
    trial: (index) => widestOf(agreed)?.onFloats()[index],
    agreed() {},
  };
  let ending = runTrials(checker, tolerant);
  for (const further of [longer, onFloats]) if (isTelling && !ending.verdict) ending = runTrials(further, tolerant);
  const { verdict, reason, trial } = ending;
  if (verdict) return { ...outcome(verdict), reason, ...(trial && { inputs: trial.describe() }) };
  if (!isTelling)
    return {
      ...outcome('inconclusive'),
      reason:
        agreed.length > 0 ? `no input made it write or return anything${reason && `; on some, ${reason}`}` : reason,
    };
  const runs = counted().map(({ hits }) => hits);
  if (runs.length === 0) return { ...outcome('equal'), uncounted: UNCOUNTED };
  const counts = { before: first.count(runs.map(([hits]) => hits)), after: second.count(runs.map(([, hits]) => hits)) };
  return { ...outcome('equal'), counts };
}
