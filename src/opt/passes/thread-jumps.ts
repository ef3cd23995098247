/**
 * llc structures even uniform control flow: a path sets a flag, joins the others, and branches on the flag.
 * A predecessor that sets the flag to a constant can go straight to where the branch would send it.
 */

import { isPure } from '../../core/analysis/effects.js';
import { resolve } from '../../core/analysis/resolve.js';
import type { Viewer } from '../../core/analysis/view.js';
import { DEF, UNDEF } from '../../core/ir/flags.js';
import { type Block, type Instruction, type Operand, Value, VirtualOperand } from '../../core/ir/graph.js';
import { blockNumber, cloneOperand } from '../../core/ir/operand.js';
import { SCC } from '../../core/ir/physical.js';
import { decode } from '../../core/isa/decode.js';
import type { Expression } from '../../core/semantics/operation.js';
import type { Rewrite } from '../match/rule.js';
import type { Editor } from '../rewrite/editor.js';
import {
  blockOperand,
  GraphEditor,
  incoming,
  isPlainBlock,
  MOST_PREDECESSORS,
  phisOf,
} from '../rewrite/graph-editor.js';
import { repairUses } from '../rewrite/ssa-repair.js';
import { type Step, sccWithinBlocks } from '../rewrite/step.js';
import { Plan } from '../select/plan.js';
import { type Branch, conditionalBranchOf } from './branches.js';

const THREAD_JUMP: Rewrite = {
  name: 'thread-jump',
  why: 'A path that sets a uniform flag to a constant goes straight to where the branch on that flag would send it.',
};

const LARGEST_JOIN = 96;
/** The instructions besides the test that may be copied for each predecessor. */
const MOST_COPIED = 2;
const MOST_THREADINGS_PER_BLOCK = 4;

/** The expression with the join's PHIs replaced by what comes from one predecessor, and folded. */
function along(expression: Expression, from: Block, join: Block, viewer: Viewer, depth = 0): Expression {
  if (expression.kind === 'node')
    return viewer.apply(
      expression.operation,
      expression.args.map((arg) => along(arg, from, join, viewer, depth)),
    );
  const maker = expression.kind === 'slice' ? expression.value.definition : undefined;
  if (expression.kind !== 'slice' || maker?.block !== join || depth > 8) return expression;
  const source = maker.opcode.isPhi ? incoming(maker, from) : undefined;
  if (source)
    return source.flags & UNDEF
      ? expression
      : resolve(source.value, source.offset + expression.offset, expression.bits, viewer);
  const expansion = viewer.expand(expression);
  return expansion ? along(expansion, from, join, viewer, depth + 1) : expression;
}

function isPlainBranch(terminator: Instruction): boolean {
  const { role, test } = decode(terminator);
  return !terminator.isOpaque && (role === 'jump' || test?.register === 'scc' || test?.register === 'vcc');
}

const hasPlainBranches = (block: Block): boolean => block.terminators().every(isPlainBranch);

/** Copies the join, without its branch, to the end of `copy`. Returns what stands for each of its values there. */
function copyJoin(
  join: Block,
  from: Block,
  copy: Block,
  { instruction: branch, vccSetter }: Branch,
  editor: Editor,
): Map<Value, Value> {
  const plan = new Plan(editor.analysis, branch, copy, undefined);
  const twins = new Map<Value, Value>();
  const twinOf = (value: Value): Value => {
    twins.set(value, Value.fresh(value.className, value.type));
    return twins.get(value) as Value;
  };
  const renamed = ({ value, subregister, flags }: VirtualOperand): Operand =>
    new VirtualOperand(flags & DEF ? twinOf(value) : (twins.get(value) ?? value), subregister, flags);
  for (const instruction of join.instructions()) {
    if (instruction.opcode.isTerminator || instruction === vccSetter) continue;
    const source = instruction.opcode.isPhi ? incoming(instruction, from) : undefined;
    const result = instruction.result() as Value;
    if (!source) plan.add(instruction.withOperands(instruction.copyOperands(renamed)));
    else if (source.subregister || source.flags & UNDEF || source.value.className !== result.className)
      plan.emit('COPY', [twinOf(result)], [source.clone()]);
    else twins.set(result, source.value);
  }
  editor.commit(plan);
  return twins;
}

function thread(from: Block, join: Block, target: Block, branch: Branch, graph: GraphEditor): boolean {
  const { editor } = graph;
  const region = editor.analysis.regions.of(branch.instruction);
  graph.branchExplicitly(from, region);
  let copy = from;
  if (from.successors.length === 1) for (const each of from.terminators()) editor.erase(each);
  else {
    copy = graph.addBlock(from, join);
    graph.retarget(from, join, copy);
  }
  const twins = copyJoin(join, from, copy, branch, editor);
  graph.branch(copy, target, region);
  graph.setSuccessors(copy, [target]);
  graph.revisePhis(target, (operands, phi) => {
    const { value, subregister, flags } = incoming(phi, join) as VirtualOperand;
    editor.extend(twins.get(value) ?? value);
    operands.push(new VirtualOperand(twins.get(value) ?? value, subregister, flags & UNDEF), blockOperand(copy));
  });
  graph.dropEdgeFromPhis(from, join);
  return [...twins].every(([value, twin]) => repairUses(value, join, twin, copy, editor));
}

