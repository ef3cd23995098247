/** What the engine guards for every rule: EXEC, SCC, the mode, upper halves, inactive lanes and offset fields. */
import t from 'tap';
import { optimize } from '../../../dist/index.js';
import { casesFor, checked, functionOf } from '../../helpers/mir.js';

const chain = (opcode, between = '', end = 'S_ENDPGM 0, implicit %r') =>
  `%m:vgpr_32 = ${opcode('%b', '%c')}\n${between}\n%r:vgpr_32 = ${opcode('%a', '%m')}\n${end}`;
const umin = (a, b) => `V_MIN_U32_e64 ${a}, ${b} X`;
const fmin = (a, b) => `V_MIN_F32_e64 0, ${a}, 0, ${b}, 0, 0 F`;
const smax16 = (a, b) => `V_MAX_I16_e64 ${a}, ${b} X`;

const min3 = casesFor(t, 'min3-u32');
min3.fires('a chain', chain(umin), 'V_MIN3_U32_e64 %b, %c, %a');
min3.stays('across a change of EXEC', chain(umin, '$exec = S_MOV_B64 -1'));
min3.stays('in whole-wave code', chain(umin, '', '%w:vgpr_32 = STRICT_WWM %r X\nS_ENDPGM 0, implicit %w'));
min3.stays(
  'on the scalar unit',
  '%m:sreg_32 = S_MIN_U32 %s, %t C\n%r:sreg_32 = S_MIN_U32 %m, 9 C\nS_ENDPGM 0, implicit %r',
);

const float3 = casesFor(t, 'min3-f32');
float3.fires('the inner pair first', chain(fmin), 'V_MIN3_F32_e64 0, %b, 0, %c, 0, %a,');
float3.fires('with source modifiers', chain(fmin).replace('0, %b', '3, %b'), 'V_MIN3_F32_e64 3, %b,');
float3.stays('through a negation', chain(fmin).replace('0, %m', '1, %m'));
float3.stays('through a clamp', chain(fmin).replace('%c, 0, 0', '%c, 1, 0'));
float3.stays('across a change of mode', chain(fmin, 'S_SETREG_IMM32_B32 0, 2305, implicit-def $mode, implicit $mode'));

const half3 = casesFor(t, 'max3-i16');
const maskedEnd = '%z:vgpr_32 = V_AND_B32_e64 255, %r X\nS_ENDPGM 0, implicit %z';
half3.fires('when the upper half is unread', chain(smax16, '', maskedEnd).replace('255', '63'), 'V_MAX3_I16_e64');
half3.stays("where gfx9's zeroed upper half is read", chain(smax16));
half3.stays('on gfx8', chain(smax16, '', maskedEnd).replace('255', '63'), { target: 'gfx803' });

const tests = (ending, scc = ' C') =>
  `%p:sreg_64 = V_CMP_CLASS_F32_e64 0, %a, 1 X\n%q:sreg_64 = V_CMP_CLASS_F32_e64 0, %a, 2 X\n%r:sreg_64 = S_OR_B64 %p, %q${scc}\n${ending}`;
const merge = casesFor(t, 'class-or-f32');
merge.fires('two tests', tests('S_ENDPGM 0, implicit %r'), 'V_CMP_CLASS_F32_e64 0, %a, 3,');
merge.stays('with other modifiers', tests('S_ENDPGM 0, implicit %r').replace('0, %a, 2', '1, %a, 2'));
merge.stays(
  'when SCC is read',
  tests('%z:sreg_32 = S_CSELECT_B32 1, 0, implicit $scc\nS_ENDPGM 0, implicit %r, implicit %z', ', implicit-def $scc'),
);
casesFor(t, 'class-all-f32').fires(
  'a ballot keeps its inactive lanes clear',
  '%k:sreg_32 = S_MOV_B32 1023\n%r:sreg_64 = V_CMP_CLASS_F32_e64 0, %a, %k X\nS_ENDPGM 0, implicit %r',
  '%r:sreg_64 = COPY $exec',
);
casesFor(t, 'class-not-f32').stays(
  'where inactive lanes are read',
  '%p:sreg_64 = V_CMP_CLASS_F32_e64 0, %a, 1 X\n%r:sreg_64 = S_XOR_B64 %p, -1 C\nS_ENDPGM 0, implicit %r',
);

