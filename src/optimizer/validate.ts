/** Turns untrusted JSON into typed values, or into an error that names the place and the cause. */
import { printParseErrorCode, visit } from 'jsonc-parser';
import type { z } from 'zod';
import { Source } from '../formats/source.js';
import { InputError, quote, suggest } from '../support/errors.js';
import { type OptimizeRequest, optionsSchema, requestSchema } from './contract.js';

export const DEEPEST_JSON = 32;
/** No setting allows more. `JSON.parse` takes about 50 bytes for each open bracket, outside the heap. */
const DEEPEST_PARSED = 256;
/** The validator cannot stop at the first bad field of an object. */
const MOST_FIELDS = 10_000;

type Path = readonly PropertyKey[];

const pointerOf = (path: Path): string =>
  path.map((key) => `/${String(key).slice(0, 200).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');

const [QUOTE, BACKSLASH, OPEN_BRACKET, CLOSE_BRACKET] = [0x22, 0x5c, 0x5b, 0x5d];

const tooDeep = (deepest: number): InputError =>
  new InputError('too-large', `The JSON is nested more than ${deepest} levels deep.`, { pointer: '' });

function endOfString(json: string, start: number): number {
  for (let end = json.indexOf('"', start + 1); end >= 0; end = json.indexOf('"', end + 1)) {
    let last = end - 1;
    while (json.charCodeAt(last) === BACKSLASH) last--;
    if ((end - last) % 2 === 1) return end;
  }
  return json.length;
}

function isTooDeepToParse(json: string): boolean {
  let depth = 0;
  for (let at = 0; at < json.length && depth <= DEEPEST_PARSED + 1; at++) {
    const code = json.charCodeAt(at);
    if (code === QUOTE) at = endOfString(json, at);
    // A brace differs from its bracket in one bit.
    else if ((code & ~0x20) === OPEN_BRACKET) depth++;
    else if ((code & ~0x20) === CLOSE_BRACKET) depth--;
  }
  return depth > DEEPEST_PARSED + 1;
}

function causeOf(code: string, found: string): string {
  if (found.startsWith('```')) return 'it stands in a Markdown fence. Remove the lines with ```';
  if (/^(\/[/*]|#)/.test(found)) return 'JSON allows no comments. Remove this one';
  const words = code.replace(/\B[A-Z]/g, ' $&').toLowerCase();
  return `${words} at ${found ? quote(found) : 'the end'}`;
}

export function parseJson(text: string, deepest = DEEPEST_JSON): unknown {
  const json = text.replace(/^\uFEFF/, '');
  if (isTooDeepToParse(json)) throw tooDeep(deepest);
  try {
    return JSON.parse(json);
  } catch (error) {
    // V8 gives no place for many faults, so a slower parser looks for the first one.
    const onError = (code: number, offset: number, length: number): never => {
      const cause = causeOf(printParseErrorCode(code), json.slice(offset, offset + length));
      throw new Source(json).error('invalid-json', `The JSON is broken: ${cause}.`, offset);
    };
    visit(json, { onError }, { disallowComments: true });
    throw new InputError('invalid-json', `The JSON is broken: ${quote((error as Error).message)}.`, { line: 1 });
  }
}

/** Goes level by level, so that the depth that it guards against cannot overflow the stack here. */
function requireModest(root: object | null, deepest: number): void {
  let level = [root];
  for (let depth = 0; level.length > 0; depth++) {
    if (depth > deepest) throw tooDeep(deepest);
    const next: (object | null)[] = [];
    for (const value of level) {
      const children = Array.isArray(value) ? value : Object.values(value ?? {});
      if (children !== value && children.length > MOST_FIELDS)
        throw new InputError('too-large', `An object has more than ${MOST_FIELDS} fields.`, { pointer: '' });
      for (const child of children) if (typeof child === 'object') next.push(child);
    }
    level = next;
  }
}

/** Of a union's alternatives, the one that got furthest is the one that the sender meant. */
function innermost(issue: z.core.$ZodIssue, prefix: Path): { issue: z.core.$ZodIssue; path: Path } {
  const path = [...prefix, ...issue.path];
  const alternatives =
    issue.code === 'invalid_union' ? issue.errors.flatMap(([first]) => (first ? innermost(first, path) : [])) : [];
  const progress = (each: { issue: z.core.$ZodIssue; path: Path }): number =>
    2 * each.path.length + Number(each.issue.code !== 'invalid_type');
  return alternatives.sort((a, b) => progress(b) - progress(a))[0] ?? { issue, path };
}

export function validate<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  knownKeys: readonly string[] = [],
  deepest = DEEPEST_JSON,
): z.infer<Schema> {
  if (typeof value === 'object') requireModest(value, deepest);
  // Each fault costs a kilobyte, and a list can hold one in every two bytes.
  const result = schema.safeParse(value, { abortEarly: true } as z.core.ParseContext<z.core.$ZodIssue>);
  if (result.success) return result.data;
  const unknownField = (path: Path, key: string, hint: string): InputError =>
    new InputError('invalid-request', `Unknown field ${quote(key)}.${hint}`, { pointer: pointerOf([...path, key]) });
  const stray =
    knownKeys.length > 0 &&
    !Array.isArray(value) &&
    typeof value === 'object' &&
    Object.keys(value ?? {}).find((key) => !knownKeys.includes(key));
  if (stray) throw unknownField([], stray, suggest(stray, knownKeys));
  const { issue, path } = innermost(result.error.issues[0] as z.core.$ZodIssue, []);
  if (issue.code === 'unrecognized_keys') throw unknownField(path, issue.keys[0] ?? '', '');
  const pointer = pointerOf(path);
  const message = `${pointer || 'The request'}: ${issue.message.slice(0, 400)}.`;
  throw new InputError('invalid-request', message, { pointer });
}

const REQUEST_KEYS = [...Object.keys(optionsSchema.shape), 'format', 'code'];

export const validateRequest = (value: unknown, limits: { readonly deepestJson?: number } = {}): OptimizeRequest =>
  validate(requestSchema, value, REQUEST_KEYS, limits.deepestJson);
