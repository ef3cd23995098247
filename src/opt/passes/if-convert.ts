/** Turns small divergent ifs into selects: both arms always run, and the EXEC changes and branches go. */

import type { Analysis } from '../../core/analysis/analysis.js';
import { isPure, isReplaceable } from '../../core/analysis/effects.js';
import { loopWeight } from '../../core/analysis/frequency.js';
import { ignoresInactiveLanes } from '../../core/analysis/register-use.js';
import { isUndefined, resolve } from '../../core/analysis/resolve.js';
import { mayLoadEarly } from '../../core/analysis/speculation.js';
import { physical } from '../../core/ir/fixed-operands.js';
import { UNDEF } from '../../core/ir/flags.js';
import { type Block, type Instruction, type Operand, Value, type VirtualOperand } from '../../core/ir/graph.js';
import { blockNumber, isExplicitExec, use } from '../../core/ir/operand.js';
import { EXEC, MODE, SCC } from '../../core/ir/physical.js';
import { constantOf } from '../../core/isa/constants.js';
import { decode, movedOperand, onlyJumpsAfter, roleOf } from '../../core/isa/decode.js';
import { hasDualIssue } from '../../core/isa/dual.js';
import type { Role } from '../../core/isa/roles.js';
import { select } from '../../core/semantics/integer.js';
import { type Expression, isSame, slice } from '../../core/semantics/operation.js';
import type { Rewrite } from '../match/rule.js';
import { GraphEditor, incoming, isPlainBlock, phisOf } from '../rewrite/graph-editor.js';
import { type Step, sccWithinBlocks } from '../rewrite/step.js';
import { Plan } from '../select/plan.js';
import { joinWords } from '../select/registers.js';
import { deliver } from '../select/replace.js';
import { Selector } from '../select/selector.js';

const IF_TO_SELECT: Rewrite = {
  name: 'if-to-select',
  why: 'Running a short arm in every lane and choosing afterwards costs less than changing EXEC twice.',
};

/** The issue cycles of an arm that may run with no lane wanting it; a skipped arm's branch costs about half. */
const LONGEST_ARM = 16;
const MOST_REMEMBERED = 16;

/** `from` ends in `opener`, which runs `arm` for some lanes; all meet again in `join`. */
interface Arm {
  readonly from: Block;
  readonly opener: Instruction;
  readonly arm: Block;
  readonly join: Block;
}

const PLUMBING: readonly Role[] = ['copy', 'tuple', 'insert', 'undefined'];

function canAlwaysRun(instruction: Instruction, analysis: Analysis): boolean {
  const { opcode, reads, writes, operands } = instruction;
  const { role, traits } = decode(instruction);
  if (!isPure(instruction, analysis) || opcode.is.convergent || reads & ~(EXEC | MODE | SCC) || writes & ~SCC)
    return false;
  if (opcode.is.loads) return mayLoadEarly(instruction, analysis);
  // Only the wave's own mask has a stand-in: not a half of it, nor wave32's unused upper half.
  if (operands.some((operand) => isExplicitExec(operand) && operand.name !== analysis.target.exec)) return false;
  if (opcode.unit === 'pseudo' ? !PLUMBING.includes(role) : traits.isBoundToPlace && role !== 'globalAddress')
    return false;
  // A compare will now give bits for lanes that had 0.
  const mask = opcode.is.valu
    ? [instruction.result(0), instruction.result(1)].find((value) => value?.bank === 'sgpr')
    : undefined;
  return !mask || ignoresInactiveLanes(mask, analysis.regions.of(instruction), analysis);
}

function armAfter(from: Block, role: 'if' | 'else', analysis: Analysis): Arm | undefined {
  const opener = from.firstTerminator;
  if (!opener || roleOf(opener) !== role || opener.isOpaque || !onlyJumpsAfter(opener)) return undefined;
  const join = from.successors.find(({ number }) => number === blockNumber(opener.operands[2]));
  const arm = from.successors.find((block) => block !== join);
  if (join?.predecessors.length !== 2 || arm?.predecessors.length !== 1) return undefined;
  if (arm.successors.length !== 1 || arm.successors[0] !== join || opener.result()?.useCount !== 1) return undefined;
  if (!isPlainBlock(arm) || !isPlainBlock(join)) return undefined;
  let cycles = 0;
  for (let each = arm.first; each; each = each.next) {
    if (each.opcode.isInert || roleOf(each) === 'jump') continue;
    cycles += analysis.costs.of(each).cycles;
    if (cycles > LONGEST_ARM || !canAlwaysRun(each, analysis)) return undefined;
  }
  return { from, opener, arm, join };
}

