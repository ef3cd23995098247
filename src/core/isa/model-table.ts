/**
 * Meanings that only the checks use: no rule sees them and the selector never chooses them. Either the hardware may
 * differ in the last bit or on denormals, or a rewrite has a better opcode for the same operation.
 */
import * as f from '../semantics/float.js';
import * as x from '../semantics/float-functions.js';
import * as i from '../semantics/integer.js';
import { constant, type Expression, type Family } from '../semantics/operation.js';
import type { Meaning, Signature } from './form.js';

export const MODELS = new Map<string, { signature: Signature; meaning: Meaning }>();

/** What opcodes of either table give under the clamp modifier, where the result is an integer. */
export const SATURATING = new Map<string, Meaning>();

function define(signature: Signature, meanings: Record<string, Meaning>): void {
  for (const [stem, meaning] of Object.entries(meanings)) MODELS.set(stem, { signature, meaning });
}

type Binary = (a: Expression, b: Expression) => Expression;

const word = (value: number): Expression => constant(value, 32);
const highHalf = (a: Expression): Expression => i.low16(i.lshr(a, 16));
const join: Binary = (low, high) => i.or(i.zext16(low), i.shl(i.zext16(high), 16));
const sum = (terms: Expression[]): Expression => terms.reduce((a, b) => i.add(a, b));
const offsets = (bits: number): number[] => Array.from({ length: 32 / bits }, (_, index) => index * bits);

/** A 16- or 32-bit integer in 64 bits, where arithmetic on it is exact. */
function widened(a: Expression, isSigned: boolean): Expression {
  const whole = a.bits === 16 ? (isSigned ? i.sext16 : i.zext16)(a) : a;
  return (isSigned ? i.sext : i.zext)(whole);
}

function saturated(exact: Expression, bits: number, isSigned: boolean): Expression {
  const [least, count] = [isSigned ? -(2 ** (bits - 1)) : 0, 2 ** bits];
  const whole = i.low(i.smed3(exact, least, least + count - 1));
  return bits === 16 ? i.low16(whole) : whole;
}

for (const [type, isSigned] of [
  ['U', false],
  ['I', true],
] as const) {
  const exactly =
    (compute: (...sources: Expression[]) => Expression) =>
    (...sources: Expression[]): Expression =>
      saturated(compute(...sources.map((each) => widened(each, isSigned))), sources.at(-1)?.bits ?? 0, isSigned);
  const [add, sub, mad] = [exactly(i.add), exactly(i.sub), exactly(i.mad)];
  for (const suffix of [`${type}32`, `CO_${type}32`])
    SATURATING.set(`V_ADD_${suffix}`, add).set(`V_SUB_${suffix}`, sub);
  for (const suffix of [`${type}16`, `${type}32`, `${type}32_${type}16`]) SATURATING.set(`V_MAD_${suffix}`, mad);
  SATURATING.set(`V_PK_MAD_${type}16`, (...sources) =>
    join(mad(...sources.map((each) => i.low16(each))), mad(...sources.map(highHalf))),
  );
  for (const suffix of [`${type}16`, `${type}32`, `CO_${type}32`])
    SATURATING.set(`V_SUBREV_${suffix}`, (a, b) => sub(b, a));

  const narrowed = (a: Expression): Expression => saturated(widened(a, isSigned), 16, isSigned);
  define('i32 i32', { [`V_CVT_PK_${type}16_${type}32`]: (a, b) => join(narrowed(a), narrowed(b)) });
  const normalized = isSigned ? x.toSnorm16 : x.toUnorm16;
  define('f32 f32', { [`V_CVT_PKNORM_${type}16_F32`]: (a, b) => join(normalized(a), normalized(b)) });
}

/** The stem that gives each packed operation under the clamp modifier. */
export const SATURATING_STEMS = new Map<Family, string>();

for (const [name, family] of Object.entries({
  ADD_U: i.uaddSaturating,
  SUB_U: i.usubSaturating,
  ADD_I: i.saddSaturating,
  SUB_I: i.ssubSaturating,
})) {
  SATURATING.set(`V_${name}16`, family).set(`V_${name.replace('_', '_NC_')}16`, family);
  SATURATING.set(`V_PK_${name}16`, i.packed(family));
  SATURATING_STEMS.set(i.packed(family), `V_PK_${name}16`);
}

