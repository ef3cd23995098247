/** Thresholds as the command line gives them. */
import { METRICS, type Metric } from './metrics.js';

/** The most by which each figure may get worse, in percent. A negative one demands a gain. */
export type Thresholds = Partial<Record<Metric, number>>;

/** Reads `0.5` (for `unnamed`) or `instructions=-5,occupancy=0`; gives nothing for other text. */
export function parseThresholds(text: string, unnamed: Metric): Thresholds | undefined {
  const thresholds: Thresholds = {};
  for (const entry of text.split(',')) {
    const [, name = unnamed, percent] = /^(?:(\w+)=)?([-+]?\d*\.?\d+)%?$/.exec(entry.trim()) ?? [];
    const metric = METRICS.find((each) => each.toLowerCase() === name.toLowerCase());
    if (!metric || percent === undefined) return undefined;
    thresholds[metric] = Number(percent);
  }
  return thresholds;
}
