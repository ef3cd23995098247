/** Finds the modules of a tree and compiles them side by side. */
import { existsSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { basename, join, relative, sep } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { InputError } from '../support/errors.js';
import { listTree } from '../support/tree.js';
import { type Compiled, type CompileOptions, compileModule, type Refused } from '../toolchain/compile/compile.js';
import { CompileError } from '../toolchain/llvm/program.js';
import { isMendable } from './failure.js';

export interface ModuleFile {
  /** The path within the tree, with forward slashes on every system. */
  readonly name: string;
  /** `-` is standard input. */
  readonly path: string;
}

export const isFolder = async (path: string): Promise<boolean> =>
  (await stat(path).catch(() => undefined))?.isDirectory() ?? false;

/** One file whatever its name, or the .ll and .bc files under a folder. */
export async function listModules(input: string): Promise<ModuleFile[]> {
  if (input !== '-' && !existsSync(input)) throw new CompileError(`there is no file or folder ${input}`);
  if (!(await isFolder(input))) return [{ name: basename(input), path: input }];
  const { files, faults } = listTree(input, ['.ll', '.bc']);
  // What cannot be listed goes on as a module: reading it fails again, and that is told like any module's fault.
  const unlisted = faults.map(({ path = input }: NodeJS.ErrnoException) => relative(input, path));
  const modules = [...files.map(({ path }) => path), ...unlisted]
    .sort()
    .map((name) => ({ name: name.replaceAll(sep, '/'), path: join(input, name) }));
  if (modules.length === 0) throw new CompileError(`there is no .ll or .bc file under ${input}`);
  return modules;
}

/** Turns a fault of one module or its files into a result, so that it cannot fail a tree. */
export function refusal(error: unknown): Refused {
  if (error instanceof InputError && error.place.line)
    return { outcome: 'error', reason: `line ${error.place.line}: ${error.message}` };
  if (error instanceof InputError || isMendable(error))
    return { outcome: 'error', reason: error.message.replace(/<stdin>:(\d+):(\d+): error:/, 'line $1, column $2:') };
  throw error;
}

export async function compileFile({ path }: ModuleFile, options: CompileOptions): Promise<Compiled | Refused> {
  try {
    return await compileModule(path === '-' ? await buffer(process.stdin) : await readFile(path), options);
  } catch (error) {
    return refusal(error);
  }
}
