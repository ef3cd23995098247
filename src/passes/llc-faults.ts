/** Keeps the optimized code clear of shapes that llc's later passes get wrong; docs/llc.md describes them. */

import { partOf, resolveOperand } from '../analysis/resolve.js';
import type { Instruction } from '../ir/instruction.js';
import { use } from '../ir/operand.js';
import type { Editor } from '../rewrite/editor.js';
import { applyChanges } from '../rewrite/operands.js';
import { Cursor } from '../select/cursor.js';
import { joinWords } from '../select/registers.js';
import { opcodeNamed } from '../target/opcodes.js';

const makerOf = (instruction: Instruction, role: string): Instruction | undefined =>
  instruction.register(instruction.opcode.indexOf(role))?.value.definition;

/**
 * Before gfx10, when the addend of a 64-bit fma comes from a move, llc's peephole pass takes a factor from
 * S_MOV_B64_IMM_PSEUDO for an inline constant. It does not see through the two moves that the addend's one becomes.
 */
function splitMovedAddend(fma: Instruction, editor: Editor): void {
  const position = fma.opcode.indexOf('src2');
  const addend = fma.register(position);
  const leaf = addend?.value.useCount === 1 ? resolveOperand(addend, 64, fma) : undefined;
  const hasMovedFactor = ['src0', 'src1'].some((role) => makerOf(fma, role)?.opcode.name === 'S_MOV_B64_IMM_PSEUDO');
  if (leaf?.kind !== 'constant' || !hasMovedFactor || makerOf(fma, 'src2')?.opcode.name === 'REG_SEQUENCE') return;
  const halves = [0, 32].map((offset) => partOf(leaf, offset, 32, fma));
  const pair = joinWords(halves, 'vgpr', Cursor.before(fma, editor));
  if (pair) applyChanges(fma, [{ position, operand: use(pair.value) }], editor);
}

export function avoidLlcFaults(editor: Editor): void {
  const { fn } = editor;
  if (!fn.isChanged || fn.target.generation >= 10) return;
  const [fma, fmac] = [opcodeNamed('V_FMA_F64_e64'), opcodeNamed('V_FMAC_F64_e64')];
  for (const instruction of editor.analysis.filter(({ opcode }) => opcode === fma || opcode === fmac))
    if (!instruction.isOpaque) splitMovedAddend(instruction, editor);
  editor.eraseDeadCode();
  editor.keep();
}
