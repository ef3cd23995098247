/** Turns shuffles with a fixed pattern into DPP, and folds DPP moves into their users. */
import type { Analysis } from '../../core/analysis/analysis.js';
import { isReplaceable } from '../../core/analysis/effects.js';
import { ALL_ROWS, type LaneMove, laneMoveOf, writesEveryLane } from '../../core/analysis/lane-moves.js';
import { laneValuesOf } from '../../core/analysis/lane-values.js';
import type { Leaf } from '../../core/analysis/resolve.js';
import type { Viewer } from '../../core/analysis/view.js';
import { FAST_MATH_FLAGS } from '../../core/ir/flags.js';
import type { Instruction, Value } from '../../core/ir/graph.js';
import { mayHideVectorHazard } from '../../core/isa/assembly.js';
import { decode, roleOf } from '../../core/isa/decode.js';
import { isLaneWritten, sourceLane } from '../../core/isa/encodings/dpp.js';
import { isPlainSource, PLAIN } from '../../core/isa/encodings/modifiers.js';
import type { Form } from '../../core/isa/form.js';
import { fmax, fmin } from '../../core/semantics/float.js';
import * as i from '../../core/semantics/integer.js';
import { constant, type Expression, isA, isConstant, isSame, type Node, node } from '../../core/semantics/operation.js';
import { isCanonical } from '../match/guards.js';
import type { Rewrite } from '../match/rule.js';
import type { Editor } from '../rewrite/editor.js';
import { feature, type Step } from '../rewrite/step.js';
import { laneFormsFor } from '../select/candidates.js';
import { emitLaneMove, emitSwizzle, emitWithLanes, patternFor } from '../select/lanes.js';
import { type Peeled, peel } from '../select/peel.js';
import { Plan } from '../select/plan.js';
import { Selector } from '../select/selector.js';

const FIXED_SHUFFLE: Rewrite = {
  name: 'fixed-shuffle',
  why: 'A shuffle whose pattern follows from the lane number needs no address, and as DPP no trip through LDS.',
};
const MASKED_LANE_MOVE: Rewrite = {
  name: 'masked-lane-move',
  why: 'DPP itself leaves out the lanes that have no source, so a select on the lane number is not needed.',
};
const JOINED_LANE_MOVES: Rewrite = {
  name: 'joined-lane-moves',
  why: 'Two DPP moves that each serve some of the lanes are one, if a pattern describes them together.',
};
const LANE_OPERAND: Rewrite = {
  name: 'lane-operand',
  why: 'Most vector instructions can read their first source from another lane.',
};

/** ds_bpermute, DPP and ds_swizzle all give 0 for a lane that is inactive. */
function planShuffle(permute: Instruction, analysis: Analysis): Plan | undefined {
  const plan = Plan.replacing(permute, analysis);
  const { viewer, target } = plan;
  const [result, address, data] = [permute.result(), viewer.operand(permute, 1, 32), viewer.operand(permute, 2, 32)];
  const addresses = address && laneValuesOf(address, viewer);
  const sources = addresses?.map((each) => ((Number(each) + permute.fieldAt(3)) >>> 2) % target.waveSize);
  if (!result || !data || !sources || sources.some((source, lane) => source >> 5 !== lane >> 5)) return undefined;
  const maker = data.kind === 'slice' ? data.value.definition : undefined;
  const pattern = maker && mayHideVectorHazard(maker, target) ? undefined : patternFor(sources, target);
  const isPlanned =
    pattern === undefined
      ? emitSwizzle(result, data as Leaf, sources, plan)
      : emitLaneMove(
          result,
          undefined,
          data as Leaf,
          { pattern, rows: ALL_ROWS, banks: ALL_ROWS, readsZero: true },
          plan,
        );
  return isPlanned ? plan : undefined;
}

/** The move that gives another's old value, and nothing else. */
function moveBehind({ old }: LaneMove, maker: Instruction, viewer: Viewer): LaneMove | undefined {
  const inner = old?.kind === 'slice' && old.value.useCount === 1 ? old.value.definition : undefined;
  const { regions } = viewer.survey;
  const isBeside = inner && inner.block === maker.block && regions.of(inner) === regions.of(maker);
  return isBeside ? laneMoveOf(inner, viewer) : undefined;
}

