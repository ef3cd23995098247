import { Command } from 'commander';
import { withBuildOptions } from './build-options.js';
import type { LauncherFlags } from './cc-run.js';
import { setting } from './options.js';

export const ccCommand = withBuildOptions(new Command('cc'))
  .description('run a compiler with gcnopt inside it; a function keeps whichever code is better')
  .argument('<compiler>', 'such as clang++ or hipcc')
  .argument('[arguments...]', "the compiler's")
  .addOption(setting('--report <folder>', 'save the figures there, for gcnopt report'))
  .passThroughOptions()
  .action(async (compiler: string, args: string[], flags: LauncherFlags) =>
    (await import('./cc-run.js')).runLauncher(compiler, args, flags),
  );
