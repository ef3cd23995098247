/** Moves that no instruction shows yet: llc makes them to gather the words of a tuple, and to feed a PHI. */
import type { Analysis } from '../../core/analysis/analysis.js';
import { laneOperationOf, lanesOfSource } from '../../core/analysis/pairs.js';
import { resolve } from '../../core/analysis/resolve.js';
import type { Viewer } from '../../core/analysis/view.js';
import { UNDEF } from '../../core/ir/flags.js';
import { type Block, type Instruction, Value, type VirtualOperand } from '../../core/ir/graph.js';
import { use } from '../../core/ir/operand.js';
import { decode, roleOf } from '../../core/isa/decode.js';
import { type Changes, encode } from '../../core/isa/encode.js';
import { constant, isConstant, slice } from '../../core/semantics/operation.js';
import type { Rewrite } from '../match/rule.js';
import type { Editor } from '../rewrite/editor.js';
import { incoming, MOST_PREDECESSORS, phisOf } from '../rewrite/graph-editor.js';
import { applyChanges } from '../rewrite/operands.js';
import type { Step } from '../rewrite/step.js';
import { Plan } from '../select/plan.js';
import { emitTuple, inRegister, operandOf } from '../select/registers.js';

const PAIR_IN_PLACE: Rewrite = {
  name: 'pair-in-place',
  why: 'Each lane of a packed f32 instruction can read either word of a register pair, so none has to be moved.',
};
const ZERO_PAIR: Rewrite = {
  name: 'zero-pair',
  why: 'One v_mov_b64, or one dual instruction, clears two accumulators.',
};

const LEAST_SHARERS = 4;

function pairChanges(user: Instruction, position: number, analysis: Analysis): Changes | undefined {
  const decoded = decode(user);
  const { modifiers } = decoded;
  const [low, high] = lanesOfSource(user, position, analysis.at(user)) ?? [];
  if (!modifiers || low?.kind !== 'slice' || high?.kind !== 'slice' || low.value !== high.value) return undefined;
  const start = low.offset - (low.offset % 64);
  if (low.value.bank !== 'vgpr' || high.offset - (high.offset % 64) !== start) return undefined;
  const operand = operandOf(slice(low.value, start, 64), 64);
  if (!operand?.registerClass?.within.has('vreg_64_align2') || low.value === user.register(position)?.value)
    return undefined;
  const index = user.opcode.sourceIndexes[position] as number;
  const halves = [(low.offset - start) / 2, (high.offset - start) / 2] as const;
  const fields = encode(user.opcode, {
    ...modifiers,
    sources: modifiers.sources.with(index, { ...decoded.sourceAt(position), halves }),
  });
  return fields && [...fields, { position, operand }];
}

function readPairsInPlace(editor: Editor): void {
  const { analysis } = editor;
  for (const first of analysis.withOpcode(({ is }) => is.packed).filter(laneOperationOf)) {
    let user = first;
    for (const { source } of decode(first).form?.slots ?? []) {
      const isGathered = roleOf(user.register(Number(source))?.value.definition) === 'tuple';
      const changes = isGathered ? pairChanges(user, Number(source), analysis) : undefined;
      let changed: Instruction | undefined;
      const change = (): boolean => {
        changed = changes && applyChanges(user, changes, editor);
        return changed !== undefined;
      };
      if (changes && editor.attempt(PAIR_IN_PLACE, user, 'no-dearer', change) && changed) user = changed;
    }
  }
}

function isZero(source: VirtualOperand, viewer: Viewer): boolean {
  for (let offset = 0; offset < source.bits; offset += 32)
    if (!isConstant(resolve(source.value, source.offset + offset, 32, viewer), 0)) return false;
  return source.bits >= 32 && !(source.flags & UNDEF);
}

