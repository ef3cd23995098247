/** Compares two versions of some code, each in any format, in the interpreter. */

import { compareKernels, type KernelComparison, NOT_RUN } from '../check/final/compare.js';
import { compare, USUAL_EFFORT } from '../check/mir/compare.js';
import type { MachineFunction } from '../core/ir/function.js';
import { kernelsOf } from '../formats/assembly/kernel.js';
import type { Listing } from '../formats/assembly/listing.js';
import type { OptimizeRequest, Verification } from './contract.js';
import { readInput } from './input.js';
import { readLocatedDag } from './optimize-dag.js';
import { settingsOf } from './settings.js';

export function readForComparison(request: OptimizeRequest): MachineFunction[] {
  const settings = settingsOf(request);
  const input = readInput(request, settings);
  return 'dag' in input
    ? [readLocatedDag(input, settings).fn]
    : input.documents.functions.map((document) => input.read(document).fn);
}

interface Effort {
  readonly seed?: number | undefined;
  readonly trials?: number | undefined;
  readonly tolerant?: boolean | undefined;
}

/** Functions are paired by name, unless each side has just one. */
export function compareVersions(
  before: readonly MachineFunction[],
  after: readonly MachineFunction[],
  { seed = USUAL_EFFORT.seed, trials = USUAL_EFFORT.leastTrials, tolerant }: Effort = {},
): Verification[] {
  const effort = {
    ...USUAL_EFFORT,
    seed,
    tolerant,
    leastTrials: trials,
    mostTrials: Math.max(USUAL_EFFORT.mostTrials, 2 * trials),
  };
  const onlyName = before.length === 1 && after.length === 1 ? before[0]?.name : undefined;
  const [firsts, seconds] = [before, after].map((side) => new Map(side.map((fn) => [onlyName ?? fn.name, fn])));
  return [...new Set([...(firsts?.keys() ?? []), ...(seconds?.keys() ?? [])])].map((name) => {
    const [first, second] = [firsts?.get(name), seconds?.get(name)];
    if (first && second) return { function: name, ...compare(first, second, effort) };
    return {
      function: name,
      verdict: 'different',
      reason: `only the ${first ? 'first' : 'second'} version has it`,
      trials: 0,
      rewritten: 0,
      executed: 0,
    };
  });
}

export type ListingVerification = KernelComparison & { function: string };

type Kernels = ReturnType<typeof kernelsOf>;

const LEAST_KERNEL_TRIALS = 11;

/** Kernels are paired by name, unless each side has just one. A function that kernels call is checked through them. */
export function compareKernelSets(
  firsts: Kernels,
  seconds: Kernels,
  { seed = USUAL_EFFORT.seed, trials = LEAST_KERNEL_TRIALS, tolerant }: Effort = {},
): ListingVerification[] {
  const names =
    firsts.size === 1 && seconds.size === 1 ? [...firsts.keys()] : [...new Set([...firsts.keys(), ...seconds.keys()])];
  return names.map((name): ListingVerification => {
    const [first, second] = [
      firsts.get(name),
      seconds.get(name) ?? (names.length === 1 ? [...seconds.values()][0] : undefined),
    ];
    if (first && second)
      return { function: name, ...compareKernels(first, second, { seed, leastTrials: trials, tolerant }) };
    return {
      function: name,
      verdict: 'different',
      reason: `only the ${first ? 'first' : 'second'} version has it`,
      ...NOT_RUN,
    };
  });
}

export const compareListings = (before: Listing, after: Listing, effort?: Effort): ListingVerification[] =>
  compareKernelSets(kernelsOf(before), kernelsOf(after), effort);
