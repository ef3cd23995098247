/** Processes die in the middle of a job, and every accepted item must still end with exactly one result. */
import { Queue } from 'bullmq';
import { Redis } from 'ioredis';
import t from 'tap';
import { keysOf, runScript } from '../../dist/service/jobs/records.js';
import { freePort, startRedis, startService, startWorker, until } from '../helpers/daemons.js';
import { call, isProblem, optimized } from '../helpers/http.js';
import { needs } from '../helpers/programs.js';
import { chain, toNdjson } from '../helpers/workloads.js';

const WITH_REDIS = needs('redis-server');
const ITEMS = Array.from({ length: 12 }, (_, id) => ({ id, code: chain(`f${id}`) }));
const EXPECTED = new Map(ITEMS.map(({ code }) => [code, optimized(code)]));

/** Redis, an API and workers, all of which end with the test. */
async function farmFor(t) {
  const [folder, port] = [t.testdir(), await freePort()];
  const daemons = [];
  const kept = (daemon) => daemons[daemons.push(daemon) - 1];
  t.teardown(() => Promise.all(daemons.map((daemon) => daemon.stop())));
  const farm = {
    async startRedis() {
      farm.redis = kept(await startRedis(folder, port));
    },
    async startApi() {
      farm.api = kept(await startService(['--redis-url', farm.redis.url]));
    },
    startWorker: async (flags = [], freezeAt = undefined) =>
      kept(await startWorker(farm.redis.url, ['--stall-timeout', '1', ...flags], freezeAt)),
    /** The worker has begun the item on this line, and not ended it. */
    workerFrozenAt: (line, flags = []) => farm.startWorker(flags, new RegExp(`"line":${line},.*item started`)),
    submit: async (items) => (await call(`${farm.api.url}/v1/jobs?target=gfx900`, toNdjson(items))).json.id,
    read: (path) => call(`${farm.api.url}/v1/jobs/${path}`),
    cancel: (id) => call(`${farm.api.url}/v1/jobs/${id}`, undefined, { method: 'DELETE' }),
    /** Runs commands on a connection of their own. */
    async withRedis(work) {
      const redis = new Redis(farm.redis.url);
      return work(redis).finally(() => redis.disconnect());
    },
    limitRedis: (bytes) => farm.withRedis((redis) => redis.config('SET', 'maxmemory', bytes)),
    jobsAre: (state) => until(async () => (await call(`${farm.api.url}/readyz`)).json.jobs === state),
  };
  await farm.startRedis();
  await farm.startApi();
  await farm.jobsAre('up');
  return farm;
}

async function hasEachResultOnce(t, farm, id, items) {
  const { lines } = await farm.read(`${id}/results`);
  const results = lines.filter(({ type }) => type === 'result').sort((a, b) => a.id - b.id);
  t.same(
    results.map((line) => line.id),
    items.map((item) => item.id),
    'one result for each item',
  );
  t.ok(
    results.every(({ result }, index) => result.code === EXPECTED.get(items[index].code)),
    'and the right one',
  );
  t.has(lines.at(-1), { complete: true, succeeded: items.length });
  return lines;
}

t.test('a worker is killed', WITH_REDIS, async (t) => {
  const farm = await farmFor(t);
  const id = await farm.submit(ITEMS);
  const doomed = await farm.workerFrozenAt(4);
  await doomed.stop('SIGKILL');
  t.equal((await farm.read(id)).json.state, 'running');
  await farm.startWorker();
  await hasEachResultOnce(t, farm, id, ITEMS);
});

t.test('a worker that was given up for dead comes back with its result', WITH_REDIS, async (t) => {
  const farm = await farmFor(t);
  const items = ITEMS.slice(0, 1);
  const id = await farm.submit(items);
  const sleeper = await farm.workerFrozenAt(1);
  await farm.startWorker();
  await until(async () => (await farm.read(id)).json.state === 'done');
  sleeper.thaw();
  await sleeper.saying(/item ended|item stopped/);
  await hasEachResultOnce(t, farm, id, items);
});

t.test('the API is killed and started again', WITH_REDIS, async (t) => {
  const farm = await farmFor(t);
  const id = await farm.submit(ITEMS);
  await farm.api.stop('SIGKILL');
  await farm.startWorker();
  await farm.startApi();
  await farm.jobsAre('up');
  await hasEachResultOnce(t, farm, id, ITEMS);
});

t.test('Redis is killed and started again from its append-only file', WITH_REDIS, async (t) => {
  const farm = await farmFor(t);
  const id = await farm.submit(ITEMS);
  const worker = await farm.workerFrozenAt(4);
  t.equal((await farm.read(id)).json.state, 'running');
  await farm.redis.stop('SIGKILL');
  worker.thaw();
  await farm.jobsAre('down');
  isProblem(t, await farm.read(id), { status: 503, code: 'jobs-unavailable' });
  isProblem(t, await call(`${farm.api.url}/v1/jobs`, '{}'), { status: 503, code: 'jobs-unavailable' });
  t.equal((await call(`${farm.api.url}/v1/optimize?target=gfx900`, chain('f'))).status, 200, 'the rest works on');
  await farm.startRedis();
  await farm.jobsAre('up');
  await hasEachResultOnce(t, farm, id, ITEMS);
  const later = ITEMS.slice(0, 2);
  await hasEachResultOnce(t, farm, await farm.submit(later), later);
});

