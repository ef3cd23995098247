/** The VGPRs that are live at a point of allocated code, from the end of a block to its start. It errs towards live. */

import { DEF } from '../../../core/ir/flags.js';
import type { Allocation } from '../../../core/ir/function.js';
import type { Block, Instruction } from '../../../core/ir/graph.js';
import { EXEC, unitsOf, VGPR_UNITS } from '../../../core/ir/physical.js';
import { roleOf } from '../../../core/isa/decode.js';
import { isMovable, writesWhole } from './region.js';

/** One more than the highest VGPR that it names. */
export function vgprsUsedBy({ operands }: Instruction): number {
  let used = 0;
  for (const each of operands)
    if (each.kind === 'physical' && !each.isScalar)
      for (const unit of unitsOf(each.name)) if (unit < VGPR_UNITS && unit >= used) used = unit + 1;
  return used;
}

const endsFunction = (block: Block): boolean =>
  block.terminators().length > 0 &&
  block
    .terminators()
    .every(({ opcode, operands }) => opcode.is.barrier && operands.every(({ kind }) => kind !== 'symbol'));

export class LiveVgprs {
  private readonly live = new Set<number>();
  /** Those that have been written since EXEC last changed, and were live behind that. */
  private readonly overwritten: number[] = [];
  private areAllLive: boolean;

  static isUnknownTo(instruction: Instruction): boolean {
    const { opcode } = instruction;
    return !opcode.isKnown || opcode.is.call || roleOf(instruction) === 'assembly';
  }

  constructor(block: Block, blocks: ReadonlyMap<number, Block>, { isEntry }: Allocation) {
    const successors = block.listedSuccessors ?? [];
    const isExit = block.listedSuccessors ? successors.length === 0 : endsFunction(block);
    this.areAllLive = isExit ? !isEntry : !block.listedSuccessors;
    for (const { number } of successors)
      for (const name of blocks.get(number)?.liveIns ?? []) for (const unit of unitsOf(name)) this.live.add(unit);
  }

  has(unit: number): boolean {
    return this.areAllLive || this.live.has(unit);
  }

  stepBack(instruction: Instruction): void {
    if (roleOf(instruction) === 'bundle') return;
    this.areAllLive ||= LiveVgprs.isUnknownTo(instruction);
    // Under another EXEC, a write may leave lanes as they were.
    if (instruction.writes & EXEC) for (const unit of this.overwritten.splice(0)) this.live.add(unit);
    const read: number[] = [];
    for (const operand of instruction.operands) {
      if (operand.kind !== 'physical' || operand.isScalar) continue;
      const ends = operand.flags & DEF && writesWhole(operand) && isMovable(instruction);
      if (!ends) read.push(...unitsOf(operand.name));
      else for (const unit of unitsOf(operand.name)) if (this.live.delete(unit)) this.overwritten.push(unit);
    }
    for (const unit of read) this.live.add(unit);
  }
}
