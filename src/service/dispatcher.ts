/** Optimizes bytes on the pool's threads, behind the result cache. Every route and the job worker go through it. */

import { MessageChannel } from 'node:worker_threads';
import { LRUCache } from 'lru-cache';
import { packageFile } from '../package/files.js';
import { Pool } from '../runtime/pool.js';
import type { CacheStatus } from './contract.js';
import type { Limits } from './limits.js';
import { Refusal, refusal } from './problem.js';
import type { Query } from './query.js';
import type { Envelope } from './request-reader.js';
import type { Answer, Report, Task } from './thread.js';

export interface Order {
  readonly query: Query;
  /** Each token has its own entries, or a hit would tell one what another has sent. */
  readonly owner: string;
  readonly bypassesCache: boolean;
  readonly signal: AbortSignal;
}

export interface Outcome {
  readonly answer: Answer;
  readonly cache: CacheStatus;
}

/** An entry's key and statistics, roughly. */
const ENTRY_OVERHEAD = 2048;

export class Dispatcher {
  readonly pool: Pool<Task, Report>;
  readonly cache: LRUCache<string, Answer> | undefined;
  readonly pastDeadline: Refusal;
  onOutcome: ((outcome: Outcome) => void) | undefined;

  constructor(
    readonly threads: number,
    private readonly limits: Limits,
  ) {
    this.pool = new Pool(packageFile('dist/service/thread.js'), threads, limits.threadHeap);
    this.pastDeadline = refusal(504, 'deadline-exceeded', `The work passed the deadline of ${limits.deadline} s.`);
    if (limits.cacheSize > 0)
      this.cache = new LRUCache({
        maxSize: limits.cacheSize,
        // One large module must not push out a whole build's kernels.
        maxEntrySize: Math.ceil(limits.cacheSize / 4),
        sizeCalculation: ({ bytes }) => bytes.length + ENTRY_OVERHEAD,
      });
  }

  /** The bytes may be handed over. Bad input throws a `Refusal`. */
  async optimize(bytes: Uint8Array, envelope: Envelope, order: Order): Promise<Outcome> {
    const outcome = await this.throughCache(bytes, envelope, order);
    this.onOutcome?.(outcome);
    return outcome;
  }

  private async throughCache(bytes: Uint8Array, envelope: Envelope, order: Order): Promise<Outcome> {
    const { cache } = this;
    const { maxInstructions, maxJsonDepth } = this.limits;
    const task = { bytes, envelope, query: order.query, limits: { maxInstructions, maxJsonDepth }, cache: undefined };
    if (!cache || order.bypassesCache) return { answer: (await this.run(task, order)) as Answer, cache: 'bypass' };

    const { port1, port2 } = new MessageChannel();
    let key = '';
    let cached: Answer | undefined;
    port1.once('message', (requestKey: string) => {
      key = `${order.owner} ${requestKey}`;
      cached = cache.get(key);
      port1.postMessage(cached !== undefined);
    });
    const answer = await this.run({ ...task, cache: port2 }, order).finally(() => port1.close());
    if (!answer) return { answer: cached as Answer, cache: 'hit' };
    cache.set(key, answer);
    return { answer, cache: 'miss' };
  }

  private async run(task: Task, { signal }: Order): Promise<Answer | null> {
    const { buffer, length } = task.bytes;
    // A small buffer is a part of a larger one that others use, and is copied.
    const transfer = [length === buffer.byteLength && (buffer as ArrayBuffer), task.cache].filter((each) => !!each);
    const timeout = { ms: 1000 * this.limits.deadline, reason: this.pastDeadline };
    const report = await this.pool.run(task, { transfer, signal, timeout });
    if (report && 'detail' in report) throw new Refusal(report);
    return report;
  }
}