/** The products of the sources' elements, plus an addend. The mixed forms say in a modifier bit what is signed. */
for (const bits of [4, 8, 16]) {
  const element = (a: Expression, offset: number, isSigned: Expression): Expression =>
    i.sext(i.select(isSigned, i.sbfe(a, offset, bits), i.ubfe(a, offset, bits)));
  const defineDot = (stem: string, signature: Signature, isSigned: boolean): void => {
    const sign: Expression = constant(Number(isSigned), 1);
    const exact = (a: Expression, b: Expression, c: Expression, ...[signA = sign, signB = sign]: Expression[]) =>
      sum([widened(c, isSigned), ...offsets(bits).map((at) => i.mul(element(a, at, signA), element(b, at, signB)))]);
    define(signature, { [stem]: (...sources) => i.low(exact(...sources)) });
    SATURATING.set(stem, (...sources) => saturated(exact(...sources), 32, isSigned));
  };
  const dot = `V_DOT${32 / bits}`;
  defineDot(`${dot}_U32_U${bits}`, 'i32 i32 i32', false);
  defineDot(`${dot}_I32_I${bits}`, 'i32 i32 i32', true);
  defineDot(`${dot}C_I32_I${bits}`, 'i32 i32 i32', true);
  defineDot(`${dot}_I32_IU${bits}`, 'i32 i32 i32 i1@src0_modifiers i1@src1_modifiers', true);
}

const floatDot =
  (low: (pair: Expression) => Expression, high: (pair: Expression) => Expression): Meaning =>
  (a, b, c) =>
    f.fma(high(a), high(b), f.fma(low(a), low(b), c));
const halfDot = floatDot(
  (pair) => x.toF32(i.low16(pair)),
  (pair) => x.toF32(highHalf(pair)),
);
define('p32 p32 f32 -> f32', {
  V_DOT2_F32_F16: halfDot,
  V_DOT2C_F32_F16: halfDot,
  V_DOT2_F32_BF16: floatDot(
    (pair) => i.shl(pair, 16),
    (pair) => i.and(pair, 0xffff0000),
  ),
});

const differences = (bits: number, a: Expression, b: Expression): Expression[] =>
  offsets(bits).map((at) => i.abs(i.sub(i.ubfe(a, at, bits), i.ubfe(b, at, bits))));
define('i32 i32 i32', {
  V_SAD_U8: (a, b, c) => sum([c, ...differences(8, a, b)]),
  V_SAD_U16: (a, b, c) => sum([c, ...differences(16, a, b)]),
  V_SAD_U32: (a, b, c) => i.add(i.sub(i.umax(a, b), i.umin(a, b)), c),
  V_PK_MAD_I16: i.packed(i.mad),
});
define('i32 i32', { V_ADD_I32: i.add, V_SUB_I32: i.sub, V_PK_ADD_I16: i.packed(i.add), V_PK_SUB_U16: i.packed(i.sub) });
define('i16 i16', { V_ADD_I16: i.add, V_SUB_I16: i.sub });
define('i16 i16 i16', { V_MAD_I16: i.mad });
define('i16', { V_NOT_B16: i.not, V_CVT_U32_U16: i.zext16, V_CVT_I32_I16: i.sext16 });
define('i64', { V_MOV_B64: (a) => a, V_MOV_B64_DPP_PSEUDO: (a) => a });
// Each source gives the half that its low lane would read.
define('i64 i64', { V_PK_MOV_B32: (a, b) => i.pair(i.low(a), i.low(b)) });

/** Bit `4a + 2b + c` of the table is the result for those source bits. */
const byTable: Meaning = (a, b, c, table) => {
  const choose = (sources: Expression[], row: number): Expression => {
    const [first, ...rest] = sources;
    if (!first) return i.select(i.lowBit(i.lshr(table, row)), constant(-1, a.bits), 0);
    return i.or(i.and(first, choose(rest, 2 * row + 1)), i.and(i.not(first), choose(rest, 2 * row)));
  };
  return choose([a, b, c], 0);
};
for (const n of [16, 32]) define(`i${n} i${n} i${n} i32@-`, { [`V_BITOP3_B${n}`]: byTable });

const firstUnlikeSign = (a: Expression): Expression => i.firstHighBit(i.xor(a, i.ashr(a, a.bits - 1)));
define('i32', { V_FFBH_I32: firstUnlikeSign, S_FLBIT_I32: firstUnlikeSign });
define('i64', { S_FLBIT_I32_I64: firstUnlikeSign });
define('i32 i32', { S_BFM_B64: (width, offset) => i.shl(i.sub(i.shl(constant(1, 64), width), 1), offset) });

