import { closest, distance } from 'fastest-levenshtein';

export const INPUT_ERROR_CODES = [
  'invalid-json',
  'invalid-request',
  'invalid-encoding',
  'invalid-mir',
  'invalid-dag',
  'not-mir',
  'undefined-register',
  'unsupported-node',
  'missing-target',
  'unknown-target',
  'unknown-feature',
  'unknown-pass',
  'unknown-rule',
  'too-large',
  'cannot-resume',
] as const;

export type InputErrorCode = (typeof INPUT_ERROR_CODES)[number];

/** Where in the input: a line and column (both from 1) of a text, or a JSON pointer into the request. */
export interface Place {
  line?: number;
  column?: number;
  pointer?: string;
}

/** A fault in what the caller sent. Any other exception is a fault of the optimizer. */
export class InputError extends Error {
  override readonly name = 'InputError';

  constructor(
    readonly code: InputErrorCode,
    message: string,
    readonly place: Place = {},
  ) {
    super(message);
  }
}

/** A fault that the user can mend, shown without a stack. `where` is the file or the place in it, if there is one. */
export class Failure extends Error {
  constructor(
    message: string,
    readonly where?: string,
  ) {
    super(message);
  }
}

export interface Diagnostic extends Place {
  severity: 'note' | 'warning';
  code: string;
  message: string;
  function?: string;
}

/** Names and code are the user's text: they must not move the cursor or colour the terminal. */
export const printable = (text: string): string => text.replace(/(?![\n\t])\p{Cc}/gu, '\uFFFD');

const LONGEST_QUOTE = 60;

/** Quotes the caller's text in a message: short, on one line and without control characters. */
export function quote(text: string): string {
  return JSON.stringify(text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text);
}

/** A sentence that offers the nearest known name, or nothing when none is near. */
export function suggest(name: string, known: readonly string[]): string {
  const typed = name.slice(0, LONGEST_QUOTE);
  const nearest = closest(typed, known);
  return distance(typed, nearest) <= Math.max(2, typed.length / 2) ? ` Did you mean ${quote(nearest)}?` : '';
}
