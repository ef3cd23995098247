/** The OpenAPI document and the JSON schemas, generated from the zod schemas that the service validates with. */
import { z } from 'zod';
import { passesSchema, rulesSchema, targetsSchema } from '../../optimizer/catalog.js';
import { requestSchema, resultSchema } from '../../optimizer/contract.js';
import { VERSION } from '../../support/version.js';
import {
  cacheStatusSchema,
  healthSchema,
  itemSchema,
  jobSchema,
  NDJSON_TYPE,
  readinessSchema,
  resultLineSchema,
} from '../contract.js';
import { PROBLEM_TYPE, problemSchema } from '../problem.js';
import { querySchema, resultsQuerySchema } from '../query.js';

const referenceTo = (id: string | undefined): string => `#/components/schemas/${id}`;
const content = (schema: z.ZodType, type = 'application/json', example?: unknown) => ({
  [type]: { schema: { $ref: referenceTo(schema.meta()?.id) }, example },
});
const failure = (description: string) => ({ description, content: content(problemSchema, PROBLEM_TYPE) });
const textLike = (example?: string) => ({ 'text/plain': { schema: { type: 'string' }, example } });
const TEXT = textLike();

const EXAMPLE = {
  target: 'gfx1100',
  format: 'mir-text',
  code: `name: largest
body: |
  bb.0:
    %0:vgpr_32 = COPY $vgpr0
    %1:vgpr_32 = COPY $vgpr1
    %2:vgpr_32 = COPY $vgpr2
    %3:vgpr_32 = V_MAX_I32_e64 %0, %1, implicit $exec
    %4:vgpr_32 = V_MAX_I32_e64 %3, %2, implicit $exec
    S_ENDPGM 0, implicit %4
`,
};

function queryParameters(schema: z.ZodObject): object[] {
  const { properties = {} } = z.toJSONSchema(schema, { io: 'input' });
  return Object.entries(properties).map(([name, property]) => {
    const { description, ...rest } = property as z.core.JSONSchema.BaseSchema;
    return { name, in: 'query', description, schema: rest, example: rest.examples?.[0] };
  });
}

const header = (description: string, type: string) => ({ description, schema: { type } });
const success = (description: string, schema: z.ZodType, type?: string) => ({
  description,
  content: content(schema, type),
});
const tryLater = (description: string) => ({
  ...failure(description),
  headers: { 'retry-after': header('Seconds to wait.', 'integer') },
});

const REFUSALS = {
  429: tryLater('The rate limit is reached.'),
  503: tryLater('The queue is full, the instance is shutting down, or the job store is away.'),
  '4XX': failure('The request was refused.'),
};
const JOB_REFUSALS = { ...REFUSALS, 501: failure('The service has no Redis URL.') };
const NO_JOB = failure('There is no such job for this token.');

const reading = (operationId: string, summary: string, schema: z.ZodType, rest = {}) => ({
  get: { operationId, summary, responses: { 200: success(summary, schema), ...REFUSALS }, ...rest },
});

const OPTIONS = [
  ...queryParameters(querySchema),
  { name: 'cache-control', in: 'header', ...header('no-cache bypasses the result cache.', 'string') },
];
const JOB_ID = { name: 'id', in: 'path', required: true, schema: { type: 'string' } };
/** Swagger UI sends lines as they are only if they are called text. */
const ITEMS = {
  required: true,
  content: { ...textLike(`${JSON.stringify({ id: 1, ...EXAMPLE })}\n`), ...content(itemSchema, NDJSON_TYPE) },
};
const RESULT_LINES = success('A stream of these lines.', resultLineSchema, NDJSON_TYPE);

