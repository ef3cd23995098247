/** A thread of the daemon. It holds whole conversations, so that judging runs beside other threads as optimizing does. */
import { createHash } from 'node:crypto';
import { PassThrough } from 'node:stream';
import { type MessagePort, parentPort } from 'node:worker_threads';
import { LRUCache } from 'lru-cache';
import type { OptimizeRequest } from '../../optimizer/contract.js';
import { warmUp } from '../../service/threads/warm-up.js';
import { buildId } from '../../support/version.js';
import type { TextResult } from '../module-record.js';
import { optimizeHere } from '../optimizers.js';
import { converse } from './conversation.js';
import { Line } from './line.js';

const CACHE_BYTES = 64 * 2 ** 20;
/** A result's statistics, roughly. */
const ENTRY_OVERHEAD = 4096;

/** Templates put the same function into many files. Only what this thread has computed is kept, and no failure. */
const results = new LRUCache<string, TextResult>({
  maxSize: CACHE_BYTES,
  sizeCalculation: ({ code }) => code.length + ENTRY_OVERHEAD,
});

function optimizeOnce(request: OptimizeRequest): TextResult {
  const { code, ...options } = request;
  const key = createHash('sha256').update(JSON.stringify(options)).update(String(code)).digest('base64');
  const result = results.get(key) ?? optimizeHere(request);
  if (!result.diagnostics.some((each) => each.code === 'internal-error')) results.set(key, result);
  return result;
}

parentPort?.on('message', (port: MessagePort) => {
  const input = new PassThrough();
  // `null` says that the compiler has hung up.
  port.on('message', (bytes: Uint8Array | null) => (bytes ? input.write(bytes) : input.end()));
  converse(new Line(input, (text) => port.postMessage(text)), optimizeOnce).finally(() => port.close());
});
warmUp();
parentPort?.postMessage(buildId());
