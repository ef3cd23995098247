/** Successors, reverse post-order, dominators and loops, stored on the blocks. Nothing here recurses. */

import type { MachineFunction } from '../ir/function.js';
import type { Block, Loop, Successor } from '../ir/graph.js';
import { blockNumber } from '../ir/operand.js';
import { roleOf } from '../isa/decode.js';
import type { Role } from '../isa/roles.js';

const UNSEEN = -1;

export const fallsThrough = (block: Block): boolean => !block.terminators().at(-1)?.opcode.is.barrier;

export function endsIn(block: Block, role: Role): boolean {
  for (let each = block.firstTerminator; each; each = each.next) if (roleOf(each) === role) return true;
  return false;
}

/** As llc infers them when the text lists none: the blocks that instructions name, and the next one. */
function inferredSuccessors(block: Block, next: Block | undefined): Successor[] {
  const found: Successor[] = [];
  for (let each = block.first; each; each = each.next)
    for (let index = 0; index < each.operands.length && !each.opcode.isPhi && !each.opcode.isInert; index++) {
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
    block.dominator = block.loop = block.leap = undefined;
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

/** Myers's skew-binary ancestors: two leaps of equal length make one. */
function leapBelow<Tree extends { leap: Tree | undefined; depth: number }>(parent: Tree): Tree {
  const [near, far] = [parent.leap, parent.leap?.leap];
  return near && far && parent.depth - near.depth === near.depth - far.depth ? far : parent;
}

export function commonDominator(first: Block, second: Block): Block {
  let a = first;
  let b = second;
  while (a !== b) {
    if (a.depth < b.depth) b = (b.leap as Block).depth >= a.depth ? (b.leap as Block) : (b.dominator as Block);
    else if (a.depth > b.depth) a = (a.leap as Block).depth >= b.depth ? (a.leap as Block) : (a.dominator as Block);
    else [a, b] = (a.leap === b.leap ? [a.dominator, b.dominator] : [a.leap, b.leap]) as [Block, Block];
  }
  return a;
}

/** The outermost loop around a block whose header comes after a position in the order. */
export function outermostLoopAfter(position: number, block: Block): Loop | undefined {
  let found: Loop | undefined;
  for (let loop = block.loop; loop && loop.header.order > position; ) {
    found = loop;
    loop = loop.leap && loop.leap.header.order > position ? loop.leap : loop.parent;
  }
  return found;
}

/** Whether an edge leads back to the block, from itself or from later in the order. */
export function hasRetreatingEdge({ predecessors, order }: Block): boolean {
  for (const each of predecessors) if (each.order >= order) return true;
  return false;
}

/** `entrances` gives the blocks that stand for a block's predecessors, all of them earlier in the order. */
function buildDominatorTree(order: Block[], entrances: (block: Block) => Block[]): void {
  for (const block of order) {
    let dominator: Block | undefined;
    for (const each of entrances(block))
      if (each.order >= 0 && each.order < block.order) dominator = dominator ? commonDominator(dominator, each) : each;
    block.dominator = dominator;
    block.depth = dominator ? dominator.depth + 1 : 0;
    block.leap = dominator && leapBelow(dominator);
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

/** Forward edges alone give the answer, unless a cycle has a second entrance; each of those takes another round. */
function findDominators(order: Block[]): void {
  const sideEntrances = new Map<Block, Block[]>();
  for (let isSettled = false; !isSettled; ) {
    buildDominatorTree(order, (block) => sideEntrances.get(block) ?? block.predecessors);
    isSettled = true;
    for (const block of order)
      for (const each of block.predecessors) {
        if (each.order < block.order || !block.dominator || dominates(block.dominator, each)) continue;
        sideEntrances.set(block, [
          commonDominator(block.dominator, each),
          ...(sideEntrances.get(block) ?? block.predecessors),
        ]);
        isSettled = false;
      }
  }
}

export function dominates(a: Block, b: Block): boolean {
  return a.order >= 0 && b.order >= 0 && a.treeStart <= b.treeStart && b.treeStart < a.treeEnd;
}

function loopAt(header: Block): Loop {
  const [entrance, ...others] = header.predecessors.filter((each) => each.order >= 0 && !dominates(header, each));
  const preheader = others.length === 0 && entrance?.successors.length === 1 ? entrance : undefined;
  return { header, parent: undefined, leap: undefined, depth: 1, end: header.order, preheader };
}

/** Inner loops are found first; an outer loop then steps over each from its header. */
function findLoops(order: Block[]): void {
  const loops: Loop[] = [];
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
    if (pending.length === 0) continue;
    const loop = loopAt(header);
    header.loop = loop;
    loops.push(loop);
    for (let reached = pending.pop(); reached; reached = pending.pop()) {
      const block = representative(reached);
      if (block === header || block.order < 0) continue;
      loop.end = Math.max(loop.end, block.loop?.end ?? block.order);
      if (block.loop) block.loop.parent = loop;
      else block.loop = loop;
      outermost.set(block, header);
      for (const predecessor of block.predecessors) pending.push(predecessor);
    }
  }
  for (const loop of loops.reverse()) {
    loop.depth = (loop.parent?.depth ?? 0) + 1;
    loop.leap = loop.parent && leapBelow(loop.parent);
  }
}

/** Returns the reachable blocks in reverse post-order. */
export function analyzeControlFlow(fn: MachineFunction, byNumber: ReadonlyMap<number, Block>): Block[] {
  linkBlocks(fn, byNumber);
  const order = fn.blocks[0] ? reversePostOrder(fn.blocks[0]) : [];
  findDominators(order);
  findLoops(order);
  return order;
}
