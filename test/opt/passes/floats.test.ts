/** Divisions by one value, and f16 sources and results of mixed multiply-adds. */
import t from 'tap';
import { DEFAULT_MODE } from '../../../dist/core/ir/function.js';
import { constantReciprocal, divideWide, wideReciprocal } from '../../../dist/core/semantics/division.js';
import { Program } from '../../../dist/core/semantics/evaluate.js';
import { floatConstant, fmul } from '../../../dist/core/semantics/float.js';
import { rcp } from '../../../dist/core/semantics/float-functions.js';
import { fromNumber, toNumber } from '../../../dist/core/semantics/ieee.js';
import { constant, isA, termOf, variable } from '../../../dist/core/semantics/operation.js';
import * as term from '../../../dist/core/semantics/term.js';
import { Dice } from '../../../tools/fuzz/dice.js';
import { casesFor, checked, functionOf } from '../../helpers/mir.js';

const quiet = (body) => body.replace(/= (V_\w+ .* F)$/gm, '= nofpexcept $1');
const flushing = (kind) => `machineFunctionInfo:\n  mode:\n    ${kind}-input-denormals: false\n`;

const quotient = (
  q,
  above,
  below,
) => `%${q}d:vgpr_32, %${q}u:sreg_64 = V_DIV_SCALE_F32_e64 0, ${below}, 0, ${below}, 0, ${above}, 0, 0 F
  %${q}r:vgpr_32 = V_RCP_F32_e32 %${q}d F
  %${q}e:vgpr_32 = V_FMA_F32_e64 1, %${q}d, 0, %${q}r, 0, 1065353216, 0, 0 F
  %${q}i:vgpr_32 = V_FMAC_F32_e32 %${q}e, %${q}r, %${q}r F
  %${q}n:vgpr_32, %${q}f:sreg_64 = V_DIV_SCALE_F32_e64 0, ${above}, 0, ${below}, 0, ${above}, 0, 0 F
  %${q}g:vgpr_32 = V_MUL_F32_e32 %${q}n, %${q}i F
  %${q}h:vgpr_32 = V_FMA_F32_e64 1, %${q}d, 0, %${q}g, 0, %${q}n, 0, 0 F
  %${q}j:vgpr_32 = V_FMAC_F32_e32 %${q}h, %${q}i, %${q}g F
  %${q}k:vgpr_32 = V_FMA_F32_e64 1, %${q}d, 0, %${q}j, 0, %${q}n, 0, 0 F
  $vcc = COPY %${q}f
  %${q}l:vgpr_32 = nofpexcept V_DIV_FMAS_F32_e64 0, %${q}k, 0, %${q}i, 0, %${q}j, 0, 0, implicit $mode, implicit $vcc X
  %${q}:vgpr_32 = V_DIV_FIXUP_F32_e64 0, %${q}l, 0, ${below}, 0, ${above}, 0, 0 F`;
const divisions = (...pairs) =>
  quiet(`${pairs.map((pair, index) => quotient(`q${index}`, ...pair)).join('\n')}
  S_ENDPGM 0, ${pairs.map((_, index) => `implicit %q${index}`)}`);
const TWO = divisions(['%a', '%c'], ['%b', '%c']);
const looped = (below) =>
  quiet(`S_BRANCH %bb.1
  bb.1:
  %count:sreg_32 = PHI %s, %bb.0, %next, %bb.1
  %v:vgpr_32 = PHI %a, %bb.0, %q, %bb.1
  ${quotient('q', '%b', below)}
  %next:sreg_32 = S_LSHR_B32 %count, 8, implicit-def $scc
  S_CBRANCH_SCC1 %bb.1, implicit $scc
  bb.2:
  S_ENDPGM 0, implicit %q`);
const divisor = casesFor(t, 'shared-divisor', { target: 'gfx942' });
divisor.fires('two divisions', TWO, /^(?!.*(DIV_SCALE|\$vcc|RCP.*RCP|SCHED)).*V_RCP_F64/s);
divisor.fires('one in a loop', looped('%c'), /V_RCP_F64.*bb\.1:/s);
divisor.fires('eight at a time', divisions(...Array(9).fill(['%a', '%c'])), 'SCHED_BARRIER 0');
const byConstant = (value) => `%k:vgpr_32 = V_MOV_B32_e32 ${fromNumber(value, 32) | 0} X\n${divisions(['%a', '%k'])}`;
divisor.fires('one by a constant', byConstant(-768), /^(?!.*(DIV_|RCP)).*V_CVT_F32_F64/s);
for (const value of [0, 4, Infinity]) divisor.stays(`one by ${value}`, byConstant(value));
divisor.stays('one division', divisions(['%a', '%c']));
divisor.stays('two divisors', divisions(['%a', '%c'], ['%a', '%b']));
divisor.stays('a divisor that the loop changes', looped('%v'));
divisor.stays('where f64 is slow', TWO, { target: 'gfx908' });
divisor.stays('where denormals are flushed', TWO, { header: flushing('fp32') });
divisor.stays('another step', TWO.replace('1065353216', '1073741824'));
divisor.stays('another flag', TWO.replace('COPY %q0f', 'COPY %q0u'));
divisor.stays('a division that may raise', TWO.replace('nofpexcept V_DIV_FIXUP', 'V_DIV_FIXUP'));

