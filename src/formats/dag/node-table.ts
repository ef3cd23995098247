/**
 * The DAG nodes that compute a value from values, and the operations behind them.
 *
 * A signature names each operand's type, then each result's. `I` is an integer type from i16 up, `F` a float
 * type, `L` any integer type and `T` any type; `J`, `G`, `K` and `U` are second types of those four kinds. A letter stands
 * for the same type throughout. Vectors are handled element by element.
 */

import { byteToFloat } from '../../core/isa/machine-table.js';
import { divideFloats, type Hold } from '../../core/semantics/division.js';
import * as f from '../../core/semantics/float.js';
import * as x from '../../core/semantics/float-functions.js';
import * as i from '../../core/semantics/integer.js';
import { constant, type Expression, type Family } from '../../core/semantics/operation.js';
import * as e from './expanded-nodes.js';

export interface NodeContext {
  /** The width of the first result. */
  readonly bits: number;
  readonly hold: Hold;
  /** Compares two operands by the node's condition code. */
  readonly compare: (a: Expression, b: Expression) => Expression;
  /** Quiets a signaling NaN where the mode needs it and the node's flags allow one. */
  readonly quiet: (a: Expression) => Expression;
  /** The node's flags allow an approximate result. */
  readonly isApproximate: boolean;
  /** The width of its `from` type. */
  readonly fromBits: () => number;
  readonly refuse: (complaint: string) => never;
  readonly keepsF32Denormals: boolean;
}

type Sources = readonly [Expression, Expression, Expression, Expression];

export interface NodeKind {
  readonly signature: string;
  readonly build: (sources: Sources, context: NodeContext) => Expression | Expression[];
  /** The node is exactly this operation, and so can be written for it. */
  readonly family?: Family;
}

export const NODE_KINDS = new Map<string, NodeKind>();

/** A key may list several names; the first is the one that is written. */
function define(
  signature: string,
  builders: Record<string, NodeKind['build']>,
  families: Record<string, Family> = {},
): void {
  for (const [names, build] of Object.entries(builders))
    for (const name of names.split(' '))
      NODE_KINDS.set(name.replace('@', 'llvm.amdgcn.'), {
        signature,
        build,
        ...(families[names] && { family: families[names] }),
      });
}

function defineExactly(signature: string, families: Record<string, Family>): void {
  // A shift count may have any integer type.
  const types = signature.split(' ');
  const builders = Object.entries(families).map(([names, family]): [string, NodeKind['build']] => [
    names,
    (sources) => family(...sources.map((source, index) => (types[index] === 'J' ? resize(source, 32) : source))),
  ]);
  define(signature, Object.fromEntries(builders), families);
}

export function resize(a: Expression, bits: number, extension: 'zero' | 'sign' | 'any' = 'zero'): Expression {
  if (a.bits === bits) return a;
  if (a.bits === 1) return i.select(a, constant(extension === 'sign' ? -1 : 1, bits), 0);
  const word =
    a.bits === 64 ? i.low(a) : a.bits === 32 ? a : { zero: i.zext16, sign: i.sext16, any: i.anyext16 }[extension](a);
  if (bits === 1) return i.ne(i.and(word, 1), 0);
  return bits === 16 ? i.low16(word) : bits === 32 ? word : extension === 'sign' ? i.sext(word) : i.zext(word);
}

defineExactly('L L -> L', { and: i.and, or: i.or, xor: i.xor });
defineExactly('I I -> I', { smin: i.smin, smax: i.smax, umin: i.umin, umax: i.umax });
defineExactly('I I -> I', { uaddsat: i.uaddSaturating, usubsat: i.usubSaturating });
// On booleans, addition and subtraction are both exclusive or.
for (const [family, onBooleans] of [
  [i.add, i.xor],
  [i.sub, i.xor],
  [i.mul, i.and],
] as const)
  define(
    'L L -> L',
    { [family.label]: ([a, b]) => (a.bits === 1 ? onBooleans : family)(a, b) },
    { [family.label]: family },
  );
