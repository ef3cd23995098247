/** Reports made of other reports. */
import { FORMAT_VERSION, type FunctionReport, type ModuleReport, type SavedRun } from './report.js';

/** Gives each of the current ones the old one's final code as its `before`, and keeps those that are gone. */
function paired<Item extends ModuleReport | FunctionReport>(
  olds: readonly Item[],
  currents: readonly Item[],
  own: (current: Item | undefined, old: Item | undefined) => Partial<Item>,
): Item[] {
  const gone = new Map(olds.map((old) => [old.name, old]));
  const compared = currents.map((current) => {
    const old = gone.get(current.name);
    gone.delete(current.name);
    const added = current.after && !old?.after && { outcome: 'added', reason: undefined };
    return { ...current, before: old?.after, ...added, ...own(current, old) };
  });
  const blank = { outcome: 'removed', reason: undefined, before: undefined, after: undefined };
  return [...compared, ...[...gone.values()].map((old) => ({ ...old, ...blank, ...own(undefined, old) }))];
}

/** The final code of one run against that of another, by the names of modules and functions. */
export function compareReports(old: SavedRun, current: SavedRun): SavedRun {
  const modules = paired(old.modules, current.modules, (module, earlier) => {
    if (!module) return { rules: {}, functions: undefined };
    // Where the old run has figures for the module alone, only those can be compared.
    const olds = earlier?.after ? earlier.functions : [];
    const ofFunction = (each: FunctionReport | undefined) => (each ? {} : { rewrites: 0, verification: undefined });
    return {
      rulesBefore: earlier?.rules ?? {},
      failedBefore: earlier && !earlier.after,
      functions: olds && module.functions && paired(olds, module.functions, ofFunction),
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
