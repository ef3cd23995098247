/** A word whose last `or` llc has folded into a truth table is still found. */
import t from 'tap';
import { optimize } from '../../../dist/index.js';
import { casesFor, firedRules, functionOf } from '../../helpers/mir.js';

/** Two bits of `%a` in each half. With `overlap`, the upper part may set a bit of the lower one as well. */
const joinedIn = (table, { overlap = 0, order = '%c, %low, %high' } = {}) => `
  ${[0, 1, 2, 3].map((n) => `%f${n}:vgpr_32 = V_BFE_U32_e64 %a, ${n}, 1 X`).join('\n')}
  %low:vgpr_32 = V_LSHL_OR_B32_e64 %f1, 8, %f0 X
  %pair:vgpr_32 = V_LSHL_OR_B32_e64 %f3, 8, %f2 X
  %high:vgpr_32 = V_LSHL_OR_B32_e64 %pair, 16, ${overlap} X
  %r:vgpr_32 = V_BITOP3_B32_e64 ${order}, ${table} X
  S_ENDPGM 0, implicit %r`;

const OPTIONS = { target: 'gfx950', passes: ['simplify'] };
const [XOR_OF_JOIN, AND_OF_JOIN] = [0x1e, 0xe0];

const spread = casesFor(t, 'bit-spread', OPTIONS);
spread.fires('under an xor', joinedIn(XOR_OF_JOIN), /%r:vgpr_32 = V_XOR_B32/);
spread.fires('under an and', joinedIn(AND_OF_JOIN), /%r:vgpr_32 = V_AND_B32/);
spread.fires('with the parts first', joinedIn(0x56, { order: '%low, %high, %c' }), /%r:vgpr_32 = V_XOR_B32/);
spread.stays('where the parts overlap', joinedIn(0x96, { overlap: '%b' }));
spread.stays('where the table tells the parts apart', joinedIn(0x78));

t.test('a join that nothing improves is one instruction as before', async (t) => {
  const { code, stats } = optimize({
    ...OPTIONS,
    format: 'mir-text',
    code: functionOf(joinedIn(XOR_OF_JOIN)),
    disable: ['simplify'],
  });
  t.match(code, /%r:vgpr_32 = V_BITOP3_B32_e64 %c, %low, %high, 30,/);
  t.equal(stats.after.instructions, stats.before.instructions);
});

t.test('every table keeps its meaning', async (t) => {
  const results = Array.from({ length: 256 }, (_, table) =>
    optimize({ ...OPTIONS, format: 'mir-text', code: functionOf(joinedIn(table)), verify: true }),
  );
  t.same(new Set(results.map(({ verification }) => verification[0].verdict)), new Set(['equal']));
  // Two kinds of logic, and two rows that parts without overlap never reach.
  t.equal(results.filter((result) => firedRules(result).includes('bit-spread')).length, 2 * 4);
});