define('I I -> I', { ptradd: ([a, b]) => i.add(a, b) });
defineExactly('I J -> I', { shl: i.shl, srl: i.lshr, sra: i.ashr });
defineExactly('I -> I', { abs: i.abs, bitreverse: i.reverse });
defineExactly('I I I -> I', {
  smin3: i.smin3,
  smax3: i.smax3,
  umin3: i.umin3,
  umax3: i.umax3,
  smed3: i.smed3,
  umed3: i.umed3,
});
defineExactly('i1 T T -> T', { 'select vselect': i.select });
defineExactly('i32 i32 -> i32', {
  'mul_u24 @mul.u24': i.umul24,
  'mul_i24 @mul.i24': i.smul24,
  'mulhi_u24 @mulhi.u24': i.umulHigh24,
  'mulhi_i24 @mulhi.i24': i.smulHigh24,
  bfm: i.bfm,
});
defineExactly('i32 i32 i32 -> i32', { 'bfe_u32 @ubfe': i.ubfe, 'bfe_i32 @sbfe': i.sbfe, bfi: i.bfi });
defineExactly('i32 -> i32', { ffbh_u32: i.firstHighBit, ffbl_b32: i.firstLowBit });
define('i32 i32 i32 -> i32', {
  mad_u24: ([a, b, c]) => i.add(i.umul24(a, b), c),
  mad_i24: ([a, b, c]) => i.add(i.smul24(a, b), c),
});
define('i32 i32 -> i32', {
  '@mbcnt.lo': ([mask, base]) => i.add(i.lowLanesBelow(mask), base),
  '@mbcnt.hi': ([mask, base]) => i.add(i.highLanesBelow(mask), base),
});

function unsignedHigh64(a: Expression, b: Expression, hold: Hold): Expression {
  const upper = (wide: Expression): Expression => i.zext(i.high(wide));
  const middle = hold(i.add(i.umulWide(i.high(a), i.low(b)), upper(i.umulWide(i.low(a), i.low(b)))));
  const other = i.add(i.umulWide(i.low(a), i.high(b)), i.zext(i.low(middle)));
  return i.add(hold(i.add(i.umulWide(i.high(a), i.high(b)), upper(middle))), upper(hold(other)));
}

function highProduct(a: Expression, b: Expression, extension: 'zero' | 'sign', hold: Hold): Expression {
  if (a.bits === 16) return i.low16(i.lshr(i.mul(resize(a, 32, extension), resize(b, 32, extension)), 16));
  if (a.bits === 32) return (extension === 'sign' ? i.smulHigh : i.umulHigh)(a, b);
  const unsigned = hold(unsignedHigh64(a, b, hold));
  return extension === 'zero' ? unsigned : i.sub(i.sub(unsigned, i.and(i.ashr(a, 63), b)), i.and(i.ashr(b, 63), a));
}

function divide(a: Expression, b: Expression, extension: 'zero' | 'sign', { hold, refuse }: NodeContext): Expression[] {
  if (a.bits === 64) refuse('divides 64-bit integers, which takes a long routine that the front end must supply');
  const [dividend, divisor] = [hold(resize(a, 32, extension)), hold(resize(b, 32, extension))];
  return (extension === 'sign' ? e.divideSigned : e.divideUnsigned)(dividend, divisor, hold).map((each) =>
    resize(each, a.bits),
  );
}

