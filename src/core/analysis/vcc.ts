/** VCC, where llc has chosen a short encoding that needs it. As for SCC, a scan that gives up has the safe answer. */

import { DEF } from '../ir/flags.js';
import type { Instruction, Operand } from '../ir/graph.js';
import { VCC } from '../ir/physical.js';
import type { Target } from '../target/target.js';

const LONGEST_SCAN = 300;

/** In wave32 an implicit operand is spelled `$vcc` too. */
export const isWholeVcc = (operand: Operand | undefined, target: Target): boolean =>
  operand?.kind === 'physical' && (operand.name === 'vcc' || (operand.name === 'vcc_lo' && target.waveSize === 32));

export const setsVcc = ({ operands, writes }: Instruction, target: Target): boolean =>
  (writes & VCC) !== 0 &&
  operands.some((operand) => operand.kind === 'physical' && operand.flags & DEF && isWholeVcc(operand, target));

/** The last writer of any part of VCC before an instruction, within its block. */
export function vccWriter(reader: Instruction): Instruction | undefined {
  let steps = 0;
  for (let each = reader.previous; each && steps < LONGEST_SCAN; each = each.previous) {
    if (each.writes & VCC) return each;
    if (!each.opcode.isInert) steps++;
  }
  return undefined;
}

/** Whether anything reads the VCC that an instruction leaves. */
export function isVccLiveAfter(
  writer: Instruction,
  { target, vccCrossesBlocks }: { target: Target; vccCrossesBlocks: boolean },
): boolean {
  let steps = 0;
  for (let each = writer.next; each; each = each.next) {
    if (each.opcode.isInert) continue;
    if (each.reads & VCC || ++steps > LONGEST_SCAN) return true;
    if (setsVcc(each, target)) return false;
  }
  return vccCrossesBlocks;
}
