/** Reports made of other reports. */
import { groupBy } from '../../support/groups.js';
import { judgeFunction } from '../../toolchain/fallback/judge.js';
import { FORMAT_VERSION, type FunctionReport, type ModuleReport, type SavedRun } from './report.js';

type Item = ModuleReport | FunctionReport;

/** A mangled C++ name without its template arguments and parameters, which a new version of a source may change. */
function stemOf(name: string): string {
  let end = /^_Z[NLK]*/.exec(name)?.[0].length;
  if (end === undefined) return name;
  for (let size = /^\d+/.exec(name.slice(end)); size; size = /^\d+/.exec(name.slice(end)))
    end += size[0].length + Number(size[0]);
  return name.slice(0, end);
}

/** Each key pairs those that the earlier ones have left, where one old and one current item have it. */
function partners<Each extends Item>(
  olds: readonly Each[],
  currents: readonly Each[],
  keys: ((name: string) => string)[],
) {
  const byName = new Map(olds.map((old) => [old.name, old]));
  const pairs = new Map(currents.map((current) => [current, byName.get(current.name)]));
  for (const keyOf of keys) {
    const taken = new Set(pairs.values());
    const free = groupBy(
      olds.filter((old) => !taken.has(old)),
      ({ name }) => keyOf(name),
    );
    const single = groupBy(
      currents.filter((current) => !pairs.get(current)),
      ({ name }) => keyOf(name),
    );
    for (const [key, [current, rival]] of single)
      if (current && !rival && free.get(key)?.length === 1) pairs.set(current, free.get(key)?.[0]);
  }
  return pairs;
}

/** The cycles in a run of 0.1.0 are llvm-mca's, and cannot be set against the model's. */
function comparable(before: Item['after'], after: Item['after']): Item['after'] {
  if (!before || !after || (before.loopCycles === undefined) === (after.loopCycles === undefined)) return before;
  return { ...before, cycles: undefined };
}

/** Gives each of the current ones its partner's final code as its `before`, and keeps the old ones that have none. */
function paired<Each extends Item>(
  olds: readonly Each[],
  pairs: ReadonlyMap<Each, Each | undefined>,
  own: (current: Each | undefined, old: Each | undefined) => Partial<Each>,
): Each[] {
  const compared = [...pairs].map(([current, old]) => {
    const added = current.after && !old?.after && { outcome: 'added', reason: undefined };
    return { ...current, before: comparable(old?.after, current.after), ...added, ...own(current, old) };
  });
  const taken = new Set([...pairs.values()].map((old) => old?.name));
  const blank = { outcome: 'removed', reason: undefined, before: undefined, after: undefined };
  const gone = olds.filter(({ name }) => !taken.has(name));
  return [...compared, ...gone.map((old) => ({ ...old, ...blank, ...own(undefined, old) }))];
}

function comparedFunctions(olds: readonly FunctionReport[], currents: readonly FunctionReport[]): FunctionReport[] {
  const keys = olds.length === 1 && currents.length === 1 ? [() => ''] : [stemOf];
  return paired(olds, partners(olds, currents, keys), (current, old) => {
    if (!current) return { rewrites: 0, verification: undefined };
    return current.outcome === 'listed' && current.after && old?.after ? judgeFunction(old.after, current.after) : {};
  });
}

/** A listing has no outcome of its own, so it is judged against the old one as the fallback would judge it. */
function outcomeOf(functions: readonly FunctionReport[]): Pick<ModuleReport, 'outcome' | 'reason'> {
  const worse = functions.find(({ outcome }) => outcome === 'worse');
  if (worse) return { outcome: 'worse', reason: `${worse.name}: ${worse.reason}` };
  return { outcome: functions.some(({ outcome }) => outcome === 'optimized') ? 'optimized' : 'unchanged' };
}

/** The final code of one run against that of another, by the names of modules and functions. */
export function compareReports(old: SavedRun, current: SavedRun): SavedRun {
  const modules = paired(old.modules, partners(old.modules, current.modules, []), (module, earlier) => {
    if (!module) return { rules: {}, functions: undefined };
    // Where the old run has figures for the module alone, only those can be compared.
    const olds = earlier?.after ? earlier.functions : [];
    const functions = olds && module.functions && comparedFunctions(olds, module.functions);
    return {
      rulesBefore: earlier?.rules ?? {},
      failedBefore: earlier && !earlier.after,
      functions,
      ...(module.outcome === 'listed' && earlier?.after && functions && outcomeOf(functions)),
    };
  });
  return { formatVersion: FORMAT_VERSION, before: old.after, after: current.after, modules };
}

/** The runs that a build has saved, one for each unit, as one. */
export function mergeReports(runs: readonly SavedRun[]): SavedRun {
  const label = (side: 'before' | 'after'): string => [...new Set(runs.map((run) => run[side]))].join('; ');
  const modules = runs.flatMap((run) => run.modules).sort((a, b) => a.name.localeCompare(b.name, 'en'));
  // A source that is built several times, as for two libraries, has one name.
  const seen = new Map<string, number>();
  const distinct = modules.map((module) => {
    const times = (seen.get(module.name) ?? 0) + 1;
    seen.set(module.name, times);
    return times > 1 ? { ...module, name: `${module.name} #${times}` } : module;
  });
  return { formatVersion: FORMAT_VERSION, before: label('before'), after: label('after'), modules: distinct };
}
