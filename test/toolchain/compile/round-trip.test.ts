import t from 'tap';
import { runOptimizer } from '../../../dist/optimizer/optimize.js';
import { InputError } from '../../../dist/support/errors.js';
import { compileModule } from '../../../dist/toolchain/compile/compile.js';
import { judge } from '../../../dist/toolchain/fallback/judge.js';
import { findBackEnd } from '../../../dist/toolchain/llvm/back-end.js';
import { runProgram } from '../../../dist/toolchain/llvm/program.js';
import { instructionsOf, llc } from '../../helpers/llc.js';
import { needs } from '../../helpers/programs.js';
import * as modules from './modules.js';

const compile = async (
  ir,
  { program = 'llc-22', target = 'gfx1100', passes = ['dag-combine'], fallback = true, ...options } = {},
) =>
  compileModule(Buffer.from(ir), {
    llc: await findBackEnd(program),
    llcFlags: [],
    stage: 'late',
    filetype: 'asm',
    target,
    settings: { passes, fallback },
    ...options,
  });

/** The real optimizer, with its answer spoilt. */
const spoiling = (spoil) => (request) => {
  const result = runOptimizer(request);
  return { ...result, code: spoil(result.code) };
};

t.test("without rewrites, the round trip gives llc's own code despite its faults", needs('llc-22'), async (t) => {
  const { WAVE32_BRANCH, BRIGHTEST, UNNAMED_ALLOCAS, CLAMPED, CALLER_FIRST, DYNAMIC_LDS } = modules;
  const roundTrip = (ir, options) => compile(ir, { passes: [], fallback: false, ...options });
  for (const [ir, options] of [[BRIGHTEST], [UNNAMED_ALLOCAS], [CLAMPED, { stage: 'gisel-late' }], [DYNAMIC_LDS]]) {
    const { plainListing, kept } = await roundTrip(ir, options);
    t.ok(kept.isOurs);
    t.equal(kept.output.toString(), plainListing);
  }
  // A resumed caller always reserves VCC, so only its instructions are the same.
  const calls = await roundTrip(CALLER_FIRST);
  t.same(instructionsOf(calls.kept.output.toString()), instructionsOf(calls.plainListing));
  // Shrinking runs twice, which may swap the sources of a comparison.
  const branch = await roundTrip(WAVE32_BRANCH);
  t.match(branch, { outcome: 'unchanged', kept: { isOurs: true } });
  t.match(branch.kept.output.toString(), /s_cbranch_vcc/);
});

t.test("plain llc's output is kept unless ours is better", needs('llc-22'), async (t) => {
  const plain = llc(['-O3', '-mcpu=gfx1100'], modules.BRIGHTEST);
  const fail = () => Promise.reject(new InputError('invalid-mir', 'out of order'));
  const beforeEnd = (text) => (code) => code.replace('    S_ENDPGM', () => `${text}    S_ENDPGM`);
  for (const [outcome, reason, optimizer] of [
    ['failed', /out of order/, fail],
    ['failed', /llc-22: .*NO_SUCH/, spoiling(beforeEnd('    NO_SUCH\n'))],
    ['failed', /Bad machine code/, spoiling(beforeEnd('    S_NOP 0, implicit $vgpr9\n'))],
    ['worse', /brightest: \d+ to \d+ cycles/, spoiling(beforeEnd('    S_SLEEP 1\n'.repeat(30)))],
    ['worse', /brightest: 16 to \d+ waves/, spoiling(beforeEnd('    S_NOP 0, implicit-def $vgpr150\n'))],
    ['interface-changed', /user_sgpr_count/, spoiling((code) => code.replace(/(numKernargPreloadSGPRs:) \d+/, '$1 0'))],
  ]) {
    const compiled = await compile(modules.BRIGHTEST, { optimizer, llcFlags: ['-verify-machineinstrs'] });
    t.match(compiled, { outcome, reason });
    t.equal(compiled.kept.output.toString(), plain);
  }
  const better = await compile(modules.BRIGHTEST);
  t.equal(better.outcome, 'optimized');
  t.ok(instructionsOf(better.kept.output.toString()).length < instructionsOf(plain).length);
  t.equal((await compile(modules.BRIGHTEST, { optimizer: fail, fallback: false })).kept, undefined);
});

t.test('LLVM 19 works, and keeps its own code where it cannot resume', needs('llc-19'), async (t) => {
  t.equal((await compile(modules.BRIGHTEST, { program: 'llc-19', target: 'gfx1030' })).outcome, 'optimized');
  t.match(await compile(modules.BRIGHTEST, { program: 'llc-19' }), {
    outcome: 'failed',
    reason: /brightest/,
    kept: { isOurs: false },
  });
  for (const ir of [modules.BRIGHTEST, modules.NOTHING_TO_DO])
    await t.rejects(compile(ir, { program: 'llc-19', target: 'gfx950' }), /'gfx950' is not a recognized processor/);
});

t.test("a shader's interface is its configuration, not its register counts", needs('llc-22'), async (t) => {
  const wider = modules.SHADER.replace('  ret', '  call void asm sideeffect "", "~{v11},~{s20}"()\n  ret');
  const otherInputs = modules.SHADER.replace('%x, %y\n', '%x, %x\n');
  for (const triple of ['amdgcn-amd-amdpal', 'amdgcn-mesa-mesa3d']) {
    const assembly = (ir) => llc(['-mcpu=gfx900'], `target triple = "${triple}"\n${ir}`);
    t.equal(judge(assembly(modules.SHADER), assembly(wider)).outcome, 'unchanged', triple);
    t.equal(judge(assembly(modules.SHADER), assembly(otherInputs)).outcome, 'interface-changed', triple);
  }
});

t.test('a callable function may not take another block of VGPRs', needs('llc-22'), async (t) => {
  const using = (register) =>
    llc(['-mcpu=gfx900'], `define void @f() {\n  call void asm sideeffect "", "~{${register}}"()\n  ret void\n}`);
  t.equal(judge(using('v1'), using('v7')).outcome, 'unchanged');
  t.match(judge(using('v7'), using('v8')), { outcome: 'worse', reason: 'f: 8 to 9 VGPRs' });
});

t.test('a program that hangs is ended', async (t) => {
  await t.rejects(runProgram(process.execPath, ['-e', 'setInterval(() => {}, 1000)'], { timeoutMs: 50 }), /no result/);
});
