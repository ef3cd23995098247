/** Makes a module fit for a resumed llc, or refuses it. docs/resume.md lists what MIR loses. */
import type { Diagnostic } from '../../support/errors.js';
import type { TextEdit } from '../mir-text/documents.js';
import { Header } from '../mir-text/header.js';
import type { MirModule } from '../mir-text/module.js';
import { hideUnreached, putCalleesFirst } from './definitions.js';
import { keepFenceScopes } from './fences.js';
import { keepFrameAlignment, keepLocalBlock, nameAllocas } from './frame.js';
import { keepDynamicLds, refuseNamedBarriers } from './lds.js';
import { type Repair, Subject } from './subject.js';
import { refuseSpills, refuseUnreadable } from './unreadable.js';
import { keepKernelUserSgprs, keepShaderSgprs } from './user-sgprs.js';

const FOR_EACH_FUNCTION: readonly ((subject: Subject) => Repair | undefined)[] = [
  refuseUnreadable,
  refuseSpills,
  refuseNamedBarriers,
  keepKernelUserSgprs,
  keepShaderSgprs,
  keepDynamicLds,
  keepFrameAlignment,
  keepLocalBlock,
  nameAllocas,
];

const LAST_INSTRUCTION = /^\s*(S_ENDPGM 0|(SI_RETURN|SI_TCRETURN|SI_CS_CHAIN|S_SETPC|S_BRANCH|G_BR\b).*\r?\n)/;

/** llc ends every document with `...`. Where a person has left that out, the code must at least end as code does. */
function requireEnd({ source, ir, documents }: MirModule): void {
  if (!ir.isFromLlc || documents.isClosed) return;
  const end = source.text.slice(0, documents.functions.at(-1)?.end).trimEnd().length;
  if (LAST_INSTRUCTION.test(source.text.slice(source.text.lastIndexOf('\n', end - 1) + 1))) return;
  const message = 'The MIR is cut off inside its last function. Send the whole file.';
  throw source.error('invalid-mir', message, source.text.length);
}

/**
 * The edits lie outside the functions' bodies, and need nothing but the module's text, so the bodies can be optimized
 * before, after or beside this. Throws `cannot-resume` for what cannot be repaired.
 */
export function repairForResume(module: MirModule): { edits: TextEdit[]; diagnostics: Diagnostic[] } {
  const { source, documents } = module;
  requireEnd(module);
  const subjects = documents.functions.map((document) => new Subject(module, new Header(source, document)));
  const edits: (readonly TextEdit[])[] = [];
  const diagnostics: Diagnostic[] = [];
  const apply = (repair: Repair | undefined, header?: Header): void => {
    if (!repair) return;
    const place = source.placeOf(header?.document.start ?? repair.edits[0]?.start ?? 0);
    edits.push(repair.edits);
    diagnostics.push({
      severity: 'note',
      code: repair.code,
      message: repair.message,
      ...(header && { function: header.name }),
      ...place,
    });
  };
  for (const subject of subjects) for (const step of FOR_EACH_FUNCTION) apply(step(subject), subject.header);
  apply(keepFenceScopes(module, subjects));
  apply(hideUnreached(module, subjects));
  return { edits: putCalleesFirst(module, subjects, edits.flat()), diagnostics };
}
