/** `gcnopt plugin`, and the two commands that the plugin starts for itself. */
import { Command } from 'commander';
import { type BuildFlags, withBuildOptions } from './build-options.js';
import { integerBetween, setting } from './options.js';

export const pluginCommand = new Command('plugin')
  .description("print the path of the plugin for a compiler, after building it against that compiler's LLVM")
  .requiredOption('--compiler <program>', 'a clang, hipcc, llc or lld of LLVM 22')
  .action(async ({ compiler }: { compiler: string }) => {
    const { pluginFor } = await import('../toolchain/plugin/build.js');
    console.log(await pluginFor(compiler));
  });

export const relayCommand = withBuildOptions(new Command('relay'))
  .exitOverride(() => console.log(JSON.stringify({ error: 'one of its variables is set wrongly' })))
  .action(async (flags: BuildFlags) => {
    const [{ relayBetween }, { relayOptionsOf }] = await Promise.all([
      import('../toolchain/plugin/relay.js'),
      import('./in-build.js'),
    ]);
    await relayBetween(process.stdin, process.stdout, relayOptionsOf(flags));
    // The compiler waits for this process, which would keep its connection to the server open.
    process.exit();
  });

export const daemonCommand = new Command('daemon')
  .argument('<socket>')
  .addOption(setting('--idle <seconds>', 'end after this long').default(120).argParser(integerBetween(1, 86_400)))
  .action(async (socket: string, { idle }: { idle: number }) =>
    (await import('../toolchain/plugin/daemon.js')).runDaemon(socket, idle),
  );
