/** The model of time: a function's cycles for one wave alone, at its occupancy, and inside its loops. */
import { DEEPEST_LOOP, LOOP_TRIPS } from '../analysis/frequency.js';
import { CACHED_LATENCIES, type MemoryLatencies, USUAL_LATENCIES } from '../target/rates.js';
import { isLoop, type Loop, type Path, RESOURCES, type Step, type Stretch } from './step.js';
import { perResource, type StallCause, WaveClock } from './wave-clock.js';

export interface Estimate {
  /** What a wave adds to the time of a full SIMD. */
  readonly cycles: number;
  /** The same at LLVM's rates, where measurements dispute those. */
  readonly llvmCycles: number;
  /** The same if every load hits the nearest cache. */
  readonly cachedCycles: number;
  /** `cycles` for the code inside loops. */
  readonly loopCycles: number;
  /** From the start to the end of a wave that has the SIMD to itself. */
  readonly waveCycles: number;
  /** The trips to memory of which each begins only after the one before has ended. */
  readonly memoryTrips: number;
}

/** The steps of a loop's later trips without the loops inside it, or those of a whole function that has no loop. */
export interface TimedPart {
  readonly isLoop: boolean;
  /** Of a wave alone. */
  cycles: number;
  readonly issued: { readonly index: number; readonly stall: number; readonly cause: StallCause }[];
}

class Sums {
  wave = 0;
  disputed = 0;
  readonly busy = perResource();

  add({ effort }: Step, cycles: number, weight: number): void {
    this.wave += cycles * weight;
    this.disputed += effort.disputed * weight;
    for (const work of effort.work) this.busy[work.resource] += work.cycles * weight;
  }

  /** Waves fill each other's stalls, until one resource is never idle. */
  shared(waves: number, disputed = 0): number {
    const busiest = Math.max(this.busy.vector + disputed, ...RESOURCES.slice(1).map((each) => this.busy[each]));
    return Math.round(Math.max((this.wave + disputed) / waves, busiest));
  }
}

class Run {
  readonly whole = new Sums();
  readonly looped = new Sums();
  trips = 0;

  constructor(
    private readonly steps: readonly Step[],
    private readonly clock: WaveClock,
    private readonly onTrip?: (loop: Loop, trip: TimedPart, weight: number) => void,
  ) {}

  follow(path: Path, weight: number, depth: number, timed?: TimedPart): void {
    for (const part of path)
      if (!isLoop(part)) this.issue(part, weight, depth, timed);
      else if (depth < DEEPEST_LOOP) this.repeat(part, weight, depth + 1);
      else this.follow(part.body, weight, depth, timed);
  }

  /** The first trip waits for what came before the loop, and the second stands for all others. */
  private repeat(loop: Loop, weight: number, depth: number): void {
    const { clock } = this;
    const start = clock.now;
    this.follow(loop.body, weight, depth);
    const second = clock.now;
    const timed = this.onTrip && { isLoop: true, cycles: 0, issued: [] };
    this.follow(loop.body, weight * (LOOP_TRIPS - 1), depth, timed);
    clock.skip((clock.now - second) * (LOOP_TRIPS - 2), start);
    if (timed) this.onTrip?.(loop, timed, LOOP_TRIPS ** depth);
  }

  private issue({ start, end }: Stretch, weight: number, depth: number, timed: TimedPart | undefined): void {
    const { clock, steps } = this;
    const [begun, tripsBefore] = [clock.now, clock.trips];
    for (let index = start; index < end; index++) {
      const step = steps[index] as Step;
      const arrival = clock.now;
      clock.issue(step);
      this.whole.add(step, clock.now - arrival, weight);
      if (depth > 0) this.looped.add(step, clock.now - arrival, weight);
      timed?.issued.push({ index, stall: clock.stall, cause: clock.cause });
    }
    this.trips += (clock.trips - tripsBefore) * weight;
    if (timed) timed.cycles += clock.now - begun;
  }
}

/** No step is issued more than 2^`DEEPEST_LOOP` times, so the work is linear. */
export function estimateTime(steps: readonly Step[], path: Path, waves: number): Estimate {
  const runWith = (latencies: MemoryLatencies): Run => {
    const run = new Run(steps, new WaveClock(latencies));
    run.follow(path, 1, 0);
    return run;
  };
  const { whole, looped, trips } = runWith(USUAL_LATENCIES);
  return {
    cycles: whole.shared(waves),
    llvmCycles: whole.shared(waves, whole.disputed),
    cachedCycles: (trips > 0 ? runWith(CACHED_LATENCIES).whole : whole).shared(waves),
    loopCycles: looped.shared(waves),
    waveCycles: Math.round(whole.wave),
    memoryTrips: trips,
  };
}

/** The loop in whose own instructions a wave spends the most time. */
export function hottestPart(steps: readonly Step[], path: Path): TimedPart {
  const latest = new Map<Loop, { trip: TimedPart; heat: number }>();
  const note = (loop: Loop, trip: TimedPart, weight: number) => latest.set(loop, { trip, heat: trip.cycles * weight });
  const outside: TimedPart = { isLoop: false, cycles: 0, issued: [] };
  new Run(steps, new WaveClock(USUAL_LATENCIES), note).follow(path, 1, 0, outside);
  return [...latest.values()].sort((a, b) => b.heat - a.heat)[0]?.trip ?? outside;
}
