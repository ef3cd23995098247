import { flagBits, type Instruction } from '../ir/instruction.js';
import { DEAD, DEF, type Operand } from '../ir/operand.js';
import { MODE, SCC, VCC } from '../ir/physical.js';
import { memoryFactsOf } from '../isa/memory-operands.js';
import { perOpcode } from '../target/opcodes.js';
import type { Analysis } from './analysis.js';
import { isSccLive } from './scc.js';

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

const NO_EXCEPTION = flagBits('nofpexcept');

/** llc marks even strict operations `nofpexcept`, so in a function with those the flag says nothing. */
const mayRaise = ({ opcode, flags, reads }: Instruction, { fn }: Analysis): boolean =>
  fn.traits.hasDynamicMode ? opcode.is.raises || (reads & MODE) !== 0 : opcode.is.raises && !(flags & NO_EXCEPTION);

/** Whether the instruction does nothing but give its results and, perhaps, write SCC. */
export const isPure = (instruction: Instruction, analysis: Analysis): boolean =>
  isReplaceable(instruction) && !mayRaise(instruction, analysis);

/** Whether it is pure apart from its exceptions, so that other code for the same operation can take its place. */
export function isReplaceable(instruction: Instruction): boolean {
  const { opcode } = instruction;
  if (instruction.isOpaque || !hasNoEffects(opcode)) return false;
  if (opcode.is.loads && !memoryFactsOf(instruction).isPlain) return false;
  if (instruction.writes & ~SCC && instruction.operands.some(writesRegister)) return false;
  return instruction.defCount > 0 || instruction.writes !== 0;
}

export const writesLiveScc = (instruction: Instruction, analysis: Analysis): boolean =>
  (instruction.writes & SCC) !== 0 && isSccLive(instruction.next, analysis);

/** `isAbsorbed` says that new code does the instruction's operation, and so raises what it raised. */
export function isDead(instruction: Instruction, analysis: Analysis, isAbsorbed: boolean): boolean {
  for (let position = 0; position < instruction.defCount; position++) {
    const result = instruction.result(position);
    if (result && (result.useCount > 0 || result.isPinned)) return false;
  }
  return (isAbsorbed ? isReplaceable : isPure)(instruction, analysis) && !writesLiveScc(instruction, analysis);
}
