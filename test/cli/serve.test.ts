import { text } from 'node:stream/consumers';
import t from 'tap';
import { freePort, listening, metric, startGcnopt, until } from '../helpers/daemons.js';
import { call, openPost, optimized, serviceFor } from '../helpers/http.js';
import { chain, endless } from '../helpers/workloads.js';

async function refusal(args, env = {}) {
  const daemon = startGcnopt(args, env);
  return `${await daemon.exited} ${daemon.output}`;
}

t.test('takes its settings from the environment, and flags win', async (t) => {
  const port = await freePort();
  const service = await listening(startGcnopt(['serve', '--workers', '1'], { GCNOPT_PORT: port, GCNOPT_WORKERS: '3' }));
  t.teardown(() => service.stop());
  t.equal(service.url, `http://127.0.0.1:${port}`);
  t.equal(await metric(service.url, 'gcnopt_threads'), 1);
  t.match(await refusal(['serve', '--port', String(port)]), /^1 gcnopt: error: .*address already in use[^\n]*$/);
});

t.test('beyond loopback it needs a token, or leave to do without', async (t) => {
  // The Redis URL is checked next, so a service that gets past the guard stops there and never listens.
  const serve = (flags, env) => refusal(['serve', '--host', '0.0.0.0', '--redis-url', 'none', ...flags], env);
  const [refused, getsPast] = [/^1 .*no token is set.*--allow-anonymous/, /^1 .*set --redis-url/];
  t.match(await serve([]), refused);
  t.match(await serve([], { GCNOPT_ALLOW_ANONYMOUS: 'false' }), refused);
  t.match(await serve(['--tokens', 'key']), getsPast);
  t.match(await serve([], { GCNOPT_ALLOW_ANONYMOUS: '1' }), getsPast);
});

t.test('a source of tokens that is set but empty does not open the service', async (t) => {
  const serve = (flags, env) => refusal(['serve', '--redis-url', 'none', ...flags], env);
  for (const GCNOPT_TOKENS of ['', ' , ']) t.match(await serve([], { GCNOPT_TOKENS }), /^1 .*holds no token/);
  t.match(await serve(['--tokens', '', '--allow-anonymous']), /^1 .*holds no token/);
  t.match(await serve([], { GCNOPT_TOKEN_FILE: '' }), /^1 .*GCNOPT_TOKEN_FILE is set, but empty/);
});

t.test('bad settings are named', async (t) => {
  const folder = t.testdir({ empty: '# none\n' });
  t.match(await refusal(['serve', '--token-file', `${folder}/empty`]), /^1 .*holds no token/);
  t.match(await refusal(['serve'], { GCNOPT_MAX_BODY: 'big' }), /^1 .*GCNOPT_MAX_BODY.*such as 65536 or 64MiB/);
  t.match(await refusal(['serve', '--max-body', '300MiB']), /^1 .*--max-in-flight must be at least/);
  t.match(await refusal(['worker']), /^1 .*GCNOPT_REDIS_URL/);
  t.notMatch(await refusal(['worker', '--redis-url', 'user:password@127.0.0.1']), /password/);
});

t.test('SIGTERM finishes the work in flight, and takes no more', async (t) => {
  const service = await serviceFor(t);
  const { sending, response } = openPost(`${service.url}/v1/optimize?target=gfx900`);
  sending.write('#\n');
  await until(() => metric(service.url, 'gcnopt_in_flight_bytes'));
  service.child.kill('SIGTERM');
  await service.saying(/finishing the work/);
  await until(() => call(`${service.url}/readyz`).then(({ status }) => status === 503, Boolean));
  sending.end(chain('f'));
  t.equal(await text(await response), `#\n${optimized(chain('f'))}`);
  t.equal(await service.exited, 0);
});

t.test('but waits no longer than its grace', async (t) => {
  const service = await serviceFor(t, ['--shutdown-grace', '0']);
  const { sending, response } = openPost(`${service.url}/v1/optimize`);
  sending.end(JSON.stringify(endless()));
  await until(() => metric(service.url, 'gcnopt_threads_busy'));
  t.equal(await service.stop('SIGTERM'), 0);
  t.match(await response, { code: 'ECONNRESET' });
});
