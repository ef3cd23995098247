import { join } from 'node:path';
import { Command, Option } from 'commander';
import pMap from 'p-map';
import type { Compiled, Refused } from '../compile/compile.js';
import type { Outcome } from '../compile/judge.js';
import { Outputs } from '../io/outputs.js';
import type { ModuleFile } from './compile-files.js';
import { aboutCommand, type CompileFlags, compileOptionsOf, jobsOf, withCompileOptions } from './compile-options.js';
import { Failure, printable } from './failure.js';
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
  saveMir?: boolean;
  quiet?: boolean;
}

interface Job extends ModuleFile {
  /** `-` is standard output. */
  readonly output: string;
}

const withoutExtension = (path: string): string => path.replace(/\.[^./\\]*$/, '');

const WHY_NOT_OURS: Record<Exclude<Outcome, 'optimized'>, string> = {
  unchanged: 'there is nothing to gain',
  worse: 'ours is worse',
  'interface-changed': "the round trip changes the kernel's interface",
  failed: 'the round trip failed',
};

function describeOutcome(compiled: Compiled | Refused): { severity: 'note' | 'warning' | 'error'; text: string } {
  if (compiled.outcome === 'error') return { severity: 'error', text: compiled.reason };
  const { outcome, reason, plain, kept } = compiled;
  if (kept?.isOurs || outcome === 'optimized') {
    const sizes = (['instructions', 'bytes'] as const).map(
      (size) => `${plain.figures[size]} to ${kept?.figures[size]} ${size}`,
    );
    return { severity: 'note', text: sizes.join(', ') };
  }
  const why = `${WHY_NOT_OURS[outcome]} (${reason})`;
  if (!kept) return { severity: 'error', text: why };
  const severity = outcome === 'unchanged' || outcome === 'worse' ? 'note' : 'warning';
  return { severity, text: `kept plain llc's output: ${why}` };
}

/** These foretell a changed interface. Here it is either repaired or found, and `describeOutcome` tells of it. */
const RESUME_WARNINGS = ['dynamic-lds', 'user-sgpr-padding-lost'];

function tell({ path }: Job, compiled: Compiled | Refused, { quiet }: Flags): void {
  const say = (message: string): void => console.error(printable(`${path === '-' ? '<stdin>' : path}: ${message}`));
  if (compiled.outcome !== 'error') {
    for (const line of new Set(compiled.warnings.match(/\S.*/g))) say(`llc: ${line}`);
    for (const { severity, code, message, function: name } of compiled.result?.diagnostics ?? [])
      if (severity === 'warning' && !RESUME_WARNINGS.includes(code))
        say(`warning: ${name === undefined ? '' : `in ${name}: `}${message} [${code}]`);
  }
  const { severity, text } = describeOutcome(compiled);
  if (severity !== 'note' || !quiet) say(`${severity}: ${text}`);
  if (severity === 'error') process.exitCode = 1;
}

/** Remarks give lines of the stopped MIR, so that file is saved along with them. */
function saveMir({ name, output }: Job, { stoppedMir, result }: Compiled, outputs: Outputs): PlacedRemark[] {
  const stem = withoutExtension(output === '-' ? name.replace(/^-$/, 'stdin') : output);
  if (stoppedMir) outputs.write(`${stem}.before.mir`, stoppedMir);
  if (result) outputs.write(`${stem}.after.mir`, result.code);
  return placeRemarks(`${stem}.before.mir`, result?.remarks);
}

async function plan(input: string, { output }: Flags, extension: string): Promise<Job[]> {
  const { isFolder, listModules } = await import('./compile-files.js');
  const modules = await listModules(input);
  const renamed = (path: string): string => withoutExtension(path) + extension;
  if (output === '-' && (await isFolder(input)))
    throw new Failure('gcnopt: error: a folder cannot be compiled to standard output.');
  if (output && ((await isFolder(input)) || output.endsWith('/') || (await isFolder(output))))
    return modules.map((module) => ({ ...module, output: join(output, renamed(module.name)) }));
  return modules.map((module) => ({ ...module, output: output ?? (input === '-' ? '-' : renamed(module.path)) }));
}

async function compile(input: string, flags: Flags): Promise<void> {
  const { compileFile, refusal } = await import('./compile-files.js');
  const filetype = flags.filetype ?? (/\.(o|obj)$/i.test(flags.output ?? '') ? 'obj' : 'asm');
  const shared = await compileOptionsOf(flags, filetype);
  const options = { ...shared, optimize: { ...shared.optimize, remarks: wantsRemarks(flags) } };
  const jobs = await plan(input, flags, filetype === 'obj' ? '.o' : '.s');
  const outputs = new Outputs(jobs.map(({ path }) => path));
  claimRemarksFile(flags, outputs);
  const compileJob = async (job: Job) => {
    let compiled: Compiled | Refused;
    let remarks: PlacedRemark[] = [];
    try {
      outputs.claim(job.output);
      compiled = await compileFile(job, options);
      if (compiled.outcome !== 'error') {
        if (flags.saveMir || wantsRemarks(flags)) remarks = saveMir(job, compiled, outputs);
        if (compiled.kept) outputs.write(job.output, compiled.kept.output);
      }
    } catch (error) {
      compiled = refusal(error);
    }
    tell(job, compiled, flags);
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
  .description("compile LLVM IR with llc around the optimizer; plain llc's output is kept unless ours is better")
  .argument('<input>', 'a file of IR or bitcode, or a folder of .ll and .bc files; - is standard input')
  .option('-o, --output <path>', 'a file, or a folder for a folder; by default beside the input')
  .addOption(new Option('--filetype <type>', 'by default asm, or obj for an output named *.o').choices(['asm', 'obj']))
  .option('--save-mir', 'write NAME.before.mir and NAME.after.mir beside the output')
  .option('-q, --quiet', 'print only warnings and errors')
  .action((input: string, flags: Flags) => aboutCommand(() => compile(input, flags)));
