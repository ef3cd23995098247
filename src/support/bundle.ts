/**
 * Runs the command from the one script that the build makes of it, with the bytecode that the build saved. Finding,
 * linking and compiling 150 modules takes several times as long as optimizing a kernel.
 */
import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { Script } from 'node:vm';
import { packageFile } from './package-files.js';

export const BUNDLE = packageFile('dist/cli/bundle.cjs');
export const BYTECODE = packageFile('dist/cli/bundle.bytecode');

/** V8 ignores bytecode from another release or with other flags, and compiles the text instead. */
export const compileBundle = (): Script =>
  new Script(readFileSync(BUNDLE, 'latin1'), {
    filename: fileURLToPath(BUNDLE),
    ...(existsSync(BYTECODE) && { cachedData: readFileSync(BYTECODE) }),
  });

export function runBundle(script: Script): void {
  script.runInThisContext()(createRequire(BUNDLE), BUNDLE.href);
}