const tested = (value: Expression): ReturnType<Meaning> => [value, i.ne(value, 0)];
const wideField =
  (shift: Family): Meaning =>
  (a, control) => {
    const width = i.umin(i.ubfe(control, 16, 7), 64);
    const spare = i.sub(word(64), width);
    return tested(i.select(i.ne(width, 0), shift(i.shl(shift(a, control), spare), spare), 0));
  };
define('i64 i32', { S_BFE_U64: wideField(i.lshr), S_BFE_I64: wideField(i.ashr) });

function wholeQuads(mask: Expression): ReturnType<Meaning> {
  const pairs = i.or(mask, i.lshr(mask, 1));
  return tested(i.mul(i.and(i.or(pairs, i.lshr(pairs, 2)), 0x1111111111111111n), 15));
}
for (const n of [32, 64]) define(`i${n}`, { [`S_WQM_B${n}`]: wholeQuads });

/** Zero times anything, even infinity or NaN, is +0. */
const legacy = (a: Expression, b: Expression): Expression[] =>
  [a, b].map((factor) => i.select(i.or(f.foeq(a, 0), f.foeq(b, 0)), word(0), factor));
define('f32 f32 -> f32', { V_MUL_LEGACY_F32: (a, b) => f.fmul(...legacy(a, b)) });
define('f32 f32 f32 -> f32', {
  V_FMA_LEGACY_F32: (a, b, c) => f.fma(...legacy(a, b), c),
  V_FMAC_LEGACY_F32: (a, b, c) => f.fma(...legacy(a, b), c),
  V_MAD_LEGACY_F32: (a, b, c) => f.fmad(...legacy(a, b), c),
  V_MAC_LEGACY_F32: (a, b, c) => f.fmad(...legacy(a, b), c),
  V_MAD_MIX_F32: f.fmad,
});
for (const place of ['LO', 'HI'])
  define('f32 f32 f32 -> f16', {
    [`V_FMA_MIX${place}_F16`]: (a, b, c) => x.toF16(f.fma(a, b, c)),
    [`V_MAD_MIX${place}_F16`]: (a, b, c) => x.toF16(f.fmad(a, b, c)),
  });
define('f32 f32 f32 -> f16', { V_FMA_MIX_F16: (a, b, c) => x.toF16(f.fma(a, b, c)) });
define('f32 f32', { V_CVT_PK_F16_F32: (a, b) => join(x.toF16(a), x.toF16(b)) });
const toBf16 = (a: Expression): Expression =>
  highHalf(i.select(f.ford(a, a), i.add(i.add(a, i.ubfe(a, 16, 1)), 0x7fff), 0x7fc00000));
define('f32 f32', { V_CVT_PK_BF16_F32: (a, b) => join(toBf16(a), toBf16(b)) });
define('i32 -> f32', { S_CVT_HI_F32_F16: (a) => x.toF32(highHalf(a)) });
define('f32 i32 i32', {
  V_CVT_PK_U8_F32: (a, byte, c) =>
    i.bfi(i.shl(word(0xff), i.shl(byte, 3)), i.shl(i.umin(x.toU32(x.froundEven(a)), 0xff), i.shl(byte, 3)), c),
});
define('p32 p32 -> p32', { V_PK_MINIMUM_F16: i.packed(f.fminimum), V_PK_MAXIMUM_F16: i.packed(f.fmaximum) });
define('p32 p32 p32 -> p32', { V_PK_MINIMUM3_F16: i.packed(f.fminimum3), V_PK_MAXIMUM3_F16: i.packed(f.fmaximum3) });
for (const n of [16, 32]) {
  define(`f${n} f${n} f${n} -> f${n}`, {
    [`V_MINIMUMMAXIMUM_F${n}`]: (a, b, c) => f.fmaximum(f.fminimum(a, b), c),
    [`V_MAXIMUMMINIMUM_F${n}`]: (a, b, c) => f.fminimum(f.fmaximum(a, b), c),
  });
  for (const [name, meaning] of Object.entries({ EXP: x.exp2, LOG: x.log2, RCP: x.rcp, RSQ: x.rsq, SQRT: x.sqrt }))
    define(`f${n} -> f${n}`, { [`V_S_${name}_F${n}`]: meaning });
}
