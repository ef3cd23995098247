/** Successors, reverse post-order, dominators and loops, stored on the blocks. Nothing here recurses. */
import type { Block, Successor } from '../ir/block.js';
import type { MachineFunction } from '../ir/function.js';
import { blockNumber } from '../ir/operand.js';

const UNSEEN = -1;

export const fallsThrough = (block: Block): boolean => !block.terminators().at(-1)?.opcode.is.barrier;

/** As llc infers them when the text lists none: the blocks that instructions name, and the next one. */
function inferredSuccessors(block: Block, next: Block | undefined): Successor[] {
  const found: Successor[] = [];
  for (let each = block.first; each; each = each.next)
    for (let index = 0; index < each.operands.length && !each.opcode.isPhi && !each.opcode.isRemark; index++) {
      const number = blockNumber(each.operands[index]);
      if (number >= 0) found.push({ number, probability: '' });
    }
  if (next && fallsThrough(block)) found.push({ number: next.number, probability: '' });
  return found;
}

function linkBlocks({ blocks }: MachineFunction, byNumber: ReadonlyMap<number, Block>): void {
  for (const block of blocks) {
    block.predecessors = [];
    block.order = UNSEEN;
    block.dominator = block.loop = undefined;
    block.loopDepth = 0;
  }
  for (let index = 0; index < blocks.length; index++) {
    const block = blocks[index] as Block;
    block.successors = [];
    for (const { number } of block.listedSuccessors ?? inferredSuccessors(block, blocks[index + 1])) {
      const successor = byNumber.get(number);
      if (!successor || successor.predecessors.at(-1) === block) continue;
      block.successors.push(successor);
      successor.predecessors.push(block);
    }
  }
}

/** Sets each reachable block's `order`, which meanwhile counts the successors that are left to visit. */
function reversePostOrder(entry: Block): Block[] {
  const finished: Block[] = [];
  const stack = [entry];
  entry.order = entry.successors.length;
  while (stack.length > 0) {
    const top = stack[stack.length - 1] as Block;
    const successor = top.order > 0 ? (top.successors[--top.order] as Block) : undefined;
    if (!successor) finished.push(stack.pop() as Block);
    else if (successor.order === UNSEEN) {
      successor.order = successor.successors.length;
      stack.push(successor);
    }
  }
  finished.reverse();
  for (let position = 0; position < finished.length; position++) (finished[position] as Block).order = position;
  return finished;
}

export function commonDominator(first: Block, second: Block): Block {
  let a = first;
  let b = second;
  while (a !== b) {
    if (a.order > b.order) a = a.dominator as Block;
    else b = b.dominator as Block;
  }
  return a;
}

function sortLatestFirst(blocks: Block[]): void {
  if (blocks.length > 2) blocks.sort((a, b) => b.order - a.order);
  else if (blocks.length === 2 && (blocks[0] as Block).order < (blocks[1] as Block).order) blocks.reverse();
}

/** Whether an edge leads back to the block, from itself or from later in the order. Its predecessors are sorted. */
export const hasRetreatingEdge = ({ predecessors, order }: Block): boolean =>
  predecessors.length > 0 && (predecessors[0] as Block).order >= order;

/** The iterative method of Cooper, Harvey and Kennedy. */
function findDominators(order: Block[]): void {
  const entry = order[0];
  // Latest first: each walk up the tree then continues where the last one stopped.
  for (const { predecessors } of order) sortLatestFirst(predecessors);
  for (let isSettled = false; !isSettled; ) {
    isSettled = true;
    for (let position = 1; position < order.length; position++) {
      const block = order[position] as Block;
      let dominator: Block | undefined;
      for (const each of block.predecessors)
        if (each === entry || each.dominator) dominator = dominator ? commonDominator(dominator, each) : each;
      isSettled &&= dominator === block.dominator;
      block.dominator = dominator;
    }
  }
  const sizes = order.map(() => 1);
  for (let position = order.length - 1; position > 0; position--)
    (sizes[((order[position] as Block).dominator as Block).order] as number) += sizes[position] as number;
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
  for (const header of order.filter(hasRetreatingEdge).reverse()) {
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
export function analyzeControlFlow(fn: MachineFunction, byNumber: ReadonlyMap<number, Block>): Block[] {
  linkBlocks(fn, byNumber);
  const order = fn.blocks[0] ? reversePostOrder(fn.blocks[0]) : [];
  findDominators(order);
  findLoops(order);
  return order;
}
