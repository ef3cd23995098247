import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import t from 'tap';
import { resultSchema } from '../../dist/optimizer/contract.js';
import { metric, until } from '../helpers/daemons.js';
import { call, isProblem, optimized, serviceFor } from '../helpers/http.js';
import { needs, ROOT, run } from '../helpers/programs.js';
import { chain, EXAMPLE } from '../helpers/workloads.js';

const { url } = await serviceFor(t, ['--workers', '2']);
const OPTIMIZE = `${url}/v1/optimize`;
const EXPECTED = optimized(EXAMPLE, { target: undefined });
const requestFor = (name, options = {}) => ({ target: 'gfx900', format: 'mir-text', code: chain(name), ...options });

t.test('a JSON request gives code, statistics and diagnostics', async (t) => {
  const { status, json, headers } = await call(OPTIMIZE, requestFor('f'));
  t.equal(status, 200);
  t.same(resultSchema.parse(json), json);
  t.match(json.code, /V_MAX3_I32/);
  t.ok(json.stats.after.instructions < json.stats.before.instructions);
  t.equal(Number(headers['gcnopt-instructions-after']), json.stats.after.instructions);
  t.equal((await call(OPTIMIZE, requestFor('f', { passes: [] }))).json.code, chain('f'));
});

t.test('code sent alone comes back alone', async (t) => {
  t.equal((await call(OPTIMIZE, EXAMPLE)).text, EXPECTED);
  t.equal((await call(OPTIMIZE, Buffer.from(EXAMPLE))).text, EXPECTED, 'without a content type');
  const asJson = await call(OPTIMIZE, EXAMPLE, { headers: { accept: 'application/json' } });
  t.equal(asJson.json.code, EXPECTED, 'or in the whole answer, when JSON is accepted');
  const overridden = await call(`${OPTIMIZE}?target=gfx900`, EXAMPLE);
  t.equal(overridden.headers['gcnopt-warnings'], 'target-overridden');
});

t.test("curl's default content type", needs('curl'), async (t) => {
  const curl = (...args) => run('curl', ['-s', '--noproxy', '*', ...args, OPTIMIZE], { cwd: join(ROOT, 'examples') });
  t.equal(curl('--data-binary', '@brightest.mir').stdout, EXPECTED);
  t.match(JSON.parse(curl('-d', JSON.stringify(requestFor('f'))).stdout).code, /V_MAX3/, 'also serves for JSON');
  t.match(curl('-d', '@brightest.mir').stdout, /line breaks.*--data-binary/);
  t.match(curl('-F', 'code=@brightest.mir').stdout, /multipart.*--data-binary/);
});

t.test('the query holds the options', async (t) => {
  const code = chain('f');
  t.equal((await call(`${OPTIMIZE}?target=GFX900&passes=`, code)).text, code);
  const some = await call(`${OPTIMIZE}?target=gfx900&passes=dce,peephole&emit=mir`, code);
  t.same(
    some.json.stats.passes.map(({ name }) => name),
    ['dce', 'peephole'],
  );
  const back = await call(`${OPTIMIZE}?target=gfx900&emit=mir-text`, some.json.code);
  t.match(back.text, /V_MAX3_I32/, 'MIR JSON can be sent alone too');
  const pluses = await call(`${OPTIMIZE}?target=gfx90a:xnack+&features=+wavefrontsize64`, code);
  t.same([pluses.status, pluses.headers['gcnopt-warnings']], [200, undefined], 'a plus needs no escape');
  const encoded = new URLSearchParams({ target: 'gfx900', features: '+xnack, -xnack', passes: 'dce, peephole' });
  const spaces = await call(`${OPTIMIZE}?${encoded}`, code);
  t.same([spaces.status, spaces.headers['gcnopt-warnings']], [200, undefined], 'and is a space among escapes');
});

