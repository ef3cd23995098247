import { readFileSync } from 'node:fs';
import { runOptimizer } from '../optimizer/optimize.js';
import { packageFile } from '../package/files.js';

/** Loads the tables and builds the rules' indexes, so that a thread's first request does not wait for that. */
export function warmUp(): void {
  runOptimizer({ format: 'mir-text', code: readFileSync(packageFile('examples/brightest.mir'), 'utf8') });
}
