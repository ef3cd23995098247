/** The way for an llc that cannot load the plugin: stop it, optimize its MIR, and resume it. */

import { splitDocuments } from '../../formats/mir-text/documents.js';
import { Header } from '../../formats/mir-text/header.js';
import { Source } from '../../formats/source.js';
import type { OptimizeResult, Verification } from '../../optimizer/contract.js';
import { tookLiberty, without, withoutLiberties } from '../../optimizer/fewer-rules.js';
import { InputError } from '../../support/errors.js';
import {
  type Findings,
  failure,
  judgeUnit,
  keptPlain,
  type LeftAlone,
  type RebuildableModule,
} from '../fallback/fallback.js';
import type { IrModule } from '../llvm/ir-module.js';
import { CompileError, type Output } from '../llvm/program.js';
import { STAGES, type StageName } from '../llvm/stages.js';
import type { Exchange, Generated, GenerateOptions } from '../module-record.js';
import { type Optimizer, optimizeHere, withOptimizer } from '../optimizers.js';
import { rewriteSettingsOf } from '../settings.js';

export interface ResumeOptions extends GenerateOptions {
  readonly stage: StageName;
  /** For what no server does. By default, this process's. */
  readonly optimizer?: Optimizer;
}

/** Behind the optimizer, llc gets this long, plus this many times what it took alone, before it counts as hung. */
const PATIENCE = { baseMs: 60_000, factor: 20 };

function functionsOf(mir: string): { name: string; start: number; end: number }[] {
  const source = new Source(mir);
  return splitDocuments(source).functions.map((each) => ({ ...each, name: new Header(source, each).name }));
}

/** The optimized module, with the named functions as they are in the other one. */
function withFunctionsOf(optimized: string, original: string, names: ReadonlySet<string>): string {
  const originals = new Map(functionsOf(original).map(({ name, start, end }) => [name, original.slice(start, end)]));
  let [mixed, copied] = ['', 0];
  for (const { name, start, end } of functionsOf(optimized).filter(({ name }) => names.has(name))) {
    mixed += optimized.slice(copied, start) + originals.get(name);
    copied = end;
  }
  return mixed + optimized.slice(copied);
}

/** Only remarks tell which function of a module a rewrite was in. */
function findingsByFunction({ remarks = [], verification = [] }: OptimizeResult): Map<string, Findings> {
  const findings = new Map<
    string,
    { stats: { passes: { name: string; rules: Record<string, number> }[] }; verification: Verification[] }
  >();
  const of = (name: string) => {
    const found = findings.get(name) ?? { stats: { passes: [] }, verification: [] };
    findings.set(name, found);
    return found;
  };
  for (const each of remarks)
    if (each.kind === 'passed') of(each.function).stats.passes.push({ name: each.pass, rules: { [each.rule]: 1 } });
  for (const each of verification) of(each.function).verification.push(each);
  return findings;
}

interface StoppedModule {
  readonly module: IrModule;
  readonly plain: string;
  readonly mir: string;
  readonly timeoutMs: number;
}

async function resumeWith(optimizer: Optimizer, stopped: StoppedModule, options: ResumeOptions): Promise<Generated> {
  const { module, plain, mir, timeoutMs } = stopped;
  const { stage, settings, filetype } = options;
  const { cpu, features } = module;
  const llvm = Number.parseInt(module.llc.version, 10);
  const request = { target: cpu, features, format: 'mir-text', emit: 'mir-text', code: mir, llvm } as const;
  const fullRequest = { ...rewriteSettingsOf(settings), ...request, remarks: true };
  const exchange: Exchange = { mir };
  try {
    exchange.result = await optimizer(fullRequest);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    const judged = keptPlain(cpu, plain, failure(error));
    const kept = settings.fallback === false ? undefined : judged.kept;
    return { record: { ...judged, kept, diagnostics: [], exchanges: [exchange] } };
  }
  const optimized = exchange.result;

  let repaired: string | undefined;
  /** The fallback would take it for a fault of our code. */
  let passingFault: unknown;
  async function run(answer: string, leftAlone: ReadonlySet<string>, ...flags: string[]): Promise<Output> {
    if (leftAlone.size > 0) repaired ??= (await optimizer({ ...request, passes: [] })).code;
    const input = repaired && leftAlone.size > 0 ? withFunctionsOf(answer, repaired, leftAlone) : answer;
    return module.run(['-x=mir', STAGES[stage].resume, ...flags], { input, timeoutMs }).catch((error) => {
      if (!(error instanceof CompileError)) passingFault = error;
      throw error;
    });
  }

  const results = findingsByFunction(optimized);
  let answer = optimized.code;
  let listing: Output | undefined;
  // One request serves all, so each does without the others' rules too.
  const revise: RebuildableModule['revise'] = async (rules, splitBlocks) => {
    const revised = await optimizer(without([...new Set([...rules.values()].flat())], { ...fullRequest, splitBlocks }));
    const findings = findingsByFunction(revised);
    answer = withFunctionsOf(answer, revised.code, new Set(rules.keys()));
    for (const name of rules.keys()) results.set(name, findings.get(name) ?? { stats: { passes: [] } });
  };
  const assemble = async (leftAlone: LeftAlone): Promise<string> => {
    if (leftAlone === 'all' || (settings.fallback !== false && results.size === 0)) return plain;
    listing = await run(answer, leftAlone);
    return listing.stdout.toString();
  };
  const assembleExact = async (leftAlone: LeftAlone): Promise<string | undefined> => {
    if (leftAlone === 'all' || !tookLiberty(optimized.stats)) return undefined;
    const exact = await optimizer(withoutLiberties(fullRequest));
    return (await run(exact.code, leftAlone)).stdout.toString();
  };
  const { leftAlone, compiled } = await judgeUnit(
    { cpu, results, failures: [], isInexact: true, assemble, revise, assembleExact },
    settings,
  );
  if (passingFault) throw passingFault;
  const record = { ...compiled, diagnostics: optimized.diagnostics, exchanges: [exchange] };
  if (leftAlone === 'all') return { record };
  return { record, output: async () => (filetype === 'asm' && listing) || run(answer, leftAlone, '-filetype=obj') };
}

export async function stopAndResume(module: IrModule, options: ResumeOptions): Promise<Generated> {
  const started = performance.now();
  const plain = (await module.plain()).stdout.toString();
  const timeoutMs = PATIENCE.baseMs + PATIENCE.factor * (performance.now() - started);
  const mir = (await module.run([STAGES[options.stage].stop])).stdout.toString();
  return withOptimizer(options.settings, options.optimizer ?? optimizeHere, (optimizer) =>
    resumeWith(optimizer, { module, plain, mir, timeoutMs }, options),
  );
}
