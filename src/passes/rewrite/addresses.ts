/** The address of a global access as a node, and the way back from such a node to code. */
import type { Viewer } from '../../analysis/view.js';
import type { Instruction } from '../../ir/instruction.js';
import { immediate, type Operand, use, type Value, type VirtualOperand } from '../../ir/operand.js';
import { signedValue } from '../../meaning/bits.js';
import * as i from '../../meaning/integer.js';
import { type Access, accessOf } from '../../meaning/memory.js';
import { constant, type Expression, isA, isConstant, isSame, type Node } from '../../meaning/operation.js';
import { fitsOffset, globalOffsets, hasSignedVectorOffset, SCALE_OFFSET } from '../../target/offsets.js';
import { Cursor } from '../select/cursor.js';
import { GenericSelector } from '../select/generic-selector.js';
import { asGeneric, newGeneric } from '../select/generic-values.js';
import { operandIn } from '../select/registers.js';
import { Selector } from '../select/selector.js';
import type { Editor } from './editor.js';
import { applyChanges } from './operands.js';

export const pointerPosition = (access: Instruction): number =>
  access.opcode.name === 'G_STORE' ? 1 : access.defCount;

function selectedAddress(instruction: Instruction, access: Access, viewer: Viewer): Node | undefined {
  const { opcode } = instruction;
  const { target } = viewer.analysis;
  const base = viewer.operand(instruction, opcode.indexOf('saddr'), 64);
  const index = viewer.operand(instruction, opcode.indexOf('vaddr'), 32);
  const [offset, policy] = [instruction.field('offset'), instruction.field('cpol')];
  if (access.family !== 'global' || !base || !index || Number.isNaN(offset + policy)) return undefined;
  if (!hasSignedVectorOffset(target)) return i.globalAddress(base, index, offset);
  const scale = policy & SCALE_OFFSET ? Math.log2(access.bytes) : 0;
  return Number.isInteger(scale) ? i.signedGlobalAddress(base, index, offset, scale) : undefined;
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
  const access = accessOf(instruction);
  if (access?.family !== 'generic') return access && selectedAddress(instruction, access, viewer);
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
function genericChanges(
  instruction: Instruction,
  { operation, args }: Node,
  cursor: Cursor,
): Map<number, Operand> | undefined {
  const [base, index, offset, scale] = args as [Expression, Expression, Expression, Expression?];
  const position = pointerPosition(instruction);
  const { bank, type } = (instruction.register(position) as VirtualOperand).value;
  if (base.kind !== 'slice' || (scale && !isConstant(scale, 0))) return undefined;
  const start = asGeneric(base, bank, type, cursor);
  const indexed =
    start && addToPointer(start, operation.family === i.globalAddress ? i.zext(index) : i.sext(index), cursor);
  const pointer = indexed && !isConstant(offset, 0) ? addToPointer(indexed, offset, cursor) : indexed;
  return pointer && new Map([[position, use(pointer)]]);
}

/** To be called within an attempt. Fails when the offset or the scale does not fit the instruction. */
export function replaceAddress(instruction: Instruction, address: Node, editor: Editor): boolean {
  const { target } = editor.fn;
  const { opcode } = instruction;
  const [, index, offset, scale = constant(0, 32)] = address.args as [Expression, Expression, Expression, Expression?];
  if (offset.kind !== 'constant' || scale.kind !== 'constant') return false;
  const bytes = Number(signedValue(offset.value, 64));
  if (!fitsOffset(bytes, globalOffsets(target))) return false;
  const cursor = Cursor.before(instruction, editor);
  if (opcode.isGeneric) {
    const changes = genericChanges(instruction, address, cursor);
    return changes !== undefined && applyChanges(instruction, changes, editor);
  }
  if (scale.value !== 0 && 2 ** Number(scale.value) !== accessOf(instruction)?.bytes) return false;
  const leaf = new Selector(cursor).compute(index, 'vector');
  const register = leaf && operandIn(leaf, target.vectorClass(32), cursor);
  if (!register) return false;
  const policy = instruction.field('cpol') | (scale.value ? SCALE_OFFSET : 0);
  const changes = [
    ['vaddr', register],
    ['offset', immediate(bytes)],
    ['cpol', immediate(policy)],
  ] as const;
  return applyChanges(
    instruction,
    new Map<number, Operand>(changes.map(([role, operand]) => [opcode.indexOf(role), operand])),
    editor,
  );
}
