/** What a compiler's driver would run. Asking it settles response files, configuration files and hipcc's own flags. */

import { readFileSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { isAmdGpuTriple } from '../../core/target/target.js';
import { toBytes } from '../llvm/bytes.js';
import { type Command, lasting, locate, runProgram } from '../llvm/program.js';
import { QUIET_STDIO } from './invisible.js';

export interface Plan {
  readonly jobs: readonly Command[];
  /** The driver's own warnings. */
  readonly warnings: string;
  /** Why the driver has told of no jobs. The command itself will most likely say the same. */
  readonly refusal?: string;
}

export const NO_PLAN: Plan = { jobs: [], warnings: '' };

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

/** The temporary files that the jobs name lie in `scratch`. */
export async function planOf(command: Command, scratch: () => string): Promise<Plan> {
  if (isLld(command)) return { jobs: [command], warnings: '' };
  if (command.includes('-###') || /^-cc1/.test(command[1] ?? '')) return NO_PLAN;
  const [program, ...args] = withFlags(command, ['-###']);
  const env: NodeJS.ProcessEnv = {};
  try {
    env.TMPDIR = scratch();
  } catch {
    // Without any folder for temporary files, the driver can only make host code.
  }
  const output = await runProgram(program, args, { env, stdio: QUIET_STDIO }).catch(lasting);
  return output instanceof Error ? { ...NO_PLAN, refusal: output.message } : readPlan(output.stderr);
}

/** The code generator's level of optimization. OpenCL is optimized by default. */
export function levelOf(job: Command): string {
  const level = joinedValuesOf(job, '-O').at(-1) ?? (valuesOf(job, '-x')[0]?.startsWith('cl') ? '2' : '0');
  return { s: '2', z: '2', g: '1', fast: '3' }[level] ?? level;
}

/** A run of clang's front end on optimized code for an AMD GPU. */
const isForDevice = (job: Command): boolean =>
  job[1] === '-cc1' && isAmdGpuTriple(valuesOf(job, '-triple')[0] ?? '') && levelOf(job) !== '0';

const writesIr = (job: Command): boolean => job.some((arg) => /^-emit-llvm(-bc)?$/.test(arg));

/** It goes on to make machine code. */
export const compilesForDevice = (job: Command): boolean =>
  isForDevice(job) && (job.includes('-emit-obj') || job.includes('-S')) && !writesIr(job);

/** It makes machine code if it is given bitcode, as with -fgpu-rdc. */
export const linksForDevice = (job: Command): boolean =>
  isLld(job) && (joinedValuesOf(job, '-plugin-opt=mcpu=gfx').length > 0 || job.includes('elf64_amdgpu'));

/** The new offload driver's tool, which runs lld for each GPU. */
export const wrapsDeviceLink = ([program]: Command): boolean => basename(program).startsWith('clang-linker-wrapper');

export const isBitcodeFile = (arg: string): boolean =>
  !arg.startsWith('-') &&
  Boolean(statSync(toBytes(arg), { throwIfNoEntry: false })?.isFile()) &&
  readFileSync(toBytes(arg)).toString('hex', 0, 4) === '4243c0de';

/** The program whose plugin the command needs, if it may make device code. */
export function hostIn({ jobs }: Plan): string | undefined {
  const [clang] = jobs.find(compilesForDevice) ?? [];
  const [linker] = jobs.find((job) => linksForDevice(job) || wrapsDeviceLink(job)) ?? [];
  if (clang || !linker) return clang;
  const frontEnds = jobs.filter((job) => job[1] === '-cc1');
  // Nothing that this command compiles is optimized for an AMD GPU, and it links nothing else.
  if (frontEnds.length > 0 && !frontEnds.some(isForDevice) && jobs.at(-1)?.[1] === '-cc1') return undefined;
  const path = locate(linker) ?? linker;
  return isLld([linker])
    ? path
    : (locate(join(dirname(path), 'ld.lld')) ?? frontEnds[0]?.[0] ?? join(dirname(path), 'clang'));
}

/** At least how many times a code generator runs for an AMD GPU. What a link finds in other objects is not known. */
export function generatorsIn({ jobs }: Plan): number {
  const direct = jobs.filter(compilesForDevice).length;
  const links = jobs.filter(linksForDevice);
  const linksNewIr =
    jobs.some((job) => isForDevice(job) && writesIr(job)) && (links.length > 0 || jobs.some(wrapsDeviceLink));
  // For -fgpu-rdc, the driver takes the bitcode out of the objects.
  const linksOldIr =
    links.some((job) => job.some(isBitcodeFile)) || (links.length > 0 && jobs.some((job) => job.includes('-unbundle')));
  return direct || Number(linksNewIr || linksOldIr);
}
