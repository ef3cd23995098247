/** What a compiler's driver would run. Asking it settles response files, configuration files and hipcc's own flags. */
import { basename } from 'node:path';
import { runProgram } from '../llvm/program.js';

/** A program and its arguments. */
export type Command = readonly [string, ...string[]];

export interface Plan {
  readonly jobs: readonly Command[];
  /** The driver's own warnings. */
  readonly warnings: string;
}

/** Everything behind `--` is a file. */
export function withFlags(command: Command, flags: readonly string[]): Command {
  const [program, ...args] = command;
  return [program, ...args.toSpliced(args.includes('--') ? args.indexOf('--') : args.length, 0, ...flags)];
}

export const valuesOf = (job: Command, flag: string): string[] => job.filter((_, index) => job[index - 1] === flag);

export const joinedValuesOf = (job: Command, prefix: string): string[] =>
  job.filter((arg) => arg.startsWith(prefix)).map((arg) => arg.slice(prefix.length));

export const outputOf = (job: Command): string | undefined =>
  valuesOf(job, '-o').at(-1) ?? joinedValuesOf(job, '-output=').at(-1);

const QUOTED = /"((?:[^"\\]|\\.)*)"/gs;
const JOB = /^(?: "(?:[^"\\]|\\.)*")+$/gms;

export function readPlan(listing: string): Plan {
  const wordsOf = (line: string) => [...line.matchAll(QUOTED)].map(([, word = '']) => word.replace(/\\(.)/gs, '$1'));
  return {
    jobs: (listing.match(JOB) ?? []).map((line) => wordsOf(line) as [string, ...string[]]),
    warnings: (listing.replace(JOB, '').match(/^.*\bwarning: .*\n/gm) ?? []).join(''),
  };
}

export const isLld = ([program]: Command): boolean => /^(ld\.)?lld(-\d+)?$/.test(basename(program));

const CLANG_LIKE = /clang|hip|offload|amdgcn|^@/;

/** The temporary files that the jobs name lie in `scratch`. A command that the driver refuses has no jobs. */
export async function planOf(command: Command, scratch: string): Promise<Plan> {
  if (isLld(command)) return { jobs: [command], warnings: '' };
  // A program that is no clang might ignore the flag, and do its work twice.
  if (!command.some((word) => CLANG_LIKE.test(word)) || command.includes('-###')) return readPlan('');
  const [program, ...args] = withFlags(command, ['-###']);
  return runProgram(program, args, { env: { TMPDIR: scratch } }).then(
    ({ stderr }) => readPlan(stderr),
    () => readPlan(''),
  );
}

/** The code generator's level of optimization. OpenCL is optimized by default. */
export function levelOf(job: Command): string {
  const level = joinedValuesOf(job, '-O').at(-1) ?? (valuesOf(job, '-x')[0]?.startsWith('cl') ? '2' : '0');
  return { s: '2', z: '2', g: '1', fast: '3' }[level] ?? level;
}

/** A run of clang's front end that goes on to make optimized machine code for an AMD GPU. */
export const compilesForDevice = (job: Command): boolean =>
  job[1] === '-cc1' &&
  Boolean(valuesOf(job, '-triple')[0]?.startsWith('amdgcn')) &&
  (job.includes('-emit-obj') || job.includes('-S')) &&
  !job.some((arg) => /^-emit-llvm(-bc)?$/.test(arg)) &&
  levelOf(job) !== '0';

/** It makes machine code if it is given bitcode, as with -fgpu-rdc. */
export const linksForDevice = (job: Command): boolean =>
  isLld(job) && joinedValuesOf(job, '-plugin-opt=mcpu=gfx').length > 0;

/** The new offload driver's tool, which runs lld for each GPU. */
export const wrapsDeviceLink = ([program]: Command): boolean => basename(program).startsWith('clang-linker-wrapper');