const access = (add, line = '%r:vgpr_32 = GLOBAL_LOAD_DWORD_SADDR %base, %i, 0, 0 X :: (load (s32), addrspace 1)') =>
  `%i:vgpr_32 = ${add}, %a X\n${line}\nS_ENDPGM 0, implicit %r`;
const offset = casesFor(t, 'global-offset-add', { beforeMachineCse: true });
offset.stays('on a flag that MachineCSE may have left stale', access('nuw V_ADD_U32_e32 16'), {
  beforeMachineCse: false,
});
offset.fires('up to the end of the field', access('nuw V_ADD_U32_e32 4095'), '%base, %a, 4095, 0');
offset.stays('past the field', access('nuw V_ADD_U32_e32 2048'), { target: 'gfx1030' });
offset.stays('a negative constant with nuw', access('nuw V_ADD_U32_e32 -16'));
offset.fires(
  'an atomic',
  access('nuw V_ADD_U32_e32 8', '%r:vgpr_32 = GLOBAL_ATOMIC_ADD_SADDR_RTN %i, %b, %base, 4, 1 X'),
  '%a, %b, %base, 12, 1',
);
offset.fires(
  'LDS',
  access('nuw V_ADD_U32_e32 5000', '%r:vgpr_32 = DS_READ_B32_gfx9 %i, 0, 0 X :: (load (s32), addrspace 3)'),
  'DS_READ_B32_gfx9 %a, 5000',
);
offset.fires(
  'scratch',
  access('nuw V_ADD_U32_e32 64', '%r:vgpr_32 = SCRATCH_LOAD_DWORD %i, 0, 0, implicit $exec, implicit $flat_scr'),
  'SCRATCH_LOAD_DWORD %a, 64',
  { target: 'gfx1100' },
);
offset.fires(
  'a scalar load',
  '%i:sreg_32 = nuw S_ADD_I32 %s, 40 C\n%r:sreg_32_xm0_xexec = S_LOAD_DWORD_SGPR_IMM %base, %i, 0, 0\nS_ENDPGM 0, implicit %r',
  /SGPR_IMM %base, %\w+, 40,/,
);
casesFor(t, 'signed-global-offset-add', { target: 'gfx1250', beforeMachineCse: true }).stays(
  'nuw where the index is signed',
  access('nuw V_ADD_U32_e32 64'),
);
casesFor(t, 'scale-offset', { target: 'gfx1250', beforeMachineCse: true }).stays(
  'by another size than the access',
  access('nsw V_LSHLREV_B32_e32 3'),
);

const uniform = casesFor(t, 'uniform-to-scalar', { passes: ['isel-uniform', 'dce'] });
const widened = (compare, between = '') =>
  `${compare}\n${between}\n%v:vgpr_32 = V_CNDMASK_B32_e64 0, 0, 0, 1, %p X\n%x:vgpr_32 = V_XOR_B32_e64 %t, %v X\n%r:sreg_32_xm0 = V_READFIRSTLANE_B32 %x X\nS_ENDPGM 0, implicit %r`;
const fromScc = 'S_CMP_LT_U32 %s, %t, implicit-def $scc\n%p:sreg_64_xexec = S_CSELECT_B64 -1, 0, implicit $scc';
uniform.fires('from SCC', widened(fromScc), /S_CSELECT_B32 1, 0.*\n.*S_XOR_B32/);
uniform.fires(
  'after SCC is overwritten',
  `${widened(fromScc, '%o:sreg_32 = S_ADD_U32 %s, 1 C')}, implicit %o`,
  /S_ADD_U32.*\n\s+S_CMP_LT_U32/,
);
uniform.fires(
  'from a lane mask',
  widened('%p:sreg_64_xexec = V_CMP_LT_F32_e64 0, %s, 0, 0, 0 F'),
  /S_AND_B64 %p, \$exec/,
);
uniform.stays('a divergent condition', widened('%p:sreg_64_xexec = V_CMP_LT_U32_e64 %a, %s X'));
uniform.stays(
  'while SCC is live',
  'S_CMP_LT_U32 %s, %t, implicit-def $scc\n%x:vgpr_32 = V_XOR_B32_e64 %t, 5 X\n%q:sreg_32 = S_CSELECT_B32 1, 0, implicit $scc\nS_ENDPGM 0, implicit %q, implicit %x',
);
uniform.stays(
  'after a loop with a divergent exit',
  `%none:sreg_64 = S_MOV_B64 0
   bb.1:
   %round:sreg_32 = PHI %s, %bb.0, %next, %bb.1
   %before:sreg_64 = PHI %none, %bb.0, %left, %bb.1
   %next:sreg_32 = S_ADD_I32 %round, 1 C
   %last:vgpr_32 = COPY %next
   %done:sreg_64 = V_CMP_LE_U32_e64 %a, %next X
   %left:sreg_64 = SI_IF_BREAK %done, %before C
   SI_LOOP %left, %bb.1 CF
   bb.2:
   SI_END_CF %left CF
   %r:sreg_32_xm0 = V_READFIRSTLANE_B32 %last X
   S_ENDPGM 0, implicit %r`,
);

