/** Lets instructions read a byte or a word of a register in place, so that the shift or mask that picked it out goes. */
import type { Viewer } from '../../core/analysis/view.js';
import { FAST_MATH_FLAGS } from '../../core/ir/flags.js';
import type { Instruction, Value } from '../../core/ir/graph.js';
import * as i from '../../core/semantics/integer.js';
import { type Expression, node, slice } from '../../core/semantics/operation.js';
import type { Rewrite } from '../match/rule.js';
import type { Editor } from '../rewrite/editor.js';
import { MOST_USERS } from '../rewrite/operands.js';
import { fromGeneration, type Step } from '../rewrite/step.js';
import { asPart } from '../select/peel.js';
import { planReplacement } from '../select/replace.js';

const PART_OPERAND: Rewrite = {
  name: 'part-operand',
  why: 'SDWA and op_sel read a byte or a word of a register for free.',
};

const PICKERS = [i.and, i.lshr, i.ashr, i.ubfe, i.sbfe];

/** The expression with what defines the value in the place of the value. */
function spelledOut(expression: Expression, value: Value, bits: number, viewer: Viewer): Expression {
  if (expression.kind === 'node')
    return node(
      expression.operation,
      expression.args.map((arg) => spelledOut(arg, value, bits, viewer)),
    );
  const isRead = expression.kind === 'slice' && expression.value === value && expression.offset === 0;
  const picked =
    isRead && expression.bits >= 16 && expression.bits <= bits ? viewer.expand(slice(value, 0, bits)) : undefined;
  return !picked ? expression : expression.bits < bits ? i.low16(picked) : picked;
}

function readInPlace(user: Instruction, value: Value, bits: number, editor: Editor): boolean {
  const viewer = editor.analysis.at(user);
  const seen = user.opcode.is.valu ? viewer.view(user, 0) : undefined;
  const expression = seen && spelledOut(seen, value, bits, viewer);
  const plan =
    expression && planReplacement(user, 0, { expression, flags: user.flags & FAST_MATH_FLAGS }, editor.analysis);
  return plan !== undefined && plan.instructions.length === 1 && editor.commit(plan);
}

export const foldParts: Step = {
  rewrites: [PART_OPERAND],
  needs: [fromGeneration(9)],
  run(editor) {
    const { analysis } = editor;
    for (const picker of analysis.computing(...PICKERS).filter(({ opcode }) => opcode.is.valu)) {
      const value = picker.result();
      const picked =
        picker.block && value && value.useCount <= MOST_USERS ? analysis.at(picker).view(picker, 0) : undefined;
      if (!value?.useCount || !picked || !asPart(picked)) continue;
      editor.attempt(PART_OPERAND, picker, 'cheaper', () =>
        value.users().every((user) => readInPlace(user, value, picked.bits, editor)),
      );
    }
  },
};
