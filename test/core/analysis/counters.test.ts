import t from 'tap';
import { Analysis } from '../../../dist/core/analysis/analysis.js';
import { factsOf } from '../../../dist/core/analysis/known-bits.js';
import { slice } from '../../../dist/core/semantics/operation.js';
import { readForComparison } from '../../../dist/optimizer/verify.js';
import { functionOf } from '../../helpers/mir.js';

function factsOfCounter(start, step, compare, { scc = 1, isBack = true, more = '' } = {}) {
  const code = functionOf(`%start:sreg_32 = COPY ${start === '%s' ? start : '%k'}
    bb.1:
    %now:sreg_32 = PHI %start, %bb.0, %next, %bb.1
    %next:sreg_32 = S_ADD_I32 %now, ${step} C
    S_CMP_${compare}, implicit-def $scc
    S_CBRANCH_SCC${scc} %bb.${isBack ? 1 : 2}, implicit $scc${more}
    S_BRANCH %bb.${isBack ? 2 : 1}
    bb.2:
    S_ENDPGM 0`).replace('%start:', `%k:sreg_32 = S_MOV_B32 ${start | 0}\n    $&`);
  const analysis = new Analysis(readForComparison({ format: 'mir-text', target: 'gfx900', code })[0]);
  const [phi] = analysis.filter(({ opcode }) => opcode.isPhi);
  return factsOf(slice(phi.result(), 0, 32), analysis);
}

const ANY = 2 ** 32 - 1;

t.match(factsOfCounter(0, 64, 'LT_U32 %now, 960'), { zeros: 0xfffffc3f, max: 1023 }, 'a test before the step');
t.match(factsOfCounter(8, 64, 'LT_I32 %next, 1000'), { zeros: 0xfffffc07, max: 999 }, 'and after it');
t.match(factsOfCounter(0, 4, 'EQ_U32 %next, 32', { isBack: false }), { max: 28 }, 'an end that is met');
t.match(
  factsOfCounter(0, 4, 'EQ_U32 %next, 30', { isBack: false }),
  { zeros: 3, max: ANY },
  'one that is stepped over',
);
t.match(factsOfCounter(0, 4, 'LT_I32 %next, %s'), { zeros: 3, max: ANY }, 'a signed limit that a step may wrap past');
t.match(factsOfCounter('%s', 4, 'LT_U32 %next, 32'), { zeros: 0, max: ANY }, 'an unknown start');
t.match(factsOfCounter(0, 4, 'LT_U32 %s, 32'), { max: ANY }, 'a test of something else');
t.match(
  factsOfCounter(0, 4, 'LT_U32 %next, 32', { more: '\n    S_CBRANCH_EXECNZ %bb.1, implicit $exec' }),
  { zeros: 3, max: ANY },
  'a second branch that may go on',
);

t.test('the facts hold in every round of every such loop', async (t) => {
  const orders = { LT: (a, b) => a < b, LE: (a, b) => a <= b, GT: (a, b) => a > b, GE: (a, b) => a >= b };
  const tests = { ...orders, EQ: (a, b) => a === b, LG: (a, b) => a !== b };
  const loops = [
    [0, 4, 32],
    [0, 4, 30],
    [32, 4, 32],
    [40, 4, 32],
    [12, -4, 0],
    [-8, 4, 8],
    [0, 2 ** 30, 2 ** 31 - 1],
    [0, 2 ** 30, -1],
    [4, 0, 4],
  ];
  const wrong = [];
  for (const [start, step, limit] of loops)
    for (const [name, holds] of Object.entries(tests))
      for (let variant = 0; variant < 32; variant++) {
        const [isSigned, isAfter, isSwapped, scc, isBack] = [0, 1, 2, 3, 4].map((bit) => (variant >> bit) & 1);
        const ordered = (sides) => (isSwapped ? sides.toReversed() : sides);
        const compare = `${name}_${isSigned ? 'I' : 'U'}32 ${ordered([isAfter ? '%next' : '%now', limit])}`;
        const { zeros, max } = factsOfCounter(start, step, compare, { scc, isBack });
        for (let now = start >>> 0, round = 0; round < 40; now = (now + step) >>> 0, round++) {
          if (now > max || now & zeros) wrong.push(`${[start, step, compare, scc, isBack]}: ${now}`);
          const sides = ordered([now + isAfter * step, limit]).map((side) => (isSigned ? side | 0 : side >>> 0));
          if ((holds(...sides) === Boolean(scc)) !== Boolean(isBack)) break;
        }
      }
  t.same(wrong, []);
});