/** A lane whose source is inactive must keep the first move's old value, so only one of the two may write it. */
function planJoined(maker: Instruction, outer: LaneMove, inner: LaneMove, analysis: Analysis): Plan | undefined {
  const plan = Plan.replacing(maker, analysis);
  const controls = [outer.control, inner.control];
  const sources = Array.from({ length: plan.target.waveSize }, (_, lane) => {
    const [writer, other] = controls.filter((control) => isLaneWritten(control, lane));
    return writer && !other && !writer.readsZero ? (sourceLane(writer.pattern, lane, plan.target.waveSize) ?? -1) : -1;
  });
  const pattern =
    isSame(outer.source, inner.source) && !sources.includes(-1) ? patternFor(sources, plan.target) : undefined;
  const control = pattern !== undefined && { pattern, rows: ALL_ROWS, banks: ALL_ROWS, readsZero: false };
  return control && emitLaneMove(maker.result() as Value, inner.old, outer.source, control, plan) ? plan : undefined;
}

function joinMoves(maker: Instruction, editor: Editor): void {
  const viewer = editor.analysis.at(maker);
  const outer = maker.result() && laneMoveOf(maker, viewer);
  const inner = outer && moveBehind(outer, maker, viewer);
  if (inner)
    editor.attempt(JOINED_LANE_MOVES, maker, 'cheaper', () => planJoined(maker, outer, inner, editor.analysis));
}

const isValue = (expression: Expression | undefined, value: Value): boolean =>
  expression?.kind === 'slice' && expression.value === value && expression.bits === 32;

/** The lanes in which a select or a mask gives the moved value, and what it gives in the others. */
function choiceOf(user: Node, moved: Value, viewer: Viewer): { isTaken: boolean[]; other: Expression } | undefined {
  const [first, second, third] = user.args as [Expression, Expression, Expression];
  if (isA(user, i.select)) {
    const isTaken = laneValuesOf(first, viewer)?.map((bit) => Boolean(bit) === isValue(second, moved));
    const [kept, other] = isValue(second, moved) ? [second, third] : [third, second];
    return isTaken && isValue(kept, moved) && other.kind !== 'node' && !isValue(other, moved)
      ? { isTaken, other }
      : undefined;
  }
  const masks = isA(user, i.and) ? laneValuesOf(isValue(first, moved) ? second : first, viewer) : undefined;
  const isChoice =
    masks?.every((mask) => mask === 0 || mask === 0xffffffff) && (isValue(first, moved) || isValue(second, moved));
  return masks && isChoice ? { isTaken: masks.map(Boolean), other: constant(0, 32) } : undefined;
}

function planMasked({ source, old, control }: LaneMove, moved: Value, user: Node, plan: Plan): boolean {
  const choice = choiceOf(user, moved, plan.viewer);
  if (!choice) return false;
  const { isTaken, other } = choice;
  const rows = isTaken.reduce(
    (bits, isOn, lane) => bits | (Number(isOn) << (lane >> 4)),
    plan.target.waveSize === 32 ? 12 : 0,
  );
  const lanes = { ...control, rows, readsZero: isConstant(other, 0) };
  // Where its source is inactive, a lane got the old value, or 0, and now gets the other one.
  const isAlike = control.readsZero ? lanes.readsZero : !old || (lanes.readsZero && isConstant(old, 0));
  const isRight = isTaken.every((isOn, lane) => {
    const hasSource = sourceLane(control.pattern, lane, plan.target.waveSize) !== -1;
    return isOn ? isLaneWritten(control, lane) && hasSource : !(isLaneWritten(lanes, lane) && hasSource);
  });
  return (
    isAlike &&
    isRight &&
    emitLaneMove(
      plan.model.result() as Value,
      writesEveryLane(lanes) ? undefined : (other as Leaf),
      source,
      lanes,
      plan,
    )
  );
}

/** With 0 as one source, these give the other. */
const KEEP_BESIDE_ZERO = [i.add, i.or, i.xor, i.umax];
/** With the same value as both sources, these give it. */
const KEEP_BESIDE_ITSELF = [i.and, i.or, i.smin, i.smax, i.umin, i.umax, fmin, fmax];

const isOldOther = ({ old }: LaneMove, parts: readonly Peeled[]): boolean =>
  old !== undefined &&
  parts[1] !== undefined &&
  isSame(old, parts[1].rest) &&
  parts.every(({ peeled }) => isPlainSource(peeled));

/**
 * What the lanes get that the move leaves out: the operation on its old value. That pays where the old value, perhaps
 * behind a second move, is the other source too, since it takes the place of the copy that llc would make for the move.
 */
function computeOnOld(
  form: Form,
  move: LaneMove,
  moved: Value,
  parts: readonly Peeled[],
  plan: Plan,
): Leaf | undefined {
  if (!isOldOther(moveBehind(move, moved.definition as Instruction, plan.viewer) ?? move, parts)) return undefined;
  const { operation, args } = form.results[0] as Node;
  const sources = args.map((arg) => (arg === form.slots[0]?.variable ? move.old : parts[1]?.rest) as Expression);
  return new Selector(plan).compute(node(operation, sources), 'vector');
}

