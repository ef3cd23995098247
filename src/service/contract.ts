/** What the service sends and takes beyond one optimization: batch lines, jobs and its own state. */
import { z } from 'zod';
import { INPUT_FORMATS } from '../formats/names.js';
import { optionsSchema, resultSchema, statisticsSchema } from '../optimizer/contract.js';
import { itemIdSchema } from './item-id.js';
import { problemSchema } from './problem.js';

export const NDJSON_TYPE = 'application/x-ndjson';

export const cacheStatusSchema = z.enum(['hit', 'miss', 'bypass']);

export const itemSchema = z
  .strictObject({
    id: itemIdSchema.optional(),
    ...optionsSchema.shape,
    format: z.enum(INPUT_FORMATS).optional().describe("By default the query's, or else told from the code."),
    code: z.unknown().describe('As in OptimizeRequest.'),
  })
  .meta({ id: 'Item', description: 'One line of a batch or job. The query gives the options that it leaves out.' });

const labelFields = {
  id: itemIdSchema.nullable(),
  line: z.int().describe('The line of the request that held the item, from 1.'),
};

const summarySchema = z.object({
  type: z.literal('summary'),
  complete: z.boolean().describe('Whether every item has its result.'),
  error: problemSchema.optional().describe('What cut the stream short.'),
  succeeded: z.int(),
  failed: z.int(),
  stats: statisticsSchema,
});

export const resultLineSchema = z
  .discriminatedUnion('type', [
    z.object({ type: z.literal('result'), ...labelFields, cache: cacheStatusSchema, result: resultSchema }),
    z.object({ type: z.literal('error'), ...labelFields, error: problemSchema }),
    summarySchema,
  ])
  .meta({ id: 'ResultLine', description: 'One line for each item, in the order that they end; then the summary.' });

export const jobSchema = z
  .object({
    id: z.string(),
    state: z.enum(['running', 'done', 'cancelled']),
    items: z.int(),
    succeeded: z.int(),
    failed: z.int(),
    error: problemSchema.optional().describe('Why a running job cannot go on at present, such as a full Redis.'),
    createdAt: z.iso.datetime(),
    expiresAt: z.iso.datetime().optional().describe('When the job and its results go. Set once it has ended.'),
  })
  .meta({ id: 'Job' });

export const healthSchema = z
  .object({
    status: z.literal('ok'),
    version: z.string(),
    build: z.string().describe('A hash of all that decides the output.'),
  })
  .meta({ id: 'Health' });

export const readinessSchema = z
  .object({
    status: z.literal('ready'),
    jobs: z.enum(['off', 'up', 'down']).describe('Whether Redis can be reached, and takes more data.'),
  })
  .meta({ id: 'Readiness' });

export type CacheStatus = z.infer<typeof cacheStatusSchema>;
export type Summary = z.infer<typeof summarySchema>;
export type Job = z.infer<typeof jobSchema>;
