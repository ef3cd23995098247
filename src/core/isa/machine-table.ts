/**
 * What the scalar and vector opcodes compute. A name here is a stem: it stands for every encoding of the
 * opcode (_e32, _e64, _t16 and so on). Sources are in the opcode's own order.
 */
import * as f from '../semantics/float.js';
import * as x from '../semantics/float-functions.js';
import * as i from '../semantics/integer.js';
import { constant, type Expression, type Family } from '../semantics/operation.js';
import { type Meaning, type Signature, swapped } from './form.js';
import {
  compare,
  EQUALITY_PREDICATES,
  FLOAT_PREDICATES,
  type Predicate,
  SIGNED_PREDICATES,
  UNSIGNED_PREDICATES,
} from './predicates.js';

export const MACHINE_MEANINGS = new Map<string, { signature: Signature; meaning: Meaning }>();

function define(signature: Signature, meanings: Record<string, Meaning>): void {
  for (const [stem, meaning] of Object.entries(meanings)) MACHINE_MEANINGS.set(stem, { signature, meaning });
}

/** Most scalar opcodes set SCC to whether their result is non-zero. */
function defineTested(
  signature: Signature,
  meanings: Record<string, (a: Expression, b: Expression) => Expression>,
): void {
  for (const [stem, meaning] of Object.entries(meanings))
    define(signature, { [stem]: (a, b) => [meaning(a, b), i.ne(meaning(a, b), 0)] });
}

export const SCALAR_LOGIC: Record<string, (a: Expression, b: Expression) => Expression> = {
  AND: i.and,
  OR: i.or,
  XOR: i.xor,
  ANDN2: (a, b) => i.and(a, i.not(b)),
  ORN2: (a, b) => i.or(a, i.not(b)),
  NAND: (a, b) => i.not(i.and(a, b)),
  NOR: (a, b) => i.not(i.or(a, b)),
  XNOR: (a, b) => i.not(i.xor(a, b)),
};

const testBit = (a: Expression, position: Expression): Expression => i.and(i.lshr(a, position), 1);

for (const n of [32, 64]) {
  for (const [name, meaning] of Object.entries(SCALAR_LOGIC))
    defineTested(`i${n} i${n}`, { [`S_${name}_B${n}`]: meaning });
  defineTested(`i${n} i32`, { [`S_LSHL_B${n}`]: i.shl, [`S_LSHR_B${n}`]: i.lshr, [`S_ASHR_I${n}`]: i.ashr });
  defineTested(`i${n}`, {
    [`S_NOT_B${n}`]: i.not,
    [`S_BCNT1_I32_B${n}`]: i.popcount,
    [`S_BCNT0_I32_B${n}`]: (a) => i.popcount(i.not(a)),
  });
  define(`i${n}`, {
    [`S_BREV_B${n}`]: i.reverse,
    [`S_FF1_I32_B${n}`]: i.firstLowBit,
    [`S_FF0_I32_B${n}`]: (a) => i.firstLowBit(i.not(a)),
    [`S_FLBIT_I32_B${n}`]: i.firstHighBit,
  });
  define(`i${n} i${n} i1`, { [`S_CSELECT_B${n}`]: (a, b, scc) => i.select(scc, a, b) });
  define(`i${n} i32`, {
    [`S_BITCMP0_B${n}`]: (a, position) => [undefined, i.eq(testBit(a, position), 0)],
    [`S_BITCMP1_B${n}`]: (a, position) => [undefined, i.ne(testBit(a, position), 0)],
  });
}

