/** A lean HTTP client, so that the benchmark leaves the cores to the service. */
import { type IncomingMessage, type OutgoingHttpHeaders, request } from 'node:http';
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { metric } from '../../test/helpers/daemons.js';

export interface Finding {
  readonly holds: boolean;
  readonly text: string;
}

export const MIB = 2 ** 20;

export function send(
  url: string,
  body?: Buffer | Readable,
  headers: OutgoingHttpHeaders = {},
): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    const sending = request(url, { method: body ? 'POST' : 'GET', headers }, resolve).on('error', reject);
    if (body instanceof Readable) body.pipe(sending);
    else sending.end(body);
  });
}

/** Reads an answer to its end, and keeps only the last line. */
export async function lastLine(response: IncomingMessage): Promise<string> {
  let tail: Buffer[] = [];
  for await (const chunk of response) tail = [...tail.slice(-1), chunk];
  return String(Buffer.concat(tail)).trimEnd().split('\n').at(-1) ?? '';
}

export const percentile = (values: readonly number[], share: number): number =>
  values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1] ?? Number.NaN;

/** Takes a sample after each pause until the work ends. */
export async function sampleDuring(work: Promise<unknown>, pauseMs: number, sample: () => Promise<number>) {
  let isOver = false;
  const samples: number[] = [];
  const sampling = async (): Promise<void> => {
    for (; !isOver; await sleep(pauseMs)) samples.push(await sample());
  };
  await Promise.all([sampling(), work.finally(() => (isOver = true))]);
  return samples;
}

/** The service's resident memory in MiB, ten times a second. */
export const memoryDuring = (url: string, work: Promise<unknown>): Promise<number[]> =>
  sampleDuring(work, 100, async () => (await metric(url, 'process_resident_memory_bytes')) / MIB);

/** Resident memory swings by a few percent with the collector's timing. */
export const MEMORY_NOISE = 1.05;

export async function seconds(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();
  return (performance.now() - started) / 1000;
}
