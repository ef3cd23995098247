/** The plugin's other half. It asks the optimizer once for each function, and decides which answers the compiler gets. */

import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable, Writable } from 'node:stream';
import type { OptimizeOptions, OptimizeRequest, OptimizeResult } from '../../optimizer/contract.js';
import { mayTakeLiberty, tookLiberty, without, withoutLiberties } from '../../optimizer/fewer-rules.js';
import { editsBetween, placeRemarks } from './edits.js';
import type { Complaint, FunctionCode, Question, Reply } from './messages.js';
import { socketFolder } from './sockets.js';

export type LeftAlone = ReadonlySet<string> | 'all';

/** One module on its way through the compiler's back end. */
export interface RelayedModule {
  /** Its source file, as the compiler was given it. */
  readonly name: string;
  readonly cpu: string;
  /** By function. They hold no code. */
  readonly results: ReadonlyMap<string, OptimizeResult>;
  readonly failures: readonly Error[];
  /** The compiler died while it held code of the optimizer's. */
  readonly isInterrupted: boolean;
  /** Has the compiler generate a listing, without keeping it. Only while `decide` runs, and one at a time. */
  readonly assemble: (leftAlone: LeftAlone) => Promise<string>;
  /** The same without the rules that take a float liberty. Undefined if none has fired. */
  readonly assembleExact: (leftAlone: LeftAlone) => Promise<string | undefined>;
  /** From now on, these functions are optimized without these rules. */
  readonly revise: (rules: ReadonlyMap<string, readonly string[]>) => void;
}

export interface RelayOptions {
  readonly optimizer: (request: OptimizeRequest) => OptimizeResult | Promise<OptimizeResult>;
  /** `maxRewrites` counts for a whole module. */
  readonly optimize: OptimizeOptions;
  /** Runs before the real code generation. Without it, every answer is taken. */
  readonly decide?: ((unit: RelayedModule) => Promise<LeftAlone>) | undefined;
  /** A function stays as it was, for this reason. */
  readonly onFailure?: (error: Error, functionName: string) => Complaint | undefined;
}

/** The optimizer's own words for having given up on a function. */
const GIVEN_UP = ['internal-error', 'verify-different'];

const digestOf = (code: string): string => createHash('sha1').update(code).digest('base64');
const asError = (thrown: unknown): Error => (thrown instanceof Error ? thrown : new Error(String(thrown)));

/** By function. */
type Answers = Map<string, { readonly digest: string; readonly reply: Reply }>;

/** A function's second result adds to its first. */
const joined = (first: OptimizeResult, { stats, diagnostics, remarks }: OptimizeResult): OptimizeResult => ({
  ...first,
  stats: { ...first.stats, passes: [...first.stats.passes, ...stats.passes.filter(({ rewrites }) => rewrites > 0)] },
  diagnostics: [...first.diagnostics, ...diagnostics.filter(({ code }) => GIVEN_UP.includes(code))],
  ...(remarks && { remarks: [...(first.remarks ?? []), ...remarks] }),
});

class Conversation implements RelayedModule {
  name = '';
  cpu = '';
  readonly results = new Map<string, OptimizeResult>();
  readonly failures: Error[] = [];
  isInterrupted = false;
  private readonly ssaAnswers: Answers = new Map();
  private readonly allocatedAnswers: Answers = new Map();
  private readonly revised = new Map<string, OptimizeOptions>();
  private readonly lines: AsyncIterator<string>;
  private complaint: Complaint = {};
  private wantsRemarks = false;
  private rewrites = 0;
  private isExact = false;

  constructor(
    input: Readable,
    private readonly output: Writable,
    private readonly options: RelayOptions,
  ) {
    // A compiler that dies ends the conversation, and tells of that itself.
    output.on('error', () => {});
    this.lines = createInterface({ input })[Symbol.asyncIterator]();
  }

  async run(): Promise<void> {
    const opening = await this.next();
    if (!opening || !('module' in opening)) return;
    [this.name, this.cpu, this.wantsRemarks] = [opening.module, opening.cpu, opening.remarks];
    const leftAlone = await this.options.decide?.(this).catch((error) => {
      this.fail(error, '');
      return 'all' as const;
    });
    if (await this.generate({}, leftAlone ?? new Set(), Boolean(leftAlone))) this.say({});
  }

  readonly assemble = async (leftAlone: LeftAlone): Promise<string> => {
    const end = await this.generate({ assemble: true }, leftAlone, false);
    if (end && 'assembly' in end) return end.assembly;
    throw new Error(end && 'noAssembly' in end ? end.noAssembly : 'the compiler ended while it generated code');
  };

  readonly revise: RelayedModule['revise'] = (rules) => {
    for (const [name, disable] of rules) {
      this.revised.set(name, without(disable, this.options.optimize));
      for (const known of [this.results, this.ssaAnswers, this.allocatedAnswers]) known.delete(name);
    }
  };

  private optionsFor(name: string): OptimizeOptions {
    return this.revised.get(name) ?? this.options.optimize;
  }

  readonly assembleExact = async (leftAlone: LeftAlone): Promise<string | undefined> => {
    this.isExact = [...this.results.values()].some(({ stats }) => tookLiberty(stats));
    try {
      return this.isExact ? await this.assemble(leftAlone) : undefined;
    } finally {
      this.isExact = false;
    }
  };

  private async next(): Promise<Question | undefined> {
    const { value } = await this.lines.next().catch(() => ({ value: undefined }));
    return value && JSON.parse(value);
  }

