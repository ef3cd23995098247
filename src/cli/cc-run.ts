/** `gcnopt cc` at work. */
import { createHash } from 'node:crypto';
import { basename, join, resolve } from 'node:path';
import { printable } from '../support/errors.js';
import { Outputs } from '../support/outputs.js';
import { type Launched, launch } from '../toolchain/launcher/launch.js';
import { withOwnBytes } from '../toolchain/llvm/bytes.js';
import { SCRIPT } from '../toolchain/plugin/store.js';
import { type BuildSettings, settingsFrom } from '../toolchain/settings.js';
import { endBy } from './failure.js';

export interface LauncherFlags extends BuildSettings {
  report?: string;
}

/** Modules are named after the output, which is the same in two build folders, so that these can be compared. */
async function saveFigures(folder: string, compiler: string, { records: modules, output }: Launched): Promise<void> {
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

export async function runLauncher(compiler: string, args: string[], flags: LauncherFlags): Promise<void> {
  const settings = settingsFrom(process.env, flags);
  const [program = compiler, ...rest] = withOwnBytes([compiler, ...args]);
  const self = [process.execPath, SCRIPT, ...process.argv.slice(2, -1 - args.length)] as const;
  const launched = await launch([program, ...rest], settings, self);
  const { ending, records, isHit } = launched;
  if (typeof ending === 'string') return endBy(ending);
  process.exitCode = ending;
  // When the compiler fails, its own message is the one that matters.
  if (ending !== 0) return;
  const idle = [flags.report && '--report', settings.verify && '--verify'].filter(Boolean).join(' and ');
  const hit = isHit && idle ? [`${idle} got nothing, because the compiler cache had ${launched.output} already`] : [];
  for (const warning of [...launched.warnings, ...hit]) console.error(`gcnopt: warning: ${printable(warning)}`);
  if (flags.report && records.length > 0) await saveFigures(flags.report, compiler, launched);
}
