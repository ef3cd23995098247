/** A command behind the launcher sees what it would see alone. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { until } from '../../helpers/daemons.js';
import { scratchFor } from '../../helpers/install.js';
import { needs, PLAIN_ENV } from '../../helpers/programs.js';
import { CC, HIP, HIP_FLAGS, needsPlugin, serverFor, start } from '../plugin/support.js';

const DEVICE = `clang++-22 ${HIP_FLAGS.join(' ')} --offload-arch=gfx1030 --cuda-device-only -S a.hip -o -`;

/** In the script, `"$@"` is the launcher or nothing. */
const inShell = (script, options, launcher = CC) => start(['bash', '-c', script, '-', ...launcher], options);

async function isInvisible(t, script, options) {
  const alone = await inShell(script, options, []);
  t.equal(alone.status, 0, alone.stderr);
  t.same(await inShell(script, options), alone, script);
}

t.test('arguments and variables keep their bytes', needsPlugin(), async (t) => {
  const cwd = t.testdir({ 'a.hip': `${HIP}__attribute__((device, used)) char text[] = TEXT;` });
  await isInvisible(
    t,
    `NAME=$'\\xff\\n' "$@" sh -c 'printf "[%s]" "$NAME" "$@"' - $'caf\\xe9 \\'$x\\n' '' é $'\\xef\\xbf\\xbd'`,
    { cwd },
  );
  const { stdout } = await inShell(`"$@" ${DEVICE} -w $'-DTEXT="caf\\xe9"'`, { cwd });
  t.match(stdout, '"caf\\351"');
});

t.test('descriptors reach the command, and no others', needs('make'), async (t) => {
  const cwd = t.testdir({ Makefile: "all:\n\t+@$(LAUNCHER) sh -c 'ls /proc/$$$$/fd'\n" });
  await isInvisible(
    t,
    `"$@" sh -c 'ls /proc/$$/fd; cat <&5' 4>/dev/null 5< <(echo five) 9>&1 16<Makefile 200<Makefile`,
    { cwd },
  );
  await isInvisible(t, 'make -j3 LAUNCHER="$*"', { cwd });
});

t.test('a response file may be a pipe', needsPlugin(), async (t) => {
  const cwd = t.testdir({ 'a.hip': HIP });
  const piped = await inShell(`"$@" clang++-22 @<(echo ${DEVICE.replace('clang++-22', '')})`, { cwd });
  t.same(piped, await inShell(`"$@" ${DEVICE}`, { cwd }));
  t.not(piped.stdout, (await inShell(DEVICE, { cwd })).stdout);
});

t.test('a command that is no compiler runs once', needsPlugin(), async (t) => {
  const cwd = t.testdir({ 'a.hip': HIP });
  for (const name of ['wrap', 'clang-tidy']) writeFileSync(join(cwd, name), '#!/bin/sh\necho >>log\n', { mode: 0o755 });
  const commands = [
    './wrap chip.c',
    './wrap @flags a.hip',
    './clang-tidy a.hip',
    './wrap --offload-arch=gfx90a',
    `./wrap ${DEVICE}`,
  ];
  const ended = await inShell(commands.map((command) => `"$@" ${command}`).join('\n'), { cwd });
  t.equal(readFileSync(join(cwd, 'log'), 'utf8').length, commands.length);
  t.match(ended.stderr, 'names a GPU, but no clang or hipcc');
});

t.test('a script around clang is a compiler, and the flag may be there already', needsPlugin(), async (t) => {
  const cwd = t.testdir({ 'a.hip': HIP });
  writeFileSync(join(cwd, 'compile'), '#!/bin/sh\nexec clang++-22 "$@"\n', { mode: 0o755 });
  const ours = await inShell(`"$@" ${DEVICE}`, { cwd });
  t.same(await inShell(`"$@" ${DEVICE.replace('clang++-22', './compile')}`, { cwd }), ours);
  t.same(
    await inShell(`"$@" --strict ${DEVICE} -fpass-plugin="$("$1" "$2" plugin --compiler clang++-22)"`, { cwd }),
    ours,
  );
});

t.test('host code needs no TMPDIR', needs('clang-22'), async (t) => {
  const cwd = t.testdir({ 'a.c': 'int f(void) { return 1; }' });
  await isInvisible(t, '"$@" clang-22 -S a.c -o -', { cwd, env: { TMPDIR: join(cwd, 'absent') } });
});

t.test('Ctrl-C ends it while the optimizer is waited for, and leaves no file', needsPlugin(), async (t) => {
  const [cwd, TMPDIR] = [t.testdir({ 'a.hip': HIP }), scratchFor(t)];
  const { env, requests } = await serverFor(t, () => undefined);
  const options = {
    cwd,
    env: { ...PLAIN_ENV, ...env, TMPDIR, GCNOPT_TIMEOUT: '86400' },
    detached: true,
    stdio: 'ignore',
  };
  const launcher = spawn(CC[0], [...CC.slice(1), ...DEVICE.split(' ')], options);
  await until(() => requests.length);
  process.kill(-launcher.pid, 'SIGINT');
  t.same(await once(launcher, 'exit'), [null, 'SIGINT']);
  t.same(readdirSync(TMPDIR), [`gcnopt-${process.getuid()}`]);
  t.equal(requests.length, 1, 'the compiler does not run again');
});
