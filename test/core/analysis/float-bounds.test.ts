/** The least value of an f32, which lets the scaling of a logarithm or a root go. */
import t from 'tap';
import { leastFloatOf } from '../../../dist/core/analysis/float-bounds.js';
import { DEFAULT_MODE } from '../../../dist/core/ir/function.js';
import { Program } from '../../../dist/core/semantics/evaluate.js';
import * as f from '../../../dist/core/semantics/float.js';
import * as x from '../../../dist/core/semantics/float-functions.js';
import { toNumber } from '../../../dist/core/semantics/ieee.js';
import { select, ult } from '../../../dist/core/semantics/integer.js';
import { constant, describe, termOf, variable } from '../../../dist/core/semantics/operation.js';
import * as term from '../../../dist/core/semantics/term.js';
import { Dice } from '../../../tools/fuzz/dice.js';
import { sample } from '../../../tools/prove/prover.js';
import { casesFor } from '../../helpers/mir.js';

const inputs = ['a', 'b', 'c'].map((name) => variable(name, 32));
const CONSTANTS = [0, 0x80000000, 1, 0x800000, 0x3089705f, 0x3f800000, 0xbf800000, 0x7f800000, 0x7fc00000, 0x7f800001];

function expressionFor(dice, depth) {
  if (depth === 0 || dice.oneIn(5)) return dice.oneIn(2) ? dice.pick(inputs) : constant(dice.pick(CONSTANTS), 32);
  const [a, other, c] = [0, 1, 2].map(() => expressionFor(dice, depth - 1));
  const b = dice.oneIn(3) ? a : other;
  const unary = [f.fabs, f.fneg, f.clamp, x.exp2, x.sqrt, x.rsq, x.u32ToF32, x.i32ToF32].map((each) => each(a));
  const binary = [f.fadd, f.fadd, f.fsub, f.fmul, f.fmax, f.fmax, f.fmin, x.ldexp].map((each) => each(a, b));
  return dice.pick([...unary, ...binary, f.fma(a, b, c), f.fmad(a, b, c), select(ult(...inputs.slice(1)), a, c)]);
}

t.test('no generated expression falls below its bound', async (t) => {
  const flushing = { ...DEFAULT_MODE, ieee: false, f32Denormals: { input: false, output: false } };
  const faults = [];
  let positive = 0;
  for (let seed = 0; seed < 4000; seed++) {
    const expression = expressionFor(new Dice(seed), 3);
    const bound = leastFloatOf(expression, undefined);
    if (bound < 0 || expression.kind !== 'node') continue;
    positive += Number(bound > 0);
    const context = { mode: seed % 2 ? DEFAULT_MODE : flushing, lane: term.constant(0, 32) };
    const program = new Program([termOf(expression, context, (leaf) => term.input(inputs.indexOf(leaf), 32))], 3);
    for (let trial = 0; trial < 40; trial++) {
      const result = program.runOn(inputs.map((_, index) => sample(120 * seed + 3 * trial + index, 32)));
      if (toNumber(result, 32) < bound) faults.push(describe(expression));
    }
  }
  t.same(faults, []);
  t.ok(positive > 40, `${positive} bounds are above 0`);
});

const rooted = (squares) => `${squares}
  %least:sreg_32 = S_MOV_B32 8388608
  %x:vgpr_32 = nofpexcept V_ADD_F32_e32 814313567, %n F
  %tiny:sreg_64_xexec = nofpexcept V_CMP_GT_F32_e64 0, %least, 0, %x, 0 F
  %up:vgpr_32 = V_CNDMASK_B32_e64 0, 0, 0, 32, %tiny X
  %y:vgpr_32 = nofpexcept V_LDEXP_F32_e64 0, %x, 0, %up, 0, 0 F
  %r:vgpr_32 = nofpexcept V_RSQ_F32_e32 %y F
  S_ENDPGM 0, implicit %r`;
const packed = (modifiers) => `%p:vreg_64_align2 = REG_SEQUENCE %a, %subreg.sub0, %b, %subreg.sub1
  %m:vreg_64_align2 = nofpexcept V_PK_MUL_F32 8, %p, ${modifiers}, %p, 0, 0, 0, 0, 0 F
  %n:vgpr_32 = nofpexcept V_ADD_F32_e32 %m.sub0, %m.sub1 F`;
const below = casesFor(t, 'never-below', { target: 'gfx942' });
below.fires('a square and an epsilon', rooted('%n:vgpr_32 = nofpexcept V_MUL_F32_e32 %a, %a F'), 'V_RSQ_F32_e32 %x');
below.fires('packed squares', rooted(packed(8)), 'V_RSQ_F32_e32 %x');
below.stays('a product', rooted('%n:vgpr_32 = nofpexcept V_MUL_F32_e32 %a, %b F'));
below.stays('a packed square with one lane negated', rooted(packed(10)));
below.stays('a packed product of crossed lanes', rooted(packed(4)));
