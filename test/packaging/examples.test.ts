import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { parse } from 'yaml';
import { metric } from '../helpers/daemons.js';
import { serviceFor } from '../helpers/http.js';
import { CLI, needs, PLAIN_ENV, ROOT, run } from '../helpers/programs.js';

const example = (name) => readFileSync(join(ROOT, 'examples', name), 'utf8');
const KERNELS = { 'brightest.ll': example('brightest.ll') };
const GCNOPT = `"${process.execPath}" "${CLI}"`;

t.test('the Makefile builds an object through a service', needs('make', 'llc-22'), async (t) => {
  const { url } = await serviceFor(t);
  const cwd = t.testdir({ ...KERNELS, Makefile: example('Makefile') });
  t.has(run('make', [`GCNOPT=${GCNOPT}`, `SERVER=${url}`], { cwd }), { status: 0 });
  t.equal(readFileSync(join(cwd, 'build/gfx1100/brightest.o'), 'latin1').slice(0, 4), '\x7fELF');
  t.equal(await metric(url, 'gcnopt_cache_requests_total{result="miss"}'), 2, 'before and after allocation');
  t.equal(run('make', ['--question'], { cwd }).status, 0, 'and then has nothing left to do');
});

t.test("the workflow's command writes the report that it posts", needs('llc-22'), async (t) => {
  const { env, jobs } = parse(example('pull-request-report.yml'));
  const cwd = t.testdir({ [env.KERNELS]: KERNELS, '.base': { [env.KERNELS]: { ...KERNELS } } });
  const command = jobs.report.steps.find(({ id }) => id === 'report').run.replace('npx --no -- gcnopt', GCNOPT);
  t.has(run('sh', ['-c', command], { cwd, env: { ...PLAIN_ENV, ...env } }), { status: 0 });
  t.match(readFileSync(join(cwd, 'report.md'), 'utf8'), /^\|.*instructions/im);
});
