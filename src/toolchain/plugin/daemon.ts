/** The optimizer that a user's builds share when no server is named: the service, on a socket in a private folder. */
import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { lstatSync, mkdirSync, rmSync, statSync } from 'node:fs';
import { connect, createServer, type Server } from 'node:net';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { BUNDLE } from '../../support/bundle.js';
import { VERSION } from '../../support/version.js';
import { COMMAND } from './build.js';
import { whileLocked } from './lock.js';
import { socketFolder } from './sockets.js';

/** A compiler spends about a tenth of its time waiting for the optimizer, and each thread costs memory and warming. */
const CORES_FOR_EACH_THREAD = 4;
const POLL_MS = 25;

/** Each installation has its own, so that no build is served by another version. */
export function daemonSocket(): string {
  const user = process.getuid?.();
  const folder = join(socketFolder(), `gcnopt-${user}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const found = lstatSync(folder);
  if (!found.isDirectory() || found.uid !== user || found.mode & 0o077)
    throw new Error(`${folder} is not private to this user. Remove it, or set TMPDIR`);
  const installation = createHash('sha256').update(`${VERSION} ${BUNDLE} ${statSync(BUNDLE).mtimeMs}`);
  return join(folder, installation.digest('hex').slice(0, 16));
}

async function answers(path: string): Promise<boolean> {
  const probe = connect(path);
  return once(probe, 'connect')
    .then(Boolean, () => false)
    .finally(() => probe.destroy());
}

export async function ensureDaemon(path: string, signal: AbortSignal): Promise<void> {
  if (await answers(path)) return;
  // It outlives this compile, so it must hold neither the build's pipes nor its folder.
  const child = spawn(process.execPath, [COMMAND, 'daemon', path], { detached: true, stdio: 'ignore', cwd: '/' });
  child.on('error', () => {}).unref();
  while (!(await answers(path))) {
    if (child.exitCode || child.signalCode) throw new Error(`"gcnopt daemon ${path}" failed to start`);
    await sleep(POLL_MS, undefined, { signal });
  }
}

/** Takes the socket, unless another daemon has it. */
async function claim(server: Server, path: string): Promise<boolean> {
  return whileLocked(path, async () => {
    if (await answers(path)) return false;
    // A daemon that was killed has left its socket.
    rmSync(path, { force: true });
    await once(server.listen(path), 'listening');
    return true;
  });
}

/** A parallel build starts many at once. All but one end before they have loaded the service. */
export async function runDaemon(path: string, idleSeconds: number): Promise<void> {
  const server = createServer({ pauseOnConnect: true });
  const app = claim(server, path).then(async (isMine) => {
    if (!isMine) process.exit();
    const { buildApp } = await import('../../service/http/app.js');
    const service = await buildApp({
      workers: Math.ceil(availableParallelism() / CORES_FOR_EACH_THREAD),
      hasPages: false,
    });
    await service.ready();
    return service;
  });
  let connections = 0;
  let idle: NodeJS.Timeout | undefined;
  server.on('connection', async (socket) => {
    connections++;
    socket.on('error', () => {});
    socket.on('close', () => {
      connections--;
      idle?.refresh();
    });
    (await app).server.emit('connection', socket);
    socket.resume();
  });
  await app;
  // Not before: on a busy machine the start alone may take that long.
  idle = setTimeout(() => connections === 0 && server.close(() => process.exit()), 1000 * idleSeconds);
}
