import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { json, text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import t from 'tap';
import { MOST_INSTRUCTIONS } from '../../dist/formats/mir-text/module.js';
import { DEEPEST_JSON } from '../../dist/optimizer/validate.js';
import { buildApp } from '../../dist/service/http/app.js';
import { describeBytes, flagOf, LIMITS } from '../../dist/service/limits.js';
import { metric, until } from '../helpers/daemons.js';
import { call, isProblem, openPost, optimized, serviceFor } from '../helpers/http.js';
import { ROOT } from '../helpers/programs.js';
import { chain, endless, toNdjson } from '../helpers/workloads.js';

const MIR = chain('f');
const ENDLESS = JSON.stringify(endless());
const optimizeAt = (url) => `${url}/v1/optimize?target=gfx900`;
const gauge = (url, name, value) => until(async () => (await metric(url, `gcnopt_${name}`)) === value);
const stillWorks = async (t, url) => t.equal((await call(optimizeAt(url), MIR)).text, optimized(MIR), 'and works on');

t.test("the defaults are the optimizer's, and the docs state them", async (t) => {
  t.same([LIMITS.maxInstructions.fallback, LIMITS.maxJsonDepth.fallback], [MOST_INSTRUCTIONS, DEEPEST_JSON]);
  const guide = readFileSync(join(ROOT, 'docs/operating.md'), 'utf8').replaceAll(/ +/g, ' ');
  for (const [name, { unit, fallback }] of Object.entries(LIMITS)) {
    const shown = unit === 'bytes' ? describeBytes(fallback) : fallback.toLocaleString('en');
    t.ok(guide.includes(`| \`${flagOf(name)}\` | ${shown} `), flagOf(name));
  }
});

t.test('sizes', async (t) => {
  const flags = ['--max-body', '64KiB', '--max-in-flight', '100k', '--max-json-depth', '4', '--cache-size', '16k'];
  const { url } = await serviceFor(t, flags, { GCNOPT_MAX_INSTRUCTIONS: '50' });
  const route = optimizeAt(url);
  const tooLarge = { status: 413, code: 'too-large', detail: /65536 bytes/ };
  t.equal((await call(route, MIR.padEnd(65536, '\n'))).status, 200, 'a body at the limit');
  isProblem(t, await call(route, MIR.padEnd(65537, '\n')), tooLarge, 'one byte more');
  const gzip = { headers: { 'content-encoding': 'gzip' } };
  isProblem(t, await call(route, gzipSync(Buffer.alloc(30e6)), gzip), tooLarge, 'after decompression');
  for (const headers of [{ 'content-length': 1e12 }, { 'transfer-encoding': 'chunked' }]) {
    const { sending, response } = openPost(route, headers);
    sending.write(Buffer.alloc(70_000));
    t.match(await json(await response), tooLarge, `before the body has ended, with ${Object.keys(headers)}`);
    sending.destroy();
  }
  const socket = connect(new URL(url).port, '127.0.0.1').pause();
  socket.write('POST /v1/optimize HTTP/1.1\r\nhost: test\r\nconnection: close\r\ncontent-length: 30000000\r\n\r\n');
  await once(socket.end(Buffer.alloc(30e6)), 'finish');
  t.match(await text(socket), /^HTTP\/1.1 413 /, 'a client that sends everything first still gets the answer');
  isProblem(t, await call(route, chain('f', 20)), { status: 422, code: 'too-large', line: Number }, 'instructions');
  isProblem(t, await call(route, { code: [[[[[]]]]] }), { status: 422, detail: /4 levels/ }, 'nesting');

  const { sending } = openPost(route, { 'content-length': 65_000 });
  sending.write(Buffer.alloc(60_000));
  await gauge(url, 'in_flight_bytes', 60_000);
  const crowded = await call(route, MIR.padEnd(60_000, '\n'));
  isProblem(t, crowded, { status: 503, code: 'overloaded' }, 'bytes in flight');
  await stillWorks(t, url);
  sending.destroy();
  await gauge(url, 'in_flight_bytes', 0);

  for (let index = 0; index < 20; index++) await call(route, chain(`f${index}`));
  t.ok((await metric(url, 'gcnopt_cache_bytes')) <= 16384, 'the cache keeps to its size');
  t.equal((await call(route, chain('f19'))).headers['gcnopt-cache'], 'hit');
  t.equal((await call(route, chain('f0'))).headers['gcnopt-cache'], 'miss');
});

t.test('a full queue refuses, and a client that hangs up frees its place and its thread', async (t) => {
  const { url } = await serviceFor(t, ['--max-queue', '1']);
  const [running, waiting] = [openPost(optimizeAt(url)), openPost(optimizeAt(url))];
  running.sending.end(ENDLESS);
  await gauge(url, 'threads_busy', 1);
  waiting.sending.end(MIR);
  await gauge(url, 'queue_depth', 1);
  const refused = await call(optimizeAt(url), MIR);
  isProblem(t, refused, { status: 503, code: 'overloaded' });
  t.equal(refused.headers['retry-after'], '1');
  t.equal((await call(`${url}/healthz`)).status, 200);
  waiting.sending.destroy();
  await gauge(url, 'queue_depth', 0);
  running.sending.destroy();
  await gauge(url, 'threads_busy', 0);
  t.notOk(await metric(url, 'gcnopt_instructions_total{stage="before"}'), 'neither ran to its end');
  await stillWorks(t, url);
});

t.test('uploads that stall hold neither the bytes that they declare nor a place in the queue', async (t) => {
  const { url } = await serviceFor(t, ['--max-queue', '0']);
  const routes = [...Array(5).fill(optimizeAt(url)), `${url}/v1/batch`];
  const stalled = routes.map((route) => openPost(route, { 'content-length': LIMITS.maxBody.fallback }).sending);
  for (const sending of stalled) sending.write('{');
  await gauge(url, 'in_flight_bytes', stalled.length);
  await stillWorks(t, url);
  for (const sending of stalled) sending.destroy();
});

t.test('the deadline', async (t) => {
  // The service runs in this process, so that the test decides when its time is up.
  const app = await buildApp({ workers: 1, deadline: 600 });
  const url = await app.listen({ host: '127.0.0.1', port: 0 });
  const timers = t.capture(globalThis, 'setTimeout', setTimeout);
  const passDeadlines = () => {
    for (const [expire, ms] of timers.args()) if (ms === 600_000) expire();
  };
  t.teardown(() => app.close());

  const slow = openPost(optimizeAt(url), { 'content-length': 100 });
  slow.sending.write('-');
  await gauge(url, 'in_flight_bytes', 1);
  const long = call(optimizeAt(url), ENDLESS);
  await gauge(url, 'threads_busy', 1);
  passDeadlines();
  isProblem(t, await long, { status: 504, code: 'deadline-exceeded' });
  t.match(await json(await slow.response), { status: 408, code: 'deadline-exceeded' }, 'covers the upload');
  slow.sending.destroy();

  const batch = call(`${url}/v1/batch?target=gfx900`, toNdjson([{ ...endless(), id: 1 }, { code: MIR }]));
  await gauge(url, 'queue_depth', 1);
  passDeadlines();
  const wanted = [{ id: 1, error: { code: 'deadline-exceeded' } }, { type: 'result' }, { failed: 1 }];
  t.match((await batch).lines, wanted, 'is for each item');
});

t.test('a request that needs more than a thread may have fails alone, whatever fills the heap', async (t) => {
  // A module loader, as a monitoring agent brings, has threads of its own among the pool's.
  const loader = 'import { register } from "node:module"; register("data:text/javascript,")';
  const NODE_OPTIONS = `--import=data:text/javascript,${encodeURIComponent(loader)}`;
  const { url } = await serviceFor(t, ['--thread-heap', '64MiB'], { NODE_OPTIONS });
  const steps = Array.from({ length: 100_000 }, (_, at) => `t${at + 2}: i32 = mul t${at + 1}, t1\n`);
  const bodies = {
    'one long function': chain('f', 60_000),
    'JSON of empty nodes': `{"root":"a","nodes":[${'{},'.repeat(3e6)}{}]}`,
    'a long DAG': `t0: ch = EntryToken\nt1: i32,ch = CopyFromReg t0, Register:i32 $vgpr0\n${steps.join('')}`,
    'a large answer': { ...endless(), passes: [], emit: 'mir' },
  };
  for (const [name, body] of Object.entries(bodies))
    isProblem(t, await call(optimizeAt(url), body), { status: 413, code: 'out-of-memory' }, name);
  await stillWorks(t, url);
});