function planFused(form: Form, args: readonly Expression[], move: LaneMove, moved: Value, plan: Plan): boolean {
  const pattern = form.results[0] as Node;
  const parts = form.slots.map((slot) =>
    peel(args[pattern.args.indexOf(slot.variable)] as Expression, slot, form.opcode),
  );
  const [first, other] = parts.map(({ rest }) => rest);
  if (
    !isValue(first, moved) ||
    (other && (other.kind !== 'slice' || other.value.bank !== 'vgpr' || other.value === moved))
  )
    return false;
  const isZeroOutside = !move.old || isConstant(move.old, 0);
  const lanes = { ...move.control, readsZero: move.control.readsZero || isZeroOutside };
  const { family } = pattern.operation;
  const isOwnOutside =
    other !== undefined &&
    isOldOther(move, parts) &&
    KEEP_BESIDE_ITSELF.includes(family) &&
    (!pattern.operation.usesMode || isCanonical(other, plan.viewer));
  const keepsOther = isOwnOutside || (isZeroOutside && KEEP_BESIDE_ZERO.includes(family));
  const isComputed = !writesEveryLane(lanes) && !keepsOther;
  const old = isComputed ? computeOnOld(form, move, moved, parts, plan) : other;
  if (isComputed && old?.kind !== 'slice') return false;
  const modifiers = { ...PLAIN, lanes, sources: parts.map(({ peeled }) => peeled) };
  return emitWithLanes(
    form,
    plan.model.result() as Value,
    writesEveryLane(lanes) ? undefined : old,
    other ? [move.source, other] : [move.source],
    modifiers,
    plan,
  );
}

/** Returns the result of a move that may now be folded in its turn. */
function foldMove(moved: Value, editor: Editor): Value | undefined {
  const { analysis } = editor;
  const [maker, user] = [moved.definition, moved.firstUse?.instruction];
  const result = user?.result();
  const isBeside =
    maker && user && analysis.regions.of(maker) === analysis.regions.of(user) && maker.block === user.block;
  if (
    !isBeside ||
    !result ||
    moved.useCount > 1 ||
    moved.isPinned ||
    user.defCount > 1 ||
    !user.opcode.is.valu ||
    !isReplaceable(user)
  )
    return undefined;
  const move = laneMoveOf(maker, analysis.at(user));
  const seen = move && decode(user).hasPlainResult ? analysis.at(user).view(user, 0) : undefined;
  if (!move || seen?.kind !== 'node' || seen.bits !== 32 || seen.args.length > 3) return undefined;
  // The costs do not know of the copy that a move needs if its old value lives on.
  const { old } = moveBehind(move, maker, analysis.at(user)) ?? move;
  const savesCopy = old !== undefined && seen.args.some((arg) => isSame(arg, old));
  const attempt = (rewrite: Rewrite, build: (plan: Plan) => boolean): boolean =>
    editor.attempt(rewrite, user, savesCopy && rewrite === LANE_OPERAND ? 'no-dearer' : 'cheaper', () => {
      const plan = Plan.replacing(user, analysis);
      plan.flags = user.flags & FAST_MATH_FLAGS;
      return build(plan) && plan;
    });
  if (attempt(MASKED_LANE_MOVE, (plan) => planMasked(move, moved, seen, plan))) return result;
  const orders = seen.operation.commutes ? [seen.args, seen.args.toReversed()] : [seen.args];
  const forms =
    seen.args.length <= 2 && seen.args.every(({ bits }) => bits === 32)
      ? laneFormsFor(seen.operation, analysis.target)
      : [];
  const isFused = attempt(LANE_OPERAND, (plan) =>
    forms.some((form) => orders.some((args) => plan.tryStep(() => planFused(form, args, move, moved, plan)))),
  );
  return isFused && move.old?.kind === 'slice' ? move.old.value : undefined;
}

export const simplifyCrossLaneCode: Step = {
  rewrites: [FIXED_SHUFFLE, JOINED_LANE_MOVES, MASKED_LANE_MOVE, LANE_OPERAND],
  needs: [feature('dpp')],
  run(editor) {
    const { analysis } = editor;
    for (const instruction of analysis.withOpcode(({ is }) => is.convergent).filter(({ isOpaque }) => !isOpaque)) {
      if (roleOf(instruction) === 'permute' && analysis.laneValues)
        editor.attempt(FIXED_SHUFFLE, instruction, 'always', () => planShuffle(instruction, analysis));
      const result = instruction.result();
      if (instruction.block && instruction.opcode.is.dpp) joinMoves(instruction, editor);
      for (let moved = result; moved?.definition?.opcode.is.dpp; ) moved = foldMove(moved, editor);
    }
  },
};
