/** The way for an llc that cannot load the plugin: stop it, optimize its MIR, and resume it. */

import { splitDocuments } from '../../formats/mir-text/documents.js';
import { Header } from '../../formats/mir-text/header.js';
import { Source } from '../../formats/source.js';
import type { OptimizeResult, Verification } from '../../optimizer/contract.js';
import { tookLiberty, without, withoutLiberties } from '../../optimizer/fewer-rules.js';
import { type Findings, judgeUnit, type LeftAlone, type RebuildableModule } from '../fallback/fallback.js';
import type { Output } from '../llvm/program.js';
import { STAGES } from '../llvm/stages.js';
import type { Attempt, Compilation } from './compilation.js';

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

export async function stopAndResume(compilation: Compilation): Promise<Attempt> {
  const { stage, fallback, filetype, optimize } = compilation.options;
  const { cpu, features } = compilation.module;
  const plain = (await compilation.plain()).stdout.toString();
  const code = (await compilation.llc([STAGES[stage].stop])).stdout.toString();
  const request = { target: cpu, features, format: 'mir-text', emit: 'mir-text', code } as const;
  const fullRequest = { ...optimize, ...request, remarks: true };
  const optimized = await compilation.optimize(fullRequest);

  let repaired: string | undefined;
  async function mirOf(answer: string, leftAlone: ReadonlySet<string>): Promise<string> {
    if (leftAlone.size === 0) return answer;
    repaired ??= (await compilation.ask({ ...request, passes: [] })).code;
    return withFunctionsOf(answer, repaired, leftAlone);
  }

  const run = async (mir: string, leftAlone: ReadonlySet<string>, ...flags: string[]): Promise<Output> =>
    compilation.llc(['-x=mir', STAGES[stage].resume, ...flags], {
      input: await mirOf(mir, leftAlone),
      timeoutMs: compilation.patienceMs,
    });
  const results = findingsByFunction(optimized);
  let answer = optimized.code;
  let listing: Output | undefined;
  // One request serves all, so each does without the others' rules too.
  const revise: RebuildableModule['revise'] = async (rules) => {
    const revised = await compilation.ask(without([...new Set([...rules.values()].flat())], fullRequest));
    const findings = findingsByFunction(revised);
    answer = withFunctionsOf(answer, revised.code, new Set(rules.keys()));
    for (const name of rules.keys()) results.set(name, findings.get(name) ?? { stats: { passes: [] } });
  };
  const assemble = async (leftAlone: LeftAlone): Promise<string> => {
    if (leftAlone === 'all' || (fallback && results.size === 0)) return plain;
    listing = await run(answer, leftAlone);
    return listing.stdout.toString();
  };
  const assembleExact = async (leftAlone: LeftAlone): Promise<string | undefined> => {
    if (leftAlone === 'all' || !tookLiberty(optimized.stats)) return undefined;
    const exact = await compilation.ask(withoutLiberties(fullRequest));
    return (await run(exact.code, leftAlone)).stdout.toString();
  };
  const { leftAlone, compiled } = await judgeUnit(
    { cpu, results, failures: [], isInexact: true, assemble, revise, assembleExact },
    { ...optimize, fallback },
  );
  if (leftAlone === 'all') return { compiled };
  return {
    compiled,
    output: async () => (filetype === 'asm' && listing) || run(answer, leftAlone, '-filetype=obj'),
  };
}
