/** Erases the instructions whose results never reach an effect, dead PHI cycles among them. */
import { type Instruction, SCC } from '../ir/instruction.js';
import { DEF } from '../ir/operand.js';
import { PROCEDURES } from '../rules/procedures.js';
import { isPure } from './rewrite/dead-code.js';
import type { Editor } from './rewrite/editor.js';

function findLive({ fn, analysis }: Editor): Set<Instruction> {
  const live = new Set<Instruction>();
  const sccSources = new Map<Instruction, Instruction>();
  for (const block of fn.blocks) {
    let writer: Instruction | undefined;
    for (const instruction of block.instructions()) {
      if (writer && instruction.reads & SCC) sccSources.set(instruction, writer);
      if (instruction.writes & SCC) writer = instruction;
      if (!isPure(instruction) || instruction.result(0)?.isPinned || instruction.result(1)?.isPinned)
        live.add(instruction);
    }
    if (writer && analysis.sccCrossesBlocks) live.add(writer);
  }
  // A set's iterator also visits what is added on the way.
  for (const instruction of live) {
    const writer = instruction.reads & SCC ? sccSources.get(instruction) : undefined;
    if (writer) live.add(writer);
    for (const operand of instruction.operands)
      if (operand.kind === 'virtual' && !(operand.flags & DEF) && operand.value.definition)
        live.add(operand.value.definition);
  }
  return live;
}

export function eliminateDeadCode(editor: Editor): void {
  const live = findLive(editor);
  const dead = editor.fn.instructions().filter((instruction) => !live.has(instruction));
  for (const instruction of dead.reverse()) {
    if (!instruction.block) continue;
    editor.attempt(PROCEDURES.deadInstruction, instruction, 'always', () => {
      // Its users are dead too. They go with it, so that the function is whole after every rewrite.
      const doomed = new Set([instruction]);
      for (const each of doomed)
        for (let position = 0; position < each.defCount; position++)
          for (const { instruction: user } of each.result(position)?.uses() ?? []) doomed.add(user);
      for (const each of doomed) editor.erase(each);
      return true;
    });
  }
}
