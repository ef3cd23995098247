/** YAML's indentation, and the blocks of text under a `|`. */
import type { Source } from '../source.js';

const [SPACE, TAB, RETURN, NEWLINE, HASH] = [...' \t\r\n#'].map((character) => character.charCodeAt(0));

export function skipIndent(text: string, offset: number): number {
  let at = offset;
  for (; at < text.length; at++) {
    const next = text.charCodeAt(at);
    if (next !== SPACE && next !== TAB) break;
  }
  return at;
}

export const endsLine = (code: number): boolean => code === NEWLINE || code === RETURN || Number.isNaN(code);

/** The first line from `start` on that is neither blank nor a comment. */
export function skipEmptyLines(source: Source, start: number): number {
  const { text } = source;
  let line = start;
  for (; line < text.length; line = source.nextLine(line)) {
    const code = text.charCodeAt(skipIndent(text, line));
    if (!endsLine(code) && code !== HASH) break;
  }
  return line;
}

export const opensBlockScalar = (value: string): boolean => /^\s*\|[-+\d]*\s*(#.*)?$/.test(value);

/** The first line from `start` on that does not begin with so many spaces. */
function skipIndented({ text }: Source, start: number, spaces: number): number {
  for (let line = start; ; line = text.indexOf('\n', line + spaces) + 1 || text.length) {
    if (line + spaces > text.length) return line;
    for (let at = line; at < line + spaces; at++) if (text.charCodeAt(at) !== SPACE) return line;
  }
}

function spacesAt(text: string, line: number): number {
  let at = line;
  while (text.charCodeAt(at) === SPACE) at++;
  return at - line;
}

const TAB_FAULT = 'A tab indents this line, and llc takes only spaces under a "|". Replace it with spaces.';

/** The end of the block of text whose `|` stands at or after `header`, under a key indented by `outerIndent`. */
export function blockScalarEnd(source: Source, header: number, outerIndent: number): number {
  const { text } = source;
  const fault = (message: string, offset: number): Error => source.error('invalid-mir', message, offset);
  let indent = Number(/^\s*.[-+]?(\d)/.exec(source.restOfLine(header))?.[1] ?? 0);
  let widestBlank = { line: 0, spaces: 0 };
  // llc ends the block there, which does no harm unless more of it follows.
  let blankWithTab = -1;
  for (let line = source.nextLine(header); line < text.length; line = source.nextLine(line)) {
    if (indent > 0 && blankWithTab < 0) line = skipIndented(source, line, indent);
    const spaces = spacesAt(text, line);
    const first = skipIndent(text, line);
    const hasTab = line + spaces < first;
    if (endsLine(text.charCodeAt(first))) {
      if (hasTab && blankWithTab < 0 && spaces < Math.max(indent, 1)) blankWithTab = line + spaces;
      if (spaces > widestBlank.spaces) widestBlank = { line, spaces };
      continue;
    }
    const isShallow = spaces < Math.max(indent, outerIndent + 1);
    if (first - line <= outerIndent || (isShallow && text.charCodeAt(first) === HASH)) return line;
    if (blankWithTab >= 0) throw fault('llc refuses the tab on this blank line. Remove it.', blankWithTab);
    if (isShallow && hasTab) throw fault(TAB_FAULT, line + spaces);
    if (isShallow) throw fault(`Indent this line by at least ${indent} spaces, like the first under its "|".`, first);
    if (indent === 0 && widestBlank.spaces > spaces)
      throw fault('llc refuses a blank line with more spaces than the text after it. Remove them.', widestBlank.line);
    indent ||= spaces;
  }
  return text.length;
}