t.test(
  'on a full Redis a job says why it waits, can be cancelled, and goes on when there is room',
  WITH_REDIS,
  async (t) => {
    const farm = await farmFor(t);
    const items = ITEMS.slice(0, 2);
    const [kept, dropped] = [await farm.submit(items), await farm.submit(items)];
    await farm.limitRedis(1);
    await farm.startWorker();
    const full = { status: 503, code: 'jobs-unavailable', detail: /Redis is full/ };
    t.equal((await call(`${farm.api.url}/readyz`)).json.jobs, 'down');
    t.match((await farm.read(kept)).json, { state: 'running', error: full });
    t.match((await farm.read(`${kept}/results`)).lines, [{ type: 'summary', complete: false, error: full }]);
    isProblem(t, await call(`${farm.api.url}/v1/jobs`, toNdjson(items)), full);
    t.match(await farm.cancel(dropped), { status: 200, json: { state: 'cancelled' } });
    t.same(await farm.withRedis((redis) => redis.keys(`*${dropped}?*`)), [], 'which frees its items');
    await farm.limitRedis(0);
    await hasEachResultOnce(t, farm, kept, items);
  },
);

t.test('a result is stored though Redis has filled up meanwhile', WITH_REDIS, async (t) => {
  const farm = await farmFor(t);
  const id = await farm.submit(ITEMS.slice(0, 1));
  await farm.limitRedis(1);
  await farm.withRedis((redis) => runScript(redis, 'record', keysOf(id), 0, 'failed', '{}\n', '{"size":3}'));
  t.has((await farm.read(id)).json, { state: 'done', failed: 1 });
});

t.test('a command that is resent does not count as a killed worker', WITH_REDIS, async (t) => {
  const farm = await farmFor(t);
  const id = await farm.submit(ITEMS.slice(0, 1));
  const counts = await farm.withRedis((redis) =>
    Promise.all(
      ['one', 'one', 'two', 'one', 'two'].map((worker) => runScript(redis, 'countStart', keysOf(id), 0, worker)),
    ),
  );
  t.same(counts, [1, 1, 2, 2, 2]);
});

t.test('a job as 0.1.0 queued it, with one start behind it, runs to its end', WITH_REDIS, async (t) => {
  const farm = await farmFor(t);
  const id = 'a'.repeat(32);
  await farm.withRedis(async (redis) => {
    const order = '{"query":{"target":"gfx900"},"owner":"","bypassesCache":false}';
    const terms = { format: 1, state: 'running', owner: '', order, digest: '', ttlSeconds: 86_400, isQueued: 1 };
    const progress = { items: 1, succeeded: 0, failed: 0, createdAt: '2026-01-01T00:00:00.000Z' };
    await redis.hset(`gcnopt:job:${id}`, { ...terms, ...progress });
    const item = { 0: JSON.stringify(ITEMS[0]), '0:label': '{"id":0,"line":1}', '0:starts': 1 };
    await redis.hset(`gcnopt:job:${id}:items`, item);
    const queue = new Queue('items-v1', { connection: redis, prefix: 'gcnopt' });
    await queue.add('item', { job: id, index: 0 }, { jobId: `${id}-0` });
  });
  await farm.startWorker();
  await hasEachResultOnce(t, farm, id, ITEMS.slice(0, 1));
});

t.test('an item that keeps killing workers fails alone', WITH_REDIS, async (t) => {
  const farm = await farmFor(t);
  // On two threads, another item is begun beside the killer and dies with it.
  const others = ITEMS.slice(3);
  const id = await farm.submit([others[0], { ...ITEMS[0], id: 'killer' }, ...others.slice(1)]);
  for (let deaths = 0; deaths < 3; deaths++) {
    const worker = await farm.workerFrozenAt(2, ['--workers', '2']);
    await worker.stop('SIGKILL');
  }
  const survivor = await farm.startWorker(['--workers', '2']);
  const lines = await hasEachResultOnce(t, farm, id, others);
  t.has(
    lines.filter(({ type }) => type === 'error'),
    [{ id: 'killer', error: { code: 'killed-workers' } }],
  );
  t.equal(lines.at(-1).failed, 1);
  t.notMatch(survivor.output, /"line":2,.*item started/, 'it is not run a fourth time');
});

t.test('on SIGTERM a worker finishes its item and takes no other', WITH_REDIS, async (t) => {
  const farm = await farmFor(t);
  const id = await farm.submit(ITEMS.slice(3));
  const worker = await farm.workerFrozenAt(1);
  const stopped = worker.stop('SIGTERM');
  worker.thaw();
  t.equal(await stopped, 0);
  t.has((await farm.read(id)).json, { state: 'running', succeeded: 1 });

  const following = await fetch(`${farm.api.url}/v1/jobs/${id}/results?after=1`);
  t.equal(await farm.api.stop('SIGTERM'), 0);
  t.has(
    await following.json(),
    { complete: false, error: { code: 'shutting-down' } },
    'and the API tells its followers',
  );
});

t.test('while Redis is away, both stop on SIGTERM, and the API starts', WITH_REDIS, async (t) => {
  const farm = await farmFor(t);
  const worker = await farm.startWorker();
  await farm.redis.stop();
  await worker.saying(/cannot be reached/);
  t.same(await Promise.all([worker.stop('SIGTERM'), farm.api.stop('SIGTERM')]), [0, 0]);
  await farm.startApi();
  await farm.startRedis();
  await farm.jobsAre('up');
  t.match(await farm.submit(ITEMS.slice(0, 1)), /^[\da-f]{32}$/);
});
