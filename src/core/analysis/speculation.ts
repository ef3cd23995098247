import type { Instruction, VirtualOperand } from '../ir/graph.js';
import { decode } from '../isa/decode.js';
import { entryRegisterOf } from './known-bits.js';
import { resolve } from './resolve.js';
import type { Survey } from './survey.js';
import { Viewer } from './view.js';

function isKnownOnEntry({ value, offset, bits, instruction }: VirtualOperand, survey: Survey): boolean {
  for (let word = offset; word < offset + bits; word += 32) {
    const leaf = resolve(value, word, 32, new Viewer(survey, instruction));
    if (leaf.kind === 'slice' && !entryRegisterOf(leaf.value, survey)) return false;
  }
  return true;
}

/**
 * Whether a load may run where its guard would have kept it from running. A buffer descriptor, or a pointer that was
 * itself loaded or computed, may be valid only behind the guard, whatever the memory operand says.
 */
export function mayLoadEarly(load: Instruction, survey: Survey): boolean {
  const { access, memory } = decode(load);
  if (access?.family !== 'scalar' || !memory.isDereferenceable || !memory.isInvariant) return false;
  for (let source = load.firstRegister; source; source = source.nextRegister)
    if (source.position >= load.defCount && !isKnownOnEntry(source, survey)) return false;
  return true;
}
