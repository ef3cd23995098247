/** The validator proves right rewrites from their instructions, and refutes planted wrong ones. */
import t from 'tap';
import { immediate, physical } from '../../dist/core/ir/fixed-operands.js';
import { flagBits } from '../../dist/core/ir/flags.js';
import { Value } from '../../dist/core/ir/graph.js';
import { use } from '../../dist/core/ir/operand.js';
import * as f from '../../dist/core/semantics/float.js';
import * as i from '../../dist/core/semantics/integer.js';
import { fitsSigned, flagged, provably, rules, taking, variables } from '../../dist/opt/match/rule.js';
import { applying } from '../../dist/opt/rewrite/driver.js';
import { Editor } from '../../dist/opt/rewrite/editor.js';
import { Plan } from '../../dist/opt/select/plan.js';
import { optimizeObserved } from '../../tools/corpus.js';
import { startSolver } from '../../tools/prove/solver.js';
import { Validator } from '../../tools/validate/validator.js';
import { functionOf } from '../helpers/mir.js';

const solver = await startSolver(600_000);
t.teardown(() => solver.close());

const OPTIONS = { target: 'gfx900', beforeMachineCse: true };
const STORE = 'GLOBAL_STORE_DWORD_SADDR %a, %r, %base, 0, 0 X :: (store (s32), addrspace 1)';
const [x, y, K] = variables(32, 'x', 'y', 'K');

/** What the validator finds of the rewrites that a step makes, in a function that stores %r. */
async function findingsFor(body, step, options) {
  const validator = new Validator(solver);
  const code = functionOf(`${body}\n${STORE}\nS_ENDPGM 0`);
  optimizeObserved(code, { ...OPTIONS, ...options, passes: step && ['dce'] }, (observer, analysis) => {
    const recording = validator.observe(observer, analysis);
    step?.(new Editor(analysis, recording));
    return recording;
  });
  return validator.decide();
}

const outcomesFor = async (...given) => (await findingsFor(...given)).map(({ outcome }) => outcome);

const planting = (identity) => applying(rules('', { planted: identity })).run;

/** Replaces the first instruction whose opcode matches. */
const editing = (name, change) => (editor) => {
  const old = editor.analysis.instructions().find(({ opcode }) => name.test(opcode.name));
  editor.attempt({ name: 'planted', why: '' }, old, 'always', () => {
    editor.replace(old, change(old, old.copyOperands()));
    return true;
  });
};
const withOperand = (name, position, value) =>
  editing(name, (old, operands) => old.withOperands(operands.with(position, immediate(value))));

t.test('the default passes are proved, with the selector and the folded operands', async (t) => {
  const findings = await findingsFor(`
    %k:sreg_32 = S_MOV_B32 3
    %m:vgpr_32 = V_AND_B32_e64 255, %b X
    %n:vgpr_32 = V_AND_B32_e64 65535, %m X
    %h:vgpr_32 = V_LSHLREV_B32_e64 %k, %n X
    %r:vgpr_32 = V_ADD_U32_e64 %h, %c, 0 X`);
  t.ok(findings.length >= 2);
  t.same([...new Set(findings.map(({ outcome }) => outcome))], ['proved']);
});

t.test('a rule that is wrong for one value in 2^32 is refuted with that value', async (t) => {
  const [finding] = await findingsFor(
    `%k:sreg_32 = S_MOV_B32 305419896
     %p:sreg_64_xexec = V_CMP_EQ_U32_e64 %b, %k X
     %r:vgpr_32 = V_CNDMASK_B32_e64 0, %c, 0, 0, %p X`,
    planting([i.select(i.eq(x, K), 0, y), y]),
  );
  t.match(finding, { rule: 'planted', outcome: 'refuted', detail: /%b=0x12345678/ });
});

t.test('a rewrite may take the liberty that it names, and no more', async (t) => {
  const body = `%m:vgpr_32 = contract nofpexcept V_MUL_F32_e32 %b, %c F
    %r:vgpr_32 = contract nofpexcept V_SUB_F32_e32 %m, %a F`;
  const [z] = variables(32, 'z');
  const fusing = (liberty, addend) => (editor) =>
    applying(taking(liberty, rules('', { planted: [f.fsub(f.fmul(x, y), z), f.fma(x, y, addend)] }))).run(editor);
  t.same(await outcomesFor(body, fusing('contract', f.fneg(z))), ['proved']);
  t.same(await outcomesFor(body, fusing('nsz', f.fneg(z))), ['refuted']);
  t.same(await outcomesFor(body, fusing('contract', z)), ['refuted']);
});

t.test('two patterns that name one lane read one value', async (t) => {
  const body = `%m:vgpr_32 = V_MOV_B32_dpp %c, %b, 280, 15, 12, 0 X
    %r:vgpr_32 = V_MOV_B32_dpp %m, %b, 264, 15, 3, 0 X`;
  t.match(await findingsFor(body), [{ rule: 'joined-lane-moves', outcome: 'proved' }]);
  const [ROTATE_4, first] = [292, '%r:vgpr_32 = V_MOV_B32_dpp %c, %b, 296, 15, 15, 0 X'];
  t.same(await outcomesFor(first, withOperand(/_dpp/, 3, ROTATE_4)), ['refuted']);
});

