import { EventEmitter } from 'node:events';
import type { TransferListItem } from 'node:worker_threads';
import { Piscina } from 'piscina';
import { Gate } from '../service/gate.js';
import { YOUNG_HEAP_MIB } from './v8-tuning.js';

export interface RunOptions {
  /** Handed over, not copied: the caller cannot use them afterwards. */
  readonly transfer?: TransferListItem[];
  readonly signal?: AbortSignal | undefined;
  /** Counted from when a thread takes the task. */
  readonly timeout?: { readonly ms: number; readonly reason: Error };
}

/** Stopping a task costs its thread and the compiled code in it, so one that is about to end is left to. */
const GRACE_MS = 200;

/** Threads that run a module's default export, on tasks in order of arrival. */
export class Pool<Task, Result> {
  readonly gate: Gate;
  private readonly piscina: Piscina;

  constructor(module: URL, threads: number, heapBytes: number) {
    this.gate = new Gate(threads);
    this.piscina = new Piscina({
      filename: module.href,
      minThreads: threads,
      maxThreads: threads,
      resourceLimits: { maxOldGenerationSizeMb: heapBytes / 2 ** 20, maxYoungGenerationSizeMb: YOUNG_HEAP_MIB },
      // A thread that sleeps on an atomic never collects what its last task left.
      atomics: 'disabled',
      // Loaders and heap flags meant for the main thread would slow every worker's start.
      execArgv: [],
      env: {},
    });
    // An idle thread that dies is replaced, and no task is the worse for it.
    this.piscina.on('error', () => {});
  }

  run(task: Task, options: RunOptions = {}): Promise<Result> {
    return this.gate.hold(1, () => this.runNow(task, options), options.signal);
  }

  close(): Promise<void> {
    return this.piscina.destroy();
  }

  private async runNow(task: Task, { transfer = [], signal, timeout }: RunOptions): Promise<Result> {
    signal?.throwIfAborted();
    // An AbortController would take as long to make as the rest of this.
    const stop = new EventEmitter();
    let stoppedFor: unknown;
    const timers: NodeJS.Timeout[] = [];
    const stopFor = (reason: unknown): void => {
      stoppedFor ??= reason;
      stop.emit('abort');
    };
    const stopAfter = (ms: number, reason: unknown) => timers.push(setTimeout(stopFor, ms, reason));
    const stopSoon = () => stopAfter(GRACE_MS, signal?.reason);
    signal?.addEventListener('abort', stopSoon);
    if (timeout) stopAfter(timeout.ms, timeout.reason);
    try {
      return await this.piscina.run(task, { transferList: transfer as never, signal: stop });
    } catch (error) {
      throw stoppedFor ?? error;
    } finally {
      signal?.removeEventListener('abort', stopSoon);
      timers.forEach(clearTimeout);
    }
  }
}
