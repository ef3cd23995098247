/** Pairs of registers, accumulators, and sums of dot products. */
import t from 'tap';
import { casesFor } from '../../helpers/mir.js';

const gathered = (low, high) => `%v:vreg_128_align2 = DS_READ_B128_gfx9 %a, 0, 0 X
  %p:vreg_64_align2 = REG_SEQUENCE ${low}, %subreg.sub0, ${high}, %subreg.sub1
  %r:vreg_64_align2 = V_PK_ADD_F32 9, %p, 8, %v.sub0_sub1, 0, 0, 0, 0, 0 F
  S_ENDPGM 0, implicit %r`;
const pair = casesFor(t, 'pair-in-place', { target: 'gfx942' });
pair.fires('one word twice', gathered('%v.sub3', '%v.sub3'), 'V_PK_ADD_F32 13, %v.sub2_sub3,');
pair.fires('swapped words', gathered('%v.sub1', '%v.sub0'), 'V_PK_ADD_F32 5, %v.sub0_sub1,');
pair.stays('words of two pairs', gathered('%v.sub1', '%v.sub2'));
pair.stays('words of two registers', gathered('%v.sub0', '%b'));

const range = (count) => Array.from({ length: count }, (_, index) => index);
const accumulating = (start, count, end) => `%zero:vgpr_32 = V_MOV_B32_e32 ${start}, implicit $exec X
  S_BRANCH %bb.1
  bb.1:
  %n:sreg_32 = PHI %s, %bb.0, %next, %bb.1
  ${range(count)
    .map((at) => `%x${at}:vgpr_32 = PHI %zero, %bb.0, %y${at}, %bb.1`)
    .join('\n')}
  ${range(count)
    .map((at) => `%y${at}:vgpr_32 = V_XAD_U32_e64 %x${at}, ${at}, %a X`)
    .join('\n')}
  %next:sreg_32 = S_LSHR_B32 %n, 8, implicit-def $scc
  S_CBRANCH_SCC1 %bb.1, implicit $scc
  bb.2:
  ${end ?? `S_ENDPGM 0, ${range(count).map((at) => `implicit %y${at}`)}`}`;
const AS_PAIR = '%r:vreg_64_align2 = REG_SEQUENCE %x0, %subreg.sub0, %x1, %subreg.sub1\nS_ENDPGM 0, implicit %r';
const zeros = casesFor(t, 'zero-pair', { target: 'gfx942', passes: ['peephole'] });
zeros.fires('neighbours in a tuple', accumulating(0, 2, AS_PAIR), 'V_MOV_B64_PSEUDO 0');
zeros.fires('many from one register', accumulating(0, 6), /(V_MOV_B32_e32 0.*){4}/s, { target: 'gfx1100' });
zeros.stays('another constant', accumulating(1, 2, AS_PAIR));
zeros.stays('accumulators that are no neighbours', accumulating(0, 6));
zeros.stays('without a 64-bit move', accumulating(0, 2, AS_PAIR), { target: 'gfx90a' });
zeros.stays('a few from one register', accumulating(0, 3), { target: 'gfx1100' });

const dots = (factors, { clamp = 0, second = 'V_DOT4_I32_I8', live = '' } = {}) => `${factors}
  %d:vgpr_32 = V_DOT4_I32_I8 8, %f0, 8, %g0, 8, 0, ${clamp}, 0, 0 X
  %e:vgpr_32 = ${second} 8, %f1, 8, %g1, 8, 0, ${clamp}, 0, 0 X
  %r:vgpr_32 = V_ADD3_U32_e64 %d, %e, %t X
  S_ENDPGM 0, implicit %r${live}`;
const shuffled = (first, second) => `%w:vgpr_32 = V_NOT_B32_e32 %a X
  %low:sreg_32 = S_MOV_B32 ${0x05040100}
  %high:sreg_32 = S_MOV_B32 ${0x07060302}
  %one:sreg_32 = S_MOV_B32 ${first}
  %other:sreg_32 = S_MOV_B32 ${second}
  %f0:vgpr_32 = V_PERM_B32_e64 %a, %b, %low X
  %f1:vgpr_32 = V_PERM_B32_e64 %a, %b, %high X
  %g0:vgpr_32 = V_PERM_B32_e64 %c, %w, %one X
  %g1:vgpr_32 = V_PERM_B32_e64 %c, %w, %other X`;
const ALIKE = shuffled(0x05040100, 0x07060302);
const chain = casesFor(t, 'dot-chain', { target: 'gfx906' });
chain.fires('transposed bytes', dots(ALIKE), /^(?!.*(PERM|ADD3)).*8, %b, 8, %w, 8, %t,.*8, %a, 8, %c, 8, %\w+,/s);
chain.fires('bytes that meet others', dots(shuffled(0x07060302, 0x05040100)), /^(?!.*ADD3).*8, %f0, 8, %g0,/s);
chain.fires('bytes that are taken twice', dots(ALIKE.replaceAll(`${0x07060302}`, 0x05040100)), /^(?!.*ADD3).*PERM/s);
chain.fires(
  'signed beside unsigned',
  dots(ALIKE, { second: 'V_DOT4_U32_U8' }).replace('%e, %t', '%e, 0'),
  /U8 8, %f1.*I8 8, %f0|I8 8, %f0.*U8 8, %f1/s,
);
chain.fires(
  'beside the carries of another sum',
  dots(`${ALIKE}\n%x:vgpr_32, %m:sreg_32_xm0_xexec = V_ADD_CO_U32_e64 %a, %b, 0 X`).replace('%e, %t', '%e, %m'),
  /V_DOT4_I32_I8 .*, 8, %m,/,
  { target: 'gfx1030' },
);
chain.stays('sums that saturate', dots(ALIKE, { clamp: 1 }));
chain.stays('products that are needed apart', dots(ALIKE, { live: ', implicit %d, implicit %e' }));

