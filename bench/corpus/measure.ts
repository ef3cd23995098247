/** The final code of llc alone against that of the round trip, for one CPU and stage. */

import pMap from 'p-map';
import { compileFile, type ModuleFile } from '../../src/cli/compile-files.js';
import { instructionsOf } from '../../src/compile/assembly.js';
import type { Code, Compiled, CompileOptions } from '../../src/compile/compile.js';
import { runProgram } from '../../src/compile/program.js';
import { reportOfRun } from '../../src/report/labels.js';
import { type ModuleReport, moduleReport, type Report } from '../../src/report/report.js';
import { LLVM } from './toolchain.js';

export interface Measurement {
  readonly report: Report;
  /** Sums of wall-clock time over the measured modules. */
  readonly timesMs: Compiled['timesMs'];
}

/** llvm-mca reads the listing as straight-line code. That shows speed traded for size; it is no run time. */
async function withCycles({ assembly, figures }: Code, cpu: string): Promise<Code['figures']> {
  const input = instructionsOf(assembly)
    .filter((line) => !/^s_(c?branch|setpc|swappc|endpgm)|@/.test(line))
    .join('\n');
  const target = ['-mtriple=amdgcn', `-mcpu=${cpu}`, '-skip-unsupported-instructions=any'];
  const view = ['-iterations=1', '-all-views=false', '-summary-view'];
  const model = await runProgram(`llvm-mca-${LLVM}`, [...target, ...view], { input }).catch(() => undefined);
  const cycles = /Total Cycles: +(\d+)/.exec(model?.stdout.toString() ?? '')?.[1];
  return cycles ? { ...figures, cycles: Number(cycles) } : figures;
}

/** Whether llc crashes on, or its verifier refuses, the MIR that it wrote itself. */
async function isBeyondLlc(file: ModuleFile, options: CompileOptions): Promise<boolean> {
  const { outcome, reason = '' } = await compileFile(file, {
    ...options,
    optimize: { ...options.optimize, passes: [] },
  });
  return outcome === 'failed' && /crashed in the pass|Bad machine code/.test(reason);
}

export async function measure(
  files: readonly ModuleFile[],
  options: CompileOptions,
  jobs: number,
): Promise<Measurement> {
  const timesMs = { plain: 0, stopAndResume: 0, optimizer: 0 };
  const modules = await pMap(
    files,
    async (file): Promise<ModuleReport> => {
      const compiled = await compileFile(file, options);
      const module = moduleReport(file.name, compiled);
      if (compiled.outcome === 'error') return module;
      const { cpu, plain, kept, outcome } = compiled;
      if (!kept)
        return outcome === 'failed' && (await isBeyondLlc(file, options)) ? { ...module, outcome: 'error' } : module;
      for (const part of ['plain', 'stopAndResume', 'optimizer'] as const) timesMs[part] += compiled.timesMs[part];
      const before = await withCycles(plain, cpu);
      return { ...module, before, after: kept.assembly === plain.assembly ? before : await withCycles(kept, cpu) };
    },
    { concurrency: jobs },
  );
  return { report: reportOfRun(modules, options), timesMs };
}
