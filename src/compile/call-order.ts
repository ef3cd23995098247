/**
 * A direct compile takes callees first, so a caller knows which registers they leave alone. A resumed llc goes by
 * the order of the embedded IR instead. The MIR functions are still in the first order, so the IR is sorted by them.
 */
import { splitDocuments } from '../formats/mir-text/documents.js';
import { readEmbeddedIr } from '../formats/mir-text/embedded-ir.js';
import { Header } from '../formats/mir-text/header.js';
import { Source } from '../formats/source.js';

const END_OF_DEFINITION = '\n  }\n';

/** `mir` is as llc has just written it. */
export function putCalleesFirst(mir: string): string {
  const source = new Source(mir);
  const documents = splitDocuments(source);
  if (documents.functions.length < 2) return mir;
  const { functions } = readEmbeddedIr(source, documents.ir);
  const wanted = documents.functions.flatMap((document) => {
    const start = functions.get(new Header(source, document).name)?.offset ?? mir.length;
    const end = mir.indexOf(END_OF_DEFINITION, start);
    return end < 0 ? [] : { start, end };
  });
  let [sorted, copied] = ['', 0];
  for (const [index, slot] of wanted.toSorted((a, b) => a.start - b.start).entries()) {
    const { start, end } = wanted[index] ?? slot;
    sorted += mir.slice(copied, slot.start) + mir.slice(start, end);
    copied = slot.end;
  }
  return sorted + mir.slice(copied);
}
