/** Writes an answer whose code is a long text as JSON, without the copies that stringifying and then encoding make. */

/** Small, since the output keeps room for a chunk of nothing but escapes. */
const CHUNK = 1 << 11;
/** `\u0000` is the longest that one Latin-1 character gets. */
const LONGEST_ESCAPE = 6;

/** The UTF-8 bytes of each Latin-1 character inside a JSON string. */
const ESCAPES = Array.from({ length: 256 }, (_, code) =>
  Buffer.from(JSON.stringify(String.fromCharCode(code)).slice(1, -1)),
);

const chunk = Buffer.alloc(CHUNK);
const chunkWords = new DataView(chunk.buffer, chunk.byteOffset, CHUNK);

/** Whether one of four bytes is a control character, a quote, a backslash or past ASCII. Each sum sets a top bit. */
function needsEscape(word: number): boolean {
  const controls = word - 0x20202020;
  const quotes = (word ^ 0x22222222) - 0x01010101;
  const backslashes = (word ^ 0x5c5c5c5c) - 0x01010101;
  return ((word | controls | quotes | backslashes) & 0x80808080) !== 0;
}

/** Escapes the start of `chunk` into `output`, and returns the offset after it. */
function escapeChunk(length: number, output: DataView, offset: number): number {
  let to = offset;
  for (let from = 0; from < length; ) {
    for (; from + 4 <= length; from += 4, to += 4) {
      const word = chunkWords.getInt32(from, true);
      if (needsEscape(word)) break;
      output.setInt32(to, word, true);
    }
    for (const end = Math.min(from + 4, length); from < end; from++) {
      const bytes = ESCAPES[chunk[from] as number] as Buffer;
      for (let index = 0; index < bytes.length; index++) output.setUint8(to++, bytes[index] as number);
    }
  }
  return to;
}

class Output {
  length = 0;
  /** Never pooled, so that it can be handed to another thread. */
  buffer: Buffer;

  constructor(expected: number, spare: ArrayBufferLike | undefined) {
    this.buffer = spare && spare.byteLength >= expected ? Buffer.from(spare) : Buffer.allocUnsafeSlow(expected);
  }

  /** The cache counts an answer by its length, so it must not hold on to much more. */
  get bytes(): Uint8Array {
    const bytes = this.buffer.subarray(0, this.length);
    return this.buffer.length > 1.25 * this.length ? new Uint8Array(bytes) : bytes;
  }

  add(text: string): void {
    this.reserve(Buffer.byteLength(text));
    this.length += this.buffer.write(text, this.length);
  }

  addEscaped(text: string): void {
    if (/[\u0100-\uffff]/.test(text)) this.add(JSON.stringify(text).slice(1, -1));
    else
      for (let start = 0; start < text.length; start += CHUNK) {
        const length = chunk.write(text.slice(start, start + CHUNK), 'latin1');
        this.reserve(LONGEST_ESCAPE * length);
        this.length = escapeChunk(length, new DataView(this.buffer.buffer), this.length);
      }
  }

  private reserve(bytes: number): void {
    if (this.length + bytes <= this.buffer.length) return;
    const larger = Buffer.allocUnsafeSlow(2 * this.length + bytes);
    this.buffer.copy(larger, 0, 0, this.length);
    this.buffer = larger;
  }
}

// Both functions write over `spare`, such as a request that has been read, if it is large enough.

export function textBytes(pieces: readonly string[], spare?: ArrayBufferLike): Uint8Array {
  const output = new Output(
    pieces.reduce((sum, piece) => sum + Buffer.byteLength(piece), 0),
    spare,
  );
  for (const piece of pieces) output.add(piece);
  return output.bytes;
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
  const output = new Output(Math.ceil(1.03 * length) + LONGEST_ESCAPE * Math.min(length, CHUNK) + tail.length, spare);
  output.add(`{"format":${JSON.stringify(format)},"code":"`);
  for (const piece of pieces) output.addEscaped(piece);
  output.add(tail);
  return output.bytes;
}
