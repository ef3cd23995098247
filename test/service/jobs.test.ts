import { Redis } from 'ioredis';
import t from 'tap';
import { jobSchema, resultLineSchema } from '../../dist/service/contract.js';
import { freePort, startRedis, startWorker, until } from '../helpers/daemons.js';
import { bearer, call, isProblem, optimized, serviceFor } from '../helpers/http.js';
import { needs } from '../helpers/programs.js';
import { chain, endless, toNdjson } from '../helpers/workloads.js';

const itemsFor = (...ids) => toNdjson(ids.map((id) => ({ id, code: chain(`f${id}`) })));

t.test('jobs', needs('redis-server'), async (t) => {
  const server = await startRedis(t.testdir(), await freePort());
  const redis = new Redis(server.url);
  const limits = ['--max-job-items', '5', '--max-job-size', '40MiB', '--max-body', '30MiB'];
  const api = await serviceFor(t, ['--tokens', 'ours,theirs', ...limits], { GCNOPT_REDIS_URL: server.url });
  const jobsUp = (url) => until(async () => (await call(`${url}/readyz`)).json.jobs === 'up');
  await jobsUp(api.url);
  let worker = null;
  t.teardown(() => {
    redis.disconnect();
    return Promise.all([worker?.stop(), server.stop()]);
  });
  const submit = (body, headers = {}, token = 'ours') =>
    call(`${api.url}/v1/jobs?target=gfx900`, body, bearer(token, headers));
  const read = (path, token = 'ours', method = 'GET') =>
    call(`${api.url}/v1/jobs/${path}`, undefined, { ...bearer(token), method });

  await t.test('wait for a worker, and then give their results', async (t) => {
    const body =
      itemsFor('a', 'b') +
      toNdjson([
        { id: 'bad', code: '?' },
        { id: 'huge', code: ' '.repeat(32e6) },
      ]);
    const { status, headers, json: job } = await submit(body);
    t.same([status, headers.location], [202, `/v1/jobs/${job.id}`]);
    t.has(jobSchema.parse((await read(job.id)).json), { state: 'running', items: 4, succeeded: 0, failed: 0 });
    t.has((await read(`${job.id}/results?follow=false`)).lines, [{ type: 'summary', complete: false }]);
    t.match((await call(`${api.url}/metrics`, undefined, bearer('ours'))).text, 'gcnopt_job_queue_depth 4');
    t.equal(await redis.ttl(`gcnopt:job:${job.id}:items`), -1, 'accepted items do not expire');

    const following = read(`${job.id}/results`);
    worker = await startWorker(server.url);
    const { lines } = await following;
    t.has(
      lines.map((line) => resultLineSchema.parse(line)),
      [
        { id: 'a', result: { code: optimized(chain('fa')) } },
        { id: 'b', result: { code: optimized(chain('fb')) } },
        { id: 'bad', error: { status: 422, line: 1 } },
        { id: 'huge', error: { status: 413 } },
        { type: 'summary', complete: true, succeeded: 2, failed: 2, stats: { functions: 2 } },
      ],
    );
    t.same((await read(`${job.id}/results?after=3`)).lines, lines.slice(3), 'a stream can be resumed');
    t.match((await read(job.id)).json, { state: 'done', succeeded: 2, failed: 2, expiresAt: String });
    t.equal((await read(job.id, 'ours', 'DELETE')).json.state, 'done', 'cancelling comes too late');
  });

  await t.test('one idempotency key makes one job', async (t) => {
    const key = { 'idempotency-key': 'build 7' };
    const answers = await Promise.all([1, 2, 3].map(() => submit(itemsFor(1, 2), key)));
    t.same(answers.map(({ status }) => status).sort(), [200, 200, 202]);
    const ids = [...new Set(answers.map(({ json }) => json.id))];
    t.equal(ids.length, 1);
    t.equal((await read(`${ids[0]}/results`)).lines.length, 3);
    t.has((await submit(itemsFor(1, 2), key)).json, { id: ids[0], state: 'done' }, 'also after it has ended');
    isProblem(t, await submit(itemsFor(1, 3), key), { status: 409, code: 'idempotency-conflict' });
    t.equal((await submit(itemsFor(1, 2), key, 'theirs')).status, 202, "another token's key is its own");
    t.not((await submit(itemsFor(1, 2))).json.id, (await submit(itemsFor(1, 2))).json.id, 'without a key, two');
  });

  await t.test("one token cannot read or cancel another's job", async (t) => {
    const { id } = (await submit(itemsFor(1))).json;
    const missing = { status: 404, code: 'not-found' };
    isProblem(t, await read(id, 'theirs'), missing);
    isProblem(t, await read(`${id}/results`, 'theirs'), missing);
    isProblem(t, await read(id, 'theirs', 'DELETE'), missing);
    isProblem(t, await read(`${id}:items`), missing);
    t.ok((await read(`${id}/results`)).lines.at(-1).complete);
  });

  await t.test('cancelling stops the item that runs, and keeps the results so far', async (t) => {
    const { id } = (await submit(itemsFor(1) + toNdjson([endless()]) + itemsFor(3))).json;
    await worker.saying(new RegExp(`${id}","line":2.*item started`));
    t.has((await read(id, 'ours', 'DELETE')).json, { state: 'cancelled', succeeded: 1 });
    await worker.saying(new RegExp(`${id}.*no longer wanted`));
    const next = (await submit(itemsFor(4))).json;
    t.has((await read(`${next.id}/results`)).lines[0], { id: 4, type: 'result' });
    t.has((await read(`${id}/results`)).lines, [{ id: 1 }, { type: 'summary', complete: false, succeeded: 1 }]);
  });

  await t.test('a job that is refused leaves nothing behind', async (t) => {
    isProblem(t, await submit(itemsFor(1, 2, 3, 4, 5, 6)), { status: 413, detail: /more than 5 items/ }, 'items');
    isProblem(t, await submit(`${'x'.repeat(22e6)}\n`.repeat(2)), { status: 413, detail: /job.*40 MiB/ }, 'size');
    isProblem(t, await submit('\n'), { status: 400, detail: /no items/ }, 'empty');
    await until(async () => (await redis.keys('gcnopt:upload:*')).length === 0);
  });

  await t.test('records carry a format version', async (t) => {
    const { id } = (await submit(itemsFor(1))).json;
    t.equal(await redis.hget(`gcnopt:job:${id}`, 'format'), '1');
    await redis.hset(`gcnopt:job:${id}`, 'format', '2');
    isProblem(t, await read(id), { status: 409, code: 'unsupported-job-format' });
  });

  await t.test('results expire', async (t) => {
    const { url } = await serviceFor(t, ['--redis-url', server.url, '--job-ttl', '1']);
    await jobsUp(url);
    const { id } = (await call(`${url}/v1/jobs?target=gfx900`, itemsFor(1))).json;
    await until(async () => (await call(`${url}/v1/jobs/${id}`)).status === 404);
    await worker.saying(new RegExp(`${id}.*succeeded`));
    await t.resolves(until(async () => (await redis.keys(`*${id}*`)).length === 0));
  });
});