t.test('the wide quotient is the correctly rounded one, even from a poor reciprocal', async (t) => {
  const [x, y] = [variable('x', 32), variable('y', 32)];
  const dice = new Dice(1);
  const bitsOf = (value) => fromNumber(value, 32);
  // An odd number of half steps, so that the quotient lies just between two denormals.
  const tie = () => {
    const below = 2 * (1 + dice.below(2000));
    return [bitsOf((below / 2) * (2 * dice.below(2000) + 1) * 2 ** -149), bitsOf(below)];
  };
  const edges = [0, 1, 0x7fffff, 0x800000, 0x3f800000, 0x3fffffff, 0x7f7fffff, 0x7f800000, 0x80000000, 0xff800000];
  const pairs = [
    ...edges.flatMap((above) => edges.map((below) => [above, below])),
    ...Array.from({ length: 2000 }, tie),
    ...Array.from({ length: 2000 }, () => [dice.next() >>> 0, dice.next() >>> 0]),
  ];
  for (const error of [0, 2 ** -20, -(2 ** -20)]) {
    const hold = (step) => (isA(step, rcp) ? fmul(step, floatConstant(1 + error, 64)) : step);
    const context = { mode: DEFAULT_MODE, lane: term.input(2, 32) };
    const whole = termOf(divideWide(x, y, wideReciprocal(y, hold), hold), context, (leaf) =>
      term.input(Number(leaf === y), 32),
    );
    const program = new Program([whole], 3);
    const wrong = pairs.filter(
      ([above, below]) => program.runOn([above, below]) !== bitsOf(toNumber(above, 32) / toNumber(below, 32)),
    );
    t.same(wrong, [], `with an error of ${error}`);
  }
  const isWrong = ([above, below]) => {
    const reciprocal = constantReciprocal(constant(below, 32));
    const whole = reciprocal && divideWide(x, y, reciprocal, (step) => step);
    const context = { mode: DEFAULT_MODE, lane: term.input(1, 32) };
    const got = whole && new Program([termOf(whole, context, () => term.input(0, 32))], 2).runOn([above]);
    return whole && !Object.is(toNumber(got, 32), Math.fround(toNumber(above, 32) / toNumber(below, 32)));
  };
  t.same(pairs.filter(isWrong), [], 'by a constant');
});

