/**
 * Compares two versions of allocated code by their flow of data, block by block. It knows nothing of how the second was
 * made: each instruction must read what it read before, whichever register now holds that.
 */

import type { PhysicalOperand } from '../../core/ir/fixed-operands.js';
import { DEF, IMPLICIT } from '../../core/ir/flags.js';
import type { MachineFunction } from '../../core/ir/function.js';
import type { Block, Instruction, Operand } from '../../core/ir/graph.js';
import { isHalfRegister, unitsOf, VGPR_UNITS } from '../../core/ir/physical.js';
import { decode, roleOf } from '../../core/isa/decode.js';
import { dualFormOf } from '../../core/isa/dual.js';
import type { Comparison } from './compare.js';

interface Flow {
  /** By an instruction's origin, what each of its operands stands for. */
  readonly steps: Map<number, { readonly instruction: Instruction; readonly inputs: string[] }>;
  /** The origins of those whose order matters in itself. */
  readonly ordered: number[];
  /** By unit, the instruction and operand that wrote it last. */
  readonly writers: Map<number, string>;
}

function flowOf(block: Block): Flow {
  const flow: Flow = { steps: new Map(), ordered: [], writers: new Map() };
  const isOverwritten = (operand: PhysicalOperand): boolean =>
    Boolean(operand.flags & DEF) && !(operand.flags & IMPLICIT && !operand.isScalar) && !isHalfRegister(operand.name);
  const inputOf = (operand: Operand, _: number, all: readonly Operand[]): string => {
    if (operand.kind !== 'physical') return operand.kind === 'symbol' ? operand.text : String(operand.value);
    // An implicit write of a tuple hands on only the words that the instruction does not write itself.
    const lost = all.flatMap((each) =>
      operand.flags & DEF && each.kind === 'physical' && isOverwritten(each) ? unitsOf(each.name) : [],
    );
    const read = unitsOf(operand.name).filter((unit) => !lost.includes(unit));
    return `${read.map((unit) => flow.writers.get(unit) ?? `entry ${unit}`)}`;
  };
  for (const instruction of block.instructions()) {
    const { opcode, operands, origin } = instruction;
    if (roleOf(instruction) === 'bundle' || decode(instruction).traits.guidesScheduler) continue;
    flow.steps.set(origin, { instruction, inputs: operands.map(inputOf) });
    if (opcode.is.effects || (opcode.unit !== 'valu' && opcode.unit !== 'salu')) flow.ordered.push(origin);
    for (const [position, operand] of operands.entries())
      if (operand.kind === 'physical' && operand.flags & DEF)
        for (const [part, unit] of unitsOf(operand.name).entries())
          flow.writers.set(unit, `${origin}.${position}.${part}`);
  }
  return flow;
}

function differenceIn(before: Block, after: Block, isLiveOut: (unit: number) => boolean): string | undefined {
  const [old, now] = [flowOf(before), flowOf(after)];
  if (old.steps.size !== now.steps.size || `${old.ordered}` !== `${now.ordered}`)
    return 'instructions are missing, or effects are in another order';
  for (const [origin, { instruction, inputs }] of old.steps) {
    const { opcode } = instruction;
    const other = now.steps.get(origin);
    const [result, first, second, ...rest] = inputs;
    const isSame = other?.instruction.opcode === opcode && `${other.inputs}` === `${inputs}`;
    const isSwapped =
      other &&
      other.instruction.opcode === dualFormOf(opcode)?.swapped &&
      `${other.inputs}` === `${[result, second, first, ...rest]}`;
    if (!isSame && !isSwapped) return `${opcode.name} reads other values`;
  }
  const units = [...old.writers.keys(), ...now.writers.keys()];
  const lost = units.some((unit) => isLiveOut(unit) && old.writers.get(unit) !== now.writers.get(unit));
  return lost ? 'a register that is live at the end holds another value' : undefined;
}

export function compareAllocated(before: MachineFunction, after: MachineFunction): Comparison {
  const liveIns = new Map(before.blocks.map(({ number, liveIns }) => [number, liveIns.flatMap(unitsOf)]));
  const counts = { trials: 0, rewritten: 0, executed: 0 };
  for (const [index, block] of before.blocks.entries()) {
    const successors = block.listedSuccessors ?? [];
    const live = new Set(successors.flatMap(({ number }) => liveIns.get(number) ?? []));
    const returns = successors.length === 0 && !before.traits.allocation?.isEntry;
    const reason = differenceIn(
      block,
      after.blocks[index] as Block,
      (unit) => returns || unit >= VGPR_UNITS || live.has(unit),
    );
    if (reason) return { verdict: 'different', reason: `in bb.${block.number}, ${reason}`, ...counts };
  }
  return { verdict: 'equal', ...counts };
}
