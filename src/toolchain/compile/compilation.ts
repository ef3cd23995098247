/** One module's runs of llc and its exchanges with the optimizer, whichever way leads from one to the other. */
import type { OptimizeOptions, OptimizeRequest, OptimizeResult } from '../../optimizer/contract.js';
import type { Judged } from '../fallback/fallback.js';
import type { Llc } from '../llvm/find-llc.js';
import type { PreparedInput } from '../llvm/llc-flags.js';
import { CompileError, type Output, type ProgramOptions, runProgram, UNKNOWN_CPU } from '../llvm/program.js';
import { STAGES, type StageName } from '../llvm/stages.js';

export type Optimizer = (request: OptimizeRequest) => OptimizeResult | Promise<OptimizeResult>;

export interface CompileOptions {
  readonly llc: Llc;
  readonly llcFlags: readonly string[];
  readonly stage: StageName;
  /** The path of a plugin for that llc. Without one, llc is stopped and resumed. */
  readonly plugin?: string | undefined;
  readonly filetype: 'asm' | 'obj';
  /** Whether plain llc's code is kept unless ours is better. Without it, ours is kept whenever it is usable. */
  readonly fallback: boolean;
  readonly optimizer: Optimizer;
  readonly optimize: OptimizeOptions;
}

type TextResult = Extract<OptimizeResult, { format: 'mir-text' }>;

/** The MIR that went to the optimizer, and what came back if anything did. */
export interface Exchange {
  readonly mir: string;
  result?: TextResult;
}

/** What one way has made of the module. With no `output`, plain llc has yet to write it. */
export interface Attempt {
  readonly compiled: Judged;
  readonly output?: () => Promise<Output>;
}

/** Behind the optimizer, llc gets this long, plus this many times what it took alone, before it counts as hung. */
const PATIENCE = { baseMs: 60_000, factor: 20 };

export class Compilation {
  readonly exchanges: Exchange[] = [];
  /** The wall-clock time that llc has taken alone. */
  private plainMs = 0;
  private plainListing: Promise<Output> | undefined;

  constructor(
    readonly module: PreparedInput,
    readonly options: CompileOptions,
  ) {}

  /** Once llc has compiled the module alone. */
  get patienceMs(): number {
    return PATIENCE.baseMs + PATIENCE.factor * this.plainMs;
  }

  async timePlain<Result>(work: () => Promise<Result>): Promise<Result> {
    const started = performance.now();
    const result = await work();
    this.plainMs += performance.now() - started;
    return result;
  }

  async llc(flags: readonly string[], run: ProgramOptions = {}): Promise<Output> {
    const { llc, stage } = this.options;
    const all = [...STAGES[stage].flags, ...this.module.flags, ...flags, '-o', '-'];
    const output = await runProgram(llc.program, all, { input: this.module.input, ...run });
    const unknownCpu = UNKNOWN_CPU.exec(output.stderr)?.[0];
    if (unknownCpu) throw new CompileError(`llc ${llc.version}: ${unknownCpu}`);
    return output;
  }

  plain(): Promise<Output> {
    this.plainListing ??= this.timePlain(() => this.llc([]));
    return this.plainListing;
  }

  async ask(request: OptimizeRequest): Promise<TextResult> {
    const result = await this.options.optimizer(request);
    if (result.format !== 'mir-text') throw new CompileError('the optimizer did not answer with MIR text');
    return result;
  }

  /** As `ask`, and on record. */
  async optimize(request: OptimizeRequest): Promise<TextResult> {
    const exchange: Exchange = { mir: String(request.code) };
    this.exchanges.push(exchange);
    exchange.result = await this.ask(request);
    return exchange.result;
  }
}
