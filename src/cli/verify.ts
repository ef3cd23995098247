import { Command } from 'commander';
import { readText, requestFor } from '../io/inputs.js';
import type { OptimizeOptions, Verification } from '../optimizer/contract.js';
import { aboutFile, printable } from './failure.js';
import { integerBetween } from './options.js';

interface Flags extends Pick<OptimizeOptions, 'target' | 'features'> {
  seed: number;
  trials?: number;
  json?: boolean;
}

const EXIT_STATUSES = { equal: 0, inconclusive: 2, different: 1 };

export function describeVerification({
  function: name,
  verdict,
  reason,
  trials,
  executed,
  rewritten,
  inputs,
}: Verification): string {
  const summary = reason ?? `${trials} trials ran ${executed} of ${rewritten} rewritten instructions`;
  const given = Object.entries(inputs ? { $exec: inputs.exec, ...inputs.registers, ...inputs.memory } : {});
  return printable(
    [
      `${name}: ${verdict}: ${summary}`,
      ...given.map(([place, words]) => `  ${place} = ${[words].flat().join(' ')}`),
    ].join('\n'),
  );
}

async function verify(
  beforeFile: string,
  afterFile: string,
  { target, features, seed, trials, json }: Flags,
): Promise<void> {
  const { readForComparison, compareVersions } = await import('../optimizer/verify.js');
  const load = (file: string) =>
    aboutFile(file, async () =>
      readForComparison(await requestFor(await readText(file), undefined, { target, features })),
    );
  const results = compareVersions(await load(beforeFile), await load(afterFile), { seed, trials });
  console.log(json ? JSON.stringify(results, null, 2) : results.map(describeVerification).join('\n'));
  const worst = (['different', 'inconclusive'] as const).find((verdict) =>
    results.some((each) => each.verdict === verdict),
  );
  process.exitCode = EXIT_STATUSES[worst ?? 'equal'];
}

export const verifyCommand = new Command('verify')
  .description(
    'run two versions of some code in the interpreter and compare them; exits 1 if they differ, 2 if inconclusive',
  )
  .argument('<before>', 'MIR or a DAG')
  .argument('<after>')
  .option('-t, --target <cpu>', 'optional when the code names its CPU')
  .option('--features <list>', 'as -mattr')
  .option('--seed <number>', 'chooses the inputs', integerBetween(0, 2 ** 32 - 1), 1)
  .option('--trials <number>', 'the least number of trials', integerBetween(1, 100_000))
  .option('--json', 'print the results as JSON')
  .action(verify);
