/** Runs that are read from assembly, whichever compiler wrote it. */
import { executedInAll, type Figures, figuresOfModule, measureFunctions } from '../../formats/assembly/figures.js';
import { cpuOf } from '../../formats/assembly/listed-target.js';
import { readListing } from '../../formats/assembly/listing.js';
import { checkFinalCode } from '../../toolchain/fallback/final-check.js';
import type { FunctionReport, ModuleReport } from './report.js';

/** A build that keeps its temporary files has the host's listings beside those for the GPU. */
export const isForGpu = (text: string): boolean =>
  /^\s*\.(amdgcn_target|amd_amdgpu_isa)\b|; -- Begin function /m.test(text);

/** Both sides are the same, until it is compared with another. */
export function moduleOfListing(name: string, text: string): ModuleReport {
  const measured = measureFunctions(text);
  const sides = (figures: Figures) => ({ outcome: 'listed', before: figures, after: figures }) as const;
  return {
    name,
    cpu: cpuOf(readListing(text)),
    ...sides(figuresOfModule(measured.map(({ figures }) => figures))),
    rules: {},
    functions: measured.map(({ name, isKernel, figures }) => ({ name, isKernel, ...sides(figures), rewrites: 0 })),
  };
}

/** Adds to a compared module what comes of running its two listings. */
export function withVerdicts(module: ModuleReport, oldText: string, text: string): ModuleReport {
  const checks = checkFinalCode(oldText, text);
  const functions = module.functions?.map((each): FunctionReport => {
    const { before, after, name } = each;
    const checked = checks.get(name);
    if (!checked || !before || !after) return each;
    return {
      ...each,
      before: { ...before, ...checked.before },
      after: { ...after, ...checked.after },
      verification: { verdict: checked.verdict, reason: checked.reason },
    };
  });
  const side = (name: 'before' | 'after') =>
    module[name] && { ...module[name], ...executedInAll(functions?.flatMap((each) => each[name] ?? []) ?? []) };
  const wrong = functions?.find(({ verification }) => verification?.verdict === 'different');
  const failure = wrong && {
    outcome: 'failed' as const,
    reason: `the final code of ${wrong.name} gives different results: ${wrong.verification?.reason}`,
  };
  return { ...module, functions, before: side('before'), after: side('after'), ...failure };
}
