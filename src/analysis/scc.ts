/** The scalar condition code. It is followed by bounded scans, whose answer when they give up is the safe one. */
import { type Instruction, SCC } from '../ir/instruction.js';
import { Value } from '../ir/operand.js';
import type { Analysis } from './analysis.js';

const LONGEST_SCAN = 300;

/** Whether `from` or a later instruction reads the SCC that stands before `from`. Undefined is a block's end. */
export function isSccLive(from: Instruction | undefined, analysis: Analysis): boolean {
  let steps = 0;
  for (let each = from; each; each = each.next) {
    if (each.opcode.isRemark) continue;
    if (each.reads & SCC || ++steps > LONGEST_SCAN) return true;
    if (each.writes & SCC) return false;
  }
  return analysis.sccCrossesBlocks;
}

/** The last writer of SCC at or before `from`, within its block. */
export function sccWriter(from: Instruction | undefined): Instruction | undefined {
  let steps = 0;
  for (let each = from; each && steps < LONGEST_SCAN; each = each.previous) {
    if (each.writes & SCC) return each;
    if (!each.opcode.isRemark) steps++;
  }
  return undefined;
}

/** The SCC that an instruction writes, as a value that views can name. */
export function conditionOf(writer: Instruction): Value {
  if (!writer.condition) {
    writer.condition = new Value('scc');
    writer.condition.bank = 'scc';
    writer.condition.bits = 1;
    writer.condition.definition = writer;
  }
  return writer.condition;
}
