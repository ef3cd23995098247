import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { CLI, ROOT, run } from '../support/programs.js';

const moduleOf = (source) => `data:text/javascript,${encodeURIComponent(source)}`;

const HOOKS = moduleOf(`
  import { writeSync } from 'node:fs';
  export const load = (url, context, next) => (writeSync(2, url + '\\n'), next(url, context));`);
const LOG_LOADS = moduleOf(`import { register } from 'node:module'; register(${JSON.stringify(HOOKS)});`);

t.test('gcnopt opt loads the diff library only for --diff, and none for reports', async (t) => {
  const packages = (...flags) => {
    const args = ['--import', LOG_LOADS, CLI, 'opt', join(ROOT, 'examples/brightest.mir'), ...flags];
    const loaded = run(process.execPath, args).stderr.match(/(?<=node_modules\/)[^/]+/g);
    return ['diff', 'csv-stringify'].filter((name) => loaded.includes(name));
  };
  t.same(packages(), []);
  t.same(packages('--diff'), ['diff']);
});

t.test("the page's libraries are bundled with their licences, and never installed with the package", async (t) => {
  const { dependencies } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  const licences = readFileSync(join(ROOT, 'dist/page/licenses.txt'), 'utf8');
  for (const name of ['@codemirror/view', '@codemirror/merge', '@dagrejs/dagre']) {
    t.match(licences, `${name}\n`);
    t.notOk(dependencies[name]);
  }
});
