/** Whether an instruction matches its opcode's shape, and whether the target can encode its sources. */
import { acceptedImmediates, fitsLiteral, type Immediate, isInline, signedImmediate } from '../target/immediates.js';
import type { Opcode, OperandShape } from '../target/opcodes.js';
import type { RegisterClass } from '../target/registers.js';
import type { Target } from '../target/target.js';
import type { Instruction } from './instruction.js';
import { DEF, type Operand, type VirtualOperand } from './operand.js';

const PINNING_ANNOTATION = /instr-symbol|pcsections|heap-alloc-marker|cfi-type|deactivation-symbol/;

/** A true16 source takes a whole SGPR and reads its low half. */
const isScalarInHalfSource = (operand: VirtualOperand, expected: RegisterClass): boolean =>
  expected.bits === 16 && expected.bank === 'vs' && operand.value.bank === 'sgpr' && operand.bits === 32;

/**
 * False for what the passes must leave alone: an unknown opcode, the operand list of another LLVM release,
 * a lane mask of the other wave size, extra implicit operands, a bundle.
 */
export function fitsShape(instruction: Instruction, target: Target): boolean {
  const { opcode, operands, explicitCount } = instruction;
  if (!opcode.isKnown || instruction.bundle !== 'none' || opcode.name.startsWith('INLINEASM')) return false;
  if (instruction.annotations && PINNING_ANNOTATION.test(instruction.annotations)) return false;
  const implicitCount = operands.length - explicitCount;
  if (implicitCount !== opcode.reads.length + opcode.writes.length) return false;
  for (let index = explicitCount; index < operands.length; index++)
    if (operands[index]?.kind !== 'physical') return false;
  if (opcode.has('variadic')) return explicitCount >= opcode.operands.length;
  if (explicitCount !== opcode.operands.length || instruction.defCount !== opcode.defs) return false;
  for (let index = 0; index < explicitCount; index++) {
    const [operand, shape] = [operands[index] as Operand, opcode.operands[index] as OperandShape];
    if (operand.kind !== 'virtual') continue;
    const expected = target.classOf(shape);
    if (
      expected &&
      !operand.value.isGeneric &&
      operand.bits !== expected.bits &&
      !isScalarInHalfSource(operand, expected)
    )
      return false;
    if (index >= opcode.defs && operand.flags & DEF) return false;
  }
  return true;
}

export function fitsClass(operand: VirtualOperand, shape: OperandShape, target: Target): boolean {
  const expected = target.classOf(shape);
  if (!expected) return false;
  return operand.registerClass?.within.has(expected.name) === true || isScalarInHalfSource(operand, expected);
}

export function fitsImmediate(value: Immediate, opcode: Opcode, shape: OperandShape, target: Target): boolean {
  const accepted = acceptedImmediates(opcode, shape, target);
  if (accepted === 'none' || !shape.type) return false;
  if (accepted === 'constant' || isInline(value, shape.type, target)) return true;
  return accepted === 'literal' && fitsLiteral(value, shape.type);
}

/** Whether an operand takes the extra dword after the instruction. */
export function isLiteral(operand: Operand, shape: OperandShape, target: Target): boolean {
  if (!shape.type || operand.kind === 'virtual' || operand.kind === 'physical') return false;
  return operand.kind === 'symbol' || shape.immediates === 'constant' || !isInline(operand.value, shape.type, target);
}

/** Whether the sources of an ALU instruction keep to one literal and to the constant bus. */
export function withinSourceLimits(opcode: Opcode, operands: readonly Operand[], target: Target): boolean {
  const scalars = new Set<string>();
  let literal: string | undefined;
  for (let index = opcode.defs; index < opcode.operands.length; index++) {
    const [operand, shape] = [operands[index] as Operand, opcode.operands[index] as OperandShape];
    if (operand.kind === 'virtual') {
      if (operand.value.bank === 'sgpr') scalars.add(`%${operand.value.name}.${operand.subregister?.name}`);
    } else if (operand.kind === 'physical') {
      if (!/^[va]gpr/.test(operand.name)) scalars.add(operand.name);
    } else if (isLiteral(operand, shape, target)) {
      // Sources can share the literal only if they read the same bits in the same way.
      const key = operand.kind === 'symbol' ? operand.text : `${shape.type} ${signedImmediate(operand.value, 64)}`;
      if (literal !== undefined && (literal !== key || shape.immediates === 'constant')) return false;
      literal = shape.immediates === 'constant' ? 'built in' : key;
    }
  }
  if (!opcode.has('valu')) return true;
  const implicitReads = opcode.reads.filter((name) => name === 'vcc' || name === 'm0').length;
  return scalars.size + implicitReads + (literal === undefined ? 0 : 1) <= target.constantBusLimit(opcode);
}
