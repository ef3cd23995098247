/**
 * Looks for rules that the optimizer lacks, in what it leaves of folders of MIR.
 *
 *   npm run mine -- FOLDER... [--target CPU] [--before-machine-cse] [--every N] [--shapes N]
 *
 * Each folder that holds files is a project. It searches the N shapes that rank highest, and prints the proved rules
 * and then the shapes for which it found none, each with its share of an average function's instructions.
 */
import { parseArgs } from 'node:util';
import type { Analysis } from '../../dist/core/analysis/analysis.js';
import { constant, type Variable } from '../../dist/core/semantics/operation.js';
import { CORPUS_OPTIONS, corpusOf, optimizeFile } from '../corpus.js';
import { startSolver } from '../prove/solver.js';
import { Harvest, type Instance, type Shape } from './harvest.js';
import { commonestInstances, mine } from './miner.js';
import { inNotation, ruleInNotation } from './notation.js';
import { substituted } from './search.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { ...CORPUS_OPTIONS, shapes: { type: 'string', default: '300' } },
});

const harvest = new Harvest();
for (const file of corpusOf(positionals, values)) {
  const functions = new Set<Analysis>();
  optimizeFile(file, (observer, analysis) => {
    functions.add(analysis);
    return observer;
  });
  for (const analysis of functions) harvest.add(analysis, file.project);
}

const percent = (share: number): string => `${(100 * share).toFixed(3)}%`;
const projectsOf = ({ shares }: Shape): string => [...shares.keys()].join(' ');

function commonestOf(shape: Shape): string {
  const { constants } = commonestInstances(shape)[0] as Instance;
  const bitsIn = (part: unknown) => constants.get(part as Variable);
  return inNotation(
    substituted(shape.pattern, (part) => (bitsIn(part) === undefined ? undefined : constant(bitsIn(part) ?? 0, 32))),
  );
}

const solver = await startSolver(5000, 300_000);
const rules: { score: number; text: string }[] = [];
const barren: string[] = [];
const shapes = harvest.ranked().slice(0, Number(values.shapes));
for (const [index, shape] of shapes.entries()) {
  if (process.stderr.isTTY) process.stderr.write(`shape ${index + 1} of ${shapes.length}\r`);
  const share = harvest.shareOf(shape);
  const mined = await mine(shape, solver);
  for (const { rule, saves, part } of mined) {
    const note = `// saves ${saves} of ${shape.instructions}, ${percent(share * part * saves)}; the shape is in ${projectsOf(shape)}`;
    rules.push({
      score: share * part * saves * shape.shares.size,
      text: `${note}\n${ruleInNotation(rule, shape.unit)},`,
    });
  }
  if (mined.length === 0 && shape.instructions > 1)
    barren.push(`// ${percent(share)} ${shape.unit} ${commonestOf(shape)} in ${projectsOf(shape)}`);
}
await solver.close();

console.log(`// ${rules.length} proved rules, from ${shapes.length} of ${harvest.shapes.size} shapes`);
for (const { text } of rules.sort((a, b) => b.score - a.score)) console.log(text);
console.log(
  ['', '// Nothing shorter was found for these, shown with their commonest constants:', ...barren].join('\n'),
);
process.exit(0);
