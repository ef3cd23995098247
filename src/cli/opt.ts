import { Command, Option } from 'commander';
import { toDot } from '../formats/dag/graphviz.js';
import { INPUT_FORMATS, OUTPUT_FORMATS } from '../formats/names.js';
import type { Statistics } from '../opt/passes/statistics.js';
import type { Format, FunctionTrace, OptimizeOptions } from '../optimizer/contract.js';
import { outputText, readText, requestFor } from '../optimizer/file-request.js';
import { Outputs } from '../support/outputs.js';
import { aboutFile, describeDiagnostic } from './failure.js';
import { optimizeOptionsOf, withMirOptions } from './options.js';
import {
  claimRemarksFile,
  placeRemarks,
  type RemarkFlags,
  showRemarks,
  wantsRemarks,
  withRemarkOptions,
} from './remarks.js';
import { formatTable } from './table.js';

interface Flags extends OptimizeOptions, RemarkFlags {
  format?: Format;
  output?: string;
  stats?: boolean;
  json?: boolean;
  diff?: boolean;
  color?: boolean;
  dot?: boolean;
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

async function printDiff(trace: readonly FunctionTrace[], { color }: Flags): Promise<void> {
  const { describeTrace } = await import('./trace-diff.js');
  const diff = describeTrace(trace, color ?? (process.stdout.isTTY && process.stdout.hasColors()));
  if (diff) process.stdout.write(diff);
  else console.error('No pass changed the code.');
}

async function opt(file: string, flags: Flags): Promise<void> {
  const name = file === '-' ? '<stdin>' : file;
  const outputs = new Outputs([file]);
  const { output = '-' } = flags;
  // Optimizing a file in place is what `opt a.mir -o a.mir` asks for. A graph or a whole answer is no such thing.
  outputs.claim(output, { mayBeInput: !flags.json && !flags.dot });
  claimRemarksFile(flags, outputs);
  const { runOptimizer } = await import('../optimizer/optimize.js');
  const options = {
    ...optimizeOptionsOf(flags),
    remarks: wantsRemarks(flags),
    trace: flags.diff,
    ...(flags.dot && { emit: 'dag' as const }),
  };
  const result = await aboutFile(name, async () =>
    runOptimizer(await requestFor(await readText(file), flags.format, options)),
  );
  for (const diagnostic of result.diagnostics) console.error(describeDiagnostic(name, diagnostic));
  showRemarks(placeRemarks(name, result.remarks), flags, outputs);
  if (flags.stats) process.stderr.write(statisticsTable(result.stats));
  const showsDiff = flags.diff && !flags.json;
  const text = outputText(
    flags.dot && result.format === 'dag' ? toDot(result.code) : flags.json ? result : result.code,
  );
  if (output !== '-' || !showsDiff) outputs.write(output, text);
  if (showsDiff) await printDiff(result.trace ?? [], flags);
}

export const optCommand = withRemarkOptions(withMirOptions(new Command('opt')))
  .description('optimize one file, without a server')
  .argument('[file]', 'the code; - is standard input', '-')
  .addOption(new Option('--format <format>', "the input's format, if its content does not tell").choices(INPUT_FORMATS))
  .addOption(new Option('--emit <format>', "the output's format").choices(OUTPUT_FORMATS))
  .option('-o, --output <file>', 'write here, not to standard output')
  .option('--stats', 'print what each pass did to standard error')
  .option('--json', 'print the whole answer, as the service gives it')
  .option('--dot', 'print the combined DAG for Graphviz; with --passes "", the DAG as it was read')
  .option('--diff', 'print what each pass changed in place of the code; with --json, add the trace')
  .option('--color', 'colour the diff even where the output is no terminal')
  .option('--no-color', 'do not colour it')
  .action(opt);
