/** Dominators and loops of random graphs, irreducible ones too, against their definitions. */
import fc from 'fast-check';
import t from 'tap';
import { Analysis } from '../../../dist/core/analysis/analysis.js';
import { commonDominator, dominates, outermostLoopAfter } from '../../../dist/core/analysis/control-flow.js';
import { MirModule } from '../../../dist/formats/mir-text/module.js';
import { Source } from '../../../dist/formats/source.js';

function blocksOf(successors) {
  const body = successors.map(
    (each, number) => `  bb.${number}:\n    successors: ${each.map((to) => `%bb.${to}`).join(', ')}\n`,
  );
  const module = new MirModule(new Source(`---\nname: f\nbody: |\n${body.join('')}...\n`), { cpu: 'gfx900' });
  return new Analysis(module.read(module.documents.functions[0]).fn).order;
}

function reachedWithout(entry, avoided) {
  const reached = new Set(entry === avoided ? [] : [entry]);
  for (const block of reached) for (const next of block.successors) if (next !== avoided) reached.add(next);
  return reached;
}

const graphs = fc
  .integer({ min: 1, max: 24 })
  .chain((size) => fc.array(fc.uniqueArray(fc.nat(size - 1), { maxLength: 2 }), { minLength: size, maxLength: size }))
  .map((lists) =>
    lists.map((list, number) => (number + 1 < lists.length && list.length < 2 ? [...list, number + 1] : list)),
  );

t.test('dominators are the blocks on every path', async (t) => {
  const holds = (successors) => {
    const order = blocksOf(successors);
    return order.every((a) => {
      const reached = reachedWithout(order[0], a);
      const common = (b) => order.findLast((each) => dominates(each, a) && dominates(each, b));
      const loops = [];
      for (let loop = a.loop; loop; loop = loop.parent) loops.push(loop);
      return order.every(
        (b) =>
          dominates(a, b) === !reached.has(b) &&
          commonDominator(a, b) === common(b) &&
          outermostLoopAfter(b.order, a) === loops.findLast(({ header }) => header.order > b.order),
      );
    });
  };
  t.doesNotThrow(() => fc.assert(fc.property(graphs, holds), { seed: 1, numRuns: 500 }));
});

t.test('a loop knows its parent, its end and its preheader', async (t) => {
  const [entry, outer, inner, latch] = blocksOf([[1], [2, 3], [2, 3], [1, 4], []]);
  t.equal(inner.loop.parent, outer.loop);
  t.same([outer.loopDepth, inner.loopDepth, latch.loopDepth], [1, 2, 1]);
  t.equal(outer.loop.end, latch.order);
  t.equal(outer.loop.preheader, entry);
  t.equal(inner.loop.preheader, undefined, 'its entrance also leads past it');
});
