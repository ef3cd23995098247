/** Replaces a vector instruction word by word, whether it gives one float or a packed pair. */
import type { Analysis } from '../../core/analysis/analysis.js';
import { isReplaceable } from '../../core/analysis/effects.js';
import type { Leaf } from '../../core/analysis/resolve.js';
import { FAST_MATH_FLAGS } from '../../core/ir/flags.js';
import type { Instruction } from '../../core/ir/graph.js';
import { Plan } from './plan.js';
import { joinWords } from './registers.js';
import { deliver } from './replace.js';

/** `build` gives the words of the instruction's result anew. */
export function planWords(
  old: Instruction,
  analysis: Analysis,
  build: (plan: Plan) => (Leaf | undefined)[],
): Plan | undefined {
  const [plan, result] = [Plan.replacing(old, analysis), old.result()];
  if (!result || result.isPinned || !old.opcode.is.valu || !isReplaceable(old)) return undefined;
  plan.flags = old.flags & FAST_MATH_FLAGS;
  const words = build(plan);
  if (!words.every((word) => word !== undefined)) return undefined;
  const joined = words.length > 1 ? joinWords(words, 'vgpr', plan) : words[0];
  return joined && deliver(joined, result, plan) ? plan : undefined;
}
