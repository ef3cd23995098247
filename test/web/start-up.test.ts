import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { CLI, ROOT, run } from '../helpers/programs.js';

// The test runner puts loaders of its own into every process, before this one.
const LOG_LOADS = `data:text/javascript,${encodeURIComponent(`
  import { createRequire } from 'node:module';
  const loaded = () => Object.keys(createRequire('/').cache);
  const before = new Set(loaded());
  process.on('exit', () => console.error(loaded().filter((path) => !before.has(path)).join(' ')));`)}`;

t.test('gcnopt opt loads only the libraries that it needs', async (t) => {
  const packages = (...flags) => {
    const args = ['--import', LOG_LOADS, CLI, 'opt', join(ROOT, 'examples/brightest.mir'), ...flags];
    return [...new Set(run(process.execPath, args).stderr.match(/(?<=node_modules\/)[^/]+/g))];
  };
  t.same(packages(), ['commander', 'fastest-levenshtein']);
  t.same(packages('--diff'), ['commander', 'fastest-levenshtein', 'diff']);
});

t.test('the saved bytecode serves the command', async (t) => {
  const check = `import { tuneV8 } from './dist/service/threads/v8-tuning.js';
    import { compileBundle } from './dist/support/bundle.js';
    tuneV8();
    console.log(compileBundle().cachedDataRejected);`;
  t.equal(run(process.execPath, ['--input-type=module', '--eval', check], { cwd: ROOT }).stdout, 'false\n');
});

t.test("the page's libraries are bundled with their licences, and never installed with the package", async (t) => {
  const { dependencies } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  const licences = readFileSync(join(ROOT, 'dist/page/licenses.txt'), 'utf8');
  for (const name of ['@codemirror/view', '@codemirror/merge', '@dagrejs/dagre']) {
    t.match(licences, `${name}\n`);
    t.notOk(dependencies[name]);
  }
});
