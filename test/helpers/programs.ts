/** Programs that tests run. */
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const CLI = join(ROOT, 'dist/cli/main.js');

export const findProgram = (name) =>
  (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));

/** Options for a test that needs programs: without them it skips with a message, and in CI it fails. */
export function needs(...programs) {
  const missing = programs.filter((name) => !findProgram(name));
  if (missing.length && process.env.CI) throw new Error(`CI must install ${missing.join(' and ')}`);
  return missing.length ? { skip: `needs ${missing.join(' and ')}` } : {};
}

/** The environment without the test runner's loaders, which would slow every Node process started from it. */
export const PLAIN_ENV = { ...process.env, NODE_OPTIONS: '' };

export const run = (program, args, options = {}) =>
  spawnSync(program, args, { encoding: 'utf8', env: PLAIN_ENV, maxBuffer: 1 << 28, ...options });

export const gcnopt = (args, options = {}) => run(process.execPath, [CLI, ...args], options);
