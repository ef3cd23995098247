/** Gets constants and slices of values into selected registers. */
import type { Leaf } from '../../core/analysis/resolve.js';
import { immediate, subregisterIndex } from '../../core/ir/fixed-operands.js';
import { Value, type VirtualOperand } from '../../core/ir/graph.js';
import { use } from '../../core/ir/operand.js';
import { signedValue } from '../../core/semantics/bits.js';
import { type Constant, type Slice, slice } from '../../core/semantics/operation.js';
import { fitsLiteral, immediateOf, isInline } from '../../core/target/immediates.js';
import { opcodeNamed } from '../../core/target/opcodes.js';
import {
  classNamed,
  findClass,
  type RegisterClass,
  type Subregister,
  scalarClass,
  subregisterAt,
} from '../../core/target/registers.js';
import { toSelectedValue } from './generic-values.js';
import type { Plan } from './plan.js';

export type RegisterBank = 'sgpr' | 'vgpr';

/** The operand that reads `bits` bits from the start of the slice, if one can. Extra bits are to be ignored. */
export function operandOf({ value, offset, bits: sliceBits }: Slice, bits: number): VirtualOperand | undefined {
  if (!value.registerClass || value.bank === 'none') return undefined;
  if (sliceBits === 1 || (offset === 0 && bits === value.bits)) return use(value);
  const subregister =
    offset + bits <= value.bits && offset % alignmentOf(bits, value.bank) === 0
      ? subregisterAt(offset, bits)
      : undefined;
  return subregister && use(value, subregister);
}

/** An SGPR pair starts at an even word, and a wider tuple, of three words too, at a multiple of four. */
export function alignmentOf(bits: number, bank: Value['bank']): number {
  if (bank !== 'sgpr' || bits <= 32) return Math.min(bits, 32);
  return bits > 64 ? 128 : 64;
}

export const whole = (value: Value, bits = value.bits): Slice => slice(value, 0, bits);

/** A class of the bank that an operand of the expected class accepts. */
export function classWithin(expected: RegisterClass, bank: RegisterBank, plan: Plan): RegisterClass | undefined {
  const { bits } = expected;
  if (expected.bank !== bank && expected.bank !== 'vs' && expected.bank !== 'av') return undefined;
  if (bank === 'sgpr' && bits === 16) return expected.bank === 'vs' ? scalarClass(32) : undefined;
  const usual = bank === 'sgpr' ? scalarClass(bits) : plan.target.vectorClass(bits);
  if (usual?.within.has(expected.name)) return usual;
  const narrower = findClass(bank === 'sgpr' ? `sgpr_${bits}` : `vgpr_${bits}_lo128`);
  return narrower?.within.has(expected.name) ? narrower : undefined;
}

/** Emits the move that suits the class of `destination`. */
export function moveConstant({ value, bits }: Constant, destination: Value, plan: Plan): boolean {
  const { target } = plan;
  // A true boolean is a mask with all lanes set.
  const wide = signedValue(value, bits);
  const signed = typeof wide === 'number' ? wide : immediateOf(wide);
  const source = immediate(signed);
  const emit = (opcode: string, ...sources: (typeof source)[]): boolean =>
    Boolean(plan.emit(opcode, [destination], sources));
  if (destination.bits === 32 && destination.bank === 'sgpr') return emit('S_MOV_B32', source);
  if (destination.bits === 32 && destination.bank === 'vgpr') return emit('V_MOV_B32_e32', source);
  switch (`${destination.bank} ${destination.bits}`) {
    case 'sgpr 64':
      return emit(
        isInline(signed, 'i64', target) || fitsLiteral(signed, 'i64') ? 'S_MOV_B64' : 'S_MOV_B64_IMM_PSEUDO',
        source,
      );
    case 'vgpr 16':
      return (
        target.isTrue16 &&
        plan.analysis.fn.mayWrite(opcodeNamed('V_MOV_B16_t16_e64')) &&
        emit('V_MOV_B16_t16_e64', immediate(0), source, immediate(0))
      );
    case 'vgpr 64':
      return emit('V_MOV_B64_PSEUDO', source);
    case 'agpr 32':
      return isInline(signed, 'i32', target) && emit('V_ACCVGPR_WRITE_B32_e64', source);
    default:
      return false;
  }
}

