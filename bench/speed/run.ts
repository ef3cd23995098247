/**
 * npm run bench:speed [-- --ir DIR --rounds N --only PART]
 * Times one warm worker beside llc's own folding passes on the same MIR. It needs Linux, for the memory figure.
 */
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { parseArgs } from 'node:util';
import { tuneV8 } from '../../dist/service/threads/v8-tuning.js';
import { startService } from '../../test/helpers/daemons.js';
import { buildCorpus } from '../corpus/index.js';
import { llc } from '../llc.js';
import { type Finding, MIB, percentile, seconds, send } from '../load/client.js';
import { tree } from '../load/scaling.js';
import { SHAPES } from './shapes.js';
import { splitTime } from './split.js';

const CPU = 'gfx900';
const PEER = ['-x=mir', '-run-pass=peephole-opt,si-fold-operands,dead-mi-elimination'];
const SMALL_STEPS = 10_000;
/** The trees for `gcnopt batch` hold the suite this many times. In the smaller one, each thread's warming up weighs more. */
const TREE_COPIES = [10, 30];

const options = parseArgs({
  options: { ir: { type: 'string' }, rounds: { type: 'string', default: '5' }, only: { type: 'string', default: '' } },
}).values;
const { ir } = options;
const rounds = Number(options.rounds);
const paths = ir
  ? readdirSync(ir)
      .sort()
      .map((name) => join(ir, name))
  : await buildCorpus({ suites: ['darktable'] });

const selected = (source: string): string[] => [llc(CPU, ['-stop-after=finalize-isel'], source) ?? []].flat();
const [first = '', ...others] = paths;
const linkFlags = ['-S', first, ...others.map((path) => `--override=${path}`)];
const [large = ''] = selected(execFileSync('llvm-link-22', linkFlags, { encoding: 'utf8', maxBuffer: 1 << 30 }));
const files = paths.flatMap((path) => selected(readFileSync(path, 'utf8')));
const scratch = mkdtempSync(join(tmpdir(), 'gcnopt-speed-'));

async function medianOf(measure: () => Promise<number>, count = rounds): Promise<number> {
  const values: number[] = [];
  while (values.length < count) values.push(await measure());
  return percentile(values, 0.5);
}

function posting(url: string, modules: readonly string[], isRaw = false): () => Promise<number> {
  const bodies = modules.map((code) => Buffer.from(isRaw ? code : JSON.stringify({ format: 'mir-text', code })));
  return () =>
    seconds(async () => {
      for (const body of bodies) {
        const response = await send(`${url}/v1/optimize?target=${CPU}`, body, { 'cache-control': 'no-cache' });
        const answer = await buffer(response);
        if (response.statusCode !== 200) throw new Error(String(answer));
      }
    });
}

/** The two alternate, so that a change in the machine's load falls on both. */
async function besideLlc(modules: readonly string[], aim: number, isRaw = false): Promise<Finding> {
  const ours = posting(service.url, modules, isRaw);
  const theirs = () => seconds(async () => modules.map((code) => llc(CPU, PEER, code)));
  await ours();
  const ratio = await medianOf(async () => (await theirs()) / (await ours()));
  return { holds: ratio >= aim, text: `${ratio.toFixed(1)} times as fast as llc (aim: ${aim})` };
}

async function twoThreads(): Promise<Finding> {
  const pair = await startService(['--workers', '2']);
  const [one, two] = [posting(service.url, [large]), posting(pair.url, [large])];
  // Each thread compiles the optimizer for itself, and each of two sees only half of a request.
  for (const warming of [one, one, two, two, two, two]) await warming();
  const ratio = await medianOf(async () => (await one()) / (await two()));
  await pair.stop();
  return { holds: ratio >= 1.5, text: `${ratio.toFixed(2)} times as fast as one thread (aim: 1.5)` };
}

