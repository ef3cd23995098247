/** Two workers against one: processes on a durable job, and the threads of `gcnopt batch`. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { freePort, startGcnopt, startRedis, startService, startWorker } from '../../test/helpers/daemons.js';
import { toNdjson } from '../../test/helpers/workloads.js';
import { type Finding, lastLine, percentile, seconds, send } from './client.js';

export interface Setup {
  /** An empty folder. */
  readonly scratch: string;
  readonly modules: readonly string[];
  readonly rounds: number;
}

/** The two alternate, so that a change in the machine's load falls on both. */
async function compare({ rounds }: Setup, aim: number, time: (workers: number) => Promise<number>): Promise<Finding> {
  const pairs: [number, number][] = [];
  while (pairs.length < rounds) pairs.push([await time(1), await time(2)]);
  const ratio = percentile(
    pairs.map(([one, two]) => one / two),
    0.5,
  );
  const times = pairs.map((pair) => pair.map((each) => each.toFixed(1)).join('/')).join(', ');
  return { holds: ratio >= aim, text: `two are ${ratio.toFixed(2)} times as fast as one (seconds, one/two: ${times})` };
}

export async function jobs(setup: Setup): Promise<Finding> {
  // Rewriting its file, Redis would compress the results of all earlier rounds on a core that a worker needs.
  const redis = await startRedis(setup.scratch, await freePort(), ['--auto-aof-rewrite-percentage', '0']);
  const api = await startService(['--redis-url', redis.url]);
  const runJob = async (modules: readonly string[]): Promise<number> => {
    const body = Buffer.from(toNdjson(modules.map((code) => ({ code }))));
    return seconds(async () => {
      const accepted = await send(`${api.url}/v1/jobs?target=gfx900`, body, { 'cache-control': 'no-cache' });
      const { id } = JSON.parse(await text(accepted));
      const summary = await lastLine(await send(`${api.url}/v1/jobs/${id}/results?after=${modules.length}`));
      if (JSON.parse(summary).succeeded !== modules.length) throw new Error(summary);
    });
  };
  const finding = await compare(setup, 1.4, async (count) => {
    const workers = await Promise.all(
      Array.from({ length: count }, () => startWorker(redis.url, ['--log-level', 'info'])),
    );
    // Workers live long, so they are timed warm: each has seen as much as one job before.
    for (let warming = 0; warming < count; warming++) await runJob(setup.modules);
    const time = await runJob(setup.modules);
    await Promise.all(workers.map((worker) => worker.stop('SIGTERM')));
    return time;
  });
  await Promise.all([api.stop(), redis.stop()]);
  return finding;
}

export function tree(setup: Setup): Promise<Finding> {
  const [input, out] = [join(setup.scratch, 'in'), join(setup.scratch, 'out')];
  mkdirSync(input);
  for (const [index, code] of setup.modules.entries()) writeFileSync(join(input, `${index}.mir`), code);
  return compare(setup, 1.5, (workers) =>
    seconds(async () => {
      const batch = startGcnopt([
        'batch',
        input,
        '--out',
        out,
        '--target',
        'gfx900',
        '--force',
        '--workers',
        `${workers}`,
      ]);
      if ((await batch.exited) !== 0) throw new Error(batch.output);
    }),
  );
}
