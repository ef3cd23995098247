/** Erases the instructions whose results never reach an effect, dead PHI cycles among them. */
import { type Instruction, SCC } from '../ir/instruction.js';
import { DEF } from '../ir/operand.js';
import { PROCEDURES } from '../rules/procedures.js';
import { isPure } from './rewrite/dead-code.js';
import type { Editor } from './rewrite/editor.js';

function findDead({ fn, analysis }: Editor): Instruction[] {
  const instructions = fn.instructions();
  const isLive = new Uint8Array(instructions.length);
  const sccSources: (Instruction | undefined)[] = [];
  const pending: Instruction[] = [];
  const keep = (instruction: Instruction | undefined): void => {
    if (!instruction || isLive[instruction.position]) return;
    isLive[instruction.position] = 1;
    pending.push(instruction);
  };
  let writer: Instruction | undefined;
  instructions.forEach((instruction, position) => {
    instruction.position = position;
    sccSources.push(instruction.reads & SCC && writer?.block === instruction.block ? writer : undefined);
    if (instruction.writes & SCC) writer = instruction;
    const mayBeReadElsewhere = instruction.writes & SCC && analysis.sccCrossesBlocks;
    if (
      mayBeReadElsewhere ||
      !isPure(instruction) ||
      instruction.result(0)?.isPinned ||
      instruction.result(1)?.isPinned
    )
      keep(instruction);
  });
  for (let instruction = pending.pop(); instruction; instruction = pending.pop()) {
    keep(sccSources[instruction.position]);
    for (const operand of instruction.operands)
      if (operand.kind === 'virtual' && !(operand.flags & DEF)) keep(operand.value.definition);
  }
  return instructions.filter(({ position }) => !isLive[position]);
}

export function eliminateDeadCode(editor: Editor): void {
  const dead = findDead(editor);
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
