/**
 * What GlobalISel's generic opcodes compute. Where LLVM leaves a result undefined (a shift past the width,
 * the leading zeros of 0), the meaning is that of the instruction that llc selects.
 *
 * In a signature, `i` and `f` are scalars, `v` is two 16-bit lanes, `x` is any type of that width, `k` is an
 * immediate operand, and `b1` is a boolean, which the scalar bank keeps in 32 bits.
 */
import * as f from '../semantics/float.js';
import * as x from '../semantics/float-functions.js';
import * as i from '../semantics/integer.js';
import { constant, type Expression, type Family } from '../semantics/operation.js';
import type { Meaning, Signature } from './form.js';
import { byteToFloat, multiplyAddWide } from './machine-table.js';
import { compare, FLOAT_PREDICATES, INTEGER_PREDICATES } from './predicates.js';

/** The banks on which llc can select the opcode, so that a rewrite may write it there. */
export type Banks = 'none' | 'scalar' | 'vector' | 'both';

export interface GenericMeaning {
  /** The opcode, then its predicate or intrinsic operand if it has one. */
  readonly name: string;
  readonly signature: Signature;
  readonly meaning: Meaning;
  readonly banks: Banks;
}

export const GENERIC_MEANINGS: GenericMeaning[] = [];

function define(signature: Signature, banks: Banks, meanings: Record<string, Meaning>): void {
  for (const [key, meaning] of Object.entries(meanings)) {
    const name = key.startsWith('G_') ? key : `G_INTRINSIC intrinsic(@llvm.amdgcn.${key})`;
    GENERIC_MEANINGS.push({ name, signature, meaning, banks });
  }
}

const alike = (type: string, count: number): Signature => `${`${type} `.repeat(count)}-> ${type}`;
const SHIFTS = { G_SHL: i.shl, G_LSHR: i.lshr, G_ASHR: i.ashr };
const EXTREMES = { G_SMIN: i.smin, G_SMAX: i.smax, G_UMIN: i.umin, G_UMAX: i.umax };
// After legalization the plain opcodes remain only where the mode makes them the same instruction.
const FLOAT_EXTREMES = { G_FMINNUM_IEEE: f.fmin, G_FMAXNUM_IEEE: f.fmax, G_FMINNUM: f.fmin, G_FMAXNUM: f.fmax };

