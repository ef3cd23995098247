/** Where a batch's files are optimized: on this machine's threads, or on a server. */
import { packageFile } from '../../package/files.js';
import { LIMITS } from '../../service/limits.js';
import type { FileOutcome, FileTask } from './file.js';

export interface Runner {
  run(task: FileTask): Promise<FileOutcome>;
  /** Whether the next file would fail in the same way. */
  isHopeless(error: unknown): boolean;
  close(): Promise<void>;
}

export async function localRunner(threads: number): Promise<Runner> {
  const { Pool } = await import('../../runtime/pool.js');
  const pool = new Pool<FileTask, FileOutcome>(
    packageFile('dist/cli/batch/thread.js'),
    threads,
    LIMITS.threadHeap.fallback,
  );
  return { run: (task) => pool.run(task), isHopeless: () => false, close: () => pool.close() };
}

export async function remoteRunner(server: string): Promise<Runner> {
  const [{ optimizeFile }, { optimizeRemotely, ServerUnusable }] = await Promise.all([
    import('./file.js'),
    import('../remote.js'),
  ]);
  return {
    run: (task) => optimizeFile(task, (request) => optimizeRemotely(server, request)),
    isHopeless: (error) => error instanceof ServerUnusable,
    close: async () => {},
  };
}
