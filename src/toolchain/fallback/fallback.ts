/** The fallback of `compile` and `cc`: the compiler's own code stays for each function in which ours is worse. */

import { measureFunctions } from '../../formats/assembly/figures.js';
import type { Verification } from '../../optimizer/contract.js';
import { type FunctionVerdict, type Judgement, judge, type Verdict } from './judge.js';
import { lossOf } from './losses.js';
import { type PassFindings, Retries } from './retries.js';
import { isRelieved } from './splitting.js';

export type LeftAlone = ReadonlySet<string> | 'all';

type Revisions = ReadonlyMap<string, readonly string[]>;

/** What the optimizer said of one function. */
export interface Findings {
  readonly stats: { readonly passes: readonly PassFindings[] };
  readonly verification?: readonly Verification[] | undefined;
}

/** A module whose code can be generated again and again, with the optimizer's answers for some of its functions. */
export interface RebuildableModule {
  readonly cpu: string;
  readonly results: ReadonlyMap<string, Findings>;
  readonly failures: readonly Error[];
  /** Whether even a function that is left alone may come out other than the compiler makes it. */
  readonly isInexact?: boolean;
  readonly assemble: (leftAlone: LeftAlone) => Promise<string>;
  /** The same without the rules that take a float liberty. Undefined if none has fired. */
  readonly assembleExact?: (leftAlone: LeftAlone) => Promise<string | undefined>;
  /** From now on, these functions are optimized without these rules and passes, and perhaps with `splitBlocks`. */
  readonly revise?: (rules: Revisions, splitBlocks?: boolean) => void | Promise<void>;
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

type Judge = (ours: string) => Judgement;

/** Tries each starved kernel with its long blocks split, and keeps that where it beats our code so far. */
async function withSplitBlocks(whole: Judgement, leftOut: Revisions, judgeOurs: Judge, unit: RebuildableModule) {
  const judgeRevised = async (functions: readonly FunctionVerdict[], isSplit: boolean): Promise<Judgement> => {
    await unit.revise?.(new Map(functions.map(({ name }) => [name, leftOut.get(name) ?? []])), isSplit);
    return judgeOurs(await unit.assemble(new Set()));
  };
  const starved = whole.functions.filter(({ isStarved }) => isStarved);
  if (starved.length === 0 || !unit.revise) return whole;
  const split = await judgeRevised(starved, true);
  const figures = new Map(split.functions.map(({ name, after }) => [name, after]));
  const unrelieved = starved.filter(({ name, after }) => !isRelieved(after, figures.get(name) ?? after));
  return unrelieved.length > 0 ? judgeRevised(unrelieved, false) : split;
}

/** Judges our code, once each function that is worse has had its further tries. */
async function judgeWithRetries(judgeOurs: Judge, unit: RebuildableModule, fallback: boolean): Promise<Judgement> {
  const tried = new Map<string, { readonly retries: Retries; readonly reason: string }>();
  const revised = new Map<string, readonly string[]>();
  for (;;) {
    const judgement = judgeOurs(await unit.assemble(new Set()));
    const revisions = new Map<string, readonly string[]>();
    for (const { name, before, after } of judgement.functions) {
      const loss = lossOf(before, after);
      if (!loss) continue;
      const passes = unit.results.get(name)?.stats.passes ?? [];
      if (!tried.has(name)) tried.set(name, { retries: new Retries(passes, fallback), reason: loss.reason });
      const leftOut = tried.get(name)?.retries.next(loss.symptom, passes);
      if (leftOut) revisions.set(name, leftOut);
    }
    if (revisions.size === 0 || !unit.revise) {
      const last = await withSplitBlocks(judgement, revised, judgeOurs, unit);
      return fallback ? { ...last, functions: last.functions.map(withFirstLoss) } : last;
    }
    for (const [name, leftOut] of revisions) revised.set(name, leftOut);
    await unit.revise(revisions);
  }

  /** Where no try has gained, the first tells the user the most. */
  function withFirstLoss(each: FunctionVerdict): FunctionVerdict {
    const reason = each.outcome === 'optimized' || each.isUnsafe ? undefined : tried.get(each.name)?.reason;
    return reason ? { ...each, outcome: 'worse', reason } : each;
  }
}

/** Leaves more and more functions alone, until none is worse. */
async function settle(judgeOurs: Judge, unit: RebuildableModule): Promise<Settled> {
  const losses = new Map<string, FunctionVerdict>();
  const leftAlone = new Set<string>();
  for (;;) {
    const judgement =
      leftAlone.size > 0 ? judgeOurs(await unit.assemble(leftAlone)) : await judgeWithRetries(judgeOurs, unit, true);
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

/** Without the fallback, only a function that the hardware might get wrong is left alone. */
async function settleUnsafe(judgeOurs: Judge, unit: RebuildableModule): Promise<Settled> {
  const leftAlone = new Set<string>();
  for (
    let judgement = await judgeWithRetries(judgeOurs, unit, false);
    ;
    judgement = judgeOurs(await unit.assemble(leftAlone))
  ) {
    const unsafe = judgement.functions.filter(({ isUnsafe }) => isUnsafe);
    if (unsafe.length === 0) return { ...judgement, leftAlone };
    const stuck = unsafe.find(({ name }) => leftAlone.has(name));
    if (stuck) return failure(`${stuck.name}: ${stuck.reason}`);
    for (const { name } of unsafe) leftAlone.add(name);
  }
}

export function sumOfRules(counts: readonly Readonly<Record<string, number>>[]): Record<string, number> {
  const sum: Record<string, number> = {};
  for (const [rule, fired] of counts.flatMap((each) => Object.entries(each))) sum[rule] = (sum[rule] ?? 0) + fired;
  return sum;
}

/** The result when the module keeps the compiler's code as a whole. */
export function keptPlain(
  cpu: string,
  plain: string,
  { outcome, reason, functions }: Judgement,
  measured = measureFunctions(plain),
): Judged {
  const losses = new Map(functions.filter((each) => each.outcome === 'worse').map((each) => [each.name, each.reason]));
  const kept = measured.map(({ name, isKernel, figures }): KeptFunction => {
    const loss = losses.get(name);
    return {
      name,
      isKernel,
      outcome: loss ? 'worse' : 'unchanged',
      reason: loss,
      before: figures,
      after: figures,
      rules: {},
    };
  });
  return { outcome, reason, cpu, plainListing: plain, functions: kept, faults: [], kept: { isOurs: false } };
}

export interface Policy {
  /** Without it, our code is kept whenever it is usable. */
  readonly fallback?: boolean | undefined;
  /** Run the final code, and keep the compiler's for the whole module if ours computes something else. */
  readonly verify?: boolean | undefined;
  /** Whoever bisects wants the first try. */
  readonly maxRewrites?: number | undefined;
}

/** The unit, but it generates the same code only once in a row. */
function remembering(unit: RebuildableModule): RebuildableModule {
  let last: { size: number; listing: Promise<string> } | undefined;
  const assemble = (leftAlone: LeftAlone): Promise<string> => {
    if (leftAlone === 'all') return unit.assemble('all');
    // The set of functions that are left alone only grows.
    if (last?.size !== leftAlone.size) last = { size: leftAlone.size, listing: unit.assemble(leftAlone) };
    return last.listing;
  };
  const revise: RebuildableModule['revise'] = (...revision) => {
    last = undefined;
    return unit.revise?.(...revision);
  };
  return { ...unit, assemble, ...(unit.revise && { revise }) };
}

/** Rejects only if the compiler alone makes no code. */
export async function judgeUnit(
  given: RebuildableModule,
  { fallback = true, verify, maxRewrites }: Policy = {},
): Promise<{ leftAlone: LeftAlone; compiled: Judged }> {
  const { revise: _, ...firstTryOnly } = given;
  const unit = remembering(maxRewrites === undefined ? given : firstTryOnly);
  const plain = await unit.assemble('all');
  const measured = measureFunctions(plain);
  const judgeOurs: Judge = (ours) => judge(plain, ours, measured);
  const settled: Settled = await (fallback ? settle(judgeOurs, unit) : settleUnsafe(judgeOurs, unit)).catch(failure);
  const faults = unit.failures.map(({ message }) => message);
  const [fault] = faults;
  const judged = fault && (settled.outcome !== 'optimized' || !fallback) ? failure(fault) : settled;
  const isUsable = judged.outcome !== 'failed' && judged.outcome !== 'interface-changed';
  const isBetter = fallback ? judged.outcome === 'optimized' : isUsable;
  const { leftAlone = new Set<string>() } = settled;
  const checks =
    verify && isUsable
      ? (await import('./final-check.js')).checkFinalCode(
          plain,
          isBetter ? await unit.assemble(leftAlone) : plain,
          isBetter ? await unit.assembleExact?.(leftAlone) : undefined,
        )
      : undefined;
  const [wrong] = [...(checks ?? [])].filter(([, { verdict }]) => verdict === 'different');
  const verdict = wrong ? failure(`the final code of ${wrong[0]} gives different results: ${wrong[1].reason}`) : judged;
  const isOurs = isBetter && !wrong;
  const { outcome, reason } = verdict;
  const whole = isOurs ? verdict : keptPlain(unit.cpu, plain, verdict, measured);
  const functions = whole.functions.map((each): KeptFunction => {
    const { stats, verification: [ofMir] = [] } = unit.results.get(each.name) ?? {};
    const passes = isOurs && !leftAlone.has(each.name) ? (stats?.passes ?? []) : [];
    const ofFinal = checks?.get(each.name);
    const checked = ofMir?.verdict === 'different' || !isBetter ? ofMir : (ofFinal ?? ofMir);
    return {
      ...each,
      before: { ...each.before, ...ofFinal?.before },
      after: { ...each.after, ...ofFinal?.[isOurs ? 'after' : 'before'] },
      rules: sumOfRules(passes.map(({ rules }) => rules)),
      verification: checked && { verdict: checked.verdict, reason: checked.reason },
    };
  });
  const kept = isOurs || fallback || wrong ? { isOurs } : undefined;
  return {
    leftAlone: isOurs ? leftAlone : 'all',
    compiled: { outcome, reason, cpu: unit.cpu, plainListing: plain, functions, faults, kept },
  };
}
