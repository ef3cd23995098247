import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import t from 'tap';
import { resultLineSchema } from '../../dist/service/contract.js';
import { readItems } from '../../dist/service/item-reader.js';
import { Admission } from '../../dist/service/threads/admission.js';
import { metric, until } from '../helpers/daemons.js';
import { call, isProblem, openPost, optimized, serviceFor } from '../helpers/http.js';
import { chain, toNdjson } from '../helpers/workloads.js';

const { url } = await serviceFor(t, ['--workers', '2', '--max-body', '1MiB', '--max-in-flight', '8MiB']);
const BATCH = `${url}/v1/batch?target=gfx900`;
const itemFor = (id, rest = {}) => ({ id, code: chain(`f${id}`), ...rest });
const byLine = (lines) => lines.slice(0, -1).sort((a, b) => a.line - b.line);
const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

t.test('each item gets a result or an error under its id, and a summary follows', async (t) => {
  const body = [
    `\uFEFF${JSON.stringify(itemFor('a'))}`,
    '',
    JSON.stringify(itemFor(2, { passes: ['dce', 'peephole', 'dce'], target: 'gfx1100' })),
    JSON.stringify(itemFor('bad', { code: chain('f').replace('%2, %0', '%2 %0') })),
    '{"id": "cut", "code": "---',
    JSON.stringify({ code: 'x'.repeat(2e6), id: 'huge' }),
    JSON.stringify({ code: chain('anonymous') }),
    JSON.stringify({ code: chain('f'), id: {} }),
    'null',
    JSON.stringify(itemFor('last')),
  ].join('\r\n');
  const { status, lines } = await call(BATCH, body);
  t.equal(status, 200);
  t.same(
    lines.map((line) => resultLineSchema.parse(line)),
    lines,
  );
  t.has(byLine(lines), [
    { id: 'a', line: 1, result: { code: optimized(chain('fa')) } },
    { id: 2, line: 3, type: 'result' },
    { id: 'bad', error: { status: 422 } },
    { id: 'cut', error: { code: 'invalid-json' } },
    { id: 'huge', error: { status: 413, code: 'too-large' } },
    { id: null, line: 7, type: 'result' },
    { id: null, error: { code: 'invalid-request', pointer: '/id' } },
    { id: null, error: { code: 'invalid-request' } },
    { id: 'last', line: 10, type: 'result' },
  ]);
  const summary = lines.at(-1);
  t.has(summary, { type: 'summary', complete: true, succeeded: 4, failed: 5, stats: { functions: 4 } });
  const passes = lines.flatMap(({ result }) => result?.stats.passes ?? []);
  for (const { name, rewrites } of summary.stats.passes)
    t.equal(rewrites, sum(passes.filter((pass) => pass.name === name).map((pass) => pass.rewrites)), name);
  t.ok(sum(summary.stats.passes.map((pass) => pass.rewrites)) > 0);
});

t.test('items share the cache with single requests, whatever their id', async (t) => {
  await call(`${url}/v1/optimize`, { target: 'gfx900', format: 'mir-text', code: chain('shared') });
  const { lines } = await call(BATCH, toNdjson([{ id: 'new', code: chain('shared') }]));
  t.has(lines[0], { id: 'new', cache: 'hit', result: { code: optimized(chain('shared')) } });
});

t.test('faults of the whole stream', async (t) => {
  t.has((await call(BATCH, '\n')).lines, [{ type: 'summary', complete: true, succeeded: 0 }], 'an empty batch is none');
  isProblem(t, await call(BATCH, Buffer.from('\uFEFF{}\n', 'utf16le')), { status: 400, detail: /UTF-16/ }, 'UTF-16');
  isProblem(t, await call(`${BATCH}&pass=dce`, '{}'), { status: 400, code: 'invalid-request' });
  const { sending, response } = openPost(BATCH, { 'content-encoding': 'gzip' });
  sending.write(gzipSync(toNdjson([itemFor(1)])));
  const answer = await response;
  sending.end(gzipSync(toNdjson([itemFor(2)])).subarray(0, 20));
  const summary = JSON.parse((await text(answer)).trim().split('\n').at(-1));
  t.has(summary, { complete: false, succeeded: 1, error: { code: 'invalid-encoding' } }, 'gzip that breaks midway');
});

