/** Sums, products and pairs whose words are in different instructions. */
import t from 'tap';
import { casesFor } from '../../helpers/mir.js';

const MASK = 'sreg_64_xexec';
const counted = ({ between = '', live = 'implicit %low, implicit %high' } = {}) => `
  %p:${MASK} = V_CMP_LT_U32_e64 %c, %a X
  %one:vgpr_32 = V_CNDMASK_B32_e64 0, 0, 0, 1, %p X
  %low:vgpr_32, %carry:${MASK} = V_ADD_CO_U32_e64 %a, %one, 0 X
  ${between}
  %high:vgpr_32, %out:${MASK} = V_ADDC_U32_e64 0, %b, %carry, 0 X
  S_ENDPGM 0, ${live}`;
const boolean = casesFor(t, 'wide-add-boolean');
boolean.fires('words that form no pair', counted(), /^(?!.*CNDMASK).*V_ADDC.*V_ADDC/s);
boolean.fires('another instruction between', counted({ between: 'DS_WRITE_B32_gfx9 %a, %b, 0, 0 X' }), 'V_ADDC');
boolean.stays('a low word that is read between', counted({ between: 'DS_WRITE_B32_gfx9 %a, %low, 0, 0 X' }));
boolean.stays('halves far apart', counted({ between: 'DS_WRITE_B32_gfx9 %a, %b, 0, 0 X\n'.repeat(20) }));
boolean.stays('an inner carry that is needed', counted({ live: 'implicit %low, implicit %high, implicit %carry' }));
boolean.stays('an outer carry that is needed', counted({ live: 'implicit %high, implicit %out' }));
boolean.stays(
  'an upper half for fewer lanes',
  counted({ between: `%saved:${MASK} = S_AND_SAVEEXEC_B64 %p, implicit-def $exec, implicit-def $scc X` }),
);

const COUNT = `%n:vgpr_32, %unused:${MASK} = V_ADDC_U32_e64 0, %c, %out, 0 X`;
const column = (end, multiply = 'V_MAD_U64_U32_e64') => `
  %m:vreg_64, %none:${MASK} = ${multiply} %a, %b, 0, 0 X
  %low:vgpr_32, %carry:${MASK} = V_ADD_CO_U32_e64 %m.sub0, %c, 0 X
  %high:vgpr_32, %out:${MASK} = V_ADDC_U32_e64 %m.sub1, %a, %carry, 0 X
  ${end}`;
const WITH_COUNT = `${COUNT}\nS_ENDPGM 0, implicit %low, implicit %high, implicit %n`;
const carryOut = casesFor(t, 'mad-carry-out');
carryOut.fires('a sum and its carry', column(WITH_COUNT), /^(?!.*V_ADD_CO)(?!.*V_MAD.*V_MAD)/s);
carryOut.stays('a signed product', column(WITH_COUNT, 'V_MAD_I64_I32_e64'));
carryOut.stays('a carry that is read as a number', column('S_ENDPGM 0, implicit %low, implicit %high, implicit %out'));
carryOut.stays('a product that is needed', column(`${WITH_COUNT}, implicit %m`));
casesFor(t, 'umul-add-64').fires(
  'words that form no pair',
  column('S_ENDPGM 0, implicit %low, implicit %high'),
  /^(?!.*V_ADD)/s,
);

const tested = ({ test = 'LT_U64_e64 %m, %sum', multiply = 'V_MAD_U64_U32_e64', end = COUNT } = {}) => `
  %sum:vreg_64 = REG_SEQUENCE %c, %subreg.sub0, %a, %subreg.sub1
  %m:vreg_64, dead %none:${MASK} = ${multiply} %a, %b, %sum, 0 X
  %out:${MASK} = V_CMP_${test} X
  ${end}
  S_ENDPGM 0, implicit %m, implicit %n`;
