/** Fuses a product into all the additions that read it. llc does so only within a block, and not for a packed product. */
import { laneOperationOf, wordsOf } from '../../core/analysis/pairs.js';
import type { Viewer } from '../../core/analysis/view.js';
import { FAST_MATH_FLAGS } from '../../core/ir/flags.js';
import type { Instruction } from '../../core/ir/graph.js';
import { decode } from '../../core/isa/decode.js';
import { fmul } from '../../core/semantics/float.js';
import { type Expression, isA, type Node, node } from '../../core/semantics/operation.js';
import { type Expander, PatternIndex } from '../match/matcher.js';
import type { Rule } from '../match/rule.js';
import { firstRewrite } from '../rewrite/driver.js';
import type { Editor } from '../rewrite/editor.js';
import { fixedFloatMode, type Step, trustedLiberties } from '../rewrite/step.js';
import { CONTRACTIONS } from '../rules/liberties.js';
import { planReplacement } from '../select/replace.js';

/** A multiply-add is larger than an addition, and keeps both factors alive. */
const MOST_READERS = 2;

const contractions = new PatternIndex(CONTRACTIONS, ({ from }) => from);

/** Looks behind the words of one product, and behind nothing else. */
function expanderFor(product: Instruction, viewer: Viewer): Expander {
  const words = viewer.canRedo(product) ? wordsOf(product, viewer) : [];
  const expand = (expression: Expression): Node | undefined => {
    const isOfProduct = expression.kind === 'slice' && expression.value === product.result();
    const word = isOfProduct ? words[expression.offset / 32] : expression;
    return word?.kind !== 'node' ? undefined : isOfProduct ? node(word.operation, word.args, product.flags) : word;
  };
  return {
    as: (expression, operation) => (expand(expression)?.operation === operation ? expand(expression) : undefined),
    operationOf: (leaf) => expand(leaf)?.operation,
  };
}

function contractionOf(
  reader: Instruction,
  product: Instruction,
  { analysis, observer }: Editor,
): { rule: Rule; expression: Expression } | undefined {
  const viewer = analysis.at(reader);
  return firstRewrite(contractions, viewer.view(reader, 0), viewer, observer, expanderFor(product, viewer));
}

function contract(product: Instruction, editor: Editor): void {
  const value = product.result();
  const readers = value && value.useCount <= MOST_READERS ? value.users() : [];
  const fusions = readers.flatMap((reader) => {
    const found = contractionOf(reader, product, editor);
    return found ? { ...found, reader } : [];
  });
  const [first] = fusions;
  if (!first || fusions.length < readers.length) return;
  editor.attempt(first.rule, first.reader, 'cheaper', () =>
    fusions.every(({ reader, expression }) => {
      const flags = reader.flags & product.flags & FAST_MATH_FLAGS;
      const plan = planReplacement(reader, 0, { expression, flags, leaving: [product] }, editor.analysis);
      return plan !== undefined && editor.commit(plan);
    }),
  );
}

const multiplies = (instruction: Instruction): boolean =>
  laneOperationOf(instruction) === fmul || isA(decode(instruction).form?.results[0], fmul);

export const contractProducts: Step = {
  rewrites: CONTRACTIONS,
  needs: [fixedFloatMode, trustedLiberties],
  run(editor) {
    const { analysis } = editor;
    for (const product of analysis.filter(multiplies)) if (product.block) contract(product, editor);
  },
};
