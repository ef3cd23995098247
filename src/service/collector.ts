/** Gathers bytes in memory of their own, which can be handed to another thread. */
export class Collector {
  length = 0;
  buffer: Buffer;

  /** It writes over `spare`, such as a request that has been read, if that is large enough. */
  constructor(expected = 0, spare?: ArrayBufferLike) {
    this.buffer = spare && spare.byteLength >= expected ? Buffer.from(spare) : Buffer.allocUnsafeSlow(expected);
  }

  get bytes(): Buffer {
    return this.buffer.subarray(0, this.length);
  }

  add(chunk: Buffer): void {
    this.reserve(chunk.length);
    this.length += chunk.copy(this.buffer, this.length);
  }

  addText(text: string): void {
    this.reserve(Buffer.byteLength(text));
    this.length += this.buffer.write(text, this.length);
  }

  /** Makes room for so many more bytes. */
  reserve(count: number): void {
    if (this.length + count <= this.buffer.length) return;
    const { bytes } = this;
    this.buffer = Buffer.allocUnsafeSlow(2 * this.length + count);
    bytes.copy(this.buffer);
  }
}