/** What a scalar value of the arm comes to when no lane is on: all zeros, all ones, or another value. */
function withoutLanes(operand: Operand | undefined, arm: Block, depth = 0): 0n | -1n | Value | undefined {
  if (operand?.kind !== 'virtual') {
    const bits = isExplicitExec(operand) ? 0n : BigInt.asIntN(64, BigInt(constantOf(operand, 64) ?? 1));
    return bits === 0n || bits === -1n ? bits : undefined;
  }
  const maker = operand.value.definition;
  if (operand.subregister || !maker || depth > 4) return undefined;
  if (movedOperand(maker) && (maker.block === arm || maker.reads === 0))
    return withoutLanes(movedOperand(maker), arm, depth + 1) ?? operand.value;
  if (maker.block !== arm) return operand.value;
  const [a, plain] = [1, 2].map((position) => withoutLanes(maker.operands[position], arm, depth + 1));
  const logic = decode(maker).maskForm?.logic;
  const isNegated = logic === 'ANDN2' || logic === 'ORN2';
  const operation = logic === 'ANDN2' ? 'AND' : logic === 'ORN2' ? 'OR' : logic;
  const b = !isNegated ? plain : typeof plain === 'bigint' ? (~plain as 0n | -1n) : undefined;
  const [absorbing, neutral] =
    operation === 'AND' ? ([0n, -1n] as const) : ([operation === 'OR' ? -1n : undefined, 0n] as const);
  if (operation !== 'AND' && operation !== 'OR' && operation !== 'XOR') return undefined;
  return absorbing !== undefined && (a === absorbing || b === absorbing)
    ? absorbing
    : a === neutral
      ? b
      : b === neutral
        ? a
        : undefined;
}

class Conversion {
  /** The last instruction before the place where the `if` stood. */
  private readonly top: Instruction | undefined;
  /** llc often gives a value two PHIs, whole and in words. */
  private readonly choices: { choice: Expression; result: Value; offset: number }[] = [];

  /** The head's terminators are gone. */
  constructor(
    private readonly graph: GraphEditor,
    private readonly opener: Instruction,
    private readonly head: Block,
    private readonly condition: VirtualOperand,
  ) {
    this.top = head.last;
  }

  private plan(before: Instruction | undefined = undefined): Plan {
    return new Plan(this.graph.editor.analysis, this.opener, this.head, before);
  }

  /** Runs the arm in the head, and turns the join's PHIs into selects. `isElse` gives it the other lanes. */
  flatten({ from, arm, join }: Arm, isElse: boolean): boolean {
    const { editor } = this.graph;
    const site = editor.analysis.at(this.opener);
    const phis = phisOf(join).map((phi) => ({ phi, skipped: incoming(phi, from), taken: incoming(phi, arm) }));
    // A scalar PHI is a lane mask that the arm merges its lanes into, so the arm's value is right in every case.
    for (const { phi, skipped, taken } of phis) {
      if (!skipped || !taken || phi.isOpaque) return false;
      if (phi.result()?.bank === 'vgpr' || isUndefined(resolve(skipped.value, skipped.offset, skipped.bits, site)))
        continue;
      const idle = withoutLanes(taken, arm);
      if (phi.result()?.bank !== 'sgpr' || idle === undefined || idle !== withoutLanes(skipped, arm)) return false;
    }
    let lanes: Value | undefined;
    for (const instruction of arm.instructions()) {
      if (instruction.opcode.isTerminator) continue;
      const readsExec = instruction.operands.some(isExplicitExec);
      if (readsExec && !lanes && this.top && !this.top.block) return false;
      if (readsExec) lanes ??= this.armLanes(isElse);
      editor.move(instruction, this.head, undefined, site.region);
      if (!readsExec) continue;
      const operands = instruction
        .copyOperands()
        .map((operand) => (isExplicitExec(operand) ? use(lanes as Value) : operand));
      editor.replace(instruction, instruction.withOperands(operands));
    }
    this.graph.remove(arm);
    return phis.every(({ phi, skipped, taken }) => {
      const plan = this.plan();
      editor.erase(phi);
      return (
        this.merge(phi.result() as Value, skipped as VirtualOperand, taken as VirtualOperand, isElse, plan) &&
        editor.commit(plan)
      );
    });
  }

  /** At the top, where the `if` stood, SCC is free. */
  private armLanes(isElse: boolean): Value {
    const plan = this.plan(this.top ? this.top.next : this.head.first);
    const { maskClass, waveSize, exec } = plan.target;
    const lanes = Value.fresh(maskClass.name);
    plan.emit(`S_${isElse ? 'ANDN2' : 'AND'}_B${waveSize}`, [lanes], [physical(exec), this.condition.clone(0)]);
    this.graph.editor.commit(plan);
    return lanes;
  }

