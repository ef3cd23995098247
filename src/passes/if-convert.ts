/** Turns small divergent ifs into selects: both arms always run, and the EXEC changes and branches go. */

import { isPure, isReplaceable } from '../analysis/effects.js';
import { ignoresInactiveLanes } from '../analysis/register-use.js';
import { isUndefined, resolve } from '../analysis/resolve.js';
import { mayLoadEarly } from '../analysis/speculation.js';
import type { Block } from '../ir/block.js';
import type { Instruction } from '../ir/instruction.js';
import {
  blockNumber,
  IMPLICIT,
  type Operand,
  type PhysicalOperand,
  physical,
  UNDEF,
  use,
  type VirtualOperand,
} from '../ir/operand.js';
import { EXEC, MODE, SCC } from '../ir/physical.js';
import type { Value } from '../ir/value.js';
import { footprintOf } from '../isa/cost.js';
import { constantOf, movedOperand } from '../isa/decode.js';
import type { Editor } from '../rewrite/editor.js';
import { GraphEditor, incoming, isPlainBlock, onlyJumpsAfter, phisOf } from '../rewrite/graph-editor.js';
import { PROCEDURES } from '../rules/procedures.js';
import { Cursor } from '../select/cursor.js';
import { joinWords } from '../select/registers.js';
import { deliver } from '../select/replace.js';
import { Selector } from '../select/selector.js';
import { select } from '../semantics/integer.js';
import { isSame } from '../semantics/operation.js';

/** The issue cycles of an arm that may run with no lane wanting it; a skipped arm's branch costs about half. */
const LONGEST_ARM = 16;

/** `from` ends in `opener`, which runs `arm` for some lanes; all meet again in `join`. */
interface Arm {
  readonly from: Block;
  readonly opener: Instruction;
  readonly arm: Block;
  readonly join: Block;
}

const readsExecItself = (operand: Operand): boolean =>
  operand.kind === 'physical' && operand.name.startsWith('exec') && !(operand.flags & IMPLICIT);

function canAlwaysRun(instruction: Instruction, editor: Editor): boolean {
  const { opcode, reads, writes } = instruction;
  if (
    !isPure(instruction, editor.analysis) ||
    opcode.isPhi ||
    opcode.is.convergent ||
    reads & ~(EXEC | MODE | SCC) ||
    writes & ~SCC
  )
    return false;
  if (opcode.is.loads) return mayLoadEarly(instruction, editor.analysis);
  // Only the wave's own mask has a stand-in: not a half of it, nor wave32's unused upper half.
  const { exec } = editor.fn.target;
  if (instruction.operands.some((operand) => readsExecItself(operand) && (operand as PhysicalOperand).name !== exec))
    return false;
  if (
    opcode.unit === 'pseudo'
      ? !/^(COPY|REG_SEQUENCE|INSERT_SUBREG|IMPLICIT_DEF)$/.test(opcode.name)
      : opcode.name.startsWith('SI_') && opcode.name !== 'SI_PC_ADD_REL_OFFSET'
  )
    return false;
  // A compare will now give bits for lanes that had 0.
  const mask = opcode.is.valu
    ? [instruction.result(0), instruction.result(1)].find((value) => value?.bank === 'sgpr')
    : undefined;
  return !mask || ignoresInactiveLanes(mask, instruction.region, editor.analysis);
}

function armAfter(from: Block, openerName: string, editor: Editor): Arm | undefined {
  const opener = from.firstTerminator;
  if (opener?.opcode.name !== openerName || opener.isOpaque || !onlyJumpsAfter(opener)) return undefined;
  const join = from.successors.find(({ number }) => number === blockNumber(opener.operands[2]));
  const arm = from.successors.find((block) => block !== join);
  if (join?.predecessors.length !== 2 || arm?.predecessors.length !== 1) return undefined;
  if (arm.successors.length !== 1 || arm.successors[0] !== join || opener.result()?.useCount !== 1) return undefined;
  if (!isPlainBlock(arm) || !isPlainBlock(join)) return undefined;
  let cycles = 0;
  for (let each = arm.first; each; each = each.next) {
    if (each.opcode.isRemark || each.opcode.name === 'S_BRANCH') continue;
    cycles += footprintOf(each, editor.fn.target).cycles;
    if (cycles > LONGEST_ARM || !canAlwaysRun(each, editor)) return undefined;
  }
  return { from, opener, arm, join };
}

