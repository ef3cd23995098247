/** Valid, broken and oversized requests, from four times as many clients as the service has places. */
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import pMap from 'p-map';
import { optimize } from '../../dist/index.js';
import { startService } from '../../test/helpers/daemons.js';
import { EXAMPLE } from '../../test/helpers/workloads.js';
import { type Finding, MEMORY_NOISE, MIB, memoryDuring, percentile, send } from './client.js';

const [WARM_UP, REQUESTS] = [5000, 10_000];
const [THREADS, QUEUE] = [2, 6];
const CLIENTS = 4 * (THREADS + QUEUE);
/** Without a pause, a refused client would spend the whole run on refusals. */
const PAUSE_MS = 100;

interface Probe {
  readonly body: Buffer;
  readonly headers?: Record<string, string>;
  readonly status: number;
  /** The whole answer, or a problem's code. */
  readonly expected: string;
}

const OPTIMIZED = optimize({ format: 'mir-text', code: EXAMPLE }).code;
const refused = (status: number, expected: string, body: string | Buffer, headers = {}): Probe => ({
  status,
  expected,
  headers,
  body: Buffer.from(body),
});
const BAD = [
  refused(422, 'invalid-mir', EXAMPLE.replace(', implicit $exec', ' ? implicit $exec')),
  refused(400, 'invalid-json', JSON.stringify({ code: EXAMPLE }).slice(0, -9)),
  refused(413, 'too-large', Buffer.alloc(MIB + 1)),
  refused(413, 'too-large', gzipSync(Buffer.alloc(100 * MIB)), { 'content-encoding': 'gzip' }),
];

/** Of ten, four are bad, five are new and one repeats. The comment makes a mixed-up answer show. */
function probeFor(index: number): Probe {
  const comment = `# ${index % 10 === 9 ? 'repeated' : index}\n`;
  return BAD[index % 10] ?? { body: Buffer.from(EXAMPLE + comment), status: 200, expected: OPTIMIZED + comment };
}

async function verdictOn(url: string, { body, headers, status, expected }: Probe): Promise<string> {
  const response = await send(`${url}/v1/optimize`, body, headers);
  const answer = await text(response);
  const got = response.statusCode === 200 ? answer : JSON.parse(answer).code;
  if (response.statusCode === status && got === expected) return `correct ${status}`;
  if (got !== 'overloaded' || !response.headers['retry-after']) return `WRONG ${response.statusCode}`;
  await sleep(PAUSE_MS);
  return 'refused 503';
}

export async function mixed(): Promise<Finding> {
  const flags = `--workers ${THREADS} --max-queue ${QUEUE} --max-body 1MiB --cache-size 8MiB`;
  const service = await startService(flags.split(' '));
  const counts = new Map<string, number>();
  let sent = 0;
  const load = (requests: number) =>
    pMap(
      Array(requests).keys(),
      async () => {
        const verdict = await verdictOn(service.url, probeFor(sent++)).catch((error) => `WRONG ${error.message}`);
        counts.set(verdict, (counts.get(verdict) ?? 0) + 1);
      },
      { concurrency: CLIENTS },
    );
  await load(WARM_UP);
  counts.clear();
  const first = await memoryDuring(service.url, load(REQUESTS / 2));
  const second = await memoryDuring(service.url, load(REQUESTS / 2));
  await service.stop();

  const both = (share: number) => [first, second].map((half) => percentile(half, share).toFixed(0)).join(' then ');
  const tally = [...counts].sort().map(([verdict, count]) => `${count} ${verdict}`);
  return {
    holds: !tally.join().includes('WRONG') && percentile(second, 1) <= MEMORY_NOISE * percentile(first, 1),
    text: `${tally.join(', ')}; memory by halves: median ${both(0.5)} MiB, peak ${both(1)} MiB`,
  };
}
