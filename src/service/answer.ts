/** Optimizes a request, and writes its answer as bytes. This runs on a pool thread. */
import type { MessagePort } from 'node:worker_threads';
import type { Statistics } from '../opt/passes/statistics.js';
import type { OptimizeRequest } from '../optimizer/contract.js';
import { outputText } from '../optimizer/file-request.js';
import { type Excerpt, type Optimized, optimizeExcerpt, type Surroundings } from '../optimizer/module-parts.js';
import { type Commentary, commentaryOf, openModule, runOptimizer } from '../optimizer/optimize.js';
import { lead } from './threads/spread.js';

export interface Question {
  readonly request: OptimizeRequest;
  readonly wantsCodeAlone: boolean;
  readonly mostInstructions: number;
}

export interface Answer {
  /** Each has memory of its own, which can be handed to another thread. */
  readonly pieces: readonly Uint8Array[];
  readonly length: number;
  readonly contentType: string;
  readonly stats: Statistics;
  /** Their codes, each once. */
  readonly warnings: readonly string[];
}

/** Reading and sending a module, which one thread does, take about a sixth of its time. More helpers would gain little. */
const [LEAST_TO_SPREAD, MOST_HELPERS] = [2 ** 19, 7];

const encoder = new TextEncoder();

const isTextToText = (request: OptimizeRequest): request is OptimizeRequest & { code: string } =>
  request.format === 'mir-text' && (request.emit ?? 'mir-text') === 'mir-text';

export const helpersFor = ({ request }: Question): number =>
  isTextToText(request) && request.maxRewrites === undefined && request.code.length >= LEAST_TO_SPREAD
    ? MOST_HELPERS
    : 0;

/** Each part is written at once, so that its text is never held twice. */
const written = ({ code, findings }: Optimized<string>, wantsCodeAlone: boolean): Optimized<Uint8Array> => ({
  code: encoder.encode(wantsCodeAlone ? code : JSON.stringify(code).slice(1, -1)),
  findings,
});

export const helpWith = (setting: Surroundings & Pick<Question, 'wantsCodeAlone'>, excerpt: Excerpt) =>
  written(optimizeExcerpt(setting, excerpt), setting.wantsCodeAlone);

const answerWith = (pieces: Uint8Array[], isText: boolean, { stats, diagnostics }: Commentary): Answer => ({
  pieces,
  length: pieces.reduce((sum, piece) => sum + piece.length, 0),
  contentType: `${isText ? 'text/plain' : 'application/json'}; charset=utf-8`,
  stats,
  warnings: [...new Set(diagnostics.flatMap(({ severity, code }) => (severity === 'warning' ? code : [])))],
});

export async function answerTo(question: Question, helpers: readonly MessagePort[]): Promise<Answer> {
  const { request, wantsCodeAlone } = question;
  if (!isTextToText(request)) {
    const result = runOptimizer(request, question);
    const text = wantsCodeAlone ? outputText(result.code) : JSON.stringify(result);
    return answerWith([encoder.encode(text)], wantsCodeAlone, result);
  }
  const parts = openModule(request, question);
  const done = await lead(helpers, {
    count: parts.count,
    do: (index) => written(parts.optimize(index), wantsCodeAlone),
    describe: (index) => parts.excerpt(index),
    setting: { ...parts.surroundings, wantsCodeAlone },
  });
  const code = done.map((part) => part.code);
  const report = commentaryOf(parts.settings, parts.join(done.map((part) => part.findings)));
  if (wantsCodeAlone) return answerWith(code, true, report);
  const [head, tail] = ['{"format":"mir-text","code":"', `",${JSON.stringify(report).slice(1)}`];
  return answerWith([encoder.encode(head), ...code, encoder.encode(tail)], false, report);
}
