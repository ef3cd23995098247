/** Thresholds that turn a report into a check for CI. */
import { formatPercent, lossOf, METRIC_LABELS, METRICS, type Metric } from './metrics.js';
import type { SavedRun } from './report.js';
import { changesOf, nameOf, rowsOf } from './rows.js';
import type { Summary } from './summary.js';
import type { Thresholds } from './thresholds.js';

function missed(thresholds: Thresholds, changes: (metric: Metric) => { name: string; percent: number }[]): string[] {
  return METRICS.flatMap((metric) => {
    const threshold = thresholds[metric];
    if (threshold === undefined) return [];
    const [label, all, limit] = [METRIC_LABELS[metric], changes(metric), formatPercent(lossOf(metric, threshold) || 0)];
    if (all.length === 0) return `${label}: no module has this figure.`;
    return all
      .filter(({ percent }) => lossOf(metric, percent) > threshold)
      .map(({ name, percent }) => `${name}${label}: ${formatPercent(percent)} is worse than the threshold, ${limit}.`);
  });
}

/** Each way in which the report misses the thresholds for its totals and for each function, as a sentence. */
export function breaches(report: SavedRun, { totals }: Summary, ofTotals: Thresholds, ofEach: Thresholds): string[] {
  // A module that drops out of the totals, or never gets into them, could otherwise hide any loss.
  const codeless = report.modules.filter(({ after, outcome }) => !after && outcome !== 'removed');
  const lost = codeless.filter(({ before }) => before).length;
  const broken = codeless.filter(
    ({ before, rulesBefore, failedBefore }) => rulesBefore && !before && !failedBefore,
  ).length;
  return [
    ...missed(ofTotals, (metric) => totals.flatMap((each) => (each.metric === metric ? { ...each, name: '' } : []))),
    ...missed(ofEach, (metric) =>
      changesOf(rowsOf(report), metric).map((each) => ({ ...each, name: `${nameOf(each)}: ` })),
    ),
    ...(lost > 0 ? [`Modules that had code before and have none now: ${lost}.`] : []),
    ...(broken > 0 ? [`New modules that do not compile: ${broken}.`] : []),
  ];
}
