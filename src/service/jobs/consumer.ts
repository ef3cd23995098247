/** The worker's side of jobs: takes items from the queue, optimizes them and stores their results. */
import { randomUUID } from 'node:crypto';
import { Semaphore } from 'async-mutex';
import { type Job, Worker } from 'bullmq';
import type { Redis } from 'ioredis';
import type { Logger } from 'pino';
import { Dispatcher } from '../dispatcher.js';
import type { ItemLabel } from '../item-reader.js';
import type { Limits } from '../limits.js';
import { problem } from '../problem.js';
import { errorLine, optimizeItem, type ResultLine } from '../result-lines.js';
import {
  connect,
  type ItemReference,
  keysOf,
  PREFIX,
  QUEUE_NAME,
  type ResultNote,
  runScript,
  type StoredOrder,
} from './records.js';

const MOST_STARTS = 3;
/** The bytes in flight are counted in so many parts: a semaphore's time grows with its size. */
const PLACES = 1024;
const CANCEL_POLL_MS = 1000;
const RETRY_MS = 1000;

const KILLED_WORKERS = problem(
  422,
  'killed-workers',
  `A worker died each of the ${MOST_STARTS} times that it ran this item, most likely for lack of memory.`,
);

export class Consumer {
  private readonly redis: Redis;
  private readonly dispatcher: Dispatcher;
  private readonly worker: Worker<ItemReference>;
  /** Counts the bytes of the items that run. */
  private readonly room: Semaphore;
  private readonly id = randomUUID();

  constructor(
    url: string,
    threads: number,
    private readonly limits: Limits,
    private readonly log: Logger,
  ) {
    // While Redis is away, commands wait for it: a finished result is not thrown away.
    this.redis = connect(url, { maxRetriesPerRequest: null }, log);
    this.dispatcher = new Dispatcher(threads, limits);
    this.room = new Semaphore(PLACES);
    this.worker = new Worker(QUEUE_NAME, (entry) => this.take(entry), {
      connection: this.redis,
      prefix: PREFIX,
      concurrency: threads,
      lockDuration: 1000 * limits.stallTimeout,
      stalledInterval: 1000 * limits.stallTimeout,
      // BullMQ would drop an item that stalls too often. Here it gets an error as its result.
      maxStalledCount: Number.MAX_SAFE_INTEGER,
      runRetryDelay: RETRY_MS,
    });
    this.worker.on('error', ({ name }) => log.debug({ name }, 'queue error'));
    this.worker.on('failed', (entry, { name }) => log.warn({ ...entry?.data, name }, 'item put back'));
  }

  /** Takes no more items, and finishes those that run. */
  async close(): Promise<void> {
    // Without Redis, BullMQ's own close would wait for it even when no item runs.
    await this.worker.close(this.redis.status !== 'ready' && this.room.getValue() === PLACES);
    await this.dispatcher.pool.close();
    this.redis.disconnect();
  }

  private async take({ data: reference, stalledCounter }: Job<ItemReference>): Promise<void> {
    const [job, items] = keysOf(reference.job);
    const [order, label, size] = await Promise.all([
      this.redis.hget(job, 'order'),
      this.redis.hget(items, `${reference.index}:label`),
      this.redis.hstrlen(items, String(reference.index)),
    ]);
    // The job is cancelled, or the item has its result already.
    if (!order || !label) return;
    // An item that was running when a worker died runs alone from then on, so that a further death is its own.
    const part = stalledCounter > 0 ? 1 : Math.min(1, (size + 1) / this.limits.maxInFlight);
    await this.room.runExclusive(
      async () => {
        const line = await this.run(reference, JSON.parse(label), JSON.parse(order));
        if (line) await this.record(reference, line);
      },
      Math.ceil(part * PLACES),
    );
  }

  private async run(reference: ItemReference, label: ItemLabel, order: StoredOrder): Promise<ResultLine | undefined> {
    const keys = keysOf(reference.job);
    const [, items] = keys;
    const field = String(reference.index);
    const log = this.log.child({ job: reference.job, line: label.line });
    const starts = (await runScript(this.redis, 'countStart', keys, field, this.id)) as number;
    if (starts > MOST_STARTS) return errorLine(label, KILLED_WORKERS);
    const stored = await this.redis.hgetBuffer(items, field);
    if (!stored) return undefined;

    log.debug({ starts }, 'item started');
    const stop = new AbortController();
    const stopIfUnwanted = async () => (await this.redis.hexists(items, field).catch(() => 1)) || stop.abort();
    const watch = setInterval(stopIfUnwanted, CANCEL_POLL_MS);
    try {
      return await optimizeItem(
        this.dispatcher,
        { ...label, bytes: Buffer.from(stored) },
        { ...order, signal: stop.signal },
        log,
      );
    } catch {
      log.info('item stopped: it is no longer wanted');
      return undefined;
    } finally {
      clearInterval(watch);
    }
  }

  private async record({ job, index }: ItemReference, { pieces, stats }: ResultLine): Promise<void> {
    const line = Buffer.concat(pieces);
    const note: ResultNote = { size: line.length, stats };
    const counter = stats ? 'succeeded' : 'failed';
    try {
      await runScript(this.redis, 'record', keysOf(job), index, counter, line, JSON.stringify(note));
    } catch (error) {
      // Redis refused, as it does when it cannot save. No worker died, so this start does not count.
      await this.redis.hdel(keysOf(job)[1], `${index}:starts`, `${index}:starters`);
      throw error;
    }
    this.log.info({ job, index, outcome: counter }, 'item ended');
  }
}
