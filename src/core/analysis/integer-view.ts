/** Views of integer instructions that rules do not see: those that saturate, exchange halves or have a truth table. */
import type { Instruction } from '../ir/graph.js';
import { decode } from '../isa/decode.js';
import { bindSlots } from '../isa/form.js';
import * as i from '../semantics/integer.js';
import type { Expression } from '../semantics/operation.js';
import type { Viewer } from './view.js';

/** The upper half of other inline constants differs between generations. */
const LARGEST_PLAIN_CONSTANT = 64;

export function integerViewOf(instruction: Instruction, viewer: Viewer): Expression | undefined {
  const { opcode } = instruction;
  const decoded = decode(instruction);
  const { form, modifiers } = decoded;
  if (!form || !modifiers || form.hasFloatResult || modifiers.lanes || modifiers.destination) return undefined;
  const meaning = modifiers.clamp ? form.saturated : form.results[0];
  const isWanted = meaning?.bits === 16 || opcode.is.packed || decoded.traits.hasTruthTable;
  if (!meaning || !isWanted || opcode.is.sdwa || viewer.survey.target.generation < 9) return undefined;
  const sources = viewer.sourcesOf(instruction)?.map((source, index) => {
    const position = form.slots[index]?.source as number;
    const [{ halves }, operand] = [decoded.sourceAt(position), instruction.operandAt(position)];
    if (
      opcode.is.packed &&
      operand?.kind === 'immediate' &&
      (operand.value < 0 || operand.value > LARGEST_PLAIN_CONSTANT)
    )
      return undefined;
    if (!halves) return source;
    return source.bits === 32
      ? i.or(i.ubfe(source, halves[0], 16), i.shl(i.ubfe(source, halves[1], 16), 16))
      : undefined;
  });
  return sources?.every((source) => source !== undefined)
    ? viewer.instantiate(meaning, bindSlots(form.slots, sources))
    : undefined;
}
