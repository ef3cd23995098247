/**
 * A 64-bit sum is two instructions that a carry joins. A rule replaces one result at a time, so the driver can change
 * neither. Here both words, and the carry out of the upper one, are replaced together.
 */
import { isReplaceable } from '../../core/analysis/effects.js';
import { ignoresInactiveLanes } from '../../core/analysis/register-use.js';
import { type Leaf, resolveOperand } from '../../core/analysis/resolve.js';
import type { Viewer } from '../../core/analysis/view.js';
import { type Instruction, Value } from '../../core/ir/graph.js';
import { definition } from '../../core/ir/operand.js';
import { decode } from '../../core/isa/decode.js';
import * as i from '../../core/semantics/integer.js';
import { type Expression, isA, isSame, slice } from '../../core/semantics/operation.js';
import { PatternIndex } from '../match/matcher.js';
import type { Rewrite, Rule } from '../match/rule.js';
import { firstRewrite } from '../rewrite/driver.js';
import type { Editor } from '../rewrite/editor.js';
import type { Step } from '../rewrite/step.js';
import { ADDRESS_ARITHMETIC_RULES } from '../rules/address-arithmetic.js';
import { PRODUCT_CARRY_RULES, WIDE_CARRY_RULES } from '../rules/wide-words.js';
import { Plan } from '../select/plan.js';
import { assign } from '../select/registers.js';
import { planReplacement } from '../select/replace.js';
import { Selector } from '../select/selector.js';

const OVERFLOW_FROM_MAD: Rewrite = {
  name: 'mad-overflow',
  why: 'The sum of a multiply-add is below its addend just when it carries out.',
};

const LONGEST_GAP = 16;

const indexOf = (rules: readonly Rule[]) => new PatternIndex(rules, ({ from }) => from);
const sums = indexOf([...WIDE_CARRY_RULES, ...ADDRESS_ARITHMETIC_RULES.filter(({ name }) => /mul-add-64$/.test(name))]);
const carries = indexOf(PRODUCT_CARRY_RULES);

const isInUse = (value: Value | undefined): value is Value => value !== undefined && value.useCount > 0;
const resultOf = (instruction: Instruction | undefined, position = 0): Expression | undefined =>
  instruction && decode(instruction).form?.results[position];
const takesCarry = (result: Expression | undefined): boolean => isA(result, i.addCarry) || isA(result, i.subBorrow);

/** The instruction whose carry the upper one takes, if a rule may apply and the lower word is not read in between. */
function lowerHalfOf(upper: Instruction, viewer: Viewer): Instruction | undefined {
  const place = decode(upper).form?.slots[2]?.source;
  const carry = typeof place === 'number' ? viewer.operand(upper, place, 1) : undefined;
  const lower = carry?.kind === 'slice' ? carry.value.definition : undefined;
  const word = lower?.defCount === 2 ? lower.result() : undefined;
  if (word?.bits !== 32 || word.bank !== 'vgpr' || word.isPinned || !mayMatch(lower as Instruction, viewer))
    return undefined;
  let each: Instruction | undefined = upper;
  for (let steps = 0; each && each !== lower && steps < LONGEST_GAP; each = each.previous) {
    if (each.opcode.isInert) continue;
    if (each.operands.some((operand) => operand.kind === 'virtual' && operand.value === word)) return undefined;
    steps++;
  }
  return each === lower && viewer.survey.regions.of(lower) === viewer.region ? lower : undefined;
}

/** Gives one result of an instruction to another value. */
function redefine(instruction: Instruction, position: number, value: Value, editor: Editor): void {
  const operands = instruction.copyOperands().with(position, definition(value));
  editor.fn.adopt(value);
  editor.replace(instruction, instruction.withOperands(operands));
}

function replaceChain(
  lower: Instruction,
  upper: Instruction,
  sum: Expression | undefined,
  carry: Expression | undefined,
  editor: Editor,
): boolean {
  const plan = Plan.replacing(upper, editor.analysis);
  const selector = new Selector(plan);
  const [low, high] = [lower.result() as Value, upper.result() as Value];
  const give = (leaf: Leaf | undefined, value: Value): boolean => leaf !== undefined && assign(leaf, value, plan);
  // The instruction that gives a carry gives its sum too, so the later outputs come first.
  if (carry && !give(selector.computeMask(carry), upper.result(1) as Value)) return false;
  if (!sum) return editor.commit(plan);
  const words = [i.high, i.low].map((part) => selector.compute(plan.viewer.apply(part.at(0), [sum]), 'vector'));
  if (!give(words[0], high) || !give(words[1], low)) return false;
  editor.forgetDebugUsesOnCommit(low);
  redefine(lower, 0, Value.fresh(low.className), editor);
  return editor.commit(plan);
}

