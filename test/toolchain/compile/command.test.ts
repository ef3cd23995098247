import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import t from 'tap';
import { buildApp } from '../../../dist/service/http/app.js';
import { instructionsOf, llc } from '../../helpers/llc.js';
import { CLI, findProgram, gcnopt, needs, PLAIN_ENV, run } from '../../helpers/programs.js';
import { needsPlugin, withoutHeaders } from '../plugin/support.js';
import { BRIGHTEST, NOTHING_TO_DO, TWO_KERNELS } from './modules.js';

const env = { ...PLAIN_ENV, GCNOPT_LLC: 'llc-22' };
const compile = (cwd, args, options = {}) => gcnopt(['compile', ...args], { cwd, env, ...options });
const TARGET = ['--target', 'gfx1100'];

t.test('one file becomes smaller assembly, or an object file of the same code', needs('llc-22'), async (t) => {
  const cwd = t.testdir({ 'a.ll': BRIGHTEST });
  for (const flags of [[], ['--global-isel']]) {
    t.match(compile(cwd, ['a.ll', ...TARGET, ...flags, '-o', 'a.s']), { status: 0, stderr: /note: \d+ to \d+ instr/ });
    const plain = llc(['-O3', '-mcpu=gfx1100', ...flags], BRIGHTEST);
    t.ok(instructionsOf(readFileSync(join(cwd, 'a.s'), 'utf8')).length < instructionsOf(plain).length);
  }
  t.equal(compile(cwd, ['a.ll', ...TARGET, '--global-isel', '-o', 'new/a.O', '-q']).stderr, '');
  const opcodes = (listing) => instructionsOf(listing).map((line) => line.split(/\s/)[0]);
  const wanted = opcodes(readFileSync(join(cwd, 'a.s'), 'utf8'));
  t.same(opcodes(run('llvm-objdump-22', ['-d', 'new/a.O'], { cwd }).stdout).slice(0, wanted.length), wanted);
});

