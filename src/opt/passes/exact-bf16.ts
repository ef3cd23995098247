/** Without an instruction for it, llc rounds an f32 to a bf16 in five. A small whole number needs none of them. */
import { readsOnlyUpperHalf } from '../../core/analysis/byte-sources.js';
import { signedRangeOf } from '../../core/analysis/signed-range.js';
import type { Viewer } from '../../core/analysis/view.js';
import { ford, funo } from '../../core/semantics/float.js';
import { i32ToF32, u32ToF32 } from '../../core/semantics/float-functions.js';
import * as i from '../../core/semantics/integer.js';
import { type Expression, isA } from '../../core/semantics/operation.js';
import { PatternIndex } from '../match/matcher.js';
import { type Rewrite, variables } from '../match/rule.js';
import type { Step } from '../rewrite/step.js';
import { planReplacement } from '../select/replace.js';

const EXACT_BF16: Rewrite = {
  name: 'exact-bf16',
  why: 'A whole number from -256 to 256 has only zeros in the lower half of its f32, so the upper half is its bf16.',
};

/** A bf16 has eight significant bits. */
const LARGEST_EXACT = 256;

const [x, whenNaN] = variables(32, 'x', 'whenNaN');
const rounded = i.add(i.add(i.ubfe(x, 16, 1), x), 0x7fff);
/** llc's, and Triton's. */
const ROUNDINGS = [i.select(funo(x, x), whenNaN, rounded), i.select(ford(x, x), rounded, whenNaN)];
const roundings = new PatternIndex(ROUNDINGS, (pattern) => pattern);

function isExact(float: Expression, viewer: Viewer): boolean {
  const node = float.kind === 'slice' ? viewer.expand(float) : float;
  if (!isA(node, i32ToF32) && !isA(node, u32ToF32)) return false;
  const [least, most] = signedRangeOf(node.args[0] as Expression, viewer);
  return least >= (node.operation.family === i32ToF32 ? -LARGEST_EXACT : 0) && most <= LARGEST_EXACT;
}

export const dropExactRoundings: Step = {
  rewrites: [EXACT_BF16],
  run(editor) {
    const { analysis } = editor;
    for (const choice of analysis.computing(i.select).filter(({ opcode }) => opcode.is.valu)) {
      const viewer = analysis.at(choice);
      const [seen, result] = [viewer.view(choice, 0), choice.result()];
      const float = seen?.kind === 'node' && roundings.find(seen, viewer, (_, bindings) => bindings.get(x));
      if (float && result && isExact(float, viewer) && readsOnlyUpperHalf(result, analysis))
        editor.attempt(EXACT_BF16, choice, 'cheaper', () =>
          planReplacement(choice, 0, { expression: float, flags: 0 }, analysis),
        );
    }
  },
};
