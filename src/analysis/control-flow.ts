/** Successors, reverse post-order, dominators and loops, stored on the blocks. Nothing here recurses. */
import type { Block } from '../ir/block.js';
import type { MachineFunction } from '../ir/function.js';
import { blockNumber } from '../ir/operand.js';

export const fallsThrough = (block: Block): boolean => !block.terminators().at(-1)?.opcode.has('barrier');

/** As llc infers them when the text lists none: the blocks that instructions name, and the next one. */
function inferredSuccessors(block: Block, next: Block | undefined): number[] {
  const named = block.instructions().flatMap(({ opcode, operands }) => (opcode.isPhi ? [] : operands.map(blockNumber)));
  return next && fallsThrough(block) ? [...named, next.number] : named;
}

function linkBlocks({ blocks }: MachineFunction): void {
  const byNumber = new Map(blocks.map((block) => [block.number, block]));
  for (const block of blocks) {
    block.predecessors = [];
    block.order = -1;
    block.dominator = block.loop = undefined;
    block.loopDepth = 0;
  }
  blocks.forEach((block, index) => {
    const numbers = block.listedSuccessors?.map(({ number }) => number) ?? inferredSuccessors(block, blocks[index + 1]);
    block.successors = [...new Set(numbers)].flatMap((number) => byNumber.get(number) ?? []);
    for (const successor of block.successors) successor.predecessors.push(block);
  });
}

function reversePostOrder(entry: Block): Block[] {
  const finished: Block[] = [];
  const seen = new Set([entry]);
  const stack = [{ block: entry, left: entry.successors.length }];
  for (let top = stack.at(-1); top; top = stack.at(-1)) {
    const successor = top.block.successors[--top.left];
    if (!successor) {
      finished.push(top.block);
      stack.pop();
    } else if (!seen.has(successor)) {
      seen.add(successor);
      stack.push({ block: successor, left: successor.successors.length });
    }
  }
  return finished.reverse();
}

export function commonDominator(first: Block, second: Block): Block {
  let [a, b] = [first, second];
  while (a !== b) {
    if (a.order > b.order) a = a.dominator as Block;
    else b = b.dominator as Block;
  }
  return a;
}

/** The iterative method of Cooper, Harvey and Kennedy. */
function findDominators(order: Block[]): void {
  const [entry] = order;
  // Latest first: each walk up the tree then continues where the last one stopped.
  for (const block of order) block.predecessors.sort((a, b) => b.order - a.order);
  for (let isSettled = false; !isSettled; ) {
    isSettled = true;
    for (const block of order.slice(1)) {
      const known = block.predecessors.filter((each) => each === entry || each.dominator);
      const dominator = known.reduce(commonDominator);
      isSettled &&= dominator === block.dominator;
      block.dominator = dominator;
    }
  }
  const sizes = order.map(() => 1);
  for (const { dominator, order: position } of order.toReversed())
    if (dominator) sizes[dominator.order] = (sizes[dominator.order] as number) + (sizes[position] as number);
  // While the tree is numbered, `treeEnd` is the next free number under a block.
  for (const block of order) {
    block.treeStart = block.dominator?.treeEnd ?? 0;
    block.treeEnd = block.treeStart + 1;
    if (block.dominator) block.dominator.treeEnd += sizes[block.order] as number;
  }
}

export function dominates(a: Block, b: Block): boolean {
  return a.order >= 0 && b.order >= 0 && a.treeStart <= b.treeStart && b.treeStart < a.treeEnd;
}

/** Inner loops are found first; an outer loop then steps over each from its header. */
function findLoops(order: Block[]): void {
  const outer = new Map<Block, Block>();
  const outermost = new Map<Block, Block>();
  const representative = (block: Block): Block => {
    let top = block;
    for (let above = outermost.get(top); above; above = outermost.get(top)) top = above;
    for (let each = block; each !== top; ) {
      const above = outermost.get(each) as Block;
      outermost.set(each, top);
      each = above;
    }
    return top;
  };
  for (const header of order.toReversed()) {
    const pending = header.predecessors.filter((each) => dominates(header, each));
    if (pending.length) header.loop = header;
    for (let reached = pending.pop(); reached; reached = pending.pop()) {
      const block = representative(reached);
      if (block === header || block.order < 0) continue;
      if (block.loop) outer.set(block, header);
      else block.loop = header;
      outermost.set(block, header);
      for (const predecessor of block.predecessors) pending.push(predecessor);
    }
  }
  for (const block of order)
    block.loopDepth = block.loop === block ? (outer.get(block)?.loopDepth ?? 0) + 1 : (block.loop?.loopDepth ?? 0);
}

/** Returns the reachable blocks in reverse post-order. */
export function analyzeControlFlow(fn: MachineFunction): Block[] {
  linkBlocks(fn);
  const order = fn.blocks[0] ? reversePostOrder(fn.blocks[0]) : [];
  order.forEach((block, position) => {
    block.order = position;
  });
  findDominators(order);
  findLoops(order);
  return order;
}
