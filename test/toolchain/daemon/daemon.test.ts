/** The daemon's life: how the plugin starts it, what it holds, and when it ends. */
import { lstatSync, mkdirSync, readdirSync, readFileSync, readlinkSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { runOptimizer } from '../../../dist/optimizer/optimize.js';
import { buildId } from '../../../dist/support/version.js';
import { converse } from '../../../dist/toolchain/daemon/conversation.js';
import { pluginFor } from '../../../dist/toolchain/plugin/store.js';
import { daemonsIn, until } from '../../helpers/daemons.js';
import { scratchFor } from '../../helpers/install.js';
import { BRIGHTEST } from '../compile/modules.js';
import { listenAsDaemon, needsPlugin, start } from '../plugin/support.js';

const LLC = ['llc-22', '-O3', '-mcpu=gfx1100'];
const FOLDER = `gcnopt-${process.getuid()}`;

async function compile(env, { before = [], cwd = undefined, plugin = undefined } = {}) {
  return start([...before, ...LLC, '-load', plugin ?? (await pluginFor('llc-22'))], { input: BRIGHTEST, env, cwd });
}

t.test('parallel compiles share one private daemon, which ends when idle', needsPlugin(), async (t) => {
  const TMPDIR = scratchFor(t);
  const expected = await compile({});
  t.has(expected, { status: 0, stderr: '' });
  t.same(await Promise.all([1, 2, 3].map(() => compile({ TMPDIR }))), [expected, expected, expected]);
  const [pid, ...others] = daemonsIn(TMPDIR);
  t.same(others, []);
  t.equal(lstatSync(join(TMPDIR, FOLDER)).mode & 0o777, 0o700);

  process.kill(pid, 'SIGKILL');
  await until(() => daemonsIn(TMPDIR).length === 0);
  t.same(await compile({ TMPDIR, GCNOPT_IDLE: '1' }), expected, "a killed daemon's socket is taken over");
  await until(() => daemonsIn(TMPDIR).length === 0);
  t.same(readdirSync(join(TMPDIR, FOLDER)), []);
});

t.test('it takes any TMPDIR, holds nothing of the build, and ends with its folder', needsPlugin(), async (t) => {
  const cwd = scratchFor(t);
  const TMPDIR = 'relative and too long for the path of a socket '.repeat(3);
  mkdirSync(join(cwd, TMPDIR));
  const holding = ['bash', '-c', 'exec "$@" 7>>lock 200>>lock', '-'];
  t.same(await compile({ TMPDIR }, { cwd, before: holding }), await compile({}));
  const [pid] = daemonsIn(cwd);
  const open = readdirSync(`/proc/${pid}/fd`).flatMap((name) => {
    try {
      return readlinkSync(`/proc/${pid}/fd/${name}`);
    } catch {
      return [];
    }
  });
  t.ok(open.length > 0);
  t.notMatch(open.join(), join(cwd, 'lock'));
  rmSync(join(cwd, TMPDIR), { recursive: true });
  await until(() => daemonsIn(cwd).length === 0);
});

t.test('a daemon that cannot be had fails the compile', needsPlugin(), async (t) => {
  const [open, other] = [scratchFor(t), scratchFor(t)];
  mkdirSync(join(open, FOLDER), { mode: 0o755 });
  t.match(await compile({ TMPDIR: open }), { status: 1, stderr: /gcnopt: .*is not private/ });
  t.match(await compile({ TMPDIR: join(other, 'absent') }), { status: 1, stderr: /cannot make .* in TMPDIR/ });
  t.match(await compile({ TMPDIR: other, GCNOPT_IDLE: 'never' }), { status: 1, stderr: /not start: .*GCNOPT_IDLE/ });
  t.same(daemonsIn(other), []);
});

t.test('a lost daemon is asked again during the trials, and fails the compile after them', needsPlugin(), async (t) => {
  const hangingUp = (isLate) => {
    let hasHungUp = false;
    return listenAsDaemon(t, (line, socket) => {
      const say = line.say.bind(line);
      line.say = (reply) => {
        if (hasHungUp || !reply.blocks || Boolean(reply.isChecked) !== isLate) return say(reply);
        hasHungUp = true;
        socket.destroy();
        socket.push(null);
      };
      return converse(line, runOptimizer);
    });
  };
  t.same(await compile(await hangingUp(false)), await compile({}));
  t.match(await compile(await hangingUp(true)), { status: 1, stderr: /the daemon ended .* in mid-compile/ });
});

t.test('a plugin of another build is refused', needsPlugin(), async (t) => {
  const plugin = join(scratchFor(t), 'old.so');
  const current = await pluginFor('llc-22');
  t.match(current, buildId(), "the plugin's path names the build");
  writeFileSync(plugin, readFileSync(current, 'latin1').replace(buildId(), '0'.repeat(16)), 'latin1');
  t.match(await compile({}, { plugin }), { status: 1, stderr: /another build of gcnopt. Run gcnopt plugin again/ });
});