/** Most chains add two plain words to an address. Every rule asks for a boolean, a product or another sum in the low word. */
function mayMatch(lower: Instruction, viewer: Viewer): boolean {
  if (takesCarry(resultOf(lower))) return true;
  for (let source = lower.firstRegister; source; source = source.nextRegister) {
    const leaf = source.position < lower.defCount ? undefined : resolveOperand(source, 32, viewer);
    const maker = leaf?.kind === 'slice' ? leaf.value.definition : undefined;
    const result = resultOf(maker);
    if (isA(result, i.select) || takesCarry(result) || maker?.defCount === 2) return true;
  }
  return false;
}

function simplifyChain(upper: Instruction, editor: Editor): void {
  const { analysis, observer } = editor;
  const viewer = analysis.at(upper);
  const lower = lowerHalfOf(upper, viewer);
  const [word, flag] = [upper.result(), upper.result(1)];
  if (!lower || word?.bank !== 'vgpr' || word.isPinned || flag?.isPinned || !isReplaceable(upper)) return;
  const [low, high] = [viewer.view(lower, 0), viewer.view(upper, 0)];
  const sum = low && high && firstRewrite(sums, i.pair(low, high), viewer, observer);
  const carry = isInUse(flag) ? firstRewrite(carries, viewer.view(upper, 1), viewer, observer) : undefined;
  if (isInUse(flag) && !(carry && ignoresInactiveLanes(flag, viewer.region, analysis))) return;
  const rule = (carry ?? sum)?.rule;
  if (rule && (sum || !isInUse(word)))
    editor.attempt(rule, upper, 'cheaper', () =>
      replaceChain(lower, upper, sum?.expression, carry?.expression, editor),
    );
}

/** For `a * b + c < c`, where one instruction computes the sum. */
function takeOverflow(compare: Instruction, editor: Editor): void {
  const { analysis } = editor;
  const viewer = analysis.at(compare);
  const seen = viewer.view(compare, 0);
  const [sum, addend] = isA(seen, i.ult) ? seen.args : [];
  const mad = sum?.kind === 'slice' && sum.value.bits === 64 ? sum.value.definition : undefined;
  const carry = mad && isA(resultOf(mad, 1), i.umadCarry) && viewer.sees(mad) ? viewer.view(mad, 1) : undefined;
  if (!mad || !addend || carry?.kind !== 'node' || !isSameWords(carry.args[2] as Expression, addend, viewer)) return;
  editor.attempt(OVERFLOW_FROM_MAD, compare, 'cheaper', () => {
    const flag = mad.result(1) ?? Value.fresh(analysis.target.maskClass.name);
    if (!mad.result(1)) redefine(mad, 1, flag, editor);
    const plan = planReplacement(compare, 0, { expression: slice(flag, 0, 1), flags: 0 }, analysis);
    return plan && editor.commit(plan);
  });
}

function isSameWords(a: Expression, b: Expression, viewer: Viewer): boolean {
  const [first, second] = [a, b].map((each) => viewer.as(each, i.pair.at(0)));
  return first !== undefined && second !== undefined && isSame(first, second);
}

export const simplifyCarryChains: Step = {
  rewrites: [...WIDE_CARRY_RULES, ...PRODUCT_CARRY_RULES, OVERFLOW_FROM_MAD],
  run(editor) {
    editor.analysis.walk((instruction) => {
      const givesMask = instruction.defCount === 2 || instruction.result()?.bank === 'sgpr';
      const result = givesMask && instruction.opcode.is.valu ? resultOf(instruction) : undefined;
      if (takesCarry(result)) simplifyChain(instruction, editor);
      else if (isA(result, i.ult) && result.args[0]?.bits === 64) takeOverflow(instruction, editor);
    });
  },
};
