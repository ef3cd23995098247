/** One optimization from end to end: read, run the passes, write. */

import type { DagJson } from '../formats/dag/schema.js';
import { moduleToJson } from '../formats/mir-json/to-json.js';
import { MirModule, type ReadOptions } from '../formats/mir-text/module.js';
import { Source } from '../formats/source.js';
import type { Diagnostic } from '../support/errors.js';
import type { OptimizeRequest, OptimizeResult } from './contract.js';
import { readInput } from './input.js';
import { type Findings, ModuleParts, type Optimized } from './module-parts.js';
import { combineDag, moduleToDag, selectDag } from './optimize-dag.js';
import { type Settings, settingsOf } from './settings.js';

const MOST_DIAGNOSTICS = 1000;

/** Warnings come first, so that a flood of notes cannot push one out. */
function capped(diagnostics: Diagnostic[]): Diagnostic[] {
  const sorted = diagnostics.sort((a, b) => Number(b.severity === 'warning') - Number(a.severity === 'warning'));
  const omitted = sorted.splice(MOST_DIAGNOSTICS).length;
  return omitted
    ? [...sorted, { severity: 'note', code: 'more-diagnostics', message: `${omitted} more are left out.` }]
    : sorted;
}

function optimizeModule(module: MirModule, settings: Settings): Optimized<string> {
  const parts = new ModuleParts(module, settings);
  const done = Array.from({ length: parts.count }, (_, index) => parts.optimize(index));
  return { code: done.map(({ code }) => code).join(''), findings: parts.join(done.map(({ findings }) => findings)) };
}

function optimizeCode(request: OptimizeRequest, settings: Settings): Optimized<string | DagJson> {
  const wantsDag = request.emit === 'dag';
  const input = readInput(request, settings);
  if (!('dag' in input)) return wantsDag ? moduleToDag(input, settings) : optimizeModule(input, settings);
  const optimized = wantsDag ? combineDag(input, settings) : selectDag(input, settings);
  for (const diagnostic of input.diagnostics) optimized.findings.diagnostics.push(diagnostic);
  return optimized;
}

type Limits = Pick<ReadOptions, 'mostInstructions'>;

/** An answer without its code. */
export type Commentary = Omit<OptimizeResult, 'format' | 'code'>;

export const commentaryOf = (settings: Settings, findings: Findings): Commentary => ({
  stats: findings.statistics,
  diagnostics: capped([...settings.diagnostics, ...findings.diagnostics]),
  ...(settings.verify && { verification: findings.verification }),
  ...(settings.remarks && { remarks: findings.remarks }),
  ...(settings.trace && { trace: findings.trace }),
});

/** For a caller that optimizes the parts of MIR text itself, such as on several threads. */
export function openModule(request: OptimizeRequest & { code: string }, { mostInstructions }: Limits): ModuleParts {
  const settings = { ...settingsOf(request), mostInstructions };
  return new ModuleParts(new MirModule(new Source(request.code), settings), settings);
}

/** The request must have the right shape already; `validateRequest` sees to that for untrusted ones. */
export function runOptimizer(request: OptimizeRequest, { mostInstructions }: Limits = {}): OptimizeResult {
  const settings = { ...settingsOf(request), mostInstructions };
  const { code, findings } = optimizeCode(request, settings);
  const report = commentaryOf(settings, findings);
  if (typeof code !== 'string') return { format: 'dag', code, ...report };
  if ((request.emit ?? request.format) === 'mir-text') return { format: 'mir-text', code, ...report };
  const module = new MirModule(new Source(code), { ...settings, mostInstructions: Number.POSITIVE_INFINITY });
  return { format: 'mir', code: moduleToJson(module), ...report };
}
