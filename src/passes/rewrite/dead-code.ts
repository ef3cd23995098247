import type { Analysis } from '../../analysis/analysis.js';
import { isSccLive } from '../../analysis/scc.js';
import { type Instruction, SCC } from '../../ir/instruction.js';
import { DEAD, DEF } from '../../ir/operand.js';
import { isPlainAccess } from '../../meaning/memory.js';

/** Pseudos whose mere presence tells llc something. */
const MARKERS =
  /^(KILL|WQM|SOFT_WQM|STRICT_\w+|WWM\w*|BUNDLE|PATCH\w+|STACKMAP|STATEPOINT|FAULTING_OP|LOCAL_ESCAPE|SI_SPILL\w+|G_DYN_STACKALLOC)$/;

/** Whether the instruction does nothing but give its results and, perhaps, write SCC. */
export function isPure(instruction: Instruction): boolean {
  const { opcode } = instruction;
  if (
    instruction.isOpaque ||
    opcode.isTerminator ||
    opcode.has('stores') ||
    opcode.has('effects') ||
    opcode.has('call')
  )
    return false;
  if (opcode.has('loads') && !isPlainAccess(instruction)) return false;
  if ((opcode.unit === 'pseudo' || opcode.isGeneric) && MARKERS.test(opcode.name)) return false;
  if (instruction.writes & ~SCC) {
    const isDeadVcc = (name: string, flags: number): boolean => name.startsWith('vcc') && (flags & DEAD) !== 0;
    if (
      instruction.operands.some(
        (each) => each.kind === 'physical' && each.flags & DEF && !isDeadVcc(each.name, each.flags),
      )
    )
      return false;
  }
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