/** With one predecessor left, PHIs are copies, and a decided branch is a jump. */
function settle(join: Block, target: Block | undefined, branch: Branch | undefined, graph: GraphEditor): boolean {
  const { editor } = graph;
  const [from] = join.predecessors as [Block];
  const phis = phisOf(join);
  const after = phis.at(-1)?.next;
  for (const phi of phis) {
    const source = incoming(phi, from);
    if (!source || phi.isOpaque) return false;
    const plan = new Plan(editor.analysis, phi, join, after, phi);
    plan.emit('COPY', [cloneOperand(phi.operands[0] as Operand)], [source.clone()]);
    editor.commit(plan);
  }
  if (target && branch) {
    const abandoned = join.successors.find((block) => block !== target) as Block;
    // What only the other edge led to would be left unreachable, with PHIs that nothing feeds.
    if (!abandoned.predecessors.some((block) => block !== join && block.order < abandoned.order && block.order >= 0))
      return false;
    for (const each of [...join.terminators(), ...(branch.vccSetter ? [branch.vccSetter] : [])]) editor.erase(each);
    graph.branch(join, target, editor.analysis.regions.of(branch.instruction));
    graph.dropEdgeFromPhis(join, abandoned);
    graph.setSuccessors(join, [target]);
  }
  if (from.successors.length === 1 && hasPlainBranches(from) && join.instructions().length <= LARGEST_JOIN) {
    const region = editor.analysis.regions.of(join.first ?? from.last);
    for (const each of from.terminators()) editor.erase(each);
    graph.absorb(from, join, region);
  }
  return true;
}

function canCopy(join: Block, branch: Branch, editor: Editor): boolean {
  let size = 0;
  let weight = 0;
  for (let each = join.first; each; each = each.next) {
    if (each.opcode.isInert || each.opcode.isTerminator || each === branch.vccSetter) continue;
    if (
      ++size > LARGEST_JOIN ||
      !isPure(each, editor.analysis) ||
      each.opcode.is.convergent ||
      each.writes & ~SCC ||
      each.result()?.isPinned
    )
      return false;
    let feedsOthers = false;
    for (let use = each.result()?.firstUse, seen = 0; use && seen < 8; use = use.nextUse, seen++)
      feedsOthers ||= use.instruction.block !== join && !use.instruction.opcode.isPhi;
    if (feedsOthers || each.opcode.unit === 'memory') weight += editor.analysis.costs.of(each).instructions;
    if (weight > MOST_COPIED) return false;
  }
  return true;
}

/** Threads one predecessor of the join, and returns the block that it now goes to. */
function threadOne(join: Block, graph: GraphEditor): Block | undefined {
  const { editor } = graph;
  const branch =
    join.loop?.header !== join && join.predecessors.length <= MOST_PREDECESSORS
      ? conditionalBranchOf(join, editor.analysis)
      : undefined;
  if (
    !branch ||
    !isPlainBlock(join) ||
    !canCopy(join, branch, editor) ||
    join.predecessors.some(({ order }) => order < 0)
  )
    return undefined;
  const taken = join.successors.find(({ number }) => number === blockNumber(branch.instruction.operands[0]));
  const other = join.successors.find((block) => block !== taken);
  const targetFrom = (from: Block): Block | undefined => {
    const outcome = along(branch.condition, from, join, editor.analysis.at(branch.instruction));
    return outcome.kind !== 'constant' ? undefined : (outcome.value === 1) !== branch.isInverted ? taken : other;
  };
  for (const from of join.predecessors) {
    const target = hasPlainBranches(from) && from.loop === join.loop ? targetFrom(from) : undefined;
    if (!target || target === join || from === join) continue;
    const isLast = join.predecessors.length === 1;
    const change = (): boolean =>
      isLast ? settle(join, target, branch, graph) : thread(from, join, target, branch, graph);
    if (editor.attempt(THREAD_JUMP, branch.instruction, 'always', change)) return target;
  }
  return undefined;
}

export const threadJumps: Step = {
  rewrites: [THREAD_JUMP],
  needs: [sccWithinBlocks],
  run(editor) {
    const { analysis } = editor;
    const graph = new GraphEditor(editor);
    let budget = MOST_THREADINGS_PER_BLOCK * analysis.order.length;
    for (const join of analysis.order) {
      let hasThreaded = false;
      while (budget > 0 && !graph.isRemoved(join) && threadOne(join, graph)) {
        hasThreaded = true;
        budget--;
      }
      const last = join.last;
      if (hasThreaded && last && join.predecessors.length === 1 && phisOf(join).length > 0)
        editor.attempt(THREAD_JUMP, last, 'always', () => settle(join, undefined, undefined, graph));
    }
    graph.finish();
  },
};