  private merge(result: Value, skipped: VirtualOperand, taken: VirtualOperand, isElse: boolean, plan: Plan): boolean {
    const { viewer } = plan;
    if (result.bank === 'sgpr') return Boolean(plan.emit('COPY', [result], [taken.clone(taken.flags & UNDEF)]));
    const bits = Math.min(result.bits, 32);
    const words = Array.from({ length: result.bits / bits }, (_, index) => {
      const [a, b] = [taken, skipped].map((operand) =>
        operand.flags & UNDEF ? undefined : resolve(operand.value, operand.offset + index * bits, bits, viewer),
      );
      if (!a || !b || isUndefined(a) || isUndefined(b) || isSame(a, b)) return isUndefined(a) ? (b ?? a) : a;
      const condition = resolve(this.condition.value, 0, 1, viewer);
      const choice = isElse ? select(condition, b, a) : select(condition, a, b);
      const earlier = this.choices.find((each) => each.result !== result && isSame(each.choice, choice));
      if (earlier) return slice(earlier.result, earlier.offset, bits);
      this.choices.push({ choice, result, offset: index * bits });
      if (this.choices.length > MOST_REMEMBERED) this.choices.shift();
      return new Selector(plan).compute(choice, 'vector');
    });
    if (!words.every((word) => word !== undefined)) return false;
    const whole = words.length > 1 ? joinWords(words, 'vgpr', plan) : words[0];
    return whole !== undefined && deliver(whole, result, plan);
  }
}

/**
 * A full SIMD does the scalar work of an if beside its vector work, so there each select is a loss. A function may grow by
 * this share of its vector work, for what a wave alone gains.
 */
const SELECT_SHARE = 0.01;
/** A select outside loops takes less time than one branch, in any function. */
const FREE_SELECTS = 1;

class SelectBudget {
  private left: number | undefined;

  constructor(private readonly analysis: Analysis) {}

  spend(cycles: number): boolean {
    // In the longer block more instructions find a partner, which makes up for the selects.
    if (cycles <= 0 || hasDualIssue(this.analysis.target)) return true;
    this.left ??= Math.max(FREE_SELECTS, SELECT_SHARE * this.vectorWork());
    if (cycles > this.left) return false;
    this.left -= cycles;
    return true;
  }

  private vectorWork(): number {
    let sum = 0;
    for (const each of this.analysis.fn.instructions())
      sum += this.analysis.costs.of(each).vectorCycles * loopWeight(each.block as Block);
    return sum;
  }
}

function convert(head: Block, graph: GraphEditor, budget: SelectBudget): boolean {
  const { editor } = graph;
  const { analysis } = editor;
  const first = armAfter(head, 'if', analysis);
  const condition = first?.opener.register(1);
  if (!first || !condition || condition.subregister || condition.flags & UNDEF) return false;
  const closerOf = ({ opener }: Arm): Instruction | undefined => opener.result()?.firstUse?.instruction;
  const second = roleOf(closerOf(first)) === 'else' ? armAfter(first.join, 'else', analysis) : undefined;
  const last = second ?? first;
  const closer = closerOf(last);
  if (closer?.block !== last.join || roleOf(closer) !== 'endIf' || (second && second.opener !== closerOf(first)))
    return false;
  // llc may restore EXEC at the top of a block, so nothing that depends on it may stand before the restoring.
  const restorers = second ? [second.opener, closer] : [closer];
  if (!restorers.every((restorer) => isLaneBlind(restorer))) return false;

  return editor.attempt(IF_TO_SELECT, first.opener, 'cheaper', () => {
    const region = analysis.regions.of(first.opener);
    for (const instruction of [...head.terminators(), ...(second?.from.terminators() ?? []), closer])
      editor.erase(instruction);
    const conversion = new Conversion(graph, first.opener, head, condition);
    if (!conversion.flatten(first, false)) return false;
    if (second) {
      for (const instruction of second.from.instructions()) editor.move(instruction, head, undefined, region);
      graph.remove(second.from);
      if (!conversion.flatten(second, true)) return false;
    }
    graph.absorb(head, last.join, region);
    editor.eraseDeadCode();
    return budget.spend(editor.added('vectorCycles') * loopWeight(head));
  });
}

/** Whether what precedes the instruction in its block means the same under the EXEC before and after it. */
function isLaneBlind(restorer: Instruction): boolean {
  for (let each = restorer.previous; each; each = each.previous)
    if (
      !each.opcode.isInert &&
      (!isReplaceable(each) || each.opcode.is.convergent || each.operands.some(isExplicitExec))
    )
      return false;
  return true;
}

export const convertIfs: Step = {
  rewrites: [IF_TO_SELECT],
  needs: [sccWithinBlocks],
  run(editor) {
    const graph = new GraphEditor(editor);
    const budget = new SelectBudget(editor.analysis);
    const pending = editor.analysis.order.toReversed();
    for (let head = pending.pop(); head; head = pending.pop())
      // The head may now end in the next if, or be the whole arm of an outer one, which starts a block or two up.
      if (!graph.isRemoved(head) && convert(head, graph, budget)) {
        const [parent] = head.predecessors;
        pending.push(...(parent?.predecessors.slice(0, 2) ?? []), ...(parent ? [parent] : []), head);
      }
    graph.finish();
  },
};
