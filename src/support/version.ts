import { readFileSync } from 'node:fs';
import { packageFile } from './package-files.js';

export const VERSION: string = JSON.parse(readFileSync(packageFile('package.json'), 'utf8')).version;

let build: string | undefined;

/** A hash of all that decides the output, which tools/build/bundle.ts makes. Two builds of one version differ in it. */
export function buildId(): string {
  build ??= readFileSync(packageFile('dist/build-id'), 'utf8');
  return build;
}