const lowHalf = (a: Expression): Expression => i.and(a, 0xffff);
define('i32 i32', {
  S_ADD_I32: (a, b) => [i.add(a, b), i.signedOverflow(a, b)],
  S_ADD_U32: (a, b) => [i.add(a, b), i.carry(a, b)],
  S_SUB_I32: (a, b) => [i.sub(a, b), i.slt(i.and(i.xor(a, b), i.xor(a, i.sub(a, b))), 0)],
  S_SUB_U32: (a, b) => [i.sub(a, b), i.ult(a, b)],
  S_MUL_I32: i.mul,
  S_MUL_HI_U32: i.umulHigh,
  S_MUL_HI_I32: i.smulHigh,
  // What SCC gets for equal sources differs between generations, so it is left without a meaning.
  S_MIN_I32: i.smin,
  S_MIN_U32: i.umin,
  S_MAX_I32: i.smax,
  S_MAX_U32: i.umax,
  S_BFM_B32: i.bfm,
  S_PACK_LL_B32_B16: (a, b) => i.or(lowHalf(a), i.shl(b, 16)),
  S_PACK_LH_B32_B16: (a, b) => i.or(lowHalf(a), i.and(b, 0xffff0000)),
  S_PACK_HL_B32_B16: (a, b) => i.or(i.lshr(a, 16), i.shl(b, 16)),
  S_PACK_HH_B32_B16: (a, b) => i.or(i.lshr(a, 16), i.and(b, 0xffff0000)),
});
for (const count of [1, 2, 3, 4])
  define('i32 i32', { [`S_LSHL${count}_ADD_U32`]: (a, b) => i.add(i.shl(a, count), b) });
defineTested('i32 i32', {
  S_BFE_U32: i.ubfePacked,
  S_BFE_I32: i.sbfePacked,
  S_ABSDIFF_I32: (a, b) => i.abs(i.sub(a, b)),
});
defineTested('i32', { S_ABS_I32: i.abs });
define('i32', { S_SEXT_I32_I8: (a) => i.sbfe(a, 0, 8), S_SEXT_I32_I16: (a) => i.sbfe(a, 0, 16) });
define('i32 i32 i32', {
  V_ADD3_U32: (a, b, c) => i.add(i.add(a, b), c),
  V_LSHL_ADD_U32: (a, count, c) => i.add(i.shl(a, count), c),
  V_ADD_LSHL_U32: (a, b, count) => i.shl(i.add(a, b), count),
  V_LSHL_OR_B32: (a, count, c) => i.or(i.shl(a, count), c),
  V_AND_OR_B32: (a, b, c) => i.or(i.and(a, b), c),
  V_OR3_B32: (a, b, c) => i.or(i.or(a, b), c),
  V_XOR3_B32: (a, b, c) => i.xor(i.xor(a, b), c),
  V_XAD_U32: (a, b, c) => i.add(i.xor(a, b), c),
  V_MAD_U32_U24: (a, b, c) => i.add(i.umul24(a, b), c),
  V_MAD_I32_I24: (a, b, c) => i.add(i.smul24(a, b), c),
  V_MAD_U32: (a, b, c) => i.add(i.mul(a, b), c),
  V_BFE_U32: i.ubfe,
  V_BFE_I32: i.sbfe,
  V_BFI_B32: i.bfi,
  V_PERM_B32: i.perm,
});
define('i32 i32 i16', { V_ALIGNBIT_B32: i.alignbit, V_ALIGNBYTE_B32: i.alignbyte });

