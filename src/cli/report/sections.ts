/** A report's content as tables of text, which the terminal, Markdown and HTML forms all show. */
import { formatPercent, METRIC_LABELS, type Metric, timeFirst } from './metrics.js';
import type { ModuleReport, SavedRun } from './report.js';
import { type Change, changeOf, nameOf, type Row, rowsOf } from './rows.js';
import { leadingMetric, type Summary } from './summary.js';

export type Cell = string | number;

export interface Section {
  readonly id: 'totals' | 'spreads' | 'worst' | 'best' | 'outcomes' | 'fallbacks' | 'verdicts' | 'rules' | 'kernels';
  readonly title: string;
  readonly header: readonly string[];
  readonly rows: readonly (readonly Cell[])[];
}

export const OUTCOME_LABELS: Record<ModuleReport['outcome'], string> = {
  optimized: 'optimized',
  unchanged: 'nothing to gain',
  worse: 'the new code was worse',
  'interface-changed': 'ours changed the interface',
  failed: 'optimizing failed',
  error: 'llc cannot compile it',
  added: 'only in the new run',
  removed: 'only in the old run',
  listed: 'as listed',
};

/** Their modules may count as optimized, since a neighbour has gained. */
const fallbacksIn = (report: SavedRun): Row[] =>
  rowsOf(report).filter((row) => row.function !== undefined && row.outcome === 'worse');

/** `escaped` is applied to the text that a saved run may have brought along. */
export function overviewOf(report: SavedRun, summary: Summary, escaped: (text: string) => string): string[] {
  const { measured, withoutOccupancy, withoutExecuted } = summary;
  const fallbacks = fallbacksIn(report).length;
  const verdicts = Object.entries(summary.verdicts).map(([verdict, functions]) => `${functions} ${verdict}`);
  const outcomes = Object.entries(OUTCOME_LABELS).flatMap(([outcome, label]) => {
    const { length } = report.modules.filter((module) => module.outcome === outcome);
    return length > 0 ? `${label}: ${length}` : [];
  });
  return [
    `Before: ${escaped(report.before)}`,
    `After: ${escaped(report.after)}`,
    `Modules: ${measured} of ${report.modules.length} measured (${outcomes.join(', ')})`,
    ...(fallbacks > 0 ? [`Functions that kept the compiler's code: ${fallbacks}`] : []),
    ...(verdicts.length > 0 ? [`Verified functions: ${verdicts.join(', ')}`] : []),
    ...(withoutExecuted > 0 ? [`Equal functions without executed figures: ${withoutExecuted}`] : []),
    ...(withoutOccupancy > 0
      ? [`Kernels left out of the occupancy figures: ${withoutOccupancy} (llc states none for one with external calls)`]
      : []),
    ...(leadingMetric(summary) === 'cycles'
      ? ['Cycles and memory trips come from a model, in which a loop runs 8 times.']
      : []),
    ...(summary.totals.some(({ metric }) => metric === 'executed')
      ? ['Executed instructions and issue cycles come from an interpreter, on synthetic inputs.']
      : []),
  ];
}

const CHANGE_HEADER = ['Kernel', 'Metric', 'Before', 'After', 'Change'];

const changeRow = ({ metric, before, after, percent, ...row }: Change): Cell[] => [
  nameOf(row),
  METRIC_LABELS[metric],
  before,
  after,
  formatPercent(percent),
];

const KERNEL_HEADER = [
  ...['Before', 'After', 'Change', 'Loop-weighted', 'Cycles', 'In loops', 'Trips'],
  ...['VGPRs', 'VGPR spills', 'SGPR spills', 'Occupancy', 'Outcome', 'Kernel'],
];

/** The name comes last, since that of a C++ kernel can fill several lines. */
function kernelRow(row: Row): Cell[] {
  const percent = (metric: Metric): string => {
    const change = changeOf(row, metric);
    return change ? formatPercent(change.percent) : '';
  };
  const figure = (metric: Metric): string =>
    [...new Set([row.before?.[metric], row.after?.[metric]])].filter((value) => value !== undefined).join(' to ');
  return [
    ...[row.before?.instructions ?? '', row.after?.instructions ?? ''],
    ...(['instructions', 'weighted', 'cycles', 'loopCycles'] as const).map(percent),
    ...(['memoryTrips', 'vgprs', 'vgprSpills', 'sgprSpills', 'occupancy'] as const).map(figure),
    OUTCOME_LABELS[row.outcome],
    nameOf(row),
  ];
}

