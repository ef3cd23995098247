import { createHash } from 'node:crypto';
import { basename, join, resolve } from 'node:path';
import { Command } from 'commander';
import { CompileError } from '../compile/program.js';
import { Outputs } from '../io/outputs.js';
import { type Launched, launch } from '../launcher/launch.js';
import { COMMAND } from '../plugin/build.js';
import { moduleReport, savedRun } from '../report/report.js';
import { Failure } from './failure.js';
import { type BuildFlags, complainer, relayOptionsOf, withBuildOptions } from './in-build.js';
import { setting } from './service-options.js';

interface Flags extends BuildFlags {
  report?: string;
}

/** Modules are named after the output, which is the same in two build folders, so that these can be compared. */
async function saveFigures(folder: string, compiler: string, { modules, output }: Launched): Promise<void> {
  const firstOf = ({ functions }: (typeof modules)[number]) => functions[0]?.name ?? '';
  const reports = modules.map((module) => {
    const peers = modules
      .filter(({ cpu }) => cpu === module.cpu)
      .sort((a, b) => firstOf(a).localeCompare(firstOf(b), 'en'));
    const part = peers.length > 1 ? `, part ${peers.indexOf(module) + 1}` : '';
    return moduleReport(`${output} (${module.cpu}${part})`, module);
  });
  const file = `${basename(output)}-${createHash('sha1').update(resolve(output)).digest('hex').slice(0, 8)}.gcnopt.json`;
  const run = savedRun({ before: basename(compiler), after: 'with gcnopt', modules: reports });
  await new Outputs([]).write(join(folder, file), run);
}

async function cc(compiler: string, args: string[], flags: Flags): Promise<void> {
  const complain = complainer(flags);
  let warning: string | undefined;
  const onFailure = (cause: Error, functionName?: string) => {
    const complaint = complain(cause, functionName);
    warning ??= complaint?.warning;
    return { error: complaint?.error };
  };
  const launched = await launch({
    command: [compiler, ...args],
    self: [process.execPath, COMMAND, ...process.argv.slice(2, -1 - args.length)],
    options: { ...relayOptionsOf(flags), onFailure },
    giveUp(cause) {
      const { error } = onFailure(cause);
      if (error) throw new Failure(`gcnopt: error: ${error}`);
    },
  }).catch((error) => {
    throw error instanceof CompileError ? new Failure(`gcnopt: error: ${error.message}`) : error;
  });
  const { ending, modules } = launched;
  // When the compiler fails, its own message is the one that matters.
  if (ending === 0 && warning) console.error(`gcnopt: warning: ${warning}`);
  if (ending === 0 && flags.report && modules.length > 0) await saveFigures(flags.report, compiler, launched);
  if (typeof ending === 'number') process.exitCode = ending;
  else process.kill(process.pid, ending);
}

export const ccCommand = withBuildOptions(new Command('cc'))
  .description('run a compiler with gcnopt inside it; a function keeps whichever code is better')
  .argument('<compiler>', 'such as clang++ or hipcc')
  .argument('[arguments...]', "the compiler's")
  .addOption(setting('--report <folder>', 'save the figures there, for gcnopt report'))
  .passThroughOptions()
  .action(cc);