const LOW = '%w:vgpr_32 = V_CVT_F32_F16_e32 %a F';
const HIGH = '%x:vgpr_32 = V_CVT_F32_F16_sdwa 0, %a, 0, 0, 6, 0, 5 F';
const using = (...lines) => quiet(`${lines.join('\n')}\nS_ENDPGM 0, implicit %r`);
const PRODUCT = using(LOW, '%r:vgpr_32 = V_MUL_F32_e32 %w, %b F');
const source = casesFor(t, 'half-source', { target: 'gfx942' });
source.fires('a factor, with -0 to add', PRODUCT, 'V_FMA_MIX_F32 8, %a, 0, %b, 1, 0,');
source.fires(
  'an inline constant, as an f16',
  using(LOW, '%r:vgpr_32 = V_MUL_F32_e32 -1065353216, %w F'),
  'V_FMA_MIX_F32 8, 50176, 8, %a, 1, 0,',
);
source.fires(
  '1/(2π) in a register, since its f16 is another number',
  using(LOW, '%r:vgpr_32 = V_MUL_F32_e32 1042479491, %w F'),
  /V_FMA_MIX_F32 0, %\d+, 8, %a,/,
);
source.fires(
  'a 16-bit register',
  using(
    '%h:vgpr_16 = V_ADD_F16_t16_e64 0, %a.lo16, 0, %c.lo16, 0, 0, 0 F',
    '%w:vgpr_32 = V_CVT_F32_F16_t16_e64 0, %h, 0, 0, 0 F',
    '%r:vgpr_32 = V_MUL_F32_e64 0, %w, 0, %b, 0, 0 F',
  ),
  /REG_SEQUENCE %h, %subreg.lo16.*\n.*%r:vgpr_32 = .*V_FMA_MIX_F32 8, %\d+, 0, %b,/,
  { target: 'gfx1100' },
);
source.fires(
  'both halves, one negated',
  using(LOW, HIGH, '%r:vgpr_32 = V_SUB_F32_e32 %w, %x F'),
  'V_FMA_MIX_F32 8, %a, 8, 15360, 13, %a,',
);
source.fires(
  'an absolute value inside a negation',
  using(LOW.replace('e32 %a', 'e64 2, %a, 0, 0'), '%r:vgpr_32 = V_FMA_F32_e64 1, %w, 0, %b, 0, %c, 0, 0 F'),
  'V_FMA_MIX_F32 11, %a, 0, %b, 0, %c,',
);
source.fires(
  'the lanes of a packed multiplication',
  using(
    LOW,
    HIGH,
    '%p:vreg_64_align2 = REG_SEQUENCE %w, %subreg.sub0, %x, %subreg.sub1',
    '%q:vreg_64_align2 = REG_SEQUENCE %b, %subreg.sub0, %c, %subreg.sub1',
    '%r:vreg_64_align2 = V_PK_MUL_F32 8, %p, 6, %q, 0, 0, 0, 0, 0 F',
  ),
  /V_FMA_MIX_F32 8, %a, 0, %c, 1, 0,.*V_FMA_MIX_F32 12, %a, 1, %b, 1, 0,/s,
);
source.fires(
  'an upper half that would be shifted down',
  using('%h:vgpr_32 = V_LSHRREV_B32_e32 16, %a X', '%r:vgpr_32 = V_CVT_F32_F16_fake16_e64 0, %h, 0, 0 F'),
  'V_FMA_MIX_F32 1, 0, 0, 0, 12, %a,',
  { target: 'gfx1100', features: '-real-true16' },
);
const NARROWING = using(LOW, '%r:vgpr_32 = V_FMA_MIXHI_F16 0, %b, 1, %w, 0, 0, 0, %c, 0, 0 F');
source.fires('a factor of a mix that rounds to an f16', NARROWING, 'V_FMA_MIXHI_F16 0, %b, 9, %a, 0, 0, 0, %c,');
source.stays('such a mix with a clamp', NARROWING.replace('0, 0, 0, %c', '0, 0, 1, %c'));
source.stays('without fused mixes', PRODUCT, { target: 'gfx900' });
source.stays('where f16 denormals are flushed', PRODUCT, { header: flushing('fp64-fp16') });
source.stays('a conversion that stays anyway', `${PRODUCT}, implicit %w`);
source.stays('a maximum', PRODUCT.replace('MUL', 'MAX'));
source.stays('a clamped result', using(LOW, '%r:vgpr_32 = V_MUL_F32_e64 0, %w, 0, %b, 1, 0 F'));

const ROUNDED = 'V_CVT_F16_F32_e32 %a F';
const packed = (low, high) =>
  using(`%l:vgpr_32 = ${low}`, `%h:vgpr_32 = ${high}`, '%r:vgpr_32 = V_PACK_B32_F16_e64 0, %l, 0, %h, 0, 0 F');
const CONVERTED = packed(ROUNDED, 'V_CVT_F16_F32_e32 %b F');
const result = casesFor(t, 'half-result', { target: 'gfx942' });
result.fires('a conversion', CONVERTED, 'V_FMA_MIXHI_F16 1, 0, 0, 0, 0, %b, 0, %l');
result.fires('a product', packed(ROUNDED, 'V_MUL_F16_e32 %b, %c F'), 'V_FMA_MIXHI_F16 8, %b, 8, %c, 1, 0,');
result.fires(
  'halves that are registers',
  using(
    '%l:vgpr_16 = V_CVT_F16_F32_t16_e64 0, %a, 0, 0, 0 F',
    '%h:vgpr_16 = V_CVT_F16_F32_t16_e64 0, %b, 0, 0, 0 F',
    '%r:vgpr_32 = V_PACK_B32_F16_t16_e64 0, %l, 0, %h, 0, 0 F',
  ),
  'REG_SEQUENCE %l, %subreg.lo16, %h, %subreg.hi16',
  { target: 'gfx1100' },
);
result.stays(
  'a multiply-add, which would be rounded twice',
  packed(ROUNDED, 'V_FMA_F16_gfx9_e64 0, %a, 0, %b, 0, %c, 0, 0, 0 F'),
);
result.stays('a low half that may be a signaling NaN', packed('COPY %a', 'V_CVT_F16_F32_e32 %b F'));
result.stays('a low half that lives on', `${CONVERTED}, implicit %l`);
result.stays('a negated half', CONVERTED.replace('0, %l, 0, %h', '0, %l, 1, %h'));
result.stays('where f16 denormals are flushed', CONVERTED, { header: flushing('fp64-fp16') });

