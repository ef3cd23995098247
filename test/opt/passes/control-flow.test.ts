/** If-conversion, jump threading, scalar branches, sharing and load merging. */
import t from 'tap';
import { casesFor, checked, functionOf } from '../../helpers/mir.js';

const triangle = (arm, phi = '%r:vgpr_32 = PHI %a, %bb.0, %v, %bb.1') => `
  %p:sreg_64 = V_CMP_LT_U32_e64 %a, %b X
  %saved:sreg_64 = SI_IF %p, %bb.2 CF
  bb.1:
  ${arm}
  bb.2:
  ${phi}
  SI_END_CF %saved CF
  S_ENDPGM 0, implicit %r`;
const multiply = '%v:vgpr_32 = nofpexcept V_MUL_F32_e32 %b, %c F';
const convert = casesFor(t, 'if-to-select');
convert.fires('a triangle', triangle(multiply), /V_MUL_F32.*V_CNDMASK_B32_e64 0, %a, 0, %v,/s);
for (const [name, before] of [
  ['first', ''],
  ['later', multiply],
])
  convert.fires(
    `a lane mask that the arm merges into ${name}`,
    `%m:sreg_64 = V_CMP_EQ_U32_e64 %c, 1 X\n%q:sreg_64 = V_CMP_EQ_U32_e64 %c, 0 X${triangle(
      `${before}\n%on:sreg_64 = S_AND_B64 %q, $exec C\n%w:sreg_64 = S_OR_B64 %m, %on C`,
      '%r:sreg_64 = PHI %m, %bb.0, %w, %bb.1',
    )}`,
    /%p:sreg_64 = V_CMP_LT_U32.*S_AND_B64 \$exec, %p/s,
    { passes: ['if-convert'] },
  );
convert.stays('another scalar PHI', triangle('%v:sreg_32 = S_MUL_I32 %s, %t', '%r:sreg_32 = PHI %s, %bb.0, %v, %bb.1'));
convert.stays(
  'a load',
  triangle('%v:vgpr_32 = GLOBAL_LOAD_DWORD_SADDR %base, %c, 0, 0 X :: (load (s32), addrspace 1)'),
);
convert.stays('a lane read', triangle('%l:sreg_32_xm0 = V_READFIRSTLANE_B32 %c X\n%v:vgpr_32 = COPY %l'));
convert.stays('a ballot', triangle('%q:sreg_64 = V_CMP_EQ_U32_e64 %c, 0 X\n%v:vgpr_32 = COPY %q.sub0'));
const slow = Array.from(
  { length: 5 },
  (_, step) => `%${step === 4 ? 'v' : `v${step}`}:vgpr_32 = nofpexcept V_SIN_F32_e32 %${step ? `v${step - 1}` : 'c'} F`,
);
convert.stays('a slow arm', triangle(slow.join('\n')));

const flagged = (flag, inJoin = '') => `
  %no:sreg_64 = ${flag}
  S_CMP_EQ_U32 %s, 0, implicit-def $scc
  S_CBRANCH_SCC1 %bb.2, implicit $scc
  bb.1:
  %x:vgpr_32 = V_NOT_B32_e32 %a X
  %yes:sreg_64 = V_CMP_EQ_U32_e64 %t, 1 X
  bb.2:
  %flag:sreg_64 = PHI %no, %bb.0, %yes, %bb.1
  %y:vgpr_32 = PHI %b, %bb.0, %x, %bb.1
  ${inJoin}
  %on:sreg_64 = S_AND_B64 $exec, %flag C
  $vcc = COPY %on
  S_CBRANCH_VCCNZ %bb.4, implicit $vcc
  bb.3:
  %z:vgpr_32 = V_BFREV_B32_e32 %y X
  bb.4:
  %r:vgpr_32 = PHI %y, %bb.2, %z, %bb.3
  S_ENDPGM 0, implicit %r`;
