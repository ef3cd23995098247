/** One module through llc alone and through llc, the optimizer and llc again; the better code is kept. */
import type { OptimizeOptions, OptimizeRequest, OptimizeResult } from '../optimizer/contract.js';
import { type Figures, figuresOfModule, measureFunctions } from './assembly.js';
import { putCalleesFirst } from './call-order.js';
import { markDynamicLds } from './dynamic-lds.js';
import type { Llc } from './find-llc.js';
import { judge, OUTCOMES, type Verdict } from './judge.js';
import { type PreparedInput, prepareInput } from './llc-flags.js';
import { CompileError, type Output, runProgram, UNKNOWN_CPU } from './program.js';
import { type ResumeChoice, resumePoints, STAGES, type StageName } from './stages.js';

export type Optimizer = (request: OptimizeRequest) => OptimizeResult | Promise<OptimizeResult>;

export interface CompileOptions {
  readonly llc: Llc;
  readonly llcFlags: readonly string[];
  readonly stage: StageName;
  readonly resume: ResumeChoice;
  readonly filetype: 'asm' | 'obj';
  /** Whether plain llc's code is kept unless ours is better. Without it, ours is kept whenever it is usable. */
  readonly fallback: boolean;
  readonly optimizer: Optimizer;
  readonly optimize: OptimizeOptions;
}

export interface Code {
  readonly assembly: string;
  readonly figures: Figures;
}

/** What went to the optimizer and what came back, as far as the round trip got. */
interface Exchange {
  stoppedMir?: string;
  result?: Extract<OptimizeResult, { format: 'mir-text' }>;
}

type Phase = 'plain' | 'stopAndResume' | 'optimizer';

export interface Compiled extends Verdict, Exchange {
  readonly cpu: string;
  readonly plain: Code;
  /** Missing only when the round trip gave nothing usable and there is no fallback. */
  readonly kept?: Code & { readonly isOurs: boolean; readonly output: Uint8Array };
  /** What plain llc printed to standard error. */
  readonly warnings: string;
  readonly timesMs: Readonly<Record<Phase, number>>;
}

/** A module that llc alone cannot compile. */
export interface Refused {
  readonly outcome: 'error';
  readonly reason: string;
}

interface Candidate extends Verdict {
  readonly code?: Code;
  /** Compiles the same code again, as an object file. */
  readonly toObject?: () => Promise<Output>;
}

/** A run of llc on MIR gets this long, plus this many times what plain llc took, before it counts as hung. */
const PATIENCE = { baseMs: 60_000, factor: 20 };

function codeOf({ stdout }: Output): Code {
  const assembly = stdout.toString();
  return { assembly, figures: figuresOfModule(measureFunctions(assembly)) };
}

const failure = (error: unknown): Verdict => ({
  outcome: 'failed',
  reason: error instanceof Error ? error.message : String(error),
});

const bestFirst = (a: Candidate, b: Candidate): number =>
  OUTCOMES.indexOf(a.outcome) - OUTCOMES.indexOf(b.outcome) ||
  (a.code?.figures.instructions ?? 0) - (b.code?.figures.instructions ?? 0) ||
  (a.code?.figures.bytes ?? 0) - (b.code?.figures.bytes ?? 0);

class Compilation {
  private readonly exchange: Exchange = {};
  private readonly timesMs = { plain: 0, stopAndResume: 0, optimizer: 0 };
  private timeoutMs: number | undefined;

  constructor(
    private readonly module: PreparedInput,
    private readonly options: CompileOptions,
  ) {}

  async run(): Promise<Compiled> {
    const { cpu, input } = this.module;
    const direct = await this.timed('plain', () => this.llc(input));
    this.timeoutMs = PATIENCE.baseMs + PATIENCE.factor * this.timesMs.plain;
    const unknownCpu = UNKNOWN_CPU.exec(direct.stderr)?.[0];
    if (unknownCpu) throw new CompileError(`llc ${this.options.llc.version}: ${unknownCpu}`);
    const plain = codeOf(direct);
    const ours: Candidate = await this.roundTrip(plain).catch(failure);
    const isUsable = ours.outcome !== 'interface-changed' && ours.outcome !== 'failed';
    const isOurs = this.options.fallback ? ours.outcome === 'optimized' : isUsable;
    const compiled = {
      outcome: ours.outcome,
      reason: ours.reason,
      cpu,
      plain,
      warnings: direct.stderr,
      timesMs: this.timesMs,
      ...this.exchange,
    };
    if (!isOurs && !this.options.fallback) return compiled;

    const keep = async (code: Code, toObject: () => Promise<Output>, isOurs: boolean) => {
      const output = this.options.filetype === 'obj' ? (await toObject()).stdout : Buffer.from(code.assembly);
      return { ...compiled, kept: { ...code, isOurs, output } };
    };
    const keepPlain = () => keep(plain, () => this.llc(input, '-filetype=obj'), false);
    if (!isOurs || !ours.code || !ours.toObject) return keepPlain();
    // The object writer refuses some code that the assembly printer lets through.
    return keep(ours.code, ours.toObject, true).catch(async (error) => ({
      ...(this.options.fallback ? await keepPlain() : compiled),
      ...failure(error),
    }));
  }

  private async timed<Result>(phase: Phase, work: () => Result | Promise<Result>): Promise<Result> {
    const started = performance.now();
    const result = await work();
    this.timesMs[phase] += performance.now() - started;
    return result;
  }

  private llc(input: Uint8Array | string, ...flags: string[]): Promise<Output> {
    const { llc, stage } = this.options;
    const all = [...STAGES[stage].flags, ...this.module.flags, ...flags, '-o', '-'];
    return runProgram(llc.program, all, { input, timeoutMs: this.timeoutMs });
  }

  private async roundTrip(plain: Code): Promise<Candidate> {
    const { stage, resume, optimizer, optimize, fallback } = this.options;
    const { input, cpu, features } = this.module;
    const stopped = await this.timed('stopAndResume', () => this.llc(input, STAGES[stage].stop));
    const code = markDynamicLds(putCalleesFirst(stopped.stdout.toString()), plain.assembly);
    this.exchange.stoppedMir = code;
    const request = { ...optimize, target: cpu, features, format: 'mir-text', emit: 'mir-text', code } as const;
    const result = await this.timed('optimizer', () => optimizer(request));
    if (result.format !== 'mir-text') throw new CompileError('the optimizer did not answer with MIR text');
    this.exchange.result = result;
    if (fallback && result.stats.passes.every(({ rewrites }) => rewrites === 0))
      return { outcome: 'unchanged', reason: 'no rule applied' };
    const candidates: Candidate[] = [];
    for (const point of resumePoints(STAGES[stage], resume))
      candidates.push(await this.resume(result.code, point, plain).catch(failure));
    return candidates.sort(bestFirst)[0] as Candidate;
  }

  private async resume(mir: string, point: string, plain: Code): Promise<Candidate> {
    const code = codeOf(
      await this.timed('stopAndResume', () => this.llc(mir, '-x=mir', point, '-verify-machineinstrs')),
    );
    const toObject = () => this.llc(mir, '-x=mir', point, '-filetype=obj');
    return { ...judge(plain.assembly, code.assembly), code, toObject };
  }
}

/** Throws a `CompileError` or an `InputError` only where llc alone cannot compile the IR or bitcode in `bytes`. */
export async function compileModule(bytes: Buffer, options: CompileOptions): Promise<Compiled> {
  const { llc, llcFlags, optimize } = options;
  const module = await prepareInput(llc, bytes, { target: optimize.target, features: optimize.features, llcFlags });
  return new Compilation(module, options).run();
}
