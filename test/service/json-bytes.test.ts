import fc from 'fast-check';
import t from 'tap';
import { jsonBytes, textBytes } from '../../dist/service/json-bytes.js';

const latin1 = fc.integer({ min: 0, max: 255 }).map((code) => String.fromCharCode(code));
const piece = fc.oneof(fc.string(), fc.string({ unit: latin1, maxLength: 40 }), fc.string({ unit: 'binary' }));
const expected = (pieces) => JSON.stringify({ format: 'mir-text', code: pieces.join(''), note: 'é' });
const actual = (pieces) => Buffer.from(jsonBytes('mir-text', pieces, { note: 'é' })).toString();

t.test('the bytes are those of JSON.stringify', async (t) => {
  const property = fc.property(fc.array(piece), (pieces) => actual(pieces) === expected(pieces));
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 2000 }));
  for (const unit of ['\0', '"x', 'plain ', '\xff\n', '\ud800'])
    t.ok(actual([unit.repeat(70_001)]) === expected([unit.repeat(70_001)]), `a long run of ${JSON.stringify(unit)}`);
});

t.test('text is encoded as UTF-8', async (t) => {
  t.equal(Buffer.from(textBytes(['a', '', 'é𝄞'])).toString(), 'aé𝄞');
});

t.test('nothing of the spare memory shows', async (t) => {
  for (const size of [0, 40, 100, 1000]) {
    const spare = () => new Uint8Array(size).fill(63).buffer;
    t.equal(Buffer.from(jsonBytes('mir-text', ['a\n'], { note: 'é' }, spare())).toString(), expected(['a\n']));
    t.equal(Buffer.from(textBytes(['x'.repeat(90)], spare())).toString(), 'x'.repeat(90));
  }
});
