/**
 * npm run bench:verify [-- --ir DIR --every N --cpu CPU]
 * Optimizes the corpus with `verify`, and reports the interpreter's verdicts and how much rewritten code it ran.
 */
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';
import { optimize, type Verification } from '../dist/index.js';
import { buildCorpus } from './corpus/index.js';
import { llc } from './llc.js';

const STAGES = { late: ['-stop-after=si-shrink-instructions'], regbank: ['-global-isel', '-stop-after=regbankselect'] };
const {
  ir,
  every,
  cpu: cpus,
} = parseArgs({
  options: {
    ir: { type: 'string' },
    every: { type: 'string', default: '1' },
    cpu: { type: 'string', multiple: true, default: ['gfx900', 'gfx1100'] },
  },
}).values;
const all = ir
  ? readdirSync(ir, { recursive: true, encoding: 'utf8' })
      .filter((name) => name.endsWith('.ll'))
      .sort()
      .map((name) => join(ir, name))
  : await buildCorpus();
const percent = (part: number, whole: number): string => `${((100 * part) / whole).toFixed(1)}%`;

for (const cpu of cpus)
  for (const [stage, flags] of Object.entries(STAGES)) {
    const results: Verification[] = [];
    for (const path of all.filter((_, index) => index % Number(every) === 0)) {
      const code = llc(cpu, flags, readFileSync(path, 'utf8'));
      const { verification = [] } = code ? optimize({ format: 'mir-text', code, verify: true }) : {};
      for (const { verdict, reason } of verification)
        if (verdict === 'different') console.log(`${basename(path)}: ${reason}`);
      results.push(...verification.filter(({ rewritten }) => rewritten > 0));
    }
    const count = (verdict: string): number => results.filter((each) => each.verdict === verdict).length;
    const sum = (field: 'rewritten' | 'executed'): number => results.reduce((total, each) => total + each[field], 0);
    const shares = `${percent(results.length - count('inconclusive'), results.length)} conclusive, ${percent(sum('executed'), sum('rewritten'))} of rewritten instructions ran`;
    console.log(`${cpu} ${stage}: ${results.length} changed functions, ${count('different')} different, ${shares}`);
    if (count('different') > 0) process.exitCode = 1;
  }
