/** The scalar condition code. It is followed by bounded scans, whose answer when they give up is the safe one. */
import { type Instruction, Value } from '../ir/graph.js';
import { SCC } from '../ir/physical.js';
import type { Survey } from './survey.js';

const LONGEST_SCAN = 300;

const FEW_READERS = 4;

/** Whether the reader gets its SCC from before `from`; undefined when its writer is too far away to tell. */
function readsAcross(reader: Instruction, from: Instruction): boolean | undefined {
  let steps = 0;
  for (let each: Instruction | undefined = reader; each !== from; ) {
    each = each.previous;
    if (!each || each.writes & SCC) return false;
    if (!each.opcode.isInert && ++steps > LONGEST_SCAN) return undefined;
  }
  return true;
}

/** A reader mostly follows its writer at once, so where there are few, asking each is quicker than a scan, and exact. */
function askReaders(from: Instruction): boolean | undefined {
  const readers = from.block?.sccReaders;
  if (!readers) return from.block ? false : undefined;
  if (readers.size > FEW_READERS) return undefined;
  for (const reader of readers) {
    const isAcross = readsAcross(reader, from);
    if (isAcross !== false) return isAcross;
  }
  return false;
}

/** Whether `from` or a later instruction reads the SCC that stands before `from`. Undefined is a block's end. */
export function isSccLive(from: Instruction | undefined, survey: Survey): boolean {
  const answer = from && !survey.sccCrossesBlocks ? askReaders(from) : undefined;
  if (answer !== undefined) return answer;
  let steps = 0;
  for (let each = from; each; each = each.next) {
    if (each.opcode.isInert) continue;
    if (each.reads & SCC || ++steps > LONGEST_SCAN) return true;
    if (each.writes & SCC) return false;
  }
  return survey.sccCrossesBlocks;
}

/** The last writer of SCC at or before `from`, within its block. */
export function sccWriter(from: Instruction | undefined): Instruction | undefined {
  let steps = 0;
  for (let each = from; each && steps < LONGEST_SCAN; each = each.previous) {
    if (each.writes & SCC) return each;
    if (!each.opcode.isInert) steps++;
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
