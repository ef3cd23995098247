/** Gathers the rewrites that are committed, and proves the distinct ones. */
import { createHash } from 'node:crypto';
import { printInstruction } from '../../dist/formats/mir-text/printer.js';
import type { Rewrite } from '../../dist/opt/match/rule.js';
import { simplifyBranches } from '../../dist/opt/passes/branches.js';
import { eliminateDeadCode } from '../../dist/opt/passes/dce.js';
import { convertIfs } from '../../dist/opt/passes/if-convert.js';
import { hoistInvariants } from '../../dist/opt/passes/invariants.js';
import { mergeLoads } from '../../dist/opt/passes/merge-loads.js';
import { shareComputations } from '../../dist/opt/passes/share.js';
import { threadJumps } from '../../dist/opt/passes/thread-jumps.js';
import type { Observe } from '../corpus.js';
import type { Case, Claim } from '../prove/claims.js';
import { brokenBy, bySampling, bySolver, QUICK_TESTS, type Verdict } from '../prove/prover.js';
import { formulaOf } from '../prove/smt.js';
import type { Solver } from '../prove/solver.js';
import { claimsFor, obligationsOf } from './obligations.js';
import { type Commit, recording } from './recorder.js';

/** These change where or whether code runs, which no term shows. Every other rewrite counts as arithmetic. */
const NOT_ARITHMETIC: readonly Rewrite[] = [
  threadJumps,
  convertIfs,
  simplifyBranches,
  mergeLoads,
  shareComputations,
  hoistInvariants,
  eliminateDeadCode,
].flatMap(({ rewrites }) => rewrites);

export const PROOF_STATUSES = ['proved', 'undecided', 'inexpressible', 'refuted'] as const;
export type ProofStatus = (typeof PROOF_STATUSES)[number];

export interface Finding {
  readonly rule: string;
  readonly function: string;
  readonly outcome: ProofStatus;
  /** The erased and the added instructions, and a counterexample if there is one. */
  readonly detail: string;
}

const MOST_EXACT_TRIES = 2;
/** After a rule has been too much for the solver this often, its rewrites get one quick try each. */
const MOST_DEFEATS = 2;

interface Keyed {
  readonly key: string;
  readonly claim: Claim;
}

interface Pending extends Omit<Finding, 'outcome'> {
  /** For each obligation, the claims of which one must hold. */
  readonly obligations: Keyed[][] | undefined;
}

const keyOf = ({ cases }: Claim): string =>
  createHash('sha1')
    .update(formulaOf(brokenBy(cases[0] as Case)).text)
    .digest('base64');

export class Validator {
  /** How often each rewrite that is not arithmetic was committed. */
  readonly others = new Map<string, number>();
  private readonly verdicts = new Map<string, Verdict>();
  private readonly defeats = new Map<string, number>();
  private pending: Pending[] = [];

  constructor(private readonly solver: Solver) {}

  readonly observe: Observe = (inner, analysis) => recording(inner, analysis, (commit) => this.hear(commit));

  get distinctProofs(): number {
    return [...this.verdicts.values()].filter(({ status }) => status === 'proved').length;
  }

  /** Decides the rewrites that have been observed since the last call. */
  async decide(): Promise<Finding[]> {
    const findings: Finding[] = [];
    for (const { obligations, ...rewrite } of this.pending.splice(0)) {
      const verdicts: Verdict[] = [];
      for (const claims of obligations ?? []) verdicts.push(await this.decideAny(claims, rewrite.rule));
      const wrong = verdicts.find((verdict) => verdict.status === 'wrong');
      const isProved = verdicts.every(({ status }) => status === 'proved');
      const outcome = !obligations ? 'inexpressible' : wrong ? 'refuted' : isProved ? 'proved' : 'undecided';
      findings.push({ ...rewrite, outcome, detail: wrong ? `${rewrite.detail}\n${wrong.why}` : rewrite.detail });
    }
    return findings;
  }

  /** Only the last claim knows enough for its counterexample to count. */
  private async decideAny(claims: readonly Keyed[], rule: string): Promise<Verdict> {
    const { solver, verdicts } = this;
    const hasDefeated = (this.defeats.get(rule) ?? 0) >= MOST_DEFEATS;
    let isHard = hasDefeated;
    const open: Keyed[] = [];
    for (const { key, claim } of claims) {
      const each = claim.cases[0] as Case;
      let verdict = verdicts.get(key) ?? bySampling(claim, each, QUICK_TESTS);
      if (!verdicts.has(key) && verdict.status !== 'wrong' && !(isHard && open.length > 0))
        verdict = await bySolver(claim, each, solver, true);
      verdicts.set(key, verdict);
      if (verdict.status === 'proved') return verdict;
      if (verdict.status !== 'tested only') continue;
      open.push({ key, claim });
      isHard ||= verdict.isTooHard === true;
    }
    // What the solver cannot finish does not get easier as it grows.
    for (const { key, claim } of open.slice(0, hasDefeated ? 0 : MOST_EXACT_TRIES)) {
      verdicts.set(key, await bySolver(claim, claim.cases[0] as Case, solver, false));
      if (verdicts.get(key)?.status === 'proved') return { status: 'proved' };
    }
    this.defeats.set(rule, (this.defeats.get(rule) ?? 0) + 1);
    return verdicts.get(claims.at(-1)?.key ?? '') as Verdict;
  }

  private hear(commit: Commit): void {
    const { rewrite, analysis, before, after } = commit;
    if (NOT_ARITHMETIC.includes(rewrite)) {
      this.others.set(rewrite.name, (this.others.get(rewrite.name) ?? 0) + 1);
      return;
    }
    const obligations = obligationsOf(commit)?.map((obligation) => {
      const claims: Keyed[] = [];
      for (const claim of claimsFor(obligation, commit)) {
        const key = keyOf(claim);
        if (this.verdicts.get(key)?.status === 'proved') return [{ key, claim }];
        claims.push({ key, claim });
      }
      return claims;
    });
    const lines = [
      ...[...before.changed].reverse().map((each) => `- ${printInstruction(each)}`),
      ...[...after.changed].map((each) => `+ ${printInstruction(each)}`),
    ];
    this.pending.push({ rule: rewrite.name, function: analysis.fn.name, detail: lines.join('\n'), obligations });
  }
}
