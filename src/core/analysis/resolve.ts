/** Follows some bits of a value back through copies, moves and tuples to where they are computed. */

import { UNDEF } from '../ir/flags.js';
import type { Instruction, Operand, Value, VirtualOperand } from '../ir/graph.js';
import { EXEC } from '../ir/physical.js';
import { constantOf } from '../isa/constants.js';
import { decode, movedOperand, roleOf } from '../isa/decode.js';
import { bitsOf, extractBits, joinHalves } from '../semantics/bits.js';
import { type Constant, constant, type Slice, slice } from '../semantics/operation.js';
import type { Subregister } from '../target/registers.js';
import type { Site } from './exec.js';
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
  switch (roleOf(definition)) {
    case 'tuple':
      for (let position = 1; position < operands.length; position += 2) {
        const part = indexedPart(definition, position + 1);
        if (holds(part.offset, part.bits, offset, bits))
          return { operand: operands[position], offset: offset - part.offset };
      }
      return undefined;
    case 'insert': {
      const part = indexedPart(definition, 3);
      if (holds(part.offset, part.bits, offset, bits)) return { operand: operands[2], offset: offset - part.offset };
      const isApart = part.bits > 0 && (offset + bits <= part.offset || offset >= part.offset + part.bits);
      return isApart ? { operand: operands[1], offset } : undefined;
    }
    case 'merge': {
      const partBits = value.bits / (operands.length - 1);
      const index = Math.floor(offset / partBits);
      return holds(index * partBits, partBits, offset, bits)
        ? { operand: operands[index + 1], offset: offset % partBits }
        : undefined;
    }
    case 'split': {
      let index = 0;
      while (index < operands.length && definition.register(index)?.value !== value) index++;
      return { operand: operands.at(-1), offset: offset + index * value.bits };
    }
    case 'resize':
    case 'zeroExtend':
    case 'signExtend':
      // Vectors change lane by lane.
      return value.hasVectorType ? undefined : { operand: operands[1], offset };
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

/** `s_cselect -1, 0` makes a lane mask of SCC, and a copy of EXEC is true in every active lane. */
function booleanBehindMask(definition: Instruction, at: Site): Leaf | undefined {
  const first = definition.operandAt(1);
  if (movedOperand(definition) && definition.reads === EXEC)
    return isWholeExec(first, definition, at) ? constant(1, 1) : undefined;
  if (
    decode(definition).maskForm?.logic !== 'CSELECT' ||
    constantOf(first, 32) !== 0xffffffff ||
    constantOf(definition.operandAt(2), 32) !== 0
  )
    return undefined;
  const writer = first?.kind === 'immediate' && first.value === -1 ? sccWriter(definition.previous) : undefined;
  return writer && slice(conditionOf(writer), 0, 1);
}

/** Whether the operand is EXEC, read where all lanes of `at` were active. */
export function isWholeExec(operand: Operand | undefined, reader: Instruction, at: Site): boolean {
  const name = reader.result()?.bits === 64 || reader.opcode.operands[1]?.type === 'i64' ? 'exec' : 'exec_lo';
  return operand?.kind === 'physical' && operand.name === name && at.sees(reader);
}

function joined(value: Value, offset: number, at: Site): Leaf | undefined {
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
export function resolve(start: Value, startOffset: number, bits: number, at: Site): Leaf {
  const written = slice(start, startOffset, bits);
  // Most values are computed where they are defined.
  const { definition } = start;
  if (definition === undefined) return written;
  const { unit } = definition.opcode;
  return (unit === 'valu' || unit === 'memory') && !movedOperand(definition) ? written : follow(written, at);
}

function follow(written: Slice, at: Site): Leaf {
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
    const { role, moved } = decode(definition);
    let source = moved ? definition.operandAt(moved) : undefined;
    let inner = offset;
    if (!source) {
      if (definition.opcode.unit !== 'pseudo' && !definition.opcode.isGeneric) break;
      const step = stepThroughTuple(definition, value, offset, bits);
      if (!step) {
        const isTuple = role === 'tuple' || definition.opcode.isGeneric;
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
    if (role === 'zeroExtend' && inner >= source.bits && !value.hasVectorType)
      return reachedThrough(written, constant(0, bits));
    if (source.flags & UNDEF || inner + bits > source.bits) break;
    // One half of a mask says nothing about the lanes of the other.
    if (isMask && !value.type && (source.subregister || !isLaneMask(source.value) || source.bits !== value.bits)) break;
    // A scalar made from a vector is one lane's. A vector made from a scalar keeps, in lanes that have left a
    // loop, the value that the scalar had then.
    if (isVector(value) ? !isVector(source.value) && !at.sees(definition) : isVector(source.value) && bits > 1)
      isBlocked = true;
    value = source.value;
    offset = inner + source.offset;
    if (isBlocked) continue;
    readable = value;
    readableOffset = offset;
  }
  return readable === written.value ? written : slice(readable, readableOffset, bits, written);
}

export const resolveOperand = (operand: VirtualOperand, bits: number, at: Site): Leaf =>
  resolve(operand.value, operand.offset, bits, at);

/** A part of a leaf. */
export function partOf(leaf: Leaf, offset: number, bits: number, at: Site): Leaf {
  if (leaf.kind === 'constant') return constant(extractBits(leaf.value, offset, bits), bits);
  const whole = leaf.written ?? leaf;
  const part = resolve(whole.value, whole.offset + offset, bits, at);
  return part.kind === 'slice' && part.value === whole.value && leaf.written
    ? slice(leaf.value, leaf.offset + offset, bits, part)
    : part;
}

export const isUndefined = (leaf: Leaf | undefined): boolean =>
  !leaf || (leaf.kind === 'slice' && roleOf(leaf.value.definition) === 'undefined');
