/** Decides a rule's guards for one match. */

import { leastFloatOf } from '../../core/analysis/float-bounds.js';
import { factsOf } from '../../core/analysis/known-bits.js';
import { laneMoveOf, writesEveryLane } from '../../core/analysis/lane-moves.js';
import { isWithin, signedRangeOf } from '../../core/analysis/signed-range.js';
import type { Viewer } from '../../core/analysis/view.js';
import { flagBits } from '../../core/ir/flags.js';
import { decode } from '../../core/isa/decode.js';
import * as f from '../../core/semantics/float.js';
import * as x from '../../core/semantics/float-functions.js';
import { toNumber } from '../../core/semantics/ieee.js';
import { select } from '../../core/semantics/integer.js';
import { type Bindings, compile, type Expression, type Slice } from '../../core/semantics/operation.js';
import { type Guard, MODE_SETTINGS } from './rule.js';

/** Before gfx9 these hand a denormal on whatever the mode says. */
const CHOOSERS = new Set([f.fmin, f.fmax, f.fmin3, f.fmax3, f.fmed3]);
const ROUNDERS = new Set([
  f.fadd,
  f.fsub,
  f.fmul,
  f.fma,
  f.fmad,
  f.canonicalize,
  x.rcp,
  x.rsq,
  x.sqrt,
  x.exp2,
  x.log2,
  x.ldexp,
  x.toF16,
  x.toF32,
  x.i32ToF32,
  x.u32ToF32,
]);

/** What a DPP instruction does to its sources, if it does that in every lane. */
function laneOperationIn({ value: { definition }, bits }: Slice): Expression | undefined {
  const { form, modifiers, hasPlainResult } = (definition && decode(definition)) ?? {};
  const result = modifiers?.lanes && hasPlainResult && writesEveryLane(modifiers.lanes) ? form?.results[0] : undefined;
  return result?.bits === bits && bits === 32 ? result : undefined;
}

export function isCanonical(expression: Expression, viewer: Viewer, depth = 0): boolean {
  const { fn, target } = viewer.survey;
  const { mode } = fn.traits;
  if (expression.kind === 'constant')
    return compile(f.canonicalize.at(expression.bits), mode).program.runOn([expression.value]) === expression.value;
  const move =
    expression.kind === 'slice' && depth < 4 && expression.bits === 32
      ? laneMoveOf(expression.value.definition, viewer)
      : undefined;
  if (move) {
    const isOldCanonical =
      writesEveryLane(move.control) || (move.old !== undefined && isCanonical(move.old, viewer, depth + 1));
    return isOldCanonical && isCanonical(move.source, viewer, depth + 1);
  }
  const node =
    expression.kind === 'slice' && depth < 4 ? (viewer.expand(expression) ?? laneOperationIn(expression)) : expression;
  if (node?.kind !== 'node') return false;
  const { family } = node.operation;
  const denormals = node.bits === 32 ? mode.f32Denormals : mode.otherDenormals;
  if (family === f.fneg || family === f.fabs || family === select)
    return node.args.every((arg) => arg.bits === 1 || isCanonical(arg, viewer, depth + 1));
  // With IEEE mode off, the hardware may pass a signaling NaN through unquieted.
  if (denormals.input !== denormals.output || (!mode.ieee && target.generation < 12)) return false;
  return ROUNDERS.has(family) || (CHOOSERS.has(family) && (denormals.output || target.generation >= 9));
}

export function holds(guard: Guard, bindings: Bindings, viewer: Viewer): boolean {
  const { survey, at } = viewer;
  switch (guard.kind) {
    case 'provably':
      return factsOf(viewer.instantiate(guard.condition, bindings), survey).ones === 1;
    case 'flag': {
      const node = bindings.get(guard.node);
      return node?.kind === 'node' && (node.flags & flagBits(guard.flag)) !== 0;
    }
    case 'canonical':
      return isCanonical(bindings.get(guard.value) ?? guard.value, viewer);
    case 'atLeast': {
      const [value, bound] = [bindings.get(guard.value), bindings.get(guard.bound)];
      return (
        value !== undefined &&
        bound?.kind === 'constant' &&
        leastFloatOf(value, viewer) >= Math.max(toNumber(bound.value, 32), 0)
      );
    }
    case 'fitsSigned':
      return isWithin(signedRangeOf(viewer.instantiate(guard.value, bindings), viewer), guard.bits);
    case 'mode':
      return MODE_SETTINGS[guard.setting](survey.fn.traits.mode);
    case 'anyOf':
      return guard.guards.some((each) => holds(each, bindings, viewer));
    case 'oneUse': {
      // A node without an instruction of its own is part of a fused one, and has no other reader.
      const node = bindings.get(guard.node);
      return node?.kind === 'node' && (node.instruction?.result()?.useCount ?? 1) <= 1;
    }
    case 'result': {
      // A DAG's uniform float will be computed in a VGPR all the same, unless the scalar unit has floats.
      const isVectorFloat =
        survey.fn.traits.needsSelection && !survey.target.has('salu-float') && viewer.formOf(at, false)?.hasFloatResult;
      const bank = isVectorFloat ? 'vgpr' : at.result()?.bank;
      return guard.bank === 'scalar'
        ? bank === 'sgpr' && !at.opcode.is.valu
        : bank === 'vgpr' || bank === 'vcc' || at.opcode.is.valu;
    }
    case 'level':
      return survey.isGeneric === (guard.level === 'generic');
    case 'generation':
      return survey.target.generation >= guard.least;
  }
}