t.test('debug instructions change nothing', async (t) => {
  const rewrites = (between) =>
    optimize({ format: 'mir-text', target: 'gfx900', code: functionOf(chain(umin, between)) });
  const debug = rewrites('DBG_PHI %m, 1');
  t.equal(debug.code.replace(/ +DBG_PHI \$noreg, 1/, '    '), rewrites('').code);
});

t.test('a rule can be switched off, and rewrites can be limited', async (t) => {
  const request = { format: 'mir-text', target: 'gfx900', code: functionOf(chain(umin)) };
  t.notMatch(optimize({ ...request, disable: ['min3-u32'] }).code, 'MIN3');
  t.equal(optimize({ ...request, maxRewrites: 0 }).code, request.code);
  t.equal(
    optimize({ ...request, maxRewrites: 1 }).stats.passes.reduce((sum, { rewrites }) => sum + rewrites, 0),
    1,
  );
});

const filler = Array.from({ length: 400 }, (_, n) => `%f${n}:vgpr_32 = V_NOT_B32_e32 %${n ? `f${n - 1}` : 'b'} X`).join(
  '\n',
);
const farFromScc = (before, after) => `%p:sreg_64_xexec = V_CMP_LT_U32_e64 %a, %b X
  %k:vgpr_32 = V_CNDMASK_B32_e64 0, 2, 0, 0, %p X
  ${before}
  %q:sreg_64_xexec = V_CMP_EQ_U32_e64 2, %k X
  ${filler}
  ${after}
  %z:sreg_32 = S_CSELECT_B32 1, 0, implicit $scc
  %r:vgpr_32 = V_CNDMASK_B32_e64 0, %f399, 0, %c, %q X
  S_ENDPGM 0, implicit %r, implicit %z`;
const setScc = 'S_CMP_EQ_U32 %s, %t, implicit-def $scc';
const negation = casesFor(t, 'eq-of-select');
negation.fires('where the next writer of SCC is far away', farFromScc('', setScc), 'V_CMP_LE_U32_e64 %b, %a');
negation.stays('where SCC lives through a long stretch', farFromScc(setScc, ''));

casesFor(t, 'select-false-32').fires(
  'on a user that was revised before its condition was decided',
  `%even:vgpr_32 = V_LSHLREV_B32_e32 1, %a X
  %p:sreg_64_xexec = V_CMP_EQ_U32_e64 1, %even X
  %x:vgpr_32 = V_CNDMASK_B32_e64 0, %b, 0, %c, %p X
  %q:sreg_64_xexec = V_CMP_EQ_U32_e64 3, %even X
  %r:vgpr_32 = V_CNDMASK_B32_e64 0, %x, 0, %c, %q X
  S_ENDPGM 0, implicit %r`,
  /^(?!.*V_CNDMASK)/s,
);

min3.fires(
  'on a register whose class comes later in the text',
  `S_BRANCH %bb.2\nbb.1:\n${chain(umin).replace('%c', '%later')}\nbb.2:\n%later:vgpr_32 = V_NOT_B32_e32 %c X\nS_BRANCH %bb.1`,
  'V_MIN3_U32_e64 %b, %later, %a',
);

t.test('rules that share the cost of a constant do not undo each other', async (t) => {
  const choice = (name, tested) => `%${name}p:sreg_32_xm0_xexec = V_CMP_NE_U32_e64 2, ${tested} X
    %${name}k:vgpr_32 = V_MOV_B32_e32 1084227584 X
    %${name}:vgpr_32 = V_CNDMASK_B32_e64 0, 1088421888, 0, %${name}k, %${name}p X`;
  const body = `${choice('x', '%a')}\n${choice('y', '%b')}\nS_ENDPGM 0, implicit %x, implicit %y`;
  checked(t, functionOf(body), 'gfx1030');
});
