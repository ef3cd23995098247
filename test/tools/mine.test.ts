/** The miner finds shorter code, states when it is right, and offers nothing where there is none. */
import t from 'tap';
import { describe } from '../../dist/core/semantics/operation.js';
import { describeGuard } from '../../dist/opt/match/rule.js';
import { optimizeObserved } from '../../tools/corpus.js';
import { Harvest } from '../../tools/mine/harvest.js';
import { mine } from '../../tools/mine/miner.js';
import { ruleInNotation } from '../../tools/mine/notation.js';
import { startSolver } from '../../tools/prove/solver.js';
import { functionOf } from '../helpers/mir.js';

const solver = await startSolver(600_000);
t.teardown(() => solver.close());

function addTo(harvest, project, body) {
  const store = 'GLOBAL_STORE_DWORD_SADDR %a, %r, %base, 0, 0 X :: (store (s32), addrspace 1)';
  const code = functionOf(`${body}\n${store}\nS_ENDPGM 0`);
  optimizeObserved(code, { target: 'gfx900', passes: ['dce'] }, (observer, analysis) => {
    harvest.add(analysis, project);
    return observer;
  });
  return harvest;
}

const twoSteps = (first, second) => `%m:vgpr_32 = ${first}, %b X\n%r:vgpr_32 = ${second}, %m X`;
const longest = (harvest) => harvest.ranked().filter(({ instructions }) => instructions > 1);
const minedFrom = (body) => mine(longest(addTo(new Harvest(), 'one', body))[0], solver);

t.test('constants are generalized, with the condition that they need', async (t) => {
  const [masks] = await minedFrom(twoSteps('V_XOR_B32_e64 12', 'V_XOR_B32_e64 10'));
  t.equal(ruleInNotation(masks.rule, 'vector'), '[i.xor(i.xor(a, K), L), i.xor(a, i.xor(K, L)), vectorResult]');
  const [{ rule, saves }] = await minedFrom(twoSteps('V_LSHLREV_B32_e64 3', 'V_LSHLREV_B32_e64 7'));
  t.same([describe(rule.from), describe(rule.to), saves], ['shl(shl(a, K), L)', 'shl(a, add(K, L))', 1]);
  t.match(rule.when.map(describeGuard).join(), /ult\(add\(., .\), 32\)/);
});

t.test('code that has no shorter form gives no rule', async (t) => {
  t.same(await minedFrom(twoSteps('V_MUL_HI_U32_e64 %c', 'V_XOR_B32_e64 %a')), []);
});

t.test('a shape of two projects ranks above one of a single project', async (t) => {
  const harvest = addTo(new Harvest(), 'one', twoSteps('V_OR_B32_e64 1', 'V_XOR_B32_e64 2'));
  for (const project of ['two', 'three']) addTo(harvest, project, twoSteps('V_OR_B32_e64 1', 'V_AND_B32_e64 3'));
  t.same(
    longest(harvest).map(({ pattern }) => describe(pattern)),
    ['and(or(a, K), L)', 'xor(or(a, K), L)'],
  );
});
