/** Uniform conditional branches: what they test, and cheaper ways to test it. */

import type { Analysis } from '../../core/analysis/analysis.js';
import { isClearOutside } from '../../core/analysis/register-use.js';
import { conditionOf, sccWriter } from '../../core/analysis/scc.js';
import { isUniform } from '../../core/analysis/uniformity.js';
import { vccWriter } from '../../core/analysis/vcc.js';
import type { Viewer } from '../../core/analysis/view.js';
import { physical } from '../../core/ir/fixed-operands.js';
import type { Block, Instruction, Operand } from '../../core/ir/graph.js';
import { EXEC, VCC } from '../../core/ir/physical.js';
import { decode, onlyJumpsAfter } from '../../core/isa/decode.js';
import { and, not, xor } from '../../core/semantics/integer.js';
import { type Expression, isA, isConstant, slice } from '../../core/semantics/operation.js';
import type { Rewrite } from '../match/rule.js';
import type { Editor } from '../rewrite/editor.js';
import { type Step, sccWithinBlocks } from '../rewrite/step.js';
import { Plan } from '../select/plan.js';
import { operandOf } from '../select/registers.js';
import { Selector } from '../select/selector.js';

const SCALAR_BRANCH: Rewrite = {
  name: 'scalar-branch',
  why: 'A branch on a scalar condition tests SCC, and needs no lane mask.',
};

const NEGATED_BRANCH: Rewrite = {
  name: 'negated-branch',
  why: 'The `and` with EXEC before a branch can negate its mask too.',
};

export interface Branch {
  readonly instruction: Instruction;
  /** With some lane on, the branch is taken if this is true in any of them; or, if `isInverted`, in none. */
  readonly condition: Expression;
  readonly isInverted: boolean;
  /** What sets the VCC that only the branch reads. */
  readonly vccSetter: Instruction | undefined;
}

/** What sets the VCC of a branch, if nothing else reads that. */
function soleVccWriter(branch: Instruction): Instruction | undefined {
  const writer = vccWriter(branch);
  for (let each = writer?.next; each && each !== branch; each = each.next) if (each.reads & VCC) return undefined;
  return writer && !(writer.reads & ~EXEC) && !writer.isOpaque ? writer : undefined;
}

export function conditionalBranchOf(block: Block, analysis: Analysis): Branch | undefined {
  const instruction = block.firstTerminator;
  const test = instruction && !instruction.isOpaque ? decode(instruction).test : undefined;
  if (!instruction || (test?.register !== 'scc' && test?.register !== 'vcc') || !onlyJumpsAfter(instruction))
    return undefined;
  if (block.successors.length !== 2 || block.successors.some(({ receivesCondition }) => receivesCondition))
    return undefined;
  const { isInverted } = test;
  const isScc = test.register === 'scc';
  const writer = isScc ? sccWriter(instruction.previous) : soleVccWriter(instruction);
  if (!writer) return undefined;
  if (isScc && !(writer.reads & EXEC))
    return { instruction, condition: slice(conditionOf(writer), 0, 1), isInverted, vccSetter: undefined };
  const viewer = analysis.at(instruction);
  const condition = activeLanesOf(writer, viewer);
  return condition && { instruction, condition, isInverted, vccSetter: isScc ? undefined : writer };
}

/** The lane mask that an instruction gives, if it is 0 in the inactive lanes. */
function activeLanesOf(writer: Instruction, viewer: Viewer): Expression | undefined {
  const { region, survey } = viewer;
  const { role, maskForm } = decode(writer);
  const isClear = (position: number): boolean => isClearOutside(writer.operandAt(position), writer, region, survey);
  if (role === 'copy') return writer.reads === 0 && isClear(1) ? viewer.operand(writer, 1, 1) : undefined;
  const logic =
    writer.opcode.operands[1]?.type === (survey.target.waveSize === 32 ? 'i32' : 'i64') ? maskForm?.logic : undefined;
  if (!(logic === 'AND' ? isClear(1) || isClear(2) : logic === 'ANDN2' && isClear(1))) return undefined;
  const [a, b] = [viewer.operand(writer, 1, 1), viewer.operand(writer, 2, 1)];
  if (!a || !b) return undefined;
  const second = logic === 'AND' ? b : not(b);
  return isConstant(a, 1) ? second : isConstant(second, 1) ? a : and(a, second);
}

/** The condition without the negations, and the `and`s with true, around it. */
function peeled(condition: Expression, viewer: Viewer): { tested: Expression; isNegated: boolean } {
  let [tested, isNegated] = [condition, false];
  for (let depth = 0; depth < 4; depth++) {
    const inner = tested.kind === 'slice' ? viewer.expand(tested) : tested;
    const [a, b] = inner?.kind === 'node' && inner.args.every(({ bits }) => bits === 1) ? inner.args : [];
    const rest = isConstant(a, 1) ? b : isConstant(b, 1) ? a : undefined;
    if (!rest || !(isA(inner, and) || isA(inner, xor))) break;
    [tested, isNegated] = [rest, isNegated !== isA(inner, xor)];
  }
  return { tested, isNegated };
}

/** Branches on SCC where the condition is a scalar one, and else lets the `and` with EXEC do a negation. */
function simplifyBranch({ instruction, condition, isInverted, vccSetter }: Branch, editor: Editor): void {
  const { analysis } = editor;
  const { tested, isNegated } = peeled(condition, analysis.at(instruction));
  const isOnScc = editor.attempt(SCALAR_BRANCH, instruction, 'cheaper', () => {
    const plan = Plan.replacing(instruction, analysis);
    const again =
      tested.kind === 'slice' && tested.value.bank !== 'scc' ? (plan.viewer.expand(tested) ?? tested) : tested;
    if (!isUniform(again, plan.viewer)) return false;
    if (vccSetter) editor.erase(vccSetter);
    if (!new Selector(plan).scc.replace(again)) return false;
    plan.emit(isInverted !== isNegated ? 'S_CBRANCH_SCC0' : 'S_CBRANCH_SCC1', [], [instruction.operands[0] as Operand]);
    return editor.commit(plan);
  });
  const isDone = vccSetter && decode(vccSetter).maskForm?.logic === 'ANDN2';
  if (isOnScc || !vccSetter || isDone || !isNegated || tested.kind !== 'slice') return;
  // llc drops a branch on this spelling where a path has just set the mask to a constant.
  editor.attempt(NEGATED_BRANCH, instruction, 'no-dearer', () => {
    const plan = Plan.replacing(vccSetter, analysis);
    const selector = new Selector(plan);
    const flag = selector.computeMask(tested);
    const mask =
      flag?.kind === 'slice' && selector.scc.mayClobber() ? operandOf(flag, analysis.target.waveSize) : undefined;
    if (mask)
      plan.emit(
        `S_ANDN2_B${analysis.target.waveSize}`,
        [vccSetter.operands[0] as Operand],
        [physical(analysis.target.exec), mask],
      );
    return mask && plan;
  });
}

export const simplifyBranches: Step = {
  rewrites: [SCALAR_BRANCH, NEGATED_BRANCH],
  needs: [sccWithinBlocks],
  run(editor) {
    const { analysis } = editor;
    for (const block of analysis.order) {
      const branch = conditionalBranchOf(block, analysis);
      if (branch && !(branch.condition.kind === 'slice' && branch.condition.value.bank === 'scc' && !branch.vccSetter))
        simplifyBranch(branch, editor);
    }
  },
};
