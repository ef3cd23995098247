/**
 * llc's DPP combine folds a DPP move into all of its users or into none, and cannot fold it into an implicit operand.
 * So an implicit use of the move's result shields it from that pass, and leaves no code.
 */

import { IMPLICIT } from '../ir/flags.js';
import { type Instruction, type Value, VirtualOperand } from '../ir/graph.js';
import type { Target } from '../target/target.js';
import { fitsShape } from './legality.js';

export function shielding(moved: Value, user: Instruction): Instruction {
  const shielded = user.withOperands([...user.copyOperands(), new VirtualOperand(moved, undefined, IMPLICIT)]);
  shielded.isOpaque = true;
  return shielded;
}

/** What the instruction computes. */
export function unshielded(instruction: Instruction, target: Target): Instruction {
  if (!instruction.isOpaque || instruction.opcode.unit !== 'valu') return instruction;
  const operands = instruction.copyOperands().filter((each) => each.kind !== 'virtual' || each.flags !== IMPLICIT);
  const plain = instruction.withOperands(operands);
  plain.isOpaque = !fitsShape(plain, target);
  return plain.isOpaque ? instruction : plain;
}
