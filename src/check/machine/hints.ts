/** Guesses what a word of a value stands for from how the code uses it. */

import { indexedPart, resolveOperand } from '../../core/analysis/resolve.js';
import type { Instruction } from '../../core/ir/instruction.js';
import type { Value } from '../../core/ir/value.js';
import { constantOf } from '../../core/isa/constants.js';
import { decode } from '../../core/isa/decode.js';
import type { Form } from '../../core/isa/form.js';
import { add, and, eq, lshr, ne, select, sub } from '../../core/semantics/integer.js';
import { isA, nodesOf } from '../../core/semantics/operation.js';
import type { Hint } from './random.js';

const ANYWHERE = { sees: () => true };
const MOST_VISITS = 128;

/** The low word of an instruction's constant source, if it has one. */
function constantBeside(user: Instruction, form: Form | undefined): number | undefined {
  for (const { source } of form?.slots ?? []) {
    const operand = typeof source === 'number' ? user.operandAt(source) : undefined;
    const leaf =
      operand?.kind === 'virtual' ? resolveOperand(operand, Math.min(operand.bits, 32), ANYWHERE) : undefined;
    const bits = leaf?.kind === 'constant' ? leaf.value : constantOf(operand, 32);
    if (bits !== undefined) return Number(bits);
  }
  return undefined;
}

export function hintFor(start: Value, startWord: number): Hint {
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
      const { role, form, moved } = decode(user);
      const outcome = form?.results[0] ?? form?.condition;
      const slot = form?.slots.find(({ source }) => source === position);
      if (slot?.isFloat && !isA(outcome, select))
        return slot.variable.bits === 16 ? 'half' : slot.variable.bits === 32 ? 'float' : inner ? 'double' : 'integer';
      const [isMasking, isShift] = [isA(outcome, and) && form?.outputs[0]?.isPlain, isA(outcome, lshr)];
      const isTest = outcome?.bits === 1 && slot?.variable.bits !== 1;
      const other = isTest || isShift || isMasking ? constantBeside(user, form) : undefined;
      if (other === (isMasking ? 0xffff : isShift ? 16 : Number.NaN) && value.bank === 'sgpr') return 'sizes';
      if (other === undefined) isBound ||= isTest && !isA(outcome, eq) && !isA(outcome, ne);
      else if (isMasking) cases.add(0).add(other & -other);
      else if (inner === 0 && isTest)
        cases.add(nodesOf(outcome).some((each) => isA(each, lshr)) ? 1 << other : other).add(other === 0 ? 1 : 0);
      const partWords = role === 'split' ? Math.ceil((user.result()?.bits ?? 32) / 32) : 0;
      const result = user.result(partWords && Math.floor(inner / partWords));
      if (!result) continue;
      if (partWords) pending.push({ value: result, word: inner % partWords });
      else if (role === 'tuple')
        pending.push({ value: result, word: inner + (indexedPart(user, position + 1).offset >> 5) });
      else if (role === 'merge') pending.push({ value: result, word: inner + (position - 1) * (use.bits >> 5) });
      else if (
        moved > 0 ||
        user.opcode.isPhi ||
        (isMasking && other !== undefined) ||
        role === 'resize' ||
        role === 'marker' ||
        [select, add, sub].some((family) => isA(outcome, family))
      )
        pending.push({ value: result, word: inner });
    }
  return found();
}
