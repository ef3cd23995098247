/** Runs two versions of some code on one trial after another, until they differ or the checker has seen enough. */
import { difference, GARBAGE, type Leeway, shapeOf } from './difference.js';
import { type Run, Stopped, Unsupported } from './wave.js';

export type Verdict = 'equal' | 'different' | 'inconclusive';

/** What differs between MIR and final code. Its runs throw `Stopped` if they do not come to their end. */
export interface Checker<Trial, Result extends Run> {
  /** Undefined once there have been enough. */
  trial(index: number): Trial | undefined;
  runFirst(trial: Trial): Result;
  runSecond(trial: Trial, expected: Result): Result;
  /** The first version again, with other bits in whatever is undefined. */
  rerun(trial: Trial, expected: Result, garbage: number): Result;
  /** A fault of the second run that its results do not show. */
  faultOf?(expected: Result, actual: Result): string | undefined;
  /** After an apparent difference: why the first version leaves its result open, or else which bits it leaves open. */
  excuse(trial: Trial, expected: Result): string | Leeway;
  agreed(trial: Trial, expected: Result, actual: Result): void;
}

/** Without a verdict, no trial differed, and `reason` tells why the last one that did not count did not. */
export interface Ending<Trial> {
  readonly verdict?: Verdict;
  readonly reason: string;
  readonly trial?: Trial;
}

export function orStopped<Result>(work: () => Result): Result | Stopped {
  try {
    return work();
  } catch (error) {
    if (error instanceof Stopped) return error;
    throw error;
  }
}

/** Where floats need only be close, there are no edge values, which one rounding more can turn into anything. */
export function runTrials<Trial extends { readonly isTame: boolean }, Result extends Run>(
  checker: Checker<Trial, Result>,
  tolerant = false,
): Ending<Trial> {
  const faultOf = (expected: Result, actual: Result | Stopped, others: Result[] = [], leeway?: Leeway) =>
    actual instanceof Stopped
      ? `it ends before, and after ${actual.message.replace(/^no run ended.*/, 'it does not')}`
      : (checker.faultOf?.(expected, actual) ?? difference(expected, actual, others, { tolerant, leeway }));

  function examine(trial: Trial, expected: Result, actual: Result | Stopped): { fault?: string; excuse?: string } {
    const leeway = checker.excuse(trial, expected);
    if (typeof leeway === 'string') return { excuse: leeway };
    const others: Result[] = [];
    for (const garbage of GARBAGE) {
      const other = orStopped(() => checker.rerun(trial, expected, garbage));
      if (other instanceof Stopped || shapeOf(other) !== shapeOf(expected))
        return { excuse: 'what it does depends on undefined values' };
      others.push(other);
    }
    return { fault: faultOf(expected, actual, others, leeway) };
  }

  let reason = '';
  for (let index = 0; ; index++) {
    const trial = checker.trial(index);
    if (!trial) return { reason };
    if (tolerant && !trial.isTame) continue;
    const expected = orStopped(() => checker.runFirst(trial));
    if (expected instanceof Stopped) {
      reason = expected.message;
      continue;
    }
    const actual = orStopped(() => checker.runSecond(trial, expected));
    // The versions part ways at a line that only the second cannot run, so nothing is known of that path.
    if (actual instanceof Unsupported) return { verdict: 'inconclusive', reason: actual.message };
    const { fault, excuse } = faultOf(expected, actual) ? examine(trial, expected, actual) : {};
    if (fault) return { verdict: 'different', reason: fault, trial };
    if (excuse) reason = excuse;
    else checker.agreed(trial, expected, actual as Result);
  }
}
