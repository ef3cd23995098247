/**
 * Optimizes folders of MIR, and proves each arithmetic rewrite that is committed, from its instructions before and after.
 *
 *   npm run validate -- FOLDER... [--target CPU] [--before-machine-cse] [--every N] [--show]
 *
 * --show prints the rewrites that were not proved. It fails if one is refuted, or fewer than 90% are proved.
 */
import { parseArgs } from 'node:util';
import { CORPUS_OPTIONS, corpusOf, optimizeFile } from '../corpus.js';
import { startSolver } from '../prove/solver.js';
import { PROOF_STATUSES, type ProofStatus, Validator } from './validator.js';

const LEAST_PROVED = 0.9;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { ...CORPUS_OPTIONS, show: { type: 'boolean' } },
});
const files = corpusOf(positionals, values);

const solver = await startSolver(15_000, 3_000_000);
const validator = new Validator(solver);
const noCounts = (): Record<ProofStatus, number> => ({ proved: 0, undecided: 0, inexpressible: 0, refuted: 0 });
const byRule: Record<string, Record<ProofStatus, number>> = {};
const total = noCounts();
for (const file of files) {
  optimizeFile(file, validator.observe);
  for (const { rule, function: name, outcome, detail } of await validator.decide()) {
    byRule[rule] ??= noCounts();
    byRule[rule][outcome]++;
    total[outcome]++;
    if (outcome === 'refuted' || (values.show && outcome !== 'proved'))
      console.log(`${outcome}: ${rule} in ${name} of ${file.path}\n${detail}\n`);
  }
}
await solver.close();

const fired = PROOF_STATUSES.reduce((sum, outcome) => sum + total[outcome], 0);
const share = fired ? total.proved / fired : 1;
console.table(Object.fromEntries(Object.entries(byRule).sort(([, a], [, b]) => b.proved - a.proved)));
console.log(`Not arithmetic: ${[...validator.others].map(([name, count]) => `${count} ${name}`).join(', ') || 'none'}`);
console.log(
  `${fired} arithmetic rewrites in ${files.length} files: ${PROOF_STATUSES.map((each) => `${total[each]} ${each}`).join(', ')}.`,
  `${(100 * share).toFixed(2)}% are proved, by ${validator.distinctProofs} distinct proofs.`,
);
process.exit(total.refuted > 0 || share < LEAST_PROVED ? 1 : 0);