async function memory(threads: number): Promise<Finding> {
  const fresh = await startService(['--workers', String(threads)]);
  const peakAfterRequest = async (): Promise<number> => {
    await posting(fresh.url, [large])();
    return 1024 * Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${fresh.child.pid}/status`, 'utf8'))?.[1]);
  };
  const [peak, , later] = [await peakAfterRequest(), await peakAfterRequest(), await peakAfterRequest()];
  await fresh.stop();
  const [once, thrice] = [peak, later].map((bytes) => `${(bytes / large.length).toFixed(1)} times the input`);
  const text = `the whole service peaks at ${(peak / MIB).toFixed(0)} MiB, ${once}; over three requests, ${thrice}`;
  return { holds: peak < 12 * large.length, text };
}

async function coldStart(): Promise<Finding> {
  const path = join(scratch, 'median.mir');
  writeFileSync(path, files.toSorted((a, b) => a.length - b.length)[files.length >> 1] ?? '');
  // Variables such as NODE_EXTRA_CA_CERTS slow the start of any Node program.
  const milliseconds = async (...args: string[]): Promise<number> =>
    1000 * (await medianOf(() => seconds(async () => execFileSync(process.execPath, args, { env: {} })), 4 * rounds));
  const [ours, node] = [
    await milliseconds('dist/cli/main.js', 'opt', path, '--target', CPU),
    await milliseconds('--eval', '0'),
  ];
  return { holds: ours < 250, text: `${ours.toFixed(0)} ms, ${(ours / node).toFixed(1)} times an empty Node program` };
}

async function split(): Promise<Finding> {
  tuneV8();
  const overHttp = posting(service.url, [large]);
  const totals = new Map<string, number>();
  for (let warming = 0; warming < 2; warming++) splitTime(large, CPU);
  for (let round = 0; round < rounds; round++)
    for (const [part, time] of splitTime(large, CPU)) totals.set(part, (totals.get(part) ?? 0) + time / rounds);
  const inProcess = [...totals.values()].reduce((sum, time) => sum + time);
  const transport = 1000 * (await medianOf(overHttp)) - inProcess;
  const shares = [...totals.set('transport', transport)].map(
    ([part, time]) => `${part} ${((100 * time) / (inProcess + transport)).toFixed(0)}%`,
  );
  return { holds: true, text: shares.join(', ') };
}

async function growth(shape: (steps: number) => string): Promise<Finding> {
  const [small, tenfold] = [
    posting(service.url, [shape(SMALL_STEPS)]),
    posting(service.url, [shape(10 * SMALL_STEPS)]),
  ];
  await small();
  const ratio = await medianOf(async () => (await tenfold()) / (await small()), 3);
  return { holds: ratio <= 15, text: `ten times the size takes ${ratio.toFixed(1)} times as long` };
}

function batch(copies: number): Promise<Finding> {
  const modules = Array.from({ length: copies }, () => files).flat();
  return tree({ scratch: mkdtempSync(join(scratch, 'tree-')), modules, rounds: 3 });
}

const service = await startService();
const PARTS: Record<string, () => Promise<Finding>> = {
  'one module': () => besideLlc([large], 4),
  'one module, raw body': () => besideLlc([large], 4, true),
  'file by file': () =>
    besideLlc(
      files.filter((_, index) => index % 5 === 0),
      10,
    ),
  'split of one module': split,
  'two threads': twoThreads,
  'memory, one thread': () => memory(1),
  'memory, two threads': () => memory(2),
  'cold gcnopt opt': coldStart,
  ...Object.fromEntries(
    TREE_COPIES.map((copies) => [`gcnopt batch, ${copies * files.length} files`, () => batch(copies)]),
  ),
  ...Object.fromEntries(Object.entries(SHAPES).map(([name, shape]) => [`growth, ${name}`, () => growth(shape)])),
};

console.log(`${files.length} files; linked, ${(large.length / MIB).toFixed(1)} MiB of MIR`);
for (const [name, measure] of Object.entries(PARTS).filter(([name]) => new RegExp(options.only).test(name))) {
  const { holds, text } = await measure();
  console.log(`${holds ? 'holds' : 'MISSED'} ${name}: ${text}`);
  if (!holds) process.exitCode = 1;
}
await service.stop();
rmSync(scratch, { recursive: true });
