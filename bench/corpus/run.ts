/** `npm run bench:corpus`: prints a Markdown table with a row for each CPU and stage. */
import { availableParallelism } from 'node:os';
import { join, relative } from 'node:path';
import { Command, Option } from 'commander';
import { listModules, type ModuleFile } from '../../src/cli/compile-files.js';
import { aboutCommand } from '../../src/cli/compile-options.js';
import { printable, reportFailure } from '../../src/cli/failure.js';
import { integerBetween } from '../../src/cli/options.js';
import { FORMS } from '../../src/cli/report-forms.js';
import { findLlc } from '../../src/compile/find-llc.js';
import { CompileError } from '../../src/compile/program.js';
import { STAGES, type StageName } from '../../src/compile/stages.js';
import { Outputs } from '../../src/io/outputs.js';
import { runOptimizer } from '../../src/optimizer/optimize.js';
import { pluginFor } from '../../src/plugin/build.js';
import { formatPercent, type Metric } from '../../src/report/metrics.js';
import { type Summary, summarize } from '../../src/report/summary.js';
import { parseTargetId } from '../../src/target/target.js';
import { buildCorpus, CORPUS_FOLDER, SUITE_NAMES } from './index.js';
import { type Measurement, measure } from './measure.js';
import type { SuiteName } from './suites.js';
import { LLVM } from './toolchain.js';

interface Flags {
  ir?: string;
  suite?: SuiteName[];
  cpu: string[];
  stage: StageName[];
  every: number;
  asCompile?: boolean;
  llc: string;
  jobs: number;
  out: string;
}

const TOTALS = ['executed', 'issueCycles', 'instructions', 'weighted', 'bytes', 'vgprs', 'cycles'] as const;
const HEADER = [
  ...[
    'CPU',
    'Stage',
    'Modules',
    'Executed',
    'Issue cycles',
    'Instructions',
    'Loop-weighted',
    'Bytes',
    'VGPRs',
    'Cycles',
  ],
  ...['Helped', 'Hurt', 'Lost occupancy', 'Failed', 'Beyond llc', 'llc time', 'Optimizer time'],
];

const printRow = (cells: readonly (string | number)[]): void => console.log(`| ${cells.join(' | ')} |`);

async function filesOf({ ir, suite, jobs }: Flags): Promise<ModuleFile[]> {
  if (ir) return listModules(ir);
  console.error(`Building what is missing of the corpus in ${CORPUS_FOLDER}`);
  const paths = await buildCorpus({ suites: suite, jobs });
  return paths.map((path) => ({ name: relative(join(CORPUS_FOLDER, 'ir'), path), path }));
}

function figuresOf({ report, timesMs }: Measurement, summary: Summary, failed: number): (string | number)[] {
  const total = (metric: Metric) => summary.totals.find((each) => each.metric === metric);
  const timesPlain = (ms: number): string => (timesMs.plain > 0 ? `${(ms / timesMs.plain).toFixed(2)}x` : '');
  return [
    summary.measured,
    ...TOTALS.map(total).map((each) => (each ? formatPercent(each.percent) : '')),
    total('instructions')?.helped ?? 0,
    total('instructions')?.hurt ?? 0,
    total('occupancy')?.hurt ?? 0,
    failed,
    report.modules.filter(({ outcome }) => outcome === 'error').length,
    timesPlain(timesMs.total - timesMs.optimizer),
    timesPlain(timesMs.optimizer),
  ];
}

async function run(flags: Flags): Promise<void> {
  const { every, asCompile = false, jobs, out } = flags;
  for (const target of flags.cpu) parseTargetId(target);
  const llc = await findLlc(flags.llc);
  if (asCompile && flags.stage.includes('regbank'))
    throw new CompileError('the plugin does not run at the regbank stage');
  const files = (await filesOf(flags)).filter((_, index) => index % every === 0);
  const way = asCompile
    ? { plugin: await pluginFor(llc.program), llcFlags: [] }
    : { llcFlags: ['-verify-machineinstrs'] };
  const shared = { llc, ...way, fallback: asCompile, filetype: 'asm', optimizer: runOptimizer } as const;
  const outputs = new Outputs(files.map(({ path }) => path));
  printRow(HEADER);
  printRow(HEADER.map((_, column) => (column < 2 ? ':--' : '--:')));
  for (const target of flags.cpu) {
    for (const stage of flags.stage) {
      const measurement = await measure(files, { ...shared, stage, optimize: { target } }, jobs);
      const { report } = measurement;
      const summary = summarize(report);
      const failed = report.modules.filter(({ outcome }) => outcome === 'failed' || outcome === 'interface-changed');
      printRow([target, stage, ...figuresOf(measurement, summary, failed.length)]);
      for (const { name, reason } of failed) console.error(printable(`${target} ${stage} ${name}: ${reason}`));
      if (summary.measured === 0 || (failed.length > 0 && !asCompile)) process.exitCode = 1;
      const stem = join(out, `${target}-${stage}${asCompile ? '-compile' : ''}`);
      for (const form of ['json', 'html'] as const) outputs.write(`${stem}.${form}`, FORMS[form](report, summary));
    }
  }
  console.error(`Times are multiples of plain llc's, and steadiest with --jobs 1. The full reports are in ${out}`);
}

await new Command('npm run bench:corpus --')
  .description('Measures the final code of llc alone against the round trip, with no fallback.')
  .option('--ir <folder>', 'measure the .ll files under this folder, and build no corpus')
  .addOption(new Option('--suite <names...>', 'only these parts of the corpus').choices(SUITE_NAMES).conflicts('ir'))
  .option('--cpu <names...>', 'the CPUs', ['gfx900', 'gfx942', 'gfx1100', 'gfx1200'])
  .addOption(new Option('--stage <names...>').choices(Object.keys(STAGES)).default(['late', 'gisel-late']))
  .option('--every <n>', 'take every nth module', integerBetween(1, 1_000_000), 1)
  .option('--as-compile', 'measure what gcnopt compile gives: the plugin, and the fallback')
  .option('--llc <program>', 'the llc to run', `llc-${LLVM}`)
  .option('--jobs <count>', 'modules at a time', integerBetween(1, 1024), availableParallelism())
  .option('--out <folder>', 'where the reports go', join(CORPUS_FOLDER, 'reports'))
  .action((flags: Flags) => aboutCommand(() => run(flags)))
  .parseAsync()
  .catch(reportFailure);
