/** The flags of the long-running commands. Each can also be set in the environment: --max-body as GCNOPT_MAX_BODY. */
import { availableParallelism } from 'node:os';
import { type Command, InvalidArgumentError, type Option } from 'commander';
import { describeBytes, flagOf, LIMITS, type Limit, type LimitName } from '../service/limits.js';
import { Failure } from '../support/errors.js';
import { integerBetween, setting } from './options.js';

const bytesBetween =
  (least: number, greatest: number) =>
  (text: string): number => {
    const [, digits, unit] = /^(\d+) ?(?:([kmg])(?:i?b)?|b)?$/i.exec(text) ?? [];
    const bytes = Number(digits) * 1024 ** (unit ? 1 + 'kmg'.indexOf(unit.toLowerCase()) : 0);
    if (bytes >= least && bytes <= greatest) return bytes;
    const end = greatest < Number.MAX_SAFE_INTEGER ? `to ${describeBytes(greatest)}` : 'up';
    throw new InvalidArgumentError(`Expected a size such as 65536 or 64MiB, from ${describeBytes(least)} ${end}.`);
  };

export function withLimits(command: Command, names: readonly LimitName[]): Command {
  for (const name of names) {
    const { unit, fallback, least, greatest = Number.MAX_SAFE_INTEGER, about }: Limit = LIMITS[name];
    const isSize = unit === 'bytes';
    command.addOption(
      setting(`${flagOf(name)} <${unit}>`, about)
        .default(fallback, isSize ? describeBytes(fallback) : undefined)
        .argParser((isSize ? bytesBetween : integerBetween)(least, greatest)),
    );
  }
  return command;
}

export const workersOption = (): Option =>
  setting('--workers <number>', 'threads that optimize')
    .default(availableParallelism(), 'one for each core')
    .argParser(integerBetween(1, 1024));

export const logLevelOption = (): Option =>
  setting('--log-level <level>', 'the least that is logged')
    .default('info')
    .choices(['silent', 'error', 'warn', 'info', 'debug']);

export const redisUrlOption = (): Option => setting('--redis-url <url>', 'the Redis or Valkey that holds the jobs');

/** Not a commander parser: its message would repeat the URL, which may hold a password. */
export function checkRedisUrl(url: string | undefined): asserts url is string {
  if (!/^rediss?:\/\//.test(url ?? '') || !URL.canParse(url ?? ''))
    throw new Failure('set --redis-url or GCNOPT_REDIS_URL to a URL such as redis://127.0.0.1:6379.');
}

/** The first signal closes gracefully. A second one finds no handler, and ends the process at once. */
export function onStopSignal(close: () => unknown): void {
  const signals = ['SIGINT', 'SIGTERM'];
  const stop = (): void => {
    for (const signal of signals) process.off(signal, stop);
    close();
  };
  for (const signal of signals) process.on(signal, stop);
}
