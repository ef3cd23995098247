/** One file of a batch, from reading to writing. For a local run, this is what the pool's threads do. */
import { createHash, randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { decodeText } from '../../formats/source.js';
import type { Format, OptimizeOptions, OptimizeRequest, OptimizeResult } from '../../optimizer/contract.js';
import { VERSION } from '../../package/version.js';
import type { Statistics } from '../../passes/statistics.js';
import { aboutFile, describeDiagnostic } from '../failure.js';
import { outputText, requestFor } from '../files.js';
import type { Entry } from './journal.js';

export interface FileTask {
  readonly input: string;
  readonly output: string;
  readonly scratch: string;
  readonly format: Format | undefined;
  readonly options: OptimizeOptions;
  readonly earlier: Entry | undefined;
}

export type FileOutcome =
  | { readonly kind: 'optimized'; readonly entry: Entry; readonly stats: Statistics; readonly warnings: string[] }
  | { readonly kind: 'up-to-date' };

type Optimizer = (request: OptimizeRequest) => OptimizeResult | Promise<OptimizeResult>;

export async function optimizeFile(task: FileTask, optimize: Optimizer): Promise<FileOutcome> {
  const { input, output, format, options, earlier } = task;
  const bytes = readFileSync(input);
  const key = createHash('sha256')
    .update(JSON.stringify([VERSION, format, options]))
    .update(bytes)
    .digest('base64');
  if (earlier?.key === key && statSync(output, { throwIfNoEntry: false })?.size === earlier.bytes)
    return { kind: 'up-to-date' };

  const { code, stats, diagnostics } = await aboutFile(input, async () =>
    optimize(await requestFor(decodeText(bytes), format, options)),
  );
  const partial = join(task.scratch, randomUUID());
  writeFileSync(partial, outputText(code));
  const entry = { key, bytes: statSync(partial).size };
  mkdirSync(dirname(output), { recursive: true });
  renameSync(partial, output);
  const warnings = diagnostics.filter(({ severity }) => severity === 'warning');
  return { kind: 'optimized', entry, stats, warnings: warnings.map((each) => describeDiagnostic(input, each)) };
}
