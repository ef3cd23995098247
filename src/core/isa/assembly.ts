/** What the text of an inline assembly statement shows. In general it may do anything. */
import { DEF } from '../ir/flags.js';
import type { Instruction } from '../ir/graph.js';
import { findOpcode, type Opcode, opcodeNamed } from '../target/opcodes.js';
import type { Target } from '../target/target.js';
import { roleOf } from './decode.js';
import { hazardsOn } from './errata.js';
import { machineForm } from './machine.js';

/** One mnemonic, then only placeholders and numbers: no second statement, named register or lane control. */
const ONE_INSTRUCTION = /^&"\s*(v_\w+?)(?:_e32|_e64)?\s+\$\d+(?:,\s*(?:\$\d+|-?\d[\w.]*))*(?:\s|\\0[9A])*"$/;
/** In the word after the text, the bits that a "memory" clobber or operand sets. */
const TOUCHES_MEMORY = 8 | 16;

/** The opcode of a statement that is one vector ALU instruction from registers to VGPRs. */
export function plainOpcodeOf(statement: Instruction): Opcode | undefined {
  const [text, word] = statement.operands;
  const mnemonic = roleOf(statement) === 'assembly' && text?.kind === 'symbol' && ONE_INSTRUCTION.exec(text.text)?.[1];
  if (!mnemonic || word?.kind !== 'immediate' || Number(word.value) & TOUCHES_MEMORY) return undefined;
  const stem = mnemonic.toUpperCase().replace('_NC_U32', '_U32');
  const opcode = findOpcode(`${stem}_e64`) ?? findOpcode(stem);
  const staysInVgprs = statement.operands.every(
    (each) => each.kind !== 'physical' && !(each.kind === 'virtual' && each.flags & DEF && each.value.bank !== 'vgpr'),
  );
  return opcode && staysInVgprs && opcode.defs === 1 && opcode.writes.length === 0 && machineForm(opcode)
    ? opcode
    : undefined;
}

/** Whether a vector instruction that reads the statement's result may need a wait, which llc would not know to add. */
export function mayHideVectorHazard(statement: Instruction, target: Target): boolean {
  if (roleOf(statement) !== 'assembly') return false;
  const [writer, reader] = [plainOpcodeOf(statement), opcodeNamed('V_MOV_B32_e32')];
  return (
    !writer ||
    writer.is.trans ||
    hazardsOn(target).some(
      ({ through, isWriter, isReader }) => through === 'vgpr' && isWriter(writer) && isReader(reader, writer),
    )
  );
}
