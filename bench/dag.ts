/**
 * npm run bench:dag [-- --ir DIR]
 * Takes libclc's single-block functions from generic MIR to DAG JSON, through our selector and through llc, and
 * compares the final code with what llc's own SelectionDAG gives.
 */
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parseArgs } from 'node:util';
import { InputError, optimize } from '../dist/index.js';
import { formatTable } from '../src/cli/table.js';
import { instructionsOf } from '../src/formats/assembly/figures.js';
import { buildCorpus } from './corpus/index.js';
import { llc } from './llc.js';

const { ir } = parseArgs({ options: { ir: { type: 'string' } } }).values;
const paths = ir ? readdirSync(ir).map((name) => join(ir, name)) : await buildCorpus({ suites: ['libclc'] });
const rows: (string | number)[][] = [['cpu', 'single-block', 'through', 'llc', 'gcnopt', 'change']];

for (const target of ['gfx900', 'gfx1030', 'gfx1200']) {
  const totals = { eligible: 0, through: 0, theirs: 0, ours: 0 };
  for (const path of paths) {
    const source = readFileSync(path, 'utf8');
    const generic = llc(target, ['-global-isel', '-stop-after=regbankselect'], source);
    if (generic?.match(/^ {2}bb\.\d+/gm)?.length !== 1) continue;
    totals.eligible++;
    try {
      const dag = optimize({ format: 'mir-text', code: generic, emit: 'dag' }).code;
      const { code } = optimize({ format: 'dag', code: dag, target, emit: 'mir-text' });
      const [theirs, ours] = [
        llc(target, [], source),
        llc(target, ['-x=mir', '-start-after=finalize-isel', '-verify-machineinstrs'], code),
      ];
      if (!theirs || !ours) throw new InputError('invalid-mir', 'llc refuses the result');
      totals.through++;
      totals.theirs += instructionsOf(theirs).length;
      totals.ours += instructionsOf(ours).length;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      console.log(`${target} ${basename(path)}: ${error.message}`);
    }
  }
  const { eligible, through, theirs, ours } = totals;
  rows.push([target, eligible, through, theirs, ours, `${(100 * (ours / theirs - 1)).toFixed(1)}%`]);
}
process.stdout.write(formatTable(rows));
