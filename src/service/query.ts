/** The options of an optimization as a URL query. */

import { parse } from 'node:querystring';
import { z } from 'zod';
import { INPUT_FORMATS } from '../formats/names.js';
import { optionsSchema } from '../optimizer/contract.js';
import { validate } from '../optimizer/validate.js';

const {
  target,
  features,
  emit,
  relaxFloats,
  maxRewrites,
  resume,
  beforeMachineCse,
  splitBlocks,
  floatFlagsHold,
  beforeVopd,
  verify,
  remarks,
  trace,
} = optionsSchema.shape;

const list = (description: string) =>
  z
    .string()
    .transform((names) => names.split(',').filter((name) => name.trim()))
    .optional()
    .describe(description);

const switchLike = ({ description = '' }: z.ZodType) => z.stringbool().optional().describe(description);

export const querySchema = z.strictObject({
  target,
  features,
  format: z.enum(INPUT_FORMATS).optional().describe('Says that the body is the code alone, in this format.'),
  emit,
  passes: list('The passes to run, separated by commas. Empty runs none.'),
  disable: list('Rules that must not fire, separated by commas.'),
  relaxFloats: switchLike(relaxFloats),
  maxRewrites: z.coerce
    .number()
    .int()
    .nonnegative()
    .optional()
    .describe(maxRewrites.description ?? ''),
  resume: switchLike(resume),
  beforeMachineCse: switchLike(beforeMachineCse),
  splitBlocks: switchLike(splitBlocks),
  floatFlagsHold: switchLike(floatFlagsHold),
  beforeVopd: switchLike(beforeVopd),
  verify: switchLike(verify),
  remarks: switchLike(remarks),
  trace: switchLike(trace),
});

export type Query = z.infer<typeof querySchema>;

export const resultsQuerySchema = z.strictObject({
  after: z.coerce.number().int().nonnegative().optional().describe('Leave out this many results, to resume a stream.'),
  follow: z.stringbool().optional().describe('Wait for results until the job ends. On by default.'),
});

export const readQuery = <Schema extends z.ZodObject>(schema: Schema, query: unknown): z.infer<Schema> =>
  validate(schema, { ...(query as object) }, Object.keys(schema.shape));

/**
 * In a query without escapes, as people type them, a plus stays a plus: `features=+wavefrontsize64`. A library that
 * writes a space as a plus also escapes the commas and pluses around it.
 */
export const parseQuery = (text: string): Record<string, unknown> =>
  parse(text.includes('%') ? text : text.replaceAll('+', '%2B'));
