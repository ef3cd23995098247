/** Saved runs with figures that are easy to add up, and the command in a folder of files. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gcnopt } from '../../helpers/programs.js';

export function reporter(t, files) {
  const cwd = t.testdir(files);
  const report = (...args) => gcnopt(['report', ...args], { cwd });
  return { report, read: (name) => readFileSync(join(cwd, name), 'utf8') };
}

const figures = (instructions, occupancy = 10) => ({
  instructions,
  bytes: 4 * instructions,
  vgprs: 8,
  sgprs: 16,
  scratch: 0,
  occupancy,
});

export const measured = (name, before, after, { occupancy = 10, rules = {} } = {}) => ({
  name,
  cpu: 'gfx900',
  outcome: after < before ? 'optimized' : 'unchanged',
  before: figures(before),
  after: figures(after, occupancy),
  rules,
});

export const saved = (modules, after = 'ours') => JSON.stringify({ formatVersion: 1, before: 'llc', after, modules });

export const RUN = saved([
  measured('a.ll', 100, 80, { rules: { fuse: 3, fold: 1 } }),
  measured('b.ll', 200, 210, { occupancy: 8, rules: { fuse: 2 } }),
  measured('c.ll', 700, 700),
  { name: 'd.ll', outcome: 'error', reason: 'line 1: no', rules: {} },
]);

export const HOSTILE_NAME = '=1+1|<img src=x onerror="document.title=1">`@all\u001b[2J\n.ll';

/** A module of kernels that are one loop each, from their names and their sizes before and after. */
export function ofKernels(name, sizes) {
  const sized = (label, [before, after]) => ({
    ...measured(label, before, after),
    before: { ...figures(before), weighted: 8 * before },
    after: { ...figures(after), weighted: 8 * after },
  });
  const sums = [0, 1].map((side) => Object.values(sizes).reduce((sum, pair) => sum + pair[side], 0));
  const functions = Object.entries(sizes).map(([kernel, pair]) => ({
    ...sized(kernel, pair),
    isKernel: true,
    rewrites: 1,
  }));
  return { ...sized(name, sums), functions };
}