const LOW_HALF = (): Subregister => subregisterAt(0, 16) as Subregister;

/** Makes `destination` hold the leaf in its low bits. A vector cannot be put in a scalar register. */
export function assign(leaf: Leaf, destination: Value, plan: Plan): boolean {
  if (leaf.kind === 'constant') return moveConstant(leaf, destination, plan);
  const source = leaf.value.registerClass ? leaf : toSelectedValue(leaf, plan);
  if (!source || (destination.bank === 'sgpr' && source.value.bank !== 'sgpr')) return false;
  if (destination.bits === 16 && source.value.bank === 'sgpr') {
    // An SGPR has no halves to name, so it goes through a whole VGPR.
    const widened = inRegister(source, classNamed('vgpr_32'), plan);
    return widened !== undefined && Boolean(plan.emit('COPY', [destination], [use(widened, LOW_HALF())]));
  }
  const operand = operandOf(source, destination.bits);
  if (operand) return operand.bits === destination.bits && Boolean(plan.emit('COPY', [destination], [operand]));
  const half =
    source.bits === 16 && destination.bits === 32 && plan.target.isTrue16 && source.value.bank === 'vgpr'
      ? operandOf(source, 16)
      : undefined;
  if (!half) return false;
  const undefinedHalf = Value.fresh('vgpr_16');
  plan.emit('IMPLICIT_DEF', [undefinedHalf], []);
  emitTuple(destination, [half, use(undefinedHalf)], plan);
  return true;
}

export function inRegister(leaf: Leaf, registerClass: RegisterClass | undefined, plan: Plan): Value | undefined {
  const value = registerClass && Value.fresh(registerClass.name);
  return value && assign(leaf, value, plan) ? value : undefined;
}

/** An operand for the leaf in a class, without a copy where it is there already. */
export function operandIn(
  leaf: Leaf,
  registerClass: RegisterClass | undefined,
  plan: Plan,
): VirtualOperand | undefined {
  if (!registerClass) return undefined;
  for (const holder of plan.holdersOf(leaf)) {
    const operand = operandOf(holder, registerClass.bits);
    if (operand?.registerClass?.within.has(registerClass.name)) return operand;
  }
  const value = inRegister(leaf, registerClass, plan);
  return value && use(value);
}

export function emitTuple(destination: Value, parts: readonly VirtualOperand[], plan: Plan): void {
  let offset = 0;
  const sources = parts.flatMap((part) => {
    offset += part.bits;
    return [part, subregisterIndex(subregisterAt(offset - part.bits, part.bits) as Subregister)];
  });
  plan.emit('REG_SEQUENCE', [destination], sources);
}

export const isScalarLeaf = (leaf: Leaf): boolean => leaf.kind === 'constant' || leaf.value.bank === 'sgpr';

/** Joins 32-bit leaves into one value, the first lowest. */
export function joinWords(words: readonly Leaf[], bank: RegisterBank, plan: Plan): Slice | undefined {
  const classOf = (bits: number): RegisterClass | undefined =>
    bank === 'sgpr' ? scalarClass(bits) : plan.target.vectorClass(bits);
  const parts = words.flatMap(
    (word) => operandIn(word, bank === 'sgpr' ? classNamed('sreg_32') : classOf(32), plan) ?? [],
  );
  const tupleClass = classOf(32 * words.length);
  if (parts.length < words.length || !tupleClass) return undefined;
  const tuple = Value.fresh(tupleClass.name);
  emitTuple(tuple, parts, plan);
  return whole(tuple);
}
