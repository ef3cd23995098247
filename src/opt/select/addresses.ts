/** The address of a memory access as a node, and the way back from such a node to code. */

import type { Analysis } from '../../core/analysis/analysis.js';
import type { Leaf } from '../../core/analysis/resolve.js';
import type { Viewer } from '../../core/analysis/view.js';
import { immediate } from '../../core/ir/fixed-operands.js';
import type { Instruction, Operand, Value, VirtualOperand } from '../../core/ir/graph.js';
import { use } from '../../core/ir/operand.js';
import { decode } from '../../core/isa/decode.js';
import { type Changes, withChanges } from '../../core/isa/encode.js';
import { type Access, ADDRESS_SPACES } from '../../core/isa/memory.js';
import { signedValue } from '../../core/semantics/bits.js';
import * as i from '../../core/semantics/integer.js';
import { constant, type Expression, isA, isConstant, isSame, type Node } from '../../core/semantics/operation.js';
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
} from '../../core/target/offsets.js';
import { findOpcode } from '../../core/target/opcodes.js';
import { classNamed, scalarClass } from '../../core/target/registers.js';
import type { Target } from '../../core/target/target.js';
import { GenericSelector } from './generic-selector.js';
import { asGeneric, newGeneric } from './generic-values.js';
import { Plan } from './plan.js';
import { operandIn } from './registers.js';
import { Selector } from './selector.js';

const GENERIC_POINTER = 1;

/** Where an instruction keeps a 32-bit index and the immediate that is added to it. */
interface IndexFields {
  readonly index: number;
  readonly offset: number;
  readonly range: OffsetRange;
  /** Only a global access may move its index up and its immediate down; the others check the index alone. */
  readonly isGlobal: boolean;
}

const isScaled = (instruction: Instruction, { at }: Access): boolean =>
  (instruction.fieldAt(at.policy) & SCALE_OFFSET) !== 0;

