/** What the benchmark says of a report. */
import { formatPercent, METRIC_LABELS } from '../../src/cli/report/metrics.js';
import type { SavedRun } from '../../src/cli/report/report.js';
import { changeOf, changesOf, nameOf, type Row, rowsOf } from '../../src/cli/report/rows.js';
import { type Summary, summarize } from '../../src/cli/report/summary.js';

const MEANS = ['cycles', 'loopCycles', 'waveCycles', 'instructions', 'executed'] as const;
const NOTABLE_RISE_PERCENT = 2;

export const HEADER = [
  ...['Code', 'CPU', 'Functions', ...MEANS.map((metric) => METRIC_LABELS[metric])],
  ...['Worst cycles', 'Conclusive', 'Counted'],
];

function meanOf({ spreads }: Summary, metric: (typeof MEANS)[number]): string {
  const spread = spreads.find((each) => each.metric === metric);
  return spread ? `${formatPercent(spread.geometricMeanPercent)} (${spread.helped}/${spread.hurt})` : '';
}

/** The cells that follow the kind of code and the CPU. */
export function cellsOf(report: SavedRun): (string | number)[] {
  const summary = summarize(report);
  const rows = rowsOf(report).filter((row) => changeOf(row, 'instructions'));
  const rises = changesOf(rows, 'cycles').map(({ percent }) => percent);
  const { equal = 0, different = 0 } = summary.verdicts;
  return [
    rows.length,
    ...MEANS.map((metric) => meanOf(summary, metric)),
    rises.length > 0 ? formatPercent(Math.max(...rises)) : '',
    equal + different,
    changesOf(rows, 'executed').length,
  ];
}

export function instructionsIn(report: SavedRun): string {
  const summary = summarize(report);
  const { before, after, percent = 0 } = summary.totals.find(({ metric }) => metric === 'instructions') ?? {};
  return `${after} instructions against ${before}, ${formatPercent(percent)}; mean ${meanOf(summary, 'instructions')}`;
}

export const isFault = ({ outcome, verification }: Row): boolean =>
  outcome === 'failed' || outcome === 'interface-changed' || verification?.verdict === 'different';

/** What the means would hide. */
export function findingsOf(report: SavedRun): string[] {
  const rows = rowsOf(report);
  const refused = rows.filter(({ outcome }) => outcome === 'error').length;
  return [
    ...rows.filter(isFault).map((row) => {
      const { verdict, reason } = row.verification ?? {};
      return `${nameOf(row)}: ${verdict === 'different' ? `${verdict}: ${reason}` : `${row.outcome}: ${row.reason}`}`;
    }),
    ...changesOf(rows, 'executed')
      .filter(({ percent }) => percent >= NOTABLE_RISE_PERCENT)
      .map((change) => `${nameOf(change)}: executes ${formatPercent(change.percent)}`),
    ...changesOf(rows, 'occupancy')
      .filter(({ percent }) => percent < 0)
      .map((change) => `${nameOf(change)}: ${change.before} to ${change.after} waves`),
    ...(refused > 0 ? [`llc alone cannot compile ${refused} of ${report.modules.length} modules`] : []),
  ];
}
