/** Moves computations whose sources are the same in every lane from the vector unit to the scalar unit. */

import type { Analysis } from '../../core/analysis/analysis.js';
import { isUndefined, type Leaf } from '../../core/analysis/resolve.js';
import { isUniform } from '../../core/analysis/uniformity.js';
import type { Viewer } from '../../core/analysis/view.js';
import { FAST_MATH_FLAGS } from '../../core/ir/flags.js';
import type { Instruction, Value } from '../../core/ir/graph.js';
import { movedOperand, roleOf } from '../../core/isa/decode.js';
import { type Expression, nodesOf, someLeaf } from '../../core/semantics/operation.js';
import type { Rewrite } from '../match/rule.js';
import type { Editor } from '../rewrite/editor.js';
import { forward } from '../rewrite/operands.js';
import type { Step } from '../rewrite/step.js';
import { Plan } from '../select/plan.js';
import { assign, isScalarLeaf } from '../select/registers.js';
import { planReplacement } from '../select/replace.js';

const UNIFORM_TO_SCALAR: Rewrite = {
  name: 'uniform-to-scalar',
  why: 'What is the same in every lane is computed once on the scalar unit, and needs no read back from a lane.',
};

/** Instructions that feed each other. They move together or not at all, since a value between units costs a move. */
interface Group {
  /** The results stand for the instructions, which earlier steps may have replaced. */
  readonly members: { readonly position: number; readonly result: Value }[];
  mergedInto?: Group;
}

const LARGEST_GROUP = 200;

const isLaneRead = (instruction: Instruction): boolean => roleOf(instruction) === 'readFirstLane';

function viewOf(instruction: Instruction, viewer: Viewer): Expression | undefined {
  return isLaneRead(instruction)
    ? viewer.operand(instruction, 1, 32)
    : viewer.view(instruction, 0, instruction.opcode.is.salu);
}

function findGroups(editor: Editor): Group[] {
  const { analysis } = editor;
  const groups: Group[] = [];
  const groupOfValue = new Map<Value, Group>();
  const groupOf = (value: Value): Group | undefined => {
    let group = groupOfValue.get(value);
    while (group?.mergedInto) group = group.mergedInto;
    return group;
  };
  const mayBeUniform = ({ firstRegister, defCount }: Instruction): boolean => {
    for (let operand = firstRegister; operand; operand = operand.nextRegister) {
      if (operand.position < defCount || operand.value.bank === 'sgpr') continue;
      const { definition } = operand.value;
      if (!definition || definition.opcode.isPhi) return false;
      if (definition.opcode.unit !== 'pseudo' && !movedOperand(definition) && !groupOfValue.has(operand.value))
        return false;
    }
    return true;
  };

  let position = 0;
  for (const instruction of analysis.withOpcode(({ unit }) => unit === 'valu')) {
    const result = instruction.result();
    position++;
    if (!result || instruction.isOpaque || !mayBeUniform(instruction)) continue;
    const viewer = analysis.at(instruction);
    const expression = viewOf(instruction, viewer);
    if (!expression || nodesOf(expression).some(({ operation }) => operation.usesLane)) continue;
    const feeders: Group[] = [];
    const isDivergent = someLeaf(expression, (leaf) => {
      const feeder = leaf.kind === 'slice' ? groupOf(leaf.value) : undefined;
      if (feeder && !feeders.includes(feeder)) feeders.push(feeder);
      return (
        !feeder && !isUniform(leaf, viewer) && !(isLaneRead(instruction) && leaf.kind === 'slice' && isUndefined(leaf))
      );
    });
    if (isDivergent || feeders.reduce((size, { members }) => size + members.length, 0) >= LARGEST_GROUP) continue;
    const [group = { members: [] }, ...others] = feeders;
    if (feeders.length === 0) groups.push(group);
    for (const other of others) {
      group.members.push(...other.members.splice(0));
      other.mergedInto = group;
    }
    group.members.push({ position, result });
    groupOfValue.set(result, group);
  }
  return groups.filter(({ members }) => members.length > 0);
}

function planOnScalarUnit(result: Value, analysis: Analysis): Plan | undefined {
  const instruction = result.definition;
  const expression = instruction && viewOf(instruction, analysis.at(instruction));
  if (!instruction || !expression) return undefined;
  if (!isLaneRead(instruction))
    return planReplacement(
      instruction,
      0,
      { expression, flags: instruction.flags & FAST_MATH_FLAGS, unit: 'scalar' },
      analysis,
    );
  const [leaf, plan] = [expression as Leaf, Plan.replacing(instruction, analysis)];
  if (isUndefined(leaf)) plan.emit('IMPLICIT_DEF', [result], []);
  return isUndefined(leaf) || (isScalarLeaf(leaf) && assign(leaf, result, plan)) ? plan : undefined;
}

export const moveUniformCode: Step = {
  rewrites: [UNIFORM_TO_SCALAR],
  run(editor) {
    for (const { members } of findGroups(editor)) {
      const results = members.sort((a, b) => a.position - b.position).map(({ result }) => result);
      const first = results[0]?.definition;
      if (!first) continue;
      editor.attempt(UNIFORM_TO_SCALAR, first, 'cheaper', () => {
        const moved = results.filter((result) => {
          const plan = planOnScalarUnit(result, editor.analysis);
          return plan && editor.commit(plan);
        });
        editor.eraseDeadCode();
        for (const result of moved) if (result.bank === 'vgpr') editor.tryStep(() => forward(result, editor));
        return moved.length > 0;
      });
    }
  },
};
