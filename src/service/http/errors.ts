/** Answers every failure, from a route's or Fastify's down to the HTTP parser's, with a problem document. */
import type { Socket } from 'node:net';
import type { FastifyError, FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { quote } from '../../support/errors.js';
import { PROBLEM_TYPE, problem, problemFor, Refusal, refusal } from '../problem.js';

/** How long the rest of a refused body is read and thrown away, so that its sender gets to see the answer. */
const LINGER_MS = 30_000;

export function sendProblem(error: FastifyError | Refusal, request: FastifyRequest, reply: FastifyReply): FastifyReply {
  const { statusCode = 500 } = error as FastifyError;
  const body = statusCode < 500 ? problem(statusCode, 'bad-request', error.message) : problemFor(error, request.log);
  if (error instanceof Refusal) reply.headers(error.headers);
  if (body.status === 503) reply.header('retry-after', '1');
  if (!request.raw.complete) {
    const { raw } = request;
    // Closing under a client that is still sending would give it a reset in place of the answer.
    if (!reply.hasHeader('connection')) reply.header('connection', 'keep-alive');
    const cutOff = setTimeout(() => raw.complete || raw.destroy(), LINGER_MS).unref();
    raw.once('close', () => clearTimeout(cutOff));
  }
  reply.problemCode = body.code;
  return reply.code(body.status).type(PROBLEM_TYPE).send(body);
}

export function refuseUnknownRoute(this: FastifyInstance, { method, url }: FastifyRequest): never {
  const [path = ''] = url.split('?');
  const allow = ['GET', 'POST', 'DELETE'].filter((each) => this.findRoute({ method: each, url: path })).join(', ');
  if (allow) throw refusal(405, 'method-not-allowed', `${quote(path)} takes ${allow}, not ${method}.`, { allow });
  throw refusal(404, 'not-found', `There is no route ${method} ${quote(path)}. /docs lists the routes.`);
}

const PARSER_STATUSES: Record<string, number> = { HPE_HEADER_OVERFLOW: 431, ERR_HTTP_REQUEST_TIMEOUT: 408 };

export function refuseBrokenHttp(error: Error & { code: string }, socket: Socket): void {
  // Once an answer has begun on this connection, another would only garble it.
  if (socket.writable && socket.bytesWritten === 0) {
    const body = problem(PARSER_STATUSES[error.code] ?? 400, 'bad-request', `The HTTP is broken: ${error.message}.`);
    const head = `HTTP/1.1 ${body.status} ${body.title}\r\ncontent-type: ${PROBLEM_TYPE}\r\nconnection: close`;
    socket.write(`${head}\r\n\r\n${JSON.stringify(body)}`);
  }
  socket.destroy();
}
