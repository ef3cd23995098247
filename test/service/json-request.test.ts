import fc from 'fast-check';
import t from 'tap';
import { parseRequestInPlace } from '../../dist/service/json-request.js';

/** Says which way the body went, or what is wrong. */
function outcomeOf(body) {
  const padded = Buffer.from(`"""${body}"""`);
  const bytes = padded.subarray(3, -3);
  const request = parseRequestInPlace(bytes);
  if (!request) return padded.equals(Buffer.from(`"""${body}"""`)) ? 'left' : 'spoiled';
  return JSON.stringify(request) === JSON.stringify(JSON.parse(body)) ? 'parsed' : 'wrong';
}

t.test('a body is parsed as JSON.parse does it, or left as it was', async (t) => {
  const plain = fc.constantFrom('a', 'word', '\\n', '\\r', '\\t', '\\"', '\\\\');
  const odd = fc.constantFrom('\\u0041', '\\/', '\\b', '\\', '"', '\n', '\t', 'é', '\x7f', '","code":"');
  const code = fc.array(fc.oneof({ arbitrary: plain, weight: 12 }, odd), { maxLength: 30, size: 'max' });
  const outcomes = new Set();
  const property = fc.property(code, fc.constantFrom('"}', '","n":1}', '","n":"é"}', '"', ''), (pieces, tail) => {
    outcomes.add(outcomeOf(`{"format":"mir-text","code":"${pieces.join('')}${tail}`));
  });
  fc.assert(property, { seed: 1, numRuns: 5000 });
  t.same([...outcomes].sort(), ['left', 'parsed']);
});

t.test('only the request’s own code is taken', async (t) => {
  const bodies = {
    '{ "code" : "a\\nb" }': 'parsed',
    '{"code":1,"code":"a\\n"}': 'parsed',
    '{"code":"a\\n","code":"b"}': 'left',
    '{"inner":{"code":"a\\n"},"code":"b"}': 'left',
    '{"x\\"code":"a\\n"}': 'left',
    '[{"code":"a\\n"}]': 'left',
    '{"id":"é","code":"a\\n"}': 'left',
    '\uFEFF{"code":"a\\n"}': 'left',
  };
  for (const [body, outcome] of Object.entries(bodies)) t.equal(outcomeOf(body), outcome, body);
});
