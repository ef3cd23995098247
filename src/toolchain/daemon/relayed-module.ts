/** One module in the compiler's back end, which generates its code as often as the fallback asks. */

import { createHash } from 'node:crypto';
import type { OptimizeOptions, OptimizeResult } from '../../optimizer/contract.js';
import { mayTakeLiberty, tookLiberty, without, withoutLiberties } from '../../optimizer/fewer-rules.js';
import type { LeftAlone, RebuildableModule } from '../fallback/fallback.js';
import type { Exchange, TextResult } from '../module-record.js';
import type { Optimizer } from '../optimizers.js';
import { editsBetween, placeRemarks } from './edits.js';
import type { Line } from './line.js';
import type { FunctionCode, Question, Reply } from './messages.js';
import { canSplice, spliced } from './splice.js';

export interface RelayOptions {
  readonly optimizer: Optimizer;
  /** `maxRewrites` counts for a whole module. */
  readonly optimize: OptimizeOptions;
  /** Whether the compiler wants them. */
  readonly remarks?: boolean;
  readonly keepsMir?: boolean;
  /** Another compiler's listing, which stands for the code without the optimizer. */
  readonly baseline?: string | undefined;
}

/** The optimizer's own words for having given up on a function. */
const GIVEN_UP = ['internal-error', 'verify-different'];

const digestOf = (code: string): string => createHash('sha1').update(code).digest('base64');

/** By function. */
type Answers = Map<string, { readonly digest: string; readonly reply: Reply }>;

/** A function's second result adds to its first. */
const joined = (first: OptimizeResult, { stats, diagnostics, remarks }: OptimizeResult): OptimizeResult => ({
  ...first,
  stats: { ...first.stats, passes: [...first.stats.passes, ...stats.passes.filter(({ rewrites }) => rewrites > 0)] },
  diagnostics: [...first.diagnostics, ...diagnostics.filter(({ code }) => GIVEN_UP.includes(code))],
  ...(remarks && { remarks: [...(first.remarks ?? []), ...remarks] }),
});

/** The optimizer is asked once for each function, and each later generation gets the same answer. */
export class RelayedModule implements RebuildableModule {
  /** By function. They hold no code. */
  readonly results = new Map<string, OptimizeResult>();
  readonly failures: Error[] = [];
  readonly exchanges: Exchange[] = [];
  private readonly ssaAnswers: Answers = new Map();
  private readonly allocatedAnswers: Answers = new Map();
  private readonly revised = new Map<string, OptimizeOptions>();
  private rewrites = 0;
  private isExact = false;
  /** The last trial with our code, and the functions that have been revised since. */
  private latest: { readonly leftAlone: ReadonlySet<string>; readonly listing: string } | undefined;
  private readonly stale = new Set<string>();
  readonly isInexact: boolean;

  constructor(
    private readonly line: Line,
    readonly cpu: string,
    private readonly options: RelayOptions,
  ) {
    this.isInexact = Boolean(options.baseline);
  }

  /** Serves the compiler's real code generation, up to the plugin's last question. */
  async finish(leftAlone: LeftAlone, isJudged: boolean): Promise<void> {
    if (!(await this.generate({}, leftAlone, isJudged))) throw new Error('the compiler ended while it generated code');
  }

  readonly assemble = async (leftAlone: LeftAlone): Promise<string> => {
    if (leftAlone === 'all') return this.options.baseline || this.trial(leftAlone);
    const { latest } = this;
    const moved = [...leftAlone, ...(latest?.leftAlone ?? [])].filter(
      (name) => leftAlone.has(name) !== latest?.leftAlone.has(name),
    );
    const changed = new Set([...this.stale, ...moved]);
    if (latest && changed.size === 0) return latest.listing;
    // A listing that is run or assembled must be of one piece.
    const isPartial =
      latest && !this.options.optimize.verify && !this.options.baseline && canSplice(latest.listing, changed);
    const listing = isPartial
      ? spliced(latest.listing, await this.trial(leftAlone, changed), changed)
      : await this.trial(leftAlone);
    this.latest = { leftAlone: new Set(leftAlone), listing };
    this.stale.clear();
    return listing;
  };

  private async trial(leftAlone: LeftAlone, only?: ReadonlySet<string>): Promise<string> {
    const end = await this.generate({ assemble: true, only: only && [...only] }, leftAlone, false);
    if (end && 'assembly' in end) return end.assembly;
    throw new Error(end && 'noAssembly' in end ? end.noAssembly : 'the compiler ended while it generated code');
  }

