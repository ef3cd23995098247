/** Which constants an operand can hold, and how MIR writes them. */
import { named, type Opcode, type OperandShape, type OperandType } from './opcodes.js';
import type { Target } from './target.js';

/** An immediate as MIR writes it: signed, and a bigint only past 2^53. */
export type Immediate = number | bigint;

export function immediateOf(value: bigint): Immediate {
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

export const bitsOfType = (type: OperandType): number =>
  type === 'i64' || type === 'f64' ? 64 : type === 'i16' || type === 'f16' || type === 'bf16' ? 16 : 32;

/** The bits that an operand of this width reads from a constant, sign-extended as MIR wants them. */
export function signedImmediate(value: Immediate, bits: number): Immediate {
  if (typeof value === 'number' && bits <= 32) return (value << (32 - bits)) >> (32 - bits);
  if (typeof value === 'number' && bits === 64) return value;
  return immediateOf(BigInt.asIntN(bits, BigInt(value)));
}

// 0.5, 1, 2 and 4 in both signs, then 1/(2 pi).
const floatSet = (half: bigint, step: bigint, bits: number, inverseTwoPi: bigint): Immediate[] => [
  ...[0n, 1n, 2n, 3n]
    .map((doublings) => half + doublings * step)
    .flatMap((positive) => [positive, positive | (1n << BigInt(bits - 1))].map((each) => signedImmediate(each, bits))),
  immediateOf(inverseTwoPi),
];
const F16 = floatSet(0x3800n, 0x400n, 16, 0x3118n);
const BF16 = floatSet(0x3f00n, 0x80n, 16, 0x3e22n);
const F32 = floatSet(0x3f000000n, 0x800000n, 32, 0x3e22f983n);
const F64 = floatSet(0x3fe0000000000000n, 1n << 52n, 64, 0x3fc45f306dc9c882n);
const inLowHalf = (set: Immediate[]): Immediate[] => set.map((value) => Number(value) & 0xffff);
const INVERSE_TWO_PI = 8;

const INLINE_FLOATS: Record<OperandType, Immediate[]> = {
  i16: [],
  f16: F16,
  bf16: BF16,
  i32: F32,
  f32: F32,
  v2i16: F32,
  v2f16: inLowHalf(F16),
  v2bf16: inLowHalf(BF16),
  i64: F64,
  f64: F64,
};

/** Whether a value is encoded in the operand field itself, costing neither a literal nor the constant bus. */
export function isInline(value: Immediate, type: OperandType, target: Target): boolean {
  if (typeof value === 'number' && value >= -16 && value <= 64) return true;
  const signed = signedImmediate(value, bitsOfType(type));
  // LLVM takes 65535 in a 16-bit integer operand for a literal; only -1 is inline.
  const written = type === 'i16' ? value : signed;
  if (written >= -16 && written <= 64) return true;
  const index = (type === 'f32' || type === 'i32' ? F32 : INLINE_FLOATS[type]).indexOf(signed);
  return index >= 0 && (index !== INVERSE_TWO_PI || target.has('inv-2pi-inline-imm'));
}

/** A literal has 32 bits: the high half of an f64, or an i64 that is the same under either extension. */
export function fitsLiteral(value: Immediate, type: OperandType): boolean {
  if (type === 'f64') return BigInt.asUintN(32, BigInt(value)) === 0n;
  return type !== 'i64' || (value >= 0 && value <= 0x7fffffff);
}

const takesNoConstant = named(/^V_(S_\w+_F16|PK_FMAC_F16|DIV_SCALE)/);

/** What the operand takes on this target, once the hardware's exceptions are applied to LLVM's description. */
export function acceptedImmediates(opcode: Opcode, shape: OperandShape, target: Target): OperandShape['immediates'] {
  const { type, immediates } = shape;
  // The hardware takes inline constants in SDWA from gfx9 on, but llc's verifier never does.
  if (!type || shape.tiedTo >= 0 || opcode.is.dpp || opcode.is.sdwa) return 'none';
  if (immediates === 'constant') return immediates;
  if (bitsOfType(type) === 16 && target.generation < 8) return 'none';
  if (opcode.is.buffer) return target.has('restricted-soffset') ? 'none' : immediates;
  // With a 16-bit type, the mix opcodes' op_sel_hi changes how a constant is read.
  if (immediates === 'inline' && type === 'f16') return 'none';
  // gfx1250 puts bf16 constants in the upper half, which LLVM 22 does not account for.
  if ((type === 'bf16' || type === 'v2bf16') && target.has('gfx1250-insts')) return 'none';
  // The f16 pseudo-scalar opcodes take no constant, v_pk_fmac_f16 reads one differently in each generation,
  // and v_div_scale wants its first source to be the very operand that one of the others is.
  if (!target.encodes(opcode) || takesNoConstant(opcode)) return 'none';
  return immediates === 'literal' && opcode.is.vop3 && !target.has('vop3-literal') ? 'inline' : immediates;
}
