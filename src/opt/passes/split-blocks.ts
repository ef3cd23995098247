/**
 * llc schedules a block as a whole. Where its first order for a long one needs too many registers, it spills, or gives up
 * on all of the block and waits for each load alone. In pieces, only the crowded part suffers.
 */
import { immediate } from '../../core/ir/fixed-operands.js';
import type { Block, Instruction } from '../../core/ir/graph.js';
import { decode } from '../../core/isa/decode.js';
import type { Rewrite } from '../match/rule.js';
import type { Step } from '../rewrite/step.js';
import { Plan } from '../select/plan.js';

const SPLIT_BLOCK: Rewrite = {
  name: 'split-block',
  why: "llc's scheduler needs fewer registers for the pieces of a long block, and still batches the loads in each.",
};

/** In instructions for the vector and memory units. A piece holds a batch of loads and the work that covers it. */
export const LONG_BLOCK = 300;
const LONGEST_PIECE = 200;

const isWork = ({ opcode }: Instruction): boolean => opcode.unit === 'valu' || opcode.unit === 'memory';

/** The instructions that begin the later pieces. A block whose author has steered the scheduler has none. */
function cutsOf(block: Block, firstNewId: number): Instruction[] {
  const all = block.instructions([]);
  const work = all.filter(isWork);
  if (work.length < LONG_BLOCK || all.some((each) => each.id < firstNewId && decode(each).traits.steersScheduler))
    return [];
  const length = Math.ceil(work.length / Math.ceil(work.length / LONGEST_PIECE));
  return work.filter((each, index) => index > 0 && index % length === 0 && !each.opcode.isTerminator);
}

export const splitBlocks: Step = {
  rewrites: [SPLIT_BLOCK],
  run(editor) {
    const { analysis } = editor;
    for (const block of editor.observer.allows(SPLIT_BLOCK) ? analysis.order : [])
      for (const cut of block.loop ? cutsOf(block, analysis.firstNewId) : [])
        editor.attempt(SPLIT_BLOCK, cut, 'always', () => {
          const plan = Plan.before(cut, analysis);
          plan.emit('SCHED_BARRIER', [], [immediate(0)]);
          return plan;
        });
  },
};
