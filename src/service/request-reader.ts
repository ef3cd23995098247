/** Turns a body and its query into a request. This runs on a pool thread. */

import { z } from 'zod';
import { jsonFormatOf, textFormatOf } from '../formats/names.js';
import { decodeText } from '../formats/source.js';
import type { OptimizeRequest } from '../optimizer/contract.js';
import { parseJson, validate, validateRequest } from '../optimizer/validate.js';
import { InputError } from '../support/errors.js';
import { itemIdSchema } from './item-id.js';
import type { Query } from './query.js';
import { release } from './threads/memory.js';

/** A line of a batch or job, or a whole body with what its headers say. */
export type Envelope =
  { readonly kind: 'item' } | { readonly kind: 'body'; readonly contentType: string; readonly accept: string };

const idField = z.object({ id: itemIdSchema.optional() });

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

const formatOf = (code: unknown): string =>
  typeof code === 'string' ? (textFormatOf(code) ?? 'mir-text') : jsonFormatOf(code);

function fieldsOfItem(item: unknown, query: Query): unknown {
  if (!isObject(item)) return item;
  const { id, ...fields } = item;
  validate(idField, { id });
  return { format: formatOf(fields.code ?? ''), ...query, ...fields };
}

/** Two slips of curl's users, which would otherwise be blamed on their code. */
function refuseForms(text: string, contentType: string): void {
  const cause = /^multipart\//i.test(contentType)
    ? 'The body is a multipart form'
    : /urlencoded/i.test(contentType) && text.startsWith('---') && !text.includes('\n')
      ? 'The body has lost its line breaks, as with curl -d'
      : undefined;
  if (cause)
    throw new InputError('not-mir', `${cause}. Send the file with curl --data-binary @FILE.`, { line: 1, column: 1 });
}

/** The code is text, unless the query's format, the content type or the first character says JSON. */
function contentOf(text: string, contentType: string, { format }: Query, deepestJson: number): unknown {
  refuseForms(text, contentType);
  const isText = format ? format.endsWith('-text') : !/json/i.test(contentType) && textFormatOf(text);
  return isText ? text : parseJson(text, deepestJson);
}

const isCode = (content: unknown): boolean =>
  typeof content === 'string' ||
  (isObject(content) && !('code' in content) && ('functions' in content || 'nodes' in content));

/** A body is a whole request, or the code alone with its options in the query. The bytes are used up. */
export function readRequest(
  bytes: Uint8Array,
  envelope: Envelope,
  query: Query,
  deepestJson: number,
): { request: OptimizeRequest; wantsCodeAlone: boolean } {
  const read = (fields: unknown) => ({
    request: validateRequest(fields, { deepestJson }),
    wantsCodeAlone: false,
  });
  const text = decodeText(bytes);
  release([bytes]);
  if (envelope.kind === 'item') return read(fieldsOfItem(parseJson(text, deepestJson), query));
  const content = contentOf(text, envelope.contentType, query, deepestJson);
  if (query.format || isCode(content)) {
    const { request } = read({ format: formatOf(content), ...query, code: content });
    const isText = (request.emit ?? request.format) === 'mir-text' || /text\/plain/i.test(envelope.accept);
    return { request, wantsCodeAlone: isText && !/json/i.test(envelope.accept) };
  }
  return read(isObject(content) ? { ...query, ...content } : content);
}
