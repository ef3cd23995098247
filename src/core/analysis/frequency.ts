import type { Block } from '../ir/graph.js';
import { endsIn } from './control-flow.js';

/** The editor, the judge and the model of time all take a loop to run so many times. */
export const LOOP_TRIPS = 8;
/** Loops further in add no weight. */
export const DEEPEST_LOOP = 3;
/** A wave skips an arm of a divergent branch only if none of its lanes wants it. */
const DIVERGENT_ARM = 0.75;
const LOOP_WEIGHTS = Array.from({ length: DEEPEST_LOOP + 1 }, (_, depth) => Math.round(LOOP_TRIPS ** depth));

/** How many times the loops around a block make it run. */
export const weightAt = (depth: number): number => LOOP_WEIGHTS[Math.min(depth, DEEPEST_LOOP)] as number;
export const loopWeight = ({ loopDepth }: Block): number => weightAt(loopDepth);

function probabilityOf(from: Block, to: Block): number {
  if (from.listedSuccessors?.length === 1) return 1;
  if (endsIn(from, 'if') || endsIn(from, 'else')) return to.predecessors.length === 1 ? DIVERGENT_ARM : 1;
  let own: number | undefined;
  let sum = 0;
  for (const { number, probability } of from.listedSuccessors ?? []) {
    const weight = Number(probability);
    if (number === to.number) own ??= weight;
    sum += weight;
  }
  return own ? own / sum : 1 / from.successors.length;
}

/** How often a wave runs each block, by position in `order`. */
export function blockFrequencies(order: readonly Block[]): number[] {
  const frequencies: number[] = [];
  for (const block of order) {
    let arriving = 0;
    for (const from of block.predecessors)
      if (from.order >= 0 && from.order < block.order)
        arriving +=
          (frequencies[from.order] as number) * (from.loopDepth > block.loopDepth ? 1 : probabilityOf(from, block));
    frequencies.push(block.dominator ? Math.min(arriving, frequencies[block.dominator.order] as number) : 1);
  }
  return frequencies.map((frequency, position) => frequency * loopWeight(order[position] as Block));
}
