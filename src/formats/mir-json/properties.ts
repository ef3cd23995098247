/** A function's YAML keys, between text and JSON values. */
import { createRequire } from 'node:module';
import type * as Yaml from 'yaml';
import type { Section } from '../mir-text/documents.js';
import type { Source } from '../source.js';

/** Loaded on first use, because text that stays text never needs it. */
const yaml = (): typeof Yaml => createRequire(import.meta.url)('yaml');

const DEEPEST_NESTING = 16;

/** To LLVM every scalar is a string, so only those whose spelling survives become booleans and numbers. */
function scalarValue({ value, type }: Yaml.Scalar): unknown {
  const text = String(value ?? '');
  if (type !== 'PLAIN') return text;
  if (text === 'true' || text === 'false') return text === 'true';
  return /^(0|-?[1-9]\d{0,14})$/.test(text) ? Number(text) : text || null;
}

export function readProperty(source: Source, { start, end }: Section): unknown {
  const { isMap, isScalar, isSeq, parseDocument } = yaml();
  const fail = (message: string, offset = 0): never => {
    throw source.error('invalid-mir', `Broken YAML: ${message}.`, start + offset);
  };
  // YAML forbids a tab as indentation, and llc counts it as one space.
  const text = source.text.slice(start, end).replace(/^[ \t-]+/gm, (indent) => indent.replaceAll('\t', ' '));
  const document = parseDocument(text, {
    schema: 'failsafe',
    uniqueKeys: false,
    prettyErrors: false,
  });
  for (const error of document.errors) fail(error.message, error.pos[0]);
  const convert = (node: unknown, depth: number): unknown => {
    if (depth > DEEPEST_NESTING) fail(`more than ${DEEPEST_NESTING} levels of nesting`);
    if (isSeq(node)) return node.items.map((item) => convert(item, depth + 1));
    if (isMap(node))
      return Object.fromEntries(node.items.map(({ key, value }) => [String(key), convert(value, depth + 1)]));
    return isScalar(node) ? scalarValue(node) : node ? fail('aliases are not supported') : null;
  };
  return Object.values(convert(document.contents, 0) as object)[0];
}

/** In llc's style: mappings without nested collections on one line. */
export function printProperty(key: string, value: unknown): string[] {
  const { Document, isCollection, visit } = yaml();
  const document = new Document({ [key]: value }, { aliasDuplicateObjects: false });
  visit(document, {
    Map(_, map, path) {
      map.flow =
        path.length > 3 && map.items.every((item) => !isCollection(item.value) || item.value.items.length === 0);
    },
    Scalar(place, scalar) {
      const isWord = typeof scalar.value !== 'string' || place === 'key' || /^[\w.-]+$/.test(scalar.value);
      if (!isWord) scalar.type = /[\r\n]/.test(String(scalar.value)) ? 'QUOTE_DOUBLE' : 'QUOTE_SINGLE';
    },
  });
  return document
    .toString({ lineWidth: 0, nullStr: '', singleQuote: true, doubleQuotedAsJSON: true })
    .trimEnd()
    .split('\n');
}
