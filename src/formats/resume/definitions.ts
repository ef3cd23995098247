/** A resumed llc compiles every definition of the embedded IR, in that order. A direct compile does neither. */
import { quote } from '../../support/errors.js';
import type { TextEdit } from '../mir-text/documents.js';
import { endOfDefinition, globalNamesIn, needsCode } from '../mir-text/embedded-ir.js';
import type { MirModule } from '../mir-text/module.js';
import { type Repair, refusal, type Subject } from './subject.js';

/** A direct compile passes over a local function that nothing reaches. A resumed one crashes on it, as it has no MIR. */
export function hideUnreached(module: MirModule, subjects: readonly Subject[]): Repair | undefined {
  const { ir, source } = module;
  const compiled = new Set(subjects.map(({ header }) => header.name));
  const missing = [...ir.functions].filter(
    ([name, { prefix }]) => !compiled.has(name) && !prefix.startsWith('available_externally '),
  );
  if (missing.length === 0) return undefined;
  const users = [...subjects.map((subject) => subject.section('body').text), ...ir.globals.values()];
  const used = new Set(users.flatMap((text) => [...globalNamesIn(text)]));
  const edits = missing.map(([name, irFunction]) => {
    const { offset } = irFunction;
    if (needsCode(irFunction) || used.has(name))
      throw refusal(
        module,
        name,
        offset,
        'the IR defines it, but it has no MIR',
        'If the file is cut off, send all of it. Otherwise compile this module with llc alone.',
      );
    const line = source.restOfLine(offset);
    const text = line.replace(/define \w+/, 'define available_externally').replace(/ comdat(\([^)]*\))?(?= )/, '');
    return { start: offset, end: offset + line.length, text };
  });
  const message = `Kept llc from compiling ${edits.length} functions that nothing calls, such as ${quote(missing[0]?.[0] ?? '')}.`;
  return { code: 'unreached-functions-hidden', message, edits };
}

/**
 * A direct compile takes callees first, so that a caller knows which registers they leave alone. The MIR functions are
 * still in that order, so the definitions are sorted by them. `edits` come back too, moved with their definitions.
 */
export function putCalleesFirst(module: MirModule, subjects: readonly Subject[], edits: TextEdit[]): TextEdit[] {
  const { source } = module;
  const wanted = subjects.flatMap(({ irFunction }) => irFunction ?? []);
  const slots = [...new Set(wanted)].sort((a, b) => a.offset - b.offset);
  if (slots.length !== wanted.length || slots.every((slot, index) => slot === wanted[index])) return edits;
  const pending = edits.toSorted((a, b) => b.start - a.start);
  const outside: TextEdit[] = [];
  const definitions = new Map<unknown, TextEdit>();
  for (const slot of slots) {
    const end = endOfDefinition(source, slot);
    if (end === undefined) return edits;
    const above = source.text.lastIndexOf('\n', slot.offset - 2) + 1;
    const start = source.restOfLine(above).includes('; Function Attrs:') ? above : slot.offset;
    const inside: TextEdit[] = [];
    for (let edit = pending.at(-1); edit && edit.start < end; edit = pending.at(-1)) {
      (edit.start < start ? outside : inside).push(edit);
      pending.pop();
    }
    definitions.set(slot, { start, end, text: module.write(inside, { start, end }).join('') });
  }
  const moved = [...definitions.values()].map((slot, index) => ({
    ...slot,
    text: definitions.get(wanted[index])?.text ?? '',
  }));
  return [...outside, ...pending.reverse(), ...moved];
}
