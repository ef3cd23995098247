import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { BRIGHTEST, NOTHING_TO_DO } from '../compile/modules.js';
import { needs, ROOT, run } from '../support/programs.js';

t.test(
  'the benchmark measures a folder, and sets apart what llc cannot resume',
  needs('llc-22', 'llvm-mca-22'),
  async (t) => {
    const folder = t.testdir({ ir: { 'a.ll': BRIGHTEST, 'b.ll': NOTHING_TO_DO.replace('@idle', '@0') } });
    const flags = ['--ir', join(folder, 'ir'), '--out', folder, '--cpu', 'gfx900', '--stage', 'late', 'selected'];
    const { status, stdout } = run(process.execPath, ['--import=tsx', 'bench/corpus/run.ts', ...flags], { cwd: ROOT });
    t.equal(status, 0);
    const [header, , ...rows] = stdout
      .trim()
      .split('\n')
      .map((line) => line.split(/ ?\| ?/));
    t.match(
      rows.map((row) => Object.fromEntries(header.map((title, column) => [title, row[column]]))),
      [
        { Stage: 'late', Modules: '1', Instructions: /^-/, Cycles: /%$/, Failed: '0', 'Beyond llc': '1' },
        { Stage: 'selected', Modules: '1', Failed: '0', 'Beyond llc': '1' },
      ],
    );
    t.ok(JSON.parse(readFileSync(join(folder, 'gfx900-late.json'), 'utf8')).modules[0].after.cycles > 0);
  },
);
