import { join } from 'node:path';
import { Command, Option } from 'commander';
import pMap from 'p-map';
import { type Figures, figuresOfModule } from '../formats/assembly/figures.js';
import { Failure, printable } from '../support/errors.js';
import { Outputs } from '../support/outputs.js';
import type { Compiled, Refused } from '../toolchain/compile/compile.js';
import type { FallbackOutcome } from '../toolchain/fallback/judge.js';
import { gapInVerification, shortfallsOf } from '../toolchain/module-record.js';
import type { BuildSettings } from '../toolchain/settings.js';
import type { ModuleFile } from './compile-files.js';
import { aboutCommand, type CompileFlags, compileOptionsOf, jobsOf, withCompileOptions } from './compile-options.js';
import {
  claimRemarksFile,
  type PlacedRemark,
  placeRemarks,
  type RemarkFlags,
  showRemarks,
  wantsRemarks,
  withRemarkOptions,
} from './remarks.js';

interface Flags extends CompileFlags, RemarkFlags {
  output?: string;
  filetype?: 'asm' | 'obj';
  quiet?: boolean;
}

interface Job extends ModuleFile {
  /** `-` is standard output. */
  readonly output: string;
}

const withoutExtension = (path: string): string => path.replace(/\.[^./\\]*$/, '');

const WHY_NOT_OURS: Record<Exclude<FallbackOutcome, 'optimized'>, string> = {
  unchanged: 'there is nothing to gain',
  worse: 'ours is worse',
  'interface-changed': "ours changes the kernel's interface",
  failed: 'optimizing failed',
};

function describeOutcome(
  compiled: Compiled | Refused,
  fallback: boolean,
): { severity: 'note' | 'warning' | 'error'; text: string } {
  if (compiled.outcome === 'error') return { severity: 'error', text: compiled.reason };
  const { outcome, reason, functions, kept } = compiled;
  if (kept?.isOurs || outcome === 'optimized') {
    const [before, after] = (['before', 'after'] as const).map((side) =>
      figuresOfModule(functions.map((each) => each[side])),
    );
    const change = (size: keyof Figures, unit: string): string => `${before?.[size]} to ${after?.[size]} ${unit}`;
    const loops = before?.weighted === before?.instructions ? '' : ` (${change('weighted', 'with loops weighted')})`;
    const { length } = functions.filter((each) => fallback && each.outcome === 'worse');
    const left = length > 0 ? `; kept plain llc's code for ${length} of ${functions.length} functions` : '';
    return {
      severity: 'note',
      text: `${change('instructions', 'instructions')}${loops}, ${change('bytes', 'bytes')}${left}`,
    };
  }
  const why = `${WHY_NOT_OURS[outcome]} (${reason})`;
  if (!kept) return { severity: 'error', text: why };
  const severity = outcome === 'unchanged' || outcome === 'worse' ? 'note' : 'warning';
  return { severity, text: `kept plain llc's output: ${why}` };
}

/** In a strict build, a module that falls short has no output. */
function strictly(compiled: Compiled | Refused, { strict }: BuildSettings): Compiled | Refused {
  const [reason] = strict && compiled.outcome !== 'error' ? shortfallsOf(compiled) : [];
  return reason ? { outcome: 'error', reason } : compiled;
}

function tell({ path }: Job, compiled: Compiled | Refused, { quiet }: Flags, { fallback = true }: BuildSettings): void {
  const say = (message: string): void => console.error(printable(`${path === '-' ? '<stdin>' : path}: ${message}`));
  if (compiled.outcome !== 'error') {
    for (const line of new Set(compiled.warnings.match(/\S.*/g))) say(`llc: ${line}`);
    const warnings = compiled.diagnostics.filter(({ severity }) => severity === 'warning');
    const lines = warnings.map(
      ({ code, message, function: name }) => `${name === undefined ? '' : `in ${name}: `}${message} [${code}]`,
    );
    const faults = compiled.outcome === 'optimized' ? compiled.faults : [];
    for (const line of new Set([...lines, ...faults, gapInVerification(compiled), compiled.outage]))
      if (line) say(`warning: ${line}`);
  }
  const { severity, text } = describeOutcome(compiled, fallback);
  if (severity !== 'note' || !quiet) say(`${severity}: ${text}`);
  if (severity === 'error') process.exitCode = 1;
}

