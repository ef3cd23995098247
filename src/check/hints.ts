/** Guesses what a word of a value stands for from how the code uses it. */
import { indexedPart } from '../analysis/resolve.js';
import type { MachineFunction } from '../ir/function.js';
import type { Value } from '../ir/operand.js';
import { formOf, movedOperand } from '../meaning/forms/decode.js';
import { select } from '../meaning/integer.js';
import { isA } from '../meaning/operation.js';
import type { Hint } from './random.js';

const MOST_VISITS = 48;

export function hintFor(start: Value, startWord: number, fn: MachineFunction): Hint {
  const pending = [{ value: start, word: startWord }];
  let hint: Hint = 'integer';
  let visits = 0;
  for (const { value, word } of pending)
    for (let use = value.firstUse; use; use = use.nextUse) {
      if (++visits > MOST_VISITS) return hint;
      const user = use.instruction;
      const inner = word - (use.offset >> 5);
      if (inner < 0 || 32 * inner >= use.bits) continue;
      const { position } = use;
      const form = formOf(user, fn);
      const slot = form?.slots.find(({ source }) => source === position);
      const { name } = user.opcode;
      if (slot?.isFloat && !isA(form?.results[0], select))
        return slot.variable.bits === 16 ? 'half' : slot.variable.bits === 32 ? 'float' : inner ? 'double' : 'integer';
      if (
        /CMP/.test(name) &&
        !/_(EQ|NE|LG)_|\((eq|ne)\)/.test(name + (user.operands[1]?.kind === 'symbol' ? user.operands[1].text : ''))
      )
        hint = 'bound';
      const partWords = name === 'G_UNMERGE_VALUES' ? Math.ceil((user.result()?.bits ?? 32) / 32) : 0;
      const result = user.result(partWords && Math.floor(inner / partWords));
      if (!result) continue;
      if (partWords) pending.push({ value: result, word: inner % partWords });
      else if (name === 'REG_SEQUENCE')
        pending.push({ value: result, word: inner + (indexedPart(user, position + 1).offset >> 5) });
      else if (/^G_(MERGE_VALUES|BUILD_VECTOR)$/.test(name))
        pending.push({ value: result, word: inner + (position - 1) * (use.bits >> 5) });
      else if (
        movedOperand(user) ||
        user.opcode.isPhi ||
        /SELECT|CNDMASK|_(ADD|SUB)(_[IU]32|$)|^G_(TRUNC|FREEZE)/.test(name)
      )
        pending.push({ value: result, word: inner });
    }
  return hint;
}
