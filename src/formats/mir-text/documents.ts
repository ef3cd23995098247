/**
 * Splits a MIR file into its YAML documents and their top-level keys. This goes by lines and builds no YAML
 * tree: a real module is mostly text that no pass reads, and a YAML parser would spend most of our time on it.
 */
import { quote } from '../../support/errors.js';
import { MAKE_MIR_COMMAND, type Source } from '../source.js';

export interface Span {
  readonly start: number;
  readonly end: number;
}

export interface TextEdit extends Span {
  readonly text: string;
}

/** A top-level key. The span runs from the start of its line to the end of its value's last line. */
export interface Section extends Span {
  readonly valueStart: number;
}

export interface FunctionDocument extends Span {
  readonly sections: ReadonlyMap<string, Section>;
}

export interface Documents {
  /** The lines of the embedded LLVM IR. */
  readonly ir: Span | undefined;
  readonly functions: FunctionDocument[];
  /** Whether a line `...` ends the last document. */
  readonly isClosed: boolean;
}

const [SPACE, TAB, RETURN, NEWLINE, HASH, DASH] = [' ', '\t', '\r', '\n', '#', '-'].map((c) => c.charCodeAt(0));
const KEY = /['"]?([A-Za-z_][\w-]*)['"]?[ \t]*:(?=\s|$)/y;
const MARKER = /(---|\.\.\.)(?=\s|$)[ \t]*/y;

function notMir(source: Source, offset: number): Error {
  const sample = source.text.slice(0, 1 << 16);
  const line = source.restOfLine(offset);
  const kind = sample.includes('\0')
    ? 'binary data, or UTF-16 without a byte order mark'
    : /^(define |declare |target (triple|datalayout)|source_filename|; ModuleID)/m.test(sample)
      ? 'LLVM IR'
      : /^\s{0,16}(\.(amdgcn_target|text|section|globl)\b|[sv]_[a-z0-9_]+\b)/m.test(sample)
        ? 'assembly'
        : undefined;
  if (kind) return source.error('not-mir', `This is ${kind}, not MIR. Make MIR with: ${MAKE_MIR_COMMAND}`, offset);
  const hint = /^(bb\.\d|%\w)/.test(line)
    ? ' Instructions belong, indented, under a function\'s "body: |".'
    : line.startsWith('{')
      ? ' JSON needs the format "mir" or "dag".'
      : line.startsWith('```')
        ? ' Take the MIR out of its Markdown fence.'
        : '';
  return source.error('invalid-mir', `Expected a YAML key such as "name:", found ${quote(line)}.${hint}`, offset);
}

export function skipIndent(text: string, offset: number): number {
  let at = offset;
  for (; at < text.length; at++) {
    const next = text.charCodeAt(at);
    if (next !== SPACE && next !== TAB) break;
  }
  return at;
}

const endsLine = (code: number): boolean => code === NEWLINE || code === RETURN || Number.isNaN(code);

/** The first line from `start` on that does not begin with so many spaces. */
function skipIndented({ text }: Source, start: number, spaces: number): number {
  for (let line = start; ; line = text.indexOf('\n', line + spaces) + 1 || text.length) {
    if (line + spaces > text.length) return line;
    for (let at = line; at < line + spaces; at++) if (text.charCodeAt(at) !== SPACE) return line;
  }
}

/** The end of the block scalar whose lines begin at `start`, under a key indented by `outerIndent`. */
function blockScalarEnd(source: Source, start: number, outerIndent: number): number {
  const { text } = source;
  let indent = -1;
  for (let line = start; line < text.length; ) {
    const first = skipIndent(text, line);
    if (!endsLine(text.charCodeAt(first))) {
      if (first - line <= outerIndent) return line;
      if (indent < 0) indent = first - line;
      if (first - line < indent && text.charCodeAt(first) === HASH) return line;
    }
    line = source.nextLine(line);
    if (indent > 0) line = skipIndented(source, line, indent);
  }
  return text.length;
}

export const opensBlockScalar = (value: string): boolean => /^\s*\|[-+\d]*\s*(#.*)?$/.test(value);

export function splitDocuments(source: Source): Documents {
  const { text } = source;
  const functions: FunctionDocument[] = [];
  let ir: Span | undefined;
  let isClosed = false;
  let current: { start: number; end: number; sections: Map<string, Section>; indent: number } | undefined;
  let section: { start: number; valueStart: number; end: number } | undefined;

  for (let line = text.startsWith('\uFEFF') ? 1 : 0, next = 0; line < text.length; line = next) {
    next = source.nextLine(line);
    const first = skipIndent(text, line);
    const code = text.charCodeAt(first);
    if (endsLine(code) || code === HASH) continue;
    if (current && section && first - line > current.indent) {
      section.end = current.end = next;
      continue;
    }
    MARKER.lastIndex = line;
    if (MARKER.test(text)) {
      const rest = source.restOfLine(MARKER.lastIndex);
      current = section = undefined;
      isClosed = code !== DASH;
      if (opensBlockScalar(rest) && !ir && functions.length === 0) {
        ir = { start: next, end: blockScalarEnd(source, next, 0) };
        next = ir.end;
      } else if (rest && !rest.startsWith('#') && code === DASH) throw notMir(source, MARKER.lastIndex);
      continue;
    }
    // A list may stand at its key's own indentation, and so may the bracket that closes a flow collection.
    if (current && section && /[-\]}]/.test(text.charAt(first))) {
      section.end = current.end = next;
      continue;
    }
    KEY.lastIndex = first;
    const key = KEY.exec(text)?.[1];
    if (!key) throw notMir(source, first);
    if (!current) {
      current = { start: line, end: next, sections: new Map(), indent: first - line };
      functions.push(current);
      isClosed = false;
    }
    if (current.sections.has(key)) {
      const message = `The key ${quote(key)} appears twice in one function. Is a "---" line missing?`;
      throw source.error('invalid-mir', message, first);
    }
    const valueStart = KEY.lastIndex;
    if (key === 'body' && opensBlockScalar(source.restOfLine(valueStart)))
      next = blockScalarEnd(source, next, current.indent);
    current.sections.set(key, { start: line, valueStart, end: next });
    section = key === 'body' ? undefined : (current.sections.get(key) as typeof section);
    current.end = next;
  }

  if (!ir && functions.length === 0)
    throw source.error('not-mir', `The input holds no MIR. Make MIR with: ${MAKE_MIR_COMMAND}`, 0);
  const nameless = functions.find(({ sections }) => !sections.has('name'));
  if (nameless) {
    const error = notMir(source, nameless.start);
    throw error.message.startsWith('This is') && !ir
      ? error
      : source.error('invalid-mir', 'This function has no "name:" key.', nameless.start);
  }
  return { ir, functions, isClosed };
}
