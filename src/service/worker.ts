/** The pool's worker. Bodies arrive and leave as bytes, so the main thread never parses or prints a large one. */
import { move, transferableSymbol, valueSymbol } from 'piscina';
import { InputError } from '../errors.js';
import { decodeText } from '../formats/source.js';
import type { OptimizeRequest, OptimizeResult } from '../optimizer/contract.js';
import { runOptimizer } from '../optimizer/optimize.js';
import { parseJson, validate, validateRequest } from '../optimizer/validate.js';
import { PROBLEM_TYPE, problemOf } from './problem.js';
import { querySchema } from './query.js';

export interface Task {
  readonly body: Uint8Array;
  readonly query: unknown;
  /** Whether the request's content type, and what it accepts, are JSON. */
  readonly isJson: boolean;
  readonly wantsJson: boolean;
}

export interface Answer {
  readonly status: number;
  readonly headers: Record<string, string>;
  readonly body: Uint8Array;
}

/** A body is a whole request if it is JSON and the query names no format; otherwise it is the code alone. */
function requestOf({ body, query, isJson }: Task): { request: OptimizeRequest; isRaw: boolean } {
  const { format, ...options } = validate(querySchema, query, Object.keys(querySchema.shape));
  const text = decodeText(body);
  if (!format && (isJson || /^\s*\{/.test(text))) {
    const fields = parseJson(text);
    const isObject = typeof fields === 'object' && fields !== null && !Array.isArray(fields);
    return { request: validateRequest(isObject ? { ...options, ...fields } : fields), isRaw: false };
  }
  const code = !format || format.endsWith('-text') ? text : parseJson(text);
  return { request: validateRequest({ ...options, format: format ?? 'mir-text', code }), isRaw: true };
}

const encode = (status: number, contentType: string, text: string, headers: Answer['headers'] = {}): Answer => ({
  status,
  headers: { 'content-type': `${contentType}; charset=utf-8`, ...headers },
  body: new TextEncoder().encode(text),
});

function summaryHeaders({ stats, diagnostics }: OptimizeResult): Answer['headers'] {
  const warnings = new Set(diagnostics.flatMap(({ severity, code }) => (severity === 'warning' ? code : [])));
  return {
    'gcnopt-instructions-before': String(stats.before.instructions),
    'gcnopt-instructions-after': String(stats.after.instructions),
    ...(warnings.size > 0 && { 'gcnopt-warnings': [...warnings].join(', ') }),
  };
}

function answer(task: Task): Answer {
  try {
    const { request, isRaw } = requestOf(task);
    const result = runOptimizer(request);
    const headers = summaryHeaders(result);
    if (isRaw && !task.wantsJson && typeof result.code === 'string')
      return encode(200, 'text/plain', result.code, headers);
    return encode(200, 'application/json', JSON.stringify(result), headers);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const problem = problemOf(error);
    return encode(problem.status, PROBLEM_TYPE, JSON.stringify(problem));
  }
}

export default function handle(task: Task): unknown {
  const value = answer(task);
  return move({ [transferableSymbol]: [value.body.buffer], [valueSymbol]: value } as never);
}
