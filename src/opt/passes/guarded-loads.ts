/**
 * Loads behind guards of their own, whose addresses all need one earlier load. llc cannot tell whether an earlier guard
 * has waited for that, so each waits again, and the counter then makes it wait for the guarded loads before it as well.
 */
import type { Analysis } from '../../core/analysis/analysis.js';
import { dominates } from '../../core/analysis/control-flow.js';
import { readersOf } from '../../core/analysis/readers.js';
import { meetingAfter } from '../../core/analysis/runs.js';
import { immediate } from '../../core/ir/fixed-operands.js';
import { IMPLICIT } from '../../core/ir/flags.js';
import { type Block, type Instruction, type Value, VirtualOperand } from '../../core/ir/graph.js';
import type { Rewrite } from '../match/rule.js';
import type { Step } from '../rewrite/step.js';
import { Plan } from '../select/plan.js';
import { isVectorLoad } from './early-loads.js';

const EARLY_WAIT: Rewrite = {
  name: 'early-wait',
  why: 'One wait ahead of a run of guarded loads lets them overlap.',
};

/** The block that branches around the first of several readers, if each of those may be skipped and has a load. */
function guardOf(load: Instruction, loading: ReadonlySet<Block>, analysis: Analysis): Block | undefined {
  const readers = readersOf(load.result() as Value).filter(({ opcode }) => !opcode.isPhi);
  const [first, second] = [...new Set(readers.map(({ block }) => block as Block))].sort((a, b) => a.order - b.order);
  const guard = first?.dominator;
  if (!guard || !second || !loading.has(first) || !loading.has(second)) return undefined;
  const meeting = meetingAfter(guard, analysis.order);
  const isSkipped = meeting && meeting !== first && dominates(meeting, second) && second.loop === guard.loop;
  return isSkipped && dominates(load.block as Block, guard) ? guard : undefined;
}

export const waitBeforeGuards: Step = {
  rewrites: [EARLY_WAIT],
  run(editor) {
    const { analysis } = editor;
    const loads = analysis.withOpcode(({ is }) => is.loads && !is.smem).filter(isVectorLoad);
    const loading = new Set(loads.map(({ block }) => block as Block));
    for (const load of loading.size > 2 ? loads : []) {
      const value = load.result();
      const branch = value && guardOf(load, loading, analysis)?.firstTerminator;
      if (!branch) continue;
      editor.attempt(EARLY_WAIT, load, 'always', () => {
        // llc puts the wait before the first reader, in the spelling of the target.
        const plan = Plan.before(branch, analysis);
        plan.emit('S_NOP', [], [immediate(0), new VirtualOperand(value, undefined, IMPLICIT)]).isOpaque = true;
        return plan;
      });
    }
  },
};
