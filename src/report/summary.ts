/** Totals, helped and hurt, the extreme cases and the rules of a report. */
import { lossOf, METRICS, type Metric, percentChange } from './metrics.js';
import type { ModuleReport, Report } from './report.js';

export interface Change {
  readonly module: string;
  readonly metric: Metric;
  readonly before: number;
  readonly after: number;
  readonly percent: number;
}

export interface Total {
  readonly metric: Metric;
  readonly before: number;
  readonly after: number;
  readonly percent: number;
  /** The change among the modules in which this metric changed. */
  readonly affectedPercent: number;
  readonly helped: number;
  readonly hurt: number;
}

export interface RuleCount {
  readonly rule: string;
  readonly rewrites: number;
  readonly modules: number;
  /** Only when two runs are compared. */
  readonly rewritesBefore?: number;
}

export interface Summary {
  /** The modules that have figures on both sides. Only they enter the totals. */
  readonly measured: number;
  readonly totals: Total[];
  readonly best: Change[];
  readonly worst: Change[];
  readonly rules: RuleCount[];
}

const MOST_CASES = 10;
const CASES_PER_METRIC = 3;

export function changesOf(modules: readonly ModuleReport[], metric: Metric): Change[] {
  return modules.flatMap((module) => {
    const [before, after] = [module.before?.[metric], module.after?.[metric]];
    if (before === undefined || after === undefined) return [];
    return { module: module.name, metric, before, after, percent: percentChange(before, after) };
  });
}

const loss = ({ metric, percent }: Change): number => lossOf(metric, percent);

function totalOf(metric: Metric, changes: readonly Change[]): Total {
  const sums = (some: readonly Change[]): [number, number] => [
    some.reduce((sum, { before }) => sum + before, 0),
    some.reduce((sum, { after }) => sum + after, 0),
  ];
  const [before, after] = sums(changes);
  return {
    metric,
    before,
    after,
    percent: percentChange(before, after),
    affectedPercent: percentChange(...sums(changes.filter(({ percent }) => percent !== 0))),
    helped: changes.filter((change) => loss(change) < 0).length,
    hurt: changes.filter((change) => loss(change) > 0).length,
  };
}

function countRules(modules: readonly ModuleReport[]): RuleCount[] {
  const tally = (field: 'rules' | 'rulesBefore'): Map<string, { rewrites: number; modules: number }> => {
    const counts = new Map<string, { rewrites: number; modules: number }>();
    for (const [rule, fired] of modules.flatMap((module) => Object.entries(module[field] ?? {}))) {
      const { rewrites = 0, modules = 0 } = counts.get(rule) ?? {};
      counts.set(rule, { rewrites: rewrites + fired, modules: modules + 1 });
    }
    return counts;
  };
  const [now, earlier] = [tally('rules'), tally('rulesBefore')];
  const isComparison = modules.some(({ rulesBefore }) => rulesBefore);
  return [...new Set([...now.keys(), ...earlier.keys()])]
    .map((rule) => ({
      rule,
      ...(now.get(rule) ?? { rewrites: 0, modules: 0 }),
      ...(isComparison && { rewritesBefore: earlier.get(rule)?.rewrites ?? 0 }),
    }))
    .sort((a, b) => b.rewrites - a.rewrites || a.rule.localeCompare(b.rule, 'en'));
}

export function summarize({ modules }: Report): Summary {
  const measured = modules.filter(({ before, after }) => before && after);
  const changes = METRICS.map((metric) => ({ metric, all: changesOf(measured, metric) }));
  // Each metric gets its own few places, or the swings of register counts would crowd out the rest.
  const worst = changes.flatMap(({ all }) =>
    all
      .filter((change) => loss(change) > 0)
      .sort((a, b) => loss(b) - loss(a))
      .slice(0, CASES_PER_METRIC),
  );
  const best = changesOf(measured, 'instructions')
    .filter((change) => loss(change) < 0)
    .sort((a, b) => loss(a) - loss(b));
  return {
    measured: measured.length,
    totals: changes.flatMap(({ metric, all }) => (all.length > 0 ? totalOf(metric, all) : [])),
    best: best.slice(0, MOST_CASES),
    worst,
    rules: countRules(measured),
  };
}
