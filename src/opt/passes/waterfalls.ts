/**
 * Where an operand that must be scalar has ended up in VGPRs, llc makes a loop. Each trip reads the first lane, and runs
 * the instruction for the lanes that hold the same.
 */
import { writesLiveScc } from '../../core/analysis/effects.js';
import { findRegions } from '../../core/analysis/exec.js';
import { partOf } from '../../core/analysis/resolve.js';
import { isSameInAllLanes } from '../../core/analysis/uniform-vectors.js';
import type { Viewer } from '../../core/analysis/view.js';
import type { Block, Instruction, Operand } from '../../core/ir/graph.js';
import { blockNumber, isExplicitExec } from '../../core/ir/operand.js';
import { EXEC } from '../../core/ir/physical.js';
import { decode, onlyJumpsAfter, roleOf } from '../../core/isa/decode.js';
import * as i from '../../core/semantics/integer.js';
import { type Expression, isA, isSame } from '../../core/semantics/operation.js';
import type { Target } from '../../core/target/target.js';
import type { Rewrite } from '../match/rule.js';
import type { Editor } from '../rewrite/editor.js';
import { GraphEditor, isPlainBlock, phisOf } from '../rewrite/graph-editor.js';
import { applyChanges } from '../rewrite/operands.js';
import { type Step, sccWithinBlocks } from '../rewrite/step.js';
import { Plan } from '../select/plan.js';
import { assign, isScalarLeaf, operandOf } from '../select/registers.js';

const UNIFORM_WATERFALL: Rewrite = {
  name: 'uniform-waterfall',
  why: 'A loop over the lanes that share a descriptor takes one trip if all lanes do.',
};

/** A descriptor and a sampler take six comparisons. */
const DEEPEST_CONDITION = 12;

interface Waterfall {
  readonly blocks: readonly [entrance: Block, header: Block, body: Block, exit: Block];
  /** Copies EXEC ahead of the loop. */
  readonly save: Instruction;
  /** Leaves the lanes on that agree with the first. */
  readonly narrow: Instruction;
  readonly restore: Instruction;
}

const changesLanes = (instruction: Instruction): boolean =>
  (instruction.writes & EXEC) !== 0 || decode(instruction).traits.changesLanes || !instruction.opcode.isKnown;

const isLaneRead = (instruction: Instruction): boolean =>
  !instruction.isOpaque && roleOf(instruction) === 'readFirstLane';

/** For a move to EXEC of what was moved from it: that first move. */
function saveOf(restore: Instruction, { exec }: Target): Instruction | undefined {
  const isExec = (operand: Operand | undefined): boolean => isExplicitExec(operand) && operand.name === exec;
  const role = roleOf(restore);
  const source =
    (role === 'move' || role === 'marker') && isExec(restore.operands[0]) ? restore.register(1) : undefined;
  const save = source?.subregister ? undefined : source?.value.definition;
  return roleOf(save) === 'move' && isExec(save?.operands[1]) ? save : undefined;
}

function soleExecWriter(block: Block): Instruction | undefined {
  const [writer, other] = block.instructions().filter(changesLanes);
  return other ? undefined : writer;
}

/** Whether it leaves those lanes on that have yet to run. */
function retires(retire: Instruction, narrow: Instruction): boolean {
  const [result, first] = retire.operands;
  const saved = narrow.result();
  const isFlip = isA(decode(retire).form?.results[0], i.xor) && isExplicitExec(result) && isExplicitExec(first);
  return isFlip && saved?.useCount === 1 && retire.register(2)?.value === saved;
}

function waterfallEndingIn(body: Block, target: Target): Waterfall | undefined {
  const header = body.loop?.header;
  const entrance = body.loop?.preheader;
  if (!header || !entrance || body.predecessors.length !== 1 || body.predecessors[0] !== header) return undefined;
  const [retire, back] = body.terminators();
  const test = back && decode(back).test;
  if (!retire || test?.register !== 'exec' || test.isInverted || !onlyJumpsAfter(back as Instruction)) return undefined;
  if (blockNumber(back?.operands[0]) !== header.number || header.predecessors.length !== 2) return undefined;
  const exit = body.successors.find((block) => block !== header);
  if (exit?.predecessors.length !== 1 || header.firstTerminator || phisOf(header).length > 0) return undefined;
  const [narrow, restore] = [soleExecWriter(header), exit.instructions()[0]];
  const save = restore && saveOf(restore, target);
  if (!narrow || roleOf(narrow) !== 'narrowExec' || !restore || save?.block !== entrance) return undefined;
  for (let each = save.next; each; each = each.next) if (changesLanes(each)) return undefined;
  return soleExecWriter(body) === retire && retires(retire, narrow)
    ? { blocks: [entrance, header, body, exit], save, narrow, restore }
    : undefined;
}