const thread = casesFor(t, 'thread-jump', { passes: ['thread-jumps', 'dce'] });
thread.fires('a constant flag', flagged('S_MOV_B64 0'), /bb\.5:.*S_BRANCH %bb\.3/s);
thread.stays('a computed flag', flagged('V_CMP_EQ_U32_e64 %t, 2 X'));
thread.stays('past a store', flagged('S_MOV_B64 0', 'GLOBAL_STORE_DWORD_SADDR %a, %y, %base, 0, 0 X'));

const branch = casesFor(t, 'scalar-branch');
const branchOn = (mask) =>
  `${mask}\n%on:sreg_64 = S_ANDN2_B64 $exec, %p C\n$vcc = COPY %on\nS_CBRANCH_VCCNZ %bb.2, implicit $vcc\nbb.1:\nS_ENDPGM 0, implicit %a\nbb.2:\nS_ENDPGM 0, implicit %b`;
branch.fires(
  'a scalar compare',
  branchOn('S_CMP_LT_U32 %s, %t, implicit-def $scc\n%p:sreg_64 = S_CSELECT_B64 -1, 0, implicit $scc'),
  'S_CBRANCH_SCC',
);
branch.stays('a divergent mask', branchOn('%p:sreg_64 = V_CMP_LT_U32_e64 %a, %s X'));

const twice = (instruction, between = '') =>
  `%x:vgpr_32 = ${instruction}\n${between}\n%y:vgpr_32 = ${instruction}\nS_ENDPGM 0, implicit %x, implicit %y`;
const reuse = casesFor(t, 'reuse', { passes: ['share'] });
reuse.fires('a repeat', twice('V_XOR_B32_e32 %a, %b X'), '%y:vgpr_32 = COPY %x');
reuse.fires(
  'only with the flags of both',
  twice('V_ADD_U32_e32 %a, %b X').replace('= V_ADD', '= nuw V_ADD'),
  '%x:vgpr_32 = V_ADD_U32_e32',
);
reuse.stays('under a wider EXEC', twice('V_XOR_B32_e32 %a, %b X', '$exec = S_MOV_B64 -1'));
reuse.stays('a vector load', twice('GLOBAL_LOAD_DWORD_SADDR %base, %a, 0, 0 X :: (load (s32), addrspace 1)'));
reuse.stays(
  'across a change of mode',
  twice('V_MUL_F32_e32 %a, %b F', 'S_SETREG_IMM32_B32 0, 2305, implicit-def $mode, implicit $mode'),
);

const arms = (instruction, crowd = 0, isEither = false) => {
  const live = Array.from({ length: crowd }, (_, index) => `%k${index}`);
  return `${live.map((name, index) => `${name}:sreg_32 = S_MUL_I32 %s, ${100 + index}`).join('\n')}
    S_CMP_EQ_U32 %s, 0, implicit-def $scc
    S_CBRANCH_SCC1 %bb.2, implicit $scc
    bb.1:
    %x:sreg_32_xm0_xexec = ${instruction}
    ${isEither ? 'S_ENDPGM 0, implicit %x' : 'S_NOP 0, implicit %x'}
    bb.2:
    %y:sreg_32_xm0_xexec = ${instruction}
    S_ENDPGM 0, ${['%y', ...live].map((name) => `implicit ${name}`)}`;
};
const hoist = casesFor(t, 'hoist', { passes: ['share'] });
hoist.fires('before the compare', arms('S_LSHL_B32 %t, 3 C'), /S_LSHL_B32.*\n\s+S_CMP_EQ_U32/);
hoist.stays('where only one of the two would run', arms('S_LSHL_B32 %t, 3 C', 0, true));
hoist.stays('a load that may fault', arms('S_LOAD_DWORD_IMM %base, 0, 0 :: (invariant load (s32), addrspace 4)'));
hoist.stays('past the register budget', arms('S_LSHL_B32 %t, 3 C', 70));

