/** The command line. main.ts runs the bundle of it. */
import { Command } from 'commander';
import { VERSION } from '../support/version.js';
import { batchCommand } from './batch.js';
import { ccCommand } from './cc.js';
import { compileCommand } from './compile.js';
import { reportFailure, withoutPasswords } from './failure.js';
import { optCommand } from './opt.js';
import { daemonCommand, pluginCommand } from './plugin.js';
import { reportCommand } from './report.js';
import { serveCommand } from './serve.js';
import { verifyCommand } from './verify.js';
import { workerCommand } from './worker.js';

const program = new Command('gcnopt')
  .description('Optimizes the machine code that LLVM writes for AMD GCN and RDNA GPUs.')
  .version(VERSION)
  .enablePositionalOptions()
  .addCommand(ccCommand)
  .addCommand(pluginCommand)
  .addCommand(serveCommand)
  .addCommand(optCommand)
  .addCommand(verifyCommand)
  .addCommand(compileCommand)
  .addCommand(reportCommand)
  .addCommand(batchCommand)
  .addCommand(workerCommand)
  .addCommand(daemonCommand, { hidden: true });
for (const command of [program, ...program.commands])
  command.configureOutput({ outputError: (text, write) => write(withoutPasswords(text)) });
program.hook('preSubcommand', (_, command) => {
  // Opening the stream adds descriptors, which the launcher would take for inherited ones.
  if (command === ccCommand) return;
  // A reader such as `head` may close the pipe early, which is no failure.
  process.stdout.on('error', (error: NodeJS.ErrnoException) =>
    error.code === 'EPIPE' ? process.exit() : reportFailure(error),
  );
});
program.parseAsync().catch(reportFailure);
