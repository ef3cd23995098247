/** Finds a listed function's loops from its branches, since not every compiler writes comments on them. */
import type { Loop, Path, Stretch } from '../../core/time/step.js';
import type { ListedFunction, Listing } from './listing.js';

interface Node extends Stretch {
  readonly successors: Node[];
  readonly predecessors: Node[];
  /** When the search entered it and left it. It has left all that it reached from there in between. */
  entered: number;
  left: number;
  /** The head of the innermost loop around it, apart from one that it heads itself. */
  head: Node | undefined;
  /** The head of a loop further out, as a short cut. */
  outer: Node | undefined;
  body: (Stretch | Loop)[] | undefined;
}

/** A branch names its label, and a jump too far for one adds its distance to the program counter. */
const JUMP = /^s_(?:c?branch\w* (\S+)|add_\w+ .*\(([^\s()-]+)-\.Lpost_(?:get|add)pc)/;
const NO_NEXT = /^s_(branch|endpgm|set_?pc|add_pc)/;

function blocksOf({ lines, labels }: Listing, { start, end }: Pick<ListedFunction, 'start' | 'end'>): Node[] {
  const jumps = new Map<number, number>();
  const starts = new Set([0]);
  for (let index = 0; index < end - start; index++) {
    const text = lines[start + index]?.text ?? '';
    if (!text.startsWith('s_')) continue;
    const [, near, far] = JUMP.exec(text) ?? [];
    const to = (labels.get(near ?? far ?? '') ?? end) - start;
    const staysInside = to >= 0 && to < end - start;
    if (staysInside) starts.add(to);
    if (staysInside) jumps.set(index, to);
    if (staysInside || NO_NEXT.test(text)) starts.add(index + 1);
  }
  starts.delete(end - start);
  const sorted = [...starts].sort((a, b) => a - b);
  const blocks = new Map<number, Node>();
  for (const [at, first] of sorted.entries()) {
    const links = { successors: [], predecessors: [], head: undefined, outer: undefined, body: undefined };
    blocks.set(first, { start: first, end: sorted[at + 1] ?? end - start, entered: 0, left: 0, ...links });
  }
  for (const block of blocks.values()) {
    const fallsThrough = !NO_NEXT.test(lines[start + block.end - 1]?.text ?? '');
    for (const next of [blocks.get(fallsThrough ? block.end : -1), blocks.get(jumps.get(block.end - 1) ?? -1)]) {
      if (next) block.successors.push(next);
      next?.predecessors.push(block);
    }
  }
  return [...blocks.values()];
}

/** A depth-first search that takes the last block first, so that its reverse keeps to the listing where it can. */
function inRunningOrder(blocks: readonly Node[]): Node[] {
  const searches: Node[][] = [];
  let time = 0;
  for (const root of blocks) {
    const left: Node[] = [];
    const stack = root.entered ? [] : [root];
    for (let block = stack.at(-1); block; block = stack.at(-1)) {
      block.entered ||= ++time;
      const [next] = block.successors.filter(({ entered }) => !entered).sort((a, b) => b.start - a.start);
      if (next) stack.push(next);
      else {
        block.left = ++time;
        left.push(stack.pop() as Node);
      }
    }
    searches.push(left.reverse());
  }
  return searches.flat();
}

function outermost(block: Node): Node {
  let top = block;
  while (top.outer) top = top.outer;
  for (let inner = block; inner.outer; ) [inner.outer, inner] = [top, inner.outer];
  return top;
}

/** Inner loops first. A loop has the blocks that the search reached from its head and that lead back to it. */
function markLoops(order: readonly Node[]): void {
  for (const head of [...order].sort((a, b) => b.entered - a.entered)) {
    const isBelow = ({ entered, left }: Node): boolean => entered >= head.entered && left <= head.left;
    const pending = head.predecessors.filter(isBelow);
    if (pending.length > 0) head.body = [];
    for (let next = pending.pop(); next; next = pending.pop()) {
      const block = outermost(next);
      if (block === head) continue;
      block.head = head;
      block.outer = head;
      for (const from of block.predecessors) if (isBelow(from)) pending.push(from);
    }
  }
}

/** The model nests no deeper than a few loops, and a walk of the path must not exhaust the stack. */
const MOST_LEVELS = 64;

/** Its stretches count lines from the function's first. */
export function pathOf(listing: Listing, listed: Pick<ListedFunction, 'start' | 'end'>): Path {
  const order = inRunningOrder(blocksOf(listing, listed));
  markLoops(order);
  const path: (Stretch | Loop)[] = [];
  const levels = new Map<Node | undefined, number>();
  for (const block of order) {
    const around = block.head?.body ?? path;
    const level = (levels.get(block.head) ?? 0) + 1;
    if (block.body) {
      levels.set(block, level);
      if (level > MOST_LEVELS) block.body = around;
      else around.push({ body: block.body });
    }
    (block.body ?? around).push({ start: block.start, end: block.end });
  }
  return path;
}
