/** The final code of llc alone against that with the optimizer, for one CPU and stage. */

import pMap from 'p-map';
import { compileFile, type ModuleFile } from '../../src/cli/compile-files.js';
import type { Compiled, CompileOptions } from '../../src/compile/compile.js';
import { checkFinalCode } from '../../src/compile/final-check.js';
import { runProgram } from '../../src/compile/program.js';
import { instructionsOf } from '../../src/formats/assembly/figures.js';
import { reportOfRun } from '../../src/report/labels.js';
import { type ModuleReport, moduleReport, type Report } from '../../src/report/report.js';
import { LLVM } from './toolchain.js';

export interface Measurement {
  readonly report: Report;
  /** Sums of wall-clock time over the measured modules. */
  readonly timesMs: Record<'plain' | 'optimizer' | 'total', number>;
}

/** llvm-mca reads the listing as straight-line code. That shows speed traded for size; it is no run time. */
async function cyclesOf(assembly: string, cpu: string): Promise<number | undefined> {
  const input = instructionsOf(assembly)
    .filter((line) => !/^s_(c?branch|setpc|swappc|endpgm)|@/.test(line))
    .join('\n');
  const target = ['-mtriple=amdgcn', `-mcpu=${cpu}`, '-skip-unsupported-instructions=any'];
  const view = ['-iterations=1', '-all-views=false', '-summary-view'];
  const model = await runProgram(`llvm-mca-${LLVM}`, [...target, ...view], { input }).catch(() => undefined);
  const cycles = /Total Cycles: +(\d+)/.exec(model?.stdout.toString() ?? '')?.[1];
  return cycles ? Number(cycles) : undefined;
}

/** Whether llc cannot go on from the MIR that it wrote itself. */
async function isBeyondLlc(file: ModuleFile, options: CompileOptions): Promise<boolean> {
  const { outcome, reason = '' } = await compileFile(file, {
    ...options,
    optimize: { ...options.optimize, passes: [] },
  });
  return outcome === 'failed' && /cannot resume|crashed in the pass|Bad machine code/.test(reason);
}

/** Runs the final code apart from the compilation, so that the times leave that out. A difference is a failure. */
function withExecuted(compiled: Compiled): Compiled {
  const { kept, plainListing } = compiled;
  if (!kept) return compiled;
  const checks = checkFinalCode(plainListing, Buffer.from(kept.output).toString());
  const functions = compiled.functions.map((each) => {
    const checked = checks.get(each.name);
    return {
      ...each,
      before: { ...each.before, ...checked?.before },
      after: { ...each.after, ...checked?.after },
      verification: checked && { verdict: checked.verdict, reason: checked.reason },
    };
  });
  const wrong = [...checks.values()].find(({ verdict }) => verdict === 'different');
  return { ...compiled, functions, ...(wrong && { outcome: 'failed', reason: `different results: ${wrong.reason}` }) };
}

export async function measure(
  files: readonly ModuleFile[],
  options: CompileOptions,
  jobs: number,
): Promise<Measurement> {
  const timesMs = { plain: 0, optimizer: 0, total: 0 };
  const measureFile = async (file: ModuleFile): Promise<ModuleReport> => {
    const started = performance.now();
    const compiled = await compileFile(file, options);
    const elapsed = performance.now() - started;
    const module = moduleReport(file.name, compiled.outcome === 'error' ? compiled : withExecuted(compiled));
    if (compiled.outcome === 'error') return module;
    const { cpu, kept, outcome, plainListing } = compiled;
    if (!kept || !module.before || !module.after)
      return outcome === 'failed' && (await isBeyondLlc(file, options)) ? { ...module, outcome: 'error' } : module;
    timesMs.total += elapsed;
    for (const part of ['plain', 'optimizer'] as const) timesMs[part] += compiled.timesMs[part];
    const before = { ...module.before, cycles: await cyclesOf(plainListing, cpu) };
    return { ...module, before, after: { ...module.after, cycles: await cyclesOf(kept.output.toString(), cpu) } };
  };
  const modules = await pMap(files, measureFile, { concurrency: jobs });
  return { report: reportOfRun(modules, options), timesMs };
}
