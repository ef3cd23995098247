/** One optimization from end to end: read, run the passes, write. */

import type { Diagnostic } from '../errors.js';
import type { DagJson } from '../formats/dag/schema.js';
import { moduleToJson } from '../formats/mir/to-json.js';
import { MirModule, type ReadOptions } from '../formats/mir-text/module.js';
import { repairForResume } from '../formats/resume/repair.js';
import { Source } from '../formats/source.js';
import type { OptimizeRequest, OptimizeResult } from './contract.js';
import { readInput } from './input.js';
import { combineDag, moduleToDag, type Optimized, selectDag } from './optimize-dag.js';
import { Pipeline } from './pipeline.js';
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

function optimizeModule(module: MirModule, settings: Settings): Optimized<string[]> {
  const pipeline = new Pipeline(settings, (offset) => module.source.placeOf(offset));
  const repairs = settings.resume ? repairForResume(module) : { edits: [], diagnostics: [] };
  for (const diagnostic of repairs.diagnostics) pipeline.diagnostics.push(diagnostic);
  const edits = module.documents.functions.flatMap((document) =>
    module.editsFor(pipeline.optimize(() => module.read(document), document.start)),
  );
  return { code: module.write([...repairs.edits, ...edits]), pipeline };
}

function optimizeCode(request: OptimizeRequest, settings: Settings): Optimized<string[] | DagJson> {
  const wantsDag = request.emit === 'dag';
  const input = readInput(request, settings);
  if (!('dag' in input)) return wantsDag ? moduleToDag(input, settings) : optimizeModule(input, settings);
  const optimized = wantsDag ? combineDag(input, settings) : selectDag(input, settings);
  for (const diagnostic of input.diagnostics) optimized.pipeline.diagnostics.push(diagnostic);
  return optimized;
}

type Limits = Pick<ReadOptions, 'mostInstructions'>;

/** A result whose text, if it has one, has not been joined, which saves a copy of it. */
export type UnjoinedResult =
  | Exclude<OptimizeResult, { format: 'mir-text' }>
  | (Omit<OptimizeResult, 'format' | 'code'> & { format: 'mir-text'; code: readonly string[] });

/** The request must have the right shape already; `validateRequest` sees to that for untrusted ones. */
export function runOptimizer(request: OptimizeRequest, limits: Limits = {}): OptimizeResult {
  const result = runWithoutJoining(request, limits);
  return result.format === 'mir-text' ? { ...result, code: result.code.join('') } : result;
}

export function runWithoutJoining(request: OptimizeRequest, limits: Limits): UnjoinedResult {
  const settings = { ...settingsOf(request), mostInstructions: limits.mostInstructions };
  const { code, pipeline } = optimizeCode(request, settings);
  const report = {
    stats: pipeline.statistics,
    diagnostics: capped([...settings.diagnostics, ...pipeline.diagnostics]),
    ...(settings.verify && { verification: pipeline.verification }),
    ...(settings.remarks && { remarks: pipeline.remarks }),
    ...(settings.trace && { trace: pipeline.trace }),
  };
  if (!Array.isArray(code)) return { format: 'dag', code, ...report };
  if ((request.emit ?? request.format) === 'mir-text') return { format: 'mir-text', code, ...report };
  return {
    format: 'mir',
    code: moduleToJson(
      new MirModule(new Source(code.join('')), { ...settings, mostInstructions: Number.POSITIVE_INFINITY }),
    ),
    ...report,
  };
}
