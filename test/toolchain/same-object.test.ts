/** A command gives one device code, or it fails: whatever happens to a server, a process or a cache. */
import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import t from 'tap';
import { runOptimizer } from '../../dist/optimizer/optimize.js';
import { pluginFor } from '../../dist/toolchain/plugin/store.js';
import { freePort, processesWith } from '../helpers/daemons.js';
import { scratchFor } from '../helpers/install.js';
import { CLI, findProgram } from '../helpers/programs.js';
import { BRIGHTEST } from './compile/modules.js';
import { CC, changing, daemonFor, HIP, HIP_FLAGS, needsPlugin, serverFor, start } from './plugin/support.js';

const cwd = scratchFor(t);
const [source, output] = [join(cwd, 'a.hip'), join(cwd, 'a.s')];
writeFileSync(source, HIP);
const DEVICE = [
  'clang++-22',
  ...HIP_FLAGS,
  '--offload-arch=gfx1030',
  '--cuda-device-only',
  '-S',
  '-fno-crash-diagnostics',
];
const CLANG = [...DEVICE, source];
const COMPILE = [process.execPath, CLI, 'compile', '-', '-t', 'gfx1030', '--llc', 'llc-22', '-q'];

async function build(command, env = {}, input = BRIGHTEST) {
  rmSync(output, { force: true });
  const { status, stderr } = await start([...command, '-o', output], { cwd, env, input });
  return { status, stderr, code: existsSync(output) ? readFileSync(output, 'utf8') : undefined };
}

const spoilt = (line) => changing((code) => code.replace(/^(?= +S_ENDPGM)/m, `    ${line}\n`));

function script(name, text) {
  const path = join(scratchFor(t), name);
  writeFileSync(path, `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  return path;
}

t.test('whatever a server does, the code is the same', needsPlugin(), async (t) => {
  const silent = await serverFor(t, () => undefined);
  const refusing = async (status) => (await serverFor(t, () => 'no', { status })).env;
  const servers = [
    [{ GCNOPT_SERVER: `http://127.0.0.1:${await freePort()}` }, /cannot reach/],
    [{ ...silent.env, GCNOPT_TIMEOUT: '1' }, /no answer within 1 s/],
    [await refusing(502), /answered 502/],
    [await refusing(429), /answered 429/],
    [(await serverFor(t, () => ({ code: 'too-large', detail: 'a limit' }), { status: 422 })).env, /a limit/],
    [(await serverFor(t, spoilt('S_SLEEP 1'), { build: 'other' })).env, /another build/],
    [(await serverFor(t, () => ({ stats: {} }))).env, /not the MIR text|no gcnopt answer/],
    [(await serverFor(t, spoilt('NO_SUCH'))).env, /NO_SUCH/],
  ];
  const flag = [...CLANG, '-Werror', `-fpass-plugin=${await pluginFor('clang++-22')}`];
  const ways = { flag, cc: [...CC, ...CLANG], compile: COMPILE, resume: [...COMPILE, '--resume', 'in-place'] };
  t.equal((await build(flag)).code, (await build(ways.cc)).code, 'the flag gives what the launcher gives');
  t.not((await build(flag)).code, (await build(CLANG)).code);
  for (const [way, command] of Object.entries(ways)) {
    const { code } = await build(command);
    // The launcher and `compile` leave the server to the daemon, as the flag does.
    for (const [env, cause] of ['flag', 'resume'].includes(way) ? servers : servers.slice(0, 2)) {
      const built = await build(command, { ...env, GCNOPT_STRICT: '1' });
      t.has(built, { status: 0, code }, `${way}: ${cause.source}`);
      t.match(built.stderr, /^\S+ warning: the server's work is done on this machine: .*\n$/);
      t.match(built.stderr, cause);
    }
  }
  t.ok(silent.requests.length <= Object.keys(ways).length, 'a silent server is waited for once');
});

t.test('every command that compiles reads the same variables', needsPlugin(), async (t) => {
  const flag = [...CLANG, `-fpass-plugin=${await pluginFor('clang++-22')}`];
  for (const command of [flag, [...CC, ...CLANG], COMPILE]) {
    const { requests, env } = await serverFor(t);
    const variables = { PASSES: 'dce,peephole', DISABLE: 'nsz', MAX_REWRITES: '9', RELAX_FLOATS: 'yes', VERIFY: '1' };
    for (const [name, value] of Object.entries(variables)) env[`GCNOPT_${name}`] = value;
    t.has(await build(command, env), { status: 0, stderr: '' });
    t.has(requests[0], {
      passes: ['dce', 'peephole'],
      disable: ['nsz'],
      maxRewrites: 9,
      relaxFloats: true,
      verify: true,
    });
    t.match(await build(command, { GCNOPT_MAX_REWRITES: 'few' }), {
      status: 1,
      stderr: /GCNOPT_MAX_REWRITES is "few"/,
    });
  }
});

t.test('the flag has the fallback, unless it is switched off', needsPlugin(), async (t) => {
  const { env } = await serverFor(t, spoilt(Array(30).fill('S_SLEEP 1').join('\n    ')));
  const flag = async (settings) => [...CLANG, `-fpass-plugin=${await pluginFor('clang++-22', settings)}`];
  t.equal((await build(await flag({}), env)).code, (await build(CLANG)).code);
  t.match((await build(await flag({ fallback: false }), env)).code, 's_sleep');
  t.match((await build(await flag({}), { ...env, GCNOPT_FALLBACK: '0' })).code, 's_sleep');
});

