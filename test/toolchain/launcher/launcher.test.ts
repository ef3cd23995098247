import { readdirSync, readFileSync, realpathSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import t from 'tap';
import { readPlan } from '../../../dist/toolchain/launcher/jobs.js';
import { freePort } from '../../helpers/daemons.js';
import { scratchFor } from '../../helpers/install.js';
import { findProgram, gcnopt, needs } from '../../helpers/programs.js';
import {
  CC,
  changing,
  deviceCode,
  everyKernelShrinks,
  HIP,
  HIP_FLAGS,
  needsPlugin,
  serverFor,
  start,
  withoutHeaders,
} from '../plugin/support.js';

const WAYS = {
  'the plugin': needsPlugin('ld.lld-22', 'clang-offload-bundler-22'),
  'stop and resume': needs('clang++-19', 'llc-19', 'ld.lld-19', 'clang-offload-bundler-19', 'llvm-objdump-22'),
};

/** The front end tells of each of its runs. */
const TALKATIVE = `${HIP}#ifdef __HIP_DEVICE_COMPILE__\n#warning front end\n#endif\n`;

/** Runs a command alone and through the launcher, and reads the device code of each. */
async function compare(t, command, output, options) {
  const codeAfter = async (full) => {
    const ended = await start(full, options);
    t.equal(ended.status, 0, 'it builds', ended);
    return {
      ...ended,
      code: await deviceCode(join(options.cwd, output)),
      bytes: readFileSync(join(options.cwd, output)),
    };
  };
  return { plain: await codeAfter(command), ours: await codeAfter([...CC, ...command]) };
}

for (const [way, options] of Object.entries(WAYS)) {
  const clang = way === 'the plugin' || options.skip ? 'clang++-22' : join(withoutHeaders(scratchFor(t)), 'clang++');
  const compiling = [clang, ...HIP_FLAGS, '--offload-arch=gfx1030', '-c', 'a.hip'];

  t.test(`${way}: two GPUs, a response file and a dependency file`, options, async (t) => {
    const { env } = await serverFor(t);
    const cwd = t.testdir({
      'a b.hip': '#include "kernels.h"\n',
      'kernels.h': TALKATIVE,
      flags: `${HIP_FLAGS.join(' ')} --offload-arch=gfx90a:xnack+ --offload-arch=gfx1030\n-Lunused -c "a b.hip"`,
    });
    const command = [clang, '@flags', '-g', '-MD', '-MF', 'a.d', '-o', 'a.o'];
    const { plain, ours } = await compare(t, command, 'a.o', { cwd, env: { ...env, GCNOPT_REPORT: 'figures' } });
    everyKernelShrinks(t, plain.code, ours.code, 2, 'every kernel shrinks');
    t.equal(ours.stderr, plain.stderr, "the diagnostics are the compiler's");
    t.equal(ours.stderr.match(/warning: front end/g).length, 2, 'the front end runs once for each GPU');
    t.match(readFileSync(join(cwd, 'a.d'), 'utf8'), /^a\.o: .*kernels\.h/s);
    const report = gcnopt(['report', 'figures', '--format', 'markdown'], { cwd });
    t.match(report, { status: 0, stdout: /gfx90a/ });
    t.match(report.stdout, /\bright\b/);
  });

  t.test(
    `${way}: a kernel that would grow keeps the compiler's code, and its neighbour gets ours`,
    options,
    async (t) => {
      const padding = '    S_SLEEP 1\n'.repeat(20);
      const padded = (code, { passes }) =>
        passes ? code : code.replace(/(^name: +left$.*?)(?=^ +S_ENDPGM)/ms, `$1${padding}`);
      const { env } = await serverFor(t, changing(padded));
      const { plain, ours } = await compare(t, compiling, 'a.o', { cwd: t.testdir({ 'a.hip': HIP }), env });
      t.same(ours.code[0].left, plain.code[0].left);
      t.ok(ours.code[0].right.length < plain.code[0].right.length);
    },
  );

  t.test(`${way}: -fgpu-rdc is optimized at the link`, options, async (t) => {
    const { env } = await serverFor(t);
    const cwd = t.testdir({ 'a.hip': HIP });
    t.has(await start([...CC, ...compiling, '-fgpu-rdc'], { cwd, env }), { status: 0, stderr: '' });
    const link = [
      clang,
      '-O3',
      '-fgpu-rdc',
      '--hip-link',
      '--offload-arch=gfx1030',
      '-no-hip-rt',
      '-r',
      'a.o',
      '-o',
      'all.o',
    ];
    const { plain, ours } = await compare(t, link, 'all.o', { cwd, env });
    everyKernelShrinks(t, plain.code, ours.code, 1, 'every kernel shrinks');
    t.equal(ours.stderr, plain.stderr);
  });

  t.test(`${way}: failures`, options, async (t) => {
    const cwd = t.testdir({
      'a.hip': HIP,
      'syntax.hip': 'nonsense',
      'late.hip': `${HIP}KERNEL big(int *p) { __attribute__((shared)) int all[99999]; all[*p] = 1; *p = all[p[1]]; }`,
    });
    const env = { GCNOPT_SERVER: `http://127.0.0.1:${await freePort()}` };
    const twoGpus = [...compiling, '--offload-arch=gfx90a'];
    const { ours } = await compare(t, twoGpus, 'a.o', { cwd, env });
    t.match(ours.stderr, /^gcnopt: warning: .*cannot reach.*\n$/, 'one warning for two GPUs');
    t.has(await start([...CC, '--strict', ...twoGpus], { cwd }), { status: 0, stderr: '' });
    t.ok(ours.bytes.equals(readFileSync(join(cwd, 'a.o'))), 'the object is the same as with no server');
    for (const source of ['syntax.hip', 'late.hip']) {
      const command = [...compiling.slice(0, -1), source];
      const [alone, launched] = [await start(command, { cwd }), await start([...CC, ...command], { cwd, env })];
      t.equal(launched.status, 1);
      t.same(launched.stderr.match(/error: .*/g), alone.stderr.match(/error: .*/g), source);
      t.notMatch(launched.stderr, 'gcnopt');
    }
  });
}

t.test('the new offload driver', needsPlugin('ld.lld-22', 'clang-linker-wrapper-22'), async (t) => {
  const { env } = await serverFor(t);
  const command = ['clang++-22', ...HIP_FLAGS, '--offload-new-driver', '--offload-arch=gfx942,gfx1100', '-c', 'a.hip'];
  const { plain, ours } = await compare(t, command, 'a.o', { cwd: t.testdir({ 'a.hip': HIP }), env });
  everyKernelShrinks(t, plain.code, ours.code, 2, 'every kernel shrinks');
  t.equal(ours.stderr, '');
});

t.test('hipcc, pointed at clang 22', needsPlugin('hipcc', 'ld.lld-22'), async (t) => {
  const { env } = await serverFor(t);
  const cwd = t.testdir({ 'a.hip': HIP, bin: {} });
  // Debian's hipcc looks for the clang that it was packaged with.
  const tools = dirname(realpathSync(findProgram('clang++-22')));
  for (const name of ['clang', 'clang++'])
    for (const suffix of ['', '-15']) symlinkSync(join(tools, name), join(cwd, 'bin', name + suffix));
  const command = ['hipcc', ...HIP_FLAGS, '--offload-arch=gfx1030', '-c', 'a.hip'];
  const { plain, ours } = await compare(t, command, 'a.o', {
    cwd,
    env: { ...env, HIP_PLATFORM: 'amd', HIP_CLANG_PATH: join(cwd, 'bin') },
  });
  everyKernelShrinks(t, plain.code, ours.code, 1, 'every kernel shrinks');
});

t.test(
  'a clang before 19 runs unchanged, with one warning',
  needs('clang++-15', 'ld.lld-15', 'llvm-objdump-22'),
  async (t) => {
    const command = ['clang++-15', ...HIP_FLAGS, '--offload-arch=gfx1030', '--offload-arch=gfx90a', '-c', 'a.hip'];
    const { plain, ours } = await compare(t, command, 'a.o', { cwd: t.testdir({ 'a.hip': HIP }) });
    t.ok(ours.bytes.equals(plain.bytes));
    t.match(ours.stderr, /^gcnopt: warning: .*LLVM 15.*\n$/);
  },
);

t.test('what makes no device code passes straight through', needs('clang++-22'), async (t) => {
  const cwd = t.testdir({ 'a.hip': HIP });
  const env = { GCNOPT_SERVER: 'no URL', GCNOPT_REPORT: 'figures', XDG_CACHE_HOME: join(cwd, 'cache') };
  const hip = ['clang++-22', ...HIP_FLAGS, '--offload-arch=gfx1030', 'a.hip'];
  const commands = [
    ['clang++-22', '--version'],
    ['clang++-22', '-x', 'c++', '-S', '-', '-o', '-'],
    ['clang++-22', '--no-such-flag'],
    [...hip, '-E', '--cuda-device-only'],
    [...hip, '-S', '--cuda-host-only', '-o', '-'],
    [...hip, '-S', '--cuda-device-only', '-O0', '-o', '-'],
  ];
  for (const command of commands) {
    const options = { cwd, env, input: 'int f() { return 1; }' };
    t.same(await start([...CC, ...command], options), await start(command, options), command.join(' '));
  }
  t.same(readdirSync(cwd), ['a.hip']);
});

t.test('the ending of a program is passed on', async (t) => {
  t.has(await start([...CC, 'sh', '-c', 'exit 7']), { status: 7 });
  t.has(await start([...CC, 'sh', '-c', 'kill -TERM $$']), { status: 'SIGTERM' });
  t.match(await start([...CC, 'no-such-compiler']), { status: 1, stderr: /no such program/ });
});

t.test("the driver's listing is read with its quoting", async (t) => {
  const listing =
    'clang version 22\nclang: warning: unused\n (in-process)\n "/a b/clang" "-DX=\\"warning: \\\\\\$\\"" "two\nlines"\n';
  t.same(readPlan(listing), {
    jobs: [['/a b/clang', '-DX="warning: \\$"', 'two\nlines']],
    warnings: 'clang: warning: unused\n',
  });
});
