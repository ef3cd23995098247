/** One wave that has a SIMD to itself: when each of its instructions issues, and what it waits for. */
import type { MemoryLatencies } from '../target/rates.js';
import { type Access, COUNTERS, type Counter, REGISTER_COUNT, RESOURCES, type Resource, type Step } from './step.js';

/** An access, an earlier instruction's result, or a resource that is still at work. */
export const STALL_CAUSES = ['vector', 'lds', 'scalar', 'result', 'busy'] as const;
export type StallCause = (typeof STALL_CAUSES)[number];

interface OpenAccess {
  readonly kind: Access['kind'];
  readonly issued: number;
  answered: number;
  /** Its place in the longest chain of vector accesses of which each was issued after the wait for the one before. */
  readonly trip: number;
}

/** No counter goes higher, and a wave stands still while one is full. */
const MOST_OPEN = 63;

const recordOf = <Key extends string, Value>(keys: readonly Key[], value: () => Value): Record<Key, Value> =>
  Object.fromEntries(keys.map((key) => [key, value()])) as Record<Key, Value>;

export const perResource = (): Record<Resource, number> => recordOf(RESOURCES, () => 0);

export class WaveClock {
  now = 0;
  /** The trips to memory that the wave has made one after another. */
  trips = 0;
  /** For how long the last step could not issue, and why. */
  stall = 0;
  cause: StallCause = 'busy';
  private readonly ready = new Float64Array(REGISTER_COUNT);
  private readonly free = perResource();
  private readonly open = recordOf<Counter, OpenAccess[]>(COUNTERS, () => []);

  constructor(private readonly latencies: MemoryLatencies) {}

  issue({ effort, reads, writes, waits }: Step): void {
    const { work, access, latency, hold } = effort;
    const arrival = this.now;
    for (const { counter, left } of waits) this.drain(counter, left);
    for (const register of reads) this.waitUntil(this.ready[register] as number, 'result');
    // An access queues up for its path, and the wave goes on.
    if (access) for (const counter of access.counters) this.drain(counter, MOST_OPEN - 1);
    else for (const { resource } of work) this.waitUntil(this.free[resource], 'busy');
    let begin = this.now;
    for (const { resource, cycles } of work) {
      begin = Math.max(begin, this.free[resource]);
      this.free[resource] = begin + cycles;
    }
    if (access) {
      const { kind, counters } = access;
      const trip = kind === 'vector' ? this.trips + 1 : 0;
      const opened = { kind, issued: this.now, answered: begin + this.latencies[kind], trip };
      for (const counter of counters) this.open[counter].push(opened);
    }
    for (const register of writes) this.ready[register] = this.now + latency;
    this.stall = this.now - arrival;
    this.now += hold;
  }

  /** Trips of a loop that are not run still give time to the accesses that were issued before it began. */
  skip(cycles: number, loopStart: number): void {
    for (const counter of COUNTERS)
      for (const access of this.open[counter]) if (access.issued < loopStart) access.answered -= cycles;
  }

  private drain(counter: Counter, left: number): void {
    const open = this.open[counter];
    while (open.length > left) {
      const { answered, kind, trip } = open.shift() as OpenAccess;
      this.waitUntil(answered, kind);
      this.trips = Math.max(this.trips, trip);
    }
  }

  private waitUntil(time: number, cause: StallCause): void {
    if (time <= this.now) return;
    this.now = time;
    this.cause = cause;
  }
}
