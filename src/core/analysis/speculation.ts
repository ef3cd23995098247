import type { Instruction } from '../ir/instruction.js';
import type { VirtualOperand } from '../ir/operand.js';
import { decode } from '../isa/decode.js';
import type { Analysis } from './analysis.js';
import { entryRegisterOf } from './known-bits.js';
import { resolve } from './resolve.js';

function isKnownOnEntry({ value, offset, bits, instruction }: VirtualOperand, analysis: Analysis): boolean {
  for (let word = offset; word < offset + bits; word += 32) {
    const leaf = resolve(value, word, 32, analysis.at(instruction));
    if (leaf.kind === 'slice' && !entryRegisterOf(leaf.value, analysis)) return false;
  }
  return true;
}

/**
 * Whether a load may run where its guard would have kept it from running. A buffer descriptor, or a pointer that was
 * itself loaded or computed, may be valid only behind the guard, whatever the memory operand says.
 */
export function mayLoadEarly(load: Instruction, analysis: Analysis): boolean {
  const { access, memory } = decode(load);
  if (access?.family !== 'scalar' || !memory.isDereferenceable || !memory.isInvariant) return false;
  for (let source = load.firstRegister; source; source = source.nextRegister)
    if (source.position >= load.defCount && !isKnownOnEntry(source, analysis)) return false;
  return true;
}
