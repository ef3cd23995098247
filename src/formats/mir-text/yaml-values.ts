/**
 * Walks over the value of a function's key, and refuses what llc's YAML reader refuses. A YAML library would take most
 * of a request's time, is stricter than llc about tabs, and blames the line after a bracket that was left open.
 */
import { quote } from '../../support/errors.js';
import type { Source } from '../source.js';
import { isKeyOf, REQUIRED_KEYS, TOP, VALUE_FORMS, YAML_KEYS } from './yaml-keys.js';
import { blockScalarEnd, endsLine, skipEmptyLines, skipIndent } from './yaml-lines.js';

export const KEY = /(['"]?)([A-Za-z_][\w-]*)\1[ \t]*:(?=\s|$)/y;
const DASH = /-(?=\s|$)/y;
const BLOCK_SCALAR = /[|>][-+\d]*[ \t]*(?=[#\r\n]|$)/y;
/** An anchor or a tag. */
const PROPERTY = /[&!][^\s,[\]{}]*[ \t]*/y;
const END_OF_PLAIN = /[\r\n]|:(?=\s|$)|[ \t]#|$/g;
const END_OF_PLAIN_IN_FLOW = /[\r\n,[\]{}]|:(?=[\s,[\]{}]|$)|[ \t]#|$/g;
const DEEPEST_NESTING = 64;

/** A third of a module is such entries, as llc writes them. One search passes over many. */
const REGISTER_ENTRIES =
  /(?: {2}- \{ id: \d+, class: \w+, (?:\r?\n {6})?preferred-register: '(?:\$vcc(?:_lo)?|%\d+|)'(?:, (?:\r?\n {6})?flags: \[ {2}\])? \}\r?\n){1,256}/y;

export interface Word {
  readonly text: string;
  readonly offset: number;
}

/** What may be a typo, or may come from a newer LLVM. */
export interface Names {
  readonly unknownKeys: Word[];
  readonly registers: Word[];
}

/** What a value belongs to: a key, or an entry in the list under one. */
interface Key extends Word {
  readonly list?: string;
}

const entryOf = ({ text, offset }: Key): Key => ({ text: '', offset, list: text });

function noteKey(owner: string, key: Word, names: Names): void {
  if (!isKeyOf(owner, key.text)) names.unknownKeys.push(key);
}

export class YamlValues {
  private readonly text: string;
  /** After the last thing read. */
  private at = 0;
  private depth = 0;
  /** The innermost open bracket, once the walk has come to a line that cannot be inside it. */
  private abandoned = -1;

  constructor(
    private readonly source: Source,
    private readonly names: Names,
  ) {
    this.text = source.text;
  }

  /** Returns the end of the value's last line. `start` is behind the colon of a key that is indented by `indent`. */
  skip(key: Key, start: number, indent: number): number {
    this.at = start;
    noteKey(TOP, key, this.names);
    this.valueOf(key, indent);
    return this.source.nextLine(this.at);
  }

  private fault(message: string, offset: number): Error {
    if (this.abandoned >= 0) return this.unclosed(this.abandoned);
    const hint = this.text.includes('\n', offset) ? '' : ' Is the file cut off?';
    return this.source.error('invalid-mir', message + hint, offset);
  }

  private unclosed(opener: number): Error {
    const bracket = this.text.charAt(opener);
    this.abandoned = -1;
    return this.fault(`This "${bracket}" is not closed: a "${bracket === '[' ? ']' : '}'}" is missing.`, opener);
  }

  private expected(what: string, offset: number): Error {
    const rest = this.source.restOfLine(offset);
    return this.fault(`Expected ${what}, found ${rest ? quote(rest) : 'the end of the line'}.`, offset);
  }

  private matches(pattern: RegExp, offset: number): boolean {
    pattern.lastIndex = offset;
    return pattern.test(this.text);
  }

  private isLineOver(offset: number): boolean {
    return endsLine(this.text.charCodeAt(offset)) || this.text[offset] === '#';
  }

  /** The next line that holds something. The text's end has no indentation at all. */
  private following(): { first: number; indent: number } {
    const line = skipEmptyLines(this.source, this.source.nextLine(this.at));
    const first = skipIndent(this.text, line);
    return { first, indent: line < this.text.length ? first - line : -1 };
  }

  private enter(): void {
    if (++this.depth > DEEPEST_NESTING)
      throw this.fault(`The YAML has more than ${DEEPEST_NESTING} levels of nesting.`, this.at);
  }

  private valueOf(key: Key, indent: number): void {
    const start = this.afterProperty(skipIndent(this.text, this.at));
    if (this.isLineOver(start)) this.below(key, indent, true);
    else this.inline(key, start, indent);
  }

  private afterProperty(start: number): number {
    return this.matches(PROPERTY, start) ? PROPERTY.lastIndex : start;
  }

  /** A value that begins on a later line, if there is one. A key's list may stand at the key's own indentation. */
  private below(key: Key, outer: number, allowsLevelList: boolean): void {
    const { first, indent } = this.following();
    if (indent > outer || (allowsLevelList && indent === outer && this.matches(DASH, first)))
      this.node(key, first, indent, outer);
    else this.checkScalar(key, '', this.at, false);
  }

  private node(key: Key, start: number, column: number, outer: number): void {
    this.enter();
    if (this.matches(DASH, start)) this.list(key, start, column);
    else if (this.matches(KEY, start)) this.mapping(key, start, column);
    else this.inline(key, start, outer);
    this.depth--;
  }

  private list(key: Key, start: number, column: number): void {
    const item = entryOf(key);
    for (let dash = start; ; ) {
      if (column === 2 && this.matches(REGISTER_ENTRIES, dash - column)) this.at = REGISTER_ENTRIES.lastIndex - 1;
      else {
        this.at = dash + 1;
        const first = skipIndent(this.text, this.at);
        if (this.isLineOver(first)) this.below(item, column, false);
        else this.node(item, first, column + first - dash, column);
      }
      const { first, indent } = this.following();
      if (indent > column) throw misindented(this.source, first);
      if (indent < column) return;
      if (!this.matches(DASH, first)) {
        if (/[{[]/.test(this.text.charAt(first))) throw this.expected('"- " before this entry of a list', first);
        return;
      }
      dash = first;
    }
  }

  private mapping(owner: Key, start: number, column: number): void {
    const seen = new Set<string>();
    for (let offset = start; ; ) {
      KEY.lastIndex = offset;
      const text = KEY.exec(this.text)?.[2];
      if (!text) throw this.expected('"key: value", with a colon and a space', offset);
      this.at = KEY.lastIndex;
      this.requireNew({ text, offset }, seen);
      noteKey(owner.text, { text, offset }, this.names);
      this.valueOf({ text, offset }, column);
      const { first, indent } = this.following();
      if (indent > column) throw misindented(this.source, first);
      if (indent < column) break;
      offset = first;
    }
    this.requireKeys(owner, seen, start);
  }

  private requireNew({ text, offset }: Word, seen: Set<string>): void {
    if (seen.size === seen.add(text).size) throw this.fault(`The key ${quote(text)} appears twice.`, offset);
  }

  private requireKeys({ list = '' }: Key, seen: ReadonlySet<string>, start: number): void {
    const missing = REQUIRED_KEYS.get(list)?.find((each) => !seen.has(each));
    if (missing) throw this.fault(`This entry of ${quote(list)} has no ${quote(missing)}.`, start);
  }

  /** A value that is no indented list or mapping. */
  private inline(key: Key, start: number, outer: number): void {
    if (this.matches(BLOCK_SCALAR, start)) {
      this.at = blockScalarEnd(this.source, start, outer) - 1;
      return;
    }
    const isPlain = !/['"[{]/.test(this.text.charAt(start));
    const value = this.item(key, start, outer, END_OF_PLAIN);
    const rest = skipIndent(this.text, this.at);
    if (!this.isLineOver(rest)) {
      const lacksBrace = /^[^{]*\}/.test(this.source.restOfLine(start));
      if (lacksBrace) throw this.fault('The "}" on this line closes nothing: a "{" is missing.', start);
      throw this.expected('the end of the line', rest);
    }
    if (value !== undefined) this.checkScalar(key, value, start, isPlain);
    // Plain text may go on over deeper lines. A line with a colon is rather a key gone astray.
    for (let next = this.following(); isPlain && next.indent > outer; next = this.following()) {
      if (YAML_KEYS.get(key.text) !== 'any' || this.source.restOfLine(next.first).includes(':')) return;
      this.at = next.first;
    }
  }

  /** Reads a scalar and returns its text, or passes over a collection in brackets. */
  private item(key: Key, start: number, outer: number, endOfPlain: RegExp): string | undefined {
    const initial = this.text.charAt(start);
    if (initial === '[' || initial === '{') return this.flow(key, start, outer);
    if (initial === "'" || initial === '"') return this.quoted(start, initial);
    if (initial === ']' || initial === '}')
      throw this.fault(`This "${initial}" closes nothing: a "${initial === ']' ? '[' : '{'}" is missing.`, start);
    endOfPlain.lastIndex = start;
    this.at = (endOfPlain.exec(this.text) as RegExpExecArray).index;
    return this.text.slice(start, this.at).trimEnd();
  }

  private quoted(start: number, mark: string): string {
    const { text } = this;
    let end = start + 1;
    for (; end < text.length; end++) {
      const isEscape = mark === '"' ? text[end] === '\\' : text[end] === mark && text[end + 1] === mark;
      if (isEscape) end++;
      else if (text[end] === mark) break;
    }
    const inside = text.slice(start + 1, end);
    // What seems to close it then opens the next value.
    const isOverrun = /[\w$%]/.test(text.charAt(end + 1)) || (inside.includes('\n') && /:\s|\n\S/.test(inside));
    if (end >= text.length || isOverrun) throw this.fault(`This quote is not closed: a ${mark} is missing.`, start);
    this.at = end + 1;
    return inside;
  }

  private checkScalar(key: Key, value: string, offset: number, isPlain: boolean): void {
    const kind = YAML_KEYS.get(key.text) ?? 'any';
    if (key.text === 'name') return;
    if (isPlain && /^[^'"]*['"]$/.test(value))
      throw this.fault(`The quote that opens ${quote(value)} is missing.`, offset);
    if (kind !== 'any' && !VALUE_FORMS[kind].form.test(value))
      throw this.fault(`${quote(key.text)} takes ${VALUE_FORMS[kind].description}, not ${quote(value)}.`, offset);
    if (value.startsWith('$')) this.names.registers.push({ text: value.slice(1), offset });
  }

  /** Moves to the next thing inside the bracket at `opener`, and returns its first character. */
  private skipGap(opener: number, outer: number): string {
    this.at = skipIndent(this.text, this.at);
    if (this.isLineOver(this.at)) {
      const { first, indent } = this.following();
      if (indent < 0) throw this.unclosed(this.abandoned < 0 ? opener : this.abandoned);
      if (indent <= outer && this.abandoned < 0) this.abandoned = opener;
      this.at = first;
    }
    return this.text.charAt(this.at);
  }

  private flow(owner: Key, opener: number, outer: number): undefined {
    const closer = this.text[opener] === '[' ? ']' : '}';
    const seen = new Set<string>();
    let key = '';
    this.at = opener + 1;
    this.enter();
    for (let next = this.skipGap(opener, outer); next !== closer; next = this.skipGap(opener, outer)) {
      if (next === ']' || next === '}') throw this.unclosed(opener);
      if (next === ',') this.at++;
      else {
        key = this.flowEntry(owner, opener, outer, seen, key);
        if (!',]}'.includes(this.skipGap(opener, outer))) throw this.expected(`"," or "${closer}"`, this.at);
      }
    }
    if (this.abandoned === opener) this.abandoned = -1;
    if (closer === '}') this.requireKeys(owner, seen, opener);
    this.at++;
    this.depth--;
    return undefined;
  }

  /** Returns the key that now holds. */
  private flowEntry(owner: Key, opener: number, outer: number, seen: Set<string>, lastKey: string): string {
    const offset = this.at;
    const text = this.item(entryOf(owner), offset, outer, END_OF_PLAIN_IN_FLOW) ?? '';
    if (this.skipGap(opener, outer) !== ':') {
      // llc writes a name that has a comma without quotes.
      if (this.text[opener] === '[' || lastKey === 'name') return lastKey;
      throw this.expected('"key: value", with a colon and a space', offset);
    }
    const key = { text, offset };
    if (/[\s'"]/.test(text)) throw this.expected('"key: value", with a colon and a space', offset);
    this.requireNew(key, seen);
    noteKey(owner.text, key, this.names);
    this.at++;
    const initial = this.skipGap(opener, outer);
    const start = this.afterProperty(this.at);
    // A "]" that follows a key at once ends nothing, and is named by `item`.
    const value = initial === ',' || initial === '}' ? '' : this.item(key, start, outer, END_OF_PLAIN_IN_FLOW);
    if (this.text[this.at] === ':') throw this.fault(`A "," is missing before the next key.`, start);
    if (value !== undefined) this.checkScalar(key, value, start, initial !== "'" && initial !== '"');
    return text;
  }
}

export const misindented = (source: Source, offset: number): Error =>
  source.error('invalid-mir', 'This line is not indented like the key or entry above it.', offset);