/** Guarded loads, each from an address that a multiply-add makes of one pair. */
function guardedLoads(count, { high = '%none', use = 'GLOBAL_LOAD_DWORD_SADDR %base, %at.sub0, 0, 0 X' } = {}) {
  const block = (at) =>
    `S_CMP_EQ_U32 %s, ${at}, implicit-def $scc
    S_CBRANCH_SCC1 %bb.${2 * at + 2}, implicit $scc
    bb.${2 * at + 1}:
    %pair:vreg_64 = REG_SEQUENCE %low, %subreg.sub0, ${high}, %subreg.sub1
    %at:vreg_64, dead %carry:sreg_64 = V_MAD_U64_U32_e64 %b, ${at + 3}, %pair, 0 X
    %word:vgpr_32 = ${use}
    DS_WRITE_B32_gfx9 %a, %word, ${4 * at}, 0 X
    bb.${2 * at + 2}:`.replace(/%(pair|at|carry|word)\b/g, `$&${at}`);
  return `%none:vgpr_32 = IMPLICIT_DEF
    %four:sreg_32 = S_MOV_B32 4
    %low:vgpr_32 = V_XAD_U32_e64 %a, %four, %c X
    ${range(count).map(block).join('\n')}
    S_ENDPGM 0`;
}
const idle = casesFor(t, 'idle-half', { passes: ['peephole'] });
idle.fires(
  'three guarded loads',
  guardedLoads(3),
  /(%\d+):vreg_64 = REG_SEQUENCE %low, (.*V_MAD_U64_U32_e64 %b, \d, \1,){3}/s,
);
idle.stays('two', guardedLoads(2));
idle.stays('a pair that is whole', guardedLoads(3, { high: '%c' }));
idle.stays('without loads', guardedLoads(3, { use: 'V_NOT_B32_e32 %at.sub0 X' }));
idle.stays(
  'a word that no vector instruction makes',
  guardedLoads(3).replace('V_XAD_U32_e64 %a, %four, %c X', 'DS_READ_B32_gfx9 %a, 0, 0 X'),
);
idle.stays('in a function that is as llc left it', guardedLoads(3).replace('%a, %four', '%a, %s'));

const tiedDots = (addend) => `%zero:vgpr_32 = V_MOV_B32_e32 0 X
  %d:vgpr_32 = V_DOT4C_I32_I8_e32 %a, %b, ${addend} X
  %e:vgpr_32 = V_DOT4C_I32_I8_e32 %b, %c, %d X`;
const untied = casesFor(t, 'untied-dot', { target: 'gfx942' });
untied.fires(
  'a chain from 0',
  `${tiedDots('%zero')}\nS_ENDPGM 0, implicit %e`,
  /^(?!.*(DOT4C|V_MOV)).*8, 0,.*V_DOT4_I32_I8/s,
);
untied.stays('a chain from a register', `${tiedDots('%c')}\nS_ENDPGM 0, implicit %e`);
untied.stays(
  'a chain that forks',
  `${tiedDots('%zero')}\n%f:vgpr_32 = V_DOT4C_I32_I8_e32 %a, %c, %d X\nS_ENDPGM 0, implicit %e, implicit %f`,
);

const scaledDot = (addend, scale = 'GLOBAL_LOAD_SBYTE_SADDR', clamp = 0) => `
  %d:vgpr_32 = V_DOT4_I32_I8 8, %a, 8, %b, 8, ${addend}, ${clamp}, 0, 0 X
  %scale:vgpr_32 = ${scale} %base, %c, 0, 0 X :: (load (s8), addrspace 1)
  %r:vgpr_32 = V_MUL_LO_U32_e64 %d, %scale X
  S_ENDPGM 0, implicit %r`;
const narrow = casesFor(t, 'mul-to-i24', { target: 'gfx1030' });
narrow.fires('a dot product times a signed byte', scaledDot(0), /V_MUL_I32_I24/);
narrow.stays('a dot product with any addend', scaledDot('%c'));
narrow.stays('a scale of 32 bits', scaledDot(0, 'GLOBAL_LOAD_DWORD_SADDR'));
const narrowed = (count, step) => `%m:vgpr_32 = V_ASHRREV_I32_e32 ${count}, %a X
  %n:vgpr_32 = ${step} X
  %r:vgpr_32 = V_MUL_LO_U32_e64 %n, %m X
  S_ENDPGM 0, implicit %r`;
for (const [name, step] of Object.entries({
  sum: 'V_ADD_U32_e32 1, %m',
  negation: 'V_SUB_U32_e32 0, %m',
  shift: 'V_LSHLREV_B32_e32 1, %m',
})) {
  narrow.fires(`a ${name} that fits`, narrowed(9, step), /V_MUL_I32_I24/);
  narrow.stays(`a ${name} just past 24 bits`, narrowed(8, step));
}
