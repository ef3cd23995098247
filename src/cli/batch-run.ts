/** Optimizes a tree of files into a mirror of it. */
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { Semaphore } from 'async-mutex';
import pMap from 'p-map';
import type { Format, OptimizeOptions } from '../optimizer/contract.js';
import { settingsOf } from '../optimizer/settings.js';
import { buildOfServer, optimizeRemotely, ServerUnusable } from '../service/client.js';
import { LIMITS } from '../service/limits.js';
import { Totals } from '../service/totals.js';
import { Failure, InputError } from '../support/errors.js';
import { packageFile } from '../support/package-files.js';
import type { Tree } from '../support/tree.js';
import { buildId } from '../support/version.js';
import { type FileOutcome, type FileTask, optimizeFile } from './batch/file.js';
import { Mirror } from './batch/mirror.js';
import { aboutFile, describeDiagnostic, describeFailure, failureIn, isAboutOptions } from './failure.js';
import { statisticsTable } from './opt.js';
import { optimizeOptionsOf } from './options.js';
import { showProgress } from './progress.js';

export interface BatchFlags extends OptimizeOptions {
  out: string;
  server?: string;
  workers: number;
  extensions: string[];
  format?: Format;
  force?: boolean;
  stats?: boolean;
}

/** Where the files are optimized: on this machine's threads, or on a server. */
interface Runner {
  run(task: FileTask): Promise<FileOutcome>;
  close?(): Promise<void>;
}

async function runnerFor({ server, workers }: BatchFlags, files: number): Promise<Runner> {
  if (server) return { run: (task) => optimizeFile(task, (request) => optimizeRemotely(server, request)) };
  const { Pool } = await import('../service/threads/pool.js');
  const threads = Math.max(1, Math.min(workers, files));
  return new Pool<FileTask, FileOutcome>(packageFile('dist/threads/batch.js'), threads, LIMITS.threadHeap.fallback);
}

async function optimizeTree(inDir: string, mirror: Mirror, flags: BatchFlags, runner: Runner): Promise<Totals> {
  const { files, faults } = mirror.tree;
  const totals = new Totals();
  const progress = await showProgress(files.length);
  // A thread's memory grows with its input, so large files take turns.
  const mebibytes = (bytes: number): number => Math.ceil(Math.min(bytes + 1, LIMITS.maxInFlight.fallback) / 2 ** 20);
  const room = new Semaphore(mebibytes(Infinity));
  const fail = (message: string): void => {
    process.exitCode = 1;
    totals.add(undefined);
    progress.say(message);
  };
  for (const fault of faults) fail(describeFailure(fault));

  const isHopeless = (error: unknown): boolean => error instanceof ServerUnusable || isAboutOptions(error);
  const optimize = async (path: string): Promise<void> => {
    const input = mirror.take(path);
    if (!flags.force && mirror.isUpToDate(input)) return;
    try {
      const outcome = await runner.run({ bytes: input.bytes, format: flags.format, options: optimizeOptionsOf(flags) });
      if ('fault' in outcome) throw new InputError(outcome.fault.code, outcome.fault.message, outcome.fault.place);
      mirror.write(input, outcome.output);
      totals.add(outcome.stats);
      for (const diagnostic of outcome.diagnostics)
        if (diagnostic.severity === 'warning') progress.say(describeDiagnostic(join(inDir, path), diagnostic));
    } catch (error) {
      if (!isHopeless(error)) mirror.removeIfStale(input, (error as InputError).code === 'cannot-resume');
      throw error;
    }
  };
  const attempt = async ({ path, bytes }: Tree['files'][number]): Promise<void> => {
    try {
      await room.runExclusive(() => optimize(path), mebibytes(bytes));
    } catch (error) {
      if (isHopeless(error)) throw error;
      // Every message names its file, also when the fault lies in an option or with the server.
      const file = join(inDir, path);
      fail(describeFailure(error instanceof InputError ? failureIn(file, error) : (error as Error), file));
    }
    progress.advance();
  };
  await pMap(files, attempt, { concurrency: flags.workers + 1 }).finally(() => progress.stop());
  return totals;
}

function summaryOf({ files, faults, ignored }: Tree, { succeeded, failed, stats }: Totals, seconds: number): string {
  const upToDate = files.length + faults.length - succeeded - failed;
  const others = ignored > 0 ? `, ${ignored} ignored for their extension` : '';
  const change = succeeded > 0 ? ` ${stats.before.instructions} instructions became ${stats.after.instructions}.` : '';
  return `${succeeded} optimized, ${upToDate} up to date, ${failed} failed${others}, in ${seconds.toFixed(1)} s.${change}`;
}

export async function runBatch(inDir: string, flags: BatchFlags): Promise<void> {
  const { out, extensions, format } = flags;
  // A misspelt option is told once, and not for every file. A server may know options that this release does not.
  if (!flags.server) await aboutFile(inDir, () => settingsOf(flags));
  if (!(await stat(inDir)).isDirectory()) throw new Failure('this is no folder. For one file, use gcnopt opt.', inDir);
  const build = flags.server ? await buildOfServer(flags.server) : buildId();
  const mirror = new Mirror(inDir, out, extensions, [build, format, optimizeOptionsOf(flags)]);
  const { tree } = mirror;
  if (tree.files.length + tree.faults.length === 0)
    throw new Failure(`no file ends in ${extensions.join(' or ')}. --extensions names others.`, inDir);
  const runner = await runnerFor(flags, tree.files.length);
  const totals = await aboutFile(inDir, () => optimizeTree(inDir, mirror, flags, runner)).finally(() =>
    runner.close?.(),
  );
  if (flags.stats) process.stdout.write(statisticsTable(totals.stats));
  console.log(summaryOf(tree, totals, process.uptime()));
}
