/** Erases the instructions whose results never reach an effect, dead PHI cycles among them. */

import { isPure } from '../../core/analysis/effects.js';
import { DEF } from '../../core/ir/flags.js';
import type { Instruction } from '../../core/ir/graph.js';
import { SCC } from '../../core/ir/physical.js';
import type { Rewrite } from '../match/rule.js';
import type { Editor } from '../rewrite/editor.js';
import type { Step } from '../rewrite/step.js';

const DEAD_INSTRUCTION: Rewrite = {
  name: 'dead-instruction',
  why: 'Nothing uses its results, and it has no other effect.',
};

function findDead({ fn, analysis }: Editor): Instruction[] {
  const sccSources = new Map<Instruction, Instruction>();
  const pending: Instruction[] = [];
  const doubtful: Instruction[] = [];
  const isDoubtful = new Uint8Array(fn.instructionCount);
  for (const block of fn.blocks) {
    let writer: Instruction | undefined;
    for (let each = block.first; each; each = each.next) {
      if (each.opcode.isInert) continue;
      if (each.reads & SCC && writer) sccSources.set(each, writer);
      if (each.writes & SCC) writer = each;
      const mayBeReadElsewhere = each.writes & SCC && analysis.sccCrossesBlocks;
      const isRoot =
        mayBeReadElsewhere || !isPure(each, analysis) || each.result(0)?.isPinned || each.result(1)?.isPinned;
      isDoubtful[each.id] = isRoot ? 0 : 1;
      (isRoot ? pending : doubtful).push(each);
    }
  }
  const keep = (instruction: Instruction | undefined): void => {
    if (!instruction || !isDoubtful[instruction.id]) return;
    isDoubtful[instruction.id] = 0;
    pending.push(instruction);
  };
  for (let instruction = pending.pop(); instruction; instruction = pending.pop()) {
    if (instruction.reads & SCC) keep(sccSources.get(instruction));
    for (let each = instruction.firstRegister; each; each = each.nextRegister)
      if (!(each.flags & DEF)) keep(each.value.definition);
  }
  return doubtful.filter(({ id }) => isDoubtful[id]);
}

export const eliminateDeadCode: Step = {
  rewrites: [DEAD_INSTRUCTION],
  copesWith: ['generic code', 'hidden EXEC changes'],
  run(editor) {
    const dead = findDead(editor);
    for (const instruction of dead.reverse()) {
      if (!instruction.block) continue;
      editor.attempt(DEAD_INSTRUCTION, instruction, 'always', () => {
        // Its users are dead too. They go with it, so that the function is whole after every rewrite.
        const doomed = new Set([instruction]);
        for (const each of doomed)
          for (let position = 0; position < each.defCount; position++)
            for (const { instruction: user } of each.result(position)?.uses() ?? []) doomed.add(user);
        for (const each of doomed) editor.erase(each);
        return true;
      });
    }
  },
};
