import fc from 'fast-check';
import t from 'tap';
import { RangeTree } from '../../../dist/core/analysis/range-tree.js';

t.test('a range tree agrees with a plain list', async (t) => {
  const small = fc.integer({ min: -50, max: 50 });
  const steps = fc.array(fc.tuple(fc.nat(), fc.nat(), fc.option(small)), { maxLength: 60, size: 'max' });
  const property = fc.property(fc.array(small, { minLength: 1, maxLength: 40, size: 'max' }), steps, (start, list) => {
    const [tree, numbers] = [new RangeTree(start), [...start]];
    return list.every(([one, other, amount]) => {
      const [from, to] = [one % numbers.length, other % numbers.length].sort((left, right) => left - right);
      if (amount !== null) {
        tree.add(from, to, amount);
        for (let index = from; index <= to; index++) numbers[index] += amount;
      }
      return tree.greatestIn(from, to) === Math.max(...numbers.slice(from, to + 1));
    });
  });
  t.equal(fc.check(property, { seed: 1, numRuns: 500 }).counterexample, null);
});
