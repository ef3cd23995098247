/**
 * llc makes a 32-bit multiply-add of a 64-bit one whose addend has no upper word. It gives that word's register to any
 * other value, and if that is a load's, the multiply-add waits for the load.
 */
import type { Analysis } from '../../core/analysis/analysis.js';
import { isUndefined, resolve } from '../../core/analysis/resolve.js';
import { type Block, type Instruction, Value, type VirtualOperand } from '../../core/ir/graph.js';
import { use } from '../../core/ir/operand.js';
import { decode, roleOf } from '../../core/isa/decode.js';
import { constant } from '../../core/semantics/operation.js';
import { addToGroup } from '../../support/groups.js';
import type { Rewrite } from '../match/rule.js';
import type { Editor } from '../rewrite/editor.js';
import type { Step } from '../rewrite/step.js';
import { Plan } from '../select/plan.js';
import { emitTuple, inRegister } from '../select/registers.js';

const IDLE_HALF: Rewrite = {
  name: 'idle-half',
  why: 'An undefined word of a pair that guarded loads share is set to 0, so that no load is in flight to its register.',
};

/** With fewer, a load is seldom still in flight when the pair is read again. */
const LEAST_BLOCKS = 3;

const loadsVector = (instruction: Instruction): boolean =>
  decode(instruction).access?.kind === 'load' && !instruction.opcode.is.smem && !instruction.opcode.is.ds;

/** By their lower words, the pairs without an upper word that vector instructions read before a load of their block. */
function halfEmptyPairs(analysis: Analysis): Map<Value, VirtualOperand[]> {
  const pairs = new Map<Value, VirtualOperand[]>();
  for (const block of analysis.order) {
    let isBeforeLoad = false;
    for (let user = block.last; user; user = user.previous) {
      isBeforeLoad ||= user.opcode.unit === 'memory' && loadsVector(user);
      if (!isBeforeLoad || user.opcode.unit !== 'valu' || user.isOpaque) continue;
      for (let source = user.firstRegister; source; source = source.nextRegister) {
        const { value, bits } = source;
        if (bits !== 64 || value.bits !== 64 || value.bank !== 'vgpr' || roleOf(value.definition) !== 'tuple') continue;
        const [low, high] = [0, 32].map((offset) => resolve(value, offset, 32, analysis.at(user)));
        if (high && isUndefined(high) && low?.kind === 'slice' && low.value.bits === 32 && low.value.bank === 'vgpr')
          addToGroup(pairs, low.value, source);
      }
    }
  }
  return pairs;
}

/** The pair is made right after its lower word, and so for the same lanes. */
function fill(low: Value, sources: readonly VirtualOperand[], editor: Editor): boolean {
  const maker = low.definition as Instruction;
  const plan = new Plan(editor.analysis, maker, maker.block as Block, maker.next);
  const zero = inRegister(constant(0, 32), plan.target.vectorClass(32), plan);
  const pairClass = plan.target.vectorClass(64);
  if (!zero || !pairClass) return false;
  const pair = Value.fresh(pairClass.name);
  emitTuple(pair, [use(low), use(zero)], plan);
  editor.commit(plan);
  editor.extend(pair);
  const olds = new Set(sources.map(({ value }) => value));
  for (const user of new Set(sources.map(({ instruction }) => instruction)))
    editor.replace(
      user,
      user.withOperands(
        user.copyOperands(({ value, bits }) => (olds.has(value) && bits === 64 ? use(pair) : undefined)),
      ),
    );
  return true;
}

export const fillIdleHalves: Step = {
  rewrites: [IDLE_HALF],
  // Where nothing has changed, llc's registers stay as they were.
  needs: [({ fn }) => fn.isChanged],
  run(editor) {
    for (const [low, found] of halfEmptyPairs(editor.analysis)) {
      // An instruction that an earlier pair has replaced is in no block.
      const sources = found.filter(({ instruction }) => instruction.block);
      const blocks = new Set(sources.map(({ instruction }) => instruction.block));
      const maker = low.definition;
      if (maker?.opcode.unit === 'valu' && !maker.isOpaque && blocks.size >= LEAST_BLOCKS)
        editor.attempt(IDLE_HALF, maker, 'always', () => fill(low, sources, editor));
    }
  },
};
