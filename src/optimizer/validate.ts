/** Turns untrusted JSON into typed values, or into an error that names the place and the cause. */
import type { z } from 'zod';
import { InputError, quote, suggest } from '../errors.js';
import { Source } from '../formats/source.js';
import { type OptimizeRequest, optionsSchema, requestSchema } from './contract.js';

export const DEEPEST_JSON = 32;

type Path = readonly PropertyKey[];

const pointerOf = (path: Path): string =>
  path.map((key) => `/${String(key).slice(0, 200).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');

/** How many characters V8 quotes before an unexpected token. It quotes a short text whole. */
const CONTEXT_LENGTH = 10;
const LONGEST_QUOTED_WHOLE = 64;

/** Finds a fault near the start by parsing ever longer beginnings. */
function firstUnexpectedToken(json: string): number {
  for (let length = 1; length <= LONGEST_QUOTED_WHOLE; length++)
    try {
      JSON.parse(json.slice(0, length));
    } catch (error) {
      if ((error as SyntaxError).message.startsWith('Unexpected token')) return length - 1;
    }
  return 0;
}

export function parseJson(text: string): unknown {
  const json = text.replace(/^\uFEFF/, '');
  try {
    return JSON.parse(json);
  } catch (error) {
    const { message } = error as SyntaxError;
    const position = Number(
      /at position (\d+)/.exec(message)?.[1] ?? (message.includes('end of JSON') ? json.length : Number.NaN),
    );
    // V8 quotes the surroundings of an unexpected token where it gives no position.
    const context = /^Unexpected token '(.+?)', (?:\.\.\.)?"(.*)"(?:\.\.\.)? is not/s.exec(message);
    const hasCutStart = message.includes(', ..."');
    const offset = !context
      ? position
      : hasCutStart
        ? json.indexOf(context[2] ?? '') + CONTEXT_LENGTH
        : firstUnexpectedToken(json);
    const cause = context ? `Unexpected ${quote(context[1] ?? '')}` : message.replace(/ (in JSON )?at position.*/s, '');
    throw new Source(json).error('invalid-json', `The JSON is broken: ${cause}.`, Math.max(0, offset || 0));
  }
}

/** Goes level by level, so that the depth that it guards against cannot overflow the stack here. */
function requireShallow(root: unknown, deepest: number): void {
  let level = [root];
  for (let depth = 0; level.length > 0; depth++) {
    if (depth > deepest)
      throw new InputError('too-large', `The JSON is nested more than ${deepest} levels deep.`, { pointer: '' });
    const next: unknown[] = [];
    for (const value of level)
      for (const child of Object.values(value ?? {})) if (typeof child === 'object') next.push(child);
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
  if (typeof value === 'object') requireShallow(value, deepest);
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const { issues } = result.error;
  const { issue, path } = innermost(
    issues.find(({ code }) => code === 'unrecognized_keys') ?? (issues[0] as z.core.$ZodIssue),
    [],
  );
  const others = issues.length > 1 ? ` There are ${issues.length - 1} more faults.` : '';
  if (issue.code === 'unrecognized_keys') {
    const [key = ''] = issue.keys;
    const hint = path.length === 0 && knownKeys.length > 0 ? suggest(key, knownKeys) : '';
    throw new InputError('invalid-request', `Unknown field ${quote(key)}.${hint}${others}`, {
      pointer: pointerOf([...path, key]),
    });
  }
  const pointer = pointerOf(path);
  throw new InputError('invalid-request', `${pointer || 'The request'}: ${issue.message.slice(0, 400)}.${others}`, {
    pointer,
  });
}

const REQUEST_KEYS = [...Object.keys(optionsSchema.shape), 'format', 'code'];

export const validateRequest = (value: unknown, limits: { readonly deepestJson?: number } = {}): OptimizeRequest =>
  validate(requestSchema, value, REQUEST_KEYS, limits.deepestJson);
