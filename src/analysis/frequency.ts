import type { Block } from '../ir/block.js';

function probabilityOf(from: Block, to: Block): number {
  // Under a divergent branch, a wave mostly runs both sides.
  if (from.endsIn('SI_IF') || from.endsIn('SI_ELSE')) return 1;
  const weights = from.listedSuccessors?.map(({ probability }) => Number(probability)) ?? [];
  const own = weights[from.listedSuccessors?.findIndex(({ number }) => number === to.number) ?? -1];
  return own ? own / weights.reduce((sum, weight) => sum + weight, 0) : 1 / from.successors.length;
}

/** How likely a wave is to reach each block, by position in `order`. Loops are counted as running once. */
export function blockFrequencies(order: readonly Block[]): number[] {
  const frequencies: number[] = [];
  for (const block of order) {
    const arriving = block.predecessors.reduce((sum, from) => {
      const share = from.loopDepth > block.loopDepth ? 1 : probabilityOf(from, block);
      return sum + (frequencies[from.order] ?? 0) * share;
    }, 0);
    frequencies.push(block.dominator ? Math.min(arriving, frequencies[block.dominator.order] as number) : 1);
  }
  return frequencies;
}
