/**
 * Each pattern rule is tried alone on generated instances of its own pattern, until it has fired on one, and each
 * of its guards has stopped it on another. The interpreter and llc's verifier judge what it made. It must also fire
 * with its whole pass on, or else another rule always gets there first.
 */
import t from 'tap';
import { targetFor } from '../../../dist/core/target/target.js';
import { describeGuard } from '../../../dist/opt/match/rule.js';
import { REWRITES, RULES } from '../../../dist/opt/passes/catalog.js';
import { runOptimizer } from '../../../dist/optimizer/optimize.js';
import { verifierComplaint } from '../../../tools/fuzz/campaign.js';
import { CodeBuilder, Unbuildable } from '../../../tools/fuzz/code-builder.js';
import { Dice } from '../../../tools/fuzz/dice.js';
import { firedRules } from '../../helpers/mir.js';
import { needs } from '../../helpers/programs.js';

const CPUS = ['gfx900', 'gfx1250', 'gfx1100', 'gfx1030', 'gfx942', 'gfx600'];
const MOST_INSTANCES = 4000;
const switchable = REWRITES.filter(({ pass }) => pass !== 'isel').map(({ name }) => name);
const outputs = new Map(CPUS.map((cpu) => [cpu, []]));

function instanceOf(rule, seed) {
  const dice = new Dice(seed);
  const [cpu, unit] = [dice.pick(CPUS), dice.oneIn(4) ? 'scalar' : 'vector'];
  const builder = new CodeBuilder(`f${rule.name.replaceAll('-', '_')}`, targetFor(cpu), dice, dice.oneIn(4));
  try {
    for (const word of builder.words(builder.instance(rule.from, unit, dice.oneIn(4)), unit)) builder.keep(word);
    return { cpu, code: builder.toText() };
  } catch (error) {
    if (error instanceof Unbuildable) return undefined;
    throw error;
  }
}

/** Guards about where a rule applies cannot fail for an operation that exists in one place only. */
const canFail = ({ kind }) => kind !== 'result' && kind !== 'level';

for (const rule of RULES.filter(({ pass }) => pass !== 'isel')) {
  const request = {
    format: 'mir-text',
    passes: [rule.pass],
    disable: switchable.filter((name) => name !== rule.name),
    relaxFloats: true,
    remarks: true,
    beforeMachineCse: true,
  };
  const unmet = new Set(rule.when.filter(canFail).map((guard) => `not shown: ${describeGuard(guard)}`));
  let [verdict, isShadowed] = ['never fired', true];
  for (let seed = 0; seed < MOST_INSTANCES && (isShadowed || unmet.size > 0); seed++) {
    const { cpu, code } = instanceOf(rule, seed) ?? {};
    if (!code) continue;
    const result = runOptimizer({ ...request, target: cpu, code });
    const remarks = result.remarks.filter((remark) => remark.rule === rule.name);
    if (!remarks.some(({ kind }) => kind === 'passed')) {
      for (const { message } of remarks) unmet.delete(message);
      continue;
    }
    isShadowed &&= !firedRules(runOptimizer({ ...request, target: cpu, code, disable: [] })).includes(rule.name);
    if (verdict === 'never fired') {
      verdict = runOptimizer({ ...request, target: cpu, code, verify: true }).verification[0].verdict;
      outputs.get(cpu).push(result.code);
    }
  }
  t.same(
    { verdict, isShadowed, unmet: [...unmet] },
    { verdict: 'equal', isShadowed: false, unmet: [] },
    `${rule.name} fires, and each guard stops it`,
  );
}

t.test("llc's verifier accepts what the rules made", needs('llc-22'), async (t) => {
  for (const [cpu, functions] of outputs) t.equal(verifierComplaint(functions.join(''), cpu), undefined, cpu);
});
