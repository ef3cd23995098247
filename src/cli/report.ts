import { extname } from 'node:path';
import { Command, InvalidArgumentError, Option } from 'commander';
import pMap from 'p-map';
import { readText } from '../io/inputs.js';
import { Outputs } from '../io/outputs.js';
import { breaches, parseThresholds, type Thresholds } from '../report/gate.js';
import { METRICS } from '../report/metrics.js';
import type { Report } from '../report/report.js';
import type { ModuleFile } from './compile-files.js';
import { aboutCommand, type CompileFlags, compileOptionsOf, jobsOf, withCompileOptions } from './compile-options.js';
import { aboutFile, Failure } from './failure.js';

const FORM_OF_EXTENSION = {
  '.txt': 'table',
  '.md': 'markdown',
  '.json': 'json',
  '.csv': 'csv',
  '.html': 'html',
} as const;

interface Flags extends CompileFlags {
  format?: (typeof FORM_OF_EXTENSION)[keyof typeof FORM_OF_EXTENSION];
  output?: string;
  save?: string;
  threshold?: Thresholds;
}

/** Apart from 1, so that CI can tell worse code from a broken job. */
const THRESHOLD_MISSED = 2;

async function measure(files: readonly ModuleFile[], flags: Flags): Promise<Report> {
  const [{ compileFile }, { moduleReport }, { reportOfRun }] = await Promise.all([
    import('./compile-files.js'),
    import('../report/report.js'),
    import('../report/labels.js'),
  ]);
  const options = await compileOptionsOf(flags, 'asm');
  const modules = await pMap(files, async (file) => moduleReport(file.name, await compileFile(file, options)), {
    concurrency: jobsOf(flags),
  });
  // Behind the fallback, a server that is down would look like an optimizer that finds nothing.
  const attempted = modules.filter(({ before }) => before);
  if (attempted.length > 0 && attempted.every(({ outcome }) => outcome === 'failed'))
    throw new Failure(`gcnopt: error: every round trip failed, the first with: ${attempted[0]?.reason}`);
  return reportOfRun(modules, options);
}

async function load(input: string, files: readonly ModuleFile[], flags: Flags): Promise<Report> {
  if (!/\.json$/i.test(input)) return measure(files, flags);
  const { parseReport } = await import('../report/report.js');
  return aboutFile(input, async () => parseReport(await readText(input)));
}

async function report(first: string, second: string | undefined, flags: Flags): Promise<void> {
  const [{ FORMS }, { compareReports }, { summarize }] = await Promise.all([
    import('./report-forms.js'),
    import('../report/report.js'),
    import('../report/summary.js'),
  ]);
  const { listModules } = await import('./compile-files.js');
  const [oldFiles, files] = [second === undefined ? [] : await listModules(first), await listModules(second ?? first)];
  const outputs = new Outputs([...oldFiles, ...files].map(({ path }) => path));
  const { output = '-' } = flags;
  outputs.claim(output);
  if (flags.save) outputs.claim(flags.save);
  const old = second === undefined ? undefined : await load(first, oldFiles, flags);
  const run = await load(second ?? first, files, flags);
  if (flags.save) outputs.write(flags.save, FORMS.json(run, summarize(run)));
  const shown = old ? compareReports(old, run) : run;
  const summary = summarize(shown);

  const named = Object.entries(FORM_OF_EXTENSION).find(([extension]) => extension === extname(output).toLowerCase());
  const text = FORMS[flags.format ?? named?.[1] ?? 'table'](shown, summary);
  outputs.write(output, text);

  if (summary.measured === 0)
    throw new Failure(
      `gcnopt: error: ${old ? 'the two runs have no compiled module in common' : 'no module compiled'}.`,
    );
  for (const breach of flags.threshold ? breaches(shown, summary, flags.threshold) : []) {
    console.error(`gcnopt: threshold missed: ${breach}`);
    process.exitCode = THRESHOLD_MISSED;
  }
}

function thresholds(text: string, earlier: Thresholds = {}): Thresholds {
  const parsed = parseThresholds(text);
  if (parsed) return { ...earlier, ...parsed };
  throw new InvalidArgumentError(`Expected PERCENT or METRIC=PERCENT,... with these metrics: ${METRICS.join(', ')}.`);
}

export const reportCommand = withCompileOptions(new Command('report'))
  .description("compare the final code with plain llc's over many modules, or compare two runs")
  .argument('<input>', 'a file or a folder of IR or bitcode, or a saved run (*.json)')
  .argument('[new]', 'another of these, to compare with the first')
  .addOption(
    new Option('--format <form>', "by default, what the output's extension says, or table").choices(
      Object.values(FORM_OF_EXTENSION),
    ),
  )
  .option('-o, --output <file>', 'write here, not to standard output')
  .option('--save <file>', 'also save the run as JSON, to compare with later')
  .option(
    '--threshold <percent>',
    'exit with 2 if instructions grow by more; -5 demands a 5% gain; also bytes=0,occupancy=1',
    thresholds,
  )
  .action((first: string, second: string | undefined, flags: Flags) =>
    aboutCommand(() => report(first, second, flags)),
  );
