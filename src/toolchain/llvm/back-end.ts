/** The program that turns IR into code for AMD GPUs: an llc, or where there is none a clang. */
import { readdir } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { CompileError, lasting, runProgram } from './program.js';

export interface BackEnd {
  readonly program: string;
  /** Such as `22.1.8`. */
  readonly version: string;
  readonly isClang: boolean;
}

/** The oldest release whose MIR the opcode tables describe. */
export const OLDEST_LLVM = 19;

export async function inspectBackEnd(program: string): Promise<BackEnd> {
  const ask = async (flag: string) => (await runProgram(program, [flag])).stdout.toString();
  const banner = await ask('--version');
  const [, kind, version] = /(LLVM|clang) version (\d+[\d.]*)/.exec(banner) ?? [];
  if (!version) throw new CompileError(`${program} is neither llc nor clang`);
  const isClang = kind === 'clang';
  if (Number.parseInt(version, 10) < OLDEST_LLVM)
    throw new CompileError(`${program} is from LLVM ${version}, and gcnopt needs ${OLDEST_LLVM} or later`);
  if (!/^\s*amd(gcn|gpu)\b/m.test(isClang ? await ask('-print-targets') : banner))
    throw new CompileError(`${program} was built without the AMDGPU target`);
  return { program, version, isClang };
}

/** The plain name, Debian's `llc-22` and its like with the newest first, and ROCm's. */
async function candidates(name: string): Promise<string[]> {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  const files = await Promise.all(folders.map((folder) => readdir(folder).catch(() => [])));
  const numbered = [...new Set(files.flat().filter((file) => new RegExp(`^${name}-\\d+$`).test(file)))];
  return [
    name,
    ...numbered.sort((a, b) => b.localeCompare(a, 'en', { numeric: true })),
    join(process.env.ROCM_PATH || '/opt/rocm', 'llvm', 'bin', name),
  ];
}

export async function findBackEnd(named?: string): Promise<BackEnd> {
  if (named) return inspectBackEnd(named);
  let refusals = '';
  for (const name of ['llc', 'clang'])
    for (const program of await candidates(name)) {
      const found = await inspectBackEnd(program).catch(lasting);
      if (!(found instanceof Error)) return found;
      refusals += `\n  ${found.message}`;
    }
  throw new CompileError(`found no usable llc or clang. Install LLVM 22, or name one with --llc.${refusals}`);
}

/** Flags of clang's that are not written into the bitcode, and what llc calls them. */
export const LLC_NAMES: ReadonlyMap<string, string> = new Map([
  ['-faddrsig', '-addrsig'],
  ['-ffunction-sections', '-function-sections'],
  ['-fdata-sections', '-data-sections'],
  ['-ffp-contract=fast', '-fp-contract=fast'],
  ['-fstack-size-section', '-stack-size-section'],
  ['-debugger-tuning=gdb', '-debugger-tune=gdb'],
  ['-debugger-tuning=lldb', '-debugger-tune=lldb'],
]);

function clangFlagsFor(llcFlag: string): string[] {
  const flag = llcFlag.replace(/^--/, '-');
  const [, name, value = ''] = /^-([^=]*)(?:=(.*))?/s.exec(flag) ?? [];
  if (name === 'mtriple') return ['-triple', value];
  if (name === 'mcpu') return ['-target-cpu', value];
  if (name === 'mattr') return value.split(',').flatMap((feature) => ['-target-feature', feature]);
  if (name === 'filetype') return [value === 'obj' ? '-emit-obj' : '-S'];
  if (name === 'load') return [`-fpass-plugin=${value}`];
  // clang would take its own spelling, and ignore it for IR.
  if (name === 'fp-contract')
    throw new CompileError('clang cannot take -fp-contract: put `contract` on the instructions');
  if (name === 'relocation-model') return ['-mrelocation-model', value];
  if (/^-O\d$/.test(flag)) return [flag];
  return [...LLC_NAMES].find(([, ofLlc]) => ofLlc === flag)?.slice(0, 1) ?? ['-mllvm', llcFlag];
}

/** For llc's flags, the arguments with which the back end reads standard input and writes standard output. */
export function argumentsFor({ isClang }: BackEnd, llcFlags: readonly string[]): string[] {
  if (!isClang) return [...llcFlags, '-o', '-'];
  const flags = llcFlags.flatMap(clangFlagsFor);
  const action = flags.some((flag) => ['-S', '-emit-obj'].includes(flag)) ? [] : ['-S'];
  return ['-cc1', '-disable-llvm-passes', '-Wno-override-module', ...action, ...flags, '-x', 'ir', '-', '-o', '-'];
}

/** Either prints a module when it is stopped before its first pass, so no llvm-dis is needed. */
export async function disassemble(backEnd: BackEnd, input: Uint8Array): Promise<string> {
  // clang puts its own triple in the module's place. Bitcode for another system needs `-X -mtriple=...`.
  const args = backEnd.isClang
    ? ['-cc1', '-triple', 'amdgcn-amd-amdhsa', '-disable-llvm-passes', '-emit-llvm', '-x', 'ir', '-', '-o', '-']
    : ['-O0', '-stop-before=pre-isel-intrinsic-lowering', '-o', '-'];
  return (await runProgram(backEnd.program, args, { input })).stdout.toString();
}
