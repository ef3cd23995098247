/** Who may call, and how often. */
import { createHash, timingSafeEqual } from 'node:crypto';
import rateLimit from '@fastify/rate-limit';
import type { FastifyInstance } from 'fastify';
import { refusal } from '../problem.js';

declare module 'fastify' {
  interface FastifyRequest {
    /** Stands for the caller's token in logs and stored records; empty for a caller without a valid one. */
    owner: string;
  }
}

const digestOf = (token: string): Buffer => createHash('sha256').update(token).digest();

/** Digests have one length, and all are compared, so the time tells nothing about any token. */
function ownerOf(authorization: string, digests: readonly Buffer[]): string {
  const token = /^Bearer +(\S+)$/i.exec(authorization)?.[1];
  if (!token) return '';
  const offered = digestOf(token);
  const [match] = digests.filter((digest) => timingSafeEqual(digest, offered));
  return match?.toString('hex', 0, 16) ?? '';
}

/** Guards the routes of one scope. Without tokens, anyone may call. */
export async function guardAccess(scope: FastifyInstance, tokens: readonly string[], perMinute: number): Promise<void> {
  const digests = tokens.map(digestOf);
  await scope.register(rateLimit, { global: false });
  // Callers without a valid token are counted too, by address.
  const count = scope.createRateLimit({ max: perMinute, timeWindow: 60_000, keyGenerator: (by) => by.owner || by.ip });

  scope.decorateRequest('owner', '');
  scope.addHook('onRequest', async (request) => {
    if (digests.length > 0) request.owner = ownerOf(request.headers.authorization ?? '', digests);
    const usage = perMinute > 0 ? await count(request) : undefined;
    if (usage && !usage.isAllowed && usage.isExceeded) {
      const headers = { 'retry-after': String(Math.max(1, usage.ttlInSeconds)) };
      throw refusal(429, 'rate-limited', `The limit is ${perMinute} requests a minute.`, headers);
    }
    if (digests.length > 0 && !request.owner) {
      const detail = 'Send a valid token as "authorization: Bearer TOKEN". The gcnopt commands read GCNOPT_TOKEN.';
      throw refusal(401, 'unauthorized', detail, { 'www-authenticate': 'Bearer' });
    }
  });
}
