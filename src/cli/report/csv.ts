/** A report with one row for each function. */
import { stringify } from 'csv-stringify/sync';
import { EXECUTED } from '../../formats/assembly/figures.js';
import { isAmong, LATER_METRICS, type Metric } from './metrics.js';
import type { SavedRun } from './report.js';
import { type Row, rowsOf } from './rows.js';
import type { Summary } from './summary.js';

type Column = readonly [title: string, cell: (row: Row) => string | number | undefined];

const field = (name: 'module' | 'cpu' | 'outcome' | 'rewrites' | 'reason' | 'function'): Column => [
  name,
  (row) => row[name],
];

const figures = (metric: Metric): Column[] =>
  (['before', 'after'] as const).map((side) => [`${metric}_${side}`, (row) => row[side]?.[metric]]);

export function toCsv(report: SavedRun, { totals }: Summary): string {
  const rows = rowsOf(report);
  const totalled = (isWanted: (metric: Metric) => boolean): Column[] =>
    totals.flatMap(({ metric }) => (isWanted(metric) ? figures(metric) : []));
  const columns = [
    ...(['module', 'cpu', 'outcome'] as const).map(field),
    ...totalled((metric) => !isAmong(['weighted', ...EXECUTED, ...LATER_METRICS], metric)),
    ...(['rewrites', 'reason'] as const).map(field),
  ];
  if (rows.some((row) => row.function !== undefined))
    columns.push(field('function'), ...figures('weighted'), ['verdict', (row) => row.verification?.verdict]);
  for (const group of [EXECUTED, LATER_METRICS]) columns.push(...totalled((metric) => isAmong(group, metric)));
  // A spreadsheet would run a name that begins like a formula.
  return stringify([columns.map(([title]) => title), ...rows.map((row) => columns.map(([, cell]) => cell(row)))], {
    escape_formulas: true,
    quoted_match: /[\r;\t]/,
  });
}
