/** Reads request bodies, and counts their bytes as they arrive. */

import type { IncomingMessage } from 'node:http';
import { addAbortSignal, PassThrough, type Transform } from 'node:stream';
import { createBrotliDecompress, createGunzip } from 'node:zlib';
import { quote } from '../../support/errors.js';
import { refusal, tooLarge } from '../problem.js';
import type { Claim } from '../threads/admission.js';
import { gather } from '../threads/memory.js';

const ZLIB_OPTIONS = { chunkSize: 64 * 1024 };

const DECODERS = new Map<string, () => Transform>([
  // In object mode, a stream passes its chunks on without joining them.
  ['identity', () => new PassThrough({ objectMode: true, highWaterMark: 2 })],
  ['gzip', () => createGunzip(ZLIB_OPTIONS)],
  ['br', () => createBrotliDecompress(ZLIB_OPTIONS)],
]);

const encodingOf = ({ headers }: IncomingMessage): string => headers['content-encoding']?.toLowerCase() || 'identity';

/** The body after decompression. Stopping early leaves the connection open, for the answer. */
export async function* chunksOf(request: IncomingMessage, signal: AbortSignal): AsyncGenerator<Buffer> {
  const encoding = encodingOf(request);
  const decoder = DECODERS.get(encoding)?.();
  if (!decoder) {
    const detail = `The content-encoding ${quote(encoding)} is not supported. Use gzip, br or none.`;
    throw refusal(415, 'unsupported-encoding', detail, { 'accept-encoding': 'gzip, br' });
  }
  try {
    yield* request.pipe(addAbortSignal(signal, decoder));
  } catch (error) {
    signal.throwIfAborted();
    throw refusal(400, 'invalid-encoding', `The body is not valid ${encoding}: ${(error as Error).message}.`);
  } finally {
    request.unpipe(decoder);
    // A client that is still sending reads no answer until the rest has been taken from it.
    request.resume();
  }
}

export async function readBody(request: IncomingMessage, limit: number, claim: Claim, signal: AbortSignal) {
  const most = encodingOf(request) === 'identity' ? Number(request.headers['content-length'] ?? limit) : limit;
  if (most > limit) throw tooLarge('body', limit);
  async function* counted(): AsyncGenerator<Buffer> {
    let length = 0;
    for await (const chunk of chunksOf(request, signal)) {
      length += chunk.length;
      if (length > most) throw tooLarge('body', limit);
      claim.take(chunk.length);
      yield chunk;
    }
  }
  return gather(counted(), most);
}