for (const n of [1, 16, 32, 64]) {
  const logicBanks = ({ 1: 'vector', 32: 'both', 64: 'scalar' } as const)[n] ?? 'none';
  define(alike(`x${n}`, 2), logicBanks, { G_AND: i.and, G_OR: i.or, G_XOR: i.xor });
  define(`b1 x${n} x${n} -> x${n}`, n > 16 ? logicBanks : 'none', { G_SELECT: i.select });
  if (n === 1) continue;

  const [integer, float] = [`i${n}`, `f${n}`];
  const banks = n === 32 ? 'both' : 'none';
  const floatBanks = n === 16 ? 'none' : 'vector';
  define(alike(integer, 2), banks, { G_ADD: i.add, G_SUB: i.sub, G_MUL: i.mul, ...EXTREMES });
  define(alike(integer, 2), 'none', { G_UADDSAT: i.uaddSaturating, G_USUBSAT: i.usubSaturating });
  define(alike(integer, 1), 'none', { G_ABS: i.abs, G_BITREVERSE: i.reverse });
  define(`${integer} i32 -> ${integer}`, n === 16 ? 'none' : 'both', SHIFTS);
  for (const predicate of INTEGER_PREDICATES)
    define(`${integer} ${integer} -> b1`, n === 64 ? 'vector' : banks, {
      [`G_ICMP intpred(${predicate.name})`]: compare(predicate),
    });
  for (const predicate of FLOAT_PREDICATES)
    define(`${float} ${float} -> b1`, floatBanks, { [`G_FCMP floatpred(${predicate.name})`]: compare(predicate) });

  define(alike(float, 1), floatBanks, { G_FNEG: f.fneg, G_FABS: f.fabs, G_AMDGPU_CLAMP: f.clamp });
  define(alike(float, 1), 'none', {
    G_FCANONICALIZE: f.canonicalize,
    G_INTRINSIC_TRUNC: x.ftrunc,
    G_FFLOOR: x.ffloor,
    G_FCEIL: x.fceil,
    G_INTRINSIC_ROUNDEVEN: x.froundEven,
    G_FRINT: x.froundEven,
    fract: x.fract,
    'frexp.mant': x.frexpMantissa,
    rcp: x.rcp,
    rsq: x.rsq,
    sqrt: x.sqrt,
  });
  define(alike(float, 2), floatBanks, { G_FADD: f.fadd, G_FMUL: f.fmul });
  define(alike(float, 2), 'none', {
    G_FSUB: f.fsub,
    G_FMINIMUM: f.fminimum,
    G_FMAXIMUM: f.fmaximum,
    ...FLOAT_EXTREMES,
  });
  define(alike(float, 3), 'none', {
    G_FMA: f.fma,
    G_FMAD: f.fmad,
    'div.fixup': x.divFixup,
  });
  define(`${float} k16 -> b1`, 'vector', { G_IS_FPCLASS: f.fpClass });
  define(`${float} i32 -> b1`, 'none', { class: (a, mask) => f.fpClass(a, i.low16(mask)) });
  define(`${float} i32 -> ${float}`, 'none', { G_FLDEXP: x.ldexp });
  define(`${float} -> i32`, 'none', { G_FPTOSI: x.toI32, G_FPTOUI: x.toU32 });
  if (n < 64) {
    define(alike(integer, 3), n === 32 ? 'vector' : 'none', { G_AMDGPU_SMED3: i.smed3, G_AMDGPU_UMED3: i.umed3 });
    define(alike(float, 1), 'none', { exp2: x.exp2, log: x.log2, sin: x.sin, cos: x.cos });
    // llc 22's own combiner can crash on a resumed G_AMDGPU_FMED3, so a median is written as a selected instruction.
    define(alike(float, 3), 'none', { G_AMDGPU_FMED3: f.fmed3, fmed3: f.fmed3, 'fmad.ftz': f.fmad });
  }
  if (n === 16) continue;

  define(alike(integer, 2), 'none', { G_PTR_ADD: i.add });
  define(`${float} -> i32`, 'none', { 'frexp.exp': x.frexpExponent });
  define(`${integer} -> i32`, 'none', {
    G_CTPOP: i.popcount,
    G_AMDGPU_FFBH_U32: i.firstHighBit,
    G_AMDGPU_FFBL_B32: i.firstLowBit,
    G_CTLZ: (a) => i.umin(i.firstHighBit(a), n),
    G_CTTZ: (a) => i.umin(i.firstLowBit(a), n),
  });
  define(`${float} ${float} ${float} b1 -> ${float}`, 'none', { 'div.fmas': x.divFmas });
  define(`${float} ${float} k1 -> ${float} b1`, 'none', {
    'div.scale': (numerator, denominator, isNumerator) => {
      const value = i.select(isNumerator, numerator, denominator);
      return [x.divScale(value, denominator, numerator), x.divScaleFlag(value, denominator, numerator)];
    },
  });
}

const mapMeanings = (families: Record<string, Family>, build: (family: Family) => Meaning): Record<string, Meaning> =>
  Object.fromEntries(Object.entries(families).map(([name, family]) => [name, build(family)]));

