/** Builds the HTTP service. Listening is the caller's business. */
import { availableParallelism } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import Fastify, { type FastifyInstance, LogController } from 'fastify';
import { type Logger, pino } from 'pino';
import { listPasses, listRules, listTargets } from '../../optimizer/catalog.js';
import { buildId, VERSION } from '../../support/version.js';
import { Dispatcher } from '../dispatcher.js';
import { type Limits, limitsOf } from '../limits.js';
import { parseQuery } from '../query.js';
import { Admission } from '../threads/admission.js';
import { guardAccess } from './access.js';
import { batchRoute } from './batch.js';
import { type Context, longestSilenceMs } from './context.js';
import { refuseBrokenHttp, refuseUnknownRoute, sendProblem } from './errors.js';
import { jobRoutes } from './jobs.js';
import { Metrics } from './metrics.js';
import { observeRequests, requestIdOf } from './observe.js';
import { optimizeRoute } from './optimize.js';
import { closeGracefully } from './shutdown.js';

export interface ServiceOptions extends Partial<Limits> {
  readonly workers?: number | undefined;
  readonly tokens?: readonly string[] | undefined;
  readonly redisUrl?: string | undefined;
  /** False leaves out the page and the documentation, for a quicker start. */
  readonly hasPages?: boolean;
  readonly logger?: Logger | undefined;
}

/** Orchestrators give a probe one second by default. */
const PROBE_MS = 800;

const noCompiler = () => (): never => {
  throw new Error('Routes validate with zod, and take no schema.');
};

function createServer(limits: Limits, logger: Logger): FastifyInstance {
  const app = Fastify({
    loggerInstance: logger as FastifyInstance['log'],
    logController: new LogController({ disableRequestLogging: true }),
    genReqId: requestIdOf,
    connectionTimeout: longestSilenceMs(limits),
    return503OnClosing: false,
    routerOptions: { querystringParser: parseQuery },
    // No route has a schema. Fastify would load compilers for them all the same, in a fifth of the start-up time.
    schemaController: { compilersFactory: { buildValidator: noCompiler, buildSerializer: noCompiler } },
    frameworkErrors: sendProblem,
    clientErrorHandler: refuseBrokenHttp,
  });
  // The routes read their bodies themselves, whatever the content type.
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', (_request, _body, done) => done(null));
  app.setNotFoundHandler(refuseUnknownRoute);
  app.setErrorHandler(sendProblem);
  return app;
}

function probeRoutes(app: FastifyInstance, { jobs }: Context): void {
  app.get('/healthz', () => ({ status: 'ok', version: VERSION, build: buildId() }));
  // Redis being down stops only the jobs, so it must not take every instance out of service.
  app.get('/readyz', async () => {
    const obstacle = await Promise.race([jobs?.obstacle(), sleep(PROBE_MS, 'silence', { ref: false })]);
    return { status: 'ready', jobs: jobs ? (obstacle ? 'down' : 'up') : 'off' };
  });
}

export async function buildApp(options: ServiceOptions = {}): Promise<FastifyInstance> {
  const { workers = availableParallelism(), tokens = [], redisUrl, logger = pino({ enabled: false }) } = options;
  const limits = limitsOf(options);
  const app = createServer(limits, logger);
  const dispatcher = new Dispatcher(workers, limits);
  const admission = new Admission(workers + limits.maxQueue, limits.maxInFlight);
  const jobs = redisUrl ? new (await import('../jobs/store.js')).JobStore(redisUrl, logger) : undefined;
  app.addHook('onClose', () => Promise.all([dispatcher.pool.close(), jobs?.close()]));
  const metrics = new Metrics(dispatcher, admission, jobs);
  observeRequests(app, metrics);
  const context = { limits, dispatcher, admission, jobs, closing: closeGracefully(app, limits.shutdownGrace) };

  probeRoutes(app, context);
  if (options.hasPages ?? true) {
    await app.register((await import('./page.js')).page);
    await app.register((await import('./docs.js')).docs);
  }
  await app.register(async (guarded) => {
    await guardAccess(guarded, tokens, limits.rateLimit);
    optimizeRoute(guarded, context);
    batchRoute(guarded, context);
    jobRoutes(guarded, context);
    guarded.get('/v1/targets', listTargets);
    guarded.get('/v1/passes', listPasses);
    guarded.get('/v1/rules', listRules);
    guarded.get('/metrics', (_, reply) => {
      reply.type(metrics.registry.contentType);
      return metrics.registry.metrics();
    });
  });
  await jobs?.firstConnection();
  return app;
}
