/** Totals, helped and hurt, the extreme cases and the rules of a report. */
import { lossOf, METRICS, type Metric, percentChange } from './metrics.js';
import { type ModuleReport, type SavedRun, VERDICTS } from './report.js';
import { type Change, changeOf, changesOf, rowsOf } from './rows.js';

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

/** Of the changes of single functions, in which a large kernel counts no more than a small one. */
export interface Spread {
  readonly metric: Metric;
  readonly functions: number;
  /** Leaves out a figure that is 0 on one side only, which has no ratio. */
  readonly geometricMeanPercent: number;
  readonly medianPercent: number;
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
  readonly spreads: Spread[];
  /** Measured kernels for which llc states no occupancy, so that no figure of that metric holds them. */
  readonly withoutOccupancy: number;
  /** Functions that are equal and have no executed figures, since no trial ran their main loops often enough. */
  readonly withoutExecuted: number;
  /** How many functions got each verdict of `--verify`. */
  readonly verdicts: Partial<Record<(typeof VERDICTS)[number], number>>;
  readonly best: Change[];
  readonly worst: Change[];
  readonly rules: RuleCount[];
}

const MOST_CASES = 10;
const CASES_PER_METRIC = 3;

const loss = ({ metric, percent }: Change): number => lossOf(metric, percent);

const helpedAndHurt = (changes: readonly Change[]) => ({
  helped: changes.filter((change) => loss(change) < 0).length,
  hurt: changes.filter((change) => loss(change) > 0).length,
});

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
    ...helpedAndHurt(changes),
  };
}

function spreadOf(metric: Metric, all: readonly Change[]): Spread {
  // A function without a loop would only water down the mean of those that have one.
  const changes = metric === 'loopCycles' ? all.filter(({ before, after }) => before + after > 0) : all;
  const logs = changes
    .map(({ before, after }) => (before === after ? 0 : Math.log(after / before)))
    .filter(Number.isFinite);
  const percents = changes.map(({ percent }) => percent).sort((a, b) => a - b);
  const middle = (round: (index: number) => number): number => percents[round((percents.length - 1) / 2)] ?? 0;
  return {
    metric,
    functions: changes.length,
    geometricMeanPercent: 100 * Math.expm1(logs.reduce((sum, log) => sum + log / logs.length, 0)),
    medianPercent: (middle(Math.floor) + middle(Math.ceil)) / 2,
    ...helpedAndHurt(changes),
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

/** A run that an earlier release saved has no times. */
export const leadingMetric = ({ totals }: Pick<Summary, 'totals'>): Metric =>
  totals.some(({ metric }) => metric === 'loopCycles') ? 'cycles' : 'instructions';

export function summarize(report: SavedRun): Summary {
  const measured = report.modules.filter(({ before, after }) => before && after);
  const rows = rowsOf(report);
  const changes = METRICS.map((metric) => ({ metric, all: changesOf(rows, metric) }));
  const totals = METRICS.flatMap((metric) => {
    const all = measured.flatMap((each) => changeOf({ ...each, module: each.name }, metric) ?? []);
    return all.length > 0 ? totalOf(metric, all) : [];
  });
  const verdicts = VERDICTS.map((verdict) => [
    verdict,
    rows.filter((row) => row.verification?.verdict === verdict).length,
  ]);
  // Each metric gets its own few places, or the swings of register counts would crowd out the rest.
  const worst = changes.flatMap(({ all }) =>
    all
      .filter((change) => loss(change) > 0)
      .sort((a, b) => loss(b) - loss(a))
      .slice(0, CASES_PER_METRIC),
  );
  const best = changesOf(rows, leadingMetric({ totals }))
    .filter((change) => loss(change) < 0)
    .sort((a, b) => loss(a) - loss(b));
  return {
    measured: measured.length,
    totals,
    spreads: changes.flatMap(({ metric, all }) => (all.length > 0 ? spreadOf(metric, all) : [])),
    withoutOccupancy: rows.filter((row) => row.isKernel && changeOf(row, 'instructions') && !changeOf(row, 'occupancy'))
      .length,
    withoutExecuted: rows.filter(
      ({ verification, after }) => verification?.verdict === 'equal' && after && !after.executed,
    ).length,
    verdicts: Object.fromEntries(verdicts.filter(([, functions]) => functions)),
    best: best.slice(0, MOST_CASES),
    worst,
    rules: countRules(measured),
  };
}
