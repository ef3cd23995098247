/** Keeps llc from forming a pair that the hardware gets wrong, whoever put the two instructions side by side. */

import { immediate } from '../../../core/ir/fixed-operands.js';
import type { MachineFunction } from '../../../core/ir/function.js';
import { Instruction } from '../../../core/ir/graph.js';
import { dualFormOf, hasDualIssue } from '../../../core/isa/dual.js';
import { opcodeNamed } from '../../../core/target/opcodes.js';
import { isFaultyPair } from './issue.js';
import { groupsOf, type Node, regionOf } from './region.js';

/** llc pairs only neighbours, and a scheduling barrier between two leaves no code. */
export function separateFaultyPairs(fn: MachineFunction): void {
  if (!fn.traits.allocation || !hasDualIssue(fn.target)) return;
  for (const block of fn.blocks) {
    const groups = groupsOf(block);
    const isDual = (at: number): boolean => groups[at]?.some(({ opcode }) => dualFormOf(opcode)) === true;
    if (!groups.some((_, at) => isDual(at) && isDual(at + 1))) continue;
    const { nodes } = regionOf(groups, () => true, fn.target);
    for (let at = 1; at < nodes.length; at++) {
      const [first, second] = [nodes[at - 1] as Node, nodes[at] as Node];
      if (!isFaultyPair(first, second, fn.target)) continue;
      block.insert(new Instruction(opcodeNamed('SCHED_BARRIER'), [immediate(0)], 0), second.instruction);
      fn.isChanged = true;
    }
  }
}
