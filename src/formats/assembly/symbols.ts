/** Where symbols lie. An address follows from the name alone, so that it is the same in two listings. */

import { joinHalves } from '../../core/semantics/bits.js';
import { hashOfText } from '../../support/intern.js';

/** The low word of every symbol's address: adding an offset to it carries nothing into the high one. */
export const SYMBOL_LOW = 0x40000000;

/** A symbol as it is written: plain, or in quotes with escapes. */
export const SYMBOL = String.raw`"(?:[^"\\]|\\.)*"|[\w.$]+`;

/** The name that a written symbol stands for. */
export const unquoted = (symbol: string): string =>
  /^".*"$/.test(symbol) ? symbol.slice(1, -1).replace(/\\(["\\])/g, '$1') : symbol;

/** A name has the same address in quotes and without. */
export const symbolHigh = (name: string): number => 0x1000000 + (hashOfText(name.replace(/["\\]/g, '')) & 0xfffffff);

export const symbolAddress = (name: string): bigint => joinHalves(SYMBOL_LOW, symbolHigh(name));

/** The name of the table entry that holds a symbol's address. */
export const tableEntryOf = (name: string): string => `${name}@got`;

export const RELOCATION = new RegExp(String.raw`(${SYMBOL})@(rel32|abs32|gotpcrel32)@(lo|hi)([+-]\d+)?`);

/**
 * The word that a relocation or a long branch stands for. `s_getpc_b64` gives 0 here, so a relative address is the
 * absolute one, once the `distance` in bytes from there to the literal is taken out of the addend.
 */
export function symbolicWord(text: string, distance: number): number | undefined {
  const [, label, half] = /^\(([\w.$]+)-[\w.$]+\)(&|>>)\d+$/.exec(text) ?? [];
  if (label) return half === '&' ? SYMBOL_LOW : symbolHigh(label);
  const [whole, name = '', kind, part, addend = 0] = RELOCATION.exec(text) ?? [];
  if (whole !== text) return undefined;
  if (part === 'hi') return symbolHigh(kind === 'gotpcrel32' ? tableEntryOf(name) : name);
  return SYMBOL_LOW + Number(addend) - (kind === 'abs32' ? 0 : distance);
}
