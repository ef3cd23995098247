/**
 * npm run fuzz:kernels -- --kernels 20000 [--seed N]   generated kernels on the host, as llc's code and as ours
 * npm run fuzz:kernels -- --shrink SEED                prints the smallest kernel that fails as that one does
 */
import { parseArgs } from 'node:util';
import { compareKernels, type Finding, SETTINGS, shrink } from './campaign.js';
import { randomPlan, writeKernel } from './generate.js';
import type { Setting } from './machines.js';

const BATCH = 100;
const options = {
  kernels: { type: 'string', default: '1000' },
  seed: { type: 'string', default: '0' },
  shrink: { type: 'string' },
} as const;
const { values } = parseArgs({ options });

const batchOf = (seed: number): number => Math.floor(seed / BATCH);
const settingOf = (seed: number): Setting => SETTINGS[batchOf(seed) % SETTINGS.length] as Setting;

function describe(seed: number, { verdict, detail }: Finding): string {
  const { cpu, features, stage } = settingOf(seed);
  return `seed ${seed}, ${cpu}${features} ${stage}: ${verdict}: ${detail}`;
}

if (values.shrink) {
  const seed = Number(values.shrink);
  const setting = settingOf(seed);
  const compare = (...plans: ReturnType<typeof randomPlan>[]) => compareKernels(plans, setting, batchOf(seed));
  const [{ verdict }] = (await compare(randomPlan(seed))) as [Finding];
  const plan =
    verdict === 'agree'
      ? randomPlan(seed)
      : await shrink(randomPlan(seed), async (plans) =>
          (await compare(...plans)).map((each) => each.verdict === verdict),
        );
  console.log(describe(seed, (await compare(plan))[0] as Finding).replace(/^/gm, '; '));
  console.log(writeKernel(plan, 'k0', 'gpu', setting).text);
} else {
  const totals = { agree: 0, 'llc-suspect': 0, plain: 0, ours: 0, 'llc-fails': 0, 'compile-fails': 0, changed: 0 };
  const opcodes = new Set<string>();
  const end = Number(values.seed) + Number(values.kernels);
  for (let first = Number(values.seed); first < end; first = (batchOf(first) + 1) * BATCH) {
    const length = Math.min((batchOf(first) + 1) * BATCH, end) - first;
    const plans = Array.from({ length }, (_, index) => randomPlan(first + index));
    for (const [index, finding] of (await compareKernels(plans, settingOf(first), batchOf(first))).entries()) {
      totals[finding.verdict]++;
      totals.changed += Number(finding.isChanged ?? false);
      for (const name of finding.opcodes ?? []) opcodes.add(name.replace(/_[a-z].*/, ''));
      if (finding.verdict !== 'agree') console.log(describe(first + index, finding));
    }
    const done = first + length - Number(values.seed);
    console.log(`${done} kernels, ${opcodes.size} opcodes: ${JSON.stringify(totals)}`);
  }
  process.exitCode = totals.agree + totals['llc-fails'] === Number(values.kernels) ? 0 : 1;
}
