import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { readItems } from '../item-reader.js';
import type { JobStore } from '../jobs/store.js';
import { Refusal, refusal, tooLarge } from '../problem.js';
import { readQuery, resultsQuerySchema } from '../query.js';
import { chunksOf } from './body.js';
import { type Context, endOf, longestSilenceMs, orderOf } from './context.js';
import { LineWriter } from './line-writer.js';

type JobRequest = FastifyRequest<{ Params: { id: string } }>;

const POLL_MS = 100;

function storeOf({ jobs }: Context): JobStore {
  if (jobs) return jobs;
  const remedy = 'Start the service with GCNOPT_REDIS_URL or --redis-url, and run gcnopt worker with the same URL.';
  throw refusal(501, 'jobs-disabled', `Jobs need Redis or Valkey. ${remedy} POST /v1/batch needs neither.`);
}

async function submit(context: Context, request: FastifyRequest, reply: FastifyReply): Promise<FastifyReply> {
  const { limits, admission } = context;
  const store = storeOf(context);
  const ended = endOf(reply);
  const { query, owner, bypassesCache } = orderOf(request, ended);
  const claim = admission.claimUntil(ended);
  const digest = createHash('sha256').update(JSON.stringify(query));
  async function* measuredChunks(): AsyncGenerator<Buffer> {
    let size = 0;
    for await (const chunk of chunksOf(request.raw, ended)) {
      size += chunk.length;
      if (size > limits.maxJobSize) throw tooLarge('job', limits.maxJobSize);
      digest.update(chunk);
      yield chunk;
    }
  }

  const upload = store.beginUpload(longestSilenceMs(limits));
  try {
    for await (const item of readItems(measuredChunks(), limits.maxBody, claim)) {
      if (upload.items === limits.maxJobItems)
        throw refusal(413, 'too-large', `The job has more than ${limits.maxJobItems} items.`);
      // A passing lack of room must not become an item's lasting result.
      if (item.refused?.code === 'overloaded') throw new Refusal(item.refused);
      await upload.add(item);
      claim.adjust(-item.bytes.length);
    }
    if (upload.items === 0) throw refusal(400, 'invalid-request', 'The job has no items. Send one JSON item a line.');
    const key = request.headers['idempotency-key'] as string | undefined;
    const terms = { query, owner, bypassesCache, key, digest: digest.digest('hex'), ttlSeconds: limits.jobTtl };
    const { job, isNew } = await store.accept(upload, terms);
    request.log.info({ job: job.id, items: job.items, isNew }, 'job accepted');
    return reply
      .code(isNew ? 202 : 200)
      .header('location', `/v1/jobs/${job.id}`)
      .send(job);
  } finally {
    upload.discard();
  }
}

async function streamResults(context: Context, request: JobRequest, reply: FastifyReply): Promise<void> {
  const store = storeOf(context);
  const { after = 0, follow = true } = readQuery(resultsQuerySchema, request.query);
  const { id } = request.params;
  const ended = endOf(reply);
  const claim = context.admission.claimUntil(ended);
  const writer = new LineWriter(reply, claim, ended, 0);
  await writer.summarize(async () => {
    for (let sent = 0; ; ) {
      const job = await store.find(id, request.owner);
      writer.begin();
      for (; sent < job.succeeded + job.failed; sent++) {
        const { stats, size } = await store.resultNote(id, sent);
        if (sent < after) writer.totals.add(stats);
        else {
          await claim.takeWhenFree(size, 0);
          const bytes = await store.resultBytes(id, sent).finally(() => claim.adjust(-size));
          await writer.write({ pieces: [bytes], stats });
        }
      }
      if (job.error) throw new Refusal(job.error);
      if (job.state !== 'running' || !follow) return job.state === 'done';
      await sleep(POLL_MS);
      ended.throwIfAborted();
      context.closing.throwIfAborted();
      // Waiting for the workers is no silence of the client's.
      reply.raw.setTimeout(longestSilenceMs(context.limits));
    }
  });
}

export function jobRoutes(scope: FastifyInstance, context: Context): void {
  scope.post('/v1/jobs', (request, reply) => submit(context, request, reply));
  scope.get('/v1/jobs/:id', ({ params, owner }: JobRequest) => storeOf(context).find(params.id, owner));
  scope.delete('/v1/jobs/:id', ({ params, owner }: JobRequest) => storeOf(context).cancel(params.id, owner));
  scope.get('/v1/jobs/:id/results', { exposeHeadRoute: false }, (request: JobRequest, reply) =>
    streamResults(context, request, reply),
  );
}
