/** Saved runs with figures that are easy to add up. */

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
