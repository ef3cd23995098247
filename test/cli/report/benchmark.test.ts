import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { cellsOf, findingsOf } from '../../../bench/corpus/table.js';
import { needs, ROOT, run } from '../../helpers/programs.js';
import { BRIGHTEST } from '../../toolchain/compile/modules.js';

const KERNEL = `define amdgpu_kernel void @k(ptr addrspace(1) %out) {
  store i32 7, ptr addrspace(1) %out
  ret void
}`;

function benchmark(...flags) {
  // Resuming spares the test a build of the plugin.
  const args = ['--import=tsx', 'bench/corpus/run.ts', '--resume', 'in-place', ...flags];
  const { status, stdout } = run(process.execPath, args, { cwd: ROOT });
  const [table, ...notes] = stdout.trim().split('\n\n');
  const [header, , ...rows] = table.split('\n').map((line) => line.split(/ ?\| ?/));
  return { status, notes, rows: rows.map((row) => Object.fromEntries(header.map((title, at) => [title, row[at]]))) };
}

t.test('the benchmark measures a folder, and sets apart what llc cannot compile', needs('llc-22'), async (t) => {
  const folder = t.testdir({ ir: { 'a.ll': BRIGHTEST, 'b.ll': KERNEL, 'c.ll': 'no IR' } });
  t.match(benchmark('--ir', join(folder, 'ir'), '--corpus', folder, '--target', 'gfx900'), {
    status: 0,
    rows: [{ CPU: 'gfx900', Functions: '2', Executed: /%/, Instructions: /^-.*% \(1\/0\)$/ }],
    notes: [/cannot compile 1 of 3 modules/],
  });
  t.match(readFileSync(join(folder, 'reports/own-gfx900/after/b.ll.s'), 'utf8'), /s_endpgm/);
});

t.test('it takes a corpus that is built, and puts shaders beside ACO', needs('llc-22'), async (t) => {
  const shader = {
    'a.ll': 'define amdgpu_ps void @main() {\n  ret void\n}',
    'a.aco': 'BB0:\n\ts_nop 0 ; bf800000\n\ts_endpgm ; bf810000\n\ts_code_end ; bf9f0000\n',
  };
  const suites = { bvh: shader, gamescope: {}, llama: {}, qt: {}, transitions: {}, vkbasalt: {} };
  const folder = t.testdir({ ir: { shaders: { gfx1030: suites } } });
  t.match(benchmark('--corpus', folder, '--kind', 'shaders'), {
    status: 0,
    rows: [{ Code: 'shaders', CPU: 'gfx1030', Functions: '1' }],
    notes: [/llc alone beside ACO: 1 instructions against 2, -50.00%/, /gcnopt beside ACO: 1 /],
  });
});

t.test('a mean hides neither a loss nor a wrong result', async (t) => {
  const kernel = (name, executed, verdict) => ({
    ...{ name, outcome: 'optimized', isKernel: true, verification: { verdict, reason: 'a store' } },
    ...{
      before: { instructions: 10, executed: 100, cycles: 100, loopCycles: name === 'a' ? 100 : 0, occupancy: 8 },
      after: {
        instructions: 9,
        executed,
        cycles: executed,
        loopCycles: name === 'a' ? 80 : 0,
        occupancy: name === 'c' ? 7 : 8,
      },
    },
  });
  const functions = [kernel('a', 25, 'equal'), kernel('b', 200, 'different'), kernel('c', 25, 'inconclusive')];
  const report = { modules: [{ name: 'm', outcome: 'optimized', rules: {}, functions }] };
  t.same(cellsOf(report), [
    3,
    '-50.00% (2/1)',
    '-20.00% (1/0)',
    '',
    '-10.00% (3/0)',
    '-50.00% (2/1)',
    '+100.00%',
    2,
    3,
  ]);
  t.same(findingsOf(report), ['m: b: different: a store', 'm: b: executes +100.00%', 'm: c: 8 to 7 waves']);
});
