/** Which instructions the validator can read, and how. */
import type { Analysis } from '../../dist/core/analysis/analysis.js';
import { indexedPart } from '../../dist/core/analysis/resolve.js';
import { isWholeVcc, setsVcc, vccWriter } from '../../dist/core/analysis/vcc.js';
import type { Instruction, Operand, Value } from '../../dist/core/ir/graph.js';
import { EXEC } from '../../dist/core/ir/physical.js';
import { decode, movedOperand, roleOf } from '../../dist/core/isa/decode.js';
import type { Form } from '../../dist/core/isa/form.js';
import { type Shuffle, shuffleOf } from '../../dist/core/isa/shuffles.js';

/** A shuffle in which each lane fetches, and gets 0 from one that is off. */
export function fetchingShuffleOf({ opcode, isOpaque }: Instruction): Shuffle | undefined {
  const shuffle = isOpaque ? undefined : shuffleOf(opcode);
  return shuffle && !shuffle.sends && !shuffle.fromInactive ? shuffle : undefined;
}

/** The form that tells each lane's result from its sources. */
export function formOf(instruction: Instruction, analysis: Analysis): Form | undefined {
  const { form, modifiers, role } = decode(instruction);
  const isModal = form?.outputs.some((output) => output?.usesMode);
  const isUnknown = (isModal && analysis.hasUnknownMode) || (form?.ignoresSignalingNaN && analysis.fn.traits.mode.ieee);
  const keepsUnnamed = modifiers?.destination?.keepsRest && tiedPosition(instruction) < 0;
  const isWhole = !keepsUnnamed && role !== 'resize' && !instruction.opcode.isTerminator;
  const isVccKnown = form?.slots.every(({ source }) => source !== 'vcc' || maskInVcc(instruction, analysis));
  return isWhole && !isUnknown && isVccKnown ? form : undefined;
}

/** Where the register stands whose value the result starts with, or -1. */
export const tiedPosition = ({ opcode }: Instruction): number =>
  opcode.operands.findIndex(({ tiedTo }) => tiedTo === 0);

/** The mask that has been copied to the VCC which an instruction reads. */
export function maskInVcc(reader: Instruction, analysis: Analysis): Operand | undefined {
  const writer = vccWriter(reader);
  return writer && roleOf(writer) === 'copy' && setsVcc(writer, analysis.target) ? writer.register(1) : undefined;
}

/** For a copy of VCC, the vector instruction that has set it. */
export function vccSetterFor(copy: Instruction, analysis: Analysis): Instruction | undefined {
  const writer = roleOf(copy) === 'copy' && isWholeVcc(copy.operands[1], analysis.target) ? vccWriter(copy) : undefined;
  return writer?.opcode.is.valu && setsVcc(writer, analysis.target) ? writer : undefined;
}

/** Some bits of a result that are those of an operand. */
interface Piece {
  readonly operand: Operand | undefined;
  readonly start: number;
  readonly bits: number;
  readonly offset: number;
}

/** For an instruction that only moves bits. Where pieces overlap, the first counts. */
export function piecesOf(instruction: Instruction, value: Value): Piece[] | undefined {
  const { operands, explicitCount, defCount } = instruction;
  const piece = (operand: Operand | undefined, start = 0, bits = value.bits, offset = 0): Piece => ({
    operand,
    start,
    bits: operand?.kind === 'virtual' ? Math.min(bits, operand.bits) : bits,
    offset,
  });
  const placed = (position: number): Piece => {
    const { offset, bits } = indexedPart(instruction, position + 1);
    return piece(operands[position], offset, bits);
  };
  const sources = operands.slice(defCount, explicitCount);
  if (instruction.isOpaque) return undefined;
  if (movedOperand(instruction)) return [piece(movedOperand(instruction))];
  switch (roleOf(instruction)) {
    case 'undefined':
      return [];
    case 'tuple':
      return sources.flatMap((_, index) => (index % 2 ? [] : placed(index + 1)));
    case 'insert':
      return [placed(2), piece(operands[1])];
    case 'merge':
      return sources.map((each, index) =>
        piece(each, (index * value.bits) / sources.length, value.bits / sources.length),
      );
    case 'split':
      return [piece(sources[0], 0, value.bits, value.bits * positionOf(value, instruction))];
    case 'resize':
      return value.hasVectorType ? undefined : [piece(sources[0])];
    default:
      return undefined;
  }
}

export const positionOf = (value: Value, { operands }: Instruction): number =>
  operands.findIndex((each) => each.kind === 'virtual' && each.value === value);

const isUnreadable = (operand: Operand | undefined): boolean => operand?.kind === 'physical' && operand.bit !== EXEC;

/** Whether a `Lane` can tell what the instruction's results are. */
export function hasMeaning(instruction: Instruction, analysis: Analysis): boolean {
  const form = formOf(instruction, analysis);
  const result = instruction.result();
  if (instruction.defCount > 0 && !result && !form?.condition) return false;
  if (form) return !form.slots.some(({ source }) => isUnreadable(instruction.operandAt(Number(source))));
  if (fetchingShuffleOf(instruction)) return true;
  if (roleOf(instruction) === 'readFirstLane') return !instruction.opcode.isGeneric;
  return Boolean(result && piecesOf(instruction, result)?.every(({ operand }) => !isUnreadable(operand)));
}
