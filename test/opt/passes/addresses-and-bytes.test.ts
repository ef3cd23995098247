/** Scalar bases, byte shuffles, stores of upper halves and loop invariants. */
import t from 'tap';
import { casesFor, checked, functionOf } from '../../helpers/mir.js';

const address = (high, base = '%base') => `%k:vgpr_32 = V_MOV_B32_e32 0 X
  %low:vgpr_32, %carry:sreg_32_xm0_xexec = V_ADD_CO_U32_e64 ${base}.sub0, %i, 0 X
  %high:vgpr_32, dead $sgpr_null = V_ADDC_U32_e64 ${base}.sub1, ${high}, %carry, 0 X
  %p:vreg_64 = REG_SEQUENCE %low, %subreg.sub0, %high, %subreg.sub1`;
const far = (index, bytes) => `%i:vgpr_32 = ${index}\n${address('%k')}
  %l:vgpr_32, %again:sreg_32_xm0_xexec = V_ADD_CO_U32_e64 ${bytes}, %low, 0 X
  %h:vgpr_32, dead $sgpr_null = V_ADDC_U32_e64 ${bytes < 0 ? -1 : 0}, %high, %again, 0 X
  %q:vreg_64 = REG_SEQUENCE %l, %subreg.sub0, %h, %subreg.sub1
  %r:vgpr_32 = GLOBAL_LOAD_DWORD %q, 16, 0 X
  S_ENDPGM 0, implicit %r`;
const SMALL = 'V_AND_B32_e32 4092, %a X';
const stored = (pointer) => `%i:vgpr_32 = COPY %a\n${pointer}\nGLOBAL_STORE_DWORD %p, %b, 8, 0 X\nS_ENDPGM 0`;
const base = casesFor(t, 'scalar-base', { target: 'gfx1100' });
base.fires('a base and an index', stored(address('%k')), /GLOBAL_STORE_DWORD_SADDR %a, %b, %\w+, 8, 0/);
base.fires(
  'a constant past the field',
  far(SMALL, 20480),
  /V_ADD_U32\w* %i, 24576.*GLOBAL_LOAD_DWORD_SADDR %\w+, %\w+, -4080, 0/s,
);
base.fires(
  'a constant that may make the index wrap',
  far('COPY %a', 20480),
  /S_ADD_U32 .*24576.*_SADDR %\w+, %a, -4080/s,
);
base.fires('a constant far below', far(SMALL, -20480), /S_ADD_U32 .*-16384.*_SADDR %\w+, %i, -4080/s);
base.fires('and in one instruction from gfx12 on', far(SMALL, -(2 ** 26)), /S_SUB_U64 %\w+, 67108864.*_SADDR/s, {
  target: 'gfx1200',
});
base.stays('a 64-bit index', stored(address('%c')));
base.stays(
  'a base in VGPRs',
  stored(`%v:vreg_64 = REG_SEQUENCE %b, %subreg.sub0, %c, %subreg.sub1\n${address('%k', '%v')}`),
);
base.stays('an index that gfx1250 may read as negative', stored(address('%k')).replace('vreg_64', 'vreg_64_align2'), {
  target: 'gfx1250',
});

const throughVcc = (between = '', after = '') => `%i:vgpr_32 = ${SMALL}
  %k:vgpr_32 = V_MOV_B32_e32 0 X
  %index:vreg_64_align2 = REG_SEQUENCE %i, %subreg.sub0, %k, %subreg.sub1
  %p:vreg_64_align2 = V_LSHL_ADD_U64_e64 %base, 0, %index X
  %l:vgpr_32 = V_ADD_CO_U32_e32 8192, %p.sub0, implicit-def $vcc X
  ${between}
  %carry:sreg_64_xexec = COPY $vcc
  %h:vgpr_32, %unused:sreg_64_xexec = V_ADDC_U32_e64 0, %p.sub1, %carry, 0 X
  %q:vreg_64_align2 = REG_SEQUENCE %l, %subreg.sub0, %h, %subreg.sub1
  %r:vgpr_32 = GLOBAL_LOAD_DWORD %q, 0, 0 X
  ${after}
  S_ENDPGM 0, implicit %r`;
