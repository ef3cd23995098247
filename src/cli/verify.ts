import { Command } from 'commander';
import type { OptimizeOptions, Verification } from '../optimizer/contract.js';
import { readText, requestFor } from '../optimizer/file-request.js';
import type { ListingVerification } from '../optimizer/verify.js';
import { Failure, printable } from '../support/errors.js';
import { aboutFile } from './failure.js';
import { integerBetween } from './options.js';

interface Flags extends Pick<OptimizeOptions, 'target' | 'features'> {
  seed: number;
  trials?: number;
  tolerant?: boolean;
  json?: boolean;
}

const EXIT_STATUSES = { equal: 0, inconclusive: 2, different: 1 };

function describeCounts({ before, after }: NonNullable<ListingVerification['counts']>): string {
  const changes = (Object.keys(before) as (keyof typeof before)[]).map(
    (field) => `${field} ${before[field]} -> ${after[field]}`,
  );
  return `  executed on synthetic inputs: ${changes.join(', ')}`;
}

export function describeVerification(result: Verification | ListingVerification): string {
  const { function: name, verdict, reason, trials, inputs } = result;
  const ran =
    'reached' in result
      ? `${result.reached} of ${result.instructions}`
      : `${result.executed} of ${result.rewritten} rewritten`;
  const launch =
    inputs &&
    ('exec' in inputs
      ? { $exec: inputs.exec, ...inputs.registers }
      : { 'group size': inputs.groupSize, group: inputs.group });
  return printable(
    [
      `${name}: ${verdict}: ${reason ?? `${trials} trials ran ${ran} instructions`}`,
      ...('counts' in result && result.counts ? [describeCounts(result.counts)] : []),
      ...('uncounted' in result ? [`  executed: no figure, since ${result.uncounted}`] : []),
      ...Object.entries({ ...launch, ...inputs?.memory }).map(
        ([place, words]) => `  ${place} = ${[words].flat().join(' ')}`,
      ),
    ].join('\n'),
  );
}

async function compareFiles(
  files: [string, string],
  { target, features, seed, trials, tolerant }: Flags,
): Promise<(Verification | ListingVerification)[]> {
  const { readForComparison, compareVersions, compareKernelSets } = await import('../optimizer/verify.js');
  const { isListing, readListing } = await import('../formats/assembly/listing.js');
  const { kernelsOf } = await import('../formats/assembly/kernel.js');
  const load = (file: string) =>
    aboutFile(file, async () => {
      const text = await readText(file);
      return isListing(text)
        ? kernelsOf(readListing(text))
        : readForComparison(await requestFor(text, undefined, { target, features }));
    });
  const [before, after] = [await load(files[0]), await load(files[1])];
  if (Array.isArray(before) && Array.isArray(after)) return compareVersions(before, after, { seed, trials, tolerant });
  if (Array.isArray(before) || Array.isArray(after)) throw new Failure('assembly can only be compared with assembly.');
  if (before.size + after.size === 0) throw new Failure('the listings hold no function.');
  return compareKernelSets(before, after, { seed, trials, tolerant });
}

async function verify(beforeFile: string, afterFile: string, flags: Flags): Promise<void> {
  const results = await compareFiles([beforeFile, afterFile], flags);
  console.log(flags.json ? JSON.stringify(results, null, 2) : results.map(describeVerification).join('\n'));
  const worst = (['different', 'inconclusive'] as const).find((verdict) =>
    results.some((each) => each.verdict === verdict),
  );
  process.exitCode = EXIT_STATUSES[worst ?? 'equal'];
}

export const verifyCommand = new Command('verify')
  .description(
    'run two versions of some code in the interpreter and compare them; exits 1 if they differ, 2 if inconclusive',
  )
  .argument('<before>', 'MIR, a DAG or assembly')
  .argument('<after>')
  .option('-t, --target <cpu>', 'optional when the code names its CPU')
  .option('--features <list>', 'as -mattr')
  .option('--seed <number>', 'chooses the inputs', integerBetween(0, 2 ** 32 - 1), 1)
  .option('--trials <number>', 'the least number of trials', integerBetween(1, 100_000))
  .option('--tolerant', 'floats need only be close, as after the rules under contract, nsz and afn')
  .option('--json', 'print the results as JSON')
  .action(verify);
