import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { applyPatch, parsePatch } from 'diff';
import fc from 'fast-check';
import t from 'tap';
import { parseAllDocuments } from 'yaml';
import { hunksOf } from '../../../dist/cli/diff/lines.js';
import { wholeOf } from '../../../dist/cli/diff/steps.js';
import { describeTrace } from '../../../dist/cli/trace-diff.js';
import { gcnopt, ROOT } from '../../helpers/programs.js';

const opt = (...args) => gcnopt(['opt', join(ROOT, 'examples/brightest.mir'), ...args]);
const textOf = (lines) => lines.map((line) => `${line}\n`).join('');

t.test('the printed diff turns each listing into the next', async (t) => {
  const listing = fc.array(fc.constantFrom(...'abcdefghij'), { minLength: 1, maxLength: 30 });
  const patches = fc.property(listing, listing, (before, after) => {
    const steps = [{ pass: 'dce', code: textOf(after), added: [], removed: [] }];
    const patch = describeTrace([{ function: 'f', before: textOf(before), steps }], false);
    return applyPatch(textOf(before), patch) === textOf(after);
  });
  t.doesNotThrow(() => fc.assert(patches, { numRuns: 500 }));
  t.same(hunksOf([...'abc'], [...'axc']), [{ before: { start: 1, end: 2 }, after: { start: 1, end: 2 } }]);
});

t.test('over all steps, a line keeps the rule that wrote or erased it', async (t) => {
  const { before, after } = wholeOf({
    before: 'a\nb\nc\n',
    steps: [
      { code: 'x\nb\nc\n', removed: [{ line: 1, rule: 'first' }], added: [{ line: 1, rule: 'first' }] },
      { code: 'y\nx\nb\n', removed: [{ line: 3, rule: 'second' }], added: [{ line: 1, rule: 'second' }] },
    ],
  });
  t.same(Object.fromEntries(before.rules), { 0: 'first', 2: 'second' });
  t.same(Object.fromEntries(after.rules), { 0: 'second', 1: 'first' });
});

t.test('opt --diff names the pass and the rule, in colour on request', async (t) => {
  const { stdout } = opt('--diff');
  t.match(
    parsePatch(stdout)
      .map(({ newFileName }) => newFileName)
      .join(),
    'brightest after dag-combine',
  );
  t.match(stdout, /^\+.*V_CMP_CLASS_F32.* {2}; class-or-f32$/m);
  t.notMatch(stdout, '\u001b');
  t.match(opt('--diff', '--color').stdout, '\u001b[32m+');
  t.match(opt('--diff', '--passes', ''), { stderr: /No pass changed the code/ });
  t.ok(JSON.parse(opt('--diff', '--json').stdout).trace[0].steps.length);
});

t.test('opt prints remarks, and writes them as YAML', async (t) => {
  const file = join(t.testdir(), 'remarks.yaml');
  t.match(
    opt('--remarks', '--remarks-file', file).stderr,
    /brightest\.mir:\d+:\d+: remark: in brightest: class-or-f32 applied/,
  );
  const documents = parseAllDocuments(readFileSync(file, 'utf8'), { logLevel: 'error' });
  const passed = documents.find((document) => document.get('Name') === 'class-or-f32');
  t.equal(passed.contents.tag, '!Passed');
  t.match(passed.toJS(), {
    Pass: 'dag-combine',
    Function: 'brightest',
    DebugLoc: { Line: Number },
    Args: [{ String }],
  });
});
