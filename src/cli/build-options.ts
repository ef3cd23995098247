/** The flags of every command that compiles. src/toolchain/settings.ts reads their variables. */
import type { Command } from 'commander';
import { LONGEST_TIMEOUT } from '../toolchain/settings.js';
import { integerBetween, withRewriteOptions } from './options.js';

/** Those that decide what a compile gives. */
export const withDecidingOptions = (command: Command): Command =>
  withRewriteOptions(command)
    .option('--verify', "run the final code beside the compiler's own, and keep that if they differ")
    .option('--no-fallback', "keep our code even where the compiler's is better")
    .option('--strict', 'fail where code would be left unoptimized or unverified with a warning')
    .addHelpText(
      'after',
      '\nVariables set these too: GCNOPT_PASSES, GCNOPT_DISABLE, GCNOPT_MAX_REWRITES, GCNOPT_RELAX_FLOATS=1,\n' +
        'GCNOPT_VERIFY=1, GCNOPT_FALLBACK=0, GCNOPT_STRICT=1, GCNOPT_SERVER and GCNOPT_TIMEOUT.',
    );

export const withBuildOptions = (command: Command): Command =>
  withDecidingOptions(command)
    .option('--server <url>', 'a gcnopt service to do the optimizing; GCNOPT_TOKEN holds its token')
    .option(
      '--timeout <seconds>',
      'how long the server has for one function, by default 30',
      integerBetween(1, LONGEST_TIMEOUT),
    );
