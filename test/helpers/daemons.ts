/** The service, its workers and Redis as real processes on loopback. The load benchmark uses these too. */
import { type ChildProcess, spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

const CLI = fileURLToPath(new URL('../../dist/cli/main.js', import.meta.url));
const PATIENCE_MS = 90_000;

/** Without the test runner's loaders, and without the settings of whoever runs the tests. */
const CLEAN_ENV = Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(GCNOPT_|NODE_OPT)/.test(name)));

const running = new Set<ChildProcess>();
process.on('exit', () => {
  for (const child of running) child.kill('SIGKILL');
});

/** Polls until the probe gives something. */
export async function until<Value>(probe: () => Value | Promise<Value>): Promise<NonNullable<Value>> {
  for (const giveUpAt = Date.now() + PATIENCE_MS; Date.now() < giveUpAt; await sleep(10)) {
    const value = await probe();
    if (value) return value;
  }
  throw new Error(`never came true: ${probe}`);
}

/** The text must name a folder of the caller's own. */
export const processesWith = (text: string): number[] =>
  readdirSync('/proc')
    .filter((pid) => {
      try {
        return readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(text);
      } catch {
        return false;
      }
    })
    .map(Number);

/** Those that the plugin has started for this TMPDIR. */
export const daemonsIn = (folder: string): number[] => processesWith(`daemon\0${folder}/`);

export class Daemon {
  /** Standard output and standard error. */
  readonly lines: string[] = [];
  readonly exited: Promise<number | null>;
  readonly child: ChildProcess;

  constructor(program: string, args: readonly string[], env: NodeJS.ProcessEnv = {}) {
    const child = spawn(program, args, { env: { ...CLEAN_ENV, ...env }, stdio: ['ignore', 'pipe', 'pipe'] });
    for (const input of [child.stdout, child.stderr])
      createInterface({ input }).on('line', (line) => this.lines.push(line));
    running.add(child);
    this.child = child;
    this.exited = once(child, 'close').then(([status]) => {
      running.delete(child);
      return status;
    });
  }

  get output(): string {
    return this.lines.join('\n');
  }

  saying(pattern: RegExp): Promise<RegExpExecArray> {
    return until(() => {
      const match = pattern.exec(this.output);
      if (!match && !running.has(this.child)) throw new Error(`ended without saying ${pattern}:\n${this.output}`);
      return match;
    }).catch(async (error) => {
      await this.stop();
      throw error;
    });
  }

  /** Lets a frozen process go on. One signal could come just before it freezes. */
  thaw(): void {
    const timer = setInterval(() => this.child.kill('SIGCONT'), 20);
    this.exited.finally(() => clearInterval(timer));
  }

  stop(signal: NodeJS.Signals = 'SIGKILL'): Promise<number | null> {
    this.child.kill(signal);
    return this.exited;
  }
}

export const startGcnopt = (args: readonly string[], env?: NodeJS.ProcessEnv): Daemon =>
  new Daemon(process.execPath, [CLI, ...args], env);

export async function listening(daemon: Daemon): Promise<Daemon & { url: string }> {
  const [url] = await daemon.saying(/(?<=listening at )http:\/\/127\.0\.0\.1:\d+/);
  return Object.assign(daemon, { url });
}

export const startService = (flags: readonly string[] = [], env?: NodeJS.ProcessEnv) =>
  listening(startGcnopt(['serve', '--port', '0', '--workers', '1', ...flags], env));

/** Makes a process stop itself the first time that it logs such a line, so that a fault is sure to fall just there. */
const freezerFor = (pattern: RegExp): string => `
  import fs from 'node:fs';
  const write = fs.writeSync;
  fs.writeSync = (file, text, ...rest) => {
    const written = write(file, text, ...rest);
    if (!${pattern}.test(text)) return written;
    fs.writeSync = write;
    process.kill(process.pid, 'SIGSTOP');
    return written;
  };`;

/** With `freezeAt`, this waits until the worker has logged that. */
export async function startWorker(redisUrl: string, flags: readonly string[] = [], freezeAt?: RegExp): Promise<Daemon> {
  const args = ['worker', '--redis-url', redisUrl, '--workers', '1', '--log-level', 'debug', ...flags];
  const freezer = freezeAt ? ['--import', `data:text/javascript,${encodeURIComponent(freezerFor(freezeAt))}`] : [];
  const worker = new Daemon(process.execPath, [...freezer, CLI, ...args]);
  await worker.saying(freezeAt ?? /Redis is connected/);
  return worker;
}

/** It lies below the range that the system hands out, so no connection takes it while its server is down. */
export function freePort(): Promise<number> {
  return until(async () => {
    const port = randomInt(10_000, 32_000);
    const server = createServer().listen(port, '127.0.0.1');
    const isFree = await once(server, 'listening').catch(() => false);
    return isFree && once(server.close(), 'close').then(() => port);
  }) as Promise<number>;
}

/** Starting it again with the same folder and port reloads its append-only file. */
export async function startRedis(
  folder: string,
  port: number,
  flags: readonly string[] = [],
): Promise<Daemon & { url: string }> {
  const place = ['--bind', '127.0.0.1', '--port', String(port), '--dir', folder];
  const redis = new Daemon('redis-server', [...place, '--save', '', '--appendonly', 'yes', ...flags]);
  await redis.saying(/Ready to accept connections/);
  return Object.assign(redis, { url: `redis://127.0.0.1:${port}` });
}

export async function metric(url: string, name: string): Promise<number> {
  const lines = (await (await fetch(`${url}/metrics`)).text()).split('\n');
  return Number(lines.find((line) => line.startsWith(`${name} `))?.slice(name.length));
}
