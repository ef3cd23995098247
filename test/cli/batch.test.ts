import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import t from 'tap';
import { optimize } from '../../dist/index.js';
import { buildId } from '../../dist/support/version.js';
import { startGcnopt, until } from '../helpers/daemons.js';
import { optimized, serviceFor } from '../helpers/http.js';
import { CLI, needs, PLAIN_ENV, run } from '../helpers/programs.js';
import { chain } from '../helpers/workloads.js';

const BROKEN = chain('f').replace('%2, %0', '%2, %9');

const start = (folder, flags = [], env = {}) =>
  startGcnopt(['batch', join(folder, 'in'), '--out', join(folder, 'out'), '--target', 'gfx900', ...flags], env);

async function batch(folder, flags = [], env = {}) {
  const running = start(folder, flags, env);
  return { status: await running.exited, output: running.output };
}

function outputsIn(folder) {
  const out = join(folder, 'out');
  const files = readdirSync(out, { recursive: true }).filter(
    (path) => !path.startsWith('.') && statSync(join(out, path)).isFile(),
  );
  return Object.fromEntries(files.map((path) => [path, readFileSync(join(out, path), 'utf8')]));
}

async function mirrorsTheTree(t, flags, env) {
  const sub = { 'b c.MIR': chain('b'), 'bad.mir': BROKEN, loop: t.fixture('symlink', '..') };
  const folder = t.testdir({
    in: { 'a.mir': chain('a'), 'notes.txt': '', 'gone.mir': t.fixture('symlink', 'x'), sub },
  });
  const { status, output } = await batch(folder, [...flags, '--stats'], env);
  t.same(outputsIn(folder), { 'a.mir': optimized(chain('a')), 'sub/b c.MIR': optimized(chain('b')) });
  t.equal(status, 1);
  t.match(output, /sub\/bad.mir:10:39: error: .*\[undefined-register\]/);
  t.match(output, /no such file.*gone.mir/);
  t.match(output, /^total +\d+ +14 +10 /m);
  t.match(output, /^2 optimized, 0 up to date, 2 failed, 1 ignored.* 14 instructions became 10\.$/m);
  return folder;
}

t.test('mirrors a tree, and a bad file fails alone', (t) => mirrorsTheTree(t, []));

t.test('does the same through a server', async (t) => {
  const { url } = await serviceFor(t, ['--tokens', 'key', '--max-queue', '0']);
  const folder = await mirrorsTheTree(t, ['--server', url], { GCNOPT_TOKEN: 'key' });
  t.match(await batch(folder, ['--server', url, '--force']), {
    status: 1,
    output: /answered 401.*GCNOPT_TOKEN[^\n]*$/,
  });
});

t.test('a second run does only what has changed', async (t) => {
  const folder = t.testdir({ in: Object.fromEntries([...'abcd'].map((name) => [`${name}.mir`, chain(name)])) });
  t.match(await batch(folder), { status: 0, output: /^4 optimized/ });
  writeFileSync(join(folder, 'in/a.mir'), chain('z'));
  rmSync(join(folder, 'out/b.mir'));
  writeFileSync(join(folder, 'out/c.mir'), 'cut');
  t.match(await batch(folder), { status: 0, output: /^3 optimized, 1 up to date/ });
  t.has(outputsIn(folder), { 'a.mir': optimized(chain('z')), 'c.mir': optimized(chain('c')) });
  t.match((await batch(folder, ['--force'])).output, /^4 optimized/);
  writeFileSync(join(folder, 'in/d.mir'), BROKEN);
  t.match((await batch(folder, ['--passes', 'dce'])).output, /^3 optimized, 0 up to date, 1 failed/m, 'other options');
  t.notOk(existsSync(join(folder, 'out/d.mir')), 'a file that fails now keeps no old output');
});

t.test('an output is up to date by its content', async (t) => {
  const folder = t.testdir({ in: { 'a.mir': chain('a') } });
  await batch(folder);
  // What a run leaves that is killed after an edit of the same length, which is then undone.
  writeFileSync(join(folder, 'out/a.mir'), optimized(chain('z')));
  t.match((await batch(folder)).output, /^1 optimized, 0 up to date/);
  t.same(outputsIn(folder), { 'a.mir': optimized(chain('a')) });
});

t.test("the journal of 0.1.0 tells that version's outputs from inputs", async (t) => {
  const earlier = optimized(chain('z'));
  const line = { path: 'a.mir', key: '9mJ0m0oF3cJ8b1nq0Yw1bqkz5m5Qw8m3T0m4q2c7x1E=', bytes: earlier.length };
  const out = { 'a.mir': earlier, '.gcnopt-journal': `${JSON.stringify(line)}\n{"path":"b.m` };
  const folder = t.testdir({ in: { 'a.mir': chain('a'), out } });
  const again = () => batch(folder, ['--out', join(folder, 'in/out')]);
  t.match(await again(), { status: 0, output: /^1 optimized, 0 up to date, 0 failed/ });
  t.same(outputsIn(join(folder, 'in')), { 'a.mir': optimized(chain('a')) });
  t.match((await again()).output, /^0 optimized, 1 up to date/);
});

t.test('a mistake in the command costs no earlier output', async (t) => {
  const { url } = await serviceFor(t);
  const folder = t.testdir({ in: { 'a.mir': chain('a'), 'b.mir': chain('b') } });
  await batch(folder);
  const earlier = outputsIn(folder);
  t.match(await batch(folder, ['--format', 'dag']), { status: 1, output: /2 failed/ });
  writeFileSync(join(folder, 'in/a.mir'), chain('z'));
  for (const flag of ['--passes', '--disable', '--target'])
    t.match(await batch(folder, ['--server', url, flag, 'peephol']), { status: 1, output: /^[^\n]*"peephol"[^\n]*$/ });
  t.same(outputsIn(folder), earlier);
});

