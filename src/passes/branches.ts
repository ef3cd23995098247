/** Uniform conditional branches: what they test, and cheaper ways to test it. */

import type { Analysis } from '../analysis/analysis.js';
import { isClearOutside } from '../analysis/register-use.js';
import { resolve } from '../analysis/resolve.js';
import { conditionOf, sccWriter } from '../analysis/scc.js';
import { isUniform } from '../analysis/uniformity.js';
import type { Block } from '../ir/block.js';
import type { Instruction } from '../ir/instruction.js';
import type { Operand } from '../ir/operand.js';
import { EXEC, VCC } from '../ir/physical.js';
import { decode, roleOf } from '../isa/decode.js';
import type { Rewrite } from '../match/rule.js';
import type { Editor } from '../rewrite/editor.js';
import { onlyJumpsAfter } from '../rewrite/graph-editor.js';
import { Plan } from '../select/plan.js';
import { Selector } from '../select/selector.js';
import { and, xor } from '../semantics/integer.js';
import { type Expression, isA, isConstant, slice } from '../semantics/operation.js';

export const SCALAR_BRANCH: Rewrite = {
  name: 'scalar-branch',
  why: 'A branch on a scalar condition tests SCC, and needs no lane mask.',
};

export interface Branch {
  readonly instruction: Instruction;
  /** With some lane on, the branch is taken if this is true in any of them; or, if `isInverted`, in none. */
  readonly condition: Expression;
  readonly isInverted: boolean;
  /** The copy into VCC that only the branch reads. */
  readonly vccCopy: Instruction | undefined;
}

const LONGEST_SCAN = 16;

function vccWriter(branch: Instruction): Instruction | undefined {
  let steps = 0;
  for (let each = branch.previous; each && steps < LONGEST_SCAN; each = each.previous) {
    if ((each.reads | each.writes) & VCC) return roleOf(each) === 'copy' && each.reads === 0 ? each : undefined;
    if (!each.opcode.isInert) steps++;
  }
  return undefined;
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
  const writer = isScc ? sccWriter(instruction.previous) : vccWriter(instruction);
  if (!writer) return undefined;
  if (isScc && !(writer.reads & EXEC))
    return { instruction, condition: slice(conditionOf(writer), 0, 1), isInverted, vccCopy: undefined };
  const mask = isScc ? writer.result() : writer.register(1)?.value;
  const logic = decode(writer).maskForm?.logic;
  const isWhole = isScc ? logic === 'AND' || logic === 'ANDN2' : !writer.register(1)?.subregister;
  const viewer = analysis.at(instruction);
  if (!mask || !isWhole || !isClearOutside(mask, viewer.region, analysis)) return undefined;
  return { instruction, condition: resolve(mask, 0, 1, viewer), isInverted, vccCopy: isScc ? undefined : writer };
}

/** Branches on SCC where the condition is a scalar one, or on its opposite where it is a negation. */
function simplifyBranch({ instruction, condition, isInverted, vccCopy }: Branch, editor: Editor): void {
  editor.attempt(SCALAR_BRANCH, instruction, 'cheaper', () => {
    if (vccCopy) editor.erase(vccCopy);
    const plan = Plan.replacing(instruction, editor.analysis);
    const { viewer } = plan;
    let [tested, inverts] = [condition, isInverted];
    for (let peeled = 0; peeled < 4; peeled++) {
      const inner = tested.kind === 'slice' ? viewer.expand(tested) : undefined;
      const [a, b] = inner?.kind === 'node' && inner.args.every(({ bits }) => bits === 1) ? inner.args : [];
      const rest = isConstant(a, 1) ? b : isConstant(b, 1) ? a : undefined;
      if (!rest || !(isA(inner, and) || isA(inner, xor))) break;
      [tested, inverts] = [rest, inverts !== isA(inner, xor)];
    }
    const again = tested.kind === 'slice' && tested.value.bank !== 'scc' ? (viewer.expand(tested) ?? tested) : tested;
    if (!isUniform(again, viewer) || !new Selector(plan).scc.replace(again)) return false;
    plan.emit(inverts ? 'S_CBRANCH_SCC0' : 'S_CBRANCH_SCC1', [], [instruction.operands[0] as Operand]);
    return editor.commit(plan);
  });
}

export function simplifyBranches(editor: Editor): void {
  const { analysis } = editor;
  if (analysis.isGeneric || analysis.hasHiddenExecChanges || analysis.sccCrossesBlocks) return;
  for (const block of analysis.order) {
    const branch = conditionalBranchOf(block, analysis);
    if (branch && !(branch.condition.kind === 'slice' && branch.condition.value.bank === 'scc' && !branch.vccCopy))
      simplifyBranch(branch, editor);
  }
}
