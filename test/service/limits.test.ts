import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { json, text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import t from 'tap';
import { MOST_INSTRUCTIONS } from '../../dist/formats/mir-text/module.js';
import { DEEPEST_JSON } from '../../dist/optimizer/validate.js';
import { describeBytes, flagOf, LIMITS } from '../../dist/service/limits.js';
import { metric, until } from '../support/daemons.js';
import { call, isProblem, openPost, optimized, serviceFor } from '../support/http.js';
import { ROOT } from '../support/programs.js';
import { chain, endless, toNdjson } from '../support/workloads.js';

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

  const { sending } = openPost(route, { 'content-length': 60_000 });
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

t.test('the deadline', async (t) => {
  const { url } = await serviceFor(t, ['--deadline', '3']);
  const slow = openPost(optimizeAt(url), { 'content-length': 100 });
  isProblem(t, await call(optimizeAt(url), ENDLESS), { status: 504, code: 'deadline-exceeded' });
  t.match(await json(await slow.response), { status: 408, code: 'deadline-exceeded' }, 'covers the upload');
  slow.sending.destroy();
  const { lines } = await call(`${url}/v1/batch?target=gfx900`, toNdjson([{ ...endless(), id: 1 }, { code: MIR }]));
  t.match(
    lines,
    [{ id: 1, error: { code: 'deadline-exceeded' } }, { type: 'result' }, { failed: 1 }],
    'is for each item',
  );
});

t.test('a thread that runs out of memory fails one request', async (t) => {
  const { url } = await serviceFor(t, ['--thread-heap', '64MiB']);
  isProblem(t, await call(optimizeAt(url), chain('f', 150_000)), { status: 413, code: 'out-of-memory' });
  await stillWorks(t, url);
});
