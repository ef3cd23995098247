import type { FastifyInstance } from 'fastify';
import { tryLater } from '../problem.js';

const SWEEP_MS = 50;

/** Makes `app.close()` refuse new work and finish the work in flight. The signal fires when it begins. */
export function closeGracefully(app: FastifyInstance, graceSeconds: number): AbortSignal {
  const closing = new AbortController();
  app.addHook('onRequest', ({ routeOptions }, reply, done) => {
    if (!closing.signal.aborted || routeOptions.url === '/healthz') return done();
    reply.header('connection', 'close');
    done(closing.signal.reason);
  });
  app.addHook('preClose', (done) => {
    closing.abort(tryLater('shutting-down', 'This instance is shutting down.'));
    // Node closes only the connections that are idle now; the others would be kept alive after their answer.
    const sweep = setInterval(() => app.server.closeIdleConnections(), SWEEP_MS).unref();
    const cutOff = setTimeout(() => app.server.closeAllConnections(), 1000 * graceSeconds).unref();
    app.server.once('close', () => [sweep, cutOff].forEach(clearTimeout));
    done();
  });
  return closing.signal;
}
