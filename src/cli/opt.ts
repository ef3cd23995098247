import { writeFile } from 'node:fs/promises';
import { Command, Option } from 'commander';
import { INPUT_FORMATS, OUTPUT_FORMATS } from '../formats/names.js';
import type { Format, OptimizeOptions } from '../optimizer/contract.js';
import type { Statistics } from '../passes/statistics.js';
import { aboutFile, describeDiagnostic } from './failure.js';
import { readText, requestFor } from './files.js';
import { optimizeOptionsOf, withOptimizeOptions } from './options.js';
import { formatTable } from './table.js';

interface Flags extends OptimizeOptions {
  format?: Format;
  output?: string;
  stats?: boolean;
  json?: boolean;
}

export function statisticsTable({ before, after, passes }: Statistics): string {
  const sum = (field: 'rewrites' | 'timeMs'): number => passes.reduce((total, pass) => total + pass[field], 0);
  return formatTable([
    ['pass', 'rewrites', 'before', 'after', 'ms'],
    ...passes.flatMap((pass) => [
      [pass.name, pass.rewrites, pass.instructionsBefore, pass.instructionsAfter, pass.timeMs.toFixed(1)],
      ...Object.entries(pass.rules).map(([rule, count]) => [`  ${rule}`, count]),
    ]),
    ['total', sum('rewrites'), before.instructions, after.instructions, sum('timeMs').toFixed(1)],
  ]);
}

async function opt(file: string, flags: Flags): Promise<void> {
  const name = file === '-' ? '<stdin>' : file;
  const { runOptimizer } = await import('../optimizer/optimize.js');
  const result = await aboutFile(name, async () =>
    runOptimizer(await requestFor(await readText(file), flags.format, optimizeOptionsOf(flags))),
  );
  for (const diagnostic of result.diagnostics) console.error(describeDiagnostic(name, diagnostic));
  if (flags.stats) process.stderr.write(statisticsTable(result.stats));
  const shown = flags.json ? result : result.code;
  const output = typeof shown === 'string' ? shown : `${JSON.stringify(shown, null, 2)}\n`;
  if (flags.output && flags.output !== '-') await writeFile(flags.output, output);
  else process.stdout.write(output);
}

export const optCommand = withOptimizeOptions(new Command('opt'))
  .description('optimize one file, without a server')
  .argument('[file]', 'the code; - is standard input', '-')
  .addOption(new Option('--format <format>', "the input's format, if its content does not tell").choices(INPUT_FORMATS))
  .addOption(new Option('--emit <format>', "the output's format").choices(OUTPUT_FORMATS))
  .option('-o, --output <file>', 'write here, not to standard output')
  .option('--stats', 'print what each pass did to standard error')
  .option('--json', 'print the whole answer, as the service gives it')
  .action(opt);
