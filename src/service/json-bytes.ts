/** Writes an answer whose code is a long text as JSON, without the copies that stringifying and then encoding make. */

import { Collector } from './collector.js';
import { copyPlain } from './json-plain.js';

/** Small, since the output keeps room for a chunk of nothing but escapes. */
const CHUNK = 1 << 12;
/** `\u0000` is the longest that one Latin-1 character gets. */
const LONGEST_ESCAPE = 6;

/** The UTF-8 bytes of each Latin-1 character inside a JSON string. */
const ESCAPES = Array.from({ length: 256 }, (_, code) =>
  Buffer.from(JSON.stringify(String.fromCharCode(code)).slice(1, -1)),
);

const chunk = Buffer.alloc(CHUNK);
const chunkView = new DataView(chunk.buffer, chunk.byteOffset, chunk.length);

/** Escapes the start of `chunk` into `output`, and returns the offset after it. */
function escapeChunk(length: number, output: DataView, offset: number): number {
  for (let from = 0, shift = offset; ; from++) {
    from = copyPlain(chunkView, from, length, output, shift);
    if (from === length) return from + shift;
    const escaped = ESCAPES[chunk[from] as number] as Buffer;
    for (let index = 0; index < escaped.length; index++)
      output.setUint8(from + shift + index, escaped[index] as number);
    shift += escaped.length - 1;
  }
}

function addEscaped(output: Collector, text: string): void {
  if (/[\u0100-\uffff]/.test(text)) output.addText(JSON.stringify(text).slice(1, -1));
  else
    for (let start = 0; start < text.length; start += CHUNK) {
      const length = chunk.write(text.slice(start, start + CHUNK), 'latin1');
      output.reserve(LONGEST_ESCAPE * length);
      output.length = escapeChunk(length, new DataView(output.buffer.buffer), output.length);
    }
}

/** The cache counts an answer by its length, so it must not hold on to much more. */
const snugBytes = ({ bytes, buffer }: Collector): Uint8Array =>
  buffer.length > 1.25 * bytes.length ? new Uint8Array(bytes) : bytes;

// Both functions write over `spare` if it is large enough.

export function textBytes(pieces: readonly string[], spare?: ArrayBufferLike): Uint8Array {
  const output = new Collector(
    pieces.reduce((sum, piece) => sum + Buffer.byteLength(piece), 0),
    spare,
  );
  for (const piece of pieces) output.addText(piece);
  return snugBytes(output);
}

/** The JSON of `{ format, code, ...rest }`, where the pieces make up the code. `rest` is not empty. */
export function jsonBytes(
  format: string,
  pieces: readonly string[],
  rest: object,
  spare?: ArrayBufferLike,
): Uint8Array {
  const length = pieces.reduce((sum, piece) => sum + piece.length, 0);
  const tail = `",${JSON.stringify(rest).slice(1)}`;
  // Line breaks and quotes add about a fiftieth.
  const output = new Collector(
    Math.ceil(1.03 * length) + LONGEST_ESCAPE * Math.min(length, CHUNK) + tail.length,
    spare,
  );
  output.addText(`{"format":${JSON.stringify(format)},"code":"`);
  for (const piece of pieces) addEscaped(output, piece);
  output.addText(tail);
  return snugBytes(output);
}