for (const [sign, extension] of [
  ['u', 'zero'],
  ['s', 'sign'],
] as const) {
  const name = `mulh${sign}`;
  define(
    'I I -> I',
    { [name]: ([a, b], { hold }) => highProduct(a, b, extension, hold) },
    { [name]: sign === 'u' ? i.umulHigh : i.smulHigh },
  );
  define('I I -> I I', {
    [`${sign}mul_lohi`]: ([a, b], { hold }) => [i.mul(a, b), highProduct(a, b, extension, hold)],
    [`${sign}divrem`]: ([a, b], context) => divide(a, b, extension, context),
  });
  define('I I -> I', {
    [`${sign}div`]: ([a, b], context) => divide(a, b, extension, context).slice(0, 1),
    [`${sign}rem`]: ([a, b], context) => divide(a, b, extension, context).slice(1),
  });
  define('L -> F', { [`${sign}int_to_fp`]: ([a], { bits, hold }) => e.integerToFloat(a, bits, sign === 's', hold) });
  define('F -> L', { [`fp_to_${sign}int`]: ([a], { bits, hold }) => e.floatToInteger(a, bits, sign === 's', hold) });
}
define('i32 i32 i64 -> i64 i1', {
  mad_u64_u32: ([a, b, c], { hold }) => {
    const sum = hold(i.add(i.umulWide(a, b), c));
    return [sum, i.ult(sum, c)];
  },
});
define('i32 i32 i64 -> i64', { mad_i64_i32: ([a, b, c]) => i.add(i.smulWide(a, b), c) });
define('I I -> I i1', {
  uaddo: ([a, b]) => [i.add(a, b), a.bits === 32 ? i.carry(a, b) : i.ult(i.not(b), a)],
  usubo: ([a, b]) => [i.sub(a, b), i.ult(a, b)],
});
define('i32 i32 i1 -> i32 i1', {
  'uaddo_carry addcarry': ([a, b, carry]) => [i.addCarry(a, b, carry), i.addCarryOut(a, b, carry)],
  'usubo_carry subcarry': ([a, b, borrow]) => [i.subBorrow(a, b, borrow), i.subBorrowOut(a, b, borrow)],
});

const atLeast32 = (a: Expression): Expression => resize(a, Math.max(a.bits, 32));
const leadingZeros = (a: Expression): Expression =>
  a.bits === 16 ? i.firstHighBit(i.shl(i.anyext16(a), 16)) : i.firstHighBit(a);
define('I -> J', {
  ctpop: ([a], { bits }) => resize(i.popcount(atLeast32(a)), bits),
  ctlz: ([a], { bits }) => resize(i.umin(leadingZeros(a), a.bits), bits),
  cttz: ([a], { bits }) => resize(i.umin(i.firstLowBit(atLeast32(a)), a.bits), bits),
  ctlz_zero_undef: ([a], { bits }) => resize(leadingZeros(a), bits),
  cttz_zero_undef: ([a], { bits }) => resize(i.firstLowBit(atLeast32(a)), bits),
});
define('I -> I', {
  bswap: ([a], { hold }) => e.swapBytes(a, hold),
  sign_extend_inreg: ([a], { fromBits }) => {
    const from = fromBits();
    if (from >= 32)
      return from === 32 && a.bits === 64 ? i.sext(i.low(a)) : i.ashr(i.shl(a, a.bits - from), a.bits - from);
    return resize(i.sbfe(resize(a, 32, 'any'), 0, from), a.bits, 'sign');
  },
});
define('I J -> I', {
  rotr: ([a, count]) => e.funnelRight(a, a, resize(count, 32)),
  rotl: ([a, count]) => e.funnelRight(a, a, i.sub(0, resize(count, 32))),
});
define('I I J -> I', {
  'fshr @alignbit': ([a, b, count]) => e.funnelRight(a, b, resize(count, 32)),
  fshl: ([a, b, count]) => e.funnelLeft(a, b, resize(count, 32)),
});

for (const [name, extension] of [
  ['zero_extend', 'zero'],
  ['sign_extend', 'sign'],
  ['any_extend', 'any'],
  ['truncate', 'any'],
] as const)
  define('L -> K', {
    [name]: ([a], { bits, refuse }) =>
      (name === 'truncate' ? bits > a.bits : bits < a.bits)
        ? refuse(`cannot make i${bits} from i${a.bits}`)
        : resize(a, bits, extension),
  });
define('T T -> i1', { setcc: ([a, b], { compare }) => compare(a, b) });
define('T T U U -> U', { select_cc: ([a, b, c, d], { compare }) => i.select(compare(a, b), c, d) });

