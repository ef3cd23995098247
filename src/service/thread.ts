/** The pool's thread. Bodies arrive and leave as bytes, so the main thread never parses, hashes or prints one. */

import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { serialize } from 'node:v8';
import type { MessagePort } from 'node:worker_threads';
import { move, transferableSymbol, valueSymbol } from 'piscina';
import { InputError } from '../errors.js';
import type { OptimizeRequest } from '../optimizer/contract.js';
import { runWithoutJoining, type UnjoinedResult } from '../optimizer/optimize.js';
import { VERSION } from '../package/version.js';
import type { Statistics } from '../passes/statistics.js';
import { warmUp } from '../runtime/warm-up.js';
import { jsonBytes, textBytes } from './json-bytes.js';
import type { Limits } from './limits.js';
import { type Problem, problemOf } from './problem.js';
import type { Query } from './query.js';
import { type Envelope, readRequest } from './request-reader.js';

export interface Task {
  readonly bytes: Uint8Array;
  readonly envelope: Envelope;
  readonly query: Query;
  readonly limits: Pick<Limits, 'maxInstructions' | 'maxJsonDepth'>;
  /** Takes the request's key and says whether the cache holds its answer. */
  readonly cache: MessagePort | undefined;
}

export interface Answer {
  readonly bytes: Uint8Array;
  readonly contentType: string;
  readonly stats: Statistics;
  /** Their codes, each once. */
  readonly warnings: readonly string[];
}

/** `null` says that the cache holds the answer. */
export type Report = Answer | Problem | null;

/** Validation has put the fields in one order, so the key depends on neither the route nor the JSON's layout. */
function keyOf({ code, target, ...options }: OptimizeRequest, wantsCodeAlone: boolean): string {
  const hash = createHash('sha256').update(JSON.stringify([VERSION, target?.toLowerCase(), options, wantsCodeAlone]));
  // Unlike JSON and UTF-8, this tells -0 from 0, an infinity from null, and one unpaired surrogate from another.
  return hash.update(serialize(code)).digest('base64');
}

async function isCached(cache: MessagePort, key: string): Promise<boolean> {
  cache.postMessage(key);
  const [isHit] = await once(cache, 'message');
  return isHit;
}

function bytesOf(result: UnjoinedResult, wantsCodeAlone: boolean): Uint8Array {
  if (result.format !== 'mir-text') return textBytes([JSON.stringify(result)]);
  const { format, code, ...rest } = result;
  return wantsCodeAlone ? textBytes(code) : jsonBytes(format, code, rest);
}

function answerOf(result: UnjoinedResult, wantsCodeAlone: boolean): Answer {
  const isText = wantsCodeAlone && result.format === 'mir-text';
  return {
    bytes: bytesOf(result, wantsCodeAlone),
    contentType: `${isText ? 'text/plain' : 'application/json'}; charset=utf-8`,
    stats: result.stats,
    warnings: [...new Set(result.diagnostics.flatMap(({ severity, code }) => (severity === 'warning' ? code : [])))],
  };
}

warmUp();

const LARGE_BODY = 8 * 2 ** 20;

/** A large request leaves several copies of its text behind, which V8 would keep until well into the next ones. */
function collectGarbage(): void {
  // V8 holds on to the subject of the last regular expression.
  /./.test('.');
  globalThis.gc?.();
}

export default async function handle({ bytes, envelope, query, limits, cache }: Task): Promise<Report> {
  const isLarge = bytes.length > LARGE_BODY;
  try {
    const { request, wantsCodeAlone } = readRequest(bytes, envelope, query, limits.maxJsonDepth);
    if (cache && (await isCached(cache, keyOf(request, wantsCodeAlone)))) return null;
    const answer = answerOf(runWithoutJoining(request, { mostInstructions: limits.maxInstructions }), wantsCodeAlone);
    return move({ [transferableSymbol]: [answer.bytes.buffer], [valueSymbol]: answer } as never) as never;
  } catch (error) {
    if (error instanceof InputError) return problemOf(error);
    throw error;
  } finally {
    if (isLarge) setImmediate(collectGarbage);
  }
}
