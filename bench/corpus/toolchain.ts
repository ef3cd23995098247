/** What the recipes of the corpus share. */
import { fileURLToPath } from 'node:url';
import { runProgram } from '../../src/toolchain/llvm/program.js';
import type { Packages } from './packages.js';

export const LLVM = 22;

export interface Workshop {
  readonly packages: Packages;
  readonly cpu: string;
  /** An empty folder, which is removed afterwards. */
  readonly scratch: string;
}

/** Gives files by name: a `.ll` for each kernel, function or shader. */
export type Suite = (workshop: Workshop) => AsyncIterable<readonly [name: string, text: string]>;

export const sourcePath = (name: string): string => fileURLToPath(new URL(`sources/${name}`, import.meta.url));

export const llvm = async (tool: string, args: readonly string[], input?: Buffer | string): Promise<Buffer> =>
  (await runProgram(`${tool}-${LLVM}`, args, { input })).stdout;

export async function kernelsIn(bitcode: Buffer): Promise<string[]> {
  const ir = (await llvm('llvm-dis', [], bitcode)).toString();
  return [...ir.matchAll(/^define [^@\n]*\bamdgpu_kernel [^@\n]*@(\w+)/gm)].map(([, name = '']) => name);
}

export const keepingOnly = (functions: readonly string[], passes: string): string[] => [
  `-passes=internalize,${passes}`,
  `-internalize-public-api-list=${functions.join(',')}`,
];

/** One function with what it uses. */
export const moduleOf = async (bitcode: Buffer, name: string): Promise<string> =>
  (await llvm('opt', ['-S', ...keepingOnly([name], 'globaldce,strip-dead-prototypes')], bitcode)).toString();

const MOST_LINES = 6000;

export const tooLong = (ir: string): string | undefined =>
  ir.split('\n').length - 1 > MOST_LINES ? `it has more than ${MOST_LINES} lines` : undefined;

export const leaveOut = (name: string, reason: string): void => console.error(`  ${name} is left out: ${reason}`);