define(
  alike('i16', 2),
  'none',
  mapMeanings(SHIFTS, (shift) => (a, count) => shift(a, i.zext16(count))),
);
define(
  alike('v32', 2),
  'none',
  mapMeanings({ ...EXTREMES, ...FLOAT_EXTREMES }, (scalar) => i.packed(scalar)),
);
define(alike('i32', 2), 'none', {
  G_UMULH: i.umulHigh,
  G_SMULH: i.smulHigh,
  G_ROTR: (a, count) => i.alignbit(a, a, i.low16(count)),
  'mul.u24': i.umul24,
  'mul.i24': i.smul24,
  'mulhi.u24': i.umulHigh24,
  'mulhi.i24': i.smulHigh24,
  'mbcnt.lo': (mask, base) => i.add(i.lowLanesBelow(mask), base),
  'mbcnt.hi': (mask, base) => i.add(i.highLanesBelow(mask), base),
});
// At 64 bits, what llc selects for these gives 31 for zero on one bank, and -1 on the other.
define('i32 -> i32', 'none', { G_CTLZ_ZERO_UNDEF: i.firstHighBit, G_CTTZ_ZERO_UNDEF: i.firstLowBit });
define('f32 -> f32', 'none', { G_AMDGPU_RCP_IFLAG: x.rcpForDivision });
define(alike('i32', 3), 'vector', { G_UBFX: i.ubfe, G_SBFX: i.sbfe });
define(alike('i32', 3), 'none', { G_FSHR: (a, b, count) => i.alignbit(a, b, i.low16(count)) });
define('i32 i32 -> i32 b1', 'none', {
  G_UADDO: (a, b) => [i.add(a, b), i.carry(a, b)],
  G_USUBO: (a, b) => [i.sub(a, b), i.ult(a, b)],
});
define('i32 i32 b1 -> i32 b1', 'none', {
  G_UADDE: (a, b, carry) => [i.addCarry(a, b, carry), i.addCarryOut(a, b, carry)],
  G_USUBE: (a, b, borrow) => [i.subBorrow(a, b, borrow), i.subBorrowOut(a, b, borrow)],
});
define('i32 i32 i64 -> i64 b1', 'none', {
  G_AMDGPU_MAD_U64_U32: multiplyAddWide,
  G_AMDGPU_MAD_I64_I32: (a, b, c) => i.add(i.smulWide(a, b), c),
});
define('i32 k32 -> i32', 'none', { G_SEXT_INREG: (a, width) => i.sbfe(a, 0, width) });
define('i64 k32 -> i64', 'none', {
  G_SEXT_INREG: (a, width) => i.ashr(i.shl(a, i.sub(constant(64, 32), width)), i.sub(constant(64, 32), width)),
});

const fromBoolean = (value: number, bits: number) => (a: Expression) => i.select(a, constant(value, bits), 0);
for (const n of [16, 32, 64]) define(`i1 -> i${n}`, 'none', { G_ZEXT: fromBoolean(1, n), G_SEXT: fromBoolean(-1, n) });
define('i16 -> i32', 'both', { G_ZEXT: i.zext16, G_SEXT: i.sext16, G_ANYEXT: i.anyext16 });
define('i16 -> i64', 'none', { G_ZEXT: (a) => i.zext(i.zext16(a)), G_SEXT: (a) => i.sext(i.sext16(a)) });
define('i32 -> i64', 'none', { G_ZEXT: i.zext, G_SEXT: i.sext });

define('f16 -> f32', 'none', { G_FPEXT: x.toF32 });
define('f32 -> f64', 'none', { G_FPEXT: x.toF64 });
define('f32 -> f16', 'none', { G_FPTRUNC: x.toF16 });
define('f64 -> f32', 'none', { G_FPTRUNC: x.toF32 });
define('f16 -> i16', 'none', { G_FPTOSI: x.toI16, G_FPTOUI: x.toU16, 'frexp.exp': (a) => i.low16(x.frexpExponent(a)) });
define('f16 i16 -> f16', 'none', { G_FLDEXP: (a, power) => x.ldexp(a, i.sext16(power)) });
define('i16 -> f16', 'none', { G_SITOFP: x.i16ToF16, G_UITOFP: x.u16ToF16 });
define('i32 -> f16', 'none', { G_SITOFP: (a) => x.toF16(x.i32ToF32(a)), G_UITOFP: (a) => x.toF16(x.u32ToF32(a)) });
define('i32 -> f32', 'none', { G_SITOFP: x.i32ToF32, G_UITOFP: x.u32ToF32 });
define('i32 -> f64', 'none', { G_SITOFP: x.i32ToF64, G_UITOFP: x.u32ToF64 });
for (const byte of [0, 1, 2, 3]) define('i32 -> f32', 'none', { [`G_AMDGPU_CVT_F32_UBYTE${byte}`]: byteToFloat(byte) });
