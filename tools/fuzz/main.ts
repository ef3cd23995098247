/**
 * npm run fuzz -- --programs 100000 [--seed N]   generated programs against the interpreter and llc-22's verifier
 * npm run fuzz -- --show SEED --target CPU       prints one program
 */
import { parseArgs } from 'node:util';
import { targetFor } from '../../dist/core/target/target.js';
import { checkBatch, noFindings } from './campaign.js';
import { randomProgram } from './programs.js';

const BATCH = 250;
const text = (fallback: string) => ({ type: 'string', default: fallback }) as const;
const { programs, seed, show, target, features } = parseArgs({
  options: { programs: text('2500'), seed: text('0'), show: text(''), target: text('gfx900'), features: text('') },
}).values;

if (show) process.stdout.write(randomProgram(Number(show), targetFor(target, features)));
else {
  const findings = noFindings();
  for (let done = 0; done < Number(programs); done += BATCH) {
    const known = findings.faults.length;
    checkBatch(Number(seed) + done, BATCH, true, findings);
    for (const fault of findings.faults.slice(known)) console.log(fault);
  }
  const { changed, inconclusive, rewrites, faults } = findings;
  console.log(
    `${findings.programs} programs, ${changed} changed by ${rewrites} rewrites, ${inconclusive} inconclusive, ${faults.length} faults`,
  );
  process.exitCode = faults.length ? 1 : 0;
}
