/** Guesses what a word of a value stands for from how the code uses it. */

import { indexedPart, resolveOperand } from '../analysis/resolve.js';
import type { MachineFunction } from '../ir/function.js';
import type { Instruction } from '../ir/instruction.js';
import type { Value } from '../ir/value.js';
import { constantOf, formOf, movedOperand } from '../isa/decode.js';
import type { Form } from '../isa/form.js';
import { select } from '../semantics/integer.js';
import { isA } from '../semantics/operation.js';
import type { Hint } from './random.js';

const MOST_VISITS = 128;

/** The low word of an instruction's constant source, if it has one. */
function constantBeside(user: Instruction, form: Form | undefined): number | undefined {
  for (const { source } of form?.slots ?? []) {
    const operand = typeof source === 'number' ? user.operandAt(source) : undefined;
    const leaf = operand?.kind === 'virtual' ? resolveOperand(operand, Math.min(operand.bits, 32), user) : undefined;
    const bits = leaf?.kind === 'constant' ? leaf.value : constantOf(operand, 32);
    if (bits !== undefined) return Number(bits);
  }
  return undefined;
}

export function hintFor(start: Value, startWord: number, fn: MachineFunction): Hint {
  const pending = [{ value: start, word: startWord }];
  let isBound = false;
  const cases = new Set<number>();
  const found = (): Hint => (isBound ? 'bound' : cases.size ? [...cases] : 'integer');
  let visits = 0;
  for (const { value, word } of pending)
    for (let use = value.firstUse; use; use = use.nextUse) {
      if (++visits > MOST_VISITS) return found();
      const user = use.instruction;
      const inner = word - (use.offset >> 5);
      if (inner < 0 || 32 * inner >= use.bits) continue;
      const { position } = use;
      const form = formOf(user, fn);
      const slot = form?.slots.find(({ source }) => source === position);
      const { name } = user.opcode;
      if (slot?.isFloat && !isA(form?.results[0], select))
        return slot.variable.bits === 16 ? 'half' : slot.variable.bits === 32 ? 'float' : inner ? 'double' : 'integer';
      const isMasking = /_AND(_B32|$)/.test(name);
      const other = /CMP|LSHR/.test(name) || isMasking ? constantBeside(user, form) : undefined;
      const predicate = name + (user.operands[1]?.kind === 'symbol' ? user.operands[1].text : '');
      if (other === (isMasking ? 0xffff : /LSHR/.test(name) ? 16 : Number.NaN) && value.bank === 'sgpr') return 'sizes';
      if (other === undefined) isBound ||= /CMP/.test(name) && !/_(EQ|NE|LG)_|\((eq|ne)\)/.test(predicate);
      else if (isMasking) cases.add(0).add(other & -other);
      else if (inner === 0 && /CMP/.test(name))
        cases.add(/BITCMP/.test(name) ? 1 << other : other).add(other === 0 ? 1 : 0);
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
        (isMasking && other !== undefined) ||
        /SELECT|CNDMASK|_(ADD|SUB)(_[IU]32|$)|^G_(TRUNC|FREEZE)/.test(name)
      )
        pending.push({ value: result, word: inner });
    }
  return found();
}
