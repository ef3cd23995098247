/**
 * llc notes a wholly undefined register, but not an undefined element of a vector: it copies whatever that register
 * last held. One kind of leftover can be told from data: an integer that has been used as one, is then copied, and is
 * read as a float.
 */
import type { Instruction } from '../../ir/instruction.js';
import { DEF, type Operand } from '../../ir/operand.js';
import { decode } from '../../isa/decode.js';
import { select } from '../../semantics/integer.js';
import { isA } from '../../semantics/operation.js';
import type { Wave } from '../wave.js';

const [OTHER, INTEGER, USED_INTEGER, COPIED_INTEGER] = [0, 1, 2, 3];

export class Leftovers {
  /** For each wave's registers, what each word holds. */
  private readonly kinds = new Map<Uint32Array, Uint8Array>();

  constructor(private readonly wave: Wave) {}

  /** To be called before each instruction. It puts garbage in place of the leftovers that the instruction reads. */
  spoil(instruction: Instruction): void {
    const { words, activeLanes, garbage } = this.wave;
    const kinds = this.kinds.get(words) ?? new Uint8Array(words.length);
    this.kinds.set(words, kinds);
    const { form, moved } = decode(instruction);
    const startsOf = (operand: Operand | undefined): number[] => {
      const place = this.wave.locate(operand);
      return place?.laneStep
        ? Array.from({ length: place.bits / 32 }, (_, word) => place.start + word * place.wordStep)
        : [];
    };
    const computes = moved === 0 && !isA(form?.results[0], select);
    const isInteger =
      computes && form !== undefined && !form.hasFloatResult && form.slots.every(({ isFloat }) => !isFloat);
    const [copied = -1] = moved ? startsOf(instruction.operands[moved]) : [];
    const isWritten = (operand: Operand): boolean => 'flags' in operand && (operand.flags & DEF) !== 0;
    for (const [position, operand] of instruction.operands.entries()) {
      const isFloat = form?.slots.some((slot) => slot.source === position && slot.isFloat);
      for (const start of computes && !isWritten(operand) ? startsOf(operand) : [])
        for (const lane of activeLanes) {
          if (isFloat && kinds[start + lane] === COPIED_INTEGER) words[start + lane] = garbage;
          else if (!isFloat && kinds[start + lane] === INTEGER) kinds[start + lane] = USED_INTEGER;
        }
    }
    for (const start of instruction.operands.filter(isWritten).flatMap(startsOf))
      for (const lane of activeLanes) {
        const isCopy = copied >= 0 && (kinds[copied + lane] as number) >= USED_INTEGER;
        kinds[start + lane] = isCopy ? COPIED_INTEGER : isInteger ? INTEGER : OTHER;
      }
  }
}
