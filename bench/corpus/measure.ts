/** The final code of llc alone against that of `gcnopt compile`, as it is listed and as it runs. */

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import pMap from 'p-map';
import { compileFile, type ModuleFile } from '../../src/cli/compile-files.js';
import { type CompileFlags, compileOptionsOf, jobsOf } from '../../src/cli/compile-options.js';
import { reportOfRun } from '../../src/cli/report/labels.js';
import { type ModuleReport, moduleReport, type SavedRun } from '../../src/cli/report/report.js';
import { summarize } from '../../src/cli/report/summary.js';
import { FORMS } from '../../src/cli/report-forms.js';
import { Outputs } from '../../src/support/outputs.js';
import { checkFinalCode } from '../../src/toolchain/fallback/final-check.js';
import { ACO_EXTENSION, instructionsOfAco } from './radv.js';

/** Leaves the report in `folder`, and both listings of each module under `before/` and `after/` there. */
export async function measure(files: readonly ModuleFile[], flags: CompileFlags, folder: string): Promise<SavedRun> {
  const options = await compileOptionsOf(flags, 'asm');
  const outputs = new Outputs(files.map(({ path }) => path));
  const measureFile = async (file: ModuleFile): Promise<ModuleReport> => {
    const compiled = await compileFile(file, options);
    if (compiled.outcome === 'error' || !compiled.kept) return moduleReport(file.name, compiled);
    const listings = { before: compiled.plainListing, after: Buffer.from(compiled.kept.output).toString() };
    for (const [side, listing] of Object.entries(listings))
      outputs.write(join(folder, side, `${file.name}.s`), listing);
    // Not with `--verify`, which would put llc's code in the place of a wrong result and so hide it.
    const checks = checkFinalCode(listings.before, listings.after);
    const functions = compiled.functions.map((each) => {
      const checked = checks.get(each.name);
      return {
        ...each,
        before: { ...each.before, ...checked?.before },
        after: { ...each.after, ...checked?.after },
        verification: checked && { verdict: checked.verdict, reason: checked.reason },
      };
    });
    return moduleReport(file.name, { ...compiled, functions });
  };
  const report = reportOfRun(await pMap(files, measureFile, { concurrency: jobsOf(flags) }), options);
  for (const form of ['json', 'html'] as const)
    outputs.write(join(folder, `report.${form}`), FORMS[form](report, summarize(report)));
  return report;
}

/** The instructions of one side of a report on the corpus's shaders, with ACO's to compare them with. */
export function againstAco(report: SavedRun, files: readonly ModuleFile[], side: 'before' | 'after'): SavedRun {
  const paths = new Map(files.map(({ name, path }) => [name, path.replace(/\.ll$/, ACO_EXTENSION)]));
  const modules = report.modules.map(({ name, outcome, [side]: after }): ModuleReport => {
    const instructions = instructionsOfAco(readFileSync(paths.get(name) ?? '', 'utf8'));
    return { name, outcome, before: after && { ...after, instructions }, after, rules: {} };
  });
  return { ...report, modules };
}
