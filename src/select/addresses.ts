/** The address of a memory access as a node, and the way back from such a node to code. */

import type { Viewer } from '../analysis/view.js';
import type { Instruction } from '../ir/instruction.js';
import { immediate, type Operand, use, type VirtualOperand } from '../ir/operand.js';
import type { Value } from '../ir/value.js';
import { accessOf, isGenericBufferAccess } from '../isa/memory.js';
import type { Editor } from '../rewrite/editor.js';
import { applyChanges, type Changes } from '../rewrite/operands.js';
import { signedValue } from '../semantics/bits.js';
import * as i from '../semantics/integer.js';
import { constant, type Expression, isA, isConstant, isSame, type Node } from '../semantics/operation.js';
import {
  BUFFER_OFFSETS,
  fitsOffset,
  globalOffsets,
  hasSignedVectorOffset,
  LDS_OFFSETS,
  type OffsetRange,
  SCALE_OFFSET,
  scalarOffsets,
  scratchOffsets,
} from '../target/offsets.js';
import { scalarClass } from '../target/registers.js';
import type { Target } from '../target/target.js';
import { Cursor } from './cursor.js';
import { GenericSelector } from './generic-selector.js';
import { asGeneric, newGeneric } from './generic-values.js';
import { operandIn } from './registers.js';
import { Selector } from './selector.js';

export const pointerPosition = (access: Instruction): number =>
  access.opcode.name === 'G_STORE' ? 1 : access.defCount;

/** Where an instruction keeps a 32-bit index and the immediate that is added to it. */
interface IndexFields {
  readonly index: number;
  readonly offset: number;
  readonly range: OffsetRange;
  /** Only a global access may move its index up and its immediate down; the others check the index alone. */
  readonly isGlobal: boolean;
}

function indexFields(instruction: Instruction, target: Target): IndexFields | undefined {
  const { opcode } = instruction;
  if (opcode.isGeneric)
    return isGenericBufferAccess(opcode) && !instruction.isOpaque
      ? { index: 3, offset: 5, range: BUFFER_OFFSETS, isGlobal: false }
      : undefined;
  const fields = (role: string, range: OffsetRange, isGlobal = false): IndexFields | undefined =>
    opcode.indexOf(role) < 0 || opcode.indexOf('offset') < 0
      ? undefined
      : { index: opcode.indexOf(role), offset: opcode.indexOf('offset'), range, isGlobal };
  const isScaled = (instruction.field('cpol') & SCALE_OFFSET) !== 0;
  switch (accessOf(instruction)?.family) {
    case 'global':
      return opcode.indexOf('saddr') < 0 ? undefined : fields('vaddr', globalOffsets(target), true);
    case 'lds':
      return fields('addr', LDS_OFFSETS);
    case 'buffer':
      return opcode.name.includes('_OFFEN') ? fields('vaddr', BUFFER_OFFSETS) : undefined;
    case 'scratch':
      // With both an SGPR and a VGPR, gfx11 swizzles wrongly when their sum carries out of bit 1.
      return opcode.indexOf('saddr') >= 0 || isScaled ? undefined : fields('vaddr', scratchOffsets(target));
    case 'scalar':
    case 'scalarBuffer':
      return isScaled ? undefined : fields('soffset', scalarOffsets(target));
    default:
      // The aperture of a flat access follows from its base alone, and selected code no longer says that a sum stays in it.
      return undefined;
  }
}

/** The base plays no part in what the rules do, so an access that has none in a register gets 0. */
function indexedAddress(instruction: Instruction, fields: IndexFields, viewer: Viewer): Node | undefined {
  const index = viewer.operand(instruction, fields.index, 32);
  const offset = viewer.operand(instruction, fields.offset, 64);
  if (!index || offset?.kind !== 'constant') return undefined;
  if (!fields.isGlobal || !hasSignedVectorOffset(viewer.analysis.target)) return i.globalAddress(0, index, offset);
  const scale = instruction.field('cpol') & SCALE_OFFSET ? Math.log2(accessOf(instruction)?.bytes ?? 0) : 0;
  return Number.isInteger(scale) ? i.signedGlobalAddress(0, index, offset, scale) : undefined;
}

/** Reads a 64-bit pointer as `base + extend(index) + offset`. */
export function splitPointer(pointer: Expression, viewer: Viewer): Node | undefined {
  const [add, pair] = [i.add.at(64), i.pair.at(0)];
  let [sum, offset] = [viewer.as(pointer, add), constant(0, 64) as Expression];
  const [inner, last] = sum?.args ?? [];
  if (inner && last?.kind === 'constant') [sum, offset] = [viewer.as(inner, add), last];
  for (const [base, wide] of sum ? [sum.args, sum.args.toReversed()] : []) {
    const halves = wide && ((wide.kind === 'slice' && viewer.expand(wide)) || wide);
    const [index, high] = (isA(halves, i.pair) ? halves : wide && viewer.as(wide, pair))?.args ?? [];
    if (!base || !index || !high) continue;
    if (isConstant(high, 0)) return i.globalAddress(base, index, offset);
    const sign = viewer.as(high, i.ashr.at(32));
    if (sign && isSame(sign, i.ashr(index, 31))) return i.signedGlobalAddress(base, index, offset, 0);
  }
  return undefined;
}

