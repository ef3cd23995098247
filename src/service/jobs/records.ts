/**
 * How jobs lie in Redis. Each has three hashes:
 *
 *   job      its terms, state and counts
 *   items    for each item without a result: INDEX (its bytes), INDEX:label, INDEX:starts and INDEX:starters
 *   results  in the order that they came: NUMBER (the line) and NUMBER:note
 *
 * BullMQ carries only references, and may deliver one twice. The scripts make each step atomic, and safe to repeat.
 * A full Redis refuses a script whose first write adds data, so those that end work begin by freeing some.
 */
import { Redis, type RedisOptions } from 'ioredis';
import type { BaseLogger } from 'pino';
import type { Statistics } from '../../opt/passes/statistics.js';
import type { Order } from '../dispatcher.js';

/** Raised whenever a record changes its meaning. A worker takes only the items of its own format. */
export const FORMAT = '1';
export const PREFIX = 'gcnopt';
export const QUEUE_NAME = `items-v${FORMAT}`;

export interface ItemReference {
  readonly job: string;
  readonly index: number;
}

export type StoredOrder = Omit<Order, 'signal'>;

export interface ResultNote {
  readonly size: number;
  readonly stats?: Statistics | undefined;
}

export const keysOf = (id: string): [job: string, items: string, results: string] => [
  `${PREFIX}:job:${id}`,
  `${PREFIX}:job:${id}:items`,
  `${PREFIX}:job:${id}:results`,
];

const PRELUDE = `
  local job, items, results = KEYS[1], KEYS[2], KEYS[3]
  local function finish(state)
    local expiresAt = redis.call('TIME')[1] + 1 + redis.call('HGET', job, 'ttlSeconds')
    redis.call('UNLINK', items)
    redis.call('HSET', job, 'state', state, 'expiresAt', expiresAt)
    redis.call('EXPIREAT', job, expiresAt)
    redis.call('EXPIREAT', results, expiresAt)
  end
  local isRunning = redis.call('HGET', job, 'state') == 'running'`;

export const SCRIPTS = {
  /** Makes an upload a job, unless the job exists. It expires until it is queued, in case its maker dies first. */
  create: `${PRELUDE}
    local upload, fieldCount = KEYS[4], tonumber(ARGV[1])
    if redis.call('EXISTS', job) == 1 then return 'exists' end
    if redis.call('HLEN', upload) ~= fieldCount then return 'lost' end
    redis.call('UNLINK', results)
    redis.call('RENAME', upload, items)
    redis.call('HSET', job, unpack(ARGV, 2))
    redis.call('PEXPIRE', job, redis.call('PTTL', items))
    return 'created'`,
  markQueued: `${PRELUDE}
    if not isRunning then return end
    for _, key in ipairs(KEYS) do redis.call('PERSIST', key) end
    redis.call('HSET', job, 'isQueued', 1)`,
  /** A worker that comes again has not died: its command was resent, or it lost its lock while Redis was away. */
  countStart: `${PRELUDE}
    local index, worker = ARGV[1], ARGV[2]
    if not isRunning or redis.call('HEXISTS', items, index) == 0 then return 0 end
    local starters = redis.call('HGET', items, index .. ':starters') or ''
    local isNew = not string.find(starters, worker, 1, true)
    if isNew then redis.call('HSET', items, index .. ':starters', starters .. worker) end
    return redis.call('HINCRBY', items, index .. ':starts', isNew and 1 or 0)`,
  /** Only the caller that removes the item stores a result for it, so it gets exactly one. */
  record: `${PRELUDE}
    local index, counter, line, note = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
    if not isRunning or redis.call('HEXISTS', items, index) == 0 then return end
    local counts = redis.call('HMGET', job, 'succeeded', 'failed', 'items', 'isQueued')
    local number = counts[1] + counts[2]
    redis.call('HDEL', items, index, index .. ':label', index .. ':starts', index .. ':starters')
    redis.call('HSET', results, number, line, number .. ':note', note)
    redis.call('HINCRBY', job, counter, 1)
    if number + 1 == tonumber(counts[3]) then finish('done')
    elseif not counts[4] then redis.call('PEXPIRE', results, redis.call('PTTL', job)) end`,
  cancel: `${PRELUDE}
    if isRunning then finish('cancelled') end`,
};

export const runScript = (
  redis: Redis,
  script: keyof typeof SCRIPTS,
  keys: readonly string[],
  ...values: (string | number | Buffer)[]
): Promise<unknown> => redis.eval(SCRIPTS[script], keys.length, ...keys, ...values);

/** Reconnects for ever, and logs each change of state once. The URL may hold a password, so it is never logged. */
export function connect(url: string, options: Partial<RedisOptions>, log: Pick<BaseLogger, 'info' | 'warn'>): Redis {
  const redis = new Redis(url, { retryStrategy: (attempt) => Math.min(1000, 100 * attempt), ...options });
  let lastCause = '';
  redis.on('ready', () => {
    lastCause = '';
    log.info('Redis is connected');
  });
  redis.on('error', ({ message, code }: NodeJS.ErrnoException) => {
    const cause = message || String(code);
    if (cause !== lastCause) log.warn({ cause }, 'Redis cannot be reached; retrying');
    lastCause = cause;
  });
  return redis;
}
