/** Drops the scaling of a power that only a constant is added to. It comes before the rules that shorten the scaling. */
import { wordsOf } from '../../core/analysis/pairs.js';
import { readersOf } from '../../core/analysis/readers.js';
import type { Instruction } from '../../core/ir/graph.js';
import { ldexp } from '../../core/semantics/float-functions.js';
import { PatternIndex } from '../match/matcher.js';
import { firstRewrite } from '../rewrite/driver.js';
import type { Editor } from '../rewrite/editor.js';
import { fixedFloatMode, type Step } from '../rewrite/step.js';
import { POWER_SUMS } from '../rules/floats.js';
import { Selector } from '../select/selector.js';
import { planWords } from '../select/words.js';

const sums = new PatternIndex(POWER_SUMS, ({ from }) => from);

function unscale(sum: Instruction, editor: Editor): void {
  const { analysis, observer } = editor;
  const viewer = analysis.at(sum);
  const words = wordsOf(sum, viewer).map(
    (word) => firstRewrite(sums, word, viewer, observer) ?? { rule: undefined, expression: word },
  );
  const rule = words.find((each) => each.rule)?.rule;
  if (rule)
    editor.attempt(rule, sum, 'cheaper', () =>
      planWords(sum, analysis, (plan) =>
        words.map(({ expression }) => expression && new Selector(plan).compute(expression, 'vector')),
      ),
    );
}

export const unscalePowers: Step = {
  rewrites: POWER_SUMS,
  needs: [fixedFloatMode],
  run(editor) {
    const { analysis } = editor;
    for (const power of analysis.computing(ldexp)) {
      const value = power.result();
      const [sum, ...others] = value?.useCount === 1 ? readersOf(value) : [];
      if (sum?.block && others.length === 0) unscale(sum, editor);
    }
  },
};
