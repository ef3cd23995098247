/** A cursor over the lines of a function's body. */
import { type InputError, quote } from '../../errors.js';
import { hashWith, intern } from '../../intern.js';
import type { Source } from '../source.js';
import { SpanCache } from './span-cache.js';

export const code = (character: string): number => character.charCodeAt(0);

const WORD = 1;
const BLANK = 2;
/** What can open, close or end something. */
const DELIMITER = 4;

const CLASSES = Uint8Array.from({ length: 128 }, (_, each) => {
  const character = String.fromCharCode(each);
  const tests = [/[\w$-]/, /[ \t\r]/, /[\n;,:{}()<>"`/]/];
  return tests.reduce((classes, test, bit) => classes | (Number(test.test(character)) << bit), 0);
});

const hasClass = (character: number, wanted: number): boolean =>
  character < 128 && ((CLASSES[character] as number) & wanted) !== 0;

export const isDigit = (character: number): boolean => character >= 48 && character <= 57;
export const isWordCharacter = (character: number): boolean => hasClass(character, WORD);

const NEWLINE = code('\n');
const SEMICOLON = code(';');
const words = new SpanCache<string>();

export class Scanner {
  /** The hash of the text that was last skipped by `skipPlainText`. */
  hash = 0;

  readonly text: string;

  constructor(
    readonly source: Source,
    public at: number,
  ) {
    this.text = source.text;
  }

  /** The next character's code; the end of the text reads as a line break. */
  peek(ahead = 0): number {
    return this.at + ahead < this.text.length ? this.text.charCodeAt(this.at + ahead) : NEWLINE;
  }

  /** Returns the character that it stops at. */
  skipBlanks(): number {
    let next = this.peek();
    for (; next <= 32 && hasClass(next, BLANK); next = this.peek()) this.at++;
    return next;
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

  /** Reads a word, which comes back interned. */
  word(): string {
    const { text, at: start } = this;
    let end = start;
    let hash = 0;
    for (; end < text.length; end++) {
      const next = text.charCodeAt(end);
      if (!isWordCharacter(next)) break;
      hash = hashWith(hash, next);
    }
    this.at = end;
    const known = words.get(text, start, end, hash);
    if (known !== undefined) return known;
    const word = intern(text.slice(start, end));
    return words.set(word, hash, word);
  }

  /** Moves to the next bracket, quote, separator or line end. */
  skipPlainText(): void {
    const { text } = this;
    let { at } = this;
    let hash = 0;
    for (; at < text.length; at++) {
      const next = text.charCodeAt(at);
      if (hasClass(next, DELIMITER)) break;
      hash = hashWith(hash, next);
    }
    this.at = at;
    this.hash = hash;
  }

  /** Reads digits. The result is exact up to 15 of them. */
  digits(): number {
    let value = 0;
    for (let next = this.peek(); isDigit(next); next = this.peek()) {
      value = value * 10 + next - 48;
      this.at++;
    }
    // A whole number that has been a double once would stay boxed.
    return value < 2 ** 30 ? value | 0 : value;
  }

  /** Moves to the next line and returns this one's comment, if it has one. */
  finishLine(): string {
    const next = this.skipBlanks();
    if (next === NEWLINE) {
      if (this.at < this.text.length) this.at++;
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
      if (character === '"' || character === '`') this.skipTo(character, 1);
      else if (character === '/' && text.charAt(this.at + 1) === '*') this.skipTo('*/', 2);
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
    const word = this.word();
    if (this.take(')')) return word;
    this.at = start + 1;
    const inside = this.balanced(')');
    if (!this.take(')')) throw this.error('This "(" is not closed on its line.', start);
    return inside.trim();
  }

  private skipTo(closer: string, openerLength: number): void {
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
