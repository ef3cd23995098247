import t from 'tap';
import { until } from '../helpers/daemons.js';
import { bearer, call, isProblem, serviceFor } from '../helpers/http.js';
import { chain, toNdjson } from '../helpers/workloads.js';

const MIR = chain('private_kernel');

t.test('tokens', async (t) => {
  const folder = t.testdir({ tokens: '\uFEFF# the farm\r\nfrom-file\r\n\r\n' });
  const service = await serviceFor(t, ['--token-file', `${folder}/tokens`], { GCNOPT_TOKENS: 'first-key, second-key' });
  const route = `${service.url}/v1/optimize?target=gfx900`;
  for (const token of ['first-key', 'second-key', 'from-file'])
    t.match(await call(route, MIR, bearer(token)), { status: 200, headers: { 'gcnopt-cache': 'miss' } }, token);
  t.equal((await call(route, MIR, bearer('first-key'))).headers['gcnopt-cache'], 'hit', 'each has its own cache');

  for (const authorization of ['', 'Bearer', 'Bearer first-ke', 'Bearer first-key2', 'Basic first-key', 'first-key'])
    isProblem(t, await call(route, MIR, { headers: { authorization } }), { status: 401 }, `"${authorization}"`);
  t.equal((await call(route, MIR)).headers['www-authenticate'], 'Bearer');
  const { paths } = (await call(`${service.url}/openapi.json`)).json;
  for (const [path, { parameters: _, ...operations }] of Object.entries(paths))
    for (const [method, { security }] of Object.entries(operations)) {
      const { status } = await call(service.url + path, undefined, { method: method.toUpperCase() });
      t.equal(status, security?.length === 0 ? 200 : 401, `${method} ${path} without a token`);
    }
  for (const page of ['/', '/page/main.js', '/docs']) t.equal((await call(service.url + page)).status, 200, page);

  t.test('the log has request ids, and neither code nor tokens', async (t) => {
    await call(route, MIR.replace('%2, %0', 'private_operand'), bearer('first-key'));
    await call(`${service.url}/v1/batch`, toNdjson([{ id: 'private_id', code: MIR }]), bearer('first-key'));
    await call(`${service.url}/private_path?token=first-key`);
    const odd = await call(route, MIR, bearer('first-key', { 'x-request-id': 'private "id"' }));
    t.match(odd.headers['x-request-id'], /^[\da-f-]{36}$/, 'an id that is no plain word is replaced');
    const named = await call(route, MIR, bearer('first-key', { 'x-request-id': 'build-7' }));
    t.equal(named.headers['x-request-id'], 'build-7');
    const line = await until(() => service.lines.find((each) => each.includes('build-7')));
    t.match(JSON.parse(line), { reqId: 'build-7', route: '/v1/optimize', status: 200, ms: Number, cache: 'hit' });
    t.notMatch(service.output, /private|-key|from-file|V_MAX/);
  });
});

t.test('each token has its own rate limit, and so has each address without one', async (t) => {
  const { url } = await serviceFor(t, ['--tokens', 'a,b', '--rate-limit', '2']);
  const thrice = async (token) => {
    const answers = [];
    for (let count = 0; count < 3; count++) answers.push(await call(`${url}/v1/passes`, undefined, bearer(token)));
    return answers;
  };
  const statuses = (answers) => answers.map(({ status }) => status);
  t.same(statuses(await thrice('wrong')), [401, 401, 429]);
  t.same(statuses(await thrice('a')), [200, 200, 429]);
  const [, second, third] = await thrice('b');
  t.equal(second.status, 200);
  isProblem(t, third, { status: 429, code: 'rate-limited' });
  t.match(third.headers['retry-after'], /^[1-9]\d?$/);
  t.equal((await call(`${url}/healthz`)).status, 200);
});
