/** What an instruction does besides giving its results, and so whether it may go. */
import { DEAD, DEF, flagBits } from '../ir/flags.js';
import type { Instruction } from '../ir/graph.js';
import { MODE, SCC, VCC } from '../ir/physical.js';
import { decode } from '../isa/decode.js';
import { isSccLive } from './scc.js';
import type { Survey } from './survey.js';
import { isVccLiveAfter } from './vcc.js';

const writesRegister = ({ operands }: Instruction, isVccDead: boolean): boolean =>
  operands.some(
    (each) => each.kind === 'physical' && each.flags & DEF && !(each.bit === VCC && (isVccDead || each.flags & DEAD)),
  );

const NO_EXCEPTION = flagBits('nofpexcept');

/** llc marks even strict operations `nofpexcept`, so in a function with those the flag says nothing. */
const mayRaise = ({ opcode, flags, reads }: Instruction, { fn }: Survey): boolean =>
  fn.traits.hasDynamicMode ? opcode.is.raises || (reads & MODE) !== 0 : opcode.is.raises && !(flags & NO_EXCEPTION);

/** Whether the instruction does nothing but give its results and, perhaps, write SCC. */
export const isPure = (instruction: Instruction, survey: Survey): boolean =>
  isReplaceable(instruction) && !mayRaise(instruction, survey);

/** Whether it is pure apart from its exceptions, so that other code for the same operation can take its place. */
export function isReplaceable(instruction: Instruction, isVccDead = false): boolean {
  const { opcode } = instruction;
  const { is } = opcode;
  if (instruction.isOpaque || is.terminator || is.stores || is.effects || is.call) return false;
  const decoded = decode(instruction);
  if (decoded.traits.mustStay || (is.loads && !decoded.memory.isPlain)) return false;
  if (instruction.writes & ~SCC && writesRegister(instruction, isVccDead)) return false;
  return instruction.defCount > 0 || instruction.writes !== 0;
}

export const writesLiveScc = (instruction: Instruction, survey: Survey): boolean =>
  (instruction.writes & SCC) !== 0 && isSccLive(instruction.next, survey);

/** `isAbsorbed` says that new code does the instruction's operation, and so raises what it raised. */
export function isDead(instruction: Instruction, survey: Survey, isAbsorbed: boolean): boolean {
  for (let position = 0; position < instruction.defCount; position++) {
    const result = instruction.result(position);
    if (result && (result.useCount > 0 || result.isPinned)) return false;
  }
  const isVccDead = (instruction.writes & VCC) !== 0 && !isVccLiveAfter(instruction, survey);
  return (
    isReplaceable(instruction, isVccDead) &&
    (isAbsorbed || !mayRaise(instruction, survey)) &&
    !writesLiveScc(instruction, survey)
  );
}
