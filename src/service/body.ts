/** Reads request bodies as they arrive, so that the main thread never works on a large one in one go. */
import type { IncomingMessage } from 'node:http';
import { addAbortSignal, PassThrough, type Transform } from 'node:stream';
import { createBrotliDecompress, createGunzip } from 'node:zlib';
import { quote } from '../errors.js';
import type { Share } from './admission.js';
import { describeBytes } from './limits.js';
import { type Refusal, refusal } from './problem.js';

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

/** Gathers chunks in memory of their own, which can be handed to a thread. */
export class Collector {
  length = 0;
  private buffer: Buffer;

  constructor(expected = 0) {
    this.buffer = Buffer.allocUnsafeSlow(expected);
  }

  get bytes(): Buffer {
    return this.buffer.subarray(0, this.length);
  }

  add(chunk: Buffer): void {
    if (this.length + chunk.length > this.buffer.length) {
      const { bytes } = this;
      this.buffer = Buffer.allocUnsafeSlow(2 * this.length + chunk.length);
      bytes.copy(this.buffer);
    }
    this.length += chunk.copy(this.buffer, this.length);
  }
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
  if (encodingOf(request) === 'identity') makeRoom(Number(request.headers['content-length'] ?? 0));
  const body = new Collector(taken);
  for await (const chunk of chunksOf(request, signal)) {
    makeRoom(body.length + chunk.length);
    body.add(chunk);
  }
  return body.bytes;
}
