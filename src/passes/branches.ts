/** Uniform conditional branches: what they test, and cheaper ways to test it. */

import { isClearOutside } from '../analysis/register-use.js';
import { resolve } from '../analysis/resolve.js';
import { conditionOf, sccWriter } from '../analysis/scc.js';
import { isUniform } from '../analysis/uniformity.js';
import type { Block } from '../ir/block.js';
import type { Instruction } from '../ir/instruction.js';
import type { Operand } from '../ir/operand.js';
import { VCC } from '../ir/physical.js';
import type { Value } from '../ir/value.js';
import type { Editor } from '../rewrite/editor.js';
import { onlyJumpsAfter } from '../rewrite/graph-editor.js';
import { PROCEDURES } from '../rules/procedures.js';
import { Cursor } from '../select/cursor.js';
import { Selector } from '../select/selector.js';
import { xor } from '../semantics/integer.js';
import { type Expression, isA, isConstant, slice } from '../semantics/operation.js';
import { perOpcode } from '../target/opcodes.js';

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
    if ((each.reads | each.writes) & VCC) return each.opcode.name === 'COPY' && each.reads === 0 ? each : undefined;
    if (!each.opcode.isRemark) steps++;
  }
  return undefined;
}

const testOf = perOpcode(({ name }) => {
  const [, register, sense] = /^S_CBRANCH_(SCC|VCC)(0|1|N?Z)$/.exec(name) ?? [];
  return register ? { register, isInverted: sense === '0' || sense === 'Z' } : undefined;
});

export function conditionalBranchOf(block: Block): Branch | undefined {
  const instruction = block.firstTerminator;
  const test = instruction && !instruction.isOpaque ? testOf(instruction.opcode) : undefined;
  if (!instruction || !test || !onlyJumpsAfter(instruction)) return undefined;
  const { register, isInverted } = test;
  if (
    block.successors.length !== 2 ||
    block.successors.some(({ liveIns }) => liveIns.some((name) => /^\$(vcc|scc)/.test(name)))
  )
    return undefined;
  const writer = register === 'SCC' ? sccWriter(instruction.previous) : vccWriter(instruction);
  const readsExec = writer?.operands.some((operand) => operand.kind === 'physical' && operand.name.startsWith('exec'));
  if (register === 'SCC' && !readsExec)
    return writer && { instruction, condition: slice(conditionOf(writer), 0, 1), isInverted, vccCopy: undefined };
  const mask: Value | undefined = register === 'SCC' ? writer?.result() : writer?.register(1)?.value;
  const isWhole = register === 'SCC' ? writer?.opcode.name.startsWith('S_AND') : !writer?.register(1)?.subregister;
  if (!mask || !isWhole || !isClearOutside(mask, instruction.region)) return undefined;
  return {
    instruction,
    condition: resolve(mask, 0, 1, instruction),
    isInverted,
    vccCopy: register === 'VCC' ? writer : undefined,
  };
}

/** Branches on SCC where the condition is a scalar one, or on its opposite where it is a negation. */
function simplifyBranch({ instruction, condition, isInverted, vccCopy }: Branch, editor: Editor): void {
  editor.attempt(PROCEDURES.scalarBranch, instruction, 'cheaper', () => {
    if (vccCopy) editor.erase(vccCopy);
    const cursor = Cursor.replacing(instruction, editor);
    const { viewer } = cursor;
    let [tested, inverts] = [condition, isInverted];
    for (let peeled = 0; peeled < 4; peeled++) {
      const inner = tested.kind === 'slice' ? viewer.expand(tested) : undefined;
      const [a, b] = inner?.kind === 'node' && inner.args.every(({ bits }) => bits === 1) ? inner.args : [];
      const rest = isConstant(a, 1) ? b : isConstant(b, 1) ? a : undefined;
      if (!rest || !inner || inner.kind !== 'node' || !['and', 'xor'].includes(inner.operation.family.label)) break;
      [tested, inverts] = [rest, inverts !== isA(inner, xor)];
    }
    const again = tested.kind === 'slice' && tested.value.bank !== 'scc' ? (viewer.expand(tested) ?? tested) : tested;
    if (!isUniform(again, viewer) || !new Selector(cursor).scc.replace(again)) return false;
    cursor.emit(inverts ? 'S_CBRANCH_SCC0' : 'S_CBRANCH_SCC1', [], [instruction.operands[0] as Operand]);
    return true;
  });
}

export function simplifyBranches(editor: Editor): void {
  const { analysis } = editor;
  if (analysis.isGeneric || analysis.hasHiddenExecChanges || analysis.sccCrossesBlocks) return;
  for (const block of analysis.order) {
    const branch = conditionalBranchOf(block);
    if (branch && !(branch.condition.kind === 'slice' && branch.condition.value.bank === 'scc' && !branch.vccCopy))
      simplifyBranch(branch, editor);
  }
}