export function viewAddress(instruction: Instruction, viewer: Viewer): Node | undefined {
  const fields = indexFields(instruction, viewer.analysis.target);
  if (fields || accessOf(instruction)?.family !== 'generic')
    return fields && indexedAddress(instruction, fields, viewer);
  const position = pointerPosition(instruction);
  const register = instruction.register(position)?.value;
  // A scalar pointer makes a scalar load, which has other offsets.
  const pointer =
    register?.bank !== 'sgpr' && /^p[14]$/.test(register?.type ?? '')
      ? viewer.operand(instruction, position, 64)
      : undefined;
  return pointer && splitPointer(pointer, viewer);
}

function addToPointer(pointer: Value, amount: Expression, cursor: Cursor): Value | undefined {
  const leaf = new GenericSelector(cursor).compute(amount, pointer.bank);
  const addend = leaf && asGeneric(leaf, pointer.bank, 's64', cursor);
  if (!addend) return undefined;
  const sum = newGeneric(pointer.bank, pointer.type, cursor);
  cursor.emit('G_PTR_ADD', [sum], [use(pointer), use(addend)]);
  return sum;
}

/** Spells the address as llc's selector expects to find a scalar base, a vector offset and an immediate. */
function genericChanges(instruction: Instruction, { operation, args }: Node, cursor: Cursor): Changes | undefined {
  const [base, index, offset, scale] = args as [Expression, Expression, Expression, Expression?];
  const position = pointerPosition(instruction);
  const { bank, type } = (instruction.register(position) as VirtualOperand).value;
  if (base.kind !== 'slice' || (scale && !isConstant(scale, 0))) return undefined;
  const start = asGeneric(base, bank, type, cursor);
  const indexed =
    start && addToPointer(start, operation.family === i.globalAddress ? i.zext(index) : i.sext(index), cursor);
  const pointer = indexed && !isConstant(offset, 0) ? addToPointer(indexed, offset, cursor) : indexed;
  return pointer && [{ position, operand: use(pointer) }];
}

/** To be called within an attempt. Fails when the offset or the scale does not fit the instruction. */
export function replaceAddress(instruction: Instruction, address: Node, editor: Editor): boolean {
  const { target } = editor.fn;
  const { opcode } = instruction;
  const [, index, offset, scale = constant(0, 32)] = address.args as [Expression, Expression, Expression, Expression?];
  if (offset.kind !== 'constant' || scale.kind !== 'constant') return false;
  const bytes = Number(signedValue(offset.value, 64));
  const fields = indexFields(instruction, target);
  if (!fitsOffset(bytes, fields?.range ?? globalOffsets(target))) return false;
  const cursor = Cursor.before(instruction, editor);
  if (!fields) {
    const changes = genericChanges(instruction, address, cursor);
    return changes !== undefined && applyChanges(instruction, changes, editor) !== undefined;
  }
  const old = instruction.operands[fields.offset];
  // Swizzled buffers and scalar loads want whole words in each field.
  const moved = bytes - Number(old?.kind === 'immediate' ? old.value : Number.NaN);
  if (!fields.isGlobal && !(moved > 0 && (moved % 4 === 0 || opcode.is.ds))) return false;
  if (scale.value !== 0 && 2 ** Number(scale.value) !== accessOf(instruction)?.bytes) return false;
  const register = indexOperand(index, instruction, cursor);
  if (!register) return false;
  const changes = [
    { position: fields.index, operand: register },
    { position: fields.offset, operand: immediate(bytes) },
  ];
  if (scale.value)
    changes.push({ position: opcode.indexOf('cpol'), operand: immediate(instruction.field('cpol') | SCALE_OFFSET) });
  return applyChanges(instruction, changes, editor) !== undefined;
}

function indexOperand(index: Expression, { opcode }: Instruction, cursor: Cursor): Operand | undefined {
  if (opcode.isGeneric) {
    const bank = cursor.model.register(3)?.value.bank ?? 'none';
    const leaf = new GenericSelector(cursor).compute(index, bank);
    const value = leaf && asGeneric(leaf, bank, 's32', cursor);
    return value && use(value);
  }
  const leaf = new Selector(cursor).compute(index, opcode.is.smem ? 'scalar' : 'vector');
  return leaf && operandIn(leaf, opcode.is.smem ? scalarClass(32) : cursor.target.vectorClass(32), cursor);
}
