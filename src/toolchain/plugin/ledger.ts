/**
 * Runs a command with the plugin in it, and learns from a ledger what became of the plugin. That is a private folder, in
 * which the plugin notes events (plugin/ledger.h) and the daemon leaves a record of each module.
 */
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { LEDGER } from '../daemon/messages.js';
import { type Ended, STOP_SIGNALS } from '../llvm/program.js';
import type { ModuleRecord } from '../module-record.js';
import { type BuildSettings, variablesOf } from '../settings.js';

export interface PluginRun {
  /** Gives its path, after making it if need be. */
  readonly plugin: () => Promise<string>;
  readonly settings: BuildSettings;
  readonly run: (plugin: string, env: NodeJS.ProcessEnv) => Promise<Ended>;
  /** False if the command reads or writes a pipe. */
  readonly isRepeatable?: boolean;
  readonly wantsMir?: boolean | undefined;
}

export interface Ledger extends Ended {
  readonly records: readonly ModuleRecord[];
  /** A compiler ran, and no cache stood in for it. llc does not tell. */
  readonly wasLoaded: boolean;
  /** How many code generators for an AMD GPU have called the plugin. */
  readonly calls: number;
  /** It was killed in the middle of a module, or has lost its daemon or its plugin. */
  readonly wasCutOff: boolean;
  /** It died by its own hand with our code in it. What `runWithPlugin` gives has done so twice. */
  readonly hasCrashed: boolean;
}

async function runOnce({ plugin, run, wantsMir }: PluginRun, settings: BuildSettings): Promise<Ledger> {
  const path = await plugin();
  const folder = mkdtempSync(resolve(tmpdir(), 'gcnopt-ledger-'));
  try {
    writeFileSync(join(folder, 'events'), '');
    const ledger = { [LEDGER.folder]: folder, [LEDGER.wantsMir]: wantsMir ? '1' : undefined };
    const identity = () => (existsSync(path) ? statSync(path).ctimeMs : undefined);
    const before = identity();
    const ended = await run(path, { ...variablesOf(settings), ...ledger });
    const read = (name: string): string => readFileSync(join(folder, name), 'utf8');
    const count = (event: string): number => read('events').split(event).length - 1;
    const hasFailed = ended.ending !== 0;
    // llc goes on without a plugin that it cannot open.
    const wasDeleted = (!before || identity() !== before) && (hasFailed || count('c') === 0);
    return {
      ...ended,
      records: readdirSync(folder).flatMap((name) => (name.endsWith('.json') ? JSON.parse(read(name)) : [])),
      wasLoaded: count('l') > 0,
      calls: count('c'),
      wasCutOff: wasDeleted || (hasFailed && count('b') > count('e') && count('f') + count('x') === 0),
      hasCrashed: hasFailed && count('x') > 0,
    };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** A run that was cut off or has crashed gets one more, without the server, whose answers may have been the cause. */
export async function runWithPlugin(options: PluginRun): Promise<Ledger> {
  const { settings, isRepeatable = true } = options;
  const first = await runOnce(options, settings);
  const wasStopped = STOP_SIGNALS.some((signal) => signal === first.ending);
  if (!(first.wasCutOff || first.hasCrashed) || wasStopped || !isRepeatable) return { ...first, hasCrashed: false };
  const second = await runOnce(options, { ...settings, server: undefined });
  if (first.hasCrashed || !second.hasCrashed) return second;
  return runOnce(options, { ...settings, server: undefined });
}
