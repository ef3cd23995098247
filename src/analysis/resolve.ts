/** Follows some bits of a value back through copies, moves and tuples to where they are computed. */

import type { Instruction } from '../ir/instruction.js';
import { type Operand, UNDEF, type VirtualOperand } from '../ir/operand.js';
import { EXEC } from '../ir/physical.js';
import type { Value } from '../ir/value.js';
import { constantOf, movedOperand } from '../isa/decode.js';
import { bitsOf, extractBits, joinHalves } from '../semantics/bits.js';
import { type Constant, constant, type Slice, slice } from '../semantics/operation.js';
import { named } from '../target/opcodes.js';
import type { Subregister } from '../target/registers.js';
import { covers } from './exec.js';
import { conditionOf, sccWriter } from './scc.js';

export type Leaf = Constant | Slice;

const LONGEST_CHAIN = 12;
const NO_PART: Subregister = { name: '', offset: 0, bits: 0 };

/** Where a value's definition finds the bits: in one operand, at an offset. */
interface Step {
  readonly operand: Operand | undefined;
  readonly offset: number;
}

/** The bits that the subregister index at an operand position names. */
export function indexedPart(instruction: Instruction, position: number): Subregister {
  const index = instruction.operandAt(position);
  return (index?.kind === 'symbol' && index.part) || NO_PART;
}

const holds = (start: number, size: number, offset: number, bits: number): boolean =>
  offset >= start && offset + bits <= start + size;

function stepThroughTuple(definition: Instruction, value: Value, offset: number, bits: number): Step | undefined {
  const { operands } = definition;
  switch (definition.opcode.name) {
    case 'REG_SEQUENCE':
      for (let position = 1; position < operands.length; position += 2) {
        const part = indexedPart(definition, position + 1);
        if (holds(part.offset, part.bits, offset, bits))
          return { operand: operands[position], offset: offset - part.offset };
      }
      return undefined;
    case 'INSERT_SUBREG': {
      const part = indexedPart(definition, 3);
      if (holds(part.offset, part.bits, offset, bits)) return { operand: operands[2], offset: offset - part.offset };
      const isApart = part.bits > 0 && (offset + bits <= part.offset || offset >= part.offset + part.bits);
      return isApart ? { operand: operands[1], offset } : undefined;
    }
    case 'G_MERGE_VALUES':
    case 'G_BUILD_VECTOR':
    case 'G_CONCAT_VECTORS': {
      const partBits = value.bits / (operands.length - 1);
      const index = Math.floor(offset / partBits);
      return holds(index * partBits, partBits, offset, bits)
        ? { operand: operands[index + 1], offset: offset % partBits }
        : undefined;
    }
    case 'G_UNMERGE_VALUES': {
      let index = 0;
      while (index < operands.length && definition.register(index)?.value !== value) index++;
      return { operand: operands.at(-1), offset: offset + index * value.bits };
    }
    case 'G_TRUNC':
    case 'G_ANYEXT':
    case 'G_ZEXT':
    case 'G_SEXT':
      // Vectors change lane by lane.
      return value.type.startsWith('<') ? undefined : { operand: operands[1], offset };
    default:
      return undefined;
  }
}

const isVector = ({ bank }: Value): boolean => bank === 'vgpr' || bank === 'agpr' || bank === 'av' || bank === 'vcc';

/** A selected lane mask has a bit for each lane; everywhere else a boolean is a value's lowest bit. */
export const isLaneMask = (value: Value): boolean =>
  value.bank === 'vcc' || (value.bank === 'sgpr' && !value.isGeneric && (value.type === '' || value.type === 's1'));

function constantIn(operand: Operand | undefined, holder: Value, offset: number, written: Slice): Constant | undefined {
  const { bits } = written;
  const whole = holder.bits > 0 && holder.bits <= 64 ? constantOf(operand, holder.bits) : undefined;
  if (whole === undefined) return undefined;
  if (bits === 1 && isLaneMask(holder) && whole !== bitsOf(0, holder.bits) && whole !== bitsOf(-1, holder.bits))
    return undefined;
  return constant(offset ? extractBits(whole, offset, bits) : whole, bits, written);
}

const isScalarSelect = named(/^S_CSELECT/);

/** `s_cselect -1, 0` makes a lane mask of SCC, and a copy of EXEC is true in every active lane. */
function booleanBehindMask(definition: Instruction, at: Instruction): Leaf | undefined {
  const first = definition.operandAt(1);
  if (movedOperand(definition) && definition.reads === EXEC)
    return isWholeExec(first, definition, at) ? constant(1, 1) : undefined;
  if (
    !isScalarSelect(definition.opcode) ||
    constantOf(first, 32) !== 0xffffffff ||
    constantOf(definition.operandAt(2), 32) !== 0
  )
    return undefined;
  const writer = first?.kind === 'immediate' && first.value === -1 ? sccWriter(definition.previous) : undefined;
  return writer && slice(conditionOf(writer), 0, 1);
}

