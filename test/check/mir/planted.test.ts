/** Known wrong rewrites, planted so that the prover and the interpreter must each show that they catch them. */
import t from 'tap';
import * as f from '../../../dist/core/semantics/float.js';
import * as i from '../../../dist/core/semantics/integer.js';
import * as term from '../../../dist/core/semantics/term.js';
import { flagged, provably, variables } from '../../../dist/opt/match/rule.js';
import { compareVersions, readForComparison } from '../../../dist/optimizer/verify.js';
import { ruleClaim, transferClaim } from '../../../tools/prove/claims.js';
import { decide } from '../../../tools/prove/prover.js';
import { startSolver } from '../../../tools/prove/solver.js';
import { functionOf } from '../../helpers/mir.js';

t.test('the prover', async (t) => {
  const solver = await startSolver(200_000);
  t.teardown(() => solver.close());
  const [a, b, c, K] = variables(32, 'a', 'b', 'c', 'K');
  const [base] = variables(64, 'base');
  const sum = i.add(a, K);
  const wrong = {
    'a wrapping offset': [i.globalAddress(base, sum, 0), i.globalAddress(base, a, i.zext(K))],
    'a negative offset under nuw': [
      i.globalAddress(base, sum, 0),
      i.globalAddress(base, a, i.sext(K)),
      flagged(sum, 'nuw'),
    ],
    "min3's operand order": [f.fmin(a, f.fmin(b, c)), f.fmin3(a, b, c)],
    'fneg into med3': [f.fneg(f.fmed3(a, b, c)), f.fmed3(f.fneg(a), f.fneg(b), f.fneg(c))],
    'med3 from crossed bounds': [i.umin(i.umax(a, b), c), i.umed3(a, b, c)],
  };
  for (const [name, [from, to, ...when]] of Object.entries(wrong))
    t.match(
      await decide(ruleClaim({ name, from, to, when }), solver),
      { status: 'wrong', why: /fails for .*a=0x/ },
      name,
    );
  const vacuous = { name: 'vacuous', from: sum, to: a, when: [provably(i.ult(K, 0))] };
  t.match(await decide(ruleClaim(vacuous), solver), { why: /never hold/ }, 'guards that cannot hold');
  const ignoresCarries = (_, x, y) => ({
    zeros: term.and(x.zeros, y.zeros),
    ones: term.constant(0, 8),
    min: term.constant(0, 8),
    max: term.constant(-1, 8),
  });
  t.match(
    await decide(transferClaim('add', 8, ignoresCarries), solver),
    { status: 'wrong' },
    'a wrong transfer function',
  );
  t.same(await decide(ruleClaim({ name: 'right', from: f.fmin(a, f.fmin(b, c)), to: f.fmin3(b, c, a) }), solver), {
    status: 'proved',
  });
});

function verdictOn(before, after, ending = 'S_ENDPGM 0, implicit %r', beforeMachineCse = false) {
  const read = (body) =>
    readForComparison({
      format: 'mir-text',
      target: 'gfx900',
      beforeMachineCse,
      code: functionOf(`${body}\n${ending}`),
    });
  return compareVersions(read(before), read(after))[0];
}

t.test('the interpreter', async (t) => {
  const load = (index, offset) => `%r:vgpr_32 = GLOBAL_LOAD_DWORD_SADDR %base, ${index}, ${offset}, 0 X`;
  const compare = '%p:sreg_64_xexec = V_CMP_GE_F32_e64 2, %s, 0, 0, 0 F';
  const fmin = (name, x, y) => `${name}:vgpr_32 = V_MIN_F32_e64 0, ${x}, 0, ${y}, 0, 0 F`;
  const med3 = (modifier) => `V_MED3_F32_e64 ${modifier}, %a, ${modifier}, %b, ${modifier}, %c, 0, 0 F`;
  const scc = 'S_CMP_LT_U32 %s, %t, implicit-def $scc';
  const choose = '%r:sreg_32 = S_CSELECT_B32 1, 2, implicit $scc';
  const wrong = {
    'a wrapping offset': [`%i:vgpr_32 = V_ADD_U32_e32 48, %a X\n${load('%i', 0)}`, load('%a', 48)],
    "min3's operand order": [
      `${fmin('%m', '%b', '%c')}\n${fmin('%r', '%a', '%m')}`,
      '%r:vgpr_32 = V_MIN3_F32_e64 0, %a, 0, %b, 0, %c, 0, 0 F',
    ],
    'mask & 1': [
      `${compare}\n%r:vgpr_32 = V_CNDMASK_B32_e64 0, 0, 0, 1, %p X`,
      `${compare}\n%z:sreg_32 = S_AND_B32 %p.sub0, 1 C\n%r:vgpr_32 = COPY %z`,
    ],
    'fneg into med3': [
      `%m:vgpr_32 = ${med3(0)}\n%r:vgpr_32 = V_XOR_B32_e32 -2147483648, %m X`,
      `%r:vgpr_32 = ${med3(1)}`,
    ],
    'a dropped SCC guard': [
      `${scc}\n%x:vgpr_32 = V_XOR_B32_e64 %s, 1 X\n${choose}`,
      `${scc}\n%x:sreg_32 = S_XOR_B32 %s, 1, implicit-def $scc\n${choose}`,
    ],
    'a dropped one-use guard': [
      '%m:vgpr_32 = V_MIN_U32_e32 %a, %b X\n%n:vgpr_32 = V_MIN_U32_e32 %m, %c X\n%r:vgpr_32 = V_XOR_B32_e32 %m, %n X',
      '%m:vgpr_32 = V_MIN3_U32_e64 %a, %b, %c X\n%r:vgpr_32 = V_XOR_B32_e32 %m, %m X',
    ],
    "gfx9's upper half": [
      '%m:vgpr_32 = V_MAX_U16_e32 %a, %b X\n%r:vgpr_32 = V_NOT_B32_e32 %m X',
      '%m:vgpr_32 = V_MAX_U32_e32 %a, %b X\n%r:vgpr_32 = V_NOT_B32_e32 %m X',
    ],
  };
  for (const [name, [before, after]] of Object.entries(wrong))
    t.match(
      verdictOn(before, after),
      { verdict: 'different', reason: /before and .* after/, inputs: { exec: /^0x/ } },
      name,
    );

  const folded = [`%i:vgpr_32 = nuw V_ADD_U32_e32 48, %a X\n${load('%i', 0)}`, load('%a', 48), undefined];
  t.match(verdictOn(...folded, true), { verdict: 'equal' }, 'a flag excuses the inputs that break it');
  t.match(verdictOn(...folded, false), { verdict: 'different' }, 'unless it may be stale');
  const store = (data) => `GLOBAL_STORE_DWORD_SADDR %a, ${data}, %base, 0, 0 X`;
  t.match(verdictOn(store('%b'), store('%c'), 'S_ENDPGM 0'), { verdict: 'different', reason: /^global 0x/ }, 'memory');
  t.match(
    verdictOn('S_SENDMSG 1, implicit $exec, implicit $m0', '', 'S_ENDPGM 0'),
    { verdict: 'different', reason: /S_SENDMSG/ },
    'an effect',
  );
  t.match(
    verdictOn('%r:vgpr_32 = IMPLICIT_DEF', '%r:vgpr_32 = COPY %a'),
    { verdict: 'equal' },
    'an undefined value may become anything',
  );
  t.match(
    verdictOn('bb.1:', 'bb.1:\nS_NOP 0', 'S_BRANCH %bb.1'),
    { verdict: 'inconclusive', reason: /no run ended/ },
    'an endless loop',
  );
});
