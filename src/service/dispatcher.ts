/** Optimizes bytes on the pool's threads, behind the result cache. Every route and the job worker go through it. */

import { MessageChannel, type MessagePort } from 'node:worker_threads';
import { LRUCache } from 'lru-cache';
import { packageFile } from '../support/package-files.js';
import type { Answer } from './answer.js';
import type { CacheStatus } from './contract.js';
import type { Limits } from './limits.js';
import { Refusal, refusal } from './problem.js';
import type { Query } from './query.js';
import type { Envelope } from './request-reader.js';
import type { Enquiry, Reply, Task, ThreadResult } from './thread.js';
import { memoryOf } from './threads/memory.js';
import { Pool } from './threads/pool.js';

export interface Order {
  readonly query: Query;
  /** Each token has its own entries, or a hit would tell one what another has sent. */
  readonly owner: string;
  readonly bypassesCache: boolean;
  readonly signal: AbortSignal;
}

export interface Delivery {
  readonly answer: Answer;
  readonly cache: CacheStatus;
}

/** An entry's key and statistics, roughly. */
const ENTRY_OVERHEAD = 2048;

export class Dispatcher {
  readonly pool: Pool<Task, ThreadResult | number>;
  readonly cache: LRUCache<string, Answer> | undefined;
  readonly pastDeadline: Refusal;
  onHelp: ((parts: number) => void) | undefined;
  onDelivery: ((delivery: Delivery) => void) | undefined;

  constructor(
    readonly threads: number,
    private readonly limits: Limits,
  ) {
    this.pool = new Pool(packageFile('dist/threads/service.js'), threads, limits.threadHeap);
    this.pastDeadline = refusal(504, 'deadline-exceeded', `The work passed the deadline of ${limits.deadline} s.`);
    if (limits.cacheSize > 0)
      this.cache = new LRUCache({
        maxSize: limits.cacheSize,
        // One large module must not push out a whole build's kernels.
        maxEntrySize: Math.ceil(limits.cacheSize / 4),
        sizeCalculation: ({ length }) => length + ENTRY_OVERHEAD,
      });
  }

  /** The bytes may be handed over. Bad input throws a `Refusal`. */
  async optimize(
    bytes: Uint8Array,
    envelope: Envelope,
    { query, owner, bypassesCache, signal }: Order,
  ): Promise<Delivery> {
    const { maxInstructions, maxJsonDepth, deadline } = this.limits;
    const cache = bypassesCache ? undefined : this.cache;
    const { port1: thread, port2: dispatcher } = new MessageChannel();
    let [key, helping] = ['', undefined as AbortController | undefined];
    let cached: Answer | undefined;
    thread.once('message', (enquiry: Enquiry) => {
      key = `${owner} ${enquiry.key}`;
      cached = cache?.get(key);
      const count = cached ? 0 : Math.min(enquiry.helpers, this.threads - this.pool.busy);
      if (count > 0) helping = new AbortController();
      const helpers = Array.from({ length: count }, () => this.startHelper(helping?.signal));
      thread.postMessage({ isCached: cached !== undefined, helpers } satisfies Reply, helpers);
    });

    const task = { bytes, envelope, query, limits: { maxInstructions, maxJsonDepth }, usesCache: !!cache, dispatcher };
    const transfer = [dispatcher, ...memoryOf([bytes])];
    const timeout = { ms: 1000 * deadline, reason: this.pastDeadline };
    const report = (await this.pool.run(task, { transfer, signal, timeout }).finally(() => {
      thread.close();
      helping?.abort();
    })) as ThreadResult;
    if (report && 'detail' in report) throw new Refusal(report);
    if (report) cache?.set(key, report);
    const delivery: Delivery = {
      answer: report ?? (cached as Answer),
      cache: !cache ? 'bypass' : report ? 'miss' : 'hit',
    };
    this.onDelivery?.(delivery);
    return delivery;
  }

  /** What a helper fails to do, its leader does. */
  private startHelper(signal: AbortSignal | undefined): MessagePort {
    const { port1: helper, port2: leader } = new MessageChannel();
    this.pool.run({ leader, waiting: this.pool.sharedWaiting }, { transfer: [leader], signal }).then(
      (parts) => this.onHelp?.(parts as number),
      () => leader.close(),
    );
    return helper;
  }
}
