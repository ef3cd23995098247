/**
 * Exact f32 divisions by one value, on CPUs whose f64 runs at full rate. With the reciprocal to 69 bits, in two f64s,
 * a quotient that an f64 can hold comes out exact, and any other is off by 2^-53. No quotient of two f32s lies within
 * 2^-49 of a point at which rounding to f32 changes, unless on it. So the result is the correctly rounded one.
 */
import type { Analysis } from '../../core/analysis/analysis.js';
import { dominates } from '../../core/analysis/control-flow.js';
import { isPure } from '../../core/analysis/effects.js';
import type { Leaf } from '../../core/analysis/resolve.js';
import type { Viewer } from '../../core/analysis/view.js';
import { immediate } from '../../core/ir/fixed-operands.js';
import { flagBits } from '../../core/ir/flags.js';
import type { Block, Instruction } from '../../core/ir/graph.js';
import { constantReciprocal, divideFloats, divideWide, wideReciprocal } from '../../core/semantics/division.js';
import { fneg } from '../../core/semantics/float.js';
import { divFixup } from '../../core/semantics/float-functions.js';
import { describe, type Expression, isA, isSame, someLeaf } from '../../core/semantics/operation.js';
import { addToGroup } from '../../support/groups.js';
import type { Rewrite } from '../match/rule.js';
import type { Editor } from '../rewrite/editor.js';
import { feature, type Need, type Step } from '../rewrite/step.js';
import { Plan } from '../select/plan.js';
import { deliver } from '../select/replace.js';
import { Selector } from '../select/selector.js';

const SHARED_DIVISOR: Rewrite = {
  name: 'shared-divisor',
  why: 'With one reciprocal in f64, each exact f32 division by the same value takes five instructions, not eleven.',
};

/** llc's scheduler starts all the divisions that it may, at four registers each, even if that costs occupancy. */
const MOST_AT_ONCE = 8;

interface Division {
  readonly fixup: Instruction;
  readonly numerator: Expression;
  readonly denominator: Expression;
}

/** Whether the code computes what is expected, step for step. */
function computes(code: Expression, expected: Expression, viewer: Viewer): boolean {
  if (isSame(code, expected)) return true;
  if (expected.kind !== 'node') return false;
  const [inner] = expected.args;
  if (isA(expected, fneg) && isA(inner, fneg)) return computes(code, inner.args[0] as Expression, viewer);
  const args = viewer.as(code, expected.operation)?.args;
  const agree = (swap: number): boolean =>
    expected.args.every((arg, at) => computes(args?.[at < 2 ? at ^ swap : at] as Expression, arg, viewer));
  return args !== undefined && (agree(0) || (expected.operation.commutes && agree(1)));
}

function divisionAt(fixup: Instruction, analysis: Analysis): Division | undefined {
  const viewer = analysis.at(fixup);
  const seen = isPure(fixup, analysis) ? viewer.view(fixup, 0) : undefined;
  const [, denominator, numerator] = isA(seen, divFixup) && seen.bits === 32 ? seen.args : [];
  if (!seen || !numerator || !denominator) return undefined;
  const expected = divideFloats(numerator, denominator, (step) => step);
  return computes(seen, expected, viewer) ? { fixup, numerator, denominator } : undefined;
}

/** The reciprocal of a divisor that a loop leaves alone moves out of the loop later. */
function isRepeated({ fixup, denominator }: Division): boolean {
  const preheader = fixup.block?.loop?.preheader;
  const varies = (leaf: Expression): boolean =>
    leaf.kind === 'slice' &&
    !(leaf.value.definition?.block && dominates(leaf.value.definition.block, preheader as Block));
  return preheader !== undefined && !someLeaf(denominator, varies);
}

function divideAll(divisions: readonly Division[], editor: Editor): boolean {
  let reciprocal: readonly Expression[] = [];
  let last: Instruction | undefined;
  for (const [index, { fixup, numerator, denominator }] of divisions.entries()) {
    const plan = Plan.replacing(fixup, editor.analysis);
    plan.flags = flagBits('nofpexcept');
    const hold = (step: Expression): Expression => new Selector(plan).compute(step, 'vector') ?? step;
    const home = last?.block;
    if (!last || !home || !dominates(home, plan.block) || !plan.viewer.sees(last) || home.loop !== plan.block.loop) {
      reciprocal = constantReciprocal(denominator) ?? wideReciprocal(denominator, hold);
      last = plan.instructions.at(-1);
    }
    const [quotient, result] = [hold(divideWide(numerator, denominator, reciprocal, hold)), fixup.result()];
    if (quotient.kind === 'node' || !result || result.isPinned || !deliver(quotient as Leaf, result, plan))
      return false;
    if (divisions[index + 1]?.fixup.block === plan.block && (index + 1) % MOST_AT_ONCE === 0)
      plan.emit('SCHED_BARRIER', [], [immediate(0)]);
    editor.commit(plan);
  }
  return true;
}

const keepsDenormals: Need = ({ fn }) => fn.traits.mode.f32Denormals.input && fn.traits.mode.f32Denormals.output;

export const shareDivisors: Step = {
  rewrites: [SHARED_DIVISOR],
  needs: [feature('full-rate-64-ops'), keepsDenormals],
  run(editor) {
    const { analysis } = editor;
    const groups = new Map<string, Division[]>();
    for (const fixup of analysis.computing(divFixup)) {
      const division = divisionAt(fixup, analysis);
      if (division) addToGroup(groups, describe(division.denominator), division);
    }
    for (const group of groups.values()) {
      const first = group[0] as Division;
      if (group.length > 1 || isRepeated(first) || constantReciprocal(first.denominator))
        editor.attempt(SHARED_DIVISOR, first.fixup, 'cheaper', () => divideAll(group, editor));
    }
  },
};
