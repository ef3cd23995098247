/** A cursor over the lines of a function's body. */
import { type InputError, quote } from '../../errors.js';
import type { Source } from '../source.js';

export const code = (character: string): number => character.charCodeAt(0);

const WORD = 1;
const DIGIT = 2;
const BLANK = 4;

const CLASSES = Uint8Array.from({ length: 128 }, (_, each) => {
  const character = String.fromCharCode(each);
  return (
    (/[\w$-]/.test(character) ? WORD : 0) | (/\d/.test(character) ? DIGIT : 0) | (/[ \t\r]/.test(character) ? BLANK : 0)
  );
});

const hasClass = (character: number, wanted: number): boolean =>
  character < 128 && ((CLASSES[character] as number) & wanted) !== 0;

export const isDigit = (character: number): boolean => hasClass(character, DIGIT);
export const isWordCharacter = (character: number): boolean => hasClass(character, WORD);

const NEWLINE = code('\n');
const SEMICOLON = code(';');
const CLOSERS = new Map([
  ['(', ')'],
  ['<', '>'],
]);

export class Scanner {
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

  skipBlanks(): void {
    while (hasClass(this.peek(), BLANK)) this.at++;
  }

  /** Whether only a comment, if anything, is left on the line. */
  get isAtLineEnd(): boolean {
    const next = this.peek();
    return next === NEWLINE || next === SEMICOLON;
  }

  take(expected: string): boolean {
    if (!this.text.startsWith(expected, this.at)) return false;
    this.at += expected.length;
    return true;
  }

  word(): string {
    const start = this.at;
    while (isWordCharacter(this.peek())) this.at++;
    return this.text.slice(start, this.at);
  }

  /** Reads digits. The result is exact up to 15 of them. */
  digits(): number {
    let value = 0;
    for (let next = this.peek(); isDigit(next); next = this.peek()) {
      value = value * 10 + next - 48;
      this.at++;
    }
    return value;
  }

  /** Moves to the next line and returns this one's comment, if it has one. */
  finishLine(): string {
    this.skipBlanks();
    if (!this.isAtLineEnd) throw this.expected('the end of the line');
    const comment = this.peek() === SEMICOLON ? this.source.restOfLine(this.at) : '';
    this.at = this.source.nextLine(this.at);
    return comment;
  }

  /** Reads up to the line's end or the first of `stops` outside brackets, quotes and block comments. */
  balanced(stops: string): string {
    const { text } = this;
    const start = this.at;
    const open: number[] = [];
    for (; this.peek() !== NEWLINE; this.at++) {
      const character = text.charAt(this.at);
      if (isWordCharacter(this.peek()) || character === ' ') continue;
      if (character === ';' || (open.length === 0 && stops.includes(character))) break;
      if (character === '"' || character === '`') this.skipTo(character, 1);
      else if (character === '/' && text.charAt(this.at + 1) === '*') this.skipTo('*/', 2);
      else if (CLOSERS.has(character)) open.push(this.at);
      else if (character === ')' || character === '>') {
        const opener = open.pop();
        if (opener === undefined || CLOSERS.get(text.charAt(opener)) !== character)
          throw this.error(`Unmatched "${character}".`);
      }
    }
    const unclosed = open.pop();
    if (unclosed !== undefined)
      throw this.error(`This "${text.charAt(unclosed)}" is not closed on its line.`, unclosed);
    return text.slice(start, this.at).trimEnd();
  }

  /** Reads `(...)` and returns what is inside. */
  parenthesized(): string {
    const start = this.at++;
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
