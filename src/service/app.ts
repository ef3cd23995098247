/** Builds the HTTP service. Listening is the caller's business. */
import { availableParallelism } from 'node:os';
import swagger from '@fastify/swagger';
import swaggerUi from '@fastify/swagger-ui';
import Fastify, { type FastifyError, type FastifyInstance, type FastifyReply } from 'fastify';
import { type Logger, pino } from 'pino';
import { stringify } from 'yaml';
import { quote } from '../errors.js';
import { listPasses, listRules, listTargets } from '../optimizer/catalog.js';
import { VERSION } from '../version.js';
import { openApiDocument } from './openapi.js';
import { page } from './page.js';
import { Pool } from './pool.js';
import { PROBLEM_TYPE, type Problem, problem } from './problem.js';

export interface ServiceOptions {
  readonly workers?: number | undefined;
  readonly maxBodyBytes?: number | undefined;
  readonly logger?: Logger | undefined;
}

const MAX_BODY_BYTES = 64 * 1024 * 1024;

const refuse = (reply: FastifyReply, body: Problem): FastifyReply =>
  reply.code(body.status).type(PROBLEM_TYPE).send(body);

export async function buildApp(options: ServiceOptions = {}): Promise<FastifyInstance> {
  const {
    workers = availableParallelism(),
    maxBodyBytes = MAX_BODY_BYTES,
    logger = pino({ enabled: false }),
  } = options;
  const app = Fastify({
    loggerInstance: logger as FastifyInstance['log'],
    bodyLimit: maxBodyBytes,
    frameworkErrors: (error, _, reply) => refuse(reply, problem(400, 'bad-request', error.message)),
  });
  const pool = new Pool(workers);
  app.addHook('onClose', () => pool.close());

  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', { parseAs: 'buffer' }, (_, body, done) => done(null, body));
  app.setNotFoundHandler(({ method, url }, reply) =>
    refuse(reply, problem(404, 'not-found', `There is no route ${method} ${quote(url)}. /docs lists the routes.`)),
  );
  app.setErrorHandler((error: FastifyError, request, reply) => {
    const status = error.statusCode ?? 500;
    if (status === 413)
      return refuse(reply, problem(status, 'too-large', `The body is larger than ${maxBodyBytes} bytes.`));
    if (status < 500) return refuse(reply, problem(status, 'bad-request', error.message));
    request.log.error(error);
    return refuse(
      reply,
      problem(500, 'internal-error', `The service failed. Its log has the cause under request ${request.id}.`),
    );
  });

  app.post('/v1/optimize', async ({ body, query, headers }, reply) => {
    const answer = await pool.run({
      body: body instanceof Uint8Array ? body : new Uint8Array(),
      query: { ...(query as object) },
      isJson: /json/i.test(headers['content-type'] ?? ''),
      wantsJson: /json/i.test(headers.accept ?? ''),
    });
    return reply.code(answer.status).headers(answer.headers).send(Buffer.from(answer.body.buffer));
  });
  app.get('/v1/targets', listTargets);
  app.get('/v1/passes', listPasses);
  app.get('/v1/rules', listRules);
  app.get('/healthz', { logLevel: 'warn' }, () => ({ status: 'ok', version: VERSION }));

  const document = openApiDocument();
  app.get('/openapi.json', () => document);
  app.get('/openapi.yaml', (_, reply) =>
    reply.type('application/yaml').send(stringify(document, { aliasDuplicateObjects: false })),
  );
  await app.register(page);
  await app.register(swagger, { mode: 'static', specification: { document: document as never } });
  await app.register(swaggerUi, { routePrefix: '/docs', staticCSP: true, theme: { title: 'gcnopt API' } });
  return app;
}
