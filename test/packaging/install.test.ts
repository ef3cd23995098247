/** The package, installed outside the checkout as a user would. This needs the npm registry or a warm npm cache. */
import { cpSync, existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import t from 'tap';
import { Daemon, listening } from '../support/daemons.js';
import { call, optimized } from '../support/http.js';
import { installing, mustRun, scratchFor } from '../support/install.js';
import { needs, ROOT } from '../support/programs.js';
import { EXAMPLE } from '../support/workloads.js';

// Each install builds the package.
t.setTimeout(900_000);

const EXPECTED = optimized(EXAMPLE, { target: undefined });

function install(folder, source) {
  const project = join(folder, 'project');
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{}');
  mustRun('npm', ['install', source], project);
  return project;
}

async function doesTheMainJob(t, project) {
  const command = join(project, 'node_modules/.bin/gcnopt');
  t.equal(mustRun(command, ['opt', 'node_modules/gcnopt/examples/brightest.mir'], project), EXPECTED);
  const service = await listening(new Daemon(command, ['serve', '--port', '0', '--workers', '1']));
  t.teardown(() => service.stop());
  t.equal((await call(`${service.url}/v1/optimize`, EXAMPLE)).text, EXPECTED);
  t.equal((await call(`${service.url}/docs`)).status, 200);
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

t.test('from the tarball of npm pack', OPTIONS, async (t) => {
  const folder = scratchFor(t);
  const copy = copyOfCheckout(folder);
  symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'));
  const tarball = mustRun('npm', ['pack', '--silent'], copy).trim().split('\n').at(-1);
  const project = install(folder, join(copy, tarball));
  await doesTheMainJob(t, project);
});

t.test('from a git URL', OPTIONS, async (t) => {
  const folder = scratchFor(t);
  const copy = copyOfCheckout(folder);
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid', '-c', 'commit.gpgsign=false'];
  for (const args of [['init'], ['add', '.'], [...identity, 'commit', '-m', 'copy']]) mustRun('git', args, copy);
  await doesTheMainJob(t, install(folder, `git+${pathToFileURL(copy)}`));
});
