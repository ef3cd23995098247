/** One log line and one latency sample for each request. Neither holds a header, a URL or a part of a body. */
import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { FastifyInstance } from 'fastify';
import type { Metrics } from './metrics.js';

declare module 'fastify' {
  interface FastifyReply {
    problemCode: string | undefined;
  }
}

/** nginx's status for a client that hung up. */
export const HUNG_UP = 499;
const PROBES = ['/healthz', '/readyz', '/metrics'];

/** A caller's own id is kept if it is a plain word. */
export function requestIdOf({ headers }: IncomingMessage): string {
  const given = headers['x-request-id'];
  return typeof given === 'string' && /^[\w.:-]{1,128}$/.test(given) ? given : randomUUID();
}

export function observeRequests(app: FastifyInstance, metrics: Metrics): void {
  app.decorateReply('problemCode', undefined);
  app.addHook('onRequest', (request, reply, done) => {
    const stopTimer = metrics.latency.startTimer();
    reply.header('x-request-id', request.id);
    reply.raw.once('close', () => {
      const status = reply.raw.writableEnded ? reply.raw.statusCode : HUNG_UP;
      const labels = { method: request.method, route: request.routeOptions.url ?? 'unknown', status };
      const ms = Math.round(stopTimer(labels) * 1e4) / 10;
      const code = status === HUNG_UP ? undefined : reply.problemCode;
      if (code) metrics.problems.inc({ code });
      const level = PROBES.includes(labels.route) ? 'debug' : 'info';
      request.log[level]({ ...labels, ms, code, cache: reply.getHeader('gcnopt-cache') }, 'request');
    });
    done();
  });
}
