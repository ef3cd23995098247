/** What the routes share. */
import { setMaxListeners } from 'node:events';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Dispatcher, Order } from '../dispatcher.js';
import type { JobStore } from '../jobs/store.js';
import type { Limits } from '../limits.js';
import { refusal } from '../problem.js';
import { querySchema, readQuery } from '../query.js';
import type { Admission } from '../threads/admission.js';
import { HUNG_UP } from './observe.js';

export interface Context {
  readonly limits: Limits;
  readonly dispatcher: Dispatcher;
  readonly admission: Admission;
  readonly jobs: JobStore | undefined;
  readonly closing: AbortSignal;
}

/** A request may be quiet for a deadline in the queue and another on a thread; past that its client has stalled. */
export const longestSilenceMs = ({ deadline }: Limits): number => 1000 * Math.max(60, 2 * deadline);

const ENDED = refusal(HUNG_UP, 'bad-request', 'The connection has closed.');

/** Fires when the answer has been sent, or the client has hung up. */
export function endOf({ raw }: FastifyReply): AbortSignal {
  if (raw.destroyed) throw ENDED;
  const ended = new AbortController();
  // A batch has a listener for each item in flight.
  setMaxListeners(0, ended.signal);
  raw.once('close', () => ended.abort(ENDED));
  return ended.signal;
}

export const orderOf = ({ query, owner, headers }: FastifyRequest, signal: AbortSignal): Order => ({
  query: readQuery(querySchema, query),
  owner,
  bypassesCache: /\bno-(cache|store)\b/i.test(headers['cache-control'] ?? ''),
  signal,
});