const guarded = (count) =>
  `${Array.from(
    { length: count },
    (_, at) => `%p${at}:sreg_64 = V_CMP_LT_U32_e64 ${at}, %a X
    %m${at}:sreg_64 = SI_IF %p${at}, %bb.${2 * at + 2} CF
    S_BRANCH %bb.${2 * at + 1}
    bb.${2 * at + 1}:
    %x${at}:vgpr_32 = V_XOR_B32_e32 %b, %c X
    GLOBAL_STORE_DWORD_SADDR %a, %x${at}, %base, ${4 * at}, 0 X
    bb.${2 * at + 2}:
    SI_END_CF %m${at} CF`,
  ).join('\n')}\nS_ENDPGM 0`;
hoist.fires('from three guarded copies', guarded(3), /^(?!.*XOR.*XOR).*V_XOR.*bb\.1:/s);
hoist.stays('from two guarded copies', guarded(2));
hoist.fires(
  'from both arms of an if',
  `%p:sreg_64 = V_CMP_LT_U32_e64 5, %a X
  %m:sreg_64 = SI_IF %p, %bb.2 CF
  S_BRANCH %bb.1
  bb.1:
  %x:vgpr_32 = V_XOR_B32_e32 %b, %c X
  GLOBAL_STORE_DWORD_SADDR %a, %x, %base, 0, 0 X
  bb.2:
  %n:sreg_64 = SI_ELSE %m, %bb.4 CF
  S_BRANCH %bb.3
  bb.3:
  %y:vgpr_32 = V_XOR_B32_e32 %b, %c X
  GLOBAL_STORE_DWORD_SADDR %a, %y, %base, 4, 0 X
  bb.4:
  SI_END_CF %n CF
  S_ENDPGM 0`,
  /^(?!.*XOR.*XOR).*V_XOR.*bb\.1:/s,
);

const loads = (offsets, kind = 'invariant load (s32), addrspace 4') =>
  `${offsets.map((offset) => `%w${offset}:sreg_32_xm0_xexec = S_LOAD_DWORD_IMM %base, ${offset}, 0 :: (${kind})`).join('\n')}\nS_ENDPGM 0, ${offsets.map((offset) => `implicit %w${offset}`)}`;
const merge = casesFor(t, 'merge-scalar-loads');
merge.fires('neighbours', loads([8, 12, 20]), 'S_LOAD_DWORDX4_IMM_ec %base, 8,');
merge.fires('in dwords on gfx6', loads([2, 3]), 'S_LOAD_DWORDX2_IMM %base, 2,', { target: 'gfx600' });
merge.stays('past the last word that is read', loads([0, 8]));
merge.stays('memory that may change', loads([0, 4], 'load (s32), addrspace 1'));
const triple = (offset) =>
  `%w:sreg_32_xm0_xexec = S_LOAD_DWORD_IMM %base, 0, 0 :: (invariant load (s32), addrspace 4)
  %l:sreg_32_xm0_xexec = S_LOAD_DWORD_IMM %base, 28, 0 :: (invariant load (s32), addrspace 4)
  %x:sgpr_96 = S_LOAD_DWORDX3_IMM %base, ${offset}, 0 :: (invariant load (s96), addrspace 4)
  %y:sgpr_96 = COPY %x
  S_ENDPGM 0, implicit %w, implicit %l, implicit %y`;
const ON_GFX12 = { target: 'gfx1200', passes: ['merge-loads'] };
merge.fires('three words at a multiple of four', triple(16), 'S_LOAD_DWORDX8_IMM', ON_GFX12);
merge.stays('three words at a multiple of three', triple(12), ON_GFX12);
merge.stays('volatile loads', loads([0, 4], 'volatile load (s32), addrspace 4'));

