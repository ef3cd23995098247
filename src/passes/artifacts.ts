/** Takes apart the merges, unmerges and truncations that legalization leaves in generic code. */
import { resolve } from '../analysis/resolve.js';
import type { Instruction } from '../ir/instruction.js';
import { use } from '../ir/operand.js';
import type { Value } from '../ir/value.js';
import type { Editor } from '../rewrite/editor.js';
import { forward } from '../rewrite/operands.js';
import { PROCEDURES } from '../rules/procedures.js';
import { Cursor } from '../select/cursor.js';
import { asGeneric } from '../select/generic-values.js';

function splitAtSources(unmerge: Instruction, editor: Editor): boolean {
  const parts = unmerge.operands.slice(0, unmerge.defCount).map((_, position) => unmerge.result(position) as Value);
  const leaves = parts.map((part) => resolve(part, 0, part.bits, unmerge));
  if (!parts.every((part) => part.isGeneric && part.bits <= 64)) return false;
  if (
    !leaves.every((leaf) => leaf.kind === 'constant' || (leaf.bits === leaf.value.bits && !parts.includes(leaf.value)))
  )
    return false;
  const cursor = Cursor.replacing(unmerge, editor);
  const isSplit = parts.every((part, position) => {
    const leaf = leaves[position];
    const source = part.useCount === 0 ? undefined : leaf && asGeneric(leaf, part.bank, part.type, cursor);
    if (source) cursor.emit('COPY', [part], [use(source)]);
    return source !== undefined || part.useCount === 0;
  });
  for (const part of isSplit ? parts : []) forward(part, editor);
  return isSplit;
}

export function removeUnmerges(editor: Editor): void {
  for (const instruction of editor.analysis.isGeneric ? editor.analysis.instructions() : [])
    if (instruction.block && instruction.opcode.name === 'G_UNMERGE_VALUES' && !instruction.isOpaque)
      editor.attempt(PROCEDURES.unmergeOfMerge, instruction, 'cheaper', () => splitAtSources(instruction, editor));
}
