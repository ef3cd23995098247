/** A report with one row for each module. */
import { stringify } from 'csv-stringify/sync';
import type { Report } from './report.js';
import type { Summary } from './summary.js';

export function toCsv({ modules }: Report, { totals }: Summary): string {
  const metrics = totals.map(({ metric }) => metric);
  const columns = metrics.flatMap((metric) => [`${metric}_before`, `${metric}_after`]);
  const rows = modules.map(({ name, cpu, outcome, reason, before, after, rules }) => [
    name,
    cpu,
    outcome,
    ...metrics.flatMap((metric) => [before?.[metric], after?.[metric]]),
    Object.values(rules).reduce((sum, fired) => sum + fired, 0),
    reason,
  ]);
  // A spreadsheet would run a name that begins like a formula.
  return stringify([['module', 'cpu', 'outcome', ...columns, 'rewrites', 'reason'], ...rows], {
    escape_formulas: true,
    quoted_match: /[\r;\t]/,
  });
}
