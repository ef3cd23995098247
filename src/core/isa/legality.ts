/** Whether an instruction matches its opcode's shape, and whether the target can encode its sources. */

import type { ImmediateOperand } from '../ir/fixed-operands.js';
import { DEF } from '../ir/flags.js';
import type { Instruction, Operand, VirtualOperand } from '../ir/graph.js';
import { EXEC } from '../ir/physical.js';
import { acceptedImmediates, fitsLiteral, type Immediate, isInline, signedImmediate } from '../target/immediates.js';
import { type Opcode, type OperandShape, opcodeNamed, perOpcode } from '../target/opcodes.js';
import type { RegisterClass } from '../target/registers.js';
import type { Target } from '../target/target.js';
import { purposeOf } from './roles.js';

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
  const { role } = purposeOf(opcode);
  if (!opcode.isKnown || instruction.bundle !== 'none' || role === 'assembly') return false;
  if (instruction.annotations && PINNING_ANNOTATION.test(instruction.annotations)) return false;
  const implicitCount = operands.length - explicitCount;
  // llc adds a read of EXEC to a copy between banks, and leaves it on when that becomes a move, which has its own.
  const hasExtraExec =
    (role === 'copy' ? instruction.register(1) !== undefined : role === 'move' && opcode.is.valu) &&
    instruction.reads === EXEC &&
    !instruction.writes;
  const extra = implicitCount - opcode.reads.length - opcode.writes.length;
  if (extra !== 0 && !(extra === 1 && hasExtraExec)) return false;
  for (let index = explicitCount; index < operands.length; index++)
    if (operands[index]?.kind !== 'physical') return false;
  if (opcode.is.variadic) return explicitCount >= opcode.operands.length;
  if (explicitCount !== opcode.operands.length || instruction.defCount !== opcode.defs) return false;
  for (let operand = instruction.firstRegister; operand; operand = operand.nextRegister) {
    const shape = opcode.operands[operand.position] as OperandShape;
    const expected = target.classOf(shape);
    if (
      expected &&
      !operand.value.isGeneric &&
      operand.bits !== expected.bits &&
      !isScalarInHalfSource(operand, expected)
    )
      return false;
    if (operand.position >= opcode.defs && operand.flags & DEF) return false;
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

export const literalsOf = ({ opcode: { operands: shapes }, operands }: Instruction, target: Target): Immediate[] =>
  operands
    .filter(
      (each, at) =>
        each.kind === 'immediate' && at < shapes.length && isLiteral(each, shapes[at] as OperandShape, target),
    )
    .map((each) => (each as ImmediateOperand).value);

const implicitBusReads = perOpcode(({ reads }) => reads.filter((name) => name === 'vcc' || name === 'm0').length);

export const isScalarRegister = (operand: Operand): boolean =>
  operand.kind === 'virtual' ? operand.value.bank === 'sgpr' : operand.kind === 'physical' && operand.isScalar;

function isSameRegister(a: Operand, b: Operand): boolean {
  if (a.kind === 'virtual')
    return b.kind === 'virtual' && a.value === b.value && a.subregister?.name === b.subregister?.name;
  return a.kind === 'physical' && b.kind === 'physical' && a.name === b.name;
}

/** Sources can use one literal only if they read the same bits in the same way. */
function isSameLiteral(opcode: Opcode, operands: readonly Operand[], first: number, second: number): boolean {
  const [a, b] = [operands[first], operands[second]];
  const [one, other] = [opcode.operands[first] as OperandShape, opcode.operands[second] as OperandShape];
  if (one.immediates === 'constant' || other.immediates === 'constant') return false;
  if (a?.kind === 'symbol') return b?.kind === 'symbol' && a.text === b.text;
  if (a?.kind !== 'immediate' || b?.kind !== 'immediate') return false;
  return one.type === other.type && signedImmediate(a.value, 64) === signedImmediate(b.value, 64);
}

/** Whether the sources of an ALU instruction keep to one literal and to the constant bus. */
export function withinSourceLimits(opcode: Opcode, operands: readonly Operand[], target: Target): boolean {
  let scalars = 0;
  let literal = -1;
  for (let index = opcode.defs; index < opcode.operands.length; index++) {
    const operand = operands[index] as Operand;
    if (isScalarRegister(operand)) {
      let first = opcode.defs;
      while (!isSameRegister(operands[first] as Operand, operand)) first++;
      if (first === index) scalars++;
    } else if (isLiteral(operand, opcode.operands[index] as OperandShape, target)) {
      if (literal >= 0 && !isSameLiteral(opcode, operands, literal, index)) return false;
      literal = index;
    }
  }
  return (
    !opcode.is.valu || scalars + implicitBusReads(opcode) + Number(literal >= 0) <= target.constantBusLimit(opcode)
  );
}

/** Before gfx10, a literal fits a vector instruction only in its short form, or as the mk or ak of a multiply-add. */
export function mayTakeLiteral(opcode: Opcode, target: Target): boolean {
  if (target.has('vop3-literal') || !opcode.is.vop3) return true;
  if (purposeOf(opcode).traits.isMultiplyAdd)
    return target.encodes(opcodeNamed(opcode.name.startsWith('V_F') ? 'V_FMAAK_F32' : 'V_MADAK_F32'));
  return opcode.indexOf('src2') < 0 && opcode.indexOf('sdst') < 0;
}

/**
 * Up to gfx9 most 16-bit opcodes clear the upper half of their register, and llc drops zero extensions on the
 * strength of it. Those with op_sel, such as gfx9's min3, keep it instead.
 */
export function clearsUpperHalf(opcode: Opcode, { generation }: Target): boolean {
  if (opcode.is.salu || generation === 8) return true;
  return generation === 9 && opcode.indexOf('op_sel') < 0 && !/^V_(MA[CD]|FMA)/.test(opcode.name);
}
