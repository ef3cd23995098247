/**
 * Splits a MIR file into its YAML documents and their top-level keys. This goes by lines and builds no YAML
 * tree: a real module is mostly text that no pass reads, and a YAML parser would spend most of our time on it.
 */
import { InputError, quote } from '../../support/errors.js';
import { MAKE_MIR_COMMAND, type Source } from '../source.js';
import { YAML_KEYS } from './yaml-keys.js';
import { blockScalarEnd, opensBlockScalar, skipEmptyLines, skipIndent } from './yaml-lines.js';
import { KEY, misindented, type Names, YamlValues } from './yaml-values.js';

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
  readonly names: Names;
}

export interface Documents {
  /** The lines of the embedded LLVM IR. */
  readonly ir: Span | undefined;
  readonly functions: FunctionDocument[];
  /** Whether a line `...` ends the last document. */
  readonly isClosed: boolean;
}

const MARKER = /(---|\.\.\.)(?=\s|$)[ \t]*/y;

function isMarker(text: string, line: number): boolean {
  MARKER.lastIndex = line;
  return MARKER.test(text);
}

/** What the text is, if it is plainly something else than MIR with a fault. */
function otherKindOf(text: string): string | undefined {
  const sample = text.slice(0, 1 << 16);
  if (sample.includes('\0')) return 'binary data, or UTF-16 without a byte order mark';
  if (/^\uFEFF?(--- \||body:)/m.test(sample)) return undefined;
  if (/^(define |declare |target (triple|datalayout)|source_filename|; ModuleID)/m.test(sample)) return 'LLVM IR';
  return /^\s{0,16}(\.(amdgcn_target|text|section|globl)\b|[sv]_[a-z0-9_]+\b)/m.test(sample) ? 'assembly' : undefined;
}

const HINTS: readonly [line: RegExp, hint: string][] = [
  [/^```/, 'Take the MIR out of its Markdown fence.'],
  [/^(bb\.\d|%\w)/, 'Instructions belong, indented, under a function\'s "body: |".'],
  [/^\{/, 'JSON needs the format "mir" or "dag".'],
];

function notAKey(source: Source, offset: number, followsBlock: boolean): Error {
  const line = source.restOfLine(offset);
  const lacksColon = !followsBlock && YAML_KEYS.has(/^\w*/.exec(line)?.[0] ?? '');
  const hint =
    HINTS.find(([pattern]) => pattern.test(line))?.[1] ??
    (lacksColon ? 'A key ends with a colon and a space.' : followsBlock ? 'Indent it like the lines above.' : '');
  const message = `Expected a YAML key such as "name:", found ${quote(line)}. ${hint}`;
  return source.error('invalid-mir', message.trimEnd(), offset);
}

/** A misspelt `body` would leave the function without code, which llc allows. */
function requireKeys(source: Source, { start, sections }: FunctionDocument): void {
  if (!sections.has('name')) throw source.error('invalid-mir', 'This function has no "name:" key.', start);
  if (sections.has('body')) return;
  for (const [key, section] of sections) {
    if (!opensBlockScalar(source.restOfLine(section.valueStart))) continue;
    const message = `${quote(key)} is no key for a function's code. Did you mean "body"?`;
    throw source.error('invalid-mir', message, section.start);
  }
}

function readFunction(source: Source, start: number): FunctionDocument {
  const { text } = source;
  const indent = skipIndent(text, start) - start;
  const sections = new Map<string, Section>();
  const names: Names = { unknownKeys: [], registers: [] };
  const values = new YamlValues(source, names);
  let [line, end, key] = [start, start, ''];
  for (; line < text.length && !isMarker(text, line); line = skipEmptyLines(source, end)) {
    const first = skipIndent(text, line);
    KEY.lastIndex = first;
    const found = KEY.exec(text)?.[2];
    const valueStart = KEY.lastIndex;
    if (first - line !== indent && (found || key !== 'body')) throw misindented(source, first);
    if (!found) throw notAKey(source, first, key === 'body');
    key = found;
    if (sections.has(key)) {
      const message = `The key ${quote(key)} appears twice in one function. Is a "---" line missing?`;
      throw source.error('invalid-mir', message, first);
    }
    if (key === 'body') requireBlock(source, valueStart, indent);
    end = values.skip({ text: key, offset: first }, valueStart, indent);
    sections.set(key, { start: line, valueStart, end });
  }
  return { start, end, sections, names };
}

/** Only an empty body can do without a `|`. */
function requireBlock(source: Source, valueStart: number, indent: number): void {
  const value = source.restOfLine(valueStart);
  if (opensBlockScalar(value)) return;
  const next = skipEmptyLines(source, source.nextLine(valueStart));
  if (!/^\s*(''|"")?$/.test(value) || skipIndent(source.text, next) - next > indent)
    throw source.error('invalid-mir', 'Write the body as "body: |" with its lines indented below.', valueStart);
}

function readDocuments(source: Source): Documents {
  const { text } = source;
  const functions: FunctionDocument[] = [];
  let ir: Span | undefined;
  let isClosed = false;
  for (let line = skipEmptyLines(source, text.startsWith('\uFEFF') ? 1 : 0); line < text.length; ) {
    let end = source.nextLine(line);
    if (isMarker(text, line)) {
      const restStart = MARKER.lastIndex;
      const rest = source.restOfLine(restStart);
      isClosed = text[line] === '.';
      if (opensBlockScalar(rest) && !ir && functions.length === 0) {
        ir = { start: end, end: blockScalarEnd(source, restStart, 0) };
        end = ir.end;
      } else if (rest && !rest.startsWith('#') && !isClosed) throw notAKey(source, restStart, false);
    } else if (line === ir?.end && !source.restOfLine(line).startsWith('name')) throw notAKey(source, line, true);
    else {
      const document = readFunction(source, line);
      functions.push(document);
      isClosed = false;
      end = document.end;
    }
    line = skipEmptyLines(source, end);
  }
  if (!ir && functions.length === 0)
    throw source.error('not-mir', `The input holds no MIR. Make MIR with: ${MAKE_MIR_COMMAND}`, 0);
  for (const document of functions) requireKeys(source, document);
  return { ir, functions, isClosed };
}

export function splitDocuments(source: Source): Documents {
  const { text } = source;
  const loneReturn = text.slice(0, source.nextLine(0)).search(/\r[^\r\n]/);
  if (loneReturn >= 0 && !otherKindOf(text))
    throw source.error('invalid-mir', 'The lines end with CR alone. Save the file with LF or CRLF.', loneReturn);
  try {
    return readDocuments(source);
  } catch (error) {
    const kind = error instanceof InputError && otherKindOf(text);
    if (!kind) throw error;
    throw new InputError('not-mir', `This is ${kind}, not MIR. Make MIR with: ${MAKE_MIR_COMMAND}`, error.place);
  }
}