/** Feeds two PHIs of a word each, or one of any size, from zeros of their own at the end of a predecessor. */
function clearTogether(phis: readonly Instruction[], from: Block, moveBits: number, editor: Editor): boolean {
  const model = from.firstTerminator ?? from.last;
  if (!model) return false;
  const plan = new Plan(editor.analysis, model, from, from.firstTerminator);
  const zero = (): Value => inRegister(constant(0, moveBits), plan.target.vectorClass(moveBits), plan) as Value;
  const bits = phis[0]?.result()?.bits ?? 0;
  const zeros = Array.from({ length: (phis.length * bits) / moveBits }, zero);
  const sources = phis.map((phi, index) => {
    if (bits <= moveBits)
      return inRegister(slice(zeros[0] as Value, bits * index, bits), plan.target.vectorClass(bits), plan);
    const tuple = Value.fresh(phi.result()?.className as string);
    emitTuple(
      tuple,
      zeros.map((each) => use(each)),
      plan,
    );
    return tuple;
  });
  editor.commit(plan);
  return phis.every((phi, index) => {
    const { position } = incoming(phi, from) as VirtualOperand;
    return applyChanges(phi, [{ position, operand: use(sources[index] as Value) }], editor);
  });
}

/** The PHIs that are neighbours in a tuple, at an even word of it. */
function pairsOfPhis(analysis: Analysis): Value[][] {
  const seen = new Set<Value>();
  const pairs: Value[][] = [];
  for (const tuple of analysis.filter((each) => roleOf(each) === 'tuple' && each.result()?.bank === 'vgpr')) {
    const [result, viewer] = [tuple.result() as Value, analysis.at(tuple)];
    for (let offset = 0; offset + 64 <= result.bits; offset += 64) {
      const words = [offset, offset + 32].flatMap((at) => {
        const word = resolve(result, at, 32, viewer);
        const phi = word.kind === 'slice' && word.value.definition?.opcode.isPhi ? word.value : undefined;
        return phi?.bits === 32 && (phi.bank === 'vgpr' || phi.bank === 'av') && !seen.has(phi) ? phi : [];
      });
      const [low, high] = words;
      if (!low || !high || low === high || low.definition?.block !== high.definition?.block) continue;
      seen.add(low).add(high);
      pairs.push(words);
    }
  }
  return pairs;
}

/** A dual instruction cannot copy one register twice, but it can move 0 twice. */
function clearAccumulators(editor: Editor): void {
  const { analysis } = editor;
  const { target } = analysis;
  const moveBits = target.has('gfx940-insts') ? 64 : 32;
  if (moveBits === 32 && !(target.has('vopd') && target.waveSize === 32)) return;
  const singles = analysis.order
    .flatMap(phisOf)
    .flatMap((phi) => phi.result() ?? [])
    .filter(({ bank, bits }) => bank === 'vgpr' && bits % moveBits === 0 && bits !== 64);
  for (const values of [...(moveBits === 64 ? pairsOfPhis(analysis) : []), ...singles.map((value) => [value])]) {
    const predecessors = values[0]?.definition?.block?.predecessors ?? [];
    for (const from of predecessors.length > MOST_PREDECESSORS ? [] : predecessors) {
      const phis = values.map(({ definition }) => definition as Instruction);
      const mayGain = (phi: Instruction): boolean => {
        const source = phi.isOpaque ? undefined : incoming(phi, from);
        const isAlone = source?.bits === moveBits && source.value.useCount < LEAST_SHARERS;
        return source !== undefined && !isAlone && isZero(source, analysis.at(phi));
      };
      if (phis.every(mayGain))
        editor.attempt(ZERO_PAIR, phis[0] as Instruction, 'always', () => clearTogether(phis, from, moveBits, editor));
    }
  }
}

export const avoidTupleMoves: Step = {
  rewrites: [PAIR_IN_PLACE, ZERO_PAIR],
  run(editor) {
    const { analysis } = editor;
    if (analysis.target.has('packed-fp32-ops')) readPairsInPlace(editor);
    clearAccumulators(editor);
  },
};
