/** Erases the instructions whose results never reach an effect, dead PHI cycles among them. */

import { isPure } from '../analysis/effects.js';
import type { Instruction } from '../ir/instruction.js';
import { DEF } from '../ir/operand.js';
import { SCC } from '../ir/physical.js';
import type { Editor } from '../rewrite/editor.js';
import { PROCEDURES } from '../rules/procedures.js';

function findDead({ fn, analysis }: Editor): Instruction[] {
  const sccSources = new Map<Instruction, Instruction>();
  const pending: Instruction[] = [];
  const doubtful: Instruction[] = [];
  const [DOUBTFUL, LIVE] = [-1, 0];
  for (const block of fn.blocks) {
    let writer: Instruction | undefined;
    for (let each = block.first; each; each = each.next) {
      if (each.opcode.isRemark) continue;
      if (each.reads & SCC && writer) sccSources.set(each, writer);
      if (each.writes & SCC) writer = each;
      const mayBeReadElsewhere = each.writes & SCC && analysis.sccCrossesBlocks;
      const isRoot =
        mayBeReadElsewhere || !isPure(each, analysis) || each.result(0)?.isPinned || each.result(1)?.isPinned;
      each.position = isRoot ? LIVE : DOUBTFUL;
      (isRoot ? pending : doubtful).push(each);
    }
  }
  const keep = (instruction: Instruction | undefined): void => {
    if (instruction?.position !== DOUBTFUL) return;
    instruction.position = LIVE;
    pending.push(instruction);
  };
  for (let instruction = pending.pop(); instruction; instruction = pending.pop()) {
    if (instruction.reads & SCC) keep(sccSources.get(instruction));
    for (let each = instruction.firstRegister; each; each = each.nextRegister)
      if (!(each.flags & DEF)) keep(each.value.definition);
  }
  return doubtful.filter(({ position }) => position === DOUBTFUL);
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