/** What a scalar value of the arm comes to when no lane is on: all zeros, all ones, or another value. */
function withoutLanes(operand: Operand | undefined, arm: Block, depth = 0): 0n | -1n | Value | undefined {
  if (operand?.kind !== 'virtual') {
    const bits = operand && readsExecItself(operand) ? 0n : BigInt.asIntN(64, BigInt(constantOf(operand, 64) ?? 1));
    return bits === 0n || bits === -1n ? bits : undefined;
  }
  const maker = operand.value.definition;
  if (operand.subregister || !maker || depth > 4) return undefined;
  if (movedOperand(maker) && (maker.block === arm || maker.reads === 0))
    return withoutLanes(movedOperand(maker), arm, depth + 1) ?? operand.value;
  if (maker.block !== arm) return operand.value;
  const [a, plain] = [1, 2].map((position) => withoutLanes(maker.operands[position], arm, depth + 1));
  const [, operation, isNegated] = /^S_(AND|OR|XOR)(N2)?_B/.exec(maker.opcode.name) ?? [];
  const b = !isNegated ? plain : typeof plain === 'bigint' ? (~plain as 0n | -1n) : undefined;
  const [absorbing, neutral] =
    operation === 'AND' ? ([0n, -1n] as const) : ([operation === 'OR' ? -1n : undefined, 0n] as const);
  if (!operation) return undefined;
  return absorbing !== undefined && (a === absorbing || b === absorbing)
    ? absorbing
    : a === neutral
      ? b
      : b === neutral
        ? a
        : undefined;
}

class Conversion {
  constructor(
    private readonly graph: GraphEditor,
    private readonly cursor: Cursor,
    private readonly condition: VirtualOperand,
  ) {}

  /** Runs the arm in the head, and turns the join's PHIs into selects. `isElse` gives it the other lanes. */
  flatten({ from, arm, join }: Arm, isElse: boolean): boolean {
    const { editor, block, region } = this.cursor;
    const phis = phisOf(join).map((phi) => ({ phi, skipped: incoming(phi, from), taken: incoming(phi, arm) }));
    // A scalar PHI is a lane mask that the arm merges its lanes into, so the arm's value is right in every case.
    for (const { phi, skipped, taken } of phis) {
      if (!skipped || !taken || phi.isOpaque) return false;
      if (phi.result()?.bank === 'vgpr' || isUndefined(resolve(skipped.value, skipped.offset, skipped.bits, phi)))
        continue;
      const idle = withoutLanes(taken, arm);
      if (phi.result()?.bank !== 'sgpr' || idle === undefined || idle !== withoutLanes(skipped, arm)) return false;
    }
    let lanes: Value | undefined;
    for (const instruction of arm.instructions()) {
      if (instruction.opcode.isTerminator) continue;
      if (!lanes && instruction.operands.some(readsExecItself)) {
        if (this.top && !this.top.block) return false;
        lanes = this.armLanes(isElse);
      }
      editor.move(instruction, block, undefined, region);
      if (lanes && instruction.operands.some(readsExecItself))
        this.cursor.revise(instruction, (operand) => (readsExecItself(operand) ? use(lanes as Value) : undefined));
    }
    this.graph.remove(arm);
    return phis.every(({ phi, skipped, taken }) =>
      this.merge(phi, skipped as VirtualOperand, taken as VirtualOperand, isElse),
    );
  }

  private armLanes(isElse: boolean): Value {
    const { editor, target, block } = this.cursor;
    const lanes = editor.fn.newValue(target.maskClass.name);
    // At the top, where the SI_IF stood, SCC is free.
    const exec = physical(target.exec);
    this.cursor.before = this.top ? this.top.next : block.first;
    this.cursor.emit(`S_${isElse ? 'ANDN2' : 'AND'}_B${target.waveSize}`, [lanes], [exec, this.condition.clone(0)]);
    this.cursor.before = undefined;
    editor.extend(lanes);
    return lanes;
  }