t.test('a compiler that is killed runs again with the plugin, or the command fails', needsPlugin(), async (t) => {
  const ours = await build([...CC, ...CLANG]);
  const killing = (times, marker) => {
    let left = times;
    return daemonFor(t, (request) => {
      if (request.code.includes('right') && left-- > 0)
        for (const pid of processesWith(marker))
          if (!readFileSync(`/proc/${pid}/cmdline`).includes(CLI)) process.kill(pid, 'SIGKILL');
      return runOptimizer(request);
    });
  };
  t.has(await build([...CC, ...CLANG], await killing(1, output)), { status: 0, code: ours.code });
  const always = await build([...CC, ...CLANG], await killing(9, output));
  t.not(always.status, 0);
  const piped = await build([...CC, ...DEVICE, '-x', 'hip', '-'], await killing(1, output), HIP);
  t.not(piped.status, 0, 'a source on standard input cannot be read again');
});

t.test('a compiler that crashes twice on our code keeps its own, with a warning', needsPlugin(), async (t) => {
  const env = await daemonFor(
    t,
    spoilt(
      '%999:vgpr_32 = V_MAC_F16_e32 0, undef %998:vgpr_32, undef %997:vgpr_32, implicit $mode, implicit $exec\n    S_NOP 0, implicit %999',
    ),
  );
  const object = [...CLANG, '-Xclang', '-emit-obj'];
  const crashed = await build([...CC, ...object], env);
  t.has(crashed, { status: 0, code: (await build(object)).code });
  t.match(crashed.stderr, /gcnopt: warning: code is not optimized/);
  t.has(await build([...CC, '--strict', ...object], env), { status: 1, code: undefined });
});

t.test('an llc that is killed between stop and resume selects no other code', needsPlugin(), async (t) => {
  const marks = scratchFor(t);
  const llc = script(
    'llc',
    `case "$*" in *-x=mir*) mkdir "$MARK" 2>/dev/null && kill -KILL $$; [ -n "$ALWAYS" ] && kill -KILL $$;; esac\nexec ${findProgram('llc-22')} "$@"`,
  );
  const command = [...COMPILE, '--resume', 'in-place', '--llc', llc];
  t.same(await build(command, { MARK: join(marks, 'once') }), await build(command, { MARK: marks }));
  t.match(await build(command, { MARK: marks, ALWAYS: '1' }), { status: 1, code: undefined, stderr: /SIGKILL/ });
});

t.test('a cache that cannot be written is an error, and one that is deleted is harmless', needsPlugin(), async (t) => {
  for (const command of [[...CC, ...CLANG], COMPILE])
    t.match(await build(command, { XDG_CACHE_HOME: source }), { status: 1, code: undefined, stderr: /XDG_CACHE_HOME/ });

  // The compiled plugin is put back, so that only the test's time is saved.
  const built = dirname(dirname(await pluginFor('clang++-22')));
  const XDG_CACHE_HOME = scratchFor(t);
  const blank = join(XDG_CACHE_HOME, 'gcnopt', built.split('/').at(-1), 'blank.so');
  cpSync(join(built, 'blank.so'), blank);
  const deleting = script(
    'wrap',
    `mkdir "$XDG_CACHE_HOME/once" 2>/dev/null && rm -r "${dirname(blank)}"/*-*\nexec "$@"`,
  );
  const deleted = await build([...CC, deleting, ...CLANG], { XDG_CACHE_HOME });
  t.has(deleted, { status: 0, code: (await build([...CC, ...CLANG])).code });
});

t.test('code that the plugin never saw is a warning, and in a strict build an error', needsPlugin(), async (t) => {
  const dropping = script(
    'wrap',
    'for word; do shift; case $word in -fpass-plugin=*) ;; *) set -- "$@" "$word";; esac; done\nexec "$@"',
  );
  const uncalled = /without calling the plugin/;
  t.match(await build([...CC, dropping, ...CLANG]), { status: 0, stderr: uncalled, code: /left:/ });
  t.match(await build([...CC, '--strict', dropping, ...CLANG]), { status: 1, stderr: uncalled, code: undefined });
  const newManager = [...COMPILE, '-X', '-enable-new-pm'];
  t.match(await build(newManager), { status: 0, stderr: uncalled });
  t.match(await build([...newManager, '--strict']), { status: 1, stderr: uncalled, code: undefined });
});

t.test('so is a --verify that could not run', needsPlugin(), async (t) => {
  const endless = BRIGHTEST.replace('  store float', '  call void @llvm.trap()\n  store float').replace(
    'br i1 %inside',
    'call void asm sideeffect "s_sethalt 1", ""()\n  br i1 %inside',
  );
  const llc = ['llc-22', '-mcpu=gfx1030', '-load', await pluginFor('llc-22')];
  const stderr = /--verify could not check brightest/;
  for (const command of [COMPILE, llc]) {
    t.has(await build(command, { GCNOPT_VERIFY: '1', GCNOPT_STRICT: '1' }), { status: 0, stderr: '' });
    t.match(await build(command, { GCNOPT_VERIFY: '1' }, endless), { status: 0, stderr });
    t.match(await build(command, { GCNOPT_VERIFY: '1', GCNOPT_STRICT: '1' }, endless), { status: 1, stderr });
  }
});
