/** Gets constants and slices of values into selected registers. */
import { holdersOf, type Leaf } from '../analysis/resolve.js';
import { immediate, subregisterIndex, use, type VirtualOperand } from '../ir/operand.js';
import type { Value } from '../ir/value.js';
import { signedValue } from '../semantics/bits.js';
import { type Constant, type Slice, slice } from '../semantics/operation.js';
import { fitsLiteral, immediateOf, isInline } from '../target/immediates.js';
import {
  classNamed,
  findClass,
  type RegisterClass,
  type Subregister,
  scalarClass,
  subregisterAt,
} from '../target/registers.js';
import type { Cursor } from './cursor.js';
import { toSelectedValue } from './generic-values.js';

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
export function classWithin(expected: RegisterClass, bank: RegisterBank, cursor: Cursor): RegisterClass | undefined {
  const { bits } = expected;
  if (expected.bank !== bank && expected.bank !== 'vs' && expected.bank !== 'av') return undefined;
  if (bank === 'sgpr' && bits === 16) return expected.bank === 'vs' ? scalarClass(32) : undefined;
  const usual = bank === 'sgpr' ? scalarClass(bits) : cursor.target.vectorClass(bits);
  if (usual?.within.has(expected.name)) return usual;
  const narrower = findClass(bank === 'sgpr' ? `sgpr_${bits}` : `vgpr_${bits}_lo128`);
  return narrower?.within.has(expected.name) ? narrower : undefined;
}

/** Emits the move that suits the class of `destination`. */
export function moveConstant({ value, bits }: Constant, destination: Value, cursor: Cursor): boolean {
  const { target } = cursor;
  // A true boolean is a mask with all lanes set.
  const wide = signedValue(value, bits);
  const signed = typeof wide === 'number' ? wide : immediateOf(wide);
  const source = immediate(signed);
  const emit = (opcode: string, ...sources: (typeof source)[]): boolean =>
    Boolean(cursor.emit(opcode, [destination], sources));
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
        cursor.editor.analysis.isCurrentDialect &&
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
export function assign(leaf: Leaf, destination: Value, cursor: Cursor): boolean {
  if (leaf.kind === 'constant') return moveConstant(leaf, destination, cursor);
  const source = leaf.value.registerClass ? leaf : toSelectedValue(leaf, cursor);
  if (!source || (destination.bank === 'sgpr' && source.value.bank !== 'sgpr')) return false;
  if (destination.bits === 16 && source.value.bank === 'sgpr') {
    // An SGPR has no halves to name, so it goes through a whole VGPR.
    const widened = inRegister(source, classNamed('vgpr_32'), cursor);
    return widened !== undefined && Boolean(cursor.emit('COPY', [destination], [use(widened, LOW_HALF())]));
  }
  const operand = operandOf(source, destination.bits);
  if (operand) return operand.bits === destination.bits && Boolean(cursor.emit('COPY', [destination], [operand]));
  const half =
    source.bits === 16 && destination.bits === 32 && cursor.target.isTrue16 && source.value.bank === 'vgpr'
      ? operandOf(source, 16)
      : undefined;
  if (!half) return false;
  const undefinedHalf = cursor.editor.fn.newValue('vgpr_16');
  cursor.emit('IMPLICIT_DEF', [undefinedHalf], []);
  emitTuple(destination, [half, use(undefinedHalf)], cursor);
  return true;
}

export function inRegister(leaf: Leaf, registerClass: RegisterClass | undefined, cursor: Cursor): Value | undefined {
  const value = registerClass && cursor.editor.fn.newValue(registerClass.name);
  return value && assign(leaf, value, cursor) ? value : undefined;
}

/** An operand for the leaf in a class, without a copy where it is there already. */
export function operandIn(
  leaf: Leaf,
  registerClass: RegisterClass | undefined,
  cursor: Cursor,
): VirtualOperand | undefined {
  if (!registerClass) return undefined;
  for (const holder of holdersOf(leaf)) {
    const operand = operandOf(holder, registerClass.bits);
    if (operand?.registerClass?.within.has(registerClass.name)) return operand;
  }
  const value = inRegister(leaf, registerClass, cursor);
  return value && use(value);
}

export function emitTuple(destination: Value, parts: readonly VirtualOperand[], cursor: Cursor): void {
  let offset = 0;
  const sources = parts.flatMap((part) => {
    offset += part.bits;
    return [part, subregisterIndex(subregisterAt(offset - part.bits, part.bits) as Subregister)];
  });
  cursor.emit('REG_SEQUENCE', [destination], sources);
}

export const isScalarLeaf = (leaf: Leaf): boolean => leaf.kind === 'constant' || leaf.value.bank === 'sgpr';

/** Joins 32-bit leaves into one value, the first lowest. */
export function joinWords(words: readonly Leaf[], bank: RegisterBank, cursor: Cursor): Slice | undefined {
  const classOf = (bits: number): RegisterClass | undefined =>
    bank === 'sgpr' ? scalarClass(bits) : cursor.target.vectorClass(bits);
  const parts = words.flatMap(
    (word) => operandIn(word, bank === 'sgpr' ? classNamed('sreg_32') : classOf(32), cursor) ?? [],
  );
  const tupleClass = classOf(32 * words.length);
  if (parts.length < words.length || !tupleClass) return undefined;
  const tuple = cursor.editor.fn.newValue(tupleClass.name);
  emitTuple(tuple, parts, cursor);
  return whole(tuple);
}