  readonly revise: NonNullable<RebuildableModule['revise']> = (rules, splitBlocks) => {
    for (const [name, disable] of rules) {
      this.stale.add(name);
      this.revised.set(name, without(disable, { ...this.options.optimize, splitBlocks }));
      for (const known of [this.results, this.ssaAnswers, this.allocatedAnswers]) known.delete(name);
    }
  };

  private optionsFor(name: string): OptimizeOptions {
    return this.revised.get(name) ?? this.options.optimize;
  }

  readonly assembleExact = async (leftAlone: LeftAlone): Promise<string | undefined> => {
    this.isExact = [...this.results.values()].some(({ stats }) => tookLiberty(stats));
    try {
      return this.isExact ? await this.trial(leftAlone) : undefined;
    } finally {
      this.isExact = false;
    }
  };

  private fail(name: string, cause: string): void {
    this.failures.push(new Error(`${name}: ${cause}`));
  }

  /** Serves one run of the back end, and returns the plugin's last word on it. */
  private async generate(start: Reply, leftAlone: LeftAlone, isJudged: boolean): Promise<Question | undefined> {
    const only = start.only && new Set(start.only);
    let name = '';
    let answers = this.ssaAnswers;
    let reply: Reply = { ...start, watchFloats: mayTakeLiberty(this.options.optimize) };
    for (;;) {
      const question = await this.line.exchange(reply);
      reply = {};
      if (question && 'function' in question) {
        name = question.function;
        const isWanted = leftAlone !== 'all' && !leftAlone.has(name) && (!only || only.has(name));
        if (isWanted && (!isJudged || this.ssaAnswers.has(name))) reply = { send: true };
      } else if (question && 'code' in question) {
        answers = question.beforeVopd ? this.allocatedAnswers : this.ssaAnswers;
        reply = await this.answer(name, question, answers);
      } else if (question && 'refused' in question) {
        answers.set(name, { digest: '', reply: {} });
        if (answers === this.ssaAnswers) this.results.delete(name);
        if (question.refused) this.fail(name, `LLVM refuses the answer: ${question.refused}`);
      } else return question;
    }
  }

  private async answer(name: string, sent: FunctionCode, answers: Answers): Promise<Reply> {
    const result = this.results.get(name);
    if (this.isExact && !sent.beforeVopd && result && tookLiberty(result.stats))
      return (await this.ask(sent, withoutLiberties(this.optionsFor(name)))).reply;
    const digest = digestOf(sent.code);
    const known = answers.get(name);
    if (known) return known.digest === digest ? { ...known.reply, isChecked: true } : {};
    // What has failed on a function once is not tried on it again.
    if (sent.beforeVopd && (!result || this.options.optimize.maxRewrites === 0)) return {};
    const reply = await this.optimize(name, sent).catch((error) => {
      this.fail(name, error.message);
      return {};
    });
    answers.set(name, { digest, reply });
    return reply;
  }

  private async ask(sent: FunctionCode, options: OptimizeOptions): Promise<{ result: TextResult; reply: Reply }> {
    const result = await this.options.optimizer({
      ...options,
      ...sent,
      // A triple may name the CPU in its place.
      target: sent.target || undefined,
      format: 'mir-text',
      emit: 'mir-text',
      resume: false,
    });
    return { result, reply: { blocks: editsBetween(sent.code, result.code) } };
  }

  private async optimize(name: string, sent: FunctionCode): Promise<Reply> {
    const optimize = this.optionsFor(name);
    const { result: given, reply } = await this.ask(sent, {
      ...optimize,
      maxRewrites: optimize.maxRewrites && Math.max(0, optimize.maxRewrites - this.rewrites),
    });
    // The text has a stand-in for a name that would need quoting.
    const named = <Item extends { function?: string | undefined }>(items: Item[]): Item[] =>
      items.map((each) => (each.function ? { ...each, function: name } : each));
    const { diagnostics, remarks, verification } = given;
    const result = {
      ...given,
      diagnostics: named(diagnostics),
      ...(remarks && { remarks: named(remarks) }),
      ...(verification && { verification: named(verification) }),
    };
    if (this.options.keepsMir) this.exchanges.push({ mir: sent.code, result });
    for (const { rewrites } of result.stats.passes) this.rewrites += rewrites;
    for (const { code, message } of result.diagnostics) if (GIVEN_UP.includes(code)) this.fail(name, message);
    const first = this.results.get(name);
    this.results.set(name, first ? joined(first, result) : { ...result, code: '' });
    return { ...reply, remarks: this.options.remarks ? placeRemarks(sent.code, result.remarks ?? []) : undefined };
  }
}
