import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { optimize } from '../../dist/index.js';
import { gcnopt, needs, ROOT, run } from '../helpers/programs.js';

const mir = (lines, header = 'tracksRegLiveness: true') => `name: f
${header}
body: |
  bb.0:
    liveins: $vgpr0, $vgpr2_vgpr3
    %0:vgpr_32 = COPY $vgpr0
    %1:vreg_64 = COPY $vgpr2_vgpr3
    ${lines}
    S_ENDPGM 0
`;
const answer = (code, options = {}) => optimize({ format: 'mir-text', code, target: 'gfx900', passes: [], ...options });
const warnings = (...args) => answer(...args).diagnostics.filter(({ severity }) => severity === 'warning');

const BROKEN = [
  ['%2:vgpr_32 = COPY $vgrp1', 'unknown-register', 23, 'Did you mean "$vgpr1"?'],
  ['%2:vgpr_32 = COPY $VGPR0', 'unknown-register', 23, 'Did you mean "$vgpr0"?'],
  ['%2:sreg_64 = COPY $exce', 'unknown-register', 23, 'Did you mean "$exec"?'],
  ['%2:vreg_64 = COPY $vgpr2_vgpr4', 'unknown-register', 23, 'Did you mean "$vgpr2_vgpr3"?'],
  ['%2:sreg_64 = COPY $sgpr1_sgpr2', 'unknown-register', 23, '"$sgpr1_sgpr2" is no physical register'],
  ['%2:sreg_32 = COPY $sgpr106', 'unknown-register', 23, '"$sgpr106" is no physical register'],
  ['%2:vgpr_33 = COPY %0', 'unknown-register-class', 8, 'Did you mean "vgpr_32"?'],
  ['%2:vgpr_32 = COPY %1.sbu1', 'unknown-subregister', 26, 'Did you mean "sub1"?'],
  ['%2:vreg_64 = REG_SEQUENCE %0, %subreg.sub0, %0, %subreg.sub_1', 'unknown-subregister', 61, 'Did you mean "sub1"?'],
  ['%2:vgpr_32 = V_AND_B32_e64 %0, implicit $exec', 'operand-mismatch', 18, '2 operands (src0, src1), not 1 and 1'],
  ['%2:vgpr_32 = V_NOT_B32_e32 %0, %0, implicit $exec', 'operand-mismatch', 18, '1 operand (src0), not 1 and 2'],
  ['V_AND_B32_e64 %0, %0, %0, implicit $exec', 'operand-mismatch', 5, 'not 0 and 3'],
  ['%2:_(s32) = G_ADD %0', 'operand-mismatch', 17, 'G_ADD takes 1 result and 2 operands, not 1 and 1'],
  ['%2:vgpr_32 = V_AND_B32_e64 %0, %0', 'operand-mismatch', 18, 'lacks "implicit $exec"'],
  ['%2:sreg_32 = S_AND_B32 1, 2', 'operand-mismatch', 18, 'lacks "implicit-def $scc"'],
  ['%2:vgpr_32 = V_ADD_U32_e64 %0, %0, %0, implicit $exec', 'operand-mismatch', 18, 'a number as its clamp'],
  ['%2:vgpr_32 = V_AND_B32_e64 %0, %1, implicit $exec', 'operand-mismatch', 18, 'takes 32 bits where %1 has 64'],
];

const VALID = mir(`%2:vgpr_32 = V_AND_B32_e64 %0, %1.sub1, implicit $exec
    %3:av_64 = IMPLICIT_DEF
    %4:sgpr_128 = COPY undef $sgpr4_sgpr5_sgpr6_sgpr7
    $vgpr1_lo16 = IMPLICIT_DEF
    implicit $vcc = V_CMP_EQ_I32_e32 %0, %0, implicit-def $vcc, implicit $exec
    S_NOP 0, csr_amdgpu, implicit $src_shared_base`);

t.test('each fault gets one warning, as often as it is sent, and passes through', async (t) => {
  for (const [line, code, column, words] of BROKEN) {
    const expected = { severity: 'warning', code, function: 'f', line: 8, column };
    for (const found of [warnings(mir(line)), warnings(mir(line))]) {
      t.has(found, [expected], line);
      t.ok(found.length === 1 && found[0].message.includes(words), found[0]?.message);
    }
    t.equal(answer(mir(line)).code, mir(line));
  }
  t.same(warnings(VALID), []);
});

t.test('llc agrees', needs('llc-22', 'llc-19'), async (t) => {
  const accepts = (llc, input) =>
    run(llc, ['-mtriple=amdgcn', '-mcpu=gfx900', '-x=mir', '-run-pass=none', '-o=-'], { input }).status === 0;
  for (const llc of ['llc-22', 'llc-19']) t.ok(accepts(llc, VALID), llc);
  for (const [line] of BROKEN) t.notOk(accepts('llc-22', mir(line)), line);
});

t.test('names are checked wherever they stand', async (t) => {
  t.has(warnings(mir('').replace('$vgpr0,', '$vgrp0,')), [{ code: 'unknown-register', line: 5, column: 14 }]);
  const listed = mir('%2 = COPY %0', "registers:\n  - { id: 2, class: 'sreg_33' }");
  t.has(warnings(listed), [{ code: 'unknown-register-class', line: 3, column: 22 }]);
  const json = answer(mir('%2:vgpr_32 = COPY $vgrp1'), { emit: 'mir' }).code;
  t.match(warnings(json, { format: 'mir' }), [{ pointer: '/code/functions/0/blocks/0/instructions/2' }]);
});

t.test("LLVM's own output, and the classes and operands of its releases, get none", async (t) => {
  t.same(warnings(readFileSync(join(ROOT, 'examples/brightest.mir'), 'utf8'), { target: undefined }), []);
  t.same(warnings(mir('%2:av_64_with_sub0_in_vgpr_32_lo128 = IMPLICIT_DEF')), []);
  t.same(warnings(mir('%2:vgpr_32 = V_SET_INACTIVE_B32 %0, 0, implicit-def $scc, implicit $exec')), []);
});

t.test('a flood gives the first of each fault, up to a limit', async (t) => {
  const flood = (line) => warnings(mir(Array.from({ length: 5000 }, (_, n) => line(n + 2)).join('\n    '))).length;
  const [same, distinct] = [(n) => `%${n}:vgpr_32 = COPY $vgrp1`, (n) => `%${n}:c${n} = COPY $r${n}`];
  t.same([flood(same), flood(distinct)], [1, 20]);
});

t.test('gcnopt opt prints the warning and succeeds', async (t) => {
  const { status, stderr } = gcnopt(['opt', '-', '--target', 'gfx900'], { input: mir(BROKEN[0][0]) });
  t.equal(status, 0);
  t.match(stderr, /:8:23: warning: in f: "\$vgrp1" is no .* Did you mean "\$vgpr1"\? \[unknown-register\]/);
});
