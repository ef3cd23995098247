import type { TransferListItem } from 'node:worker_threads';
import PQueue from 'p-queue';
import { Piscina } from 'piscina';
import { OutOfMemory } from './errors.js';
import { HeapWatch } from './heap-watch.js';
import { threadLimits } from './v8-tuning.js';

export interface TaskOptions {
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
  /** `waiting`, for the threads to read. */
  readonly sharedWaiting = new Int32Array(new SharedArrayBuffer(4));
  private readonly queue: PQueue;
  private readonly heaps: HeapWatch;
  /** Each has one thread, so that it is known whose heap a task fills. */
  private readonly threads: Piscina[];
  private readonly taken = new Set<Piscina>();

  constructor(module: URL, threads: number, heapBytes: number) {
    this.queue = new PQueue({ concurrency: threads });
    for (const change of ['add', 'active', 'next'] as const)
      this.queue.on(change, () => queueMicrotask(() => Atomics.store(this.sharedWaiting, 0, this.waiting)));
    this.heaps = new HeapWatch(heapBytes);
    const options = {
      filename: module.href,
      minThreads: 1,
      maxThreads: 1,
      resourceLimits: threadLimits(heapBytes),
      // A thread that sleeps on an atomic never collects what its last task left.
      atomics: 'disabled' as const,
      // Loaders and heap flags meant for the main thread would slow every worker's start.
      execArgv: ['--no-warnings'],
      env: {},
    };
    // An idle thread that dies is replaced, and no task is the worse for it.
    this.threads = Array.from({ length: threads }, () => new Piscina(options).on('error', () => {}));
  }

  get waiting(): number {
    return this.queue.size;
  }

  get busy(): number {
    return this.queue.pending;
  }

  async run(task: Task, options: TaskOptions = {}): Promise<Result> {
    const { signal } = options;
    signal?.throwIfAborted();
    // The queue would free the place of a task that still runs, so it hears the signal only until the task starts.
    const wait = new AbortController();
    const leave = (): void => wait.abort(signal?.reason);
    signal?.addEventListener('abort', leave);
    const start = (): Promise<Result> => {
      signal?.removeEventListener('abort', leave);
      return this.runNow(task, options);
    };
    return this.queue.add(start, { signal: wait.signal });
  }

  async close(): Promise<void> {
    this.heaps.close();
    await Promise.all(this.threads.map((thread) => thread.destroy()));
  }

  private async runNow(task: Task, { transfer = [], signal, timeout }: TaskOptions): Promise<Result> {
    // The first threads do the most, and so are the warmest.
    const thread = this.threads.find((each) => !this.taken.has(each)) as Piscina;
    this.taken.add(thread);
    const stop = new AbortController();
    const timers: NodeJS.Timeout[] = [];
    const stopAfter = (ms: number, reason: unknown) => timers.push(setTimeout(() => stop.abort(reason), ms));
    const stopSoon = () => stopAfter(GRACE_MS, signal?.reason);
    signal?.addEventListener('abort', stopSoon);
    if (timeout) stopAfter(timeout.ms, timeout.reason);
    const endWatch = this.heaps.watch(
      () => thread.threads[0]?.threadId ?? -1,
      () => stop.abort(new OutOfMemory()),
    );
    try {
      return await thread.run(task, { transferList: transfer as never, signal: stop.signal });
    } catch (error) {
      throw stop.signal.reason ?? error;
    } finally {
      endWatch();
      timers.forEach(clearTimeout);
      signal?.removeEventListener('abort', stopSoon);
      this.taken.delete(thread);
    }
  }
}
