/** `npm run bench:model`: sets the model of time beside llvm-mca, on the hottest loop of each function of two folders. */
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import { formatPercent } from '../src/cli/report/metrics.js';
import { isRdna } from '../src/core/target/rates.js';
import type { Target } from '../src/core/target/target.js';
import { hotCodeOf } from '../src/formats/assembly/hot-code.js';
import { cpuOf, targetOf } from '../src/formats/assembly/listed-target.js';
import { readListing } from '../src/formats/assembly/listing.js';
import { listTree } from '../src/support/tree.js';
import { LLVM } from './corpus/toolchain.js';

/** Cycles of one trip of a wave alone. */
type Times = Record<'model' | 'mca', number>;

const TRIPS = 8;
const TOLERANCE = 0.25;
/** A smaller change has no sign worth comparing. */
const LEAST_CHANGE = 0.02;

/** llvm-mca takes a barrier for 2,000 cycles and a hint for one, and counts GCN's cycles in fours. */
function cyclesByMca(lines: readonly string[], target: Target): number {
  const input = lines.filter((line) => !/^s_(barrier|delay_alu|clause)/.test(line)).join('\n');
  const wave = isRdna(target) ? [`-mattr=+wavefrontsize${target.waveSize}`] : [];
  const totalOf = (trips: number): number => {
    const flags = ['-mtriple=amdgcn', `-mcpu=${target.cpu}`, ...wave, `-iterations=${trips}`, '-all-views=false'];
    const output = execFileSync(`llvm-mca-${LLVM}`, [...flags, '-summary-view'], { input, stdio: 'pipe' });
    return Number(/Total Cycles: +(\d+)/.exec(output.toString())?.[1]);
  };
  return ((totalOf(1 + TRIPS) - totalOf(1)) / TRIPS) * (isRdna(target) ? 1 : 4);
}

function loopsIn(path: string): Map<string, Times> {
  const listing = readListing(existsSync(path) ? readFileSync(path, 'utf8') : '');
  const cpu = cpuOf(listing);
  const loops = new Map<string, Times>();
  for (const listed of listing.functions) {
    const hot = hotCodeOf(listing, listed);
    if (!cpu || !hot?.isLoop) continue;
    const texts = hot.lines.map(({ text }) => text);
    loops.set(listed.name, { model: hot.cycles, mca: cyclesByMca(texts, targetOf(listing, listed, cpu)) });
  }
  return loops;
}

const meanOf = (ratios: readonly number[]): number =>
  Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / ratios.length);

function compare({ before, after }: { before: string; after: string }): void {
  const pairs = listTree(before, ['.s']).files.flatMap(({ path }) => {
    const later = loopsIn(join(after, path));
    return [...loopsIn(join(before, path))].flatMap(([name, old]) => {
      const current = later.get(name);
      return current ? { old, change: { model: current.model / old.model, mca: current.mca / old.mca } } : [];
    });
  });
  const ratios = pairs.map(({ old }) => old.model / old.mca);
  const close = ratios.filter((ratio) => Math.abs(Math.log(ratio)) <= Math.log(1 + TOLERANCE));
  const changes = pairs.map(({ change }) => change);
  const moved = changes.filter(({ model, mca }) => Math.max(Math.abs(model - 1), Math.abs(mca - 1)) >= LEAST_CHANGE);
  const opposed = moved.filter(({ model, mca }) => (model - 1) * (mca - 1) < 0);
  const meanChange = (by: keyof Times): string => formatPercent(100 * (meanOf(changes.map((each) => each[by])) - 1));
  console.log(`${pairs.length} loops; the model gives ${meanOf(ratios).toFixed(2)} times llvm-mca's cycles`);
  console.log(`${close.length} are within ${100 * TOLERANCE}% of each other`);
  console.log(`The change is ${meanChange('model')} by the model, and ${meanChange('mca')} by llvm-mca`);
  console.log(
    `Of ${moved.length} that change by ${100 * LEAST_CHANGE}% in one, ${opposed.length} go the other way in the other`,
  );
}

new Command('npm run bench:model --')
  .requiredOption('--before <folder>', 'listings')
  .requiredOption('--after <folder>', 'other versions of them, under the same names')
  .action(compare)
  .parse();
