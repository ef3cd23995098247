/** What MIR does not say, and llc's later passes or the hardware assume. */
import t from 'tap';
import { optimize } from '../../../dist/index.js';
import { casesFor, checked, functionOf } from '../../helpers/mir.js';

const guarded = (arm, bits = 64) => `
  %p:sreg_${bits} = V_CMP_LT_U32_e64 %a, %b X
  %saved:sreg_${bits} = SI_IF %p, %bb.2 CF
  bb.1:
  ${arm}
  bb.2:
  %r:vgpr_32 = PHI %a, %bb.0, %v, %bb.1
  SI_END_CF %saved CF
  S_ENDPGM 0, implicit %r`;
const added = (scalar) => `%l:sreg_32_xm0_xexec = ${scalar}\n%v:vgpr_32 = V_XOR_B32_e64 %l, %c X`;
const WAVE32 = { target: 'gfx1030' };
const convert = casesFor(t, 'if-to-select', { passes: ['if-convert'] });

convert.fires("the wave's whole mask", guarded(added('COPY $exec_lo'), 32), /S_AND_B32 \$exec_lo, %p/, WAVE32);
for (const half of ['exec_lo', 'exec_hi']) convert.stays(`${half} of a wave64`, guarded(added(`COPY $${half}`)));
convert.stays('a 64-bit ballot in wave32', guarded(`%e:sreg_64 = COPY $exec\n${added('COPY %e.sub1')}`, 32), WAVE32);

const multiply = (flag) => `%v:vgpr_32 = ${flag} V_MUL_F32_e32 %b, %c F`;
convert.fires('a multiply whose exceptions nobody reads', guarded(multiply('nofpexcept')), 'V_CNDMASK');
convert.stays('a multiply that may raise an exception', guarded(multiply('')));
t.test('in a strict function, no multiply is quiet', async (t) => {
  const ir = '--- |\n  define void @f() strictfp {\n    ret void\n  }\n...\n';
  const { code } = checked(
    t,
    ir + functionOf(guarded(`%u:vgpr_32 = nofpexcept V_ADD_F32_e32 %b, %b F\n${multiply('nofpexcept')}`)),
    'gfx900',
  );
  t.match(code, /SI_IF.*V_ADD_F32.*V_MUL_F32/s);
});
const erase = casesFor(t, 'dead-instruction');
erase.fires('an unused quiet multiply', `${multiply('nofpexcept')}\nS_ENDPGM 0`, /^(?!.*V_MUL)/s);
t.test('an unused instruction that may raise an exception stays', async (t) => {
  const unchosen = `%no:sreg_64 = S_MOV_B64 0\n%r:vgpr_32 = V_CNDMASK_B32_e64 0, %a, 0, %v, %no X\nS_ENDPGM 0, implicit %r`;
  for (const rest of ['S_ENDPGM 0', unchosen]) {
    const { code } = checked(t, functionOf(`${multiply('')}\n${rest}`), 'gfx900');
    t.match(code, 'V_MUL_F32');
    t.notMatch(code, 'V_CNDMASK');
  }
});

const SAFE = ':: (dereferenceable invariant load (s32), addrspace 4)';
convert.fires('a load through an argument', guarded(added(`S_LOAD_DWORD_IMM %base, 0, 0 ${SAFE}`)), 'V_CNDMASK');
const descriptor = '%d:sgpr_128 = REG_SEQUENCE %base, %subreg.sub0_sub1, %s, %subreg.sub2, %t, %subreg.sub3';
convert.stays(
  'a load through a descriptor',
  `${descriptor}${guarded(added(`S_BUFFER_LOAD_DWORD_IMM %d, 0, 0 ${SAFE}`))}`,
);
convert.stays(
  'a load through a loaded pointer',
  guarded(`%q:sreg_64_xexec = S_LOAD_DWORDX2_IMM %base, 0, 0 ${SAFE}\n${added(`S_LOAD_DWORD_IMM %q, 0, 0 ${SAFE}`)}`),
);