t.test('a tree is mirrored, and a bad module costs only itself', needs('llc-22', 'llvm-as-22'), async (t) => {
  const cwd = t.testdir({
    in: {
      'größe 1.LL': Buffer.from(`\uFEFF${BRIGHTEST.replaceAll('\n', '\r\n')}`, 'utf16le'),
      'marked.ll': `\uFEFF${BRIGHTEST}`,
      'folder.ll': { 'idle.ll': NOTHING_TO_DO },
      'code.bc': run('llvm-as-22', [], { input: Buffer.from(BRIGHTEST), encoding: 'buffer' }).stdout,
      'code.ll': BRIGHTEST,
      'bad.ll': '\ndefine void @f( {',
      'host.ll': 'target triple = "x86_64-linux-gnu"',
      'stopped.ll': '--- |\n',
      'dangling.ll': t.fixture('symlink', 'absent.ll'),
      'notes.txt': 'no module',
    },
  });
  const { status, stderr } = compile(cwd, ['in', ...TARGET, '-o', 'out']);
  t.equal(status, 1);
  t.match(stderr, /bad\.ll: error: llc-22: line 2, column \d+: /);
  t.match(stderr, /dangling\.ll: error: ENOENT/);
  t.match(stderr, /host\.ll: error: this module is for "x86_64/);
  t.match(stderr, /stopped\.ll: error: this is MIR/);
  t.match(stderr, /code\.ll: error: .*would overwrite another output, out\/code\.s/);
  t.match(stderr, /idle\.ll: note: kept plain llc's output: there is nothing to gain/);
  t.match(stderr, '9 modules: 3 optimized, 1 left to plain llc, 5 not compiled');
  const read = (name) => readFileSync(join(cwd, 'out', name), 'utf8');
  t.equal(read('größe 1.s'), read('marked.s'));
  t.equal(read('code.s'), read('marked.s'));
  t.equal(read('folder.ll/idle.s'), llc(['-O3', '-mcpu=gfx1100'], NOTHING_TO_DO));
});

t.test('the target, the triple and flags reach llc', needs('llc-22'), async (t) => {
  const assembly = (input, ...args) => compile('.', ['-', ...args], { input }).stdout;
  t.match(assembly(BRIGHTEST, '-t', 'GFX90A:xnack-'), 'amdgcn-amd-amdhsa--gfx90a:xnack-');
  t.match(assembly(BRIGHTEST, ...TARGET, '--features', '+wavefrontsize64'), '.wavefront_size: 64');
  t.match(assembly(BRIGHTEST, ...TARGET, '-X', '-amdhsa-code-object-version=5', '-X', '-O2'), 'object_version 5');
  t.match(assembly(NOTHING_TO_DO.replace('() {', '() "target-cpu"="gfx906" {')), 'amdhsa--gfx906');
  for (const convention of ['amdgpu_ps', 'amdgpu_gfx', 'amdgpu_cs_chain', 'amdgpu_cs_chain_preserve'])
    t.match(assembly(`define ${convention} void @f() {\n  ret void\n}`, ...TARGET), 'amdpal.pipelines', convention);
});

t.test('code for one CPU never goes out under the name of another', needs('llc-22', 'llvm-as-22'), async (t) => {
  const naming = (cpu, name = 'f') => `define void @${name}() "target-cpu"="${cpu}" {\n  ret void\n}\n`;
  const grouped =
    'target triple = "amdgcn-amd-amdhsa"\ndefine void @f() #0 {\n  ret void\n}\nattributes #0 = { nounwind "target-cpu"="gfx942" }';
  const bitcode = run('llvm-as-22', [], { input: Buffer.from(grouped), encoding: 'buffer' }).stdout;
  const refusal = { status: 1, stdout: /^$/, stderr: /"target-cpu" is "gfx942".* gfx1100/ };
  for (const input of [naming('gfx942'), grouped, bitcode]) t.match(compile('.', ['-', ...TARGET], { input }), refusal);
  t.match(compile('.', ['-'], { input: naming('gfx1100') + naming('gfx942', 'g') }), refusal);
  const unused = '; "target-cpu"="gfx90a"\ndeclare void @g() #1\nattributes #1 = { "target-cpu"="gfx942" }';
  t.equal(compile('.', ['-', '-t', 'gfx600'], { input: naming('tahiti') + unused }).status, 0);
});

t.test('mistakes in the command are errors, not fallbacks', needs('llc-22'), async (t) => {
  const cwd = t.testdir({ 'a.ll': BRIGHTEST, empty: {} });
  for (const [args, stderr] of [
    [['a.ll'], /names no CPU: give one with --target/],
    [['a.ll', '-t', 'gfx110'], /Did you mean/],
    [['a.ll', ...TARGET, '--disable', 'nonesuch'], /no rule "nonesuch"/],
    [['a.ll', ...TARGET, '-X', '-mcpu=gfx900'], /use --target/],
    [['a.ll', ...TARGET, '-X', '-nonesuch'], /Unknown command line argument '-nonesuch'/],
    [['a.ll', ...TARGET, '--llc', './absent'], /cannot run \.\/absent: there is no such program/],
    [['a.ll', ...TARGET, '-o', 'a.ll'], /would overwrite the input/],
    [['absent.ll', ...TARGET], /error: there is no file or folder absent\.ll/],
    [['empty', ...TARGET], /no \.ll or \.bc file under empty/],
  ])
    t.match(compile(cwd, args), { status: 1, stderr }, args.join(' '));
  t.notOk(existsSync(join(cwd, 'a.s')));
});

t.test('clang is the back end where there is no llc', needsPlugin('clang-22', 'llvm-as-22'), async (t) => {
  const cwd = t.testdir({ 'a.ll': BRIGHTEST, bin: { 'clang-22': t.fixture('symlink', findProgram('clang-22')) } });
  run('llvm-as-22', ['a.ll'], { cwd });
  const withoutLlc = { cwd, env: { ...PLAIN_ENV, PATH: join(cwd, 'bin'), ROCM_PATH: cwd } };
  for (const args of [['a.ll'], ['a.bc', '--global-isel', '--features', '+wavefrontsize64', '-X', '-O2']]) {
    const ours = compile(cwd, [...args, ...TARGET, '-o', '-'], withoutLlc);
    t.match(ours, { status: 0, stderr: /^\S+ note: \d+ to \d+ instr/ });
    t.same(instructionsOf(ours.stdout), instructionsOf(compile(cwd, [...args, ...TARGET, '-o', '-']).stdout));
  }
  t.match(gcnopt(['report', 'a.ll', ...TARGET, '--format', 'json'], withoutLlc).stdout, /"outcome": ?"optimized"/);
  t.match(compile(cwd, ['a.ll', ...TARGET, '--save-mir'], withoutLlc), {
    status: 1,
    stderr: /clang cannot be stopped/,
  });
});

t.test('the search passes over an llc that is too old or lacks the target', async (t) => {
  const fake = (version, target) => `#!/bin/sh\nprintf 'LLVM version ${version}\\n  ${target} - a target\\n'\n`;
  const cwd = t.testdir({ llc: fake('14.0.6', 'amdgcn'), 'llc-23': fake('23.0.0', 'x86') });
  for (const name of ['llc', 'llc-23']) chmodSync(join(cwd, name), 0o755);
  const { status, stderr } = compile(cwd, ['a.ll'], { env: { PATH: cwd, ROCM_PATH: cwd } });
  t.equal(status, 1);
  t.match(stderr, /no usable llc.*\n {2}llc is from LLVM 14.*\n {2}llc-23 was built without.*\n.*llvm\/bin\/llc/);
});

t.test('a server gives the same code, and so does a wrong address', needs('llc-22'), async (t) => {
  const cwd = t.testdir({ 'a.ll': BRIGHTEST });
  const app = await buildApp({ workers: 1 });
  t.teardown(() => app.close());
  const url = await app.listen({ host: '127.0.0.1', port: 0 });
  const args = ['a.ll', ...TARGET, '-o', '-'];
  const through = async (server, ...flags) => {
    const child = spawn(process.execPath, [CLI, 'compile', ...args, '--server', server, ...flags], { cwd, env });
    return Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  };
  t.equal((await through(url))[0], compile(cwd, args).stdout);
  t.match(await through(url, '--passes', 'peephol'), [/^$/, /^gcnopt: error: There is no pass "peephol"/, [1]]);
  const [stdout, stderr, [status]] = await through(`${url}/elsewhere`);
  t.equal(stdout, compile(cwd, args).stdout);
  t.match(stderr, /warning: the server's work is done on this machine: .*404/);
  t.equal(status, 0);
});

/** With llc 22, the first is the plugin. */
const WAYS = [[], ['--resume', 'in-place']];

t.test(
  "remarks point into the saved MIR, and LLVM's tools read them",
  needs('llc-22', 'llvm-remarkutil-22'),
  async (t) => {
    const cwd = t.testdir({ "it's.ll": TWO_KERNELS });
    for (const way of WAYS) {
      const { stderr } = compile(cwd, ["it's.ll", ...TARGET, ...way, '--remarks', '--remarks-file', 'r.yaml']);
      const lines = readFileSync(join(cwd, "it's.before.mir"), 'utf8').split('\n');
      const places = stderr.match(/(?<=^it's\.before\.mir:)\d+(?=:\d+: remark: in \w+: class-or-f32 applied)/gm);
      t.match(
        [...new Set(places)].map((line) => lines[line - 1]),
        [/S_OR_B32/, /S_OR_B32/],
      );
      const counted = run('llvm-remarkutil-22', ['count', '--parser=yaml', '--group-by=function', 'r.yaml'], { cwd });
      t.match(counted.stdout, `second,${stderr.match(/: remark: in second/g).length}`);
    }
  },
);

t.test('rewrites can be limited and switched off', needs('llc-22'), async (t) => {
  const cwd = t.testdir({ 'a.ll': TWO_KERNELS });
  for (const way of WAYS) {
    const flags = ['a.ll', ...TARGET, ...way, '-o', '-', '--no-fallback', '--passes', 'dag-combine'];
    const tests = (...args) => compile(cwd, [...flags, ...args]).stdout.match(/v_cmp_class/g).length;
    const limited = ['0', '1'].map((limit) => tests('--max-rewrites', limit));
    t.same([tests(), ...limited, tests('--disable', 'class-or-f32')], [2, 4, 3, 4], way.join(' '));
  }
});

t.test(
  'the plugin is used unless llc cannot load it or a flag asks for MIR',
  needs('llc-22', 'llc-19', 'clang-19', 'lld-19'),
  async (t) => {
    const cwd = t.testdir({ 'a.ll': BRIGHTEST });
    const way = (...args) =>
      JSON.parse(gcnopt(['report', 'a.ll', '-t', 'gfx900', '--format', 'json', ...args], { cwd, env }).stdout);
    t.match(way(), { after: /plugin/, modules: [{ outcome: 'optimized' }] });
    t.match(way('--llc', join(withoutHeaders(cwd), 'llc')), {
      after: /resume in-place/,
      modules: [{ outcome: 'optimized' }],
    });
    t.match(way('--resume', 'in-place'), { after: /resume in-place/, modules: [{ outcome: 'optimized' }] });
    compile(cwd, ['a.ll', ...TARGET, '--save-mir']);
    t.match(
      llc(
        ['-mcpu=gfx1100', '-x=mir', '-start-before=si-shrink-instructions'],
        readFileSync(join(cwd, 'a.after.mir'), 'utf8'),
      ),
      'brightest:',
    );
  },
);