  /** The last instruction before the place where the SI_IF stood. */
  top: Instruction | undefined = undefined;

  private merge(phi: Instruction, skipped: VirtualOperand, taken: VirtualOperand, isElse: boolean): boolean {
    const { cursor } = this;
    const { editor, model } = cursor;
    const result = phi.result() as Value;
    editor.erase(phi);
    if (result.bank === 'sgpr') return Boolean(cursor.emit('COPY', [result], [taken.clone(taken.flags & UNDEF)]));
    const firstNewValue = editor.fn.values.length;
    const bits = Math.min(result.bits, 32);
    const words = Array.from({ length: result.bits / bits }, (_, index) => {
      const [a, b] = [taken, skipped].map((operand) =>
        operand.flags & UNDEF ? undefined : resolve(operand.value, operand.offset + index * bits, bits, model),
      );
      if (!a || !b || isUndefined(a) || isUndefined(b) || isSame(a, b)) return isUndefined(a) ? (b ?? a) : a;
      const condition = resolve(this.condition.value, 0, 1, model);
      return new Selector(cursor).compute(isElse ? select(condition, b, a) : select(condition, a, b), 'vector');
    });
    if (!words.every((word) => word !== undefined)) return false;
    const whole = words.length > 1 ? joinWords(words, 'vgpr', cursor) : words[0];
    return whole !== undefined && deliver(whole, result, firstNewValue, cursor);
  }
}

function convert(head: Block, graph: GraphEditor): boolean {
  const { editor } = graph;
  const first = armAfter(head, 'SI_IF', editor);
  const condition = first?.opener.register(1);
  if (!first || !condition || condition.subregister || condition.flags & UNDEF) return false;
  const closerOf = ({ opener }: Arm): Instruction | undefined => opener.result()?.firstUse?.instruction;
  const second = closerOf(first)?.opcode.name === 'SI_ELSE' ? armAfter(first.join, 'SI_ELSE', editor) : undefined;
  const last = second ?? first;
  const closer = closerOf(last);
  if (
    closer?.opcode.name !== 'SI_END_CF' ||
    closer.block !== last.join ||
    (second && second.opener !== closerOf(first))
  )
    return false;
  // llc may restore EXEC at the top of a block, so nothing that depends on it may stand before the restoring.
  const restorers = second ? [second.opener, closer] : [closer];
  if (!restorers.every((restorer) => isLaneBlind(restorer))) return false;

  return editor.attempt(PROCEDURES.ifToSelect, first.opener, 'cheaper', () => {
    const { region } = first.opener;
    const cursor = new Cursor(editor, first.opener, head, undefined);
    const conversion = new Conversion(graph, cursor, condition);
    for (const instruction of [...head.terminators(), ...(second?.from.terminators() ?? []), closer])
      editor.erase(instruction);
    conversion.top = head.last;
    if (!conversion.flatten(first, false)) return false;
    if (second) {
      for (const instruction of second.from.instructions()) editor.move(instruction, head, undefined, region);
      graph.remove(second.from);
      if (!conversion.flatten(second, true)) return false;
    }
    graph.absorb(head, last.join, region);
    return true;
  });
}

/** Whether what precedes the instruction in its block means the same under the EXEC before and after it. */
function isLaneBlind(restorer: Instruction): boolean {
  for (let each = restorer.previous; each; each = each.previous)
    if (
      !each.opcode.isRemark &&
      (!isReplaceable(each) || each.opcode.is.convergent || each.operands.some(readsExecItself))
    )
      return false;
  return true;
}

export function convertIfs(editor: Editor): void {
  if (editor.analysis.isGeneric || editor.analysis.hasHiddenExecChanges || editor.analysis.sccCrossesBlocks) return;
  const graph = new GraphEditor(editor);
  const pending = editor.analysis.order.toReversed();
  for (let head = pending.pop(); head; head = pending.pop())
    // The head may now end in the next if, or be the whole arm of an outer one, which starts a block or two up.
    if (!graph.isRemoved(head) && convert(head, graph)) {
      const [parent] = head.predecessors;
      pending.push(...(parent?.predecessors.slice(0, 2) ?? []), ...(parent ? [parent] : []), head);
    }
  graph.finish();
}
