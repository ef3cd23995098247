/** Code that is one step away from a rewrite whose pattern alone is its guard, and the ways round llc's faults. */
import t from 'tap';
import { casesFor, checked, functionOf } from '../../helpers/mir.js';

const END = 'S_ENDPGM 0, implicit %r';

const majority = (third) => `%d:vgpr_32 = V_XOR_B32_e32 %a, %b X
  %m:vgpr_32 = V_AND_B32_e32 %a, ${third} X
  %r:vgpr_32 = V_AND_OR_B32_e64 %d, %c, %m X
  ${END}`;
casesFor(t, 'majority').fires('of three values', majority('%b'), 'V_BFI_B32_e64');
casesFor(t, 'majority').stays('with another pair', majority('%c'));

const selectThenAdd = (last) => `%d:vgpr_32 = V_XOR_B32_e32 %b, %c X
  %m:vgpr_32 = V_AND_B32_e32 %d, %a X
  %r:vgpr_32 = V_XAD_U32_e64 %m, ${last}, %s X
  ${END}`;
casesFor(t, 'bit-select-add').fires('between two values', selectThenAdd('%c'), 'V_BFI_B32_e64');
casesFor(t, 'bit-select-add').stays('with a third value', selectThenAdd('%a'));

const nested = (outer) => `%p:sreg_64_xexec = V_CMP_LT_F32_e64 0, %a, 0, %b, 0 F
  %x:vgpr_32 = V_CNDMASK_B32_e64 0, %a, 0, %b, %p X
  %q:sreg_64_xexec = V_CMP_${outer}_F32_e64 0, %a, 0, %b, 0 F
  %r:vgpr_32 = V_CNDMASK_B32_e64 0, %x, 0, %c, %q X
  ${END}`;
casesFor(t, 'select-after-folt').fires('after the opposite', nested('NLT'), /^(?!.*V_CMP_LT)/s);
casesFor(t, 'select-after-folt').stays('after a test that NaN fails too', nested('GE'));

const wideSum = (shift) => `%m:vreg_64_align2, %u:sreg_64 = V_MAD_U64_U32_e64 %a, %b, 0, 0 X
  %r:vreg_64_align2 = V_LSHL_ADD_U64_e64 %m, ${shift}, %base X
  ${END}`;
const wideAdd = casesFor(t, 'umul-add-wide', { target: 'gfx942' });
wideAdd.fires('a plain sum', wideSum(0), 'V_MAD_U64_U32_e64 %a, %b, %base');
wideAdd.stays('a shifted product', wideSum(1));

t.test("a 64-bit fma's addend is split only where llc would go wrong", async (t) => {
  const isSplit = (factor, target) => {
    const body = `%unused:vgpr_32 = V_NOT_B32_e32 %c X
      %x:vreg_64 = REG_SEQUENCE %a, %subreg.sub0, %b, %subreg.sub1
      %k:sreg_64 = S_MOV_B64_IMM_PSEUDO 4591870180066957722
      %z:vreg_64 = V_MOV_B64_PSEUDO 4599075939470750515 X
      %r:vreg_64 = V_FMA_F64_e64 0, %x, 0, ${factor}, 0, %z, 0, 0 F
      ${END}`;
    const { code, verification } = checked(t, functionOf(body), target, { passes: ['dce'] });
    t.equal(verification[0].verdict, 'equal');
    return !code.includes('V_MOV_B64_PSEUDO');
  };
  t.ok(isSplit('%k', 'gfx900'));
  t.notOk(isSplit('%x', 'gfx900'), 'not without a moved factor');
  t.notOk(isSplit('%k', 'gfx1030'), 'not from gfx10 on');
});
