/** How quickly /healthz answers while every thread is busy with large modules. */
import pMap from 'p-map';
import { startService } from '../../test/helpers/daemons.js';
import { moduleOf } from '../../test/helpers/workloads.js';
import { type Finding, lastLine, percentile, sampleDuring, seconds, send } from './client.js';

const [MODULES, CLIENTS] = [3, 2];
const AIM_MS = 100;

export async function health(): Promise<Finding> {
  const body = Buffer.from(JSON.stringify({ target: 'gfx900', format: 'mir-text', code: moduleOf(50e6) }));
  const service = await startService(['--workers', '2', '--deadline', '600']);
  const load = pMap(
    Array(MODULES).keys(),
    async () => {
      const response = await send(`${service.url}/v1/optimize`, body);
      const end = await lastLine(response);
      if (response.statusCode !== 200) throw new Error(end);
    },
    { concurrency: CLIENTS },
  );
  const probe = async () => lastLine(await send(`${service.url}/healthz`));
  const times = await sampleDuring(load, 10, async () => 1000 * (await seconds(probe)));
  await service.stop();
  const [median, p99, worst] = [0.5, 0.99, 1].map((share) => percentile(times, share).toFixed(1));
  return {
    holds: percentile(times, 0.99) <= AIM_MS,
    text: `${times.length} probes: median ${median} ms, 99th percentile ${p99} ms, worst ${worst} ms`,
  };
}