const addWithCarry: Meaning = (a, b, carry) => [i.addCarry(a, b, carry), i.addCarryOut(a, b, carry)];
const subWithBorrow: Meaning = (a, b, borrow) => [i.subBorrow(a, b, borrow), i.subBorrowOut(a, b, borrow)];
define('i32 i32 i1', {
  S_ADDC_U32: addWithCarry,
  S_SUBB_U32: subWithBorrow,
  V_ADDC_U32: addWithCarry,
  V_SUBB_U32: subWithBorrow,
  V_SUBBREV_U32: (a, b, borrow, unused) => subWithBorrow(b, a, borrow, unused),
});
define('i32 i32', {
  V_ADD_U32: i.add,
  V_SUB_U32: i.sub,
  V_SUBREV_U32: swapped(i.sub),
  V_ADD_CO_U32: (a, b) => [i.add(a, b), i.carry(a, b)],
  V_SUB_CO_U32: (a, b) => [i.sub(a, b), i.ult(a, b)],
  V_SUBREV_CO_U32: (a, b) => [i.sub(b, a), i.ult(b, a)],
  V_MUL_LO_U32: i.mul,
  V_MUL_HI_U32: i.umulHigh,
  V_MUL_HI_I32: i.smulHigh,
  V_MUL_U32_U24: i.umul24,
  V_MUL_I32_I24: i.smul24,
  V_MUL_HI_U32_U24: i.umulHigh24,
  V_MUL_HI_I32_I24: i.smulHigh24,
  V_AND_B32: i.and,
  V_OR_B32: i.or,
  V_XOR_B32: i.xor,
  V_XNOR_B32: (a, b) => i.not(i.xor(a, b)),
  V_BFM_B32: i.bfm,
  V_BCNT_U32_B32: (a, b) => i.add(i.popcount(a), b),
  V_MBCNT_LO_U32_B32: (mask, b) => i.add(i.lowLanesBelow(mask), b),
  V_MBCNT_HI_U32_B32: (mask, b) => i.add(i.highLanesBelow(mask), b),
});
// A plain move is seen through, and has no form; this serves its SDWA and DPP encodings.
define('i32', { V_MOV_B32: (a) => a });
define('i32', { V_NOT_B32: i.not, V_BFREV_B32: i.reverse, V_FFBH_U32: i.firstHighBit, V_FFBL_B32: i.firstLowBit });
export const multiplyAddWide: Meaning = (a, b, c) => [i.add(i.umulWide(a, b), c), i.umadCarry(a, b, c)];
define('i32 i32 i64', {
  V_MAD_U64_U32: multiplyAddWide,
  V_MAD_I64_I32: (a, b, c) => i.add(i.smulWide(a, b), c),
});
define('i64 i64', { S_ADD_U64: i.add, S_SUB_U64: i.sub, S_MUL_U64: i.mul, V_ADD_U64: i.add, V_SUB_U64: i.sub });
// The hardware honours counts up to 4 only; llc writes no others, and neither does the selector.
define('i64 i32 i64', { V_LSHL_ADD_U64: (a, count, c) => i.add(i.shl(a, count), c) });
// The modifiers of v_cndmask work on the sign bit of any data.
define('f32 f32 i1', { V_CNDMASK_B32: (whenClear, whenSet, mask) => i.select(mask, whenSet, whenClear) });
define('i16 i16 i1', { V_CNDMASK_B16: (whenClear, whenSet, mask) => i.select(mask, whenSet, whenClear) });

for (const [name, shift] of [
  ['LSHL', i.shl],
  ['LSHR', i.lshr],
  ['ASHR', i.ashr],
] as const) {
  const type = name === 'ASHR' ? 'I' : 'B';
  define('i32 i32', { [`V_PK_${name}REV_${type}16`]: (count, a) => i.packed(shift)(a, count) });
  define('i16 i16', { [`V_${name}REV_${type}16`]: (count, a) => shift(a, i.zext16(count)) });
  for (const n of [32, 64]) {
    define(`i32 i${n}`, { [`V_${name}REV_${type}${n}`]: swapped(shift) });
    define(`i${n} i32`, { [`V_${name}_${type}${n}`]: shift });
  }
}
define('i16 i16', {
  V_ADD_U16: i.add,
  V_ADD_NC_U16: i.add,
  V_SUB_U16: i.sub,
  V_SUB_NC_U16: i.sub,
  V_SUBREV_U16: swapped(i.sub),
  V_MUL_LO_U16: i.mul,
  V_AND_B16: i.and,
  V_OR_B16: i.or,
  V_XOR_B16: i.xor,
});
define('i16 i16 i16', { V_MAD_U16: (a, b, c) => i.add(i.mul(a, b), c) });
define('i16 i16 i32', {
  V_MAD_U32_U16: (a, b, c) => i.add(i.mul(i.zext16(a), i.zext16(b)), c),
  V_MAD_I32_I16: (a, b, c) => i.add(i.mul(i.sext16(a), i.sext16(b)), c),
});
define('i32 i32', { V_PK_ADD_U16: i.packed(i.add), V_PK_SUB_I16: i.packed(i.sub), V_PK_MUL_LO_U16: i.packed(i.mul) });
define('i32 i32 i32', { V_PK_MAD_U16: i.packed(i.mad) });

