/** The two lanes of the packed f32 instructions. */

import { UNDEF } from '../ir/flags.js';
import type { Instruction } from '../ir/graph.js';
import { decode } from '../isa/decode.js';
import { fadd, fma, fmul, fneg } from '../semantics/float.js';
import { packed } from '../semantics/integer.js';
import { constant, type Expression, type Family } from '../semantics/operation.js';
import { type Leaf, resolve } from './resolve.js';
import type { Viewer } from './view.js';

const LANE_OPERATIONS = new Map([fadd, fmul, fma].map((family) => [packed(family, 32), family]));

/** What a packed f32 instruction does in each lane. */
export function laneOperationOf(instruction: Instruction): Family | undefined {
  const result = instruction.opcode.is.packed ? decode(instruction).form?.results[0] : undefined;
  return result?.kind === 'node' ? LANE_OPERATIONS.get(result.operation.family) : undefined;
}

/** The words that its low and high lanes read from the operand at a position. */
export function lanesOfSource(instruction: Instruction, position: number, viewer: Viewer): Leaf[] | undefined {
  const operand = instruction.operandAt(position);
  const halves = decode(instruction).sourceAt(position).halves ?? [0, 16];
  // What stands above an inline constant depends on the generation.
  if (operand?.kind === 'immediate')
    return halves.includes(16) ? undefined : halves.map(() => constant(operand.value, 32));
  if (operand?.kind !== 'virtual' || operand.flags & UNDEF) return undefined;
  return halves.map((half) => resolve(operand.value, operand.offset + (half && 32), 32, viewer));
}

/** What the instruction computes, for each word of its result. */
export function wordsOf(instruction: Instruction, viewer: Viewer): (Expression | undefined)[] {
  const [operation, decoded] = [laneOperationOf(instruction), decode(instruction)];
  if (!operation || !decoded.hasPlainResult) return [viewer.view(instruction, 0)];
  return [0, 1].map((lane) => {
    const sources = decoded.form?.slots.map(({ source }) => {
      const word = lanesOfSource(instruction, Number(source), viewer)?.[lane];
      const { negate, negateHigh } = decoded.sourceAt(Number(source));
      return word && (lane ? negateHigh : negate) ? fneg(word) : word;
    });
    return sources?.every((source) => source !== undefined) ? operation(...sources) : undefined;
  });
}
