/** `gcnopt cc`: chooses the way into a compiler. The choice depends on that compiler alone, and on no passing fault. */
import { existsSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';
import { Failure } from '../../support/errors.js';
import { inspectBackEnd } from '../llvm/back-end.js';
import { toBytes } from '../llvm/bytes.js';
import { cacheAround } from '../llvm/compiler-caches.js';
import { type Command, type Ending, lasting } from '../llvm/program.js';
import { type ModuleRecord, notOptimized, warningsOf } from '../module-record.js';
import { NoPlugin } from '../plugin/build.js';
import { pluginFor } from '../plugin/store.js';
import type { BuildSettings } from '../settings.js';
import type { Build } from './build.js';
import { compilerCommandIn, isCached, namesGpu } from './compiler.js';
import { runInPlace, withLastingFiles } from './invisible.js';
import { hostIn, isLld, NO_PLAN, outputOf, planOf } from './jobs.js';
import { launchWithPlugin } from './with-plugin.js';

export interface Launched {
  readonly ending: Ending;
  readonly records: readonly ModuleRecord[];
  readonly warnings: readonly string[];
  /** ccache or sccache has given the object, so no code was made. */
  readonly isHit: boolean;
  /** The file that the command writes last, from the current folder. */
  readonly output: string;
}

async function run(build: Build): Promise<Ending> {
  const { command, plan, settings, fallShort } = build;
  const alone = async () => (await runInPlace(command)).ending;
  const host = hostIn(plan);
  if (!host) return alone();
  const cache = cacheAround(process.pid);
  if (cache)
    throw new Failure(`${cache} cannot see gcnopt behind it. Put it the other way round: gcnopt cc ${cache} COMPILER`);
  const plugin = () => pluginFor(host, settings);
  const fault = await plugin().catch(lasting);
  if (typeof fault === 'string') return launchWithPlugin(build, plugin);
  const llc = fault instanceof NoPlugin ? await inspectBackEnd(join(dirname(host), 'llc')).catch(lasting) : undefined;
  if (llc && !(llc instanceof Error)) return (await import('./with-llc.js')).launchWithLlc(build, llc);
  fallShort(notOptimized([fault.message, ...(llc ? [llc.message] : [])].join('; ')));
  return alone();
}

/** A command that makes no device code must work without TMPDIR. */
function makeScratch(): string {
  try {
    return mkdtempSync(resolve(tmpdir(), 'gcnopt-cc-'));
  } catch {
    return mkdtempSync('/tmp/gcnopt-cc-');
  }
}

export async function launch(given: Command, settings: BuildSettings, self: Command): Promise<Launched> {
  let folder: string | undefined;
  const scratch = (): string => {
    folder ??= makeScratch();
    return folder;
  };
  const shortfalls: string[] = [];
  const fallShort = (shortfall: string): void => {
    if (settings.strict) throw new Failure(shortfall);
    shortfalls.push(shortfall);
  };
  let output = '-';
  const writtenAt = () => (existsSync(toBytes(output)) ? statSync(toBytes(output)) : undefined);
  let before: number | undefined;
  try {
    const command = compilerCommandIn(given) ? withLastingFiles(given, scratch) : given;
    const compiler = isLld(command) ? command : compilerCommandIn(command);
    const plan = compiler ? await planOf(compiler, scratch) : NO_PLAN;
    output = outputOf(plan.jobs.at(-1) ?? ['']) ?? '-';
    before = writtenAt()?.mtimeMs;
    const cached = Boolean(compiler && isCached(command));
    const build: Build = { command, plan, settings, scratch, self, fallShort, isCached: cached, records: [] };
    const ending = await run(build);
    if (ending === 0 && plan.refusal) fallShort(notOptimized(`the compiler did not tell its plan: ${plan.refusal}`));
    if (ending === 0 && !compiler && namesGpu(command))
      fallShort(notOptimized('the command names a GPU, but no clang or hipcc'));
    const { records, isHit = false } = build;
    const warnings = [...shortfalls, ...records.flatMap(warningsOf)];
    return { ending, records, isHit, warnings: [...new Set(warnings)], output: relative('.', output) };
  } catch (error) {
    // make would take the object of a command that has failed for up to date.
    if (output !== '-' && writtenAt()?.isFile() && writtenAt()?.mtimeMs !== before) rmSync(toBytes(output));
    throw error;
  } finally {
    if (folder) rmSync(folder, { recursive: true, force: true });
  }
}
