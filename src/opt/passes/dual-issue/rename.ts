/** Moves values to other VGPRs, one at a time and only to one that is free for the value's whole life. */
import type { Target } from '../../../core/target/target.js';
import { EVERY_CLASH, leastClashes } from './issue.js';
import { type Node, setPositions, type Web } from './region.js';
import { type Schedule, WINDOW } from './schedule.js';

/** The node at position `p` reads at `2p`, and writes at `2p + 1`. */
interface Life {
  readonly web: Web;
  readonly start: number;
  readonly end: number;
}

function lifeOf(web: Web): Life {
  const times = web.nodes.map(({ position, writes }) => 2 * position + Number(writes.includes(web)));
  return {
    web,
    start: web.isLiveIn ? Number.NEGATIVE_INFINITY : Math.min(...times),
    end: web.isLiveOut ? Number.POSITIVE_INFINITY : Math.max(...times),
  };
}

const ROOM_ENOUGH = 2 * WINDOW;
const SWEEPS = 2;

export class Renamer {
  /** By VGPR, for those that may be used. */
  private readonly tenants = new Map<number, Life[]>();
  private readonly movable: Life[] = [];

  constructor(order: readonly Node[], webs: readonly Web[], pool: readonly number[]) {
    setPositions(order);
    for (const unit of pool) this.tenants.set(unit, []);
    for (const web of webs) {
      const tenants = this.tenants.get(web.unit);
      if (!tenants) continue;
      const life = lifeOf(web);
      tenants.push(life);
      if (web.limit > 0) this.movable.push(life);
    }
  }

  /** Gives each value the register that is idle longest around it, so that fewer instructions are tied to their places. */
  spread(): void {
    for (const life of this.movable) {
      let [best, most] = [life.web.unit, this.roomIn(life.web.unit, life)];
      for (const unit of this.tenants.keys()) {
        if (most >= ROOM_ENOUGH) break;
        const room = this.roomIn(unit, life);
        if (room > most) [best, most] = [unit, room];
      }
      this.move(life, best);
    }
  }

  /** Moves values to the banks that their pairs need. */
  resolveClashes(pairs: Schedule['pairs'], target: Target): void {
    const pairOf = new Map(pairs.flatMap((pair) => pair.map((node) => [node, pair] as const)));
    for (let sweep = 0; sweep < SWEEPS; sweep++)
      for (const life of this.movable) {
        const own = life.web.nodes.flatMap((node) => (pairOf.has(node) ? [pairOf.get(node) as [Node, Node]] : []));
        // The first clash loses the pair, and each further one only makes it harder to win back.
        const loss = (): number =>
          own.reduce((sum, [a, b]) => sum + Math.sqrt(leastClashes(a, b, EVERY_CLASH, target)), 0);
        if (loss() > 0) this.moveToBest(life, loss);
      }
  }

  private moveToBest(life: Life, loss: () => number): void {
    const { web } = life;
    const home = web.unit;
    const lossByBank = [0, 1, 2, 3].map((bank) => {
      web.unit = bank;
      return loss();
    });
    web.unit = home;
    let [best, least, most] = [home, lossByBank[home % 4] as number, Number.POSITIVE_INFINITY];
    for (const unit of this.tenants.keys()) {
      const lost = lossByBank[unit % 4] as number;
      const room = lost > least ? 0 : this.roomIn(unit, life);
      if (room > 0 && (lost < least || room > most)) [best, least, most] = [unit, lost, room];
    }
    this.move(life, best);
  }

  /** The time between the life and its nearest neighbour in the register; 0 or less if it does not fit there. */
  private roomIn(unit: number, life: Life): number {
    let room = unit < life.web.limit ? ROOM_ENOUGH : 0;
    for (const other of this.tenants.get(unit) ?? [])
      if (other !== life) room = Math.min(room, Math.max(other.start - life.end, life.start - other.end));
    return room;
  }

  private move(life: Life, unit: number): void {
    const tenants = this.tenants.get(life.web.unit) as Life[];
    tenants.splice(tenants.indexOf(life), 1);
    this.tenants.get(unit)?.push(life);
    life.web.unit = unit;
  }
}
