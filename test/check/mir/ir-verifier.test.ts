/** The IR verifier catches each kind of damage that a pass could do. */
import t from 'tap';
import { requireSoundIr } from '../../../dist/check/mir/ir-verifier.js';
import { Analysis } from '../../../dist/core/analysis/analysis.js';
import { immediate } from '../../../dist/core/ir/fixed-operands.js';
import { use } from '../../../dist/core/ir/operand.js';
import { readForComparison } from '../../../dist/optimizer/verify.js';
import { functionOf } from '../../helpers/mir.js';

const code = functionOf(`%x:sreg_32 = S_ADD_U32 %s, %t C
  %y:vgpr_32 = V_ADD3_U32_e64 %x, %a, %b X
  S_CMP_EQ_U32 %s, 0, implicit-def $scc
  S_CBRANCH_SCC1 %bb.2, implicit $scc
  bb.1:
  %z:vgpr_32 = V_NOT_B32_e32 %y X
  bb.2:
  %r:vgpr_32 = PHI %y, %bb.0, %z, %bb.1
  S_ENDPGM 0, implicit %r`);

function damaged(damage) {
  const [fn] = readForComparison({ format: 'mir-text', target: 'gfx900', code });
  const analysis = new Analysis(fn);
  const find = (name) => fn.instructions().find(({ opcode }) => opcode.name.startsWith(name));
  /** Replaces an instruction by a new one, with some operands changed and perhaps at another place. */
  const revise = (name, change = (operands) => operands, before = find(name).next) => {
    const old = find(name);
    const { block } = old;
    block.remove(old);
    block.insert(old.withOperands(change(old.copyOperands())), before);
  };
  damage({ fn, find, revise });
  return () => requireSoundIr(analysis, 'the pass');
}

t.doesNotThrow(damaged(({ revise }) => revise('V_ADD3')));
const FAULTS = {
  'its definition need not have run': ({ revise, find }) => revise('V_ADD3', undefined, find('S_ADD')),
  'too many scalar sources': ({ revise, fn }) => revise('V_ADD3', (operands) => operands.with(2, use(fn.value('t')))),
  'does not fit its opcode': ({ revise }) => revise('V_NOT', (operands) => [immediate(0), ...operands]),
  'lacks an input': ({ revise }) => revise('PHI', (operands) => operands.slice(0, 3)),
  'reads a dead SCC': ({ revise, find }) => revise('S_CMP', undefined, find('S_ADD')),
  'follows a terminator': ({ revise }) => revise('V_ADD3', undefined, null),
  'use list': ({ fn }) => fn.value('a').useCount++,
};
for (const [fault, damage] of Object.entries(FAULTS))
  t.throws(damaged(damage), new RegExp(`after the pass, .*${fault}`), fault);
