/** From files to requests, and from answers to text. */
import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { jsonFormatOf, textFormatOf } from '../formats/names.js';
import { decodeText } from '../formats/source.js';
import type { Format, OptimizeOptions, OptimizeRequest } from './contract.js';

/** `-` is standard input. */
export const readText = async (file: string): Promise<string> =>
  decodeText(file === '-' ? await buffer(process.stdin) : await readFile(file));

/** Builds the request for a file's text, telling the format from the content unless it is given. */
export async function requestFor(
  text: string,
  format: Format | undefined,
  options: OptimizeOptions,
): Promise<OptimizeRequest> {
  const named = format ?? textFormatOf(text);
  if (named === 'mir-text' || named === 'dag-text') return { ...options, format: named, code: text };
  // zod takes longer to load than a kernel takes to optimize, so only JSON input pays for it.
  const { parseJson, validateRequest } = await import('./validate.js');
  const code = parseJson(text);
  return validateRequest({ ...options, format: named ?? jsonFormatOf(code), code });
}

export const outputText = (value: string | object): string =>
  typeof value === 'string' ? value : `${JSON.stringify(value, null, 2)}\n`;
