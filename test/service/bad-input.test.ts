import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import t from 'tap';
import { optimize } from '../../dist/index.js';
import { call, isProblem, serviceFor } from '../helpers/http.js';
import { chain, EXAMPLE } from '../helpers/workloads.js';

const { url } = await serviceFor(t);
const OPTIMIZE = `${url}/v1/optimize`;
const MIR = chain('f');
const valid = { target: 'gfx900', format: 'mir-text', code: MIR };
const withCode = (code) => ({ ...valid, code });
const nested = (depth) => `{"format":"mir","code":${'['.repeat(depth)}${']'.repeat(depth)}}`;

const CASES = {
  'broken MIR': [withCode(MIR.replace('%2, %0', '%2 %0')), 422, 'invalid-mir', { line: 10, column: Number }],
  'an undefined register': [
    withCode(MIR.replace('%2, %0', '%2, %9')),
    422,
    'undefined-register',
    { line: 10, column: 39 },
  ],
  'an unknown CPU': [
    { ...valid, target: 'gfx1109' },
    422,
    'unknown-target',
    { pointer: '/target', detail: /Did you mean "gfx11/ },
  ],
  'no CPU': [{ ...valid, target: undefined }, 422, 'missing-target', { line: 2 }],
  'an unknown pass': [
    { ...valid, passes: ['dce', 'peepole'] },
    422,
    'unknown-pass',
    { pointer: '/passes/1', detail: /"peephole"/ },
  ],
  'an unknown rule': [{ ...valid, disable: ['nope'] }, 422, 'unknown-rule', { pointer: '/disable/0' }],
  'LLVM IR': ['define void @f() {\n  ret void\n}\n', 422, 'not-mir', { line: 1, detail: /LLVM IR.*llc .*-stop-after/ }],
  assembly: ['\t.text\nf:\n\ts_endpgm\n', 422, 'not-mir', { line: 1, detail: /assembly.*llc .*-stop-after/ }],
  bitcode: [Buffer.from('4243c0de3514', 'hex'), 422, 'not-mir', { line: 1, detail: /bitcode/ }],
  'an empty body': ['', 422, 'not-mir', { line: 1 }],
  'Latin-1': [Buffer.from('---\nname: caf\xe9\n', 'latin1'), 400, 'invalid-encoding', { line: 2, column: 10 }],
  'a bare word in short JSON': ['{\n  "format": mir\n}', 400, 'invalid-json', { line: 2, column: 13 }],
  'a bare word in long JSON': [
    '{"target": "gfx900", "verify": true,\n  "format": mir, "code": "name: f"}',
    400,
    'invalid-json',
    { line: 2, column: 13 },
  ],
  'a list for a name': [withCode('name: ['), 422, 'invalid-mir', { line: 1 }],
  'broken JSON': ['{\n  "format" "mir"\n}', 400, 'invalid-json', { line: 2, column: 12 }],
  'JSON cut short': ['{"format": "mir', 400, 'invalid-json', { line: 1, column: 12, detail: /end of string/ }],
  'JSON that is no object': [[1], 400, 'invalid-request', { pointer: '' }],
  'a misspelt field': [{ ...valid, taget: 'x' }, 400, 'invalid-request', { pointer: '/taget', detail: /"target"/ }],
  'a field of the wrong type': [{ ...valid, passes: 'dce' }, 400, 'invalid-request', { pointer: '/passes' }],
  'an unknown format': [{ ...valid, format: 'elf' }, 400, 'invalid-request', { pointer: '/format' }],
  'no code': [withCode(undefined), 400, 'invalid-request', { pointer: '/code' }],
  'misshapen MIR JSON': [
    { ...valid, format: 'mir', code: { functions: [7] } },
    400,
    'invalid-request',
    { pointer: '/code/functions/0' },
  ],
  'a misspelt field that is required': [{ format: 'mir-text', cod: MIR }, 400, 'invalid-request', { detail: /"code"/ }],
  'JSON after a comment': ['// from CI\n{"functions": []}', 400, 'invalid-json', { line: 1, detail: /no comments/ }],
  'JSON after a long comment': ['/* a\n b */ {"nodes": []}', 400, 'invalid-json', { line: 1, detail: /no comments/ }],
  'JSON after a # line': ['# from CI\r\n{"functions": []}', 400, 'invalid-json', { line: 1, detail: /no comments/ }],
  'JSON in a fence': ['\n```json\n{"functions": []}\n```', 400, 'invalid-json', { line: 2, detail: /Markdown fence/ }],
  'a comma too many': ['{"functions": [],\n}', 400, 'invalid-json', { line: 2, column: 1 }],
  'a prototype key': ['{"__proto__":{"format":"mir-text"},"code":""}', 400, 'invalid-request', { pointer: String }],
  'deep JSON': [nested(200_000), 422, 'too-large', { detail: /32 levels/ }],
};

t.test('bad input gets its place and cause', async (t) => {
  for (const [name, [body, status, code, rest]] of Object.entries(CASES))
    isProblem(t, await call(OPTIMIZE, body), { status, code, ...rest }, name);
});

t.test('a flood of faults is refused at the first, within a small heap', async (t) => {
  const small = await serviceFor(t, ['--thread-heap', '200MiB']);
  const flood = (element) => Array(500_000).fill(element);
  const inFunction = (fields) => ({ functions: [{ name: 'f', blocks: [], ...fields }] });
  const inInstruction = (fields) => inFunction({ blocks: [{ id: 0, instructions: [{ opcode: 'A', ...fields }] }] });
  const floods = {
    '/passes': { ...valid, passes: flood(1) },
    '/code/nodes/0/id': { root: 'a', nodes: flood({}) },
    '/code/nodes/0/operands/0': { root: 'a', nodes: [{ id: 'a', op: 'a', types: [], operands: flood('') }] },
    '/code/functions/0': { functions: flood(1) },
    '/code/functions/0/x': { functions: flood({ name: '', blocks: [], x: 1 }) },
    '/code/functions/0/comments/0': inFunction({ comments: flood('\n') }),
    '/code/functions/0/blocks/0/instructions/0/operands/0': inInstruction({ operands: flood(null) }),
  };
  for (const [pointer, body] of Object.entries(floods))
    isProblem(t, await call(`${small.url}/v1/optimize`, body), { status: 400, pointer }, pointer);
  const annotations = Object.fromEntries(flood(1).entries());
  isProblem(
    t,
    await call(`${small.url}/v1/optimize`, inInstruction({ annotations })),
    { status: 422, detail: /fields/ },
    'fields',
  );
});

t.test('bad queries, routes and HTTP', async (t) => {
  const invalid = { status: 400, code: 'invalid-request' };
  isProblem(t, await call(`${OPTIMIZE}?traget=gfx900`, MIR), { ...invalid, detail: /"target"/ });
  isProblem(t, await call(`${OPTIMIZE}?target=a&target=b`, MIR), { ...invalid, pointer: '/target' });
  isProblem(t, await call(`${OPTIMIZE}?verify=maybe`, MIR), { ...invalid, pointer: '/verify' });
  isProblem(t, await call(OPTIMIZE, MIR, { headers: { 'content-type': ';;' } }), { status: 415, code: 'bad-request' });
  isProblem(t, await call(`${url}/v2/optimize`, MIR), { status: 404, code: 'not-found' });
  isProblem(t, await call(OPTIMIZE), { status: 405, code: 'method-not-allowed', detail: /takes POST/ });
  isProblem(t, await call(`${url}/v1/jobs/%ff`), { status: 400, code: 'bad-request' });
  const socket = connect(new URL(url).port, '127.0.0.1').end('NOT HTTP\r\n\r\n');
  t.match(await text(socket), /^HTTP\/1.1 400 .*problem\+json.*"code":"bad-request"/s);
});

t.test('damaged input never gives a 500', async (t) => {
  const json = JSON.stringify({ ...valid, format: 'mir', code: optimize({ ...valid, emit: 'mir', passes: [] }).code });
  const filler = fc.oneof(
    fc.string({ maxLength: 3 }),
    fc.constantFrom('\n', '%', '"', '0', '-1', '(', '[]', 'null', '\0'),
  );
  const damage = fc.tuple(fc.constantFrom(EXAMPLE, MIR, json), fc.nat(), fc.nat(12), filler);
  const statuses = new Set();
  for (const [original, place, cut, inserted] of fc.sample(damage, { numRuns: 400, seed: 1, unbiased: true })) {
    const at = place % original.length;
    const answer = await call(`${OPTIMIZE}?target=gfx900`, original.slice(0, at) + inserted + original.slice(at + cut));
    const hasPlace = answer.status === 200 || 'line' in answer.json || 'pointer' in answer.json;
    if (!hasPlace) t.fail(`${answer.status} without a place`, { at, cut, inserted, answer: answer.json });
    statuses.add(answer.status);
  }
  t.same([...statuses].sort(), [200, 400, 422]);
});
