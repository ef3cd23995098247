/** The plugin by its flag alone, with the daemon that it starts. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { runOptimizer } from '../../../dist/optimizer/optimize.js';
import { serviceFor } from '../../helpers/http.js';
import { gcnopt } from '../../helpers/programs.js';
import { deviceCode, everyKernelShrinks, HIP, HIP_FLAGS, needsPlugin, serverFor, start } from './support.js';

const pluginFor = (compiler) => gcnopt(['plugin', '--compiler', compiler]).stdout.trim();

const DEVICE = [
  'clang++-22',
  ...HIP_FLAGS,
  '--offload-arch=gfx1100',
  '--cuda-device-only',
  '-S',
  '-x',
  'hip',
  '-',
  '-o',
  '-',
];
const compile = (flags, env, input = HIP) =>
  start([...DEVICE, `-fpass-plugin=${pluginFor('clang++-22')}`, ...flags], { input, env });
const codeOf = ({ stdout }) => stdout.match(/^\t[a-z][^;\n]*/gm);

t.test(
  'HIP for two GPUs, with either offload driver',
  needsPlugin('ld.lld-22', 'clang-linker-wrapper-22'),
  async (t) => {
    const { env } = await serverFor(t);
    const cwd = t.testdir({ 'a.hip': HIP });
    const plugin = pluginFor('clang++-22');
    const drivers = {
      '--no-offload-new-driver': [`-fpass-plugin=${plugin}`],
      '--offload-new-driver': ['-Xoffload-linker', `--load-pass-plugin=${plugin}`],
    };
    for (const [driver, flags] of Object.entries(drivers)) {
      const build = async (more) => {
        const command = ['clang++-22', ...HIP_FLAGS, driver, '--offload-arch=gfx942,gfx1100', '-c', 'a.hip', ...more];
        t.has(await start(command, { cwd, env }), { status: 0, stderr: '' });
        return deviceCode(join(cwd, 'a.o'));
      };
      everyKernelShrinks(t, await build([]), await build(flags), 2, driver);
    }
  },
);

t.test('OpenCL', needsPlugin(), async (t) => {
  const { env } = await serverFor(t);
  const input =
    'kernel void k(global float *p, int n) { int i = __builtin_amdgcn_workitem_id_x() * n; p[i] += p[i + n]; }';
  const clang = [
    'clang-22',
    '--target=amdgcn-amd-amdhsa',
    '-mcpu=gfx1100',
    '-nogpulib',
    '-S',
    '-x',
    'cl',
    '-',
    '-o',
    '-',
  ];
  const ours = await start([...clang, `-fpass-plugin=${pluginFor('clang-22')}`], { input, env });
  t.ok(codeOf(ours).length < codeOf(await start(clang, { input })).length);
});

t.test('remarks are at source lines, and debug information changes nothing', needsPlugin(), async (t) => {
  const { env, requests } = await serverFor(t);
  const [plain, debug] = [await compile([], env), await compile(['-g', '-Rpass=gcnopt'], env)];
  t.same(codeOf(debug), codeOf(plain));
  t.same(
    requests.slice(4).map(({ code }) => code),
    requests.slice(0, 4).map(({ code }) => code),
  );
  t.equal(plain.stderr, '');
  for (const line of [5, 9])
    t.match(debug.stderr, new RegExp(`^<stdin>:${line}:\\d+: remark: [\\w-]+ applied: .*\\[-Rpass=gcnopt\\]`, 'm'));
  t.match(debug.stdout, /DEBUG_VALUE: left:index <- .*\$vgpr/, 'a variable keeps its register');

  const output = join(t.testdir(), 'a.o');
  await compile(['-g', '-mllvm', '-verify-machineinstrs', '-Xclang', '-emit-obj', '-o', output], env);
  t.has(await start(['llvm-dwarfdump-22', '--verify', output]), { status: 0 });
});

