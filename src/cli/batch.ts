import { Command, Option } from 'commander';
import { INPUT_FORMATS, OUTPUT_FORMATS } from '../formats/names.js';
import type { BatchFlags } from './batch-run.js';
import { commaList, withMirOptions } from './options.js';
import { workersOption } from './service-options.js';

const extensionList = (text: string): string[] =>
  commaList(text).map((name) => name.trim().toLowerCase().replace(/^\.?/, '.'));

export const batchCommand = withMirOptions(new Command('batch'))
  .description('optimize a tree of files into a mirror of it; a second run does only what is left')
  .argument('<in-dir>', 'the folder to read')
  .requiredOption('-o, --out <dir>', 'the folder to write')
  .option('--server <url>', 'optimize on this service, with the token in GCNOPT_TOKEN')
  .addOption(workersOption())
  .option('--extensions <list>', 'the files to take, in any letter case', extensionList, ['.mir', '.dag', '.json'])
  .addOption(
    new Option('--format <format>', "the inputs' format, if their content does not tell").choices(INPUT_FORMATS),
  )
  .addOption(new Option('--emit <format>', "the outputs' format").choices(OUTPUT_FORMATS))
  .option('--force', 'optimize the files that are up to date too')
  .option('--stats', 'print what each pass did')
  .action(async (inDir: string, flags: BatchFlags) => (await import('./batch-run.js')).runBatch(inDir, flags));
