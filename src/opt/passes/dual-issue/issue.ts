/** How an order of instructions issues: which neighbours llc will pair, and where it will have to wait for a result. */
import { BANK_BITS, delayOf, fitOnBus, safeBankBitsOn, sharesNoSourcePort } from '../../../core/isa/dual.js';
import { type PairErratum, pairErrataOn } from '../../../core/isa/errata.js';
import type { Target } from '../../../core/target/target.js';
import type { Node, Web } from './region.js';

/** Whether they pair, in this order, if their registers lie in the right banks. */
export function mayPair(first: Node, second: Node): boolean {
  const [a, b] = [first.dual, second.dual];
  if (!a || !b || !(a.fitsFirstHalf || b.fitsFirstHalf)) return false;
  return !second.reads.some((web) => first.writes.includes(web)) && fitOnBus(a, b);
}

/** llc makes the earlier instruction the first half if it can be that. */
const hasErratum = (first: Node, second: Node, { matches }: PairErratum): boolean =>
  first.dual?.fitsFirstHalf ? matches(first, second) : matches(second, first);

/** Whether the pair is clear of those errata that are no matter of banks. */
export function isSafePair(first: Node, second: Node, target: Target): boolean {
  for (const erratum of pairErrataOn(target)) if (!erratum.parityAt && hasErratum(first, second, erratum)) return false;
  return true;
}

/** Whether llc might pair the two as they stand, and the hardware get that wrong. */
export const isFaultyPair = (first: Node, second: Node, target: Target): boolean =>
  Boolean(first.dual && second.dual && (first.dual.fitsFirstHalf || second.dual.fitsFirstHalf)) &&
  clashesOf(first, second, false, EVERY_CLASH, target, BANK_BITS) === 0 &&
  pairErrataOn(target).some((erratum) => hasErratum(first, second, erratum));

const maySwap = (node: Node): boolean => Boolean(node.dual?.swapped && node.portAt(1));

/** What a clash of two banks counts. */
export type Weigh = (a: Web, b: Web) => number;

export const EVERY_CLASH: Weigh = () => 1;

function clashesOf(
  a: Node,
  b: Node,
  isCrossed: boolean,
  weigh: Weigh,
  target: Target,
  banks = safeBankBitsOn(target),
): number {
  const ports = a.dual && b.dual && sharesNoSourcePort(a.dual, b.dual, target) ? 1 : BANK_BITS.length;
  let sum = 0;
  for (let position = 0; position < ports; position++) {
    const facing = isCrossed && (position === 1 || position === 2) ? 3 - position : position;
    const [one, other] = [a.portAt(position), b.portAt(facing)];
    if (one && other && !((one.unit ^ other.unit) & (banks[position] as number))) sum += weigh(one, other);
  }
  return sum;
}

/** The least that the two clash, with or without swapping the sources of one. */
export function leastClashes(a: Node, b: Node, weigh: Weigh, target: Target): number {
  const straight = clashesOf(a, b, false, weigh, target);
  return straight && (maySwap(a) || maySwap(b)) ? Math.min(straight, clashesOf(a, b, true, weigh, target)) : straight;
}

/** Counts issues, and knows which results are still under way. */
export class Clock {
  private now = 0;
  private readonly underWay = new Map<Web, { readonly readyAt: number; readonly cost: number }>();

  /** In instructions. */
  costOfWait({ reads, instruction }: Node): number {
    let most = 0;
    for (const web of instruction.opcode.unit === 'valu' ? reads : []) {
      const result = this.underWay.get(web);
      if (result && result.readyAt > this.now) most = Math.max(most, result.cost);
    }
    return most;
  }

  issue(nodes: readonly Node[]): void {
    for (const { reads, writes, instruction } of nodes) {
      for (const web of reads) this.underWay.delete(web);
      if (instruction.opcode.unit !== 'valu') continue;
      const { issues, cost } = delayOf(instruction.opcode);
      for (const web of writes) this.underWay.set(web, { readyAt: this.now + issues, cost });
    }
    this.now++;
  }
}

export interface Issue {
  readonly pairs: readonly (readonly [Node, Node])[];
  /** The nodes whose sources must be swapped for those pairs. */
  readonly swapped: ReadonlySet<Node>;
  readonly cost: number;
}

/** llc pairs each instruction with the next one if it can, from the top. separate.ts keeps it from the faulty pairs. */
export function issueOf(order: readonly Node[], target: Target, { swaps }: { swaps: boolean }): Issue {
  const pairs: [Node, Node][] = [];
  const swapped = new Set<Node>();
  const clock = new Clock();
  let cost = 0;
  for (let at = 0; at < order.length; at++) {
    const [a, b] = [order[at] as Node, order.at(at + 1)];
    const issued = [a];
    if (b && mayPair(a, b) && isSafePair(a, b, target)) {
      const isStraight = clashesOf(a, b, false, EVERY_CLASH, target) === 0;
      if (isStraight || (swaps && leastClashes(a, b, EVERY_CLASH, target) === 0)) {
        if (!isStraight) swapped.add(maySwap(b) ? b : a);
        pairs.push([a, b]);
        issued.push(b);
        at++;
      }
    }
    cost += 1 + Math.max(...issued.map((node) => clock.costOfWait(node)));
    clock.issue(issued);
  }
  return { pairs, swapped, cost };
}
