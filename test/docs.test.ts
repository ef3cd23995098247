/** The manual's commands and examples work as written. */
import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { supportedNodes } from '../dist/formats/dag/reader.js';
import { optimize } from '../dist/index.js';
import { startService } from './helpers/daemons.js';
import { CLI, needs, ROOT, run } from './helpers/programs.js';

const read = (path) => readFileSync(join(ROOT, path), 'utf8');
const blocksOf = (path, language) =>
  [...read(path).matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 'gs'))].map(([, block]) => block);

t.test("the README's commands", needs('llc-22', 'curl', 'sh'), async (t) => {
  const service = await startService();
  t.teardown(() => service.stop());
  const cwd = t.testdir();
  cpSync(join(ROOT, 'examples'), join(cwd, 'examples'), { recursive: true });
  // The packaging tests install and start a fresh copy, and build the CMake example with it.
  const commands = blocksOf('README.md', 'sh')
    .flatMap((block) => block.trim().split('\n'))
    .filter((command) => !/^(npm ci|cmake) /.test(command));
  for (const command of commands) {
    const local = command.replace('http://127.0.0.1:8080', service.url).replace(/^gcnopt/, '"$0" "$1"');
    const { status, stderr } = run('sh', ['-c', local, process.execPath, CLI], { cwd });
    t.equal(status, 0, command, { stderr });
  }
  for (const output of ['out.s', 'brightest.s']) t.match(readFileSync(join(cwd, output), 'utf8'), 's_endpgm');
  t.notMatch(readFileSync(join(cwd, 'optimized/brightest.s'), 'utf8'), 's_or_b32', "the shader's two tests are one");
});

t.test('the formats page', async (t) => {
  const [mir, dag] = blocksOf('docs/formats.md', 'json').map((block) => JSON.parse(block));
  t.match(optimize({ format: 'mir', code: mir, target: 'gfx900', emit: 'mir-text' }).code, 'S_MOV_B32 7');
  t.match(optimize({ format: 'dag', code: dag, target: 'gfx900', emit: 'mir-text' }).code, 'V_ADD_U32');
  const page = read('docs/formats.md');
  t.same(
    [...supportedNodes()].filter((name) => !page.includes(`\`${name}\``)),
    [],
    'lists every node',
  );
});