const GFX942 = { target: 'gfx942' };
base.fires('a carry through VCC', throughVcc(), /^(?!.*vcc).*_SADDR/s, GFX942);
base.stays(
  'a carry that the next block reads too',
  `${throughVcc('', 'bb.1:\nliveins: $vcc\n%m:vgpr_32 = V_CNDMASK_B32_e32 %b, %c, implicit $vcc X')}, implicit %m`,
  GFX942,
);
base.stays('a carry that is half overwritten', throughVcc('$vcc_lo = COPY %s'), GFX942);

const stepped = (start, step = '1024', live = '') => `%i:vgpr_32 = COPY %a\n${start}
  S_BRANCH %bb.1
  bb.1:
  %n:sreg_32 = PHI %s, %bb.0, %next, %bb.1
  %q:vreg_64 = PHI %p, %bb.0, %moved, %bb.1
  GLOBAL_STORE_DWORD %q, %b, 0, 0 X
  %l:vgpr_32, %again:sreg_32_xm0_xexec = V_ADD_CO_U32_e64 ${step}, %q.sub0, 0 X
  %h:vgpr_32, dead $sgpr_null = V_ADDC_U32_e64 0, %q.sub1, %again, 0 X
  %moved:vreg_64 = REG_SEQUENCE %l, %subreg.sub0, %h, %subreg.sub1
  %next:sreg_32 = S_LSHR_B32 %n, 8, implicit-def $scc
  S_CBRANCH_SCC1 %bb.1, implicit $scc
  bb.2:
  S_ENDPGM 0${live}`;
const step = casesFor(t, 'scalar-step', { target: 'gfx1100' });
step.fires('by a constant', stepped(address('%k')), /^(?!.*V_ADD).*_SADDR %a.*S_ADD_U32 .*1024/s);
step.fires('by a scalar', stepped(address('%k'), '%t'), /^(?!.*V_ADD).*_SADDR %a/s);
step.stays('by a vector', stepped(address('%k'), '%c'));
step.stays('from a 64-bit index', stepped(address('%c')));
const doubled = (index) => `%x:vgpr_32 = ${index}
  %zero:vgpr_32 = V_MOV_B32_e32 0 X
  %wide:vreg_64 = REG_SEQUENCE %x, %subreg.sub0, %zero, %subreg.sub1
  %twice:vreg_64 = V_LSHLREV_B64_e64 1, %wide X
  %pl:vgpr_32, %pc:sreg_32_xm0_xexec = V_ADD_CO_U32_e64 %base.sub0, %twice.sub0, 0 X
  %ph:vgpr_32, dead $sgpr_null = V_ADDC_U32_e64 %base.sub1, %twice.sub1, %pc, 0 X
  %p:vreg_64 = REG_SEQUENCE %pl, %subreg.sub0, %ph, %subreg.sub1`;
step.fires('from a scaled index that fits 32 bits', stepped(doubled('V_LSHRREV_B32_e32 1, %a X')), '_SADDR');
step.stays('from one that may not', stepped(doubled('COPY %a')));
step.stays('a pointer that is needed afterwards', stepped(address('%k'), '1024', ', implicit %moved'));

const joined = (first, second, rest = '') => `%x:vgpr_32 = ${first} X
  %y:vgpr_32 = ${second} X
  %r:vgpr_32 = V_AND_OR_B32_e64 16711680, %y, %x X
  S_ENDPGM 0, implicit %r${rest}`;
