/** The process that a user's builds share. The plugin starts it (plugin/daemon-line.h), and it hands each line to a thread. */
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { availableParallelism } from 'node:os';
import { basename, dirname } from 'node:path';
import { MessageChannel, Worker } from 'node:worker_threads';
import { LIMITS } from '../../service/limits.js';
import { threadLimits } from '../../service/threads/v8-tuning.js';
import { packageFile } from '../../support/package-files.js';
import { buildId } from '../../support/version.js';

/** A compiler waits for about a third of its back end's time, and each thread costs memory and warming. */
const [COMPILERS_FOR_EACH_THREAD, CORES_FOR_EACH_THREAD] = [3, 2];
const HEARTBEAT_MS = 2000;

interface Thread {
  readonly worker: Worker;
  conversations: number;
}

const threads = new Set<Thread>();

/** A daemon that cannot work ends, and the next compile starts another. Its compilers notice, and make no code. */
function giveUp(cause: string): never {
  console.error(cause);
  process.exit(1);
}

function startThread(): Thread {
  const resourceLimits = threadLimits(LIMITS.threadHeap.fallback);
  const worker = new Worker(packageFile('dist/threads/daemon.js'), { resourceLimits, execArgv: [], env: {} });
  const thread = { worker, conversations: 0 };
  worker.on('error', (error) => giveUp(error.message));
  worker.once('message', (build) => build === buildId() || giveUp('gcnopt was replaced while the daemon ran'));
  threads.add(thread);
  return thread;
}

/** The first threads do the most, and so are the warmest. */
function threadWithRoom(): Thread {
  const all = [...threads];
  const free = all.find(({ conversations }) => conversations < COMPILERS_FOR_EACH_THREAD);
  if (free || all.length * CORES_FOR_EACH_THREAD < availableParallelism()) return free ?? startThread();
  return all.reduce((least, each) => (each.conversations < least.conversations ? each : least));
}

function handOver(socket: Socket): void {
  const thread = threadWithRoom();
  const { port1: ours, port2: theirs } = new MessageChannel();
  thread.conversations++;
  thread.worker.postMessage(theirs, [theirs]);
  socket.on('data', (bytes) => ours.postMessage(bytes)).on('close', () => ours.postMessage(null));
  ours.on('message', (text) => socket.write(text));
  ours.on('close', () => {
    thread.conversations--;
    socket.end();
  });
}

export async function runDaemon(path: string, idleSeconds: number): Promise<void> {
  // Whoever has started the daemon stops listening once it is ready.
  for (const stream of [process.stdout, process.stderr]) stream.removeAllListeners('error').on('error', () => {});
  // The whole path may be too long for a socket.
  process.chdir(dirname(path));
  buildId();
  await once(startThread().worker, 'message');
  const sockets = new Set<Socket>();
  const server = createServer().listen(basename(path));
  await once(server, 'listening');
  const inode = () => statSync(path, { throwIfNoEntry: false })?.ino;
  const own = inode();
  const endIfUnused = (): void => {
    if (sockets.size > 0) return;
    // Closing removes the socket's file, which by now may be another daemon's.
    if (inode() === own) server.close();
    process.exit();
  };
  const idle = setTimeout(endIfUnused, 1000 * idleSeconds);
  server.on('connection', (socket) => {
    sockets.add(socket);
    socket.on('error', () => {});
    socket.on('close', () => {
      sockets.delete(socket);
      idle.refresh();
    });
    handOver(socket);
  });
  setInterval(() => {
    for (const socket of sockets) if (socket.writable) socket.write(' ');
    if (inode() !== own) endIfUnused();
  }, HEARTBEAT_MS);
  console.log('ready');
}