const onBothPaths = (instruction) => `${descriptor}
  S_CMP_EQ_U32 %s, 0, implicit-def $scc
  S_CBRANCH_SCC1 %bb.2, implicit $scc
  bb.1:
  %x:sreg_32_xm0_xexec = ${instruction}
  S_NOP 0, implicit %x
  bb.2:
  %y:sreg_32_xm0_xexec = ${instruction}
  S_ENDPGM 0, implicit %y`;
const hoist = casesFor(t, 'hoist', { passes: ['share'] });
hoist.fires('a load through an argument', onBothPaths(`S_LOAD_DWORD_IMM %base, 0, 0 ${SAFE}`), /S_LOAD.*S_CBRANCH/s);
hoist.stays('a load through a descriptor', onBothPaths(`S_BUFFER_LOAD_DWORD_IMM %d, 0, 0 ${SAFE}`));

const wordAt = (offset, memory = 'load (s32), addrspace 4') =>
  `%w${offset}:sreg_32_xm0_xexec = S_LOAD_DWORD_IMM %base, ${offset}, 0 :: (${memory})`;
const behindGuards = (offset) => `S_CMP_EQ_U32 %s, 0, implicit-def $scc
  S_CBRANCH_SCC1 %bb.2, implicit $scc
  bb.1:
  ${wordAt(offset)}
  S_ENDPGM 0, implicit %w${offset}
  bb.2:
  ${wordAt(offset + 4)}
  S_ENDPGM 0, implicit %w${offset + 4}`;
const header = `machineFunctionInfo:
  isEntryFunction: true
  explicitKernArgSize: 16
  argumentInfo:
    kernargSegmentPtr: { reg: '$sgpr0_sgpr1' }\n`;
const merge = casesFor(t, 'merge-scalar-loads', { header, passes: ['merge-loads'] });
merge.fires('guarded loads within the arguments', behindGuards(8), /S_LOAD_DWORDX2.*S_CBRANCH/s);
merge.stays('guarded loads past the arguments', behindGuards(16));
const around = (between) => `${wordAt(64)}\n${between}\n${wordAt(68)}\nS_ENDPGM 0, implicit %w64, implicit %w68`;
merge.fires('past the arguments, under one guard', around(''), 'S_LOAD_DWORDX2');
merge.stays('across what may not return', around('INLINEASM &"s_endpgm", 1'));

t.test('a keyword in the name of a value is no memory flag', async (t) => {
  const merges = (memory) =>
    /DWORDX2/.test(
      optimize({
        format: 'mir-text',
        target: 'gfx900',
        resume: false,
        code: functionOf(`${wordAt(0, memory)}\n${wordAt(4, memory)}\nS_ENDPGM 0, implicit %w0, implicit %w4`),
      }).code,
    );
  t.ok(merges('invariant load (s32) from %ir.volatile, addrspace 1'));
  for (const name of ['%ir.invariant', '%ir."an invariant, addrspace 4"', '@invariant'])
    t.notOk(merges(`load (s32) from ${name}, addrspace 1`), name);
});

casesFor(t, 'xor-twice').fires(
  'a copy to a VGPR reads EXEC, so that llc keeps it in its loop',
  '%x:vgpr_32 = V_XOR_B32_e32 %s, %a X\n%y:vgpr_32 = V_XOR_B32_e32 %x, %a X\nS_ENDPGM 0, implicit %y',
  '%y:vgpr_32 = COPY %s, implicit $exec',
);

const quad = '%w:vgpr_32 = WQM %v X';
const comparedTwice = (marker, second) => `%p:sreg_64_xexec = V_CMP_LT_U32_e64 %a, %b X
  %v:vgpr_32 = V_CNDMASK_B32_e64 0, %a, 0, %c, %p X
  ${marker}
  GLOBAL_STORE_DWORD_SADDR %c, %w, %base, 0, 0 X
  %q:sreg_64_xexec = V_CMP_LT_U32_e64 %a, %b X
  %r:vgpr_32 = ${second}
  S_ENDPGM 0, implicit %r`;
