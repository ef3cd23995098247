/** Finds an llc that can compile for AMD GPUs. */
import { readdir } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { CompileError, runProgram } from './program.js';

export interface Llc {
  readonly program: string;
  /** Such as `22.1.8`. */
  readonly version: string;
}

/** The oldest release whose MIR the opcode tables describe. */
export const OLDEST_LLVM = 19;

async function inspect(program: string): Promise<Llc> {
  const banner = (await runProgram(program, ['--version'])).stdout.toString();
  const version = /LLVM version (\d+[\d.]*)/.exec(banner)?.[1];
  if (!version) throw new CompileError(`${program} is not LLVM's llc`);
  if (!/^\s*amdgcn\b/m.test(banner)) throw new CompileError(`${program} was built without the AMDGPU target`);
  if (Number.parseInt(version, 10) < OLDEST_LLVM)
    throw new CompileError(`${program} is from LLVM ${version}, and gcnopt needs ${OLDEST_LLVM} or later`);
  return { program, version };
}

/** Debian's `llc-22` and its like, the newest first. */
async function numberedOnPath(): Promise<string[]> {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  const names = await Promise.all(folders.map((folder) => readdir(folder).catch(() => [])));
  return [...new Set(names.flat().filter((name) => /^llc-\d+$/.test(name)))].sort((a, b) =>
    b.localeCompare(a, 'en', { numeric: true }),
  );
}

export async function findLlc(named?: string): Promise<Llc> {
  if (named) return inspect(named);
  const rocm = join(process.env.ROCM_PATH || '/opt/rocm', 'llvm', 'bin', 'llc');
  const refusals: string[] = [];
  for (const program of ['llc', ...(await numberedOnPath()), rocm]) {
    try {
      return await inspect(program);
    } catch (error) {
      if (!(error instanceof CompileError)) throw error;
      refusals.push(`\n  ${error.message}`);
    }
  }
  throw new CompileError(`found no usable llc. Install LLVM 22, or name one with --llc.${refusals.join('')}`);
}