const bytes = casesFor(t, 'byte-shuffle', { target: 'gfx1100' });
const [BYTE, SHIFTED] = ['V_BFE_U32_e64 %a, 8, 8', 'V_LSHLREV_B32_e64 16, %b'];
bytes.fires('two bytes among zeros', joined(BYTE, SHIFTED), `V_PERM_B32_e64 %b, %a, ${0x0c040c01}`);
bytes.stays('a field across bytes', joined('V_BFE_U32_e64 %a, 4, 8', 'V_LSHLREV_B32_e64 12, %b'));
bytes.stays('bytes that overlap', joined('COPY %a', SHIFTED).replace('COPY %a X', 'COPY %a'));
bytes.stays('where the parts stay anyway', joined(BYTE, SHIFTED, ', implicit %x, implicit %y'));
const rounded = (name, source) => `%${name}s:vgpr_32 = V_LSHRREV_B32_e32 16, ${source} X
  %${name}p:sreg_32_xm0_xexec = V_CMP_O_F32_e64 0, ${source}, 0, ${source}, 0 F
  %${name}:vgpr_32 = V_CNDMASK_B32_e64 0, 32767, 0, %${name}s, %${name}p X`;
bytes.fires(
  'upper halves behind selects',
  `${rounded('x', '%a')}\n${rounded('y', '%b')}\n%r:vgpr_32 = V_PERM_B32_e64 %y, %x, ${0x05040100} X\nS_ENDPGM 0, implicit %r`,
  /^(?!.*LSHR).*V_PERM_B32_e64 %\w+, %\w+, 117834498/s,
);

const inVcc = (name, source) => `%${name}p:sreg_64_xexec = V_CMP_O_F32_e64 0, ${source}, 0, ${source}, 0 F
  $vcc = COPY %${name}p
  %${name}:vgpr_32 = V_CNDMASK_B32_sdwa 0, %k, 0, ${source}, 0, 6, 0, 6, 5, implicit $vcc X`;
bytes.fires(
  'upper halves behind selects on VCC',
  `%k:vgpr_32 = V_MOV_B32_e32 32767 X\n%order:sreg_32 = S_MOV_B32 ${0x05040100}\n${inVcc('x', '%a')}\n${inVcc('y', '%b')}\n%r:vgpr_32 = V_PERM_B32_e64 %y, %x, %order X\nS_ENDPGM 0, implicit %r`,
  /^(?!.*(sdwa|vcc))/s,
  { target: 'gfx900' },
);

const narrow = (count, store = 'GLOBAL_STORE_SHORT_SADDR %b, %x, %base, 0, 0') =>
  `%x:vgpr_32 = V_LSHRREV_B32_e32 ${count}, %a X\n${store} X\nS_ENDPGM 0`;
const store = casesFor(t, 'high-half-store');
store.fires('a global store', narrow(16), 'GLOBAL_STORE_SHORT_D16_HI_SADDR %b, %a,');
store.fires('a byte in LDS', narrow(16, 'DS_WRITE_B8_gfx9 %b, %x, 0, 0'), 'DS_WRITE_B8_D16_HI %b, %a,');
store.stays('another shift', narrow(8));
store.stays('a whole word', narrow(16, 'GLOBAL_STORE_DWORD_SADDR %b, %x, %base, 0, 0'));

const looped = (factor) => `S_BRANCH %bb.1
  bb.1:
  %n:sreg_32 = PHI %s, %bb.0, %next, %bb.1
  %v:vgpr_32 = PHI %a, %bb.0, %r, %bb.1
  %x:vgpr_32 = V_MUL_LO_U32_e64 ${factor}, 8 X
  %r:vgpr_32 = V_SUB_U32_e32 %x, %v X
  %next:sreg_32 = S_LSHR_B32 %n, 8, implicit-def $scc
  S_CBRANCH_SCC1 %bb.1, implicit $scc
  bb.2:
  S_ENDPGM 0, implicit %r`;
const invariant = casesFor(t, 'loop-invariant');
invariant.fires('a new instruction', looped('%b'), /V_LSHLREV_B32.*bb\.1:/s);
invariant.fires('whose use was its last', looped('%b').replace('_e32 %x', '_e32 killed %x'), /V_SUB_U32_e32 %x, %v/);
invariant.stays('what changes each round', looped('%v'));
invariant.stays('what llc left there', looped('%b'), { passes: ['share'] });

t.test("llc's own wrong killed flag in a loop is dropped", async (t) => {
  const code = functionOf(looped('%v').replace('_e32 %x, %v', '_e32 %x, killed %b'));
  t.match(checked(t, code, 'gfx900').code, 'V_SUB_U32_e32 %x, %b,');
});
