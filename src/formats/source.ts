/** An input text, and the lines and columns of places in it. */
import { InputError, type InputErrorCode, type Place } from '../support/errors.js';

export class Source {
  /** Of the first `linesFound` lines. They are looked for only as far as a place has been asked for. */
  private lineStarts = new Int32Array(1);
  private linesFound = 1;
  private searched = 0;

  /**
   * `pointers` is for text generated from JSON: it gives the JSON pointer behind each line. `firstLine` is for an
   * excerpt of a larger text.
   */
  constructor(
    readonly text: string,
    private readonly pointers?: readonly string[],
    private readonly firstLine = 1,
  ) {}

  placeOf(offset: number): Place {
    this.findLinesUpTo(offset);
    let [low, high] = [0, this.linesFound - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if ((this.lineStarts[middle] as number) <= offset) low = middle;
      else high = middle - 1;
    }
    if (this.pointers) return { pointer: this.pointers[low] ?? '/code' };
    return { line: low + this.firstLine, column: Math.max(0, offset - (this.lineStarts[low] as number)) + 1 };
  }

  private findLinesUpTo(offset: number): void {
    if (this.text.startsWith('\uFEFF')) this.lineStarts[0] = 1;
    while (this.searched <= offset) {
      this.searched = this.text.indexOf('\n', this.searched) + 1 || Number.POSITIVE_INFINITY;
      if (this.searched > this.text.length) return;
      if (this.linesFound === this.lineStarts.length) {
        const longer = new Int32Array(2 * this.linesFound);
        longer.set(this.lineStarts);
        this.lineStarts = longer;
      }
      this.lineStarts[this.linesFound++] = this.searched;
    }
  }

  error(code: InputErrorCode, message: string, offset: number): InputError {
    return new InputError(code, message, this.placeOf(offset));
  }

  /** The offset after the line break that ends the line at `offset`. */
  nextLine(offset: number): number {
    return this.text.indexOf('\n', offset) + 1 || this.text.length;
  }

  /** The rest of the line at `offset`, without its line break. */
  restOfLine(offset: number): string {
    return this.text.slice(offset, this.nextLine(offset)).trimEnd();
  }
}

/** Decodes a file as editors save it: UTF-8, or UTF-16 with a byte order mark. A UTF-8 mark is kept. */
export function decodeText(bytes: Uint8Array): string {
  const mark = ((bytes[0] ?? 0) << 8) | (bytes[1] ?? 0);
  if (mark === 0x4243 && bytes[2] === 0xc0) {
    const message = 'This is LLVM bitcode, not MIR. Make MIR from it with: ';
    throw new InputError('not-mir', message + MAKE_MIR_COMMAND, { line: 1, column: 1 });
  }
  const encoding = mark === 0xfffe ? 'utf-16le' : mark === 0xfeff ? 'utf-16be' : 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true, ignoreBOM: encoding === 'utf-8' }).decode(bytes);
  } catch {
    const lenient = new Source(new TextDecoder(encoding).decode(bytes));
    const message = `The input is not valid ${encoding.toUpperCase()} text. Save it as UTF-8.`;
    throw lenient.error('invalid-encoding', message, lenient.text.indexOf('\uFFFD'));
  }
}

export const MAKE_MIR_COMMAND = 'llc -O3 -mcpu=CPU -stop-after=si-shrink-instructions in.ll -o in.mir';
