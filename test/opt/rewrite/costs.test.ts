/** Rewrites are weighed by the rates of the model of time. */
import t from 'tap';
import { Analysis } from '../../../dist/core/analysis/analysis.js';
import { Value } from '../../../dist/core/ir/graph.js';
import { use } from '../../../dist/core/ir/operand.js';
import { Editor, UNOBSERVED } from '../../../dist/opt/rewrite/editor.js';
import { Plan } from '../../../dist/opt/select/plan.js';
import { readForComparison } from '../../../dist/optimizer/verify.js';
import { casesFor, functionOf } from '../../helpers/mir.js';

const addresses = (count, mask = 'sreg_32_xm0_xexec') => {
  const sum = (at) => `%low${at}:vgpr_32, %carry${at}:${mask} = V_ADD_CO_U32_e64 %${'bc'[at]}, %scaled.sub0, 0 X
    %high${at}:vgpr_32, dead %out${at}:${mask} = V_ADDC_U32_e64 %${'cb'[at]}, %scaled.sub1, %carry${at}, 0 X
    %r${at}:vreg_64 = REG_SEQUENCE %low${at}, %subreg.sub0, %high${at}, %subreg.sub1`;
  const all = Array.from({ length: count }, (_, at) => at);
  return `%sign:vgpr_32 = V_ASHRREV_I32_e32 31, %a X
    %wide:vreg_64 = REG_SEQUENCE %a, %subreg.sub0, %sign, %subreg.sub1
    %scaled:vreg_64 = V_LSHLREV_B64_e64 2, %wide X
    ${all.map(sum).join('\n')}
    S_ENDPGM 0, ${all.map((at) => `implicit %r${at}`).join(', ')}`;
};
const signed = casesFor(t, 'index-signed', { target: 'gfx1030' });
signed.fires('four cycles in place of five', addresses(1), 'V_MAD_I64_I32');
signed.stays('four cycles in place of the two of an addition', addresses(2));
casesFor(t, 'index-signed-alone', { target: 'gfx1030' }).stays('four cycles in place of three', addresses(2));
casesFor(t, 'index-signed-alone').fires(
  'where the multiply runs at full rate',
  addresses(2, 'sreg_64_xexec').replaceAll('vreg_64', 'vreg_64_align2'),
  /V_MAD_I64_I32.*V_MAD_I64_I32/s,
  {
    target: 'gfx942',
  },
);

/** Whether the editor lets a chain of the one opcode stand for a chain of the other. */
function trades(target, [oldOpcode, oldCount], [opcode, count]) {
  const chain = Array.from(
    { length: oldCount },
    (_, at) => `%v${at + 1}:vgpr_32 = nofpexcept ${oldOpcode} %v${at} ${oldOpcode.includes('CVT') ? 'F' : 'X'}`,
  );
  const code = functionOf(`%v0:vgpr_32 = COPY %a\n${chain.join('\n')}\nS_ENDPGM 0, implicit %v${oldCount}`);
  const [fn] = readForComparison({ format: 'mir-text', code, target });
  const editor = new Editor(new Analysis(fn), UNOBSERVED);
  const links = [...fn.instructions()].filter((each) => each.opcode.name === oldOpcode);
  const last = links.at(-1);
  return editor.attempt({ name: 'trade' }, last, 'cheaper', () => {
    const plan = Plan.replacing(last, editor.analysis);
    let source = links[0].register(1).value;
    for (let left = count; left > 0; left--) {
      const result = left === 1 ? last.result() : Value.fresh('vgpr_32');
      plan.emit(opcode, [result], [use(source)]);
      source = result;
    }
    return plan;
  });
}

t.test('where the sources disagree on a rate, a rewrite must not lose under either', async (t) => {
  const [simple, convert] = ['V_NOT_B32_e32', 'V_CVT_F32_I32_e32'];
  t.notOk(trades('gfx942', [simple, 3], [convert, 1]), 'by LLVM, a conversion takes as long as four');
  t.ok(trades('gfx942', [simple, 4], [convert, 1]));
  t.ok(trades('gfx1100', [simple, 3], [convert, 1]), 'on RDNA they agree');
  t.notOk(trades('gfx942', [convert, 2], [simple, 3]), 'as measured, it takes as long as one');
  t.ok(trades('gfx942', [convert, 2], [simple, 2]));
});
