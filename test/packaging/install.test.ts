/** The package, installed outside the checkout as a user would. This needs the npm registry or a warm npm cache. */
import { cpSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import t from 'tap';
import { Daemon, listening } from '../helpers/daemons.js';
import { call, optimized } from '../helpers/http.js';
import { debianRocm, INSTALL_STEPS, installing, mustRun, scratchFor } from '../helpers/install.js';
import { needs, ROOT } from '../helpers/programs.js';
import { EXAMPLE } from '../helpers/workloads.js';
import { deviceCode, needsPlugin, start } from '../toolchain/plugin/support.js';

// Each install builds the package.
t.setTimeout(900_000);

const EXPECTED = optimized(EXAMPLE, { target: undefined });

async function doesTheMainJob(t, { bin, home }) {
  const command = join(bin, 'gcnopt');
  t.equal(mustRun(command, ['opt', 'examples/brightest.mir'], home), EXPECTED);
  const service = await listening(new Daemon(command, ['serve', '--port', '0', '--workers', '1']));
  t.teardown(() => service.stop());
  t.equal((await call(`${service.url}/v1/optimize`, EXAMPLE)).text, EXPECTED);
  t.equal((await call(`${service.url}/docs`)).status, 200);
}

async function buildsTheExample(t, project, { bin, home }) {
  const PATH = `${bin}${delimiter}${process.env.PATH}`;
  const env = { PATH, XDG_CACHE_HOME: join(project, 'cache'), GCNOPT_STRICT: '1', GCNOPT_IDLE: '5' };
  const inProject = async (...command) => {
    const ended = await start(command, { cwd: project, env: { ...env, GCNOPT_REPORT: join(project, 'figures') } });
    t.equal(ended.status, 0, command.slice(0, 2).join(' '), ended);
    return ended.stdout;
  };
  const source = join(home, 'examples/hip');
  await inProject(
    'cmake',
    '-S',
    source,
    '-B',
    'build',
    '-DCMAKE_HIP_COMPILER_LAUNCHER=gcnopt;cc',
    ...debianRocm(join(project, 'rocm')),
  );
  await inProject('cmake', '--build', 'build', '--parallel', '2');
  const { modules } = JSON.parse(await inProject('gcnopt', 'report', 'figures', '--format', 'json'));
  const filters = modules.filter(({ name }) => name.includes('filters.hip'));
  t.match(filters, [{ outcome: 'optimized' }, { outcome: 'optimized' }]);
  t.same(
    (await deviceCode(join(project, 'build/brightest')))
      .flatMap(Object.values)
      .map(({ length }) => length)
      .sort(),
    filters.map(({ after }) => after.instructions).sort(),
    'the program holds the code that the report tells of',
  );
}

/** The files that git has or would take. Packing the checkout itself would rebuild dist/ under the other tests. */
function copyOfCheckout(folder) {
  const copy = join(folder, 'gcnopt');
  const files = mustRun('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], ROOT).split('\0');
  for (const file of files) if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(copy, file));
  return copy;
}

const OPTIONS = existsSync(join(ROOT, '.git'))
  ? { ...installing(), ...needs('git') }
  : { skip: 'needs a git checkout' };

t.test('as the README says', OPTIONS, async (t) => {
  const folder = scratchFor(t);
  const copy = copyOfCheckout(folder);
  symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'));
  const prefix = join(folder, 'global');
  mustRun('env', [`npm_config_prefix=${prefix}`, 'sh', '-c', INSTALL_STEPS.join(' && ')], copy);
  const installed = { bin: join(prefix, 'bin'), home: join(prefix, 'lib/node_modules/gcnopt') };
  await doesTheMainJob(t, installed);
  const tools = needsPlugin('cmake', 'make', 'hipcc', 'ld.lld-22', 'clang-offload-bundler-22');
  t.test('the CMake example builds through the launcher', tools, (t) => buildsTheExample(t, folder, installed));
});

t.test('from a git URL', OPTIONS, async (t) => {
  const folder = scratchFor(t);
  const copy = copyOfCheckout(folder);
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid', '-c', 'commit.gpgsign=false'];
  for (const args of [['init'], ['add', '.'], [...identity, 'commit', '-m', 'copy']]) mustRun('git', args, copy);
  const project = join(folder, 'project');
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{}');
  mustRun('npm', ['install', `git+${pathToFileURL(copy)}`], project);
  await doesTheMainJob(t, { bin: join(project, 'node_modules/.bin'), home: join(project, 'node_modules/gcnopt') });
});
