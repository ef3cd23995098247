/** A search from both ends of an array, as in a merge, scales an index and its complement. One shift serves both. */
import type { Viewer } from '../../core/analysis/view.js';
import { machineForm } from '../../core/isa/machine.js';
import * as i from '../../core/semantics/integer.js';
import { constant, type Expression, isA, isSame, slice } from '../../core/semantics/operation.js';
import type { Opcode } from '../../core/target/opcodes.js';
import { PatternIndex } from '../match/matcher.js';
import { type Rewrite, variables } from '../match/rule.js';
import type { Step } from '../rewrite/step.js';
import { planReplacement } from '../select/replace.js';

const INVERTED_INDEX: Rewrite = {
  name: 'inverted-index',
  why: 'Where an index is shifted anyway, one instruction inverts that and adds the base.',
};

const [index, base, SHIFT] = variables(32, 'index', 'base', 'SHIFT');
const patterns = new PatternIndex([i.add(i.shl(i.not(index), SHIFT), base)], (pattern) => pattern);

const MOST_STEPS = 16;

/** The result of an instruction shortly before that computes the shift. */
function madeBefore(shift: Expression, viewer: Viewer): Expression | undefined {
  let each = viewer.at.previous;
  for (let steps = 0; each && steps < MOST_STEPS; each = each.previous) {
    if (each.opcode.isInert) continue;
    steps++;
    const result = each.opcode.is.valu ? each.result() : undefined;
    const seen = result && viewer.expand(slice(result, 0, 32));
    if (result && seen && isSame(seen, shift)) return slice(result, 0, 32);
  }
  return undefined;
}

function isShiftedSum(opcode: Opcode): boolean {
  const result = opcode.is.vop3 ? machineForm(opcode)?.results[0] : undefined;
  return isA(result, i.add) && result.bits === 32 && isA(result.args[0], i.shl);
}

export const reuseShifts: Step = {
  rewrites: [INVERTED_INDEX],
  run(editor) {
    const { analysis } = editor;
    for (const sum of analysis.withOpcode(isShiftedSum)) {
      const viewer = analysis.at(sum);
      const seen = viewer.view(sum, 0);
      const found = seen?.kind === 'node' && patterns.find(seen, viewer, (_, bindings) => bindings);
      const shifted = found && madeBefore(viewer.instantiate(i.shl(index, SHIFT), found), viewer);
      if (!shifted) continue;
      const expression = viewer.instantiate(i.add(i.xor(shifted, i.shl(constant(-1, 32), SHIFT)), base), found);
      editor.attempt(INVERTED_INDEX, sum, 'cheaper', () => planReplacement(sum, 0, { expression, flags: 0 }, analysis));
    }
  },
};