/** Whether `read` is the first lane of `word`, or both are one constant, and all lanes hold the same. */
function agreesWithFirst(read: Expression, word: Expression, header: Block, before: Viewer): boolean {
  const reader = read.kind === 'slice' ? read.value.definition : undefined;
  const isRead = reader?.block === header && isLaneRead(reader);
  const source = isRead ? before.operand(reader, 1, 32) : read;
  return source !== undefined && isSame(source, word) && isSameInAllLanes(word, before);
}

function wordsOf(side: Expression, viewer: Viewer): Expression[] {
  if (side.kind === 'node' || side.kind === 'variable' || side.bits < 32) return [];
  return (side.bits === 64 ? [0, 32] : [0]).map((offset) => partOf(side, offset, 32, viewer));
}

/** `inside` stands in the header, and `before` where all lanes of the loop are on. */
function holdsInAllLanes(mask: Expression | undefined, inside: Viewer, before: Viewer, depth = 0): boolean {
  const test = mask?.kind === 'slice' && depth < DEEPEST_CONDITION ? inside.expand(mask) : undefined;
  if (test?.kind !== 'node') return false;
  const { family } = test.operation;
  if (family === i.and) return test.args.every((arg) => holdsInAllLanes(arg, inside, before, depth + 1));
  if (family !== i.eq) return false;
  const [left = [], right = []] = test.args.map((side) => wordsOf(side, before));
  const header = inside.at.block as Block;
  const agree = (a: Expression, b: Expression | undefined): boolean =>
    b !== undefined && (agreesWithFirst(a, b, header, before) || agreesWithFirst(b, a, header, before));
  return left.length > 0 && left.every((word, index) => agree(word, right[index]));
}

/** The words are no longer compared in pairs, so none needs a tuple, and a scalar one needs no VGPR. */
function readDirectly(reader: Instruction, before: Viewer, editor: Editor): void {
  const [word, result] = [before.operand(reader, 1, 32), reader.result()];
  if (!result || (word?.kind !== 'slice' && word?.kind !== 'constant')) return;
  const plan = Plan.replacing(reader, editor.analysis);
  const operand = word.kind === 'slice' && word.value.bank === 'vgpr' ? operandOf(word, 32) : undefined;
  if (operand) applyChanges(reader, [{ position: 1, operand }], editor);
  else if (isScalarLeaf(word) && assign(word, result, plan)) editor.commit(plan);
}

function remove({ blocks, save, narrow, restore }: Waterfall, graph: GraphEditor): boolean {
  const { editor } = graph;
  const [entrance, header, body, exit] = blocks;
  const before = editor.analysis.at(save);
  const { region } = before;
  for (const reader of header.instructions().filter(isLaneRead)) readDirectly(reader, before, editor);
  for (const each of [...body.terminators(), narrow, restore]) editor.erase(each);
  graph.setSuccessors(body, [exit]);
  graph.branch(body, exit, region);
  // In one block, llc can issue the access together with its neighbours.
  for (const block of [header, body, exit]) {
    const jumps = entrance.terminators();
    if (!isPlainBlock(block) || jumps.some((each) => roleOf(each) !== 'jump')) break;
    for (const jump of jumps) editor.erase(jump);
    graph.absorb(entrance, block, region);
  }
  return true;
}

export const removeWaterfalls: Step = {
  rewrites: [UNIFORM_WATERFALL],
  needs: [sccWithinBlocks],
  run(editor) {
    const { analysis } = editor;
    const { order, regions, target } = analysis;
    // The last comes first, so that no block is merged before its own loop has been looked at.
    const found = order.flatMap((block) => (block.loop && waterfallEndingIn(block, target)) || []).reverse();
    if (found.length === 0) return;
    // Other passes are not told that the lanes come back: GlobalISel does that in a terminator, and code that is put at
    // the end of such a block would run with none.
    findRegions(order, regions, (restore) => saveOf(restore, target));
    const uniform = found.filter(({ save, narrow }) => {
      const inside = analysis.at(narrow);
      const mask = inside.operand(narrow, 1, 1);
      return !writesLiveScc(narrow, analysis) && holdsInAllLanes(mask, inside, analysis.at(save));
    });
    const graph = new GraphEditor(editor);
    for (const each of uniform) editor.attempt(UNIFORM_WATERFALL, each.narrow, 'always', () => remove(each, graph));
    graph.finish();
    findRegions(analysis.order, regions);
  },
};
