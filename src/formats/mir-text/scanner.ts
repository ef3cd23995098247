/** A cursor over the lines of a function's body. */

import { type InputError, quote } from '../../support/errors.js';
import type { Source } from '../source.js';
import type { Span } from './documents.js';

export const code = (character: string): number => character.charCodeAt(0);

const WORD = 1;
const BLANK = 2;
/** What can open, close or end something. */
const DELIMITER = 4;

/** Stands for every character past Latin-1. */
export const FOREIGN = 0xff;

const CLASSES = Uint8Array.from({ length: 256 }, (_, each) => {
  const character = String.fromCharCode(each);
  const tests = [/[\w$-]/, /[ \t\r]/, /[\n;,:{}()<>"`/]/];
  return tests.reduce((classes, test, bit) => classes | (Number(test.test(character)) << bit), 0);
});

const hasClass = (byte: number, wanted: number): boolean => ((CLASSES[byte] as number) & wanted) !== 0;

export const isDigit = (character: number): boolean => character >= 48 && character <= 57;
export const isWordCharacter = (character: number): boolean => hasClass(character, WORD);

const NEWLINE = code('\n');
const SEMICOLON = code(';');

/** How far `peek` may look past the end. */
const PADDING = 32;
const sharedBytes = new Uint8Array(1 << 20);

/** A byte for each character, which is read three times as fast as the string. Line breaks follow the end. */
function bytesOf(text: string): Uint8Array {
  const bytes = text.length + PADDING <= sharedBytes.length ? sharedBytes : new Uint8Array(text.length + PADDING);
  Buffer.from(bytes.buffer).write(text.replace(/[\u0100-\uffff]/g, String.fromCharCode(FOREIGN)), 'latin1');
  return bytes.fill(NEWLINE, text.length, text.length + PADDING);
}

/** Only the newest scanner may be used, since they share their memory. */
export class Scanner {
  readonly text: string;
  /** The offset in the source. */
  at: number;
  /** The offset of the first of the bytes. */
  readonly start: number;
  readonly bytes: Uint8Array;
  readonly words: DataView;
  private readonly end: number;

  constructor(
    readonly source: Source,
    { start, end }: Span = { start: 0, end: source.text.length },
  ) {
    this.text = source.text;
    this.at = this.start = start;
    this.end = end;
    this.bytes = bytesOf(source.text.slice(start, end));
    this.words = new DataView(this.bytes.buffer);
  }

  /** The next character's code; the end of the span reads as a line break. */
  peek(ahead = 0): number {
    return this.bytes[this.at - this.start + ahead] as number;
  }

  /** Returns the character that it stops at. */
  skipBlanks(): number {
    const { bytes, start } = this;
    let index = this.at - start;
    let next = bytes[index] as number;
    while (next <= 32 && hasClass(next, BLANK)) next = bytes[++index] as number;
    this.at = start + index;
    return next;
  }

  get isAtEnd(): boolean {
    return this.at >= this.end;
  }

  /** Moves to the line's next such character, and tells whether there is one. */
  skipTo(character: number): boolean {
    while (this.peek() !== character && this.peek() !== NEWLINE) this.at++;
    return this.peek() === character;
  }

  /** Whether only a comment, if anything, is left on the line. */
  get isAtLineEnd(): boolean {
    const next = this.peek();
    return next === NEWLINE || next === SEMICOLON;
  }

  take(expected: string): boolean {
    for (let index = 0; index < expected.length; index++)
      if (this.peek(index) !== expected.charCodeAt(index)) return false;
    this.at += expected.length;
    return true;
  }

  word(): string {
    const first = this.at;
    while (isWordCharacter(this.peek())) this.at++;
    return this.text.slice(first, this.at);
  }

  private skipPlainText(): void {
    const { bytes, start } = this;
    let index = this.at - start;
    while (!hasClass(bytes[index] as number, DELIMITER)) index++;
    this.at = start + index;
  }

  /** Reads digits. The result is exact up to 15 of them. */
  digits(): number {
    const { bytes, start } = this;
    let index = this.at - start;
    let value = 0;
    for (let next = bytes[index] as number; isDigit(next); next = bytes[++index] as number)
      value = value * 10 + next - 48;
    this.at = start + index;
    // A whole number that has been a double once would stay boxed.
    return value < 2 ** 30 ? value | 0 : value;
  }

  /** Moves to the next line and returns this one's comment, if it has one. */
  finishLine(): string {
    const next = this.skipBlanks();
    if (next === NEWLINE) {
      if (this.at < this.end) this.at++;
      return '';
    }
    if (next !== SEMICOLON) throw this.expected('the end of the line');
    const comment = this.source.restOfLine(this.at);
    this.at = this.source.nextLine(this.at);
    return comment;
  }

  /** Reads up to the line's end or the first of the delimiters `stops` outside brackets, quotes and block comments. */
  balanced(stops: string): string {
    const { text } = this;
    const start = this.at;
    let open: { at: number; outer: typeof open } | undefined;
    for (this.skipPlainText(); !this.isAtLineEnd; this.skipPlainText()) {
      const character = text.charAt(this.at);
      if (!open && stops.includes(character)) break;
      if (character === '"' || character === '`') this.skipPast(character, 1);
      else if (character === '/' && text.charAt(this.at + 1) === '*') this.skipPast('*/', 2);
      else if (character === '(' || character === '<') open = { at: this.at, outer: open };
      else if (character === ')' || character === '>') {
        if (!open || (text.charAt(open.at) === '(') !== (character === ')'))
          throw this.error(`Unmatched "${character}".`);
        open = open.outer;
      }
      this.at++;
    }
    if (open) throw this.error(`This "${text.charAt(open.at)}" is not closed on its line.`, open.at);
    return text.slice(start, this.at).trimEnd();
  }

  /** Reads `(...)` and returns what is inside. */
  parenthesized(): string {
    const start = this.at++;
    const inside = this.balanced(')');
    if (!this.take(')')) throw this.error('This "(" is not closed on its line.', start);
    return inside.trim();
  }

  private skipPast(closer: string, openerLength: number): void {
    const start = this.at;
    for (this.at += openerLength; !this.text.startsWith(closer, this.at); this.at++)
      if (this.peek() === NEWLINE) throw this.error(`The closing ${closer} is missing on this line.`, start);
    this.at += closer.length - 1;
  }

  error(message: string, offset = this.at): InputError {
    return this.source.error('invalid-mir', message, offset);
  }

  expected(what: string, offset = this.at): InputError {
    const rest = this.source.restOfLine(offset);
    return this.error(`Expected ${what}, found ${rest ? quote(rest) : 'the end of the line'}.`, offset);
  }
}