const power = (name, of) => `%${name}t:sreg_64_xexec = V_CMP_GT_F32_e64 0, %least, 0, ${of}, 0 F
  %${name}o:vgpr_32 = V_CNDMASK_B32_e64 0, 0, 0, %raise, %${name}t X
  %${name}a:vgpr_32 = V_ADD_F32_e32 ${of}, %${name}o F
  %${name}e:vgpr_32 = V_EXP_F32_e32 %${name}a F
  %${name}n:vgpr_32 = V_CNDMASK_B32_e64 0, 0, 0, %lower, %${name}t X
  %${name}:vgpr_32 = V_LDEXP_F32_e64 0, %${name}e, 0, %${name}n, 0, 0 F`;
const powers = (addend) =>
  using(
    '%least:sreg_32 = S_MOV_B32 -1023672320',
    '%raise:vgpr_32 = V_MOV_B32_e32 1115684864 X',
    '%lower:vgpr_32 = V_MOV_B32_e32 -64 X',
    power('x', '%a'),
    power('y', '%b'),
    '%p:vreg_64_align2 = REG_SEQUENCE %x, %subreg.sub0, %y, %subreg.sub1',
    `%r:vreg_64_align2 = V_PK_ADD_F32 8, %p, ${addend}, 0, 0, 0, 0, 0 F`,
  );
const sigmoid = casesFor(t, 'exp2-plus-constant', { target: 'gfx942' });
sigmoid.fires('in both lanes of a packed sum', powers('0, 1065353216'), /^(?!.*LDEXP).*V_EXP.*V_EXP/s);
sigmoid.stays('where the high lane may add 0', powers('8, 1065353216'));
sigmoid.stays('where the powers are needed too', `${powers('0, 1065353216')}, implicit %p`);

t.test('the constants that a rewrite has counted on are shared, however full the registers are', async (t) => {
  const crowd = Array.from({ length: 120 }, (_, index) => `%k${index}`);
  const names = [...'efghijkl'];
  const body = `${crowd.map((name, index) => `${name}:vgpr_32 = V_ADD_U32_e32 ${index + 1}, %c X`).join('\n')}
    %least:sreg_32 = S_MOV_B32 -1023672320
    %raise:vgpr_32 = V_MOV_B32_e32 1115684864 X
    %lower:vgpr_32 = V_MOV_B32_e32 -64 X
    ${names.map((name, index) => power(name, crowd[index])).join('\n')}
    S_ENDPGM 0, ${[...crowd, ...names.map((name) => `%${name}`)].map((name) => `implicit ${name}`)}`;
  const { code } = checked(t, functionOf(quiet(body)), 'gfx942');
  t.same([code.match(/V_BFE_I32/g).length, code.match(/V_MOV_B32/g).length], [names.length, 1]);
});

const roundedToBf16 = (reader) => `%n:vgpr_32 = V_BFE_I32_e64 %a, 0, 8 X
  %x:vgpr_32 = V_CVT_F32_I32_e32 %n F
  %odd:vgpr_32 = V_BFE_U32_e64 %x, 16, 1 X
  %half:sreg_32 = S_MOV_B32 32767
  %rounded:vgpr_32 = V_ADD3_U32_e64 %odd, %x, %half X
  %isNumber:sreg_64_xexec = nofpexcept V_CMP_O_F32_e64 0, %x, 0, %x, 0 F
  %either:vgpr_32 = V_CNDMASK_B32_e64 0, %b, 0, %rounded, %isNumber X
  %r:vgpr_32 = ${reader} X
  S_ENDPGM 0, implicit %r`;
const exact = casesFor(t, 'exact-bf16');
exact.fires('read by a shift', roundedToBf16('V_LSHRREV_B32_e32 16, %either'), /^(?!.*(CNDMASK|ADD3))/s);
exact.fires('read through a mask', roundedToBf16('V_AND_B32_e32 -65536, %either'), /^(?!.*(CNDMASK|ADD3))/s);
exact.stays('a shift that keeps a lower bit', roundedToBf16('V_LSHRREV_B32_e32 15, %either'));
exact.stays('a shift of the lower half', roundedToBf16('V_LSHRREV_B16_e32 16, %either'));
exact.stays('a mask that keeps one', roundedToBf16('V_AND_B32_e32 -32768, %either'));
exact.stays('a permute of a lower byte', roundedToBf16('V_PERM_B32_e64 %either, %c, 5'));
