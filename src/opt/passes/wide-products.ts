/** Both words of one product, as random number generators and hashes need them, from one multiply. */
import type { Analysis } from '../../core/analysis/analysis.js';
import type { Instruction } from '../../core/ir/graph.js';
import * as i from '../../core/semantics/integer.js';
import { describe, type Family, isA, type Node, slice } from '../../core/semantics/operation.js';
import { groupBy } from '../../support/groups.js';
import type { Rewrite } from '../match/rule.js';
import type { Editor } from '../rewrite/editor.js';
import { fromGeneration, type Step } from '../rewrite/step.js';
import { Plan } from '../select/plan.js';
import { planReplacement } from '../select/replace.js';
import { Selector } from '../select/selector.js';

const WIDE_PRODUCT: Rewrite = {
  name: 'wide-product',
  why: 'One 64-bit multiply-add gives both words of a product in the time that a multiply takes for one.',
};

const WIDE_FORMS = new Map<Family, Family>([
  [i.umulHigh, i.umulWide],
  [i.smulHigh, i.smulWide],
]);

interface Half {
  readonly multiply: Instruction;
  readonly product: Node;
}

function halfAt(multiply: Instruction, analysis: Analysis): Half | [] {
  const product = multiply.opcode.is.vop3 ? analysis.at(multiply).view(multiply, 0) : undefined;
  return product?.kind === 'node' && product.bits === 32 ? { multiply, product } : [];
}

function join(halves: readonly Half[], wide: Family, editor: Editor): boolean {
  const { analysis } = editor;
  const { multiply: first, product } = halves[0] as Half;
  const plan = Plan.before(first, analysis);
  const both = new Selector(plan).compute(i.add(wide(...product.args), 0), 'vector');
  if (both?.kind !== 'slice') return false;
  editor.commit(plan);
  return halves.every(({ multiply, product }) => {
    const expression = slice(both.value, isA(product, i.mul) ? 0 : 32, 32);
    const replacing = planReplacement(multiply, 0, { expression, flags: 0 }, analysis);
    return replacing && editor.commit(replacing);
  });
}

export const joinProducts: Step = {
  rewrites: [WIDE_PRODUCT],
  needs: [fromGeneration(9)],
  run(editor) {
    const { analysis } = editor;
    if (analysis.computing(...WIDE_FORMS.keys()).length === 0) return;
    const all = analysis.computing(i.mul, ...WIDE_FORMS.keys()).flatMap((each) => halfAt(each, analysis));
    const keyOf = ({ multiply, product }: Half): string =>
      `${multiply.block?.number} ${product.args.map(describe).sort()}`;
    for (const found of groupBy(all, keyOf).values()) {
      const [first, second] = found;
      if (!first || !second || isA(first.product, i.mul) === isA(second.product, i.mul)) continue;
      // An earlier rewrite may have given the sources new makers.
      const halves = [first, second].flatMap(({ multiply }) => halfAt(multiply, analysis));
      const wide = WIDE_FORMS.get(first.product.operation.family) ?? WIDE_FORMS.get(second.product.operation.family);
      if (wide && halves.length === 2 && analysis.at(second.multiply).sees(first.multiply))
        editor.attempt(WIDE_PRODUCT, first.multiply, 'cheaper', () => join(halves, wide, editor));
    }
  },
};
