/** Every limit of the service. The flags and environment variables derive from this table. */
const MIB = 1024 * 1024;

export interface Limit {
  readonly unit: 'bytes' | 'seconds' | 'count';
  readonly fallback: number;
  readonly least: number;
  readonly greatest?: number;
  readonly about: string;
}

export const LIMITS = {
  maxBody: {
    unit: 'bytes',
    fallback: 64 * MIB,
    least: 1,
    // A longer text is no JavaScript string, and no Redis value.
    greatest: 500 * MIB,
    about: 'the largest body or batch line, after decompression',
  },
  maxInstructions: { unit: 'count', fallback: 1_000_000, least: 1, about: 'the most instructions in one function' },
  maxJsonDepth: { unit: 'count', fallback: 32, least: 1, greatest: 256, about: 'the deepest nesting of JSON' },
  deadline: { unit: 'seconds', fallback: 120, least: 1, greatest: 86_400, about: 'the time for one request or item' },
  maxQueue: { unit: 'count', fallback: 256, least: 0, about: 'the requests that may wait for a thread' },
  maxInFlight: { unit: 'bytes', fallback: 256 * MIB, least: 1, about: 'the bodies and answers held at once' },
  threadHeap: { unit: 'bytes', fallback: 4096 * MIB, least: 64 * MIB, about: "one thread's JavaScript heap" },
  cacheSize: { unit: 'bytes', fallback: 128 * MIB, least: 0, about: 'the result cache; 0 turns it off' },
  rateLimit: { unit: 'count', fallback: 0, least: 0, about: 'requests a minute for each token; 0 is no limit' },
  maxJobItems: { unit: 'count', fallback: 100_000, least: 1, about: 'the most items in one job' },
  maxJobSize: { unit: 'bytes', fallback: 1024 * MIB, least: 1, about: 'the largest job, after decompression' },
  jobTtl: { unit: 'seconds', fallback: 86_400, least: 1, about: 'how long a job is kept after it ends' },
  stallTimeout: {
    unit: 'seconds',
    fallback: 30,
    least: 1,
    greatest: 86_400,
    about: 'how long a worker may be silent before its items go to another',
  },
  shutdownGrace: {
    unit: 'seconds',
    fallback: 150,
    least: 0,
    greatest: 86_400,
    about: 'how long SIGTERM waits for the work in flight',
  },
} as const satisfies Record<string, Limit>;

export type LimitName = keyof typeof LIMITS;
export type Limits = Readonly<Record<LimitName, number>>;

export const LIMIT_NAMES = Object.keys(LIMITS) as LimitName[];

export const flagOf = (name: LimitName): string => `--${name.replace(/[A-Z]/g, '-$&').toLowerCase()}`;

export const limitsOf = (given: Partial<Limits>): Limits =>
  Object.fromEntries(LIMIT_NAMES.map((name) => [name, given[name] ?? LIMITS[name].fallback])) as Limits;

export const describeBytes = (bytes: number): string =>
  bytes > 0 && bytes % MIB === 0 ? `${bytes / MIB} MiB` : `${bytes} bytes`;
