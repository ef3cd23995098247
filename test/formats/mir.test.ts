import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import t from 'tap';
import { targetFor } from '../../dist/core/target/target.js';
import { optimize } from '../../dist/index.js';
import { randomProgram } from '../../tools/fuzz/programs.js';
import { functionOf } from '../helpers/mir.js';
import { ROOT } from '../helpers/programs.js';

const text = (code, options = {}) => optimize({ format: 'mir-text', code, target: 'gfx900', ...options });
const toJson = (code) => text(code, { passes: [], emit: 'mir' }).code;
const fromJson = (code) => optimize({ format: 'mir', code, target: 'gfx900', passes: [], emit: 'mir-text' }).code;

const UNUSUAL = `# about the file
---
name: 'it''s odd'
registers:
  - id: 7
    class: vgpr_32
body: |
  ; before the first block
  bb.0.start (align 4):
    successors: %bb.1(0x80000000)
    liveins: $vgpr0:0x0000000000000003

    %7 = COPY $vgpr0 ; after an instruction
    %1:_(s64) = G_CONSTANT i64 -9223372036854775808
    %2:_(s32) = G_FCONSTANT float 0x3FB99999A0000000
    %3:_(s1) = G_FCMP floatpred(olt), %2(s32), %2
    %4:_(<2 x s32>) = G_SHUFFLE_VECTOR %2(s32), %2, shufflemask(undef, 1)
    %5:sreg_64 = SI_PC_ADD_REL_OFFSET target-flags(amdgpu-rel32-lo) @"a b" + 4, &memcpy, implicit-def dead $scc
    INLINEASM &"v_nop ; , (", 1 /* sideeffect attdialect */, 10 /* regdef */, def early-clobber %6:vgpr_32, 9, %7(tied-def 3), !3
    BUNDLE implicit-def $vgpr1 {
      $vgpr1 = FUTURE_OPCODE 18446744073709551615, %stack.0.x, csr_amdgpu, debug-location !9 :: (volatile load syncscope("agent") acquire (s32) from %ir.p + 8, align 8, !tbaa !4, addrspace 1)
    }
  bb.1:
    S_ENDPGM 0
...
`;

t.test('unusual MIR', async (t) => {
  const { code, diagnostics } = text(UNUSUAL, { passes: [] });
  t.equal(code, UNUSUAL, 'comes back byte for byte');
  t.match(diagnostics, [{ code: 'unknown-opcode', line: 21 }]);
  const json = toJson(UNUSUAL);
  const [{ name, blocks }] = json.functions;
  t.equal(name, "it's odd");
  t.same(blocks[0].instructions[1].operands, [{ kind: 'integer', type: 'i64', value: '-9223372036854775808' }]);
  t.same(blocks[0].instructions[5].operands[0], {
    kind: 'global',
    name: '"a b"',
    offset: 4,
    targetFlags: ['amdgpu-rel32-lo'],
  });
  t.match(blocks[0].instructions[7].bundle[0].memory, [
    { syncScope: 'agent', orderings: ['acquire'], offset: 8, metadata: { tbaa: '!4' } },
  ]);
  const lines = (mir) => mir.slice(mir.indexOf('body')).split('\n').filter(Boolean);
  t.same(lines(fromJson(json)), lines(UNUSUAL), 'loses no line through JSON');
  t.same(toJson(fromJson(json)), json);
});

t.test('generated programs survive text and JSON', async (t) => {
  const property = fc.property(fc.nat(), (seed) => {
    const code = randomProgram(seed, targetFor('gfx900'));
    const body = (mir) => mir.slice(mir.indexOf('body'));
    return text(code, { passes: [] }).code === code && body(fromJson(toJson(code))) === body(code);
  });
  t.equal(fc.check(property, { seed: 1, numRuns: 60 }).counterexample, null);
});

t.test('JSON by hand', async (t) => {
  const instructions = [
    { opcode: 'S_MOV_B32', defs: ['%0:sreg_32'], operands: [3] },
    { opcode: 'S_MUL_I32', defs: ['%1:sreg_32'], operands: ['%0', '$sgpr0'] },
    { opcode: 'S_ENDPGM', operands: [0, 'implicit %1'] },
  ];
  const request = {
    format: 'mir',
    target: 'gfx900',
    code: { functions: [{ name: 'f', blocks: [{ id: 0, instructions }] }] },
  };
  t.match(optimize(request).code.functions[0].blocks[0].instructions[0], {
    opcode: 'S_MUL_I32',
    operands: [{ kind: 'immediate', value: 3 }],
  });
  instructions[1].operands[0] = '%9';
  t.throws(() => optimize(request), {
    code: 'undefined-register',
    place: { pointer: '/code/functions/0/blocks/0/instructions/1' },
  });
});

t.test('files as editors save them', async (t) => {
  const clean = readFileSync(join(ROOT, 'examples/brightest.mir'), 'utf8');
  const expected = text(clean).code;
  t.not(expected, clean);
  t.equal(text(clean.replaceAll('\n', '\r\n')).code, expected.replaceAll('\n', '\r\n'), 'CRLF');
  t.equal(text(`\uFEFF${clean}`).code, `\uFEFF${expected}`, 'a byte order mark');
  const trimmed = (mir) => mir.replace(/[ \t]+$/gm, '');
  t.equal(trimmed(text(clean.replaceAll('\n', ' \t\n')).code), trimmed(expected), 'trailing blanks');
  t.equal(text(clean.replace(/\n\.\.\.\n$/, '')).code, expected.replace(/\n\.\.\.\n$/, ''), 'no final line break');
});

t.test('broken MIR is located', async (t) => {
  const faults = {
    '%x:vgpr_32 = COPY %nowhere': ['undefined-register', 23],
    '%x:vgpr_32 = V_NOT_B32_e32 %a %b': ['invalid-mir', 35],
    '%x:vgpr_32 COPY %a': ['invalid-mir', 16],
    '%a:sreg_32 = COPY %s': ['invalid-mir', 5],
    'S_BRANCH %bb.7': ['invalid-mir', 14],
    's_nop 0': ['invalid-mir', 5],
    'S_NOP 99999999999999999999': ['invalid-mir', 11],
    'S_NOP 0 :: (load (s32)': ['invalid-mir', 16],
  };
  for (const [line, [code, column]] of Object.entries(faults))
    t.throws(() => text(functionOf(line)), { code, place: { line: 13, column } }, line);
});

t.test('a function that is not in SSA form comes back unchanged', async (t) => {
  const code = functionOf('%x:sreg_32 = S_MOV_B32 1\n%x:sreg_32 = S_MOV_B32 2\nS_ENDPGM 0');
  t.match(text(code), { code, diagnostics: [{ code: 'not-ssa', line: 14 }] });
});

t.test('long functions need no deep stack', async (t) => {
  const blocks = Array.from(
    { length: 20_000 },
    (_, index) => `bb.${index + 1}:\n%${index + 1}:vgpr_32 = V_NOT_B32_e32 %${index} X`,
  );
  const { stats, diagnostics } = text(
    functionOf(`%0:vgpr_32 = COPY %a\n${blocks.join('\n')}\nS_ENDPGM 0, implicit %20000`),
  );
  t.same(diagnostics, []);
  t.ok(stats.after.instructions < stats.before.instructions);
});
