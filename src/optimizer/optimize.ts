/** One optimization from end to end: read, run the passes, write. */
import type { Diagnostic } from '../errors.js';
import { moduleToJson } from '../formats/mir/to-json.js';
import { mirJsonToSource } from '../formats/mir/to-text.js';
import { MirModule, type ReadOptions } from '../formats/mir-text/module.js';
import type { TextEdit } from '../formats/mir-text/repairs.js';
import { Source } from '../formats/source.js';
import type { OptimizeRequest, OptimizeResult } from './contract.js';
import { Pipeline } from './pipeline.js';
import { settingsOf } from './settings.js';

const MOST_DIAGNOSTICS = 1000;

/** Warnings come first, so that a flood of notes cannot push one out. */
function capped(diagnostics: Diagnostic[]): Diagnostic[] {
  const sorted = diagnostics.sort((a, b) => Number(b.severity === 'warning') - Number(a.severity === 'warning'));
  const omitted = sorted.splice(MOST_DIAGNOSTICS).length;
  return omitted
    ? [...sorted, { severity: 'note', code: 'more-diagnostics', message: `${omitted} more are left out.` }]
    : sorted;
}

function optimizeModule(module: MirModule, pipeline: Pipeline, diagnostics: Diagnostic[]): string {
  const edits: TextEdit[] = [];
  for (const document of module.documents.functions) {
    let read = module.read(document);
    for (const diagnostic of read.diagnostics) diagnostics.push(diagnostic);
    let outcome = pipeline.run(read.fn, read.isOptimizable);
    if ('severity' in outcome) {
      diagnostics.push({ ...outcome, function: read.fn.name, ...module.source.placeOf(document.start) });
      read = module.read(document);
      outcome = pipeline.run(read.fn, false);
    }
    if ('statistics' in outcome) pipeline.keep(outcome);
    edits.push(...module.editsFor(read));
  }
  return module.write(edits).join('');
}

/** The request must have the right shape already; `validateRequest` sees to that for untrusted ones. */
export function runOptimizer(
  request: OptimizeRequest,
  limits: Pick<ReadOptions, 'mostInstructions'> = {},
): OptimizeResult {
  const settings = { ...settingsOf(request), mostInstructions: limits.mostInstructions };
  const module = new MirModule(
    request.format === 'mir' ? mirJsonToSource(request.code) : new Source(request.code),
    settings,
  );
  const pipeline = new Pipeline(settings, (offset) => module.source.placeOf(offset));
  const diagnostics = [...settings.diagnostics, ...module.diagnostics];
  const text = optimizeModule(module, pipeline, diagnostics);
  const report = {
    stats: pipeline.statistics,
    diagnostics: capped(diagnostics),
    ...(settings.remarks && { remarks: pipeline.remarks }),
    ...(settings.trace && { trace: pipeline.trace }),
  };
  if ((request.emit ?? request.format) === 'mir-text') return { format: 'mir-text', code: text, ...report };
  return { format: 'mir', code: moduleToJson(new MirModule(new Source(text), settings)), ...report };
}
