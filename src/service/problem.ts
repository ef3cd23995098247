/** Errors as RFC 9457 problem documents. */
import { STATUS_CODES } from 'node:http';
import { z } from 'zod';
import { INPUT_ERROR_CODES, type InputError, type InputErrorCode, type Place } from '../errors.js';
import { placeFields } from '../optimizer/contract.js';

const SERVICE_CODES = ['bad-request', 'not-found', 'internal-error'] as const;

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
