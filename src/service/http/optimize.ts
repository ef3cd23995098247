import type { OutgoingHttpHeaders } from 'node:http';
import type { FastifyInstance } from 'fastify';
import { buildId } from '../../support/version.js';
import type { Delivery } from '../dispatcher.js';
import { refusal } from '../problem.js';
import { release } from '../threads/memory.js';
import { readBody } from './body.js';
import { type Context, endOf, orderOf } from './context.js';

const headersOf = ({ answer: { length, contentType, stats, warnings }, cache }: Delivery) => ({
  'content-type': contentType,
  'content-length': length,
  'gcnopt-build': buildId(),
  'gcnopt-cache': cache,
  'gcnopt-instructions-before': stats.before.instructions,
  'gcnopt-instructions-after': stats.after.instructions,
  ...(warnings.length > 0 && { 'gcnopt-warnings': warnings.join(', ') }),
});

export function optimizeRoute(scope: FastifyInstance, { limits, dispatcher, admission }: Context): void {
  const slowBody = refusal(408, 'deadline-exceeded', `The body took more than ${limits.deadline} s to arrive.`);

  scope.post('/v1/optimize', async (request, reply) => {
    const { raw, headers } = request;
    const ended = endOf(reply);
    const stop = new AbortController();
    const deadline = setTimeout(
      () => stop.abort(raw.complete ? dispatcher.pastDeadline : slowBody),
      1000 * limits.deadline,
    );
    ended.addEventListener('abort', () => {
      clearTimeout(deadline);
      stop.abort(ended.reason);
    });
    const order = orderOf(request, stop.signal);
    admission.requirePlace();
    const claim = admission.claimUntil(ended);
    const body = await readBody(raw, limits.maxBody, claim, stop.signal);
    const received = body.length;
    const envelope = {
      kind: 'body',
      contentType: headers['content-type'] ?? '',
      accept: headers.accept ?? '',
    } as const;
    admission.requirePlace();
    const outcome = await claim.during(dispatcher.optimize(body, envelope, order));
    const { pieces, length } = outcome.answer;
    claim.adjust(length - received);
    // Sent as they are, the pieces are never joined.
    reply.headers(headersOf(outcome)).hijack();
    reply.raw.writeHead(200, reply.getHeaders() as OutgoingHttpHeaders);
    for (const piece of pieces) reply.raw.write(piece);
    reply.raw.end(() => outcome.cache === 'bypass' && release(pieces));
  });
}
