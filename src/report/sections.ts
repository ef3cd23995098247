/** A report's content as tables of text, which the terminal, Markdown and HTML forms all show. */
import { formatPercent, METRIC_LABELS } from './metrics.js';
import type { ModuleReport, Report } from './report.js';
import type { Change, Summary } from './summary.js';

export type Cell = string | number;

export interface Section {
  readonly id: 'totals' | 'worst' | 'best' | 'outcomes' | 'rules';
  readonly title: string;
  readonly header: readonly string[];
  readonly rows: readonly (readonly Cell[])[];
}

export const OUTCOME_LABELS: Record<ModuleReport['outcome'], string> = {
  optimized: 'optimized',
  unchanged: 'nothing to gain',
  worse: 'round trip worse',
  'interface-changed': 'round trip changed the interface',
  failed: 'round trip failed',
  error: 'llc cannot compile it',
  added: 'only in the new run',
  removed: 'only in the old run',
};

/** `escaped` is applied to the text that a saved run may have brought along. */
export function overviewOf(report: Report, { measured }: Summary, escaped: (text: string) => string): string[] {
  const outcomes = Object.entries(OUTCOME_LABELS).flatMap(([outcome, label]) => {
    const { length } = report.modules.filter((module) => module.outcome === outcome);
    return length > 0 ? `${label}: ${length}` : [];
  });
  return [
    `Before: ${escaped(report.before)}`,
    `After: ${escaped(report.after)}`,
    `Modules: ${measured} of ${report.modules.length} measured (${outcomes.join(', ')})`,
  ];
}

const CHANGE_HEADER = ['Module', 'Metric', 'Before', 'After', 'Change'];

const changeRow = ({ module, metric, before, after, percent }: Change): Cell[] => [
  module,
  METRIC_LABELS[metric],
  before,
  after,
  formatPercent(percent),
];

/** The gravest come first, since a form may show only the first rows. */
const NOTABLE_OUTCOMES = ['error', 'failed', 'interface-changed', 'removed', 'added', 'worse'] as const;

export function sectionsOf({ modules }: Report, { totals, worst, best, rules }: Summary): Section[] {
  const isComparison = rules.some(({ rewritesBefore }) => rewritesBefore !== undefined);
  const sections: Section[] = [
    {
      id: 'totals',
      title: 'Totals',
      header: ['Metric', 'Before', 'After', 'Change', 'In affected', 'Helped', 'Hurt'],
      rows: totals.map(({ metric, before, after, percent, affectedPercent, helped, hurt }) => [
        METRIC_LABELS[metric],
        before,
        after,
        formatPercent(percent),
        formatPercent(affectedPercent),
        helped,
        hurt,
      ]),
    },
    { id: 'worst', title: 'Worst cases', header: CHANGE_HEADER, rows: worst.map(changeRow) },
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
  ];
  return sections.filter(({ rows }) => rows.length > 0);
}

export const isNumericColumn = ({ rows }: Pick<Section, 'rows'>, column: number): boolean =>
  rows.every((row) => /^[-+\d.%]*$/.test(String(row[column] ?? '')));

const MOST_ROWS = 25;

/** The rows that fit a terminal or a comment, and a line about the rest. */
export function shorten({ rows }: Section): { rows: Section['rows']; rest: string } {
  const omitted = rows.length - MOST_ROWS;
  return {
    rows: rows.slice(0, MOST_ROWS),
    rest: omitted > 0 ? `And ${omitted} more, in the JSON and HTML forms.\n` : '',
  };
}