/** Remarks give lines of the MIR that went to the optimizer, so that is saved along with them. */
function saveMir({ name, output }: Job, { exchanges }: Compiled, outputs: Outputs): PlacedRemark[] {
  const stem = withoutExtension(/^(-|\/dev\/\w+)$/.test(output) ? name.replace(/^-$/, 'stdin') : output);
  const [before, after] = [exchanges.map(({ mir }) => mir), exchanges.flatMap(({ result }) => result?.code ?? [])];
  if (before.length > 0) outputs.write(`${stem}.before.mir`, before.join(''));
  if (after.length > 0) outputs.write(`${stem}.after.mir`, after.join(''));
  let lines = 0;
  return exchanges.flatMap(({ mir, result }) => {
    const remarks = result?.remarks?.map((remark) => ({ ...remark, line: remark.line && lines + remark.line }));
    lines += mir.split('\n').length - 1;
    return placeRemarks(`${stem}.before.mir`, remarks);
  });
}

async function plan(input: string, { output }: Flags, extension: string): Promise<Job[]> {
  const { isFolder, listModules } = await import('./compile-files.js');
  const modules = await listModules(input);
  const renamed = (path: string): string => withoutExtension(path) + extension;
  if (output === '-' && (await isFolder(input))) throw new Failure('a folder cannot be compiled to standard output.');
  if (output && ((await isFolder(input)) || output.endsWith('/') || (await isFolder(output))))
    return modules.map((module) => ({ ...module, output: join(output, renamed(module.name)) }));
  return modules.map((module) => ({ ...module, output: output ?? (input === '-' ? '-' : renamed(module.path)) }));
}

async function compile(input: string, flags: Flags): Promise<void> {
  const { compileFile, refusal } = await import('./compile-files.js');
  const filetype = flags.filetype ?? (/\.(o|obj)$/i.test(flags.output ?? '') ? 'obj' : 'asm');
  const shared = await compileOptionsOf(flags, filetype);
  const options = { ...shared, remarks: wantsRemarks(flags) };
  const jobs = await plan(input, flags, filetype === 'obj' ? '.o' : '.s');
  const outputs = new Outputs(jobs.map(({ path }) => path));
  claimRemarksFile(flags, outputs);
  const compileJob = async (job: Job) => {
    let compiled: Compiled | Refused;
    let remarks: PlacedRemark[] = [];
    try {
      outputs.claim(job.output);
      compiled = strictly(await compileFile(job, options), options.settings);
      if (compiled.outcome !== 'error') {
        if (flags.saveMir || wantsRemarks(flags)) remarks = saveMir(job, compiled, outputs);
        if (compiled.kept) outputs.write(job.output, compiled.kept.output);
      }
    } catch (error) {
      compiled = refusal(error);
    }
    tell(job, compiled, flags, options.settings);
    const kept = compiled.outcome === 'error' ? undefined : compiled.kept;
    return { remarks, isOurs: kept?.isOurs };
  };
  const results = await pMap(jobs, compileJob, { concurrency: jobsOf(flags) });
  showRemarks(
    results.flatMap(({ remarks }) => remarks),
    flags,
    outputs,
  );
  if (jobs.length === 1 || flags.quiet) return;
  const [ours, plain, neither] = [true, false, undefined].map((kind) => results.filter((each) => each.isOurs === kind));
  console.error(
    `${jobs.length} modules: ${ours?.length} optimized, ${plain?.length} left to plain llc, ${neither?.length} not compiled`,
  );
}

export const compileCommand = withRemarkOptions(withCompileOptions(new Command('compile')))
  .description("compile LLVM IR with the optimizer inside llc; a function keeps plain llc's code where ours is worse")
  .argument('<input>', 'a file of IR or bitcode, or a folder of .ll and .bc files; - is standard input')
  .option('-o, --output <path>', 'a file, or a folder for a folder; by default beside the input')
  .addOption(new Option('--filetype <type>', 'by default asm, or obj for an output named *.o').choices(['asm', 'obj']))
  .option('--save-mir', 'stop and resume llc, and write NAME.before.mir and NAME.after.mir beside the output')
  .option('-q, --quiet', 'print only warnings and errors')
  .action((input: string, flags: Flags) => aboutCommand(() => compile(input, flags)));
