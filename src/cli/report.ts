import { extname } from 'node:path';
import { Command, InvalidArgumentError, Option } from 'commander';
import { Failure, printable } from '../support/errors.js';
import { Outputs } from '../support/outputs.js';
import { aboutCommand, withCompileOptions } from './compile-options.js';
import { METRICS, type Metric } from './report/metrics.js';
import { parseThresholds, type Thresholds } from './report/thresholds.js';
import type { RunFlags } from './report-runs.js';

const FORM_OF_EXTENSION = {
  '.txt': 'table',
  '.md': 'markdown',
  '.json': 'json',
  '.csv': 'csv',
  '.html': 'html',
} as const;

interface Flags extends RunFlags {
  format?: (typeof FORM_OF_EXTENSION)[keyof typeof FORM_OF_EXTENSION];
  output?: string;
  save?: string;
  threshold?: Thresholds;
  kernelThreshold?: Thresholds;
}

/** Apart from 1, so that CI can tell worse code from a broken job. */
const THRESHOLD_MISSED = 2;

async function report(first: string, second: string | undefined, flags: Flags): Promise<void> {
  const [
    { FORMS },
    { inputAt, runOf, earlierRunOf, compareRuns },
    { hotViewOf, kernelNamed },
    { summarize },
    { breaches },
  ] = await Promise.all([
    import('./report-forms.js'),
    import('./report-runs.js'),
    import('./report/hot-code.js'),
    import('./report/summary.js'),
    import('./report/gate.js'),
  ]);
  const oldInput = second === undefined ? undefined : await inputAt(first, flags);
  const input = await inputAt(second ?? first, flags);
  const outputs = new Outputs([...(oldInput?.files ?? []), ...input.files].map(({ path }) => path));
  const { output = '-', threshold, kernelThreshold } = flags;
  outputs.claim(output);
  if (flags.save) outputs.claim(flags.save);
  const old = oldInput && (await earlierRunOf(oldInput, input, flags));
  const run = await runOf(input, flags);
  if (flags.save) outputs.write(flags.save, FORMS.json(run.saved, summarize(run.saved)));
  const shown = old ? compareRuns(old, run) : run.saved;
  const hot = flags.kernel === undefined ? undefined : hotViewOf(kernelNamed(shown, flags.kernel));
  const summary = summarize(shown);

  const named = Object.entries(FORM_OF_EXTENSION).find(([extension]) => extension === extname(output).toLowerCase());
  outputs.write(output, FORMS[flags.format ?? named?.[1] ?? 'table'](shown, summary, hot));

  if (summary.measured === 0)
    throw new Failure(`${old ? 'the two runs have no compiled module in common' : 'no module compiled'}.`);
  if (!threshold && !kernelThreshold) return;
  for (const breach of breaches(shown, summary, threshold ?? {}, kernelThreshold ?? {})) {
    console.error(printable(`gcnopt: threshold missed: ${breach}`));
    process.exitCode = THRESHOLD_MISSED;
  }
}

const thresholds =
  (unnamed: Metric) =>
  (text: string, earlier: Thresholds = {}): Thresholds => {
    const parsed = parseThresholds(text, unnamed);
    if (parsed) return { ...earlier, ...parsed };
    throw new InvalidArgumentError(`Expected PERCENT or METRIC=PERCENT,... with these metrics: ${METRICS.join(', ')}.`);
  };

export const reportCommand = withCompileOptions(new Command('report'))
  .description("compare final code with plain llc's, or that of two builds, and fail if it got worse")
  .argument(
    '<input>',
    'a file or a folder of IR, bitcode or listings (*.s), a saved run (*.json), or a build folder with the runs of gcnopt cc',
  )
  .argument('[new]', 'another of these, to compare with the first')
  .option('--listings', 'read the listings in a folder, even if it also holds IR or saved runs')
  .option('--kernel <name>', 'show the hottest loop of the kernel with this in its name, before and after')
  .addOption(
    new Option('--format <form>', "by default, what the output's extension says, or table").choices(
      Object.values(FORM_OF_EXTENSION),
    ),
  )
  .option('-o, --output <file>', 'write here, not to standard output')
  .option('--save <file>', 'also save the run as JSON, to compare with later')
  .option(
    '--threshold <percent>',
    'exit with 2 if instructions grow by more; -5 demands a 5% gain; also cycles=1,vgprSpills=0',
    thresholds('instructions'),
  )
  .option(
    '--kernel-threshold <percent>',
    'the same for each kernel, by default for its loop-weighted instructions',
    thresholds('weighted'),
  )
  .action((first: string, second: string | undefined, flags: Flags) =>
    aboutCommand(() => report(first, second, flags)),
  );
