/** Moves a computation out of a guarded block, to the end of a block that dominates it. */

import type { Analysis } from '../../core/analysis/analysis.js';
import { dominates } from '../../core/analysis/control-flow.js';
import { isPure } from '../../core/analysis/effects.js';
import { covers } from '../../core/analysis/exec.js';
import { DEF } from '../../core/ir/flags.js';
import type { Block, Instruction } from '../../core/ir/graph.js';
import { isExplicitExec } from '../../core/ir/operand.js';
import { EXEC } from '../../core/ir/physical.js';
import { decode } from '../../core/isa/decode.js';
import type { Editor } from './editor.js';

const MOST_INSTRUCTIONS = 12;

/** It computes from its operands alone, lane by lane, and may do so elsewhere. */
export function isMovable(instruction: Instruction, analysis: Analysis): boolean {
  const { form, moved, role } = decode(instruction);
  const isComputed = form !== undefined || moved > 0 || role === 'tuple' || role === 'undefined';
  const namesRegister = instruction.operands.some(isExplicitExec);
  return isComputed && !instruction.opcode.is.convergent && !namesRegister && isPure(instruction, analysis);
}

/** With what it reads. It then runs in more lanes, so no lane mask that it makes may have another reader. */
export function lift(root: Instruction, home: Block, editor: Editor): boolean {
  const { analysis } = editor;
  const anchor = home.firstTerminator;
  const region = analysis.regions.of(anchor);
  const moving: Instruction[] = [];
  let room = MOST_INSTRUCTIONS;
  const gather = (instruction: Instruction | undefined): boolean => {
    if (!instruction?.block) return false;
    if (moving.includes(instruction)) return true;
    const own = analysis.regions.of(instruction);
    const isScalar = !instruction.opcode.is.valu && instruction.result()?.bank === 'sgpr';
    if (dominates(instruction.block, home))
      return !instruction.opcode.isTerminator && (isScalar || covers(own, region));
    const isFree = !instruction.writes && !(instruction.reads & ~EXEC) && isMovable(instruction, analysis);
    if (room-- === 0 || !isFree || !covers(region, own) || instruction.block.loop !== home.loop) return false;
    for (let each = instruction.firstRegister; each; each = each.nextRegister)
      if (!(each.flags & DEF) && !gather(each.value.definition)) return false;
    return moving.push(instruction) > 0;
  };
  if (!anchor || !gather(root)) return false;
  const masks = moving.flatMap((each) => (each.opcode.is.valu ? [each.result(0), each.result(1)] : []));
  if (masks.some((mask) => mask?.bank === 'sgpr' && mask.users().some((user) => !moving.includes(user)))) return false;
  for (const each of moving) editor.move(each, home, anchor, region);
  return true;
}