function indexFields(instruction: Instruction, target: Target): IndexFields | undefined {
  const { role, access } = decode(instruction);
  if (role === 'genericBuffer' && !instruction.isOpaque)
    return { index: 3, offset: 5, range: BUFFER_OFFSETS, isGlobal: false };
  if (!access) return undefined;
  const { base, vector, scalar, offset } = access.at;
  const fields = (index: number, range: OffsetRange, isGlobal = false): IndexFields | undefined =>
    index < 0 || offset < 0 ? undefined : { index, offset, range, isGlobal };
  switch (access.family) {
    case 'global':
      return base < 0 ? undefined : fields(vector, globalOffsets(target), true);
    case 'lds':
      return fields(vector, LDS_OFFSETS);
    case 'buffer':
      return access.addressing === 'offset' ? fields(vector, BUFFER_OFFSETS) : undefined;
    case 'scratch':
      // With both an SGPR and a VGPR, gfx11 swizzles wrongly when their sum carries out of bit 1.
      return base >= 0 || isScaled(instruction, access) ? undefined : fields(vector, scratchOffsets(target));
    case 'scalar':
    case 'scalarBuffer':
      return isScaled(instruction, access) ? undefined : fields(scalar, scalarOffsets(target));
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
  if (!fields.isGlobal || !hasSignedVectorOffset(viewer.survey.target)) return i.globalAddress(0, index, offset);
  const access = decode(instruction).access as Access;
  const scale = isScaled(instruction, access) ? Math.log2(access.bytes) : 0;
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
  const fields = indexFields(instruction, viewer.survey.target);
  if (fields || decode(instruction).access?.family !== 'generic')
    return fields && indexedAddress(instruction, fields, viewer);
  const register = instruction.register(GENERIC_POINTER)?.value;
  const space = register?.addressSpace;
  const isGlobal = space === ADDRESS_SPACES.global || space === ADDRESS_SPACES.constant;
  // A scalar pointer makes a scalar load, which has other offsets.
  const pointer = register?.bank !== 'sgpr' && isGlobal ? viewer.operand(instruction, GENERIC_POINTER, 64) : undefined;
  return pointer && splitPointer(pointer, viewer);
}

function addToPointer(pointer: Value, amount: Expression, plan: Plan): Value | undefined {
  const leaf = new GenericSelector(plan).compute(amount, pointer.bank);
  const addend = leaf && asGeneric(leaf, pointer.bank, 's64', plan);
  if (!addend) return undefined;
  const sum = newGeneric(pointer.bank, pointer.type);
  plan.emit('G_PTR_ADD', [sum], [use(pointer), use(addend)]);
  return sum;
}

/** Spells the address as llc's selector expects to find a scalar base, a vector offset and an immediate. */
function genericChanges(instruction: Instruction, { operation, args }: Node, plan: Plan): Changes | undefined {
  const [base, index, offset, scale] = args as [Expression, Expression, Expression, Expression?];
  const { bank, type } = (instruction.register(GENERIC_POINTER) as VirtualOperand).value;
  if (base.kind !== 'slice' || (scale && !isConstant(scale, 0))) return undefined;
  const start = asGeneric(base, bank, type, plan);
  const indexed =
    start && addToPointer(start, operation.family === i.globalAddress ? i.zext(index) : i.sext(index), plan);
  const pointer = indexed && !isConstant(offset, 0) ? addToPointer(indexed, offset, plan) : indexed;
  return pointer && [{ position: GENERIC_POINTER, operand: use(pointer) }];
}

function selectedChanges(
  instruction: Instruction,
  address: Node,
  bytes: number,
  fields: IndexFields,
  plan: Plan,
): Changes | undefined {
  const [, index, , scale = constant(0, 32)] = address.args as [Expression, Expression, Expression, Expression?];
  const { access } = decode(instruction);
  // Swizzled buffers and scalar loads want whole words in each field.
  const moved = bytes - instruction.fieldAt(fields.offset);
  if (!fields.isGlobal && !(moved > 0 && (moved % 4 === 0 || access?.family === 'lds'))) return undefined;
  if (scale.kind !== 'constant' || (scale.value !== 0 && 2 ** Number(scale.value) !== access?.bytes)) return undefined;
  const register = indexOperand(index, instruction, plan);
  const policy = scale.value && access ? [access.at.policy] : [];
  return (
    register && [
      { position: fields.index, operand: register },
      { position: fields.offset, operand: immediate(bytes) },
      ...policy.map((position) => ({ position, operand: immediate(instruction.fieldAt(position) | SCALE_OFFSET) })),
    ]
  );
}

/** Undefined when the offset or the scale does not fit the instruction. */
export function planAddress(instruction: Instruction, address: Node, analysis: Analysis): Plan | undefined {
  const { target } = analysis;
  const offset = address.args[2];
  const bytes = offset?.kind === 'constant' ? Number(signedValue(offset.value, 64)) : Number.NaN;
  const fields = indexFields(instruction, target);
  if (!fitsOffset(bytes, fields?.range ?? globalOffsets(target))) return undefined;
  const plan = Plan.replacing(instruction, analysis);
  const changes = fields
    ? selectedChanges(instruction, address, bytes, fields, plan)
    : genericChanges(instruction, address, plan);
  const changed = changes && withChanges(instruction, changes, target);
  return changed && plan.add(changed) && plan;
}

function indexOperand(index: Expression, { opcode }: Instruction, plan: Plan): Operand | undefined {
  if (opcode.isGeneric) {
    const bank = plan.model.register(3)?.value.bank ?? 'none';
    const leaf = new GenericSelector(plan).compute(index, bank);
    const value = leaf && asGeneric(leaf, bank, 's32', plan);
    return value && use(value);
  }
  const leaf = new Selector(plan).compute(index, opcode.is.smem ? 'scalar' : 'vector');
  return leaf && operandIn(leaf, opcode.is.smem ? scalarClass(32) : plan.target.vectorClass(32), plan);
}

/** Plans the global access that a plan replaces anew, with a scalar base. */
export function planScalarBase(base: Leaf, index: Leaf, offset: number, plan: Plan): boolean {
  const access = plan.model;
  const opcode = findOpcode(access.opcode.name.replace(/(_RTN)?(_t16|_agpr)?$/, '_SADDR$&'));
  const { fn } = plan.analysis;
  if (!opcode || !fn.mayWrite(opcode)) return false;
  const own: Record<string, Operand | undefined> = {
    saddr: operandIn(base, classNamed(fn.traits.release.scalarBaseClass), plan),
    vaddr: operandIn(index, classNamed('vgpr_32'), plan),
    offset: immediate(offset),
  };
  const old = access.copyOperands();
  const explicit = opcode.operands.map(({ role }) => (role in own ? own[role] : old[access.opcode.indexOf(role)]));
  return (
    explicit.every((operand) => operand !== undefined) &&
    Boolean(plan.add(access.withOperands([...explicit, ...old.slice(access.explicitCount)], opcode)))
  );
}

/** Plans the narrow store that a plan replaces anew, with its data in the upper half of a word. */
export function planHighHalfStore(data: Leaf, plan: Plan): boolean {
  const store = plan.model;
  const opcode = findOpcode(store.opcode.name.replace(/_(SHORT|BYTE|B16|B8)(_gfx9)?/, '_$1_D16_HI'));
  const position = decode(store).access?.at.data ?? -1;
  const operand =
    opcode?.is.stable && opcode !== store.opcode ? operandIn(data, classNamed('vgpr_32'), plan) : undefined;
  const isAlike =
    opcode?.operands.length === store.explicitCount && String(opcode.reads) === String(store.opcode.reads);
  return (
    operand !== undefined &&
    isAlike &&
    Boolean(plan.add(store.withOperands(store.copyOperands().with(position, operand), opcode)))
  );
}