const unmerge = casesFor(t, 'unmerge-of-merge', {
  passes: ['regbank-combine'],
  header: 'legalized: true\nregBankSelected: true\n',
});
const parts = (whole) =>
  `%u:vgpr(s32) = COPY $vgpr0\n${whole}\n%low:vgpr(s32), %high:vgpr(s32) = G_UNMERGE_VALUES %w\n%r:vgpr(s32) = G_SUB %low, %high\nS_ENDPGM 0, implicit %r`;
unmerge.fires('a merge', parts('%o:vgpr(s32) = COPY $vgpr1\n%w:vgpr(s64) = G_MERGE_VALUES %u, %o'), 'G_SUB %u, %o');
unmerge.stays('a computed value', parts('%w:vgpr(s64) = G_SITOFP %u'));

const negated = (flag) => `%p:sreg_64_xexec = ${flag}
  %word:vgpr_32 = V_CNDMASK_B32_e64 0, 0, 0, 1, %p X
  %q:sreg_64_xexec = V_CMP_NE_U32_e64 1, %word X
  $vcc = S_AND_B64 $exec, %q, implicit-def $scc
  S_CBRANCH_VCCNZ %bb.2, implicit $vcc
  bb.1:
  S_ENDPGM 0, implicit %a
  bb.2:
  S_ENDPGM 0, implicit %b`;
const negation = casesFor(t, 'negated-branch');
negation.fires('a flag from elsewhere', negated('COPY %base'), /^(?!.*S_XOR).*\$vcc = S_ANDN2_B64 \$exec, %/s);
negation.stays('a flag that is not negated', negated('COPY %base').replace('V_CMP_NE', 'V_CMP_EQ'));

const buffered = (offsets) =>
  `%d:sgpr_128 = REG_SEQUENCE %base, %subreg.sub0_sub1, %s, %subreg.sub2, %t, %subreg.sub3\n${loads(offsets).replaceAll('S_LOAD_DWORD_IMM %base', 'S_BUFFER_LOAD_DWORD_IMM %d')}`;
const ON_GFX1030 = { target: 'gfx1030', passes: ['merge-loads'] };
merge.fires('three words of a buffer', buffered([0, 4, 8]), 'S_BUFFER_LOAD_DWORDX4_IMM %d, 0,', ON_GFX1030);
const words = (count) => Array.from({ length: count }, (_, word) => 4 * word);
merge.fires('with a small hole', loads([0, 4, 8, 12, 28]), 'S_LOAD_DWORDX8_IMM %base, 0,', ON_GFX1030);
t.test('no hole has room for a descriptor', async (t) => {
  const { code } = checked(t, functionOf(loads([...words(11), 60])), 'gfx1030', ON_GFX1030);
  t.notMatch(code, 'S_LOAD_DWORDX16');
  t.match(code, 'S_LOAD_DWORDX8_IMM %base, 0,');
});

const choosing = (count) => {
  const each = (line) => words(count).map(line).join('\n');
  return triangle(
    each((at) => `%v${at}:vgpr_32 = V_XAD_U32_e64 %b, ${at}, %c X`),
    `${each((at) => `%r${at}:vgpr_32 = PHI %a, %bb.0, %v${at}, %bb.1`)}`,
  ).replace(
    'implicit %r',
    words(count)
      .map((at) => `implicit %r${at}`)
      .join(', '),
  );
};
const busy = (count) =>
  words(count)
    .map((at) => `%w${at}:vgpr_32 = nofpexcept V_SIN_F32_e32 %${at ? `w${at - 4}` : 'c'} F`)
    .join('\n');
convert.stays('two selects in a short function', choosing(2));
convert.fires('two selects among much vector work', `${busy(50)}${choosing(2)}`, /V_CNDMASK.*V_CNDMASK/s, {
  passes: ['if-convert'],
});
convert.fires(
  'two selects that may issue beside others',
  choosing(2).replaceAll('sreg_64', 'sreg_32'),
  /V_CNDMASK.*V_CNDMASK/s,
  { target: 'gfx1100' },
);
