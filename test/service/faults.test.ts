/** Processes die in the middle of a job, and every accepted item must still end with exactly one result. */
import t from 'tap';
import { freePort, startRedis, startService, startWorker, until } from '../support/daemons.js';
import { call, isProblem, optimized } from '../support/http.js';
import { needs } from '../support/programs.js';
import { chain, endless, moduleOf, toNdjson } from '../support/workloads.js';

const WITH_REDIS = needs('redis-server');
const LONG = moduleOf(1.5e6);
/** The fourth is long enough for a fault to fall inside it. */
const ITEMS = Array.from({ length: 12 }, (_, id) => ({ id, code: id === 3 ? LONG : chain(`f${id}`) }));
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
    startWorker: async (...flags) => kept(await startWorker(farm.redis.url, ['--stall-timeout', '1', ...flags])),
    submit: async (items) => (await call(`${farm.api.url}/v1/jobs?target=gfx900`, toNdjson(items))).json.id,
    read: (path) => call(`${farm.api.url}/v1/jobs/${path}`),
    jobsAre: (state) => until(async () => (await call(`${farm.api.url}/readyz`)).json.jobs === state),
  };
  await farm.startRedis();
  await farm.startApi();
  return farm;
}

/** Freezes the worker with an item begun and not ended, so that the fault is sure to fall inside the job. */
async function freezeMidItem(worker) {
  await worker.saying(/"line":4,.*item started/);
  worker.child.kill('SIGSTOP');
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
  const doomed = await farm.startWorker();
  await freezeMidItem(doomed);
  await doomed.stop('SIGKILL');
  t.equal((await farm.read(id)).json.state, 'running');
  await farm.startWorker();
  await hasEachResultOnce(t, farm, id, ITEMS);
});

t.test('a worker that was given up for dead comes back with its result', WITH_REDIS, async (t) => {
  const farm = await farmFor(t);
  const items = [{ id: 0, code: LONG }];
  const id = await farm.submit(items);
  const sleeper = await farm.startWorker();
  await sleeper.saying(/item started/);
  sleeper.child.kill('SIGSTOP');
  await farm.startWorker();
  await until(async () => (await farm.read(id)).json.state === 'done');
  sleeper.child.kill('SIGCONT');
  await sleeper.saying(/item ended|item stopped/);
  await hasEachResultOnce(t, farm, id, items);
});

t.test('the API is killed and started again', WITH_REDIS, async (t) => {
  const farm = await farmFor(t);
  const id = await farm.submit(ITEMS);
  await farm.api.stop('SIGKILL');
  await farm.startWorker();
  await farm.startApi();
  await hasEachResultOnce(t, farm, id, ITEMS);
});

t.test('Redis is killed and started again from its append-only file', WITH_REDIS, async (t) => {
  const farm = await farmFor(t);
  const id = await farm.submit(ITEMS);
  const worker = await farm.startWorker();
  await freezeMidItem(worker);
  t.equal((await farm.read(id)).json.state, 'running');
  await farm.redis.stop('SIGKILL');
  worker.child.kill('SIGCONT');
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

t.test('an item that keeps killing workers fails alone', WITH_REDIS, async (t) => {
  const farm = await farmFor(t);
  // The first runs beside the killer, and is long enough to die with it.
  const others = ITEMS.slice(3);
  const id = await farm.submit([{ ...endless(), id: 'killer' }, ...others]);
  for (let deaths = 0; deaths < 3; deaths++) {
    const worker = await farm.startWorker('--workers', '2');
    await worker.saying(/"line":1,.*item started/);
    await worker.stop('SIGKILL');
  }
  const survivor = await farm.startWorker('--workers', '2');
  const lines = await hasEachResultOnce(t, farm, id, others);
  t.has(
    lines.filter(({ type }) => type === 'error'),
    [{ id: 'killer', error: { code: 'killed-workers' } }],
  );
  t.equal(lines.at(-1).failed, 1);
  t.notMatch(survivor.output, /"line":1,.*item started/, 'it is not run a fourth time');
});

t.test('on SIGTERM a worker finishes its item and takes no other', WITH_REDIS, async (t) => {
  const farm = await farmFor(t);
  const id = await farm.submit(ITEMS.slice(3));
  const worker = await farm.startWorker();
  await worker.saying(/item started/);
  t.equal(await worker.stop('SIGTERM'), 0);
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
