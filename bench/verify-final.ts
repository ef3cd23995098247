/**
 * npm run bench:final -- --before DIR --after DIR [--every N]
 * Runs the listings of the same name in two folders, and reports the verdicts and what each side executes.
 */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { COUNT_FIELDS } from '../dist/check/final/runner.js';
import { readListing } from '../dist/formats/assembly/listing.js';
import { compareListings } from '../dist/optimizer/verify.js';

const {
  before = '',
  after = '',
  every,
} = parseArgs({
  options: { before: { type: 'string' }, after: { type: 'string' }, every: { type: 'string', default: '1' } },
}).values;
const read = (folder: string, name: string) => readListing(readFileSync(join(folder, name), 'utf8'));
const results = readdirSync(before, { recursive: true, encoding: 'utf8' })
  .filter((name) => name.endsWith('.s') && existsSync(join(after, name)))
  .sort()
  .filter((_, index) => index % Number(every) === 0)
  .flatMap((name) => compareListings(read(before, name), read(after, name)).map((result) => ({ name, ...result })));

for (const { name, verdict, reason } of results) if (verdict !== 'equal') console.log(`${name}: ${verdict}: ${reason}`);
const count = (verdict: string): number => results.filter((each) => each.verdict === verdict).length;
const sum = (values: readonly number[]): number => values.reduce((total, each) => total + each, 0);
const percent = (ratio: number): string => `${(100 * ratio).toFixed(1)}%`;
const reached = sum(results.map((each) => each.reached)) / sum(results.map((each) => each.instructions));
console.log(
  `${results.length} functions: ${count('equal')} equal, ${count('different')} different, ${count('inconclusive')} inconclusive; ${percent(reached)} of their instructions ran`,
);
const counted = results.flatMap(({ name, counts }) => (counts ? { name, ...counts } : []));
for (const field of COUNT_FIELDS) {
  const ratios = counted
    .filter((each) => each.before[field] && each.after[field])
    .map((each) => ({ name: each.name, ratio: each.after[field] / each.before[field] }));
  const total = sum(counted.map((each) => each.after[field])) / sum(counted.map((each) => each.before[field]));
  const geomean = Math.exp(sum(ratios.map(({ ratio }) => Math.log(ratio))) / ratios.length);
  const hurt = ratios.filter(({ ratio }) => ratio > 1).sort((a, b) => b.ratio - a.ratio);
  const worst = hurt
    .slice(0, field === 'instructions' ? 5 : 0)
    .map(({ name, ratio }) => `\n  +${percent(ratio - 1)} ${name}`);
  console.log(
    `${field}: total ${percent(total - 1)}, geomean ${percent(geomean - 1)}, helped ${ratios.filter(({ ratio }) => ratio < 1).length}, hurt ${hurt.length}${worst.join('')}`,
  );
}
process.exitCode = count('different') > 0 ? 1 : 0;
