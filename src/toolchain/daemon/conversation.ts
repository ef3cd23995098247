/** What happens to a module in a build: the daemon's whole talk with the plugin about it. */
import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { OptimizeOptions } from '../../optimizer/contract.js';
import { settingsOf } from '../../optimizer/settings.js';
import { Failure, printable } from '../../support/errors.js';
import { buildId } from '../../support/version.js';
import { failure, type Judged, judgeUnit, keptPlain } from '../fallback/fallback.js';
import { cacheAround } from '../llvm/compiler-caches.js';
import { type ModuleRecord, shortfallsOf, warningsOf } from '../module-record.js';
import { type Optimizer, withOptimizer } from '../optimizers.js';
import { type BuildSettings, decidingVariablesOf, rewriteSettingsOf, settingsFrom } from '../settings.js';
import type { Line } from './line.js';
import { LEDGER, type Opening, type Reply } from './messages.js';
import { RelayedModule } from './relayed-module.js';
import { foreignOpcodes } from './shapes.js';

function settingsFor({ stamp, variables, pid }: Opening): BuildSettings {
  if (stamp.build !== buildId())
    throw new Failure(
      'this plugin is from another build of gcnopt. Run gcnopt plugin again, and use the path that it prints',
    );
  const settings = settingsFrom({ ...stamp.variables, ...variables });
  // An unknown pass or rule is an error, and not a fault of each function.
  settingsOf(rewriteSettingsOf(settings));
  const isStamped = isDeepStrictEqual(
    decidingVariablesOf(settings),
    decidingVariablesOf(settingsFrom(stamp.variables)),
  );
  const cache = isStamped ? undefined : cacheAround(pid);
  if (cache)
    throw new Failure(
      `${cache} does not see the GCNOPT_ variables, and would keep this code for other settings. Run gcnopt plugin with them, and use the path that it prints`,
    );
  return settings;
}

/** By compiler. */
const foreignOpcodesOf = new Map<string, string[]>();

async function optionsFor(line: Line, opening: Opening, settings: BuildSettings): Promise<OptimizeOptions> {
  const { stamp, llvm, variables } = opening;
  if (!foreignOpcodesOf.has(stamp.compiler)) {
    const answer = await line.exchange({ describe: true });
    if (!answer || !('shapes' in answer)) throw new Failure('the compiler did not describe its opcodes');
    foreignOpcodesOf.set(stamp.compiler, foreignOpcodes(answer.shapes));
  }
  const remarks = opening.remarks || Boolean(variables[LEDGER.wantsMir]);
  return { ...rewriteSettingsOf(settings), remarks, llvm, foreignOpcodes: foreignOpcodesOf.get(stamp.compiler) };
}

/** A command that keeps a ledger gives the warnings itself, once, and where no compiler cache stores them. */
function lastReply(record: ModuleRecord, { strict }: BuildSettings, ledger?: string, listing?: string): Reply {
  if (strict && shortfallsOf(record).length > 0) return { error: printable(shortfallsOf(record).join('; ')) };
  const warnings = warningsOf(record).map(printable);
  if (ledger) writeFileSync(join(ledger, `${randomUUID()}.json`), JSON.stringify({ ...record, warnings, listing }));
  return ledger || warnings.length === 0 ? {} : { warning: warnings.join('; ') };
}

async function serveModule(line: Line, opening: Opening, local: Optimizer): Promise<Reply> {
  const { cpu, variables, remarks, isPartial } = opening;
  const settings = settingsFor(opening);
  const optimize = await optionsFor(line, opening, settings);
  const baselineFile = variables[LEDGER.baseline];
  const baseline = baselineFile && readFileSync(baselineFile, 'utf8');
  const keepsMir = Boolean(variables[LEDGER.wantsMir]);
  const relayed = (optimizer: Optimizer) =>
    new RelayedModule(line, cpu, { optimizer, optimize, remarks, keepsMir, baseline });
  const recordOf = (module: RelayedModule, judged: Judged): ModuleRecord => ({
    ...judged,
    faults: module.failures.map(({ message }) => message),
    diagnostics: [...module.results.values()].flatMap(({ diagnostics }) => diagnostics),
    exchanges: module.exchanges,
  });
  const ledger = variables[LEDGER.folder];

  // An llc that is stopped or started midway gives no final code to judge, and has only one try.
  if (isPartial) {
    const module = relayed(local);
    await module.finish(new Set(), false);
    return lastReply(recordOf(module, keptPlain(cpu, '', { outcome: 'unchanged', functions: [] })), settings, ledger);
  }
  const { module, leftAlone, record } = await withOptimizer(settings, local, async (optimizer) => {
    const module = relayed(optimizer);
    // If the compiler alone makes no code, it is about to say why itself.
    const { leftAlone, compiled } = await judgeUnit(module, settings).catch((error) => ({
      leftAlone: 'all' as const,
      compiled: keptPlain(cpu, '', failure(error)),
    }));
    return { module, leftAlone, record: recordOf(module, compiled) };
  });
  if (baseline) {
    const listing = leftAlone === 'all' ? undefined : await module.assemble(leftAlone);
    const reply = lastReply(record, settings, ledger, listing);
    return reply.error ? reply : { quit: true };
  }
  await module.finish(leftAlone, true);
  return lastReply({ ...record, faults: module.failures.map(({ message }) => message) }, settings, ledger);
}

/** `local` is the optimizer of this process. */
export async function converse(line: Line, local: Optimizer): Promise<void> {
  const opening = await line.next();
  if (!opening || !('stamp' in opening)) return;
  line.say(await serveModule(line, opening, local).catch((error) => ({ error: printable(error.message) })));
}
