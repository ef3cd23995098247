/** The plugin in other builds of LLVM. `clang++-21` is conda-forge's, with llvmdev; .ci/run installs it. */
import { cpSync, mkdirSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import t from 'tap';
import { foreignOpcodes } from '../../../dist/toolchain/daemon/shapes.js';
import { fingerprintOf, llvmOf } from '../../../dist/toolchain/plugin/build.js';
import { pluginFor } from '../../../dist/toolchain/plugin/store.js';
import { scratchFor } from '../../helpers/install.js';
import { instructionsOf } from '../../helpers/llc.js';
import { CLI, findProgram, needs, ROOT } from '../../helpers/programs.js';
import { BRIGHTEST } from '../compile/modules.js';
import { CC, changing, HIP, HIP_FLAGS, listenAsDaemon, needsPlugin, serverFor, start } from './support.js';

const LLC = ['llc-22', '-O3', '-mcpu=gfx1100'];

for (const [llvm, options] of [
  [19, needs('clang++-19', 'llvm-config-19')],
  [21, needs('clang++-21')],
])
  t.test(`LLVM ${llvm}`, options, async (t) => {
    const clang = [`clang++-${llvm}`, ...HIP_FLAGS, '--cuda-device-only', '-S', '-x', 'hip', '-', '-o', '-'];
    const build = (front, cpu, env) => start([...front, ...clang, `--offload-arch=${cpu}`], { input: HIP, env });
    for (const cpu of ['gfx942', 'gfx1100', 'gfx1201']) {
      const [plain, ours] = [await build([], cpu), await build([...CC, '--strict', '--verify'], cpu)];
      t.has(ours, { status: 0, stderr: '' });
      t.ok(instructionsOf(ours.stdout).length < instructionsOf(plain.stdout).length, cpu);
    }
    const illegal = '    %900:sreg_32 = V_MOV_B32_e32 0, implicit $exec\n';
    const { env, requests } = await serverFor(
      t,
      changing((code) => code.replace(/^(?= +S_ENDPGM)/m, () => illegal)),
    );
    t.match(
      (await build(CC, 'gfx1100', env)).stderr,
      /^gcnopt: warning: .*Illegal virtual register.*\n$/,
      'the verifier prints nothing',
    );
    t.equal(requests[0].llvm, llvm);
    t.ok(requests[0].foreignOpcodes.includes('V_COS_BF16_e32') || llvm > 19, 'an opcode that it lacks is foreign');
    t.notOk(requests[0].foreignOpcodes.includes('V_ADD_U32_e64'));
  });

t.test('an opcode is foreign unless it has the shape of the table', needsPlugin(), async (t) => {
  const answers = [];
  const env = await listenAsDaemon(t, async (line) => {
    await line.next();
    answers.push(await line.exchange({ describe: true }));
    line.say({ error: 'enough' });
  });
  await start([...LLC, '-load', await pluginFor('llc-22')], { input: BRIGHTEST, env });
  const [{ shapes }] = answers;
  t.same(foreignOpcodes(shapes), []);
  const changes = {
    'a further operand': (line) => line.replace('|EXEC', ' 0|EXEC'),
    'another width': (line) => line.replace('|32', '|16'),
    'a tie': (line) => line.replace(' 32', ' 32=0'),
    'an implicit result': (line) => `${line}VCC`,
    'no such opcode': () => '',
  };
  for (const [what, change] of Object.entries(changes))
    t.same(foreignOpcodes(shapes.replace(/^V_ADD_U32_e64\|.*/m, change)), ['V_ADD_U32_e64'], what);
});

t.test('a statically linked LLVM', needsPlugin('clang-22', 'ld.lld-22'), async (t) => {
  const host = join(scratchFor(t), 'static-host');
  const config = async (...args) =>
    (await start(['llvm-config-22', '--link-static', ...args])).stdout.trim().split(/\s+/);
  const libraries = await config('--ldflags', '--libs', 'amdgpucodegen', 'irreader');
  const source = ['-w', `-I${await config('--includedir')}`, '-xc', join(ROOT, 'test/toolchain/plugin/static-host.c')];
  const system = ['-l:libz.so.1', '-l:libzstd.so.1', '-Wl,--unresolved-symbols=ignore-in-object-files'];
  t.has(await start(['clang++-22', '-fuse-ld=lld', '-rdynamic', ...source, ...libraries, ...system, '-o', host]), {
    status: 0,
    stderr: '',
  });
  const plugin = await pluginFor('llc-22');
  const [ours, shared] = [
    await start([host, plugin], { input: BRIGHTEST }),
    await start([...LLC, '-load', plugin], { input: BRIGHTEST }),
  ];
  t.has(ours, { status: 0, stderr: '' });
  t.same(instructionsOf(ours.stdout), instructionsOf(shared.stdout));
});

t.test(
  'a compiler that fails the self-test is not optimized, and a killed test is not remembered',
  needsPlugin(),
  async (t) => {
    const [real, built] = [realpathSync(findProgram('llc-22')), dirname(dirname(await pluginFor('llc-22')))];
    /** An LLVM whose llc runs this first. The compiled plugin is put into its cache, to save the test's time. */
    async function compilerThat(lines) {
      const root = scratchFor(t);
      const llc = join(root, 'bin/llc');
      mkdirSync(dirname(llc));
      symlinkSync(join(dirname(real), '../include'), join(root, 'include'));
      // A small file would be taken for a wrapper.
      writeFileSync(llc, `#!/bin/bash\n${lines}\nexec ${real} "$@"\n${'#'.repeat(1 << 14)}`, { mode: 0o755 });
      cpSync(join(built, 'blank.so'), join(root, 'gcnopt', fingerprintOf(await llvmOf(llc)), 'blank.so'));
      const command = [process.execPath, CLI, 'compile', '-', '-t', 'gfx1100', '--llc', llc];
      return (env = {}) => start(command, { input: BRIGHTEST, env: { XDG_CACHE_HOME: root, ...env } });
    }
    const plain = (await start(LLC, { input: BRIGHTEST })).stdout;
    const deaf = await compilerThat('for word; do shift; [[ $word = -load=* ]] || set -- "$@" "$word"; done');
    t.match(await deaf(), {
      status: 0,
      stdout: plain,
      stderr: /warning: .*fails its self-test.*does not call the plugin/,
    });
    t.match(await deaf({ GCNOPT_STRICT: '1' }), { status: 1, stdout: /^$/, stderr: /fails its self-test/ });

    const fragile = await compilerThat('[[ $KILL && $* = *-load* ]] && kill -KILL $$');
    t.match(await fragile({ KILL: '1' }), { status: 1, stdout: /^$/, stderr: /SIGKILL/ });
    t.match(await fragile(), { status: 0, stderr: /note: \d+ to \d+ instructions/ });
  },
);