t.test('known bits count only where they hold', async (t) => {
  const body = (mask) => `%m:vgpr_32 = V_AND_B32_e64 ${mask}, %b X
    %r:vgpr_32 = V_AND_B32_e64 15, %m X
    ${STORE.replace('%r', '%m')}`;
  t.same(await outcomesFor(body(7), planting([i.and(x, 15), x, provably(i.ule(x, 15))])), ['proved']);
  t.same(await outcomesFor(body(31), planting([i.and(x, 15), x, provably(i.ule(x, 31))])), ['refuted']);
});

t.test('so do signed bounds', async (t) => {
  const body = (width) => `%m:vgpr_32 = V_BFE_I32_e64 %b, 0, ${width} X
    %n:vgpr_32 = V_BFE_I32_e64 %c, 0, 8 X
    %d:vgpr_32 = V_DOT4C_I32_I8_e32 %b, %c, %m X
    %r:vgpr_32 = V_MUL_LO_U32_e64 %d, %n X`;
  const narrowing = planting([i.mul(x, y), i.smul24(x, y), fitsSigned(x, 31), fitsSigned(y, 31)]);
  const options = { target: 'gfx1030' };
  t.same(await outcomesFor(body(20), narrowing, options), ['proved']);
  t.same(await outcomesFor(body(28), narrowing, options), ['refuted']);
});

t.test('a mask under EXEC sets SCC as this lane has it, if all lanes have the same', async (t) => {
  const body = (source) => `%p:sreg_64_xexec = V_CMP_LT_U32_e64 ${source}, 7 X
    %v:vgpr_32 = COPY %t
    %r:vgpr_32 = V_CNDMASK_B32_e64 0, 5, 0, %v, %p X`;
  const toScalar = (editor) => {
    const old = editor.analysis.instructions().find(({ opcode }) => opcode.name === 'V_CNDMASK_B32_e64');
    const [plan, chosen] = [Plan.replacing(old, editor.analysis), Value.fresh('sreg_32')];
    plan.emit('S_AND_B64', [Value.fresh('sreg_64')], [use(editor.fn.value('p')), physical('exec')]);
    plan.emit('S_CSELECT_B32', [chosen], [use(editor.fn.value('t')), immediate(5)]);
    plan.emit('COPY', [old.result()], [use(chosen)]);
    editor.attempt({ name: 'planted', why: '' }, old, 'always', () => plan);
  };
  t.same(await outcomesFor(body('%s'), toScalar), ['proved']);
  t.same(await outcomesFor(body('%b'), toScalar), ['refuted']);
});

t.test('a flag is assumed before, and must hold after', async (t) => {
  const body = (flag) => `%h:vgpr_32 = ${flag} V_LSHLREV_B32_e64 4, %b X
    %r:vgpr_32 = V_LSHRREV_B32_e64 4, %h X`;
  const shifted = i.shl(x, 4);
  t.same(await outcomesFor(body('nuw'), planting([i.lshr(shifted, 4), x, flagged(shifted, 'nuw')])), ['proved']);
  t.same(await outcomesFor(body(''), planting([i.lshr(shifted, 4), x])), ['refuted']);
  const promising = editing(/LSHLREV/, (old, operands) => old.withOperands(operands, old.opcode, flagBits('nuw')));
  t.same(await outcomesFor(body(''), promising), ['refuted']);
});

t.test('floats are compared bit for bit', async (t) => {
  const sum = '%r:vgpr_32 = nofpexcept V_ADD_F32_e64 0, %b, 0, 0, 0, 0 F';
  t.same(await outcomesFor(sum, planting([f.fadd(x, 0), x])), ['refuted']);
  const negated = '%r:vgpr_32 = nofpexcept V_MUL_F32_e64 1, %b, 0, %c, 0, 0 F';
  t.same(await outcomesFor(negated, withOperand(/MUL/, 1, 0)), ['refuted'], 'a lost modifier');
});

t.test('an instruction without a meaning must keep its sources', async (t) => {
  const body = `%k:sreg_32 = S_MOV_B32 5
    %r:vgpr_32 = V_CUBEID_F32_e64 0, %b, 0, %k, 0, %c, 0, 0 F`;
  t.same(await outcomesFor(body, withOperand(/CUBEID/, 4, 5)), ['proved']);
  t.same(await outcomesFor(body, withOperand(/CUBEID/, 4, 6)), ['refuted']);
  t.same(await outcomesFor(body, withOperand(/STORE/, 3, 4)), ['refuted'], 'and a store its address');
});

t.test('a changed SCC is noticed', async (t) => {
  const body = `S_CMP_LT_U32 %s, 7, implicit-def $scc
    %u:sreg_32 = S_CSELECT_B32 %s, %t, implicit $scc
    %r:vgpr_32 = COPY %u X`;
  t.same(await outcomesFor(body, withOperand(/S_CMP/, 1, 8)), ['refuted']);
});

t.test('dropping a store is never proved', async (t) => {
  const dropping = (editor) => {
    const store = editor.analysis.instructions().find(({ opcode }) => opcode.is.stores);
    editor.attempt({ name: 'planted', why: '' }, store, 'always', () => editor.erase(store) ?? true);
  };
  t.same(await outcomesFor('%r:vgpr_32 = COPY %b', dropping), ['inexpressible']);
});
