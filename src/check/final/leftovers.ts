/**
 * llc notes a wholly undefined register, but not an undefined element of a vector: that is whatever its register last
 * held. Two kinds of leftover can be told from data, because both have served another purpose already:
 * - a copy of a used integer that is read as a float;
 * - a used value at the end of a four-word store whose first word is fresh, as when a colour has only three channels.
 */

import { DEF } from '../../core/ir/flags.js';
import type { Instruction, Operand } from '../../core/ir/graph.js';
import { decode } from '../../core/isa/decode.js';
import { select } from '../../core/semantics/integer.js';
import { isA } from '../../core/semantics/operation.js';
import type { Wave } from '../machine/wave.js';

const INTEGER = 1;
const USED = 2;
const COPIED = 4;

const isWritten = (operand: Operand): boolean => 'flags' in operand && (operand.flags & DEF) !== 0;

export class Leftovers {
  /** For each wave's registers, the marks of each word. */
  private readonly marks = new Map<Uint32Array, Uint8Array>();
  /** What the last instruction was not to see. */
  private hidden: { words: Uint32Array; at: number; word: number }[] = [];

  constructor(private readonly wave: Wave) {}

  private startsOf(operand: Operand | undefined): number[] {
    const place = this.wave.locate(operand);
    return place?.laneStep
      ? Array.from({ length: place.bits / 32 }, (_, word) => place.start + word * place.wordStep)
      : [];
  }

  /** To be called before each instruction. It puts garbage in place of the leftovers that the instruction reads. */
  spoil(instruction: Instruction): void {
    for (const { words, at, word } of this.hidden) words[at] = word;
    this.hidden = [];
    const { words, activeLanes, garbage } = this.wave;
    const marks = this.marks.get(words) ?? new Uint8Array(words.length);
    this.marks.set(words, marks);
    const has = (at: number, wanted: number): boolean => ((marks[at] as number) & wanted) === wanted;
    const { opcode, operands } = instruction;
    const { form, moved, access } = decode(instruction);
    const isSelect = isA(form?.results[0], select);
    const data = opcode.is.stores && !opcode.is.loads ? (access?.at.data ?? 0) : -1;
    const stored = this.startsOf(operands[data]);
    const [first = 0, , , last = 0] = stored;
    for (const lane of stored.length === 4 ? activeLanes : []) {
      if (!has(last + lane, USED) || has(first + lane, USED)) continue;
      this.hidden.push({ words, at: last + lane, word: words[last + lane] as number });
      words[last + lane] = garbage;
    }
    for (const [position, operand] of operands.entries()) {
      const isFloat = !isSelect && form?.slots.some((slot) => slot.source === position && slot.isFloat);
      for (const start of moved || position === data || isWritten(operand) ? [] : this.startsOf(operand))
        for (const lane of activeLanes) {
          if (isFloat && has(start + lane, INTEGER | USED | COPIED)) words[start + lane] = garbage;
          // An integer that is read as a float is the bits of one.
          marks[start + lane] = ((marks[start + lane] as number) & (isFloat ? ~INTEGER : -1)) | USED;
        }
    }
    const isInteger = form !== undefined && !form.hasFloatResult && form.slots.every(({ isFloat }) => !isFloat);
    const [source] = moved ? this.startsOf(operands[moved]) : [];
    const copyOf = (at: number): number => (has(at, USED) ? (marks[at] as number) | COPIED : 0);
    for (const start of operands.filter(isWritten).flatMap((operand) => this.startsOf(operand)))
      for (const lane of activeLanes)
        marks[start + lane] = source === undefined ? (isInteger && !isSelect ? INTEGER : 0) : copyOf(source + lane);
  }
}