defineExactly('F -> F', {
  fneg: f.fneg,
  fabs: f.fabs,
  fcanonicalize: f.canonicalize,
  clamp: f.clamp,
  ftrunc: x.ftrunc,
  ffloor: x.ffloor,
  fceil: x.fceil,
  'froundeven frint fnearbyint': x.froundEven,
  'fract @fract': x.fract,
  '@frexp.mant': x.frexpMantissa,
  'rcp @rcp': x.rcp,
  rcp_iflag: x.rcpForDivision,
  'rsq @rsq': x.rsq,
  '@sqrt': x.sqrt,
  'exp @exp2': x.exp2,
  'log @log': x.log2,
  'sin_hw @sin': x.sin,
  'cos_hw @cos': x.cos,
});
defineExactly('F F -> F', { fadd: f.fadd, fsub: f.fsub, fmul: f.fmul, fminnum_ieee: f.fmin, fmaxnum_ieee: f.fmax });
defineExactly('F F -> F', { fminimum: f.fminimum, fmaximum: f.fmaximum });
defineExactly('F F F -> F', {
  fma: f.fma,
  'fmad fmad_ftz @fmad.ftz': f.fmad,
  fmin3: f.fmin3,
  fmax3: f.fmax3,
  fminimum3: f.fminimum3,
  fmaximum3: f.fmaximum3,
  'fmed3 @fmed3': f.fmed3,
  'div_fixup @div.fixup': x.divFixup,
});
defineExactly('F F F i1 -> F', { 'div_fmas @div.fmas': x.divFmas });
define('F F F -> F i1', { div_scale: ([a, b, c]) => [x.divScale(a, b, c), x.divScaleFlag(a, b, c)] });
define('F F i1 -> F i1', {
  '@div.scale': ([numerator, denominator, which], { refuse }) => {
    const value =
      which.kind !== 'constant'
        ? refuse('needs a constant as its last operand')
        : which.value
          ? numerator
          : denominator;
    return [x.divScale(value, denominator, numerator), x.divScaleFlag(value, denominator, numerator)];
  },
});
define('F F -> F', {
  'fminnum fminimumnum': ([a, b], { quiet }) => f.fmin(quiet(a), quiet(b)),
  'fmaxnum fmaximumnum': ([a, b], { quiet }) => f.fmax(quiet(a), quiet(b)),
  fmin_legacy: ([a, b]) => i.select(f.folt(a, b), a, b),
  fmax_legacy: ([a, b]) => i.select(f.fole(b, a), a, b),
  fdiv: ([a, b], { isApproximate, keepsF32Denormals, hold, refuse }) => {
    if (isApproximate && a.bits < 64) return f.fmul(a, x.rcp(b));
    if (a.bits < 64 && !keepsF32Denormals)
      refuse('is an exact division, which needs f32 denormals; keep them in "mode" or add the flag afn');
    return divideFloats(a, b, hold);
  },
});
define('F -> F', {
  fround: ([a], { hold }) => e.roundHalfAway(a, hold),
  fsqrt: ([a], { isApproximate, hold }) => (isApproximate && a.bits < 64 ? x.sqrt(a) : e.squareRoot(a, hold)),
});
define('F G -> F', { fcopysign: ([a, sign]) => e.copySign(a, sign) });
define(
  'F J -> F',
  { 'fldexp ldexp @ldexp': ([a, power]) => x.ldexp(a, resize(power, 32, 'sign')) },
  { 'fldexp ldexp @ldexp': x.ldexp },
);
define(
  'F -> J',
  { '@frexp.exp': ([a], { bits }) => resize(x.frexpExponent(a), bits, 'sign') },
  { '@frexp.exp': x.frexpExponent },
);
define('F -> F J', { ffrexp: ([a]) => [x.frexpMantissa(a), x.frexpExponent(a)] });
define('F J -> i1', { 'fp_class is_fpclass @class': ([a, mask]) => f.fpClass(a, resize(mask, 16)) });
define('F -> G', {
  fp_extend: ([a], { bits, refuse }) =>
    bits <= a.bits
      ? refuse('must give a wider type')
      : bits === 32
        ? x.toF32(a)
        : x.toF64(a.bits === 16 ? x.toF32(a) : a),
  fp_round: ([a], { bits, hold, refuse }) =>
    bits >= a.bits
      ? refuse('must give a narrower type')
      : bits === 32
        ? x.toF32(a)
        : a.bits === 32
          ? x.toF16(a)
          : e.doubleToHalf(a, hold),
});
define('I -> f32', { fp16_to_fp: ([a]) => x.toF32(resize(a, 16)) });
define('f32 -> I', { fp_to_fp16: ([a], { bits }) => resize(x.toF16(a), bits) });
for (const byte of [0, 1, 2, 3]) define('i32 -> f32', { [`cvt_f32_ubyte${byte}`]: ([a]) => byteToFloat(byte)(a) });
