/** Optimizes a tree of files into a mirror of it. */
import { mkdir, realpath, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Format, OptimizeOptions } from '../../optimizer/contract.js';
import { settingsOf } from '../../optimizer/settings.js';
import { forEachConcurrently } from '../../service/concurrently.js';
import { Gate } from '../../service/gate.js';
import { LIMITS } from '../../service/limits.js';
import { Totals } from '../../service/totals.js';
import { aboutFile, Failure } from '../failure.js';
import { statisticsTable } from '../opt.js';
import { optimizeOptionsOf } from '../options.js';
import { Journal } from './journal.js';
import { showProgress } from './progress.js';
import { localRunner, type Runner, remoteRunner } from './runners.js';
import { listTree, type Tree } from './tree.js';

export interface BatchFlags extends OptimizeOptions {
  out: string;
  server?: string;
  workers: number;
  extensions: string[];
  format?: Format;
  force?: boolean;
  stats?: boolean;
}

async function treeOf(inDir: string, { out, extensions }: BatchFlags): Promise<Tree> {
  if (!(await stat(inDir)).isDirectory())
    throw new Failure(`${inDir}: error: this is no folder. For one file, use gcnopt opt.`);
  await mkdir(out, { recursive: true });
  const realOut = await realpath(out);
  if (realOut === (await realpath(inDir)))
    throw new Failure('gcnopt: error: --out is the input folder, and the inputs would be overwritten.');
  const tree = await listTree(inDir, extensions, realOut);
  if (tree.files.length + tree.faults.length === 0)
    throw new Failure(`${inDir}: error: no file ends in ${extensions.join(' or ')}. --extensions names others.`);
  return tree;
}

/** Every message names its file, also when the fault lies in an option or with the server. */
const describeFailure = (input: string, { message }: Error): string =>
  message.startsWith(input) ? message : `${input}: error: ${message.replace(/^gcnopt: error: /, '')}`;

async function optimizeTree(inDir: string, tree: Tree, flags: BatchFlags, runner: Runner): Promise<Totals> {
  const { format, force } = flags;
  const options = optimizeOptionsOf(flags);
  const totals = new Totals();
  const journal = new Journal(flags.out);
  const progress = await showProgress(tree.files.length);
  // A thread's memory grows with its input, so large files take turns.
  const room = new Gate(LIMITS.maxInFlight.fallback);
  const fail = (message: string): void => {
    totals.add(undefined);
    progress.say(message);
  };
  for (const { message } of tree.faults) fail(`gcnopt: error: ${message}`);

  await forEachConcurrently(tree.files.values(), flags.workers + 1, async ({ path, bytes }) => {
    const [input, output] = [join(inDir, path), join(flags.out, path)];
    const earlier = journal.entries.get(path);
    const task = { input, output, scratch: journal.scratch, format, options, earlier: force ? undefined : earlier };
    try {
      const outcome = await room.hold(bytes, () => runner.run(task));
      if (outcome.kind === 'optimized') {
        journal.add(path, outcome.entry);
        totals.add(outcome.stats);
        for (const warning of outcome.warnings) progress.say(warning);
      }
    } catch (error) {
      if (runner.isHopeless(error)) throw error;
      fail(describeFailure(input, error as Error));
      // An earlier run's output must not pass for this input's.
      if (earlier) await rm(output, { force: true }).catch(() => {});
    }
    progress.advance();
  }).finally(() => {
    progress.stop();
    journal.removeScratch();
  });
  return totals;
}

function summaryOf({ files, faults, ignored }: Tree, { succeeded, failed, stats }: Totals, seconds: number): string {
  const upToDate = files.length + faults.length - succeeded - failed;
  const others = ignored > 0 ? `, ${ignored} ignored for their extension` : '';
  const change = succeeded > 0 ? ` ${stats.before.instructions} instructions became ${stats.after.instructions}.` : '';
  return `${succeeded} optimized, ${upToDate} up to date, ${failed} failed${others}, in ${seconds.toFixed(1)} s.${change}`;
}

export async function runBatch(inDir: string, flags: BatchFlags): Promise<void> {
  // A misspelt option is told once, and not for every file. A server may know options that this release does not.
  if (!flags.server) await aboutFile(inDir, () => settingsOf(flags));
  const tree = await treeOf(inDir, flags);
  const threads = Math.max(1, Math.min(flags.workers, tree.files.length));
  const runner = await (flags.server ? remoteRunner(flags.server) : localRunner(threads));
  const totals = await optimizeTree(inDir, tree, flags, runner).finally(() => runner.close());
  if (flags.stats) process.stdout.write(statisticsTable(totals.stats));
  console.log(summaryOf(tree, totals, process.uptime()));
  if (totals.failed > 0) process.exitCode = 1;
}
