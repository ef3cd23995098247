/** Generated kernels give the same on the host, as llc's final code and as ours. */
import t from 'tap';
import { compareKernels, shrink } from '../../../tools/fuzz/kernels/campaign.js';
import { randomPlan } from '../../../tools/fuzz/kernels/generate.js';
import { needs } from '../../helpers/programs.js';

const PER_SETTING = 25;

t.setTimeout(300_000);
t.test('generated kernels agree in three ways', needs('llc-22', 'lli-22'), async (t) => {
  for (const [index, setting] of [
    { cpu: 'gfx942', features: '', stage: 'late' },
    { cpu: 'gfx1100', features: '', stage: 'late' },
    { cpu: 'gfx1200', features: '+wavefrontsize64', stage: 'selected' },
    { cpu: 'gfx900', features: '', stage: 'gisel-late' },
  ].entries()) {
    const plans = Array.from({ length: PER_SETTING }, (_, each) => randomPlan(1_000_000 + index * PER_SETTING + each));
    const findings = await compareKernels(plans, setting, index);
    const title = `${setting.cpu} ${setting.stage}`;
    t.same(
      findings.filter(({ verdict }) => verdict !== 'agree').map(({ detail }) => detail),
      [],
      title,
    );
    t.ok(findings.filter(({ isChanged }) => isChanged).length > PER_SETTING / 4, `${title}: our code is not llc's`);
  }
});

t.test('shuffles that feed all kinds of instruction give no erratum', needs('llc-22', 'lli-22'), async (t) => {
  const shuffles = (seed) =>
    Array.from({ length: 8 }, (_, at) => ({ seed: 8 * seed + at, kind: 'shuffle', parts: [] }));
  const plans = Array.from({ length: 40 }, (_, seed) => ({ seed, statements: shuffles(seed) }));
  for (const setting of [
    { cpu: 'gfx942', features: '', stage: 'late' },
    { cpu: 'gfx1030', features: '', stage: 'selected' },
  ]) {
    const findings = await compareKernels(plans, setting, 0);
    t.same(
      findings.flatMap(({ verdict, detail }) => (verdict === 'agree' ? [] : `${verdict}: ${detail}`)),
      [],
      setting.cpu,
    );
    t.ok(
      findings.some(({ opcodes }) => opcodes?.includes('V_SUBREV_F32_dpp')),
      'a reversed form that is right is made',
    );
  }
});

t.test('a failing kernel shrinks to the statements that it needs', async (t) => {
  const kindsIn = (statements) => statements.flatMap(({ kind, parts }) => [kind, ...parts.flatMap(kindsIn)]);
  const fails = ({ statements }) =>
    statements.some(({ kind, parts }) => kind === 'loop' && kindsIn(parts.flat()).includes('array'));
  const plan = Array.from({ length: 200 }, (_, seed) => randomPlan(seed)).find(fails);
  const small = await shrink(plan, async (plans) => plans.map(fails));
  t.ok(kindsIn(plan.statements).length > 2);
  t.same(kindsIn(small.statements), ['loop', 'array']);
});
