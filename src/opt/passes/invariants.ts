/** Moves what earlier passes have made in a loop, and is the same in every round, before the loop. */
import type { Analysis } from '../../core/analysis/analysis.js';
import { dominates } from '../../core/analysis/control-flow.js';
import { isPure } from '../../core/analysis/effects.js';
import { covers } from '../../core/analysis/exec.js';
import { blockFrequencies } from '../../core/analysis/frequency.js';
import { DEF } from '../../core/ir/flags.js';
import type { Block, Instruction, Loop, Value } from '../../core/ir/graph.js';
import { isExplicitExec } from '../../core/ir/operand.js';
import { EXEC, MODE } from '../../core/ir/physical.js';
import { decode } from '../../core/isa/decode.js';
import type { Rewrite } from '../match/rule.js';
import type { Step } from '../rewrite/step.js';

const LOOP_INVARIANT: Rewrite = {
  name: 'loop-invariant',
  why: 'What is the same in every round of a loop is computed once before it.',
};

/** llc has moved what it wanted to, so only new instructions count. A lane mask would change in the lanes that have left. */
function isInvariant(instruction: Instruction, preheader: Block, analysis: Analysis): boolean {
  const { opcode, reads, writes } = instruction;
  const { form, moved } = decode(instruction);
  const isData = opcode.is.salu || instruction.result()?.bank === 'vgpr';
  if (
    instruction.defCount !== 1 ||
    !isData ||
    writes ||
    reads & ~(EXEC | MODE) ||
    (reads & MODE && analysis.hasUnknownMode)
  )
    return false;
  if (
    !(form || moved) ||
    opcode.is.convergent ||
    !isPure(instruction, analysis) ||
    instruction.operands.some(isExplicitExec)
  )
    return false;
  for (let each = instruction.firstRegister; each; each = each.nextRegister) {
    const maker = each.value.definition;
    if (!(each.flags & DEF) && !(maker?.block && dominates(maker.block, preheader) && !maker.opcode.isTerminator))
      return false;
  }
  return true;
}

export const hoistInvariants: Step = {
  rewrites: [LOOP_INVARIANT],
  run(editor) {
    const { analysis } = editor;
    const candidates = analysis.filter(
      ({ id, block }) => id >= analysis.firstNewId && block?.loop?.preheader !== undefined,
    );
    const frequencies = candidates.length > 0 ? blockFrequencies(analysis.order) : [];
    for (const instruction of candidates) {
      const block = instruction.block as Block;
      const loop = block.loop as Loop;
      const preheader = loop.preheader as Block;
      const anchor = preheader.firstTerminator ?? preheader.last;
      const region = analysis.regions.of(anchor);
      if (!anchor || anchor.writes & EXEC || !covers(region, analysis.regions.of(instruction))) continue;
      if (
        (frequencies[block.order] as number) <= (frequencies[preheader.order] as number) ||
        !isInvariant(instruction, preheader, analysis)
      )
        continue;
      editor.attempt(LOOP_INVARIANT, instruction, 'no-dearer', () => {
        if (!analysis.pressure.reserveThrough(instruction.result() as Value, loop)) return false;
        editor.move(instruction, preheader, preheader.firstTerminator, region);
        return true;
      });
    }
  },
};
