/** Errors as RFC 9457 problem documents. */
import { STATUS_CODES } from 'node:http';
import type { BaseLogger } from 'pino';
import { z } from 'zod';
import { placeFields } from '../optimizer/contract.js';
import { INPUT_ERROR_CODES, InputError, type InputErrorCode, type Place } from '../support/errors.js';
import { describeBytes } from './limits.js';
import { OutOfMemory, Overloaded } from './threads/errors.js';

const SERVICE_CODES = [
  'bad-request',
  'unsupported-encoding',
  'unauthorized',
  'not-found',
  'method-not-allowed',
  'rate-limited',
  'overloaded',
  'shutting-down',
  'deadline-exceeded',
  'out-of-memory',
  'jobs-disabled',
  'jobs-unavailable',
  'idempotency-conflict',
  'unsupported-job-format',
  'killed-workers',
  'internal-error',
] as const;

export const problemSchema = z
  .object({
    title: z.string(),
    status: z.int(),
    code: z.enum([...INPUT_ERROR_CODES, ...SERVICE_CODES]).describe('Stable; later releases may add codes.'),
    detail: z.string().describe('The cause, and what to do about it.'),
    ...placeFields,
  })
  .meta({ id: 'Problem' });

export type Problem = z.infer<typeof problemSchema>;

export const PROBLEM_TYPE = 'application/problem+json';

export function problem(status: number, code: Problem['code'], detail: string, place: Place = {}): Problem {
  return { title: STATUS_CODES[status] ?? 'Error', status, code, detail, ...place };
}

/** 400 is for a request that cannot be read, and 422 for one whose content is wrong. */
const STATUSES: Partial<Record<InputErrorCode, number>> = {
  'invalid-json': 400,
  'invalid-request': 400,
  'invalid-encoding': 400,
};

export const problemOf = ({ code, message, place }: InputError): Problem =>
  problem(STATUSES[code] ?? 422, code, message, place);

/** Thrown to answer with a problem. */
export class Refusal extends Error {
  constructor(
    readonly problem: Problem,
    readonly headers: Readonly<Record<string, string>> = {},
  ) {
    super(problem.detail);
  }
}

export const refusal = (status: number, code: Problem['code'], detail: string, headers?: Refusal['headers']): Refusal =>
  new Refusal(problem(status, code, detail), headers);

export const tooLarge = (what: string, limit: number): Refusal =>
  refusal(413, 'too-large', `The ${what} is larger than the limit of ${describeBytes(limit)}.`);

export const tryLater = (code: Problem['code'], cause: string): Refusal =>
  refusal(503, code, `${cause} Try again shortly.`);

export const overloaded = ({ message }: Overloaded): Problem => tryLater('overloaded', message).problem;

/** What to tell the caller about any exception. A fault of ours goes to the log, and not to the caller. */
export function problemFor(error: unknown, log: Pick<BaseLogger, 'error'>): Problem {
  if (error instanceof Refusal) return error.problem;
  if (error instanceof InputError) return problemOf(error);
  if (error instanceof Overloaded) return overloaded(error);
  if (error instanceof OutOfMemory) return problem(413, 'out-of-memory', error.message);
  const { name, code, stack = '' } = error as NodeJS.ErrnoException;
  // The message is left out, because it may quote the caller's code.
  log.error({ fault: { name, code, frames: stack.match(/^ {4}at .*:\d+:\d+\)?$/gm) } }, 'internal error');
  return problem(
    500,
    'internal-error',
    'The service failed. Its log has the place, under the x-request-id or the job.',
  );
}
