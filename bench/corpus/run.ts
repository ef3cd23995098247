/** `npm run bench:corpus`: prints a Markdown table with a row for each kind of code and CPU. */
import { basename, dirname, join, resolve } from 'node:path';
import { Command, Option } from 'commander';
import { listModules, type ModuleFile } from '../../src/cli/compile-files.js';
import { aboutCommand, type CompileFlags, withCompileOptions } from '../../src/cli/compile-options.js';
import { reportFailure } from '../../src/cli/failure.js';
import { integerBetween } from '../../src/cli/options.js';
import { rowsOf } from '../../src/cli/report/rows.js';
import { parseTargetId } from '../../src/core/target/target.js';
import { printable } from '../../src/support/errors.js';
import { buildCorpus, CORPUS_FOLDER, KINDS, type KindName } from './index.js';
import { againstAco, measure } from './measure.js';
import { cellsOf, findingsOf, HEADER, instructionsIn, isFault } from './table.js';
import { LLVM } from './toolchain.js';

interface Flags extends CompileFlags {
  corpus: string;
  kind: KindName[];
  ir?: string;
  every: number;
}

interface Part {
  readonly name: string;
  readonly cpu: string;
  readonly files: readonly ModuleFile[];
}

const CPUS = ['gfx942', 'gfx1100'];

const printRow = (cells: readonly (string | number)[]): void => console.log(`| ${cells.join(' | ')} |`);

async function partsOf({ corpus, kind: kinds, ir, target }: Flags): Promise<Part[]> {
  if (target) parseTargetId(target);
  const cpus = target ? [target] : CPUS;
  if (ir) return Promise.all(cpus.map(async (cpu) => ({ name: 'own', cpu, files: await listModules(ir) })));
  const parts: Part[] = [];
  for (const kind of kinds) {
    const { onlyCpu } = KINDS[kind];
    for (const cpu of onlyCpu ? [onlyCpu] : cpus) {
      const paths = await buildCorpus({ folder: resolve(corpus), kind, cpu });
      const files = paths.map((path) => ({ name: `${basename(dirname(path))}/${basename(path)}`, path }));
      parts.push({ name: kind, cpu, files });
    }
  }
  return parts;
}

async function run(flags: Flags): Promise<void> {
  const parts = await partsOf(flags);
  const reports = join(flags.corpus, 'reports');
  const notes: string[] = [];
  printRow(HEADER);
  printRow(HEADER.map((_, column) => (column < 2 ? ':--' : '--:')));
  for (const { name, cpu, files } of parts) {
    const sample = files.filter((_, index) => index % flags.every === 0);
    const report = await measure(
      sample,
      { llc: `llc-${LLVM}`, ...flags, target: cpu },
      join(reports, `${name}-${cpu}`),
    );
    printRow([name, cpu, ...cellsOf(report)]);
    notes.push(...findingsOf(report).map((finding) => `${name} on ${cpu}: ${finding}`));
    if (name === 'shaders')
      notes.push(
        `llc alone beside ACO: ${instructionsIn(againstAco(report, sample, 'before'))}`,
        `gcnopt beside ACO: ${instructionsIn(againstAco(report, sample, 'after'))}`,
      );
    const rows = rowsOf(report);
    if (rows.some(isFault) || !rows.some(({ after }) => after)) process.exitCode = 1;
  }
  for (const note of notes) console.log(`\n${printable(note)}`);
  console.error(`Changes are geometric means, with (helped/hurt) functions. Reports and listings are in ${reports}`);
}

await withCompileOptions(new Command('npm run bench:corpus --'))
  .description(`Measures the code of gcnopt compile against that of llc alone, by default for ${CPUS.join(' and ')}.`)
  .option('--corpus <folder>', 'where the corpus and the reports are kept; what is missing is built', CORPUS_FOLDER)
  .addOption(
    new Option('--kind <names...>', 'the kinds of code').choices(Object.keys(KINDS)).default(Object.keys(KINDS)),
  )
  .addOption(
    new Option('--ir <folder>', 'measure the modules under this folder, and build no corpus').conflicts('kind'),
  )
  .option('--every <n>', 'take every nth module', integerBetween(1, 1_000_000), 1)
  .action((flags: Flags) => aboutCommand(() => run(flags)))
  .parseAsync()
  .catch(reportFailure);
