/**
 * GlobalISel multiplies 64 bits by a chain of three multiply-adds, the first of which gives the low word. That is the
 * shortest code, unless the result must leave in the registers that a factor came in: those are then saved by moves.
 */
import { endsIn } from '../../core/analysis/control-flow.js';
import { entryRegisterOf } from '../../core/analysis/known-bits.js';
import { partOf } from '../../core/analysis/resolve.js';
import type { Viewer } from '../../core/analysis/view.js';
import type { Instruction } from '../../core/ir/graph.js';
import { roleOf } from '../../core/isa/decode.js';
import * as i from '../../core/semantics/integer.js';
import { type Expression, isA, isSame, type Slice, slice, someLeaf } from '../../core/semantics/operation.js';
import type { Rewrite } from '../match/rule.js';
import type { Editor } from '../rewrite/editor.js';
import { applyChanges } from '../rewrite/operands.js';
import type { Step } from '../rewrite/step.js';
import { Plan } from '../select/plan.js';
import { operandIn } from '../select/registers.js';
import { Selector } from '../select/selector.js';

const RETURNED_PRODUCT: Rewrite = {
  name: 'returned-product',
  why: 'With its cross products first, a 64-bit product can overwrite its factor, which then needs no moves.',
};

/** A word of a 64-bit value, on its way to a physical register. */
interface Result {
  readonly copy: Instruction;
  readonly register: string;
  readonly word: Slice;
}

/** The word as `a * b + c`, if it is the low one of a 64-bit multiply-add. */
function asLowSum(word: Expression, viewer: Viewer): { product: Expression; addend: Slice } | undefined {
  const sum = word.kind === 'slice' && word.offset === 0 ? viewer.expand(slice(word.value, 0, 64)) : undefined;
  const [wide, whole] = isA(sum, i.add) ? sum.args : [];
  const addend = whole?.kind === 'slice' && partOf(whole, 0, 32, viewer);
  if (!isA(wide, i.umulWide) || !addend || addend.kind !== 'slice') return undefined;
  return { product: i.mul(wide.args[0] as Expression, wide.args[1] as Expression), addend };
}

/** Whether a factor is an argument in one of the registers, or is computed from one by a simple instruction. */
function readsRegisters(product: Expression, registers: readonly string[], viewer: Viewer): boolean {
  const isThere = (leaf: Expression): boolean =>
    leaf.kind === 'slice' && registers.includes(entryRegisterOf(leaf.value, viewer.survey) ?? '');
  return someLeaf(product, (leaf) => {
    const simple = leaf.kind === 'slice' && leaf.value.definition?.defCount === 1 && viewer.expand(leaf);
    return someLeaf(simple || leaf, isThere);
  });
}

function unchain(low: Result, high: Result, editor: Editor): void {
  const { analysis } = editor;
  const viewer = analysis.at(low.copy);
  const last = asLowSum(high.word, viewer);
  const middle = last && asLowSum(last.addend, viewer);
  const first = viewer.expand(slice(low.word.value, 0, 64));
  if (!middle || !first || low.word.offset !== 0 || !isSame(middle.addend, slice(low.word.value, 32, 32))) return;
  const products = [middle.product, last.product];
  if (!products.some((product) => readsRegisters(product, [low.register, high.register], viewer))) return;
  const chain = [low.word, last.addend, high.word].map(({ value }) => value.definition);
  editor.attempt(RETURNED_PRODUCT, low.copy, 'always', () => {
    const plan = Plan.before(low.copy, analysis);
    const selector = new Selector(plan);
    const [a, b, whole] = [...products, first].map((each) => selector.compute(each, 'vector'));
    if (!a || !b || whole?.kind !== 'slice') return false;
    const upper = selector.compute(i.add(i.add(slice(whole.value, 32, 32), a), b), 'vector');
    const [lowWord, highWord] = [slice(whole.value, 0, 32), upper].map(
      (word) => word && operandIn(word, plan.target.vectorClass(32), plan),
    );
    if (!lowWord || !highWord) return false;
    editor.commit(plan);
    applyChanges(low.copy, [{ position: 1, operand: lowWord }], editor);
    applyChanges(high.copy, [{ position: 1, operand: highWord }], editor);
    editor.eraseDeadCode();
    return chain.every((mad) => !mad?.block);
  });
}

/** With only copies between them, all that the second reads has been computed before the first, for the same lanes. */
function areTogether(first: Instruction, second: Instruction): boolean {
  for (let each = first.next; each !== second; each = each.next)
    if (!each || each.writes || !(each.opcode.isInert || roleOf(each) === 'copy')) return false;
  return true;
}

function resultOf(copy: Instruction, viewer: Viewer): Result | undefined {
  const [register] = copy.operands;
  if (register?.kind !== 'physical' || register.isScalar || copy.register(1)?.bits !== 32) return undefined;
  const word = roleOf(copy) === 'copy' && !copy.isOpaque ? viewer.operand(copy, 1, 32) : undefined;
  return word?.kind === 'slice' && word.value.bits === 64 ? { copy, register: register.name, word } : undefined;
}

export const unchainReturnedProducts: Step = {
  rewrites: [RETURNED_PRODUCT],
  run(editor) {
    const { analysis } = editor;
    for (const block of analysis.order.filter((each) => each.successors.length === 0 && endsIn(each, 'return'))) {
      const copies = block.instructions().filter(({ writes, opcode }) => writes && opcode.unit === 'pseudo');
      const results = copies.flatMap((copy) => resultOf(copy, analysis.at(copy)) ?? []);
      for (const [index, low] of results.entries()) {
        const high = results[index + 1];
        if (high && low.copy.block && areTogether(low.copy, high.copy)) unchain(low, high, editor);
      }
    }
  },
};
