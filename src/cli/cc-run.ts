/** `gcnopt cc` at work. */
import { createHash } from 'node:crypto';
import { constants } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { Failure } from '../support/errors.js';
import { Outputs } from '../support/outputs.js';
import { type Launched, launch } from '../toolchain/launcher/launch.js';
import { COMMAND } from '../toolchain/plugin/build.js';
import type { BuildFlags } from './build-options.js';
import { complainer, relayOptionsOf } from './in-build.js';

export interface LauncherFlags extends BuildFlags {
  report?: string;
}

/** Modules are named after the output, which is the same in two build folders, so that these can be compared. */
async function saveFigures(folder: string, compiler: string, { modules, output }: Launched): Promise<void> {
  const { moduleReport, textOfRun } = await import('./report/report.js');
  const firstOf = ({ functions }: (typeof modules)[number]) => functions[0]?.name ?? '';
  const reports = modules.map((module) => {
    const peers = modules
      .filter(({ cpu }) => cpu === module.cpu)
      .sort((a, b) => firstOf(a).localeCompare(firstOf(b), 'en'));
    const part = peers.length > 1 ? `, part ${peers.indexOf(module) + 1}` : '';
    return moduleReport(`${output} (${module.cpu}${part})`, module);
  });
  const file = `${basename(output)}-${createHash('sha1').update(resolve(output)).digest('hex').slice(0, 8)}.gcnopt.json`;
  const run = textOfRun({ before: basename(compiler), after: 'with gcnopt', modules: reports });
  await new Outputs([]).write(join(folder, file), run);
}

/** Node ignores some signals, SIGPIPE for one; the status is then the one that a shell would give. */
function endBy(signal: NodeJS.Signals): void {
  process.exitCode = 128 + constants.signals[signal];
  process.kill(process.pid, signal);
}

export async function runLauncher(compiler: string, args: string[], flags: LauncherFlags): Promise<void> {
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
      if (error) throw new Failure(error);
    },
  });
  const { ending, modules } = launched;
  // When the compiler fails, its own message is the one that matters.
  if (ending === 0 && warning) console.error(`gcnopt: warning: ${warning}`);
  if (ending === 0 && flags.report && modules.length > 0) await saveFigures(flags.report, compiler, launched);
  if (typeof ending === 'number') process.exitCode = ending;
  else endBy(ending);
}