  private say(reply: Reply): void {
    this.output.write(`${JSON.stringify({ ...reply, ...this.complaint })}\n`);
    this.complaint = {};
  }

  private fail(thrown: unknown, functionName: string): void {
    const error = asError(thrown);
    this.failures.push(error);
    const { warning, error: fatal } = this.options.onFailure?.(error, functionName) ?? {};
    this.complaint = { warning: this.complaint.warning ?? warning, error: this.complaint.error ?? fatal };
  }

  /** Serves one run of the back end, and returns the plugin's last word on it. */
  private async generate(start: Reply, leftAlone: LeftAlone, isJudged: boolean): Promise<Question | undefined> {
    let name = '';
    let answers = this.ssaAnswers;
    let hasEdited = false;
    for (this.say({ ...start, watchFloats: mayTakeLiberty(this.options.optimize) }); ; ) {
      const question = await this.next();
      if (question && 'function' in question) {
        name = question.function;
        const isWanted = leftAlone !== 'all' && !leftAlone.has(name) && (!isJudged || this.ssaAnswers.has(name));
        this.say(isWanted ? { send: true } : {});
      } else if (question && 'code' in question) {
        answers = question.beforeVopd ? this.allocatedAnswers : this.ssaAnswers;
        const reply = await this.answer(name, question, answers);
        hasEdited ||= Boolean(reply.blocks);
        this.say(reply);
      } else if (question && 'refused' in question) {
        answers.set(name, { digest: '', reply: {} });
        if (answers === this.ssaAnswers) this.results.delete(name);
        this.fail(new Error(`LLVM refuses the answer: ${question.refused}`), name);
        this.say({});
      } else {
        this.isInterrupted ||= hasEdited && !question;
        return question;
      }
    }
  }

  private async answer(name: string, sent: FunctionCode, answers: Answers): Promise<Reply> {
    const result = this.results.get(name);
    if (this.isExact && !sent.beforeVopd && result && tookLiberty(result.stats))
      return (await this.ask(sent, withoutLiberties(this.optionsFor(name)))).reply;
    const digest = digestOf(sent.code);
    const known = answers.get(name);
    if (known) return known.digest === digest ? known.reply : {};
    // What has failed on a function once is not tried on it again.
    if (sent.beforeVopd && (!result || this.options.optimize.maxRewrites === 0)) return {};
    const reply = await this.optimize(name, sent).catch((error) => {
      this.fail(error, name);
      return {};
    });
    answers.set(name, { digest, reply });
    return reply;
  }

  private async ask(sent: FunctionCode, options: OptimizeOptions): Promise<{ result: OptimizeResult; reply: Reply }> {
    const result = await this.options.optimizer({
      ...options,
      ...sent,
      format: 'mir-text',
      emit: 'mir-text',
      resume: false,
    });
    if (typeof result.code !== 'string' || !Array.isArray(result.stats.passes) || !Array.isArray(result.diagnostics))
      throw new Error('the answer is not the MIR text that was asked for');
    return { result, reply: { blocks: editsBetween(sent.code, result.code) } };
  }

  private async optimize(name: string, sent: FunctionCode): Promise<Reply> {
    const optimize = this.optionsFor(name);
    const { result, reply } = await this.ask(sent, {
      ...optimize,
      remarks: optimize.remarks || this.wantsRemarks,
      maxRewrites: optimize.maxRewrites && Math.max(0, optimize.maxRewrites - this.rewrites),
    });
    for (const { rewrites } of result.stats.passes) this.rewrites += rewrites;
    for (const { code, message } of result.diagnostics)
      if (GIVEN_UP.includes(code)) this.fail(new Error(message), name);
    // The text has a stand-in for a name that would need quoting.
    for (const each of [result.diagnostics, result.remarks ?? [], result.verification ?? []].flat())
      each.function &&= name;
    const first = this.results.get(name);
    this.results.set(name, first ? joined(first, result) : { ...result, format: 'mir-text', code: '' });
    return { ...reply, remarks: this.wantsRemarks ? placeRemarks(sent.code, result.remarks ?? []) : undefined };
  }
}

/** Serves the plugin that started this process. */
export const relayBetween = (input: Readable, output: Writable, options: RelayOptions): Promise<void> =>
  new Conversation(input, output, options).run();

export interface Relay {
  /** For the compiler. */
  readonly env: Readonly<Record<string, string>>;
  readonly units: readonly RelayedModule[];
  /** Once the compiler has ended. */
  close(): Promise<void>;
}

/** Serves the plugin in each compiler that is run with the relay's environment. */
export async function listenForPlugin(options: RelayOptions): Promise<Relay> {
  const folder = await mkdtemp(join(socketFolder(), 'gcnopt-relay-'));
  const env = { GCNOPT_RELAY: join(folder, 'socket') };
  const units: RelayedModule[] = [];
  const conversations: Promise<unknown>[] = [];
  const server = createServer((socket) => {
    const conversation = new Conversation(socket, socket, options);
    units.push(conversation);
    // Only a line that was cut off by the compiler's death is not JSON.
    conversations.push(
      conversation
        .run()
        .catch(() => {})
        .finally(() => socket.end()),
    );
  });
  await once(server.listen(env.GCNOPT_RELAY), 'listening');
  async function close(): Promise<void> {
    server.close();
    await Promise.all(conversations);
    await rm(folder, { recursive: true, force: true });
  }
  return { env, units, close };
}
