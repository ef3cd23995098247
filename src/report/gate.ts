/** Thresholds that turn a report into a check for CI. */
import { formatPercent, lossOf, METRIC_LABELS, METRICS, type Metric } from './metrics.js';
import type { Report } from './report.js';
import type { Summary } from './summary.js';

/** The most by which each total may get worse, in percent. A negative one demands a gain. */
export type Thresholds = Partial<Record<Metric, number>>;

/** Reads `0.5` (for instructions) or `instructions=-5,occupancy=0`; gives nothing for other text. */
export function parseThresholds(text: string): Thresholds | undefined {
  const thresholds: Thresholds = {};
  for (const entry of text.toLowerCase().split(',')) {
    const [, name = 'instructions', percent] = /^(?:(\w+)=)?([-+]?\d*\.?\d+)%?$/.exec(entry.trim()) ?? [];
    const metric = METRICS.find((each) => each === name);
    if (!metric || percent === undefined) return undefined;
    thresholds[metric] = Number(percent);
  }
  return thresholds;
}

/** Each way in which the report misses the thresholds, as a sentence. */
export function breaches({ modules }: Report, { totals }: Summary, thresholds: Thresholds): string[] {
  const missed = METRICS.flatMap((metric) => {
    const [threshold, total] = [thresholds[metric], totals.find((each) => each.metric === metric)];
    if (threshold === undefined) return [];
    if (!total) return `${METRIC_LABELS[metric]}: no module has this figure.`;
    const limit = formatPercent(lossOf(metric, threshold) || 0);
    return lossOf(metric, total.percent) > threshold
      ? `${METRIC_LABELS[metric]}: ${formatPercent(total.percent)} is worse than the threshold, ${limit}.`
      : [];
  });
  // A module that drops out of the totals could otherwise hide any loss.
  const lost = modules.filter(({ before, after }) => before && !after).length;
  return lost > 0 ? [...missed, `Modules that had code before and have none now: ${lost}.`] : missed;
}
