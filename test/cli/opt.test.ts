import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { optimized } from '../helpers/http.js';
import { gcnopt } from '../helpers/programs.js';
import { chain } from '../helpers/workloads.js';

const MIR = chain('f');
const EXPECTED = optimized(MIR);
const cwd = t.testdir({
  'in.mir': MIR,
  'wide.MIR': Buffer.from(`\uFEFF${MIR}`, 'utf16le'),
  'broken.mir': MIR.replace('%2, %0', '%2, %9'),
});
const opt = (args, input = '') => gcnopt(['opt', '--target', 'gfx900', ...args], { cwd, input });

t.test('reads a file or standard input, and writes standard output or a file', async (t) => {
  t.has(opt(['in.mir']), { status: 0, stdout: EXPECTED, stderr: '' });
  t.equal(opt([], MIR).stdout, EXPECTED);
  t.has(opt(['wide.MIR', '-o', 'out.mir']), { status: 0, stdout: '' });
  t.equal(readFileSync(join(cwd, 'out.mir'), 'utf8'), EXPECTED);
  t.equal(opt(['in.mir', '--passes', '']).stdout, MIR);
});

t.test('tells JSON from text', async (t) => {
  const json = opt(['in.mir', '--emit', 'mir', '--passes', '']).stdout;
  t.equal(JSON.parse(json).functions[0].name, 'f');
  t.match(opt(['--emit', 'mir-text'], json).stdout, /V_MAX3_I32/);
});

t.test('statistics on request', async (t) => {
  const { stdout, stderr } = opt(['in.mir', '--stats']);
  t.equal(stdout, EXPECTED);
  t.match(stderr, /^pass +rewrites +before +after +ms\n.*^peephole .*^total +\d+ +7 +5 /ms);
  t.has(JSON.parse(opt(['in.mir', '--json']).stdout), { code: EXPECTED, stats: { before: { instructions: 7 } } });
});

t.test('a fault is one line that names its place', async (t) => {
  const fails = (args, stderr) => t.match(opt(args), { status: 1, stdout: /^$/, stderr }, args.join(' '));
  fails(['broken.mir'], /^broken.mir:10:39: error: %9 is used but never defined.* \[undefined-register\]\n$/);
  fails(['missing.mir'], /^gcnopt: error: .*no such file.*missing.mir'\n$/);
  fails(['in.mir', '--target', 'gfx9000'], /^gcnopt: error: .*Did you mean "gfx900".*\n$/);
  fails(['in.mir', '-o', 'in.mir/out.mir'], /^gcnopt: error: .*not a directory.*in.mir\/out.mir.*\n$/);
});

t.test('--before-machine-cse lets a rewrite rely on a flag', async (t) => {
  const mir = `---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $vgpr0, $sgpr0_sgpr1
    %0:vgpr_32 = COPY $vgpr0
    %1:sreg_64 = COPY $sgpr0_sgpr1
    %2:vgpr_32 = nuw V_ADD_U32_e32 16, %0, implicit $exec
    %3:vgpr_32 = GLOBAL_LOAD_DWORD_SADDR %1, %2, 0, 0, implicit $exec :: (load (s32), addrspace 1)
    S_ENDPGM 0, implicit %3
`;
  t.match(opt([], mir).stdout, 'SADDR %1, %2, 0,');
  t.match(opt(['--before-machine-cse'], mir).stdout, 'SADDR %1, %0, 16,');
});

t.test('what llc cannot resume fails, in a batch alone, unless it is not for llc', async (t) => {
  const spilled = MIR.replace('body:', 'machineFunctionInfo:\n  hasSpilledSGPRs: true\nbody:');
  t.match(opt([], spilled), {
    status: 1,
    stdout: /^$/,
    stderr: /^<stdin>:\d+:\d+: error: .*"f".*\[cannot-resume\]\n$/,
  });
  t.match(opt(['--no-resume'], spilled), { status: 0, stdout: /V_MAX3_I32/ });
  const cwd = t.testdir({ in: { 'a.mir': MIR, 'b.mir': spilled } });
  const batch = (...flags) => gcnopt(['batch', 'in', '-o', 'out', '-t', 'gfx900', ...flags], { cwd });
  t.match(batch('--no-resume'), { status: 0, stdout: /^2 optimized/ });
  t.match(batch(), { status: 1, stdout: /^1 optimized, 0 up to date, 1 failed/, stderr: /b\.mir.*cannot-resume/ });
  t.notOk(existsSync(join(cwd, 'out/b.mir')), 'no output stays that llc would resume wrongly');
});
