/** Chains of blocks that a wave runs all or none of, with nothing but small branches between them. */
import type { Block } from '../ir/graph.js';

const MOST_SIDE_BLOCKS = 6;

/** The first block in which all paths from this one meet, if they form no loop and no other path joins them. */
export function meetingAfter(start: Block, order: readonly Block[]): Block | undefined {
  let furthest = start.order;
  for (let position = start.order; position <= start.order + MOST_SIDE_BLOCKS + 1; position++) {
    const block = order[position];
    if (!block) return undefined;
    if (block !== start) {
      if (block.predecessors.some((each) => each.order < start.order || each.order >= position)) return undefined;
      if (position === furthest) return block;
    }
    if (block.successors.length === 0 || block.successors.some((each) => each.order <= position)) return undefined;
    furthest = Math.max(furthest, ...block.successors.map((each) => each.order));
  }
  return undefined;
}
