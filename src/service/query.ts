/** The options of an optimization as a URL query. */

import { z } from 'zod';
import { INPUT_FORMATS } from '../formats/names.js';
import { optionsSchema } from '../optimizer/contract.js';

const { target, features, emit, maxRewrites, verify, remarks, trace } = optionsSchema.shape;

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
  maxRewrites: z.coerce
    .number()
    .int()
    .nonnegative()
    .optional()
    .describe(maxRewrites.description ?? ''),
  verify: switchLike(verify),
  remarks: switchLike(remarks),
  trace: switchLike(trace),
});
