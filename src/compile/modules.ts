/** Finds the modules of a tree and compiles them side by side. */
import { readdir, readFile, stat } from 'node:fs/promises';
import { basename, join, sep } from 'node:path';
import { buffer } from 'node:stream/consumers';
import pLimit from 'p-limit';
import { InputError } from '../errors.js';
import { type Compiled, type CompileOptions, compileModule } from './compile.js';
import { CompileError } from './program.js';

export interface ModuleFile {
  /** The path within the tree, with forward slashes on every system. */
  readonly name: string;
  /** `-` is standard input. */
  readonly path: string;
}

export const IR_EXTENSION = /\.(ll|bc)$/i;

export const isFolder = async (path: string): Promise<boolean> =>
  (await stat(path).catch(() => undefined))?.isDirectory() ?? false;

/** One file whatever its name, or the .ll and .bc files under a folder. */
export async function listModules(input: string): Promise<ModuleFile[]> {
  if (!(await isFolder(input))) return [{ name: basename(input), path: input }];
  const modules: ModuleFile[] = [];
  for (const name of (await readdir(input, { recursive: true })).sort()) {
    const path = join(input, name);
    if (IR_EXTENSION.test(name) && !(await isFolder(path))) modules.push({ name: name.replaceAll(sep, '/'), path });
  }
  if (modules.length === 0) throw new CompileError(`there is no .ll or .bc file under ${input}`);
  return modules;
}

/** A module that llc alone cannot compile. */
export interface Refused {
  readonly outcome: 'error';
  readonly reason: string;
}

/** Turns a fault of one module or its files into a result, so that it cannot fail a tree. */
export function refusal(error: unknown): Refused {
  if (error instanceof InputError && error.place.line)
    return { outcome: 'error', reason: `line ${error.place.line}: ${error.message}` };
  if (error instanceof CompileError || error instanceof InputError || (error instanceof Error && 'syscall' in error))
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

/** The results are in the order of the items. */
export const mapConcurrently = <Item, Result>(
  items: readonly Item[],
  jobs: number,
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> => pLimit(jobs).map(items, work);