const reuse = casesFor(t, 'reuse', { passes: ['share'] });
reuse.fires('a ballot where no quad is needed', comparedTwice('%w:vgpr_32 = COPY %v', 'COPY %q.sub0'), 'COPY %p.sub0');
reuse.fires('a select beside quads', comparedTwice(quad, 'V_CNDMASK_B32_e64 0, %b, 0, %c, %q X'), '%b, 0, %c, %p');
reuse.stays('a ballot beside quads', comparedTwice(quad, 'COPY %q.sub0'));
reuse.stays(
  'a vote beside quads',
  comparedTwice(
    quad,
    'COPY %c\n%on:sreg_64 = S_AND_B64 %q, $exec, implicit-def $scc\n%any:sreg_32 = S_CSELECT_B32 1, 0, implicit $scc',
  ),
);
const ballotAround = (between) =>
  `%p:sreg_64_xexec = V_CMP_LT_U32_e64 %a, %b X\n${between}\n%q:sreg_64_xexec = V_CMP_LT_U32_e64 %a, %b X\nS_ENDPGM 0, implicit %p, implicit %q`;
for (const opcode of ['SI_DEMOTE_I1', 'SI_KILL_I1_PSEUDO'])
  reuse.stays(`a ballot across ${opcode}`, ballotAround(`${opcode} %p, 0 CF`));

const masked = (high) => `%low:sreg_32 = S_MOV_B32 -1
  %high:sreg_32 = S_MOV_B32 ${high}
  %p:sreg_64_xexec = REG_SEQUENCE %low, %subreg.sub0, %high, %subreg.sub1
  %r:vgpr_32 = V_CNDMASK_B32_e64 0, %a, 0, %b, %p X
  S_ENDPGM 0, implicit %r`;
casesFor(t, 'select-true-32').stays('a mask whose lower half alone is set', masked(0));

t.test('a literal factor does not stand beside an addend that llc would fold', async (t) => {
  const body = (sign) => `%k:sreg_32 = S_MOV_B32 999963476
    %l:vgpr_32 = V_MOV_B32_e32 1044705466 X
    %r:vgpr_32 = V_FMA_F32_e64 ${sign}, %a, 0, %k, 0, %l, 0, 0 F
    S_ENDPGM 0, implicit %r`;
  t.match(checked(t, functionOf(body(0)), 'gfx1100').code, /V_FMAAK_F32 %\w+, %a, 1044705466/);
  t.notMatch(
    checked(t, functionOf(body(1)), 'gfx1100').code,
    /V_MOV_B32_e32 1044705466.*V_FMA_F32_e64 [^\n]*999963476/s,
  );
});

t.test('a test for a clear bit is an s_bitcmp0, so that llc does not make one of the s_and', async (t) => {
  const body = (compare, mask = 4) => `%k:sreg_32 = S_MOV_B32 ${mask}
    %x:sreg_32 = S_AND_B32 %s, %k, implicit-def $scc
    %y:sreg_32 = S_CSELECT_B32 %s, %t, implicit $scc
    ${compare}, implicit-def $scc
    %z:sreg_32 = S_CSELECT_B32 %y, 9, implicit $scc
    S_ENDPGM 0, implicit %z`;
  const code = (...args) => checked(t, functionOf(body(...args)), 'gfx900', { passes: ['peephole'] }).code;
  for (const compare of ['S_CMP_EQ_U32 %x, 0', 'S_CMP_LG_U32 4, %x'])
    t.match(code(compare), 'S_BITCMP0_B32 %s, 2, implicit-def $scc');
  t.notMatch(code('S_CMP_EQ_U32 %x, 4'), 'S_BITCMP0');
  t.notMatch(code('S_CMP_EQ_U32 %x, 0', 6), 'S_BITCMP0');
});