/** Losses first, then the largest gains. */
function byInterest(a: Row, b: Row): number {
  const [first = 0, second = 0] = [a, b].map((row) => (changeOf(row, 'cycles') ?? changeOf(row, 'weighted'))?.percent);
  return Math.max(0, second) - Math.max(0, first) || first - second;
}

/** The gravest come first, since a form may show only the first rows. */
const NOTABLE_OUTCOMES = ['error', 'failed', 'interface-changed', 'removed', 'added', 'worse'] as const;

export function sectionsOf(report: SavedRun, { totals, spreads, worst, best, rules }: Summary): Section[] {
  const { modules } = report;
  const kernels = rowsOf(report).filter((row) => row.function !== undefined);
  const isComparison = rules.some(({ rewritesBefore }) => rewritesBefore !== undefined);
  const sections: Section[] = [
    {
      id: 'totals',
      title: 'Totals',
      header: ['Metric', 'Before', 'After', 'Change', 'In affected', 'Helped', 'Hurt'],
      rows: timeFirst(totals).map(({ metric, before, after, percent, affectedPercent, helped, hurt }) => [
        METRIC_LABELS[metric],
        before,
        after,
        formatPercent(percent),
        formatPercent(affectedPercent),
        helped,
        hurt,
      ]),
    },
    {
      id: 'spreads',
      title: 'By kernel',
      header: ['Metric', 'Kernels', 'Geometric mean', 'Median', 'Helped', 'Hurt'],
      rows: timeFirst(spreads).map(({ metric, functions, geometricMeanPercent, medianPercent, helped, hurt }) => [
        METRIC_LABELS[metric],
        functions,
        formatPercent(geometricMeanPercent),
        formatPercent(medianPercent),
        helped,
        hurt,
      ]),
    },
    { id: 'worst', title: 'Worst cases', header: CHANGE_HEADER, rows: timeFirst(worst).map(changeRow) },
    { id: 'best', title: 'Best cases', header: CHANGE_HEADER, rows: best.map(changeRow) },
    {
      id: 'outcomes',
      title: 'Modules to look at',
      header: ['Module', 'Outcome', 'Reason'],
      rows: NOTABLE_OUTCOMES.flatMap((outcome) => modules.filter((module) => module.outcome === outcome)).map(
        ({ name, outcome, reason = '' }) => [name, OUTCOME_LABELS[outcome], reason],
      ),
    },
    {
      id: 'fallbacks',
      title: "Functions that kept the compiler's code",
      header: ['Kernel', 'Reason'],
      rows: fallbacksIn(report).map((row) => [nameOf(row), row.reason ?? '']),
    },
    {
      id: 'verdicts',
      title: 'Not verified',
      header: ['Kernel', 'Verdict', 'Reason'],
      rows: (['different', 'inconclusive'] as const).flatMap((verdict) =>
        kernels
          .filter((row) => row.verification?.verdict === verdict)
          .map((row) => [nameOf(row), verdict, row.verification?.reason ?? '']),
      ),
    },
    {
      id: 'rules',
      title: 'Rules',
      header: ['Rule', ...(isComparison ? ['Rewrites before'] : []), 'Rewrites', 'Modules'],
      rows: rules.map(({ rule, rewrites, modules, rewritesBefore = 0 }) => [
        rule,
        ...(isComparison ? [rewritesBefore] : []),
        rewrites,
        modules,
      ]),
    },
    { id: 'kernels', title: 'Kernels', header: KERNEL_HEADER, rows: kernels.sort(byInterest).map(kernelRow) },
  ];
  return sections.filter(({ rows }) => rows.length > 0);
}

export const isNumericColumn = ({ rows }: Pick<Section, 'rows'>, column: number): boolean =>
  rows.every((row) => /^[-+\d.%]*$/.test(String(row[column] ?? '')));

const MOST_ROWS = 25;
const MOST_KERNELS = 100;

/** The rows that fit a terminal or a comment, and a line about the rest. */
export function shorten({ id, rows }: Section): { rows: Section['rows']; rest: string } {
  const most = id === 'kernels' ? MOST_KERNELS : MOST_ROWS;
  const omitted = rows.length - most;
  return {
    rows: rows.slice(0, most),
    rest: omitted > 0 ? `And ${omitted} more, in the JSON and HTML forms.\n` : '',
  };
}
