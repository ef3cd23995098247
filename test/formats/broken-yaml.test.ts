import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { optimize } from '../../dist/index.js';
import { gcnopt, needs, ROOT, run } from '../helpers/programs.js';

const EXAMPLE = readFileSync(join(ROOT, 'examples/brightest.mir'), 'utf8');
const send = (code, options) => optimize({ format: 'mir-text', code, passes: [], ...options });
const lineOf = (text) => EXAMPLE.slice(0, EXAMPLE.indexOf(text)).split('\n').length;
const llcReads = (input) => run('llc-22', ['-x=mir', '-run-pass=none', '-o=-'], { input }).status === 0;

const ENTRY = "  - { id: 2, class: vgpr_32, preferred-register: '', flags: [  ] }";
const inEntry = (from, to, words) => [ENTRY, ENTRY.replace(from, to), words];

/** Text of the example, what takes its place, and words of the error on its line. */
const BROKEN = [
  inEntry(' }', '', 'This "{" is not closed'),
  inEntry(']', '', 'This "[" is not closed'),
  inEntry('[', '', 'a "[" is missing'),
  inEntry('{ ', '', 'a "{" is missing'),
  inEntry("''", "'", 'This quote is not closed'),
  inEntry("''", '"', 'This quote is not closed'),
  inEntry('2,', '2', 'A "," is missing'),
  inEntry('id: ', 'id:', 'with a colon and a space'),
  inEntry('class', 'clas', 'has no "class"'),
  inEntry('id: 2', 'id: 1', '%1 is listed twice'),
  inEntry('- ', '', 'Expected "- "'),
  inEntry('- ', ' - ', 'not indented like'),
  inEntry('}', '}}', 'Expected the end of the line'),
  ['fixedStack:      []', 'fixedStack:      [', 'This "[" is not closed'],
  ['constants:       []', 'constants:       [', 'This "[" is not closed'],
  ["{ reg: '$sgpr0_sgpr1' }", "{ reg: '$sgpr0_sgpr1'", 'This "{" is not closed'],
  ["'$vgpr0', virtual", "'$vgpr0, virtual", 'This quote is not closed'],
  ["'$fp_reg'", "'$fp_reg", 'This quote is not closed'],
  ["'$fp_reg'", "$fp_reg'", 'The quote that opens'],
  ["'$sgpr105'", "'sgpr105'", 'takes a register'],
  ['name:            brightest', "name: 'brightest", 'This quote is not closed'],
  ['legalized:       false', 'legalized false', 'A key ends with a colon'],
  ['legalized:       false', ' legalized: false', 'not indented like'],
  ['hasCalls:        false', 'hasCalls false', 'with a colon and a space'],
  ['hasCalls:        false', 'hasStackMap: false', 'appears twice'],
  ['isEntryFunction: true', 'isEntryFunction: ture', 'takes true or false'],
  ['ldsSize:         0', 'ldsSize:', 'takes a number'],
  ["{ reg: '$sgpr15' }", '', '"workGroupIDZ" takes "{ reg'],
  ['body:', 'bdy:', 'Did you mean "body"?'],
  ['body:', 'Body:', 'Did you mean "body"?'],
  ['body:             |', 'body:', 'Write the body as "body: |"'],
  ['    S_ENDPGM', '\tS_ENDPGM', 'A tab indents this line'],
  ['    S_ENDPGM', ' \tS_ENDPGM', 'A tab indents this line'],
  ['    S_ENDPGM', '\t\n    S_ENDPGM', 'the tab on this blank line'],
  ['    S_ENDPGM', ' S_ENDPGM', 'at least 2 spaces'],
  ['    S_ENDPGM', 'S_ENDPGM', 'Indent it'],
  ['  bb.0.entry', '      \n  bb.0.entry', 'a blank line with more spaces'],
  ['    ret void', '\tret void', 'A tab indents this line'],
  ['  define ', 'define ', 'Indent it'],
  ['"gfx1100" }', '"gfx1100 }', 'A quote on this line of the IR'],
  ['bb.1.filter:', 'bb.1.filter', 'A colon is missing'],
  ['bb.1.filter:', 'bb.1.filter (align 4) ; hot', 'A colon is missing'],
];

