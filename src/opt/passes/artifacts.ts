/** Takes apart the merges, unmerges and truncations that legalization leaves in generic code. */

import { resolve } from '../../core/analysis/resolve.js';
import type { Instruction, Value } from '../../core/ir/graph.js';
import { use } from '../../core/ir/operand.js';
import { roleOf } from '../../core/isa/decode.js';
import type { Rewrite } from '../match/rule.js';
import type { Editor } from '../rewrite/editor.js';
import { forward } from '../rewrite/operands.js';
import { genericCode, type Step } from '../rewrite/step.js';
import { asGeneric } from '../select/generic-values.js';
import { Plan } from '../select/plan.js';

const UNMERGE_OF_MERGE: Rewrite = {
  name: 'unmerge-of-merge',
  why: 'The parts of a merged value or a constant are known without taking it apart.',
};

function splitAtSources(unmerge: Instruction, editor: Editor): boolean {
  const parts = unmerge.operands.slice(0, unmerge.defCount).map((_, position) => unmerge.result(position) as Value);
  const leaves = parts.map((part) => resolve(part, 0, part.bits, editor.analysis.at(unmerge)));
  if (!parts.every((part) => part.isGeneric && part.bits <= 64)) return false;
  if (
    !leaves.every((leaf) => leaf.kind === 'constant' || (leaf.bits === leaf.value.bits && !parts.includes(leaf.value)))
  )
    return false;
  const plan = Plan.replacing(unmerge, editor.analysis);
  const isSplit = parts.every((part, position) => {
    const leaf = leaves[position];
    const source = part.useCount === 0 ? undefined : leaf && asGeneric(leaf, part.bank, part.type, plan);
    if (source) plan.emit('COPY', [part], [use(source)]);
    return source !== undefined || part.useCount === 0;
  });
  if (!isSplit) return false;
  editor.commit(plan);
  for (const part of parts) forward(part, editor);
  return true;
}

export const removeUnmerges: Step = {
  rewrites: [UNMERGE_OF_MERGE],
  needs: [genericCode],
  copesWith: ['generic code', 'hidden EXEC changes'],
  run(editor) {
    for (const instruction of editor.analysis.instructions())
      if (instruction.block && roleOf(instruction) === 'split' && !instruction.isOpaque)
        editor.attempt(UNMERGE_OF_MERGE, instruction, 'cheaper', () => splitAtSources(instruction, editor));
  },
};
