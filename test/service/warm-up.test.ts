import t from 'tap';
import { warmUp } from '../../dist/runtime/warm-up.js';

t.test('the warm-up reaches the passes whose classes it is to keep', async (t) => {
  const busy = warmUp().passes.filter(({ rewrites }) => rewrites > 0);
  t.same(
    busy.map(({ name }) => name),
    ['if-convert', 'merge-loads', 'share'],
  );
});
