/** Rewrites under contract, nsz and afn. test/opt/rules tries each pattern and its guards on generated code. */
import t from 'tap';
import { areClose } from '../../../dist/check/machine/tolerance.js';
import { fromNumber } from '../../../dist/core/semantics/ieee.js';
import { optimize } from '../../../dist/index.js';
import { RULES } from '../../../dist/opt/passes/catalog.js';
import { ruleClaim } from '../../../tools/prove/claims.js';
import { decide } from '../../../tools/prove/prover.js';
import { casesFor, checked, firedRules, functionOf } from '../../helpers/mir.js';

const packed = (second = 'contract') => `%p:vreg_64_align2 = REG_SEQUENCE %a, %subreg.sub0, %b, %subreg.sub1
  %m:vreg_64_align2 = contract nofpexcept V_PK_MUL_F32 8, %p, 8, %p, 0, 0, 0, 0, 0 F
  %x:vgpr_32 = contract nofpexcept V_ADD_F32_e32 %m.sub0, %c F
  %y:vgpr_32 = ${second} nofpexcept V_ADD_F32_e32 %m.sub1, %x F
  S_ENDPGM 0, implicit %y`;
const contraction = casesFor(t, 'contract-add', { target: 'gfx942', floatFlagsHold: true, relaxFloats: true });
contraction.fires('both lanes of a packed product', packed(), /^(?!.*(MUL|ADD)).*V_FMA.*V_FMA/s);
contraction.fires('before MachineCSE', packed(), 'V_FMA', { floatFlagsHold: false, beforeMachineCse: true });
contraction.stays('by default', packed(), { relaxFloats: undefined });
t.test('naming the pass does not ask for it, and a note says so', async (t) => {
  const options = { passes: ['relax-floats'], floatFlagsHold: true };
  const result = checked(t, functionOf(packed()), 'gfx942', options);
  t.same([firedRules(result), result.diagnostics.map(({ code }) => code)], [[], ['floats-stay-exact']]);
});
contraction.stays('where the flags may be stale', packed(), { floatFlagsHold: false });
contraction.stays('where one reader must round twice', packed(''));
contraction.stays('where the product is needed too', `${packed()}, implicit %m`);
contraction.stays('with the liberty disabled', packed(), { disable: ['Contract'] });
contraction.stays('a clamped product', packed().replace('%p, 0, 0, 0, 0, 0', '%p, 1, 0, 0, 0, 0'));

const narrowed = (reader) => `%x:vgpr_32 = contract nofpexcept V_ADD_F32_e32 %a, %b F
  %h:vgpr_32 = contract nofpexcept V_CVT_F16_F32_e32 %x F
  %y:vgpr_32 = ${reader}
  S_ENDPGM 0, implicit %y`;
const WIDENED = 'nofpexcept V_CVT_F32_F16_e32 %h F';
const narrowing = casesFor(t, 'narrow-add', { target: 'gfx942', floatFlagsHold: true, relaxFloats: true });
narrowing.fires('with 1.0 as an inline f16', narrowed(WIDENED), /V_FMA_MIXLO_F16 0, %a, 8, 15360, 0, %b/);
narrowing.stays('where the upper half must be 0', narrowed('V_ADD_U32_e32 %h, %c X'));
narrowing.stays('without v_fma_mix', narrowed(WIDENED), { target: 'gfx900' });

const SHADER =
  'machineFunctionInfo:\n  mode: { ieee: false, fp32-input-denormals: false, fp32-output-denormals: false }\n';
const halved = (maker) => `%x:vgpr_32 = ${maker}
  %y:vgpr_32 = nsz nofpexcept V_MUL_F32_e32 1056964608, %x F
  S_ENDPGM 0, implicit %y`;
const FMAAK = 'nofpexcept V_FMAAK_F32 %a, %b, 1123418112 F';
const scaling = casesFor(t, 'output-scale', {
  target: 'gfx1030',
  header: SHADER,
  floatFlagsHold: true,
  relaxFloats: true,
});
scaling.fires('of an opcode that has no such modifier', halved(FMAAK), /V_FMA_F32_e64 .*1123418112, 0, 3,/);
scaling.stays('of a value that is needed too', `${halved(FMAAK)}, implicit %x`);
scaling.stays('of a clamped value', halved('nofpexcept V_ADD_F32_e64 0, %a, 0, %b, 1, 0 F'));
scaling.stays('of what no float instruction gives', halved('V_AND_B32_e32 %a, %b X'));

t.test('with verify, a function whose result hangs on one rounding keeps its floats exact', async (t) => {
  const code = functionOf(`%m:vgpr_32 = contract nofpexcept V_MUL_F32_e32 %a, %b F
    %x:vgpr_32 = contract nofpexcept V_ADD_F32_e32 %m, %c F
    %y:vgpr_32 = V_LSHLREV_B32_e32 30, %x X
    %z:vgpr_32 = V_ADD_U32_e32 0, %y X
    S_ENDPGM 0, implicit %z`);
  const result = checked(t, code, 'gfx1030', { floatFlagsHold: true, relaxFloats: true });
  t.match(result, { diagnostics: [{ code: 'verify-exact' }], verification: [{ verdict: 'equal' }] });
  t.same(firedRules(result), ['add-zero', 'dead-instruction']);
  t.match(
    firedRules(
      optimize({ format: 'mir-text', code, target: 'gfx1030', floatFlagsHold: true, relaxFloats: true }),
    ).join(),
    'contract-add',
  );
});

t.test('the tolerance', async (t) => {
  const close = (a, b) => areClose(Number(fromNumber(a, 32)), Number(fromNumber(b, 32)));
  t.same(
    [close(1000, 1000.2), close(1e-5, -1e-5), close(0, -0), areClose(0x4c004000, 0x4c013fff)],
    Array(4).fill(true),
  );
  t.same(
    [
      close(1000, 1000.3),
      close(1, Number.NaN),
      close(Number.POSITIVE_INFINITY, 1),
      areClose(7, 9),
      areClose(0x4c004000, 0x4c024000),
    ],
    Array(5).fill(false),
  );
});

t.test('each rule needs the liberty that it names, and no other will do', async (t) => {
  for (const rule of RULES.filter(({ name }) => /^(contract-|output-|inverse-root)/.test(name))) {
    const others = [undefined, 'contract', 'nsz', 'afn'].filter((liberty) => liberty !== rule.liberty);
    for (const liberty of others)
      t.equal((await decide(ruleClaim({ ...rule, liberty }))).status, 'wrong', `${rule.name} under ${liberty}`);
  }
});

t.test('a rule that takes a liberty asks for its flag', async (t) => {
  for (const { name, liberty, when, pass } of RULES.filter((rule) => rule.liberty || rule.pass === 'relax-floats'))
    t.same([pass, when.some(({ flag }) => flag === liberty)], ['relax-floats', true], name);
});
