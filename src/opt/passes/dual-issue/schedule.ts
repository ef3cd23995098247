/** A list scheduler that puts instructions that pair side by side, and stays close to the order that it is given. */
import type { Target } from '../../../core/target/target.js';
import { Clock, isSafePair, leastClashes, mayPair, type Weigh } from './issue.js';
import { type Node, setPositions } from './region.js';

/** How far an instruction may run ahead of the first that is still waiting. */
export const WINDOW = 48;

/** The choice that costs least is taken. A pair counts for less than a wait, since it can often still form later. */
const PAIR_GAIN = 0.3;
const LOST_CHANCE = 0.2;
const PER_PLACE_AHEAD = 0.01;

interface Entry {
  readonly node: Node;
  readonly followers: Entry[];
  /** How many instructions must have issued before it. */
  readonly earliest: number;
  /** How many of those that it depends on have yet to issue. -1 once it has issued. */
  blockers: number;
}

/** A register's last writer, and its readers since. */
interface Accesses {
  readonly writer: Entry | undefined;
  readonly readers: Entry[];
}

/** A loaded value is not asked for sooner than in llc's order, so that as much work as before hides the wait. */
function earliestPlaceOf({ reads }: Node): number {
  const firstUses = reads.map(({ nodes: [writer, reader], isLiveIn }) =>
    !isLiveIn && writer?.isMemory ? (reader?.index ?? 0) : 0,
  );
  return Math.max(0, ...firstUses);
}

/**
 * Besides its registers, each node follows the last memory access before it. So the accesses keep their order, none
 * is issued later than it was, and no use of a loaded value comes between two loads that were in flight together.
 */
function withDependences(order: readonly Node[]): Entry[] {
  const accesses = new Map<number, Accesses>();
  const accessesOf = (unit: number): Accesses =>
    accesses.get(unit) ?? (accesses.set(unit, { writer: undefined, readers: [] }).get(unit) as Accesses);
  let lastMemory: Entry | undefined;
  return order.map((node) => {
    const entry: Entry = { node, followers: [], earliest: earliestPlaceOf(node), blockers: 0 };
    const follow = (earlier: Entry | undefined): void => {
      if (!earlier || earlier === entry || earlier.followers.at(-1) === entry) return;
      earlier.followers.push(entry);
      entry.blockers++;
    };
    follow(lastMemory);
    if (node.isMemory) lastMemory = entry;
    for (const { unit } of node.reads) {
      follow(accessesOf(unit).writer);
      accessesOf(unit).readers.push(entry);
    }
    // A bundle is never edited, so one that is a register's last reader must stay that.
    for (const { unit } of node.instructions.length > 1 ? [...node.reads, ...node.writes] : node.writes) {
      const { writer, readers } = accessesOf(unit);
      for (const earlier of [writer, ...readers]) follow(earlier);
      accesses.set(unit, { writer: entry, readers: [] });
    }
    return entry;
  });
}

export interface Schedule {
  readonly order: readonly Node[];
  readonly pairs: readonly (readonly [Node, Node])[];
}

/** Two instructions pair if their clashes weigh less than 1. */
export function schedule(given: readonly Node[], weigh: Weigh, target: Target): Schedule {
  setPositions(given);
  const entries = withDependences(given);
  const clock = new Clock();
  const order: Node[] = [];
  const pairs: [Node, Node][] = [];

  const isDue = ({ earliest }: Entry): boolean => earliest <= order.length + 1;
  const costAhead = ({ position }: Node, oldest: number): number => PER_PLACE_AHEAD * (position - oldest);

  function readyFrom(oldest: number): Entry[] {
    const ready: Entry[] = [];
    for (let at = oldest; at < Math.min(oldest + WINDOW, entries.length); at++) {
      const entry = entries[at] as Entry;
      if (entry.blockers === 0 && (at === oldest || isDue(entry))) ready.push(entry);
    }
    return ready;
  }

  function cheapest(oldest: number): Entry[] {
    const ready = readyFrom(oldest);
    let best: Entry[] = [];
    let least = Number.POSITIVE_INFINITY;
    for (let at = 0; at < ready.length; at++) {
      const first = ready[at] as Entry;
      const { node, followers } = first;
      const ahead = costAhead(node, oldest);
      // Every later choice lies further ahead still.
      if (ahead - PAIR_GAIN >= least) break;
      const wait = clock.costOfWait(node);
      const alone = ahead + wait + (node.dual ? LOST_CHANCE : 0);
      if (alone < least) [best, least] = [[first], alone];
      // The later instruction of a pair may overwrite a source of the earlier one, so its followers count too.
      for (let next = at + 1; node.dual && next < ready.length + followers.length; next++) {
        const second = (next < ready.length ? ready[next] : followers[next - ready.length]) as Entry;
        const other = second.node;
        if (!other.dual || !isDue(second) || (next >= ready.length && second.blockers !== 1)) continue;
        const distance = (ahead + costAhead(other, oldest)) / 2;
        if (distance + wait - PAIR_GAIN >= least) continue;
        const cost = distance + Math.max(wait, clock.costOfWait(other)) - PAIR_GAIN;
        if (cost >= least || !mayPair(node, other) || !isSafePair(node, other, target)) continue;
        const clashes = leastClashes(node, other, weigh, target);
        if (clashes < 1 && cost + clashes < least) [best, least] = [[first, second], cost + clashes];
      }
    }
    return best;
  }

  for (let oldest = 0; oldest < entries.length; ) {
    const chosen = cheapest(oldest);
    for (const entry of chosen) {
      entry.blockers = -1;
      for (const follower of entry.followers) follower.blockers--;
    }
    const nodes = chosen.map(({ node }) => node);
    clock.issue(nodes);
    order.push(...nodes);
    if (nodes.length === 2) pairs.push(nodes as [Node, Node]);
    while (oldest < entries.length && (entries[oldest] as Entry).blockers < 0) oldest++;
  }
  return { order, pairs };
}
