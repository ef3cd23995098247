/**
 * Parses a request whose `code` is a long string, and unescapes that where it lies. `JSON.parse` would need the whole
 * body as a string first, which is one more copy of it.
 */
import { isAscii } from 'node:buffer';
import { randomUUID } from 'node:crypto';
import { copyPlain } from './json-plain.js';

const LONGEST_HEAD = 1024;
const CODE_KEY = /"code"\s*:\s*"/;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;

/** Each of these characters has the one escape, so unescaping can be taken back. */
const ESCAPES = Object.entries({ n: '\n', r: '\r', t: '\t', '"': '"', '\\': '\\' });
const UNESCAPED = new Uint8Array(256);
const ESCAPED = new Uint8Array(256);
for (const [letter, character] of ESCAPES) {
  UNESCAPED[letter.charCodeAt(0)] = character.charCodeAt(0);
  ESCAPED[character.charCodeAt(0)] = letter.charCodeAt(0);
}

/** The escaped text up to `read` has become the plain text up to `written`. */
interface Progress {
  readonly read: number;
  readonly written: number;
}

/** Stops at the closing quote, or at anything that is neither plain ASCII nor one of the escapes. */
function unescapeFrom(bytes: Buffer, start: number): Progress {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let read = start;
  for (let shift = 0; ; read += 2, shift--) {
    read = copyPlain(view, read, bytes.length, view, shift);
    const isEscape = read + 1 < bytes.length && bytes[read] === BACKSLASH;
    const plain = isEscape ? UNESCAPED[bytes[read + 1] as number] : 0;
    if (!plain) return { read, written: read + shift };
    bytes[read + shift] = plain;
  }
}

function restore(bytes: Buffer, { read, written }: Progress): void {
  for (let from = written, to = read; to > from; ) {
    const byte = bytes[--from] as number;
    bytes[--to] = ESCAPED[byte] || byte;
    if (ESCAPED[byte]) bytes[--to] = BACKSLASH;
  }
}

const STAND_IN = randomUUID();

function parseAround(head: string, tail: Buffer): Record<string, unknown> | undefined {
  try {
    const request = isAscii(tail) ? JSON.parse(head + STAND_IN + tail.toString('latin1')) : undefined;
    return request?.code === STAND_IN ? request : undefined;
  } catch {
    return undefined;
  }
}

/** Writes over the bytes if it succeeds. Otherwise they are as they were, for the parser that can name their fault. */
export function parseRequestInPlace(body: Uint8Array): Record<string, unknown> | undefined {
  const bytes = Buffer.from(body.buffer, body.byteOffset, body.length);
  const key = CODE_KEY.exec(bytes.toString('latin1', 0, LONGEST_HEAD));
  const start = key ? key.index + key[0].length : 0;
  if (!key || !isAscii(bytes.subarray(0, start))) return undefined;
  const progress = unescapeFrom(bytes, start);
  const isClosed = bytes[progress.read] === QUOTE;
  const request = isClosed ? parseAround(key.input.slice(0, start), bytes.subarray(progress.read)) : undefined;
  if (request) request.code = bytes.toString('latin1', start, progress.written);
  else restore(bytes, progress);
  return request;
}
