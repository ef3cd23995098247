/** Reads request bodies as they arrive, so that the main thread never works on a large one in one go. */

import type { IncomingMessage } from 'node:http';
import { addAbortSignal, PassThrough, type Transform } from 'node:stream';
import { createBrotliDecompress, createGunzip } from 'node:zlib';
import { quote } from '../../errors.js';
import type { Share } from '../../runtime/admission.js';
import { Collector } from '../collector.js';
import { describeBytes } from '../limits.js';
import { type Refusal, refusal } from '../problem.js';

const ZLIB_OPTIONS = { chunkSize: 64 * 1024 };

const DECODERS = new Map<string, () => Transform>([
  // In object mode, a stream passes its chunks on without joining them.
  ['identity', () => new PassThrough({ objectMode: true, highWaterMark: 2 })],
  ['gzip', () => createGunzip(ZLIB_OPTIONS)],
  ['br', () => createBrotliDecompress(ZLIB_OPTIONS)],
]);

const encodingOf = ({ headers }: IncomingMessage): string => headers['content-encoding']?.toLowerCase() || 'identity';

export const tooLarge = (what: string, limit: number): Refusal =>
  refusal(413, 'too-large', `The ${what} is larger than the limit of ${describeBytes(limit)}.`);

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

/** As `chunksOf` for a body without an encoding, at a fraction of the cost of a pipe and two iterators. */
function forEachChunk(request: IncomingMessage, signal: AbortSignal, take: (chunk: Buffer) => void): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const fail = (error: unknown): void => {
      // The stream keeps flowing, so the rest of the body is dropped.
      request.off('data', onData);
      reject(error);
    };
    const onData = (chunk: Buffer): void => {
      try {
        take(chunk);
      } catch (error) {
        fail(error);
      }
    };
    signal.addEventListener('abort', () => fail(signal.reason));
    request.on('data', onData).on('end', resolve);
  });
}

export async function readBody(
  request: IncomingMessage,
  limit: number,
  share: Share,
  signal: AbortSignal,
): Promise<Buffer> {
  let taken = 0;
  const makeRoom = (length: number): void => {
    if (length > limit) throw tooLarge('body', limit);
    if (length > taken) share.take(length - taken);
    taken = Math.max(taken, length);
  };
  const isPlain = encodingOf(request) === 'identity';
  if (isPlain) makeRoom(Number(request.headers['content-length'] ?? 0));
  const body = new Collector(taken);
  const add = (chunk: Buffer): void => {
    makeRoom(body.length + chunk.length);
    body.add(chunk);
  };
  if (isPlain) await forEachChunk(request, signal, add);
  else for await (const chunk of chunksOf(request, signal)) add(chunk);
  return body.bytes;
}