t.test('files as people save them', async (t) => {
  const crlf = EXAMPLE.replaceAll('\n', '\r\n');
  t.equal((await call(OPTIMIZE, crlf)).text, EXPECTED.replaceAll('\n', '\r\n'), 'CRLF');
  t.equal((await call(OPTIMIZE, `\uFEFF${EXAMPLE}`)).text, `\uFEFF${EXPECTED}`, 'a byte order mark');
  t.equal((await call(OPTIMIZE, Buffer.from(`\uFEFF${EXAMPLE}`, 'utf16le'))).text, EXPECTED, 'UTF-16');
  t.equal((await call(OPTIMIZE, `\uFEFF${JSON.stringify(requestFor('f'))}`)).status, 200, 'JSON with a mark');
});

t.test('compressed bodies', async (t) => {
  const send = (encoding, body) => call(OPTIMIZE, body, { headers: { 'content-encoding': encoding } });
  t.equal((await send('gzip', gzipSync(EXAMPLE))).text, EXPECTED);
  t.equal((await send('BR', brotliCompressSync(EXAMPLE))).text, EXPECTED);
  isProblem(t, await send('gzip', EXAMPLE), { status: 400, code: 'invalid-encoding' });
  isProblem(
    t,
    await send('gzip', gzipSync(EXAMPLE).subarray(0, 500)),
    { status: 400, detail: /unexpected end/ },
    'cut',
  );
  isProblem(t, await send('zstd', EXAMPLE), { status: 415, code: 'unsupported-encoding' });
});

t.test('the cache', async (t) => {
  const statusOf = async (body, headers = {}) => (await call(OPTIMIZE, body, { headers })).headers['gcnopt-cache'];
  const request = requestFor('cached');
  const first = await call(OPTIMIZE, request);
  const second = await call(OPTIMIZE, request);
  t.same([first.headers['gcnopt-cache'], second.headers['gcnopt-cache']], ['miss', 'hit']);
  t.equal(second.text, first.text);
  const reordered = JSON.stringify({ code: request.code, format: 'mir-text', target: 'GFX900' }, null, 1);
  t.equal(await statusOf(reordered), 'hit', "the JSON's layout is no part of the key");
  for (const change of [{ target: 'gfx1100' }, { passes: ['dce'] }, { features: '+xnack' }, { code: chain('other') }])
    t.equal(await statusOf({ ...request, ...change }), 'miss', `${Object.keys(change)} is`);
  const fresh = await call(OPTIMIZE, request, { headers: { 'cache-control': 'no-cache' } });
  t.same([fresh.headers['gcnopt-cache'], fresh.json.code], ['bypass', first.json.code]);
  t.equal((await call(`${OPTIMIZE}?target=gfx900`, request.code)).text, first.json.code, 'each form has its entry');
});

t.test('the cache tells -0.0 from 0.0, and the answer keeps the sign', async (t) => {
  const dagFor = (zero) => `{"root":"c","nodes":[{"id":"c","op":"ConstantFP","types":["f32"],"value":${zero}}]}`;
  for (const emit of ['mir-text', 'dag']) {
    const answerTo = (zero) => call(`${OPTIMIZE}?target=gfx900&emit=${emit}`, dagFor(zero));
    const sign = /2147483648|0x80000000/;
    t.match((await answerTo('-0.0')).text, sign, emit);
    t.notMatch((await answerTo('0.0')).text, sign);
    t.match(await answerTo('-0.0'), { text: sign, headers: { 'gcnopt-cache': 'hit' } });
  }
});

t.test('nor does it confuse other values that JSON or UTF-8 write alike', async (t) => {
  const moduleWith = (value) => `{"functions":[{"name":"f","properties":{"note":${value}},"blocks":[]}]}`;
  for (const value of ['null', '1e999', '-1e999', '0', '-0', '"\\ud800"', '"\\ud801"'])
    t.equal((await call(`${OPTIMIZE}?target=gfx900`, moduleWith(value))).headers['gcnopt-cache'], 'miss', value);
});

t.test('discovery and probes', async (t) => {
  const { targets } = (await call(`${url}/v1/targets`)).json;
  t.ok(targets.find(({ name }) => name === 'gfx600').aliases.includes('tahiti'));
  const { passes } = (await call(`${url}/v1/passes`)).json;
  const { rules } = (await call(`${url}/v1/rules`)).json;
  t.same(passes.flatMap((pass) => pass.rules).sort(), rules.map(({ name }) => name).sort());
  t.match((await call(`${url}/healthz`)).json, { status: 'ok', build: /^[\da-f]{16}$/ });
  t.same((await call(`${url}/readyz`)).json, { status: 'ready', jobs: 'off' });
  t.equal((await call(`${url}/openapi.json`)).json.openapi, '3.1.0');
  t.match((await call(`${url}/openapi.yaml`)).text, /^openapi: 3.1.0/);
});