t.test('a small body that unpacks to a gigabyte without an item is refused', async (t) => {
  for (const filler of ['\0', '\n', ' \r\n', '{"a":1,']) {
    const bomb = Buffer.concat(Array(1000).fill(gzipSync(Buffer.alloc(2 ** 20, filler))));
    const answer = await call(BATCH, bomb, { headers: { 'content-encoding': 'gzip' } });
    isProblem(t, answer, { status: 413, detail: /No item ends within 65 MiB/ }, JSON.stringify(filler));
  }
});

t.test('a result is sent before the next item arrives', async (t) => {
  const { sending, response } = openPost(BATCH);
  sending.write(toNdjson([itemFor(1)]));
  const lines = createInterface({ input: await response })[Symbol.asyncIterator]();
  const next = async () => JSON.parse((await lines.next()).value);
  t.equal((await next()).id, 1);
  sending.end(toNdjson([itemFor(2)]));
  t.has([await next(), await next()], [{ id: 2 }, { succeeded: 2 }]);
  sending.destroy();
});

t.test('a client that reads nothing is not read either', async (t) => {
  const line = toNdjson([{ code: `${chain('f')}#${'-'.repeat(500_000)}\n` }]);
  const { sending, response } = openPost(BATCH);
  const sent = 200;
  for (let count = 0; count < sent; count++) sending.write(line);
  // Past the allowance, results wait. However long the service is given then, it holds no more than a few.
  await until(async () => (await metric(url, 'gcnopt_in_flight_bytes')) > 2 ** 20);
  await sleep(500);
  t.ok(sending.writableLength > 0, 'the upload stops');
  t.ok((await metric(url, 'gcnopt_in_flight_bytes')) < 4e6);
  sending.end();
  const summary = JSON.parse((await text(await response)).trim().split('\n').at(-1));
  t.has(summary, { complete: true, succeeded: sent }, 'and goes on once it reads');
  sending.destroy();
  await until(async () => (await metric(url, 'gcnopt_in_flight_bytes')) === 0);
});

t.test('ids are found wherever they stand and however the stream is cut', async (t) => {
  const id = fc.oneof(fc.string({ unit: 'binary' }), fc.integer());
  const item = fc.record({ before: fc.jsonValue(), nested: fc.record({ id }), id, after: fc.string() });
  const property = fc.asyncProperty(fc.array(item), fc.integer({ min: 1, max: 40 }), async (items, size) => {
    const bytes = Buffer.from(toNdjson(items));
    const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
      bytes.subarray(at * size, (at + 1) * size),
    );
    const found = [];
    const claim = new Admission(1, 1e9).claimUntil(new AbortController().signal);
    for await (const each of readItems(chunks, 1e6, claim)) found.push([each.id, String(each.bytes)]);
    return JSON.stringify(found) === JSON.stringify(items.map((each) => [each.id, JSON.stringify(each)]));
  });
  await t.resolves(fc.assert(property, { seed: 1 }));
});

t.test('streams that wait for room cannot wait for each other', async (t) => {
  const admission = new Admission(2, 100);
  const ends = [new AbortController(), new AbortController()];
  const [first, second] = ends.map(({ signal }) => admission.claimUntil(signal));
  for (const claim of [first, second]) claim.take(50);
  const waiting = first.takeWhenFree(10, 50);
  await t.rejects(second.takeWhenFree(10, 50), /as many bytes/);
  ends[1].abort();
  await waiting;
  t.has(admission, { bytes: 60 });
});
