import { join } from 'node:path';
import { ROOT, run } from './programs.js';

const STRICT = ['--strict', '--skipLibCheck', '--module', 'nodenext', '--target', 'es2022', '--types', 'node'];

/** Compiles a user's program beside itself; gives the compiler's complaints, and then what the program prints. */
export function compileAndRun(folder, name, args = []) {
  const compiler = [join(ROOT, 'node_modules/typescript/bin/tsc'), '--typeRoots', join(ROOT, 'node_modules/@types')];
  const complaints = run(process.execPath, [...compiler, ...STRICT, `${name}.mts`], { cwd: folder }).stdout;
  const { stdout, stderr } = run(process.execPath, [`${name}.mjs`, ...args], { cwd: folder });
  return complaints + stdout + stderr;
}