t.test('after allocation more pairs form, and no variable names a stale register', needsPlugin(), async (t) => {
  const input = `extern "C" __attribute__((device, used)) void chains(float *p) {
    float a = p[0], b = p[1], c = p[2], d = p[3];
    ${Array.from({ length: 6 }, (_, n) => `float x${n} = a * b, y${n} = c - d; a = x${n} * d; b = y${n} + a; c = c * y${n}; d = __builtin_amdgcn_rcpf(d) + x${n};`).join('\n')}
    p[0] = a; p[1] = b; p[2] = c; p[3] = d;
  }`;
  const build = async (disable, ...flags) => {
    const { env } = await serverFor(t, (request) => runOptimizer({ ...request, disable }));
    return compile(
      ['-ffp-contract=off', '-mllvm', '-verify-machineinstrs', ...flags],
      { ...env, GCNOPT_FALLBACK: '0' },
      input,
    );
  };
  const [unpaired, paired, debug] = [await build(['dual-pairs'], '-g'), await build([]), await build([], '-g')];
  const count = ({ stdout }, pattern) => stdout.match(pattern)?.length ?? 0;
  t.ok(count(paired, /\tv_dual_/g) > count(unpaired, /\tv_dual_/g));
  t.same(codeOf(debug), codeOf(paired));
  const madeBy = ({ stdout }) => {
    const opcodes = new Map();
    const found = [];
    for (const line of stdout.split('\n')) {
      for (const [, opcode, register] of line.matchAll(/v_(?:dual_)?(mul|sub|add)\w* v(\d+)/g))
        opcodes.set(register, opcode);
      const [, variable, register] = /DEBUG_VALUE: chains:([xy])\d <- .*\$vgpr(\d+)/.exec(line) ?? [];
      if (variable) found.push(`${variable} by ${opcodes.get(register)}`);
    }
    return found;
  };
  t.same([...new Set(madeBy(unpaired))].sort(), ['x by mul', 'y by sub']);
  t.same(
    madeBy(debug).filter((each) => !madeBy(unpaired).includes(each)),
    [],
  );
});

t.test('a wrong token or setting is an error', needsPlugin(), async (t) => {
  const { url } = await serviceFor(t, ['--tokens', 'right']);
  const env = { GCNOPT_SERVER: url, GCNOPT_TOKEN: 'right' };
  t.has(await compile([], env), { status: 0, stderr: '' });
  t.match(await compile([], { ...env, GCNOPT_TOKEN: 'wrong' }), { status: 1, stderr: /401.*GCNOPT_TOKEN/ });
  t.match(await compile([], { ...env, GCNOPT_DISABLE: 'nonsense' }), { status: 1, stderr: /no rule "nonsense"/ });
  t.match(await compile([], { ...env, GCNOPT_TIMEOUT: 'soon' }), { status: 1, stderr: /GCNOPT_TIMEOUT/ });
});

t.test('gcnopt plugin says what is missing', async (t) => {
  const root = t.testdir({ bin: {} });
  const fake = (version) =>
    writeFileSync(
      join(root, 'bin/clang'),
      `#!/bin/sh\necho "clang version ${version}"\necho "InstalledDir: ${root}/bin"\n`,
      { mode: 0o755 },
    );
  const attempt = (compiler = join(root, 'bin/clang')) =>
    gcnopt(['plugin', '--compiler', compiler], { env: { PATH: root, XDG_CACHE_HOME: join(root, 'cache') } });
  t.match(attempt('no-such-clang'), { status: 2, stderr: /there is no program no-such-clang/ });
  fake('18.1.8');
  t.match(attempt(), { status: 2, stdout: /^$/, stderr: /needs LLVM 19 or later.* is of LLVM 18/ });
  fake('22.1.0');
  t.match(attempt(), { status: 2, stderr: /Install llvm-22-dev/ });
  mkdirSync(join(root, 'include/llvm/CodeGen'), { recursive: true });
  writeFileSync(join(root, 'include/llvm/CodeGen/MachineFunction.h'), '');
  t.match(attempt(), { status: 1, stderr: /no C\+\+ compiler.*Install g\+\+/ });
});

t.test('a float liberty does not outlive a merge with an instruction that lacks it', needsPlugin(), async (t) => {
  // The two differ in the IR, so that only MachineCSE merges them.
  const module = (flag) => `target triple = "amdgcn-amd-amdhsa"
    define void @f(float %a, float %b, i1 inreg %again, ptr addrspace(1) %out) {
      %first = fadd afn float %a, %a
      %test = fcmp olt float %first, %b
      %mask = call i32 @llvm.amdgcn.ballot(i1 %test)
      %skip = icmp eq i32 %mask, 0
      br i1 %skip, label %end, label %more
    more:
      %second = fmul ${flag} float %a, 2.0
      store float %second, ptr addrspace(1) %out
      br label %end
    end:
      ret void
    }`;
  const { requests, env } = await serverFor(t);
  const send = async (flag, settings) => {
    const llc = ['llc-22', '-load', pluginFor('llc-22'), '-mcpu=gfx1030'];
    await start(llc, { input: module(flag), env: { ...env, ...settings } });
    const { code, floatFlagsHold } = requests.at(-1);
    return [floatFlagsHold, ...code.match(/(?<= = ).*V_ADD_F32/g)];
  };
  const relaxed = { GCNOPT_RELAX_FLOATS: '1' };
  t.same(await send('afn', relaxed), [true, 'afn nofpexcept V_ADD_F32']);
  t.same(await send('', relaxed), [true, 'nofpexcept V_ADD_F32']);
  for (const exact of [{}, { GCNOPT_RELAX_FLOATS: '0' }, { ...relaxed, GCNOPT_DISABLE: 'contract,nsz,afn' }])
    t.same(await send('', exact), [false, 'afn nofpexcept V_ADD_F32'], "with exact floats, llc's flags stay its own");
});
