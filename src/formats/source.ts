/** An input text, and the lines and columns of places in it. */
import { InputError, type InputErrorCode, type Place } from '../errors.js';

/** The lines are counted first, because a list that grew to a large module's size would take five times the memory. */
function lineStartsOf(text: string): Int32Array {
  let count = 1;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
  const starts = new Int32Array(count);
  for (let line = 1; line < count; line++) starts[line] = text.indexOf('\n', starts[line - 1]) + 1;
  return starts.fill(text.startsWith('\uFEFF') ? 1 : 0, 0, 1);
}

export class Source {
  private lineStarts: Int32Array | undefined = undefined;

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
    this.lineStarts ??= lineStartsOf(this.text);
    let [low, high] = [0, this.lineStarts.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if ((this.lineStarts[middle] as number) <= offset) low = middle;
      else high = middle - 1;
    }
    if (this.pointers) return { pointer: this.pointers[low] ?? '/code' };
    return { line: low + this.firstLine, column: Math.max(0, offset - (this.lineStarts[low] as number)) + 1 };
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
