/** The API's side of jobs: accepting, reading and cancelling them. */
import { createHash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { Queue } from 'bullmq';
import type { Redis } from 'ioredis';
import type { BaseLogger } from 'pino';
import { quote } from '../../support/errors.js';
import type { Job } from '../contract.js';
import type { Item } from '../item-reader.js';
import { type Problem, type Refusal, refusal, tryLater } from '../problem.js';
import {
  connect,
  FORMAT,
  type ItemReference,
  keysOf,
  PREFIX,
  QUEUE_NAME,
  type ResultNote,
  runScript,
  type StoredOrder,
} from './records.js';

export interface Terms extends StoredOrder {
  readonly key: string | undefined;
  /** Of the query and the body, to tell a repeat from another use of the same key. */
  readonly digest: string;
  readonly ttlSeconds: number;
}

/** Items on their way in. They are no job until `accept`, and expire if it never comes. */
export interface Upload {
  readonly key: string;
  items: number;
  add(item: Item): Promise<void>;
  discard(): void;
}

type JobRecord = Record<string, string | undefined>;

const COMMAND_TIMEOUT_MS = 30_000;
const FIRST_CONNECTION_MS = 2000;
const QUEUED_AT_ONCE = 500;
const QUEUE_OPTIONS = {
  removeOnComplete: true,
  removeOnFail: true,
  // An item's own faults become its result. It throws only when Redis does, and is then tried until that passes.
  attempts: Number.MAX_SAFE_INTEGER,
  backoff: { type: 'fixed', delay: 5000 },
  stackTraceLimit: 1,
};

const FULL = 'Redis is full; cancel a job, or give it more memory';

const unavailable = (cause: string): Refusal =>
  tryLater('jobs-unavailable', `The job store is not available (${cause}).`);

const notFound = (id: string): Refusal =>
  refusal(404, 'not-found', `There is no job ${quote(id)} for this caller. It may have expired.`);

/** Only the first word of Redis's own error, such as OOM, is passed on: the rest may quote a command. */
const reach = <Result>(command: Promise<Result>): Promise<Result> =>
  command.catch(({ name, message }: Error) => {
    const [word] = message.split(' ');
    throw unavailable(name !== 'ReplyError' ? 'no connection to Redis' : word === 'OOM' ? FULL : `Redis said ${word}`);
  });

const jobOf = (id: string, record: JobRecord): Job => ({
  id,
  state: record.state as Job['state'],
  items: Number(record.items),
  succeeded: Number(record.succeeded),
  failed: Number(record.failed),
  createdAt: record.createdAt as string,
  expiresAt: record.expiresAt && new Date(1000 * Number(record.expiresAt)).toISOString(),
});

const entryIdOf = ({ job, index }: ItemReference): string => `${job}-${index}`;

function* referencesOf(job: string, items: number): Generator<ItemReference[]> {
  for (let first = 0; first < items; first += QUEUED_AT_ONCE)
    yield Array.from({ length: Math.min(QUEUED_AT_ONCE, items - first) }, (_, at) => ({ job, index: first + at }));
}

export class JobStore {
  private readonly redis: Redis;
  private readonly queue: Queue<ItemReference>;

  constructor(url: string, log: BaseLogger) {
    // A caller is told at once that Redis is down, and not left waiting for it.
    const failFast = { enableOfflineQueue: false, maxRetriesPerRequest: 0, commandTimeout: COMMAND_TIMEOUT_MS };
    this.redis = connect(url, failFast, log);
    this.queue = new Queue(QUEUE_NAME, { connection: this.redis, prefix: PREFIX, skipVersionCheck: true });
    // The connection logs its own errors.
    this.queue.on('error', () => {});
  }

  private get isUp(): boolean {
    return this.redis.status === 'ready';
  }

  /** What keeps jobs from going on, if anything. Redis takes the probe for a write, though it changes nothing. */
  obstacle(): Promise<Problem | undefined> {
    return reach(this.redis.set(`${PREFIX}:probe`, '', 'XX')).then(
      () => undefined,
      ({ problem }: Refusal) => problem,
    );
  }

  /** Waits briefly, and never fails: the other routes work without Redis. */
  async firstConnection(): Promise<void> {
    if (!this.isUp)
      await once(this.redis, 'ready', { signal: AbortSignal.timeout(FIRST_CONNECTION_MS) }).catch(() => {});
  }

  beginUpload(lifetimeMs: number): Upload {
    const upload: Upload = {
      key: `${PREFIX}:upload:${randomUUID()}`,
      items: 0,
      add: async ({ bytes, ...label }) => {
        const index = upload.items++;
        const stored = this.redis.hset(upload.key, index, bytes, `${index}:label`, JSON.stringify(label));
        await reach(Promise.all([stored, this.redis.pexpire(upload.key, lifetimeMs)]));
      },
      discard: () => void this.redis.unlink(upload.key).catch(() => {}),
    };
    return upload;
  }

  async accept(upload: Upload, { key, digest, ttlSeconds, ...order }: Terms): Promise<{ job: Job; isNew: boolean }> {
    // The idempotency key names the job, so two submissions that race still make one.
    const id = createHash('sha256')
      .update(`${order.owner} ${key || randomUUID()}`)
      .digest('hex')
      .slice(0, 32);
    const fields = Object.entries({
      format: FORMAT,
      state: 'running',
      owner: order.owner,
      order: JSON.stringify(order),
      digest,
      ttlSeconds,
      items: upload.items,
      succeeded: 0,
      failed: 0,
      createdAt: new Date().toISOString(),
    }).flat();
    const made = await reach(runScript(this.redis, 'create', [...keysOf(id), upload.key], 2 * upload.items, ...fields));
    if (made === 'lost') throw unavailable('Redis lost a part of the upload');
    const record = await this.recordOf(id, order.owner);
    if (record.digest !== digest)
      throw refusal(409, 'idempotency-conflict', 'This idempotency-key was used with other items or options.');
    // A repeat finishes the work of a submission that was cut off at this point.
    if (record.state === 'running' && !record.isQueued) await this.enqueue(id, upload.items);
    return { job: jobOf(id, record), isNew: made === 'created' };
  }

  async find(id: string, owner: string): Promise<Job> {
    const job = jobOf(id, await this.recordOf(id, owner));
    return job.state === 'running' ? { ...job, error: await this.obstacle() } : job;
  }

  async cancel(id: string, owner: string): Promise<Job> {
    const { items } = await this.recordOf(id, owner);
    await reach(runScript(this.redis, 'cancel', keysOf(id)));
    await this.makeRoom(id, Number(items));
    return this.find(id, owner);
  }

  async resultNote(id: string, number: number): Promise<ResultNote> {
    return JSON.parse(String(await this.resultField(id, `${number}:note`)));
  }

  resultBytes(id: string, number: number): Promise<Buffer> {
    return this.resultField(id, String(number));
  }

  async countWaiting(): Promise<number> {
    return this.isUp ? this.queue.getWaitingCount() : Number.NaN;
  }

  async close(): Promise<void> {
    this.redis.disconnect();
    await this.queue.close();
  }

  private async enqueue(job: string, items: number): Promise<void> {
    try {
      for (const references of referencesOf(job, items))
        await reach(
          this.queue.addBulk(
            references.map((data) => ({ name: 'item', data, opts: { ...QUEUE_OPTIONS, jobId: entryIdOf(data) } })),
          ),
        );
    } catch (error) {
      await this.makeRoom(job, items).catch(() => {});
      throw error;
    }
    await reach(runScript(this.redis, 'markQueued', keysOf(job)));
  }

  /** Workers drop the references that are no longer wanted, but they can take none from a full Redis. */
  private async makeRoom(job: string, items: number): Promise<void> {
    for (const references of referencesOf(job, items)) {
      if (!(await this.obstacle())) return;
      await reach(Promise.all(references.map((each) => this.queue.remove(entryIdOf(each)))));
    }
  }

  private async resultField(id: string, field: string): Promise<Buffer> {
    const [, , results] = keysOf(id);
    const value = await reach(this.redis.hgetBuffer(results, field));
    if (!value) throw notFound(id);
    return value;
  }

  /** Another token's job looks like none at all. */
  private async recordOf(id: string, owner: string): Promise<JobRecord> {
    const record: JobRecord = /^[\da-f]{32}$/.test(id) ? await reach(this.redis.hgetall(keysOf(id)[0])) : {};
    if (record.owner !== owner) throw notFound(id);
    if (record.format === FORMAT) return record;
    const detail = `The job is stored in format ${record.format}, and this release reads format ${FORMAT}.`;
    throw refusal(409, 'unsupported-job-format', detail);
  }
}