/** Whether the operand is EXEC, read where all lanes of `at` were active. */
export function isWholeExec(operand: Operand | undefined, reader: Instruction, at: Instruction): boolean {
  const name = reader.result()?.bits === 32 || reader.opcode.name.endsWith('32') ? 'exec_lo' : 'exec';
  return operand?.kind === 'physical' && operand.name === name && covers(reader.region, at.region);
}

function joined(value: Value, offset: number, at: Instruction): Leaf | undefined {
  const low = resolve(value, offset, 32, at);
  const high = resolve(value, offset + 32, 32, at);
  if (low.kind === 'constant' && high.kind === 'constant') return constant(joinHalves(low.value, high.value), 64);
  if (low.kind !== 'slice' || high.kind !== 'slice' || low.value === value) return undefined;
  return low.value === high.value && high.offset === low.offset + 32 ? slice(low.value, low.offset, 64) : undefined;
}

function reachedThrough(written: Slice, leaf: Leaf): Leaf {
  const { bits } = written;
  return leaf.kind === 'constant' ? constant(leaf.value, bits, written) : slice(leaf.value, leaf.offset, bits, written);
}

/** The earliest constant or value that holds these bits in the lanes that are active at `at`. */
export function resolve(start: Value, startOffset: number, bits: number, at: Instruction): Leaf {
  const written = slice(start, startOffset, bits);
  // Most values are computed where they are defined.
  const { definition } = start;
  if (definition === undefined) return written;
  const { unit } = definition.opcode;
  return (unit === 'valu' || unit === 'memory') && !movedOperand(definition) ? written : follow(written, at);
}

function follow(written: Slice, at: Instruction): Leaf {
  const { bits } = written;
  let { value, offset } = written;
  // The last value that the caller may read; constants may lie further back.
  let readable = value;
  let readableOffset = offset;
  let isBlocked = false;
  for (let hops = 0; hops < LONGEST_CHAIN; hops++) {
    const { definition } = value;
    if (!definition || definition.isOpaque) break;
    const isMask = bits === 1 && isLaneMask(value);
    const behindMask = isMask && !isBlocked ? booleanBehindMask(definition, at) : undefined;
    if (behindMask) return reachedThrough(written, behindMask);
    let source = movedOperand(definition);
    let inner = offset;
    if (!source) {
      if (definition.opcode.unit !== 'pseudo' && !definition.opcode.isGeneric) break;
      const step = stepThroughTuple(definition, value, offset, bits);
      if (!step) {
        const isTuple = definition.opcode.name === 'REG_SEQUENCE' || definition.opcode.isGeneric;
        const whole = bits === 64 && isTuple ? joined(value, offset, at) : undefined;
        if (whole && (whole.kind === 'constant' || !isBlocked)) return reachedThrough(written, whole);
        break;
      }
      source = step.operand;
      inner = step.offset;
    }
    if (source?.kind !== 'virtual') {
      const held = constantIn(source, value, inner, written);
      if (held) return held;
      break;
    }
    if (definition.opcode.name === 'G_ZEXT' && inner >= source.bits && !value.type.startsWith('<'))
      return reachedThrough(written, constant(0, bits));
    if (source.flags & UNDEF || inner + bits > source.bits) break;
    // One half of a mask says nothing about the lanes of the other.
    if (isMask && !value.type && (source.subregister || !isLaneMask(source.value) || source.bits !== value.bits)) break;
    // A scalar made from a vector is one lane's. A vector made from a scalar keeps, in lanes that have left a
    // loop, the value that the scalar had then.
    if (
      isVector(value)
        ? !isVector(source.value) && !covers(definition.region, at.region)
        : isVector(source.value) && bits > 1
    )
      isBlocked = true;
    value = source.value;
    offset = inner + source.offset;
    if (isBlocked) continue;
    readable = value;
    readableOffset = offset;
  }
  return readable === written.value ? written : slice(readable, readableOffset, bits, written);
}

export const resolveOperand = (operand: VirtualOperand, bits: number, at: Instruction): Leaf =>
  resolve(operand.value, operand.offset, bits, at);

/** A part of a leaf. */
export function partOf(leaf: Leaf, offset: number, bits: number, at: Instruction): Leaf {
  if (leaf.kind === 'constant') return constant(extractBits(leaf.value, offset, bits), bits);
  const whole = leaf.written ?? leaf;
  const part = resolve(whole.value, whole.offset + offset, bits, at);
  return part.kind === 'slice' && part.value === whole.value && leaf.written
    ? slice(leaf.value, leaf.offset + offset, bits, part)
    : part;
}

export const isUndefined = (leaf: Leaf | undefined): boolean =>
  !leaf || (leaf.kind === 'slice' && leaf.value.definition?.opcode.name === 'IMPLICIT_DEF');

/** The registers known to hold a leaf. The one that a rewrite is about to define anew is not among them. */
export function holdersOf(leaf: Leaf): Slice[] {
  const copies = leaf.written?.value.definition ? [leaf.written] : [];
  return leaf.kind === 'slice' ? [leaf, ...copies] : copies;
}
