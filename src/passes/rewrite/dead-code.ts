import type { Analysis } from '../../analysis/analysis.js';
import { isSccLive } from '../../analysis/scc.js';
import type { Instruction } from '../../ir/instruction.js';
import { DEAD, DEF, type Operand } from '../../ir/operand.js';
import { SCC, VCC } from '../../ir/physical.js';
import { isPlainAccess } from '../../meaning/memory.js';
import { perOpcode } from '../../target/opcodes.js';

/** Pseudos whose mere presence tells llc something. */
const MARKERS =
  /^(KILL|WQM|SOFT_WQM|STRICT_\w+|WWM\w*|BUNDLE|PATCH\w+|STACKMAP|STATEPOINT|FAULTING_OP|LOCAL_ESCAPE|SI_SPILL\w+|G_DYN_STACKALLOC)$/;

const hasNoEffects = perOpcode(
  ({ name, unit, is, isGeneric }) =>
    !is.terminator &&
    !is.stores &&
    !is.effects &&
    !is.call &&
    !((unit === 'pseudo' || isGeneric) && MARKERS.test(name)),
);

const writesRegister = (operand: Operand): boolean =>
  operand.kind === 'physical' && (operand.flags & DEF) !== 0 && !(operand.bit === VCC && operand.flags & DEAD);

/** Whether the instruction does nothing but give its results and, perhaps, write SCC. */
export function isPure(instruction: Instruction): boolean {
  const { opcode } = instruction;
  if (instruction.isOpaque || !hasNoEffects(opcode)) return false;
  if (opcode.is.loads && !isPlainAccess(instruction)) return false;
  if (instruction.writes & ~SCC && instruction.operands.some(writesRegister)) return false;
  return instruction.defCount > 0 || instruction.writes !== 0;
}

export const writesLiveScc = (instruction: Instruction, analysis: Analysis): boolean =>
  (instruction.writes & SCC) !== 0 && isSccLive(instruction.next, analysis);

export function isDead(instruction: Instruction, analysis: Analysis): boolean {
  for (let position = 0; position < instruction.defCount; position++) {
    const result = instruction.result(position);
    if (result && (result.useCount > 0 || result.isPinned)) return false;
  }
  return isPure(instruction) && !writesLiveScc(instruction, analysis);
}
