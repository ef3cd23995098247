/** A line that the reader has met before must read as it does the first time. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import t from 'tap';
import { targetFor } from '../../dist/core/target/target.js';
import { InputError, optimize } from '../../dist/index.js';
import { randomProgram } from '../../tools/fuzz/programs.js';
import { functionOf } from '../helpers/mir.js';
import { ROOT } from '../helpers/programs.js';

/** Longer than any key, so the cache never holds a line that begins with it. */
const FAR = ' '.repeat(400);

function read(code, indent = 0) {
  try {
    const result = optimize({ format: 'mir-text', code, target: 'gfx900', passes: [], emit: 'mir' });
    return JSON.stringify(result.code.functions.map(({ blocks, registers }) => ({ blocks, registers })));
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return `${error.place.line}:${error.place.column - indent}: ${error.message}`;
  }
}

const readWithoutCache = (code) => read(code.replace(/^(?= {2,}\S)/gm, FAR), FAR.length);
const readsAlike = (code) => {
  const expected = readWithoutCache(code);
  return read(code) === expected && read(code) === expected;
};

t.test('whole functions', async (t) => {
  const kernel = readFileSync(join(ROOT, 'examples/brightest.mir'), 'utf8');
  t.ok(readsAlike(kernel), 'as llc writes them');
  t.ok(readsAlike(kernel.replaceAll('\n', '\r\n')), 'with CRLF');
  const property = fc.property(fc.nat(), (seed) => readsAlike(randomProgram(seed, targetFor('gfx900'))));
  t.equal(fc.check(property, { seed: 1, numRuns: 30 }).counterexample, null, 'generated ones');
});

t.test('lines that differ little', async (t) => {
  const numbered = ['%1', '%2', '%01', '%0000000001', '%1x', '%a', '%1.sub0', '%1:vgpr_32', 'undef %7', '%9'];
  const others = ['%bb.0', '%bb.1', '%bb.1.x', '%bb.5', '%stack.1', '%stack.2', '1', '2', '!1', '!2'];
  const quoted = ['&"%1"', '&"%2"', '&": 1"', '&": 2"', '&"!1"', '&"::"', '@"Ā"', '@"ā"', '@"ÿ"', '1 /* %1 */'];
  const memory = ['', ' :: (load (s32))', ' :: (load (s64) from %ir.1)', ' :: (load (s64) from %ir.2)'];
  const endings = [...memory, ' ; %1', ' ; %2', ', debug-location !1', ', debug-location !2', ' '];
  const operands = fc.array(fc.constantFrom(...numbered, ...others, ...quoted), { minLength: 1, maxLength: 2 });
  const outcomes = new Set();
  const property = fc.property(operands, fc.constantFrom(...endings), (list, ending) => {
    const code = functionOf(`%1:vgpr_32 = COPY %a\n%2:vgpr_32 = COPY %b\nbb.1:\nKILL ${list.join(', ')}${ending}`);
    outcomes.add(read(code).startsWith('['));
    return readsAlike(code);
  });
  t.equal(fc.check(property, { seed: 1, numRuns: 1500 }).counterexample, null);
  t.equal(outcomes.size, 2, 'both results and errors are compared');
});

t.test('a fault in a known line is placed at its own number', async (t) => {
  const copies = '%1:vgpr_32 = COPY %a\n%2:vgpr_32 = COPY %1\n%3:sreg_32 = COPY %s';
  t.match(read(functionOf(`${copies}\n%1000:vgpr_32 = COPY %77`)), /^16:26: .*%77/);
  t.match(read(functionOf(`${copies}\n%3:vgpr_32 = COPY %1`)), /^16:5: %3 has the class sreg_32/);
  const branches = 'bb.1:\nsuccessors: %bb.2, %bb.1\nbb.2:\nsuccessors: %bb.000001, %bb.8';
  t.match(read(functionOf(branches)), /^16:29: There is no block bb.8/);
  t.match(read(functionOf('S_BRANCH %bb.4294967296')), /^13:14: This block number is too large/);
});

t.test('entries of the register list', async (t) => {
  const entries = [
    '{ id: 10, class: vgpr_32 }',
    '{ id: 11, class: vgpr_32 }',
    '{ id: 12, class: sreg_32 }',
    '{ class: sreg_32, id: 13 }',
    'id: 14\n    class: vgpr_32',
    'id: 15\n    class: sreg_32',
    '{ id: 16, class: vgpr_32, flags: 3 }',
    '{ id: 17, class: vgpr_32, flags: 4 }',
  ];
  const header = `registers:\n${entries.map((entry) => `  - ${entry}\n`).join('')}`;
  for (const [index, entry] of entries.entries()) {
    const conflict = read(functionOf(`%${10 + index}:vreg_64 = IMPLICIT_DEF`, header));
    t.match(conflict, `has the class ${/class: (\w+)/.exec(entry)[1]} elsewhere`, JSON.stringify(entry));
  }
});
