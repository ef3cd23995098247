/** Each family of encodings is read, run and written. */
import fc from 'fast-check';
import t from 'tap';
import { ENCODINGS, encodingOf } from '../../../dist/core/isa/encode.js';
import { opcodeNamed } from '../../../dist/core/target/opcodes.js';
import { compareVersions, readForComparison } from '../../../dist/optimizer/verify.js';
import { casesFor, functionOf } from '../../helpers/mir.js';

const EXAMPLES = [
  'V_FMA_F32_e64',
  'V_MIN3_I16_e64',
  'V_PK_FMA_F16',
  'V_FMA_MIXHI_F16',
  'V_ADD_F32_sdwa',
  'V_ADD_U32_sdwa',
  'V_ADD_F32_dpp',
].map(opcodeNamed);

t.test('writing what was read gives fields that read the same', async (t) => {
  t.equal(new Set(EXAMPLES.map(encodingOf)).size, ENCODINGS.length, 'every encoding has an example');
  for (const opcode of EXAMPLES) {
    const { roles, read, write } = encodingOf(opcode);
    const value = fc.oneof({ arbitrary: fc.constant(0), weight: 2 }, fc.nat(3), fc.nat(16));
    const fields = fc.record(
      Object.fromEntries(roles.filter((role) => opcode.indexOf(role) >= 0).map((role) => [role, value])),
    );
    const known = fc.sample(fields, { seed: 1, numRuns: 300 }).flatMap((each) => read(each, opcode) ?? []);
    t.ok(known.length > 10, `${opcode.name} is read`);
    t.same(
      known.map((modifiers) => read(write(modifiers, opcode), opcode)),
      known,
      opcode.name,
    );
  }
});

function verdict(...bodies) {
  const [before, after] = bodies.map((body) =>
    readForComparison({ format: 'mir-text', target: 'gfx900', code: functionOf(`${body}\nS_ENDPGM 0, implicit %r`) }),
  );
  return compareVersions(before, after)[0].verdict;
}

t.test('the interpreter runs SDWA', async (t) => {
  const plain = (extract) => `%x:vgpr_32 = ${extract} X\n%r:vgpr_32 = V_ADD_U32_e32 %x, %b X`;
  const selected = (sign, sel, result = '6, 0') =>
    `%r:vgpr_32 = V_ADD_U32_sdwa ${sign}, %a, 0, %b, 0, ${result}, ${sel}, 6 X`;
  t.equal(verdict(plain('V_BFE_U32_e64 %a, 8, 8'), selected(0, 1)), 'equal');
  t.equal(verdict(plain('V_BFE_U32_e64 %a, 8, 8'), selected(0, 2)), 'different');
  for (const sign of [1, 16])
    t.equal(verdict(plain('V_ASHRREV_I32_e32 16, %a'), selected(sign, 5)), 'equal', `sign bit ${sign}`);
  t.equal(verdict(plain('V_ASHRREV_I32_e32 16, %a'), selected(0, 5)), 'different');
  t.equal(
    verdict('%x:vgpr_32 = V_ADD_U32_e32 %a, %b X\n%r:vgpr_32 = V_LSHLREV_B32_e32 16, %x X', selected(0, 6, '5, 0')),
    'equal',
  );
});

t.test('the interpreter runs DPP', async (t) => {
  const moved = (control) => `%x:vgpr_32 = V_MOV_B32_dpp %c, %a, ${control} X\n%r:vgpr_32 = V_XOR_B32_e32 %x, %b X`;
  const fused = (control) => `%r:vgpr_32 = V_XOR_B32_dpp %c, %a, %b, ${control} X`;
  t.equal(verdict(moved('273, 15, 15, 1'), fused('273, 15, 15, 1')), 'equal');
  t.equal(verdict(moved('273, 15, 15, 1'), fused('257, 15, 15, 1')), 'different', 'the other direction');
  t.equal(
    verdict(moved('273, 15, 15, 0'), fused('273, 15, 15, 0')),
    'different',
    'a lane without a source keeps the old value',
  );
  t.equal(verdict(moved('228, 15, 15, 0'), '%r:vgpr_32 = V_XOR_B32_e32 %a, %b X'), 'equal', 'each lane its own');
});

const header = 'machineFunctionInfo:\n  numKernargPreloadSGPRs: 0\n';
const parts = casesFor(t, 'part-operand', { passes: ['peephole'], header });
const picked = (extract, user = 'V_ADD_U32_e32 %x, %b X', rest = '') =>
  `%x:vgpr_32 = ${extract} X\n%r:vgpr_32 = ${user}\nS_ENDPGM 0, implicit %r${rest}`;
const BYTE = 'V_BFE_U32_e64 %a, 8, 8';
parts.fires('a byte', picked(BYTE), 'V_ADD_U32_sdwa 0, %a, 0, %b, 0, 6, 0, 1, 6');
parts.fires('a signed word', picked('V_ASHRREV_I32_e32 16, %a'), 'V_ADD_U32_sdwa 16, %a, 0, %b, 0, 6, 0, 5, 6');
parts.fires(
  'a high half, by op_sel',
  picked('V_LSHRREV_B32_e32 16, %a', 'V_MIN3_I16_e64 0, %x, 0, %b, 0, %c, 0, 0 X').replace(
    'S_ENDPGM 0, implicit %r',
    'DS_WRITE_B16_gfx9 %c, %r, 0, 0 X\nS_ENDPGM 0',
  ),
  'V_MIN3_I16_e64 4, %a,',
);
parts.stays('a signed word in the dialect of LLVM 19', picked('V_ASHRREV_I32_e32 16, %a'), { header: '' });
parts.stays('a field across bytes', picked('V_BFE_U32_e64 %a, 4, 8'));
parts.stays('with a user that has three sources', picked(BYTE, 'V_ADD3_U32_e64 %x, %b, %c X'));
parts.stays('with a user that needs it whole', picked(BYTE, undefined, ', implicit %x'));
parts.stays('on gfx11', picked(BYTE), { target: 'gfx1100' });