for (const [type, min, max, min3, max3, med3] of [
  ['I', i.smin, i.smax, i.smin3, i.smax3, i.smed3],
  ['U', i.umin, i.umax, i.umin3, i.umax3, i.umed3],
] as const) {
  for (const n of [16, 32]) {
    define(`i${n} i${n}`, { [`V_MIN_${type}${n}`]: min, [`V_MAX_${type}${n}`]: max });
    define(`i${n} i${n} i${n}`, {
      [`V_MIN3_${type}${n}`]: min3,
      [`V_MAX3_${type}${n}`]: max3,
      [`V_MED3_${type}${n}`]: med3,
    });
  }
  define('i32 i32', { [`V_PK_MIN_${type}16`]: i.packed(min), [`V_PK_MAX_${type}16`]: i.packed(max) });
  define('i32 i32 i32', {
    [`V_PK_MIN3_${type}16`]: i.packed(min3),
    [`V_PK_MAX3_${type}16`]: i.packed(max3),
    [`V_MINMAX_${type}32`]: (a, b, c) => max(min(a, b), c),
    [`V_MAXMIN_${type}32`]: (a, b, c) => min(max(a, b), c),
  });
}

const UNARY_FLOAT: Record<string, Family> = {
  TRUNC: x.ftrunc,
  FLOOR: x.ffloor,
  CEIL: x.fceil,
  RNDNE: x.froundEven,
  FRACT: x.fract,
  FREXP_MANT: x.frexpMantissa,
  RCP: x.rcp,
  RCP_IFLAG: x.rcpForDivision,
  RSQ: x.rsq,
  SQRT: x.sqrt,
  EXP: x.exp2,
  LOG: x.log2,
  SIN: x.sin,
  COS: x.cos,
};
const BINARY_FLOAT: Record<string, Meaning> = {
  ADD: f.fadd,
  SUB: f.fsub,
  SUBREV: swapped(f.fsub),
  MUL: f.fmul,
  MIN: f.fmin,
  MAX: f.fmax,
  MIN_NUM: f.fmin,
  MAX_NUM: f.fmax,
  MINIMUM: f.fminimum,
  MAXIMUM: f.fmaximum,
};
const TERNARY_FLOAT: Record<string, Meaning> = {
  FMAC: f.fma,
  FMA: f.fma,
  FMAAK: f.fma,
  FMAMK: f.fma,
  MAC: f.fmad,
  MAD: f.fmad,
  MADAK: f.fmad,
  MADMK: f.fmad,
  MIN3: f.fmin3,
  MAX3: f.fmax3,
  MED3: f.fmed3,
  MINIMUM3: f.fminimum3,
  MAXIMUM3: f.fmaximum3,
  MINMAX: (a, b, c) => f.fmax(f.fmin(a, b), c),
  MAXMIN: (a, b, c) => f.fmin(f.fmax(a, b), c),
  DIV_FIXUP: x.divFixup,
};

// Not every combination exists; the opcode tables sort that out.
for (const n of [16, 32, 64]) {
  const type = `f${n}`;
  [UNARY_FLOAT, BINARY_FLOAT, TERNARY_FLOAT].forEach((meanings, extra) => {
    for (const [name, meaning] of Object.entries(meanings))
      define(`${`${type} `.repeat(extra + 1)}-> ${type}`, {
        [`V_${name}_F${n}`]: meaning,
        [`S_${name}_F${n}`]: meaning,
      });
  });
  define(`${type} i16`, { [`V_CMP_CLASS_F${n}`]: (a, mask) => [undefined, f.fpClass(a, mask)] });
  if (n === 16) continue;
  define(`${type} i32 -> ${type}`, { [`V_LDEXP_F${n}`]: x.ldexp });
  define(type, {
    [`V_FREXP_EXP_I32_F${n}`]: x.frexpExponent,
    [`V_CVT_I32_F${n}`]: x.toI32,
    [`V_CVT_U32_F${n}`]: x.toU32,
  });
  define(`${type} ${type} ${type} -> ${type}`, {
    [`V_DIV_SCALE_F${n}`]: (a, b, c) => [x.divScale(a, b, c), x.divScaleFlag(a, b, c)],
  });
  define(`${type} ${type} ${type} i1 -> ${type}`, { [`V_DIV_FMAS_F${n}`]: x.divFmas });
}
define('f16 i16 -> f16', { V_LDEXP_F16: (a, power) => x.ldexp(a, i.sext16(power)) });
define('f16', {
  V_FREXP_EXP_I16_F16: (a) => i.low16(x.frexpExponent(a)),
  V_CVT_I16_F16: x.toI16,
  V_CVT_U16_F16: x.toU16,
});
define('i16 -> f16', { V_CVT_F16_I16: x.i16ToF16, V_CVT_F16_U16: x.u16ToF16 });
define('f16 -> f32', { V_CVT_F32_F16: x.toF32, S_CVT_F32_F16: x.toF32 });
define('f32 -> f16', { V_CVT_F16_F32: x.toF16, S_CVT_F16_F32: x.toF16 });
define('f32 -> f64', { V_CVT_F64_F32: x.toF64 });
define('f64 -> f32', { V_CVT_F32_F64: x.toF32 });
define('f32', { S_CVT_I32_F32: x.toI32, S_CVT_U32_F32: x.toU32, V_CVT_FLR_I32_F32: (a) => x.toI32(x.ffloor(a)) });
define('i32 -> f32', {
  V_CVT_F32_I32: x.i32ToF32,
  V_CVT_F32_U32: x.u32ToF32,
  S_CVT_F32_I32: x.i32ToF32,
  S_CVT_F32_U32: x.u32ToF32,
});
define('i32 -> f64', { V_CVT_F64_I32: x.i32ToF64, V_CVT_F64_U32: x.u32ToF64 });