const PATHS = {
  '/v1/optimize': {
    post: {
      operationId: 'optimize',
      summary: 'Optimize one module',
      description:
        'Send a JSON request, or the code alone with the options in the query. For code sent alone, an answer ' +
        'in a text format is the code alone too, unless the request accepts application/json. ' +
        'One in JSON is the code alone if the request accepts just text/plain. Any body may be compressed with gzip or br.',
      parameters: OPTIONS,
      requestBody: {
        required: true,
        content: {
          ...content(requestSchema, 'application/json', EXAMPLE),
          ...textLike(EXAMPLE.code),
        },
      },
      responses: {
        200: {
          description: 'The optimized code.',
          headers: {
            'gcnopt-build': header('The build that gave the answer, as in /healthz.', 'string'),
            'gcnopt-cache': {
              description: 'Whether the cache gave the answer.',
              schema: { type: 'string', enum: cacheStatusSchema.options },
            },
            'gcnopt-instructions-before': header('As stats.before.instructions.', 'integer'),
            'gcnopt-instructions-after': header('As stats.after.instructions.', 'integer'),
            'gcnopt-warnings': header('The codes of the warnings, if there are any.', 'string'),
          },
          content: { ...content(resultSchema), ...TEXT },
        },
        400: failure('The body is not valid text or JSON, or the request has the wrong shape.'),
        413: failure('The body is too large, or needs too much memory.'),
        422: failure(
          'The code is broken, past a limit or unfit for a resumed llc, or a target or pass does not exist.',
        ),
        504: failure('The deadline passed.'),
        ...REFUSALS,
      },
    },
  },
  '/v1/batch': {
    post: {
      operationId: 'batch',
      summary: 'Optimize a stream of modules',
      description: 'Results are sent while items still arrive. A bad item gets an error line and fails nothing else.',
      parameters: OPTIONS,
      requestBody: ITEMS,
      responses: { 200: RESULT_LINES, ...REFUSALS },
    },
  },
  '/v1/jobs': {
    post: {
      operationId: 'submitJob',
      summary: 'Submit a durable job',
      description: 'Takes the body of a batch. Once accepted, every item ends with exactly one result.',
      parameters: [
        ...OPTIONS,
        { name: 'idempotency-key', in: 'header', ...header('Submissions with one key make one job.', 'string') },
      ],
      requestBody: ITEMS,
      responses: {
        200: success('The job that this idempotency key made before.', jobSchema),
        202: success('The job is stored and queued.', jobSchema),
        409: failure('The idempotency key was used with other items or options.'),
        413: failure('The job is too large.'),
        ...JOB_REFUSALS,
      },
    },
  },
  '/v1/jobs/{id}': {
    parameters: [JOB_ID],
    get: {
      operationId: 'getJob',
      summary: "A job's progress",
      responses: { 200: success('The job.', jobSchema), 404: NO_JOB, ...JOB_REFUSALS },
    },
    delete: {
      operationId: 'cancelJob',
      summary: 'Cancel a job',
      description: 'The results so far stay until the job expires. A job that has ended is left as it is.',
      responses: { 200: success('The job.', jobSchema), 404: NO_JOB, ...JOB_REFUSALS },
    },
  },
  '/v1/jobs/{id}/results': {
    get: {
      operationId: 'getJobResults',
      summary: "Stream a job's results",
      parameters: [JOB_ID, ...queryParameters(resultsQuerySchema)],
      responses: { 200: RESULT_LINES, 404: NO_JOB, ...JOB_REFUSALS },
    },
  },
  '/v1/targets': reading('listTargets', 'The CPUs', targetsSchema),
  '/v1/passes': reading('listPasses', 'The passes', passesSchema),
  '/v1/rules': reading('listRules', 'The rewrite rules', rulesSchema),
  '/healthz': reading('health', 'Whether the process is up', healthSchema, { security: [] }),
  '/readyz': reading('readiness', 'Whether the instance takes work', readinessSchema, { security: [] }),
  '/metrics': {
    get: {
      operationId: 'metrics',
      summary: 'Prometheus metrics',
      responses: { 200: { description: "In Prometheus's text format.", content: TEXT }, ...REFUSALS },
    },
  },
};

export function openApiDocument() {
  const { schemas } = z.toJSONSchema(z.globalRegistry, { uri: referenceTo, io: 'input' });
  const components = Object.entries(schemas).map(
    ([id, { $schema: _dialect, $id: _uri, id: _id, ...schema }]) => [id, schema] as const,
  );
  return {
    openapi: '3.1.0',
    info: {
      title: 'gcnopt',
      version: VERSION,
      description: 'Optimizes the machine code that LLVM writes for AMD GCN and RDNA GPUs.',
    },
    servers: [{ url: '/' }],
    security: [{}, { token: [] }],
    paths: PATHS,
    components: {
      securitySchemes: {
        token: { type: 'http', scheme: 'bearer', description: 'Needed when the service has tokens.' },
      },
      schemas: Object.fromEntries(components.sort(([a], [b]) => a.localeCompare(b, 'en'))),
    },
  };
}
