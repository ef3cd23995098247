/** A report's rows: one for each function, or for a module where its functions are not known. */
import { type Metric, percentChange } from './metrics.js';
import { type FunctionReport, rewritesIn, type SavedRun } from './report.js';

export interface Row extends Omit<FunctionReport, 'name'> {
  readonly module: string;
  readonly function?: string | undefined;
  readonly cpu?: string | undefined;
}

export interface Change extends Pick<Row, 'module' | 'function'> {
  readonly metric: Metric;
  readonly before: number;
  readonly after: number;
  readonly percent: number;
}

export const rowsOf = ({ modules }: SavedRun): Row[] =>
  modules.flatMap(({ name: module, cpu, functions = [], rules, ...whole }): Row[] => {
    if (functions.length === 0) return [{ ...whole, module, cpu, isKernel: true, rewrites: rewritesIn(rules) }];
    const { outcome, reason } = whole;
    const shared = (outcome === 'failed' || outcome === 'interface-changed') && { outcome, reason };
    return functions.map(({ name, ...own }) => ({ ...own, ...shared, module, cpu, function: name }));
  });

export const nameOf = (row: Pick<Row, 'module' | 'function'>): string =>
  row.function === undefined ? row.module : `${row.module}: ${row.function}`;

export function changeOf(
  row: Pick<Row, 'module' | 'function' | 'before' | 'after'>,
  metric: Metric,
): Change | undefined {
  const [before, after] = [row.before?.[metric], row.after?.[metric]];
  if (before === undefined || after === undefined) return undefined;
  return { module: row.module, function: row.function, metric, before, after, percent: percentChange(before, after) };
}

export const changesOf = (rows: readonly Row[], metric: Metric): Change[] =>
  rows.flatMap((row) => changeOf(row, metric) ?? []);
