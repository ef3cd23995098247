/** Compares what two versions of a function do, on seeded inputs. */

import type { MachineFunction } from '../../core/ir/function.js';
import type { Block, Instruction } from '../../core/ir/graph.js';
import { erratumOf } from '../../core/isa/errata.js';
import { freeBits } from '../machine/difference.js';
import { addedErratum, type FaultyPlace } from '../machine/errata.js';
import { mix } from '../machine/random.js';
import { type Checker, orStopped, runTrials, type Verdict } from '../machine/trial-loop.js';
import { type Run, Stopped } from '../machine/wave.js';
import { Interpreter } from './interpreter.js';
import { Trial } from './trials.js';

export interface Comparison {
  verdict: Verdict;
  /** What differed, or why no trial counted. */
  reason?: string;
  inputs?: ReturnType<Trial['describe']>;
  /** The trials in which both versions ran to their end. */
  trials: number;
  /** The instructions that only one version has, and how many of them ran. */
  rewritten: number;
  executed: number;
}

export interface Effort {
  readonly seed: number;
  /** Trials go on past the least until every rewritten instruction has run. */
  readonly leastTrials: number;
  readonly mostTrials: number;
  /** They end sooner after this many in a row have run nothing new. */
  readonly mostIdleTrials: number;
  readonly mostSteps: number;
  /** For all trials together. */
  readonly mostStops: number;
  /** Floats need only be close. */
  readonly tolerant?: boolean | undefined;
}

export const USUAL_EFFORT: Effort = {
  seed: 1,
  leastTrials: 21,
  mostTrials: 280,
  mostIdleTrials: 56,
  mostSteps: 20_000,
  mostStops: 8,
};

function signature({ opcode, operands, flags }: Instruction): string {
  const parts = operands.map((operand) => {
    if (operand.kind === 'virtual') return `%${operand.value.name}.${operand.subregister?.name}`;
    return operand.kind === 'physical' ? operand.name : operand.kind === 'symbol' ? operand.text : operand.value;
  });
  return `${opcode.name} ${flags} ${parts}`;
}

function onlyIn(fn: MachineFunction, other: MachineFunction): Set<Instruction> {
  const known = new Set(other.instructions().map(signature));
  return new Set(fn.instructions().filter((instruction) => !known.has(signature(instruction))));
}

/** The deepest pattern of a rule that asks for a flag, counting the copies between its instructions. */
const DEEPEST_PROMISE = 3;

/** A rewrite may rest on the flags of what it erased, and on those of a source that stays for another reader. */
function withSources(erased: ReadonlySet<Instruction>): Set<Instruction> {
  const all = new Set(erased);
  for (let depth = 0; depth < DEEPEST_PROMISE; depth++)
    for (const { operands } of [...all])
      for (const operand of operands)
        if (operand.kind === 'virtual' && operand.value.definition) all.add(operand.value.definition);
  return all;
}

const errataOf = (fn: MachineFunction): FaultyPlace[] =>
  fn.instructions().flatMap((instruction) => {
    const erratum = erratumOf(instruction, fn.target);
    return erratum ? { erratum, place: `${instruction.opcode.name} of bb.${instruction.block?.number}` } : [];
  });

export function compare(before: MachineFunction, after: MachineFunction, effort: Effort = USUAL_EFFORT): Comparison {
  const [erased, added] = [onlyIn(before, after), onlyIn(after, before)];
  const result: Comparison = { verdict: 'inconclusive', trials: 0, rewritten: erased.size + added.size, executed: 0 };
  if (before.target.waveSize !== after.target.waveSize) return { ...result, reason: 'the wave sizes differ' };
  const erratum = addedErratum(errataOf(before), errataOf(after));
  if (erratum) return { ...result, verdict: 'different', reason: erratum };
  const watched = withSources(erased);
  const interpreters = orStopped(() => [new Interpreter(before, (each) => watched.has(each)), new Interpreter(after)]);
  if (interpreters instanceof Stopped) return { ...result, reason: interpreters.message };
  const [first, second] = interpreters as [Interpreter, Interpreter];
  const hints = Trial.hintsFor(first);
  const mostSteps = effort.mostSteps + 4 * before.values.length;
  const executed = new Set<Instruction>();
  const reached = new Set<Block>();
  const pioneers: Trial[] = [];
  let unfinished = 0;

  const checker: Checker<Trial, Run> = {
    trial(index) {
      const isIdle = index - (pioneers.at(-1)?.index ?? 0) >= effort.mostIdleTrials;
      const isCovered = result.trials >= effort.leastTrials && executed.size === result.rewritten;
      if (index >= effort.mostTrials || unfinished >= effort.mostStops || isIdle || isCovered) return undefined;
      // Past the first round, most trials vary one that reached new code, and so keep what got it that far.
      const isVariant = index >= effort.leastTrials && index % 3 > 0;
      const parent = isVariant ? pioneers.at(-1 - (mix(index, 0) % Math.min(pioneers.length, 8))) : undefined;
      return new Trial(index, effort.seed, before, hints, parent);
    },
    runFirst(trial) {
      unfinished++;
      const run = first.run(trial.inputs(), mostSteps);
      unfinished--;
      return run;
    },
    // Selection makes several instructions of one, but a version that needs this many more does not end.
    runSecond: (trial) => second.run(trial.inputs(), 8 * mostSteps + 4 * after.values.length),
    rerun: (trial, _, garbage) => first.run(trial.inputs(), mostSteps, garbage),
    excuse: (_, { brokePromise }) => (brokePromise ? 'the inputs break what its flags promise' : freeBits),
    agreed(trial) {
      const known = reached.size + executed.size;
      for (const instruction of erased) if (first.hasRun(instruction.block)) executed.add(instruction);
      for (const instruction of added) if (second.hasRun(instruction.block)) executed.add(instruction);
      for (const block of before.blocks) if (first.hasRun(block)) reached.add(block);
      if (reached.size + executed.size > known) pioneers.push(trial);
      result.trials++;
      result.executed = executed.size;
    },
  };
  const { verdict, reason, trial } = runTrials(checker, effort.tolerant);
  if (trial) return { ...result, verdict: 'different', reason, inputs: trial.describe() };
  if (verdict || result.trials === 0) return { ...result, reason };
  return result.rewritten > 0 && executed.size === 0
    ? { ...result, reason: 'no input reached a rewritten instruction' }
    : { ...result, verdict: 'equal' };
}
