/** How the interpreter chooses its inputs, and what it makes of undefined values. */
import t from 'tap';
import { compare } from '../../../dist/check/mir/compare.js';
import { readForComparison } from '../../../dist/optimizer/verify.js';
import { functionOf } from '../../helpers/mir.js';

const verdictOn = (before, after, options = {}) =>
  compare(
    ...[before, after].map(
      (body) => readForComparison({ format: 'mir-text', target: 'gfx900', code: functionOf(body), ...options })[0],
    ),
  ).verdict;

t.test('a change behind nested switch cases is reached', async (t) => {
  const step = (number, selector, value) => `S_CMP_LG_U32 ${selector}, ${value}, implicit-def $scc
    S_CBRANCH_SCC1 %bb.9, implicit $scc
    bb.${number}:`;
  const guarded = (result) => `%m:sreg_32 = S_LOAD_DWORD_IMM %base, 0, 0 :: (invariant load (s32), addrspace 4)
    %n:sreg_32 = S_LOAD_DWORD_IMM %base, 4, 0 :: (invariant load (s32), addrspace 4)
    ${step(1, '%s', 1001)}
    ${step(2, '%t', 77)}
    ${step(3, '%m', 5000)}
    ${step(4, '%n', 123456)}
    %r:vgpr_32 = V_MOV_B32_e32 ${result} X
    S_ENDPGM 0, implicit %r
    bb.9:
    S_ENDPGM 0`;
  t.equal(verdictOn(guarded(1), guarded(2)), 'different');
});

t.test('undefined bits', async (t) => {
  const giving = (source) => `%u:vgpr_32 = IMPLICIT_DEF\n%r:vgpr_32 = ${source}\nS_ENDPGM 0, implicit %r`;
  const clamped = (value) => giving(`V_MAX_F32_e64 0, ${value}, 0, ${value}, 1, 0 F`);
  t.equal(verdictOn(clamped('%u'), clamped('%a')), 'equal', 'may become anything, also through arithmetic');
  const merged = (low, high) => giving(`V_BFI_B32_e64 1, ${low}, ${high} X`);
  t.equal(verdictOn(merged('%a', '%u'), merged('%a', '%b')), 'equal');
  t.equal(verdictOn(merged('%a', '%u'), merged('%b', '%u')), 'different', 'do not excuse the bits beside them');
});

t.test('a broken promise excuses a difference only where its value is used', async (t) => {
  const guarded = (operand, test) => `%d:vgpr_32 = nuw V_ADD_U32_e64 %a, -16, 0 X
    %p:sreg_64_xexec = ${test} X
    %r:vgpr_32 = V_CNDMASK_B32_e64 0, %d, 0, ${operand}, %p X
    S_ENDPGM 0, implicit %r`;
  const verdict = (before, after) => verdictOn(before, after, { beforeMachineCse: true });
  const WRAPS = 'V_CMP_GE_U32_e64 %a, 16';
  t.equal(verdict(guarded('%b', WRAPS), guarded('%c', WRAPS)), 'different');
  const unguarded = guarded('%b', 'V_CMP_NE_U32_e64 %a, %a');
  t.not(
    verdict(unguarded, unguarded.replace('-16, 0', '-16, 1')),
    'different',
    'saturating differs only where it wraps',
  );
});
