/** MIR of each release of LLVM is read as that release means it, and answered in its spelling. */
import t from 'tap';
import { parseTargetId } from '../../../dist/core/target/target.js';
import { optimize } from '../../../dist/index.js';
import { readForComparison } from '../../../dist/optimizer/verify.js';
import { firedRules, functionOf } from '../../helpers/mir.js';

const END = 'S_ENDPGM 0, implicit %r';
const FUSABLE = `%x:vgpr_32 = V_LSHLREV_B32_e32 2, %a X\n%r:vgpr_32 = V_ADD_U32_e32 %x, %b X\n${END}`;
const moduleOf = (triple, attributes = '') =>
  `--- |\n  target triple = "${triple}"\n  define void @f() #0 {\n    ret void\n  }\n  attributes #0 = { nounwind ${attributes} }\n...\n${functionOf(FUSABLE)}`;
const read = (code, target) => readForComparison({ format: 'mir-text', code, target })[0];

t.test("LLVM 23's triples name the CPU, or only a family", async (t) => {
  for (const [triple, cpu] of [
    ['amdgpu9.42', 'gfx942'],
    ['amdgpu9.0a', 'gfx90a'],
    ['amdgpu11.51', 'gfx1151'],
  ])
    t.equal(read(moduleOf(`${triple}-amd-amdhsa`)).target.cpu, cpu);
  for (const triple of ['amdgpu', 'amdgpu9', 'amdgpu9.4'])
    t.equal(read(moduleOf(`${triple}-amd-amdhsa`), 'gfx950').target.cpu, 'gfx950');
  t.throws(() => read(moduleOf('x86_64-linux-gnu'), 'gfx950'), { code: 'unknown-target' });
  for (const id of [
    'amdgcn-amd-amdhsa--',
    'amdgcn-amd-amdhsa-',
    'amdgcn-amd-amdhsa-unknown-',
    'amdgpu9.0a-amd-amdhsa-unknown-',
  ])
    t.same(parseTargetId(`${id}gfx90a:xnack+`), { cpu: 'gfx90a', features: '+xnack' }, id);
  t.equal(parseTargetId('amdgpu9-amd-amdhsa--gfx9-generic').cpu, 'gfx9-generic');
});

t.test('denormal modes, in both spellings', async (t) => {
  const modeOf = (attributes) => {
    const { hasDynamicMode, mode } = read(moduleOf('amdgcn-amd-amdhsa', attributes), 'gfx942').traits;
    const kept = [mode.f32Denormals, mode.otherDenormals].map(({ output, input }) => `${+output}${+input}`);
    return hasDynamicMode ? 'unknown' : kept.join(' ');
  };
  for (const [attributes, expected] of [
    ['', '11 11'],
    ['denormal_fpenv(preservesign)', '00 00'],
    ['denormal_fpenv(float: preservesign)', '00 11'],
    ['denormal_fpenv(ieee|preservesign, float: positivezero|ieee)', '01 10'],
    ['"denormal-fp-math-f32"="preserve-sign,ieee"', '01 11'],
    ['denormal_fpenv(dynamic)', 'unknown'],
    ['denormal_fpenv(ieee, float: ieee|dynamic)', 'unknown'],
    ['denormal_fpenv(half: ieee)', 'unknown'],
    ['"denormal-fp-math"="dynamic,dynamic"', 'unknown'],
  ])
    t.equal(modeOf(attributes), expected, attributes);
});

t.test('a foreign opcode is neither touched nor written', async (t) => {
  const run = (foreignOpcodes) =>
    optimize({ format: 'mir-text', target: 'gfx900', code: functionOf(FUSABLE), foreignOpcodes });
  const rewritesOf = (result) => firedRules(result).filter((name) => name !== 'dead-instruction');
  t.match(run([]).code, 'V_LSHL_ADD_U32');
  for (const name of ['V_LSHL_ADD_U32_e64', 'V_LSHLREV_B32_e32', 'V_ADD_U32_e32'])
    t.same(rewritesOf(run([name])), [], name);
  const code = functionOf(
    `%old:vgpr_32 = IMPLICIT_DEF\n%m:vgpr_32 = V_MOV_B32_dpp %old, %a, 177, 15, 15, 1 X\n%r:vgpr_32 = V_ADD_U32_e32 %m, %b X\n${END}`,
  );
  t.same(rewritesOf(optimize({ format: 'mir-text', target: 'gfx900', code, foreignOpcodes: ['V_ADD_U32_dpp'] })), []);
});

t.test('the request may name the release', async (t) => {
  const code = functionOf(`%x:vgpr_32 = V_ASHRREV_I32_e32 16, %a X\n%r:vgpr_32 = V_XOR_B32_e32 %x, %b X\n${END}`);
  const hasSdwa = (llvm) => optimize({ format: 'mir-text', target: 'gfx900', code, llvm }).code.includes('_sdwa');
  t.same([undefined, 19, 21, 22, 23].map(hasSdwa), [false, false, false, true, true]);
});
