import fc from 'fast-check';
import t from 'tap';
import { IdFinder } from '../../dist/service/item-id.js';

function idIn(item, pieceLength) {
  const bytes = Buffer.from(JSON.stringify(item));
  const finder = new IdFinder();
  for (let at = 0; at < bytes.length; at += pieceLength) finder.scan(bytes.subarray(at, at + pieceLength));
  return finder.id;
}

t.test('the id is found behind long code, whatever that holds and wherever the pieces end', async (t) => {
  const piece = fc.constantFrom('a', '\n', '\\', '"', '}', ',"id":"wrong",', 'x'.repeat(40));
  const code = fc.array(piece, { maxLength: 20 }).map((pieces) => '-'.repeat(4000) + pieces.join(''));
  const pieceLength = fc.oneof(fc.integer({ min: 1, max: 9 }), fc.integer({ min: 4000, max: 5000 }));
  const property = fc.property(code, pieceLength, (code, length) => idIn({ code, id: 7 }, length) === 7);
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 500 }));
});

t.test('only the item’s own id counts', async (t) => {
  t.equal(idIn({ code: { text: '-'.repeat(4000), id: 1 } }, 100), null);
});
