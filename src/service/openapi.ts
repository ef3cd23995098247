/** The OpenAPI document and the JSON schemas, generated from the zod schemas that the service validates with. */
import { z } from 'zod';
import { passesSchema, rulesSchema, targetsSchema } from '../optimizer/catalog.js';
import { requestSchema, resultSchema } from '../optimizer/contract.js';
import { VERSION } from '../version.js';
import { PROBLEM_TYPE, problemSchema } from './problem.js';
import { querySchema } from './query.js';

const healthSchema = z.object({ status: z.literal('ok'), version: z.string() }).meta({ id: 'Health' });

const referenceTo = (id: string | undefined): string => `#/components/schemas/${id}`;
const content = (schema: z.ZodType, type = 'application/json') => ({
  [type]: { schema: { $ref: referenceTo(schema.meta()?.id) } },
});
const failure = (description: string) => ({ description, content: content(problemSchema, PROBLEM_TYPE) });
const TEXT = { 'text/plain': { schema: { type: 'string' } } };

function queryParameters(schema: z.ZodObject): object[] {
  const { properties = {} } = z.toJSONSchema(schema, { io: 'input' });
  return Object.entries(properties).map(([name, property]) => {
    const { description, ...rest } = property as z.core.JSONSchema.BaseSchema;
    return { name, in: 'query', description, schema: rest };
  });
}

const reading = (operationId: string, summary: string, schema: z.ZodType) => ({
  get: {
    operationId,
    summary,
    responses: { 200: { description: summary, content: content(schema) }, '4XX': failure('The request was refused.') },
  },
});

const header = (description: string, type: string) => ({ description, schema: { type } });

const PATHS = {
  '/v1/optimize': {
    post: {
      operationId: 'optimize',
      summary: 'Optimize one module',
      description:
        'Send a JSON request, or the code alone with the options in the query. Code sent alone comes back alone, ' +
        'unless the request accepts application/json.',
      parameters: queryParameters(querySchema),
      requestBody: { required: true, content: { ...content(requestSchema), ...TEXT } },
      responses: {
        200: {
          description: 'The optimized code.',
          headers: {
            'gcnopt-instructions-before': header('As stats.before.instructions.', 'integer'),
            'gcnopt-instructions-after': header('As stats.after.instructions.', 'integer'),
            'gcnopt-warnings': header('The codes of the warnings, if there are any.', 'string'),
          },
          content: { ...content(resultSchema), ...TEXT },
        },
        400: failure('The body is not valid text or JSON, or the request has the wrong shape.'),
        413: failure('The body is too large.'),
        422: failure('The code is broken, or a target or pass does not exist.'),
      },
    },
  },
  '/v1/targets': reading('listTargets', 'The CPUs', targetsSchema),
  '/v1/passes': reading('listPasses', 'The passes', passesSchema),
  '/v1/rules': reading('listRules', 'The rewrite rules', rulesSchema),
  '/healthz': reading('health', 'Whether the process is up', healthSchema),
};

export function openApiDocument(): object {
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
    security: [],
    paths: PATHS,
    components: { schemas: Object.fromEntries(components.sort(([a], [b]) => a.localeCompare(b, 'en'))) },
  };
}
