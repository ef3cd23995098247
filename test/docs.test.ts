/** The manual's commands and examples work as written. */
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import t from 'tap';
import { supportedNodes } from '../dist/formats/dag/reader.js';
import { optimize } from '../dist/index.js';
import { Daemon, listening } from './helpers/daemons.js';
import { debianRocm, INSTALL_STEPS, scratchFor } from './helpers/install.js';
import { CLI, findProgram, needs, ROOT, run } from './helpers/programs.js';
import { deviceCode, needsPlugin, start } from './toolchain/plugin/support.js';

const read = (path) => readFileSync(join(ROOT, path), 'utf8');
const blocksOf = (path, language) =>
  [...read(path).matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 'gs'))].map(([, block]) => block);
const commandsOf = (path) => blocksOf(path, 'sh').flatMap((block) => block.replace(/ +#.*/g, '').trim().split('\n'));

t.test("the README's commands", needs('llc-22', 'curl', 'sh'), async (t) => {
  // This is what `npm start` runs, with no npm between the test and the process that it must stop.
  const script = `cd "$0" && exec ${JSON.parse(read('package.json')).scripts.start}`;
  const service = await listening(new Daemon('sh', ['-c', script, ROOT], { GCNOPT_PORT: '0', GCNOPT_WORKERS: '1' }));
  t.teardown(() => service.stop());
  const cwd = t.testdir();
  cpSync(join(ROOT, 'examples'), join(cwd, 'examples'), { recursive: true });
  // The next two tests account for the rest.
  const commands = commandsOf('README.md').filter((command) => !/^(npm ci|cmake) /.test(command));
  for (const command of commands) {
    const local = command.replace('http://127.0.0.1:8080', service.url).replace(/^gcnopt/, '"$0" "$1"');
    const { status, stderr } = run('sh', ['-c', local, process.execPath, CLI], { cwd });
    t.equal(status, 0, command, { stderr });
  }
  for (const output of ['out.s', 'brightest.s']) t.match(readFileSync(join(cwd, output), 'utf8'), 's_endpgm');
  t.notMatch(readFileSync(join(cwd, 'optimized/brightest.s'), 'utf8'), 's_or_b32', "the shader's two tests are one");
});

t.test("each of the README's npm commands is one that CI or a test runs", async (t) => {
  const steps = commandsOf('README.md').flatMap((line) => (line.startsWith('npm ') ? line.split(' && ') : []));
  // These two cannot run inside the tests: the first replaces their packages, and the second starts them.
  const inCi = ['npm ci', 'npm test'];
  for (const step of inCi) t.ok(read('.ci/run').split('\n').includes(step), step);
  t.same(new Set(steps), new Set([...inCi, 'npm start', ...INSTALL_STEPS]));
});

const GUIDE_TOOLS = needsPlugin('cmake', 'make', 'ccache', 'hipcc', 'ld.lld-22', 'clang-offload-bundler-22');

t.test("the guide's commands", GUIDE_TOOLS, async (t) => {
  const cwd = scratchFor(t);
  cpSync(join(ROOT, 'examples'), join(cwd, 'examples'), { recursive: true });
  const quoted = (words) => words.map((word) => `'${word}'`).join(' ');
  const setup = quoted([...debianRocm(join(cwd, 'rocm')), '-DCMAKE_HIP_ARCHITECTURES=gfx1030']);
  const scripts = {
    gcnopt: `exec ${quoted([process.execPath, CLI])} "$@"`,
    cmake: `[ "$1" = -S ] && set -- "$@" ${setup}\nexec '${findProgram('cmake')}' "$@"`,
  };
  mkdirSync(join(cwd, 'bin'));
  for (const [name, script] of Object.entries(scripts))
    writeFileSync(join(cwd, 'bin', name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const env = {
    PATH: `${join(cwd, 'bin')}${delimiter}${process.env.PATH}`,
    CCACHE_DIR: join(cwd, 'ccache'),
    CMAKE_BUILD_PARALLEL_LEVEL: '2',
  };
  const shell = (command) => start(['sh', '-c', command], { cwd, env });
  const sizeOf = async (build) =>
    (await deviceCode(join(cwd, build, 'brightest'))).flatMap(Object.values).flat().length;

  const commands = commandsOf('docs/guide.md');
  const gate = commands.find((command) => command.includes('--kernel-threshold'));
  for (const command of commands) {
    // The build that bisects has no rewrites, so its figures serve as those of a bad change.
    const ended = await shell(command.replace('GCNOPT_FALLBACK=0', 'GCNOPT_REPORT=$PWD/new $&'));
    t.equal(ended.status, 0, command, ended);
    if (command !== gate) continue;
    t.match(readFileSync(join(cwd, 'comment.md'), 'utf8'), 'brightest', 'the gate saw the kernel');
    await shell('GCNOPT_STRICT=1 cmake --build build --clean-first');
    t.match((await shell('ccache --print-stats')).stdout, /^direct_cache_hit\t2$/m, 'the next build hits the cache');
    t.ok((await sizeOf('build')) < (await sizeOf('plain')), 'and gets the optimized code');
  }
  t.has(await shell(gate), { status: 2 }, 'the gate stops a slower kernel');

  const steps = commandsOf('README.md').flatMap((line) => (line.startsWith('cmake ') ? line.split(' && ') : []));
  for (const step of steps)
    t.ok(
      commands.some((command) => command.endsWith(step)),
      `the README's ${step}`,
    );
});

t.test('every link leads to a file, and to a heading in it', async (t) => {
  const pages = readdirSync(join(ROOT, 'docs')).filter((name) => name.endsWith('.md'));
  const anchorsOf = (path) =>
    [...read(path).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = [];
  for (const page of ['README.md', 'CONTRIBUTING.md', 'CHANGELOG.md', ...pages.map((name) => `docs/${name}`)])
    for (const [link, file, anchor] of read(page)
      .replace(/```.*?```/gs, '')
      .matchAll(/\]\(([\w./-]*)(?:#([\w-]+))?\)/g)) {
      const path = file ? join(dirname(page), file) : page;
      if (!existsSync(join(ROOT, path)) || (anchor && !anchorsOf(path).includes(anchor)))
        broken.push(`${page}: ${link}`);
    }
  t.same(broken, []);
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