t.test('a server gets the sign of zero', async (t) => {
  const { url } = await serviceFor(t);
  const nodes = `[
    { "id": "entry", "op": "EntryToken", "types": ["ch"] },
    { "id": "zero", "op": "ConstantFP", "types": ["f32"], "value": -0.0 },
    { "id": "out", "op": "CopyToReg", "types": ["ch"], "reg": "$vgpr0", "operands": ["entry", "zero"] }]`;
  const folder = t.testdir({ in: { 'a.json': `{ "nodes": ${nodes}, "root": "out" }` } });
  t.equal((await batch(folder, ['--emit', 'mir-text', '--server', url])).status, 0);
  t.match(outputsIn(folder)['a.json'], /2147483648/);
});

t.test("a server's password is never shown", async (t) => {
  const { url } = await serviceFor(t, ['--tokens', 'key']);
  const folder = t.testdir({ in: { 'a.mir': chain('a') } });
  const broken = ['me:7531@127.0.0.1', 'http://me:7531@127.0.0.1:port', 'http://127.0.0.1:7531/8@127.0.0.1'];
  for (const flag of [
    ...[url.replace('//', '//me:7531x@'), ...broken].map((server) => `--server=${server}`),
    '--sever=http://me:7531@127.0.0.1',
  ])
    t.match(await batch(folder, [flag]), { status: 1, output: /^(?!.*:7531\D).*error/s }, flag);
});

t.test('a killed run leaves only whole files, and is resumed', async (t) => {
  const code = chain('f', 300);
  const folder = t.testdir({ in: Object.fromEntries(Array.from({ length: 100 }, (_, at) => [`${at}.mir`, code])) });
  const killed = start(folder, ['--workers', '1']);
  await until(
    () => existsSync(join(folder, 'out')) && readdirSync(join(folder, 'out')).some((name) => /^\d/.test(name)),
  );
  await killed.stop('SIGKILL');
  t.same([...new Set(Object.values(outputsIn(folder)))], [optimized(code)]);
  t.match(await batch(folder), { status: 0, output: /^[1-9]\d* optimized, [1-9]\d* up to date, 0 failed/ });
  t.same(Object.values(outputsIn(folder)), Array(100).fill(optimized(code)));
  t.same(
    readdirSync(join(folder, 'out')).filter((name) => name.startsWith('.')),
    ['.gcnopt-journal'],
  );
});

t.test('retries after 429, 503 and dropped connections', async (t) => {
  const troubles = [
    (response) => response.writeHead(429, { 'retry-after': '0' }).end(),
    (response) => response.writeHead(503).end('<html>'),
    (response) => response.destroy(),
    (response) => response.writeHead(200, { 'content-length': 100 }).write('{', () => response.destroy()),
  ];
  const server = createServer(async (request, response) => {
    if (request.method === 'GET') return response.end('{}');
    const answer = JSON.stringify(optimize(await json(request)));
    (troubles.shift() ?? (() => response.end(answer)))(response);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  t.teardown(() => server.close());
  const folder = t.testdir({ in: { 'a.mir': chain('a') } });
  t.has(await batch(folder, ['--server', `http://127.0.0.1:${server.address().port}`]), { status: 0 });
  t.same([troubles, outputsIn(folder)], [[], { 'a.mir': optimized(chain('a')) }]);
});

t.test("another build's outputs are made again", async (t) => {
  let build = buildId();
  const server = createServer(async (request, response) =>
    response.end(JSON.stringify(request.method === 'GET' ? { build } : optimize(await json(request)))),
  ).listen(0, '127.0.0.1');
  await once(server, 'listening');
  t.teardown(() => server.close());
  const folder = t.testdir({ in: { 'a.mir': chain('a') } });
  const remote = ['--server', `http://127.0.0.1:${server.address().port}`];
  await batch(folder, []);
  t.match((await batch(folder, remote)).output, /^0 optimized, 1 up to date/);
  build = 'other';
  t.match((await batch(folder, remote)).output, /^1 optimized/);
  t.match((await batch(folder, [])).output, /^1 optimized/);
});

t.test('mistakes in the command are told once', async (t) => {
  const folder = t.testdir({ in: { 'a.mir': chain('a'), 'b.mir': chain('b') } });
  const fails = async (flags, output) => t.match(await batch(folder, flags), { status: 1, output }, flags[0]);
  await fails(['--out', join(folder, 'in')], /^[^\n]*inputs would be overwritten\.$/);
  await fails(['--extensions', 'txt'], /^[^\n]*no file ends in .txt[^\n]*$/);
  await fails(['--server', 'localhost:1'], /^[^\n]*is no server URL[^\n]*$/);
  await fails(['--target', 'gfx9000'], /^[^\n]*Did you mean[^\n]*$/);
  await batch(folder, ['--out', join(folder, 'in/out')]);
  t.match(
    (await batch(folder, ['--out', join(folder, 'in/out')])).output,
    /^0 optimized, 2 up/,
    '--out may lie within',
  );
});

t.test('shows a progress bar on a terminal', needs('script'), async (t) => {
  const cwd = t.testdir({ in: { 'a.mir': chain('a'), 'bad.mir': BROKEN } });
  const env = { ...PLAIN_ENV, NODE: process.execPath, CLI };
  const { stdout } = run('script', ['-qc', '"$NODE" "$CLI" batch in --out out --target gfx900', '/dev/null'], {
    cwd,
    env,
  });
  t.match(stdout, /\] \d\/2 files/);
  t.match(stdout, /bad.mir:10:39: error.*1 optimized/s);
});
