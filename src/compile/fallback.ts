/** The fallback of `compile` and `cc`: the compiler's own code stays for each function in which ours is worse. */
import type { Verification } from '../optimizer/contract.js';
import { measureFunctions } from './assembly.js';
import { type FunctionVerdict, type Judgement, judge, type Verdict } from './judge.js';

export type LeftAlone = ReadonlySet<string> | 'all';

/** What the optimizer said of one function. */
export interface Findings {
  readonly stats: { readonly passes: readonly { readonly rules: Readonly<Record<string, number>> }[] };
  readonly verification?: readonly Verification[] | undefined;
}

/** A module whose code can be generated again and again, with the optimizer's answers for some of its functions. */
export interface Unit {
  readonly cpu: string;
  readonly results: ReadonlyMap<string, Findings>;
  readonly failures: readonly Error[];
  /** Whether even a function that is left alone may come out other than the compiler makes it. */
  readonly isInexact?: boolean;
  readonly assemble: (leftAlone: LeftAlone) => Promise<string>;
}

/** `after` measures the code that is kept, and `rules` counts the rewrites in it. */
export interface KeptFunction extends FunctionVerdict {
  readonly rules: Readonly<Record<string, number>>;
  readonly verification?: Pick<Verification, 'verdict' | 'reason'> | undefined;
}

export interface Judged extends Verdict {
  readonly cpu: string;
  readonly plainListing: string;
  readonly functions: readonly KeptFunction[];
  /** Why functions were not optimized, in a module whose others may have been. */
  readonly faults: readonly string[];
  /** Missing only when we have no usable code and there is no fallback. */
  readonly kept?: { readonly isOurs: boolean } | undefined;
}

interface Settled extends Judgement {
  readonly leftAlone?: ReadonlySet<string>;
}

export const failure = (error: unknown): Judgement => ({
  outcome: 'failed',
  reason: error instanceof Error ? error.message : String(error),
  functions: [],
});

/** Leaves more and more functions alone, until none is worse. */
async function settle(plain: string, unit: Unit): Promise<Settled> {
  const losses = new Map<string, FunctionVerdict>();
  const leftAlone = new Set<string>();
  for (;;) {
    const judgement = judge(plain, await unit.assemble(leftAlone));
    const worse = judgement.functions.filter(({ outcome }) => outcome === 'worse');
    const isStuck = worse.some(({ name }) => leftAlone.has(name));
    for (const each of worse) if (!losses.has(each.name)) losses.set(each.name, each);
    const functions = judgement.functions.map((each) => ({ ...(losses.get(each.name) ?? each), after: each.after }));
    const hasGain = functions.some(({ outcome }) => outcome === 'optimized');
    const [firstLoss] = losses.values();
    if (!firstLoss || functions.length === 0) return { ...judgement, leftAlone };
    const lost: Settled = { outcome: 'worse', reason: `${firstLoss.name}: ${firstLoss.reason}`, functions };
    if (!hasGain) return lost;
    if (worse.length === 0) return { outcome: 'optimized', functions, leftAlone };

    // A caller that is still worse when left alone suffers from the registers that its callees now use.
    const suspects = [...worse, ...(isStuck ? functions.filter(({ isKernel }) => !isKernel) : [])];
    if (suspects.every(({ name }) => leftAlone.has(name))) return lost;
    for (const { name } of suspects) leftAlone.add(name);
    // Kernels do not depend on each other, so the result is known without another run.
    if (!unit.isInexact && functions.every(({ isKernel }) => isKernel)) {
      const kept = functions.map((each) => (leftAlone.has(each.name) ? { ...each, after: each.before } : each));
      return { outcome: 'optimized', functions: kept, leftAlone };
    }
  }
}

export function sumOfRules(counts: readonly Readonly<Record<string, number>>[]): Record<string, number> {
  const sum: Record<string, number> = {};
  for (const [rule, fired] of counts.flatMap((each) => Object.entries(each))) sum[rule] = (sum[rule] ?? 0) + fired;
  return sum;
}

/** The result when the module keeps the compiler's code as a whole. */
export function keptPlain(cpu: string, plain: string, { outcome, reason, functions }: Judgement): Judged {
  const losses = new Map(functions.filter((each) => each.outcome === 'worse').map((each) => [each.name, each.reason]));
  const kept = measureFunctions(plain).map(({ figures, ...named }): KeptFunction => {
    const loss = losses.get(named.name);
    return {
      ...named,
      outcome: loss ? 'worse' : 'unchanged',
      reason: loss,
      before: figures,
      after: figures,
      rules: {},
    };
  });
  return { outcome, reason, cpu, plainListing: plain, functions: kept, faults: [], kept: { isOurs: false } };
}

/** Without `fallback`, our code is kept whenever it is usable. Rejects only if the compiler alone makes no code. */
export async function judgeUnit(unit: Unit, fallback = true): Promise<{ leftAlone: LeftAlone; compiled: Judged }> {
  const plain = await unit.assemble('all');
  const takeAll = async (): Promise<Settled> => judge(plain, await unit.assemble(new Set()));
  const settled: Settled = await (fallback ? settle(plain, unit) : takeAll()).catch(failure);
  const faults = unit.failures.map(({ message }) => message);
  const [fault] = faults;
  const verdict = fault && (settled.outcome !== 'optimized' || !fallback) ? failure(fault) : settled;
  const isUsable = verdict.outcome !== 'failed' && verdict.outcome !== 'interface-changed';
  const isOurs = fallback ? verdict.outcome === 'optimized' : isUsable;
  const { leftAlone = new Set<string>() } = settled;
  const { outcome, reason } = verdict;
  const whole = isOurs ? verdict : keptPlain(unit.cpu, plain, verdict);
  const functions = whole.functions.map((each): KeptFunction => {
    const { stats, verification: [checked] = [] } = unit.results.get(each.name) ?? {};
    const passes = isOurs && !leftAlone.has(each.name) ? (stats?.passes ?? []) : [];
    const verification = checked && { verdict: checked.verdict, reason: checked.reason };
    return { ...each, rules: sumOfRules(passes.map(({ rules }) => rules)), verification };
  });
  const kept = isOurs || fallback ? { isOurs } : undefined;
  return {
    leftAlone: isOurs ? leftAlone : 'all',
    compiled: { outcome, reason, cpu: unit.cpu, plainListing: plain, functions, faults, kept },
  };
}
