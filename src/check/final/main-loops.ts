/** Which trials may count what a kernel executes. One that skips a hot loop would measure only the code around it. */
import { LOOP_TRIPS, weightAt } from '../../core/analysis/frequency.js';
import { isLoop, type Path, type Stretch } from '../../core/time/step.js';
import type { Kernel } from '../../formats/assembly/kernel.js';
import { pathOf } from '../../formats/assembly/path.js';
import { type Grid, itemsOf } from './launch.js';

/** Of the function's loop-weighted lines, and of those of its heaviest loop. */
const LEAST_SHARE = { ofFunction: 0.2, ofHeaviest: 0.5 };

export const UNCOUNTED = `no trial ran each main loop ${LOOP_TRIPS} times`;

/** The first line of each main loop. */
function headsOf(kernel: Kernel): number[] {
  const loops: { head: number; weight: number }[] = [];
  const weigh = (path: Path, depth: number): number => {
    let own = 0;
    for (const part of path)
      if (!isLoop(part)) own += (part.end - part.start) * weightAt(depth);
      else loops.push({ head: kernel.start + (part.body[0] as Stretch).start, weight: weigh(part.body, depth + 1) });
    return own;
  };
  const outside = weigh(pathOf(kernel.listing, kernel), 0);
  const whole = loops.reduce((sum, { weight }) => sum + weight, outside);
  const heaviest = loops.reduce((most, { weight }) => Math.max(most, weight), 0);
  const least = Math.max(LEAST_SHARE.ofFunction * whole, LEAST_SHARE.ofHeaviest * heaviest);
  // Many small loops together are hot too, and then the heaviest stands for them.
  const isHot = whole - outside >= outside;
  return loops.flatMap(({ head, weight }) => (weight >= least || (isHot && weight === heaviest) ? head : []));
}

export class MainLoops {
  private readonly heads: readonly number[];

  constructor(private readonly kernel: Kernel) {
    this.heads = headsOf(kernel);
  }

  get exist(): boolean {
    return this.heads.length > 0;
  }

  /** Whether the waves of a run went round each as often as the model of time assumes, on average. */
  areRunBy({ groupSize }: Grid, hits: Uint32Array): boolean {
    const waves = Math.ceil(itemsOf(groupSize) / this.kernel.target.waveSize);
    return this.heads.every((head) => (hits[head] as number) >= LOOP_TRIPS * waves);
  }
}
