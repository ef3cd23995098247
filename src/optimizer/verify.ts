/** Compares two versions of some code, each in any format, in the interpreter. */
import { compare, USUAL_EFFORT } from '../check/compare.js';
import type { MachineFunction } from '../ir/function.js';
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

/** Functions are paired by name, unless each side has just one. */
export function compareVersions(
  before: readonly MachineFunction[],
  after: readonly MachineFunction[],
  {
    seed = USUAL_EFFORT.seed,
    trials = USUAL_EFFORT.leastTrials,
  }: { seed?: number | undefined; trials?: number | undefined } = {},
): Verification[] {
  const effort = {
    ...USUAL_EFFORT,
    seed,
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