const overflow = casesFor(t, 'mad-overflow');
overflow.fires('a sum below its addend', tested(), /^(?!.*V_CMP)/s);
overflow.fires('an addend above its sum', tested({ test: 'GT_U64_e64 %sum, %m' }), /^(?!.*V_CMP)/s);
overflow.fires(
  'a carry that llc has dropped',
  tested().replace(`%none:${MASK}`, '$sgpr_null').replaceAll(MASK, 'sreg_32_xm0_xexec'),
  /^(?!.*V_CMP)/s,
  { target: 'gfx1030' },
);
overflow.stays('another bound', tested({ test: 'LT_U64_e64 %m, %base' }));
overflow.stays('a signed comparison', tested({ test: 'LT_I64_e64 %m, %sum' }));
overflow.stays('a signed product', tested({ multiply: 'V_MAD_I64_I32_e64' }));
overflow.stays('a mask that is read as a number', tested({ end: '%n:vgpr_32 = COPY %out.sub0' }));

const product = ({ low = '$vgpr0', high = '$vgpr1', live = '', isLate = false } = {}) => `
  %first:vreg_64, %c0:${MASK} = V_MAD_U64_U32_e64 %a, %c, 0, 0 X
  %none:vgpr_32 = IMPLICIT_DEF
  %up:vreg_64 = REG_SEQUENCE %first.sub1, %subreg.sub0, %none, %subreg.sub1
  %second:vreg_64, %c1:${MASK} = V_MAD_U64_U32_e64 %a, %s, %up, 0 X
  ${isLate ? `${low} = COPY %first.sub0` : ''}
  %third:vreg_64, %c2:${MASK} = V_MAD_U64_U32_e64 %b, %c, %second, 0 X
  ${live && `DS_WRITE_B32_gfx9 %c, ${live}, 0, 0 X`}
  ${isLate ? '' : `${low} = COPY %first.sub0`}
  ${high} = COPY %third.sub0
  SI_RETURN implicit ${low}, implicit ${high}`;
const returned = casesFor(t, 'returned-product');
returned.fires('in the registers of a factor', product(), /V_MUL_LO.*V_MUL_LO.*V_ADD3/s);
returned.stays('in other registers', product({ low: '$vgpr4', high: '$vgpr5' }));
returned.stays('without its low word', product().replace('COPY %first.sub0', 'COPY %c'));
returned.stays('a high word that is computed after the low one has left', product({ isLate: true }));
returned.stays('a partial sum that is needed', product({ live: '%second.sub0' }));
returned.stays('a third word that is needed', product({ live: '%third.sub1' }));

const halves = (low, high, live = '%r') => `
  %x:vgpr_32 = V_XOR_B32_e64 %a, %c X
  %y:vgpr_32 = V_XOR_B32_e64 %b, %c X
  %h:vgpr_16 = V_ADD_NC_U16_t16_e64 0, %c.lo16, 0, %c.hi16, 0, 0 X
  %r:vgpr_32 = REG_SEQUENCE ${low}, %subreg.lo16, ${high}, %subreg.hi16
  S_ENDPGM 0, implicit ${live}`;
const packed = casesFor(t, 'pack-halves-by-perm', {
  target: 'gfx1100',
  features: '+real-true16',
  passes: ['peephole'],
});
packed.fires('both out of place', halves('%x.hi16', '%y.lo16'), `V_PERM_B32_e64 %y, %x, ${0x05040302}`);
packed.fires('a half whose register is needed', halves('%x.hi16', '%y.hi16', '%r, implicit %y'), `${0x07060302}`);
packed.fires('halves of arguments', halves('%a.lo16', '%b.lo16'), `${0x05040100}`);
packed.stays('a half that can stay', halves('%x.hi16', '%y.hi16'));
packed.stays('a 16-bit result', halves('%x.hi16', '%h'));
packed.stays('one register as it is', halves('%a.lo16', '%a.hi16'));
packed.stays('a pair that is read by halves', halves('%x.hi16', '%y.lo16', '%r.lo16'));