export const byteToFloat = (byte: number) => (a: Expression) => x.u32ToF32(i.ubfe(a, constant(8 * byte, 32), 8));
for (const byte of [0, 1, 2, 3]) define('i32 -> f32', { [`V_CVT_F32_UBYTE${byte}`]: byteToFloat(byte) });

for (const [name, two, three] of [
  ['MIN', f.fmin, f.fmin3],
  ['MAX', f.fmax, f.fmax3],
] as const) {
  define('p32 p32 -> p32', { [`V_PK_${name}_F16`]: i.packed(two) });
  define('p32 p32 p32 -> p32', { [`V_PK_${name}3_NUM_F16`]: i.packed(three) });
}
for (const n of [16, 32] as const) {
  const pair = `p${2 * n}`;
  define(`${pair} ${pair} -> ${pair}`, {
    [`V_PK_ADD_F${n}`]: i.packed(f.fadd, n),
    [`V_PK_MUL_F${n}`]: i.packed(f.fmul, n),
  });
  define(`${pair} ${pair} ${pair} -> ${pair}`, { [`V_PK_FMA_F${n}`]: i.packed(f.fma, n) });
}
define('f16 f16', { V_PACK_B32_F16: f.packHalves });
define('f32 f32', { V_CVT_PKRTZ_F16_F32: x.packTowardZero, S_CVT_PK_RTZ_F16_F32: x.packTowardZero });
// Its encoding can widen each source from an f16.
define('f32 f32 f32 -> f32', { V_FMA_MIX_F32: f.fma });

function defineComparisons(type: string, predicates: readonly Predicate[]): void {
  for (const n of [16, 32, 64])
    for (const predicate of predicates) {
      const meaning: Meaning = (a, b) => [undefined, compare(predicate)(a, b)];
      const source = `${type === 'F' ? 'f' : 'i'}${n}`;
      const scalarName = predicate.mnemonic === 'NE' ? 'LG' : predicate.mnemonic;
      define(`${source} ${source}`, {
        [`V_CMP_${predicate.mnemonic}_${type}${n}`]: meaning,
        [`S_CMP_${scalarName}_${type}${n}`]: meaning,
      });
      if (n !== 32 || type === 'F') continue;
      const widen = type === 'I' ? i.sext16 : i.zext16;
      define('i32 i16', { [`S_CMPK_${scalarName}_${type}32`]: (a, k) => [undefined, compare(predicate)(a, widen(k))] });
    }
}
defineComparisons('U', [...EQUALITY_PREDICATES, ...UNSIGNED_PREDICATES]);
defineComparisons('I', [...EQUALITY_PREDICATES, ...SIGNED_PREDICATES]);
defineComparisons('F', FLOAT_PREDICATES);