t.test('every route of openapi.yaml is in docs/api.md', async (t) => {
  const guide = readFileSync(join(ROOT, 'docs/api.md'), 'utf8');
  const { paths, components } = (await call(`${url}/openapi.json`)).json;
  t.same(
    Object.keys(paths).filter((path) => !guide.includes(`${path}\``)),
    [],
  );
  t.same(
    components.schemas.Problem.properties.code.enum.filter((code) => !guide.includes(`\`${code}\``)),
    [],
    'and code',
  );
});

t.test('the docs page needs nothing but the service', async (t) => {
  const page = await call(`${url}/docs`);
  const links = [...page.text.matchAll(/(?:src|href)="([^"]+)"/g)].map(([, link]) => new URL(link, `${url}/docs`));
  t.ok(links.some(({ pathname }) => pathname.endsWith('.js')));
  t.same([...new Set(links.map(({ origin }) => origin))], [url]);
  for (const link of links.filter(({ origin }) => origin === url))
    t.equal((await call(link)).status, 200, link.pathname);
  t.match(page.headers['content-security-policy'], "default-src 'self'");
  t.ok((await call(`${url}/docs/json`)).json.paths['/v1/optimize']);
});

t.test('metrics count requests, passes, rules and the cache', async (t) => {
  const { stats } = (await call(OPTIMIZE, requestFor('counted'))).json;
  const pass = stats.passes.find(({ rewrites }) => rewrites > 0);
  const [[rule, count]] = Object.entries(pass.rules);
  const rewrites = `gcnopt_rule_rewrites_total{pass="${pass.name}",rule="${rule}"}`;
  const hits = 'gcnopt_cache_requests_total{result="hit"}';
  const before = [await metric(url, rewrites), await metric(url, hits)];
  for (const _ of ['miss', 'hit']) await call(OPTIMIZE, requestFor('again'));
  t.same([await metric(url, rewrites), await metric(url, hits)], [before[0] + count, before[1] + 1]);
  t.ok((await metric(url, `gcnopt_pass_seconds_total{pass="${pass.name}"}`)) > 0);
  t.ok(
    (await metric(url, 'gcnopt_request_duration_seconds_count{method="POST",route="/v1/optimize",status="200"}')) > 2,
  );
  for (const idle of ['queue_depth', 'in_flight_bytes', 'in_flight_requests'])
    await t.resolves(
      until(async () => (await metric(url, `gcnopt_${idle}`)) === 0),
      idle,
    );
});

t.test('without Redis, the job routes say what to set', async (t) => {
  const wanted = { status: 501, code: 'jobs-disabled', detail: /GCNOPT_REDIS_URL/ };
  isProblem(t, await call(`${url}/v1/jobs`, '{}'), wanted);
  isProblem(t, await call(`${url}/v1/jobs/1`), wanted);
  isProblem(t, await call(`${url}/v1/jobs/1/results`), wanted);
  isProblem(t, await call(`${url}/v1/jobs/1`, undefined, { method: 'DELETE' }), wanted);
});

t.test('the examples of the docs page work as they are filled in', async (t) => {
  const { paths, info } = (await call(`${url}/docs/json`)).json;
  t.match(info.description, '](../)', 'and it links back to the page');
  for (const path of ['/v1/optimize', '/v1/batch']) {
    const { parameters, requestBody } = paths[path].post;
    const query = new URLSearchParams(parameters.flatMap(({ name, example }) => (example ? [[name, example]] : [])));
    for (const [type, { example }] of Object.entries(requestBody.content).filter(([type]) => !/ndjson/.test(type))) {
      const answer = await call(`${url}${path}?${query}`, example, { headers: { 'content-type': type } });
      t.match(answer, { status: 200, text: /V_MAX3_I32/ }, `${path} ${type}`);
    }
  }
});
