/** The service's memory during one batch, and during one ten times as long. */
import { Readable } from 'node:stream';
import { startService } from '../../test/helpers/daemons.js';
import { chain, toNdjson } from '../../test/helpers/workloads.js';
import { type Finding, lastLine, MEMORY_NOISE, memoryDuring, percentile, send } from './client.js';

const SHORT = 1000;
/** Mostly comment, so that the long stream is a gigabyte and still ends within a minute or two. */
const CODE = `${chain('f')}#${'-'.repeat(100_000)}\n`;

function* lines(count: number): Generator<string> {
  for (let id = 0; id < count; id++) yield toNdjson([{ id, target: 'gfx900', code: `${CODE}# ${id}\n` }]);
}

async function peakFor(items: number): Promise<number> {
  const service = await startService(['--workers', '2', '--cache-size', '8MiB']);
  const batch = send(`${service.url}/v1/batch`, Readable.from(lines(items))).then(lastLine);
  const memory = await memoryDuring(service.url, batch);
  await service.stop();
  if (JSON.parse(await batch).succeeded !== items) throw new Error(await batch);
  return percentile(memory, 1);
}

export async function stream(): Promise<Finding> {
  const [short, long] = [await peakFor(SHORT), await peakFor(10 * SHORT)];
  return {
    holds: long <= MEMORY_NOISE * short,
    text: `peak memory ${short.toFixed(0)} MiB for ${SHORT} items, ${long.toFixed(0)} MiB for ${10 * SHORT}`,
  };
}
