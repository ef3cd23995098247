/** The settings that `gcnopt cc` and the plugin share. The plugin has no command line, so each has a variable too. */
import type { Command } from 'commander';
import type { OptimizeOptions } from '../optimizer/contract.js';
import { commaList, integerBetween, readSwitchVariables, relaxFloatsOption, setting } from './options.js';

export interface BuildFlags extends OptimizeOptions {
  server?: string;
  strict?: boolean;
  timeout: number;
}

export const withBuildOptions = (command: Command): Command =>
  command
    .addOption(setting('--server <url>', "a gcnopt service; by default this user's builds share a local one"))
    .addOption(setting('--strict', 'fail where a function would be left unoptimized with a warning'))
    .addOption(
      setting('--timeout <seconds>', 'the longest wait for one function')
        .default(30)
        .argParser(integerBetween(1, 86_400)),
    )
    .addOption(setting('--passes <list>', 'the passes to run, separated by commas').argParser(commaList))
    .addOption(setting('--disable <list>', 'rules that must not fire, separated by commas').argParser(commaList))
    .addOption(relaxFloatsOption())
    .addOption(
      setting('--max-rewrites <count>', 'stop after this many rewrites in a module, to bisect').argParser(
        integerBetween(0, Number.MAX_SAFE_INTEGER),
      ),
    )
    .addOption(setting('--verify', "run the final code beside the compiler's own, and keep that if they differ"))
    .hook('preAction', readSwitchVariables);
