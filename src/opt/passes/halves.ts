/** Conversions between f16 and f32 that a mixed-precision multiply-add does on the way. Each result stays exact. */

import type { Analysis } from '../../core/analysis/analysis.js';
import { isReplaceable } from '../../core/analysis/effects.js';
import { wordsOf } from '../../core/analysis/pairs.js';
import { readersOf } from '../../core/analysis/readers.js';
import type { Instruction } from '../../core/ir/graph.js';
import { decode } from '../../core/isa/decode.js';
import { encodingOf } from '../../core/isa/encode.js';
import { mix } from '../../core/isa/encodings/mix.js';
import * as f from '../../core/semantics/float.js';
import { toF16, toF32 } from '../../core/semantics/float-functions.js';
import { constant, type Expression, isA, type Slice, slice } from '../../core/semantics/operation.js';
import type { Rewrite } from '../match/rule.js';
import { MODE_SETTINGS } from '../match/rule.js';
import type { Editor } from '../rewrite/editor.js';
import { feature, fixedFloatMode, type Step } from '../rewrite/step.js';
import { emitHalfMixAgain, emitHighMix, emitMix, roundsMixToHalf } from '../select/mix.js';
import { Plan } from '../select/plan.js';
import { emitTuple, operandOf } from '../select/registers.js';
import { planWords } from '../select/words.js';

const HALF_SOURCE: Rewrite = {
  name: 'half-source',
  why: 'v_fma_mix adds or multiplies an f16 as an f32, so the conversion needs no instruction.',
};
const HALF_RESULT: Rewrite = {
  name: 'half-result',
  why: 'An f16 can be computed into the upper half of its register, so nothing has to pack it.',
};

/** A mix is twice the size of an add, and cannot be one of a dual instruction. */
const MOST_READERS = 2;

const [ZERO, ONE] = [constant(0, 32), f.floatConstant(1, 32)];

/** An f32 operation as two factors and an addend. Adding -0 changes nothing, not even the sign of a zero. */
function asMultiplyAdd(operation: Expression): Expression[] | undefined {
  const [a, b, c] = (operation.kind === 'node' ? operation.args : []) as [Expression, Expression, Expression];
  if (operation.bits !== 32) return undefined;
  if (isA(operation, f.fadd) || isA(operation, f.fsub)) return [a, ONE, isA(operation, f.fadd) ? b : f.fneg(b)];
  return isA(operation, f.fmul) ? [a, b, f.fneg(ZERO)] : isA(operation, f.fma) ? [a, b, c] : undefined;
}

const unchanged = (value: Expression): Expression[] => [f.fneg(ZERO), ZERO, value];

/** One constant in a register serves all `repeats` conversions. */
const planMixed = (reader: Instruction, repeats: number, analysis: Analysis): Plan | undefined =>
  planWords(reader, analysis, (plan) =>
    roundsMixToHalf(reader.opcode)
      ? [emitHalfMixAgain(reader, plan)]
      : wordsOf(reader, plan.viewer).map((word) => {
          const terms = word && asMultiplyAdd(word);
          plan.repeats = repeats;
          return terms && emitMix(terms, plan);
        }),
  );

function foldWidening(conversion: Instruction, repeats: number, editor: Editor): void {
  const { analysis } = editor;
  const [value, seen] = [conversion.result(), analysis.at(conversion).view(conversion, 0)];
  if (!value || !isA(seen, toF32)) return;
  const readers = value.useCount <= 3 * MOST_READERS ? [...new Set(readersOf(value))] : [];
  const readInPlace = (reader: Instruction): boolean => {
    const plan = planMixed(reader, repeats, analysis);
    return plan !== undefined && editor.commit(plan);
  };
  const isFolded =
    readers.length > 0 &&
    readers.filter(({ opcode }) => encodingOf(opcode) !== mix).length <= MOST_READERS &&
    editor.attempt(HALF_SOURCE, conversion, 'cheaper', () => readers.every(readInPlace));
  // Without SDWA or true16, an upper half is shifted down to be converted.
  if (!isFolded && analysis.target.generation >= 11 && !analysis.target.isTrue16)
    editor.attempt(HALF_SOURCE, conversion, 'cheaper', () =>
      planWords(conversion, analysis, (plan) => [emitMix(unchanged(seen), plan)]),
    );
}

/**
 * The terms that give an f16 when they are rounded, whether once or through an f32. A product of two f16s is exact as
 * an f32, and an f32 has the 2 × 11 + 2 bits that make rounding a sum twice the same as rounding it once.
 */
function termsOfHalf(half: Expression | undefined): Expression[] | undefined {
  if (half?.kind !== 'node') return undefined;
  const { operation, args } = half;
  if (operation.family === toF16) return operation.width === 32 ? unchanged(args[0] as Expression) : undefined;
  const isArithmetic = [f.fadd, f.fsub, f.fmul].includes(operation.family);
  return isArithmetic ? asMultiplyAdd(operation.family(...args.map((arg) => toF32(arg)))) : undefined;
}

function planPacked(pack: Instruction, analysis: Analysis): Plan | undefined {
  const viewer = analysis.at(pack);
  const seen = viewer.view(pack, 0);
  // Packing would quiet a signaling NaN, which no float operation gives.
  const isFreshFloat = (half: Expression): half is Slice =>
    half.kind === 'slice' &&
    half.offset === 0 &&
    half.value.bank === 'vgpr' &&
    half.value.useCount === 1 &&
    half.value.definition?.block === pack.block &&
    decode(half.value.definition as Instruction).form?.hasFloatResult === true &&
    viewer.expand(half)?.bits === 16;
  const [low, high] = isA(seen, f.packHalves) ? seen.args.filter(isFreshFloat) : [];
  if (!low || !high) return undefined;
  if (low.value.bits === 32) {
    const terms = termsOfHalf(viewer.expand(high));
    return terms && planWords(pack, analysis, (plan) => [emitHighMix(terms, slice(low.value, 0, 32), plan)]);
  }
  const [plan, result] = [Plan.replacing(pack, analysis), pack.result()];
  const halves = [low, high].flatMap((half) => operandOf(half, 16) ?? []);
  if (!result || halves.length < 2 || !isReplaceable(pack)) return undefined;
  emitTuple(result, halves, plan);
  return plan;
}

function convertsHalves(instruction: Instruction): boolean {
  const result = instruction.opcode.is.valu ? decode(instruction).form?.results[0] : undefined;
  return result?.kind === 'node' && [f.packHalves.at(0), toF32.at(16)].includes(result.operation);
}

export const foldHalves: Step = {
  rewrites: [HALF_SOURCE, HALF_RESULT],
  needs: [
    fixedFloatMode,
    feature('fma-mix-insts'),
    ({ fn }) => MODE_SETTINGS['f16 denormals are kept'](fn.traits.mode),
  ],
  run(editor) {
    const { analysis } = editor;
    const conversions = analysis.computing(f.packHalves, toF32).filter(convertsHalves);
    for (const instruction of conversions) {
      if (!instruction.block) continue;
      if (!isA(decode(instruction).form?.results[0], f.packHalves))
        foldWidening(instruction, conversions.length, editor);
      else editor.attempt(HALF_RESULT, instruction, 'cheaper', () => planPacked(instruction, analysis));
    }
  },
};
