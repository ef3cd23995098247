/** Finds proved rules for a shape. */

import { constant, type Expression, isSame, type Variable } from '../../dist/core/semantics/operation.js';
import type { Rule } from '../../dist/opt/match/rule.js';
import type { Solver } from '../prove/solver.js';
import { Examples } from './examples.js';
import { generalize } from './generalize.js';
import type { Instance, Shape } from './harvest.js';
import { search } from './search.js';

const MOST_INSTANCES = 3;
/** An instance that is less of its shape than this is not worth a search. */
const LEAST_PART = 0.05;
const MOST_CANDIDATES = 3;

export interface Mined {
  readonly rule: Rule;
  /** The instructions that it saves. */
  readonly saves: number;
  /** The part of the shape's occurrences that it applies to. */
  readonly part: number;
}

/** Whether the instance has the constants that the rule names. */
function hasConstants(general: Expression, special: Expression, instance: Instance): boolean {
  if (general.kind === 'node' && special.kind === 'node')
    return general.args.every((arg, index) => hasConstants(arg, special.args[index] as Expression, instance));
  const value = instance.constants.get(general as Variable);
  return special.kind !== 'constant' || value === undefined || isSame(special, constant(value, 32));
}

function appliesTo({ from, when }: Rule, shape: Shape, instance: Instance): boolean {
  if (!hasConstants(shape.pattern, from, instance)) return false;
  const examples = new Examples(shape, instance);
  return when.every((guard) => guard.kind !== 'provably' || examples.valuesOf(guard.condition).every(Boolean));
}

async function ruleFor(shape: Shape, instance: Instance, solver: Solver): Promise<Omit<Mined, 'part'> | undefined> {
  const examples = new Examples(shape, instance);
  let tried = 0;
  for (const { expression, instructions } of search(shape, examples, instance.target)) {
    const rule = await generalize(shape, instance, examples, expression, solver);
    if (rule) return { rule, saves: shape.instructions - instructions };
    if (++tried === MOST_CANDIDATES) break;
  }
  return undefined;
}

export const commonestInstances = ({ instances }: Shape): Instance[] =>
  [...instances.values()].sort((a, b) => b.share - a.share);

export async function mine(shape: Shape, solver: Solver): Promise<Mined[]> {
  const sumOf = (instances: Instance[]): number => instances.reduce((sum, { share }) => sum + share, 0);
  let left = commonestInstances(shape);
  const total = sumOf(left);
  const mined: Mined[] = [];
  for (const instance of left.slice(0, MOST_INSTANCES)) {
    const isWanted = left.includes(instance) && (instance === left[0] || instance.share >= LEAST_PART * total);
    const found = isWanted ? await ruleFor(shape, instance, solver) : undefined;
    if (!found) continue;
    const covered = left.filter((each) => appliesTo(found.rule, shape, each));
    left = left.filter((each) => !covered.includes(each));
    mined.push({ ...found, part: sumOf(covered) / total });
  }
  return mined;
}
