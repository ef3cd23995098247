/** `gcnopt plugin`, and the command that the plugin starts for itself. */
import { Command } from 'commander';
import { lasting } from '../toolchain/llvm/program.js';
import { type BuildSettings, settingsFrom } from '../toolchain/settings.js';
import { withDecidingOptions } from './build-options.js';
import { reportFailure } from './failure.js';
import { integerBetween, setting } from './options.js';

/** Apart from 1, so that a script can tell a lasting lack from a fault of this machine. */
const CAN_HAVE_NO_PLUGIN = 2;

export const pluginCommand = withDecidingOptions(new Command('plugin'))
  .description(
    'print the path of a plugin that fits a compiler and holds these settings, after building and testing it',
  )
  .requiredOption('--compiler <program>', 'a clang, hipcc, llc or lld of LLVM 19 or later')
  .action(async (flags: BuildSettings & { compiler: string }) => {
    const { pluginFor } = await import('../toolchain/plugin/store.js');
    const path = await pluginFor(flags.compiler, settingsFrom(process.env, flags)).catch(lasting);
    if (typeof path === 'string') return console.log(path);
    reportFailure(path);
    process.exitCode = CAN_HAVE_NO_PLUGIN;
  });

export const daemonCommand = new Command('daemon')
  .argument('<socket>')
  .addOption(setting('--idle <seconds>', 'end after this long').default(120).argParser(integerBetween(1, 86_400)))
  .action(async (socket: string, { idle }: { idle: number }) =>
    (await import('../toolchain/daemon/daemon.js')).runDaemon(socket, idle),
  );