/** As above, for what a newer LLVM might have written. */
const DOUBTFUL = [
  ['tracksRegLiveness', 'trackRegLiveness', 'unknown-key', 'Did you mean "tracksRegLiveness"?'],
  ['isEntryFunction', 'isentryfunction', 'unknown-key', 'Did you mean "isEntryFunction"?'],
  ['virtual-reg', 'virtual_reg', 'unknown-key', 'Did you mean "virtual-reg"?'],
  ["'$sgpr105'", "'$sgrp105'", 'unknown-register', 'Did you mean "$sgpr105"?'],
  ['V_MAX3_F32_e64', 'V_MXA3_F32_e64', 'unknown-opcode', 'Did you mean "V_MAX3_F32_e64"?'],
  ['V_ASHRREV_I32_e64', 'V_ASHRREV_I32_E64', 'unknown-opcode', 'Did you mean "V_ASHRREV_I32_e64"?'],
  ['= COPY', '= CPY', 'unknown-opcode', 'Did you mean "COPY"?'],
  ['(store (s32)', '(stroe (s32)', 'unknown-memory-word', 'Did you mean "store"?'],
  ['align 16, addrspace 4)', 'align 16, adrspace 4)', 'unknown-memory-word', 'Did you mean "addrspace"?'],
  ['(store (s32)', '(store [(s32)', 'malformed-memory', 'Expected a size'],
  ['(store (s32)', '(store (s,32)', 'malformed-memory', 'Expected a size'],
  ['(store (s32)', '((s32)', 'malformed-memory', 'Expected "load" or "store"'],
  ['into %ir.at.out', '%ir.at.out', 'malformed-memory', 'Expected "from", "into" or "on"'],
  ['%ir.at.out, addrspace', '%ir.at.out addrspace', 'malformed-memory', 'a setting such as'],
  ['%ir.at.out, addrspace 1', '%ir.at.out, addrspace', 'malformed-memory', 'a setting such as'],
  ['%ir.at.out, addrspace 1)', '%ir.at.out), addrspace 1', 'malformed-memory', 'the end of the line'],
  ['%ir.at.left', '%ir.atleft', 'unknown-ir-name', 'Did you mean "at.left"?'],
  ['%ir.at.left', '%ir.9', 'unknown-ir-name', 'no value or block "9"'],
  ['bb.2.done:', 'bb.2.one:', 'unknown-ir-name', 'Did you mean "done"?'],
  ['bb.2.done:', 'bb.2 (%ir-block.12):', 'unknown-ir-name', 'no value or block "12"'],
  ['  localFrameSize', 'localFrameSize', 'misplaced-key', 'belongs under "frameInfo"'],
  ['  psInputAddr', '    psInputAddr', 'misplaced-key', 'belongs under "machineFunctionInfo"'],
  ['virtual-reg', 'longBranchReservedReg', 'misplaced-key', 'belongs under "machineFunctionInfo"'],
];

const RESTYLED = [
  [ENTRY, "  - id: 2\n    'class': \"vgpr_32\" # it's [open"],
  [ENTRY, '  -\n    { id: 2, # }\n\n      class: vgpr_32, }'],
  [/^ {2}(- \{ reg)/gm, '$1'],
  ['fixedStack:      []', 'fixedStack: [\n]'],
  ['stack:           []', "stack: [\n{ id: 0, name: '',\nsize: 4 } ]"],
  ['body:             |', 'body: |2 # code'],
  ['    S_ENDPGM 0\n', '  \tS_ENDPGM 0\n\t\n'],
  ['%ir.at.left, align 4,', '%ir.5 + 4 ,align  4,'],
  ['(store (s32) into %ir.at.out', '(volatile store syncscope("agent") release (<2 x s16>) into %ir."at.out"'],
  ['bb.2.done:', 'bb.2 (%ir-block.done):'],
  ['  !0 = ', '  ; a lone " in a comment\n  !0 = '],
];

t.test('each fault is an error with its line and its cause', async (t) => {
  for (const [from, to, words] of BROKEN)
    for (const lineBreak of ['\n', '\r\n']) {
      const error = t.throws(() => send(EXAMPLE.replace(from, () => to).replaceAll('\n', lineBreak)), to);
      t.has(error, { code: 'invalid-mir', place: { line: lineOf(from) } }, to);
      t.match(error.message, words);
    }
  t.throws(() => send(EXAMPLE.replaceAll('\n', '\r')), { message: /end with CR alone/ });
  t.throws(() => send(`name: f\nstack: ${'['.repeat(100_000)}`), { message: /levels of nesting/ });
});

t.test('a misspelt name is a warning, unless a compiler wrote it', async (t) => {
  const warnings = (...args) => send(...args).diagnostics.filter(({ severity }) => severity === 'warning');
  for (const [from, to, code, words] of DOUBTFUL) {
    const misspelt = EXAMPLE.replace(from, () => to);
    t.match(warnings(misspelt, { resume: false }), [{ code, line: lineOf(from), message: words }], to);
    if (!code.includes('memory')) t.same(warnings(misspelt, { resume: false, llvm: 24 }), []);
  }
  t.has(warnings('name: f\n', { target: 'gfx900' }), [{ code: 'no-body', line: 1 }]);
  t.has(warnings(EXAMPLE.replace(/.*V_MAX3.*\n/, '$&$&')), [{ code: 'not-ssa' }], 'against its header');
});

t.test('YAML in another style than that of llc passes', async (t) => {
  for (const [from, to] of RESTYLED) {
    const code = EXAMPLE.replace(from, to);
    t.not(code, EXAMPLE);
    const answer = send(code, { resume: false });
    t.same([answer.code, answer.diagnostics], [code, []], to);
  }
  const alloca = EXAMPLE.replace('stack:           []', 'stack:\n  - { id: 0, name: a,b c, size: 4 }');
  t.equal(send(alloca, { resume: false }).code, alloca, 'a name that llc writes without quotes');
});

t.test('llc agrees', needs('llc-22'), async (t) => {
  for (const [from, to] of [...BROKEN, ...DOUBTFUL]) t.notOk(llcReads(EXAMPLE.replace(from, () => to)), to);
  for (const [from, to] of RESTYLED) t.ok(llcReads(EXAMPLE.replace(from, to)), to);
});

t.test('gcnopt opt names the place, and writes no result', async (t) => {
  const { status, stdout, stderr } = gcnopt(['opt', '-'], { input: EXAMPLE.replace(ENTRY, ENTRY.slice(0, -1)) });
  t.same([status, stdout], [1, '']);
  t.match(stderr, `:${lineOf(ENTRY)}:5: error: This "{" is not closed`);
});
