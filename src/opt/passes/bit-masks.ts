/**
 * Code that matches lanes by a key, as radix sorts and histograms do, both tests each bit and spreads it over a word.
 * llc extracts the bit anew for each purpose.
 */
import type { Analysis } from '../../core/analysis/analysis.js';
import type { Viewer } from '../../core/analysis/view.js';
import type { Instruction } from '../../core/ir/graph.js';
import * as i from '../../core/semantics/integer.js';
import { constant, describe, type Expression, isSame, type Node } from '../../core/semantics/operation.js';
import { groupBy } from '../../support/groups.js';
import { PatternIndex } from '../match/matcher.js';
import { type Rewrite, variables } from '../match/rule.js';
import type { Editor } from '../rewrite/editor.js';
import type { Step } from '../rewrite/step.js';
import { Plan } from '../select/plan.js';
import { planReplacement } from '../select/replace.js';
import { Selector } from '../select/selector.js';

const BIT_MASK: Rewrite = {
  name: 'bit-mask',
  why: 'One signed bit-field extraction spreads a bit over a word, and serves each test of that bit as well.',
};

const [word, place, other, MASK] = variables(32, 'word', 'place', 'other', 'MASK');
const [ONES, ONE] = [constant(-1, 32), constant(1, 32)];

/** Each is 0 where the bit is clear. The first two are 1 where it is set. */
const BITS = [i.ubfe(word, place, 1), i.and(word, 1), i.and(word, i.shl(ONE, place)), i.and(word, MASK)];
/** Each is all ones where the bit is clear, and else 0. */
const INVERSES = [
  ...BITS.slice(0, 2).map((bit) => i.add(bit, ONES)),
  ...BITS.flatMap((bit) => [i.select(i.eq(bit, 0), ONES, 0), i.select(i.ne(bit, 0), constant(0, 32), ONES)]),
];

/** A way to use a bit, and the same from the bit's mask. */
type Shape = readonly [pattern: Node, fromMask: (mask: Expression, other: Expression) => Expression];

const SHAPES = new PatternIndex<Shape>(
  [
    ...INVERSES.flatMap((inverse) => [inverse, i.ashr(inverse, 31)]).map(
      (inverse): Shape => [i.xor(inverse, other), (mask, other) => i.not(i.xor(mask, other))],
    ),
    ...BITS.flatMap((bit) => [i.eq, i.ne].map((test): Shape => [test(bit, 0), (mask) => test(mask, 0)])),
  ],
  ([pattern]) => pattern,
);

interface Use {
  readonly user: Instruction;
  readonly mask: Node;
  readonly from: (mask: Expression) => Expression;
}

function useAt(user: Instruction, viewer: Viewer): Use | undefined {
  const seen = user.block && user.opcode.is.valu ? viewer.view(user, 0) : undefined;
  if (seen?.kind !== 'node') return undefined;
  return SHAPES.find(seen, viewer, ([, fromMask], bindings) => {
    const picked = bindings.get(MASK);
    const index = picked?.kind === 'constant' ? Math.log2(Number(picked.value)) : 0;
    if (!Number.isInteger(index)) return undefined;
    const mask = i.sbfe(bindings.get(word) as Expression, bindings.get(place) ?? index, 1);
    return { user, mask, from: (made) => fromMask(made, bindings.get(other) ?? made) };
  });
}

function usesIn(instructions: readonly Instruction[], analysis: Analysis): Use[] {
  return instructions.flatMap((each) => useAt(each, analysis.at(each)) ?? []);
}

function serve(uses: readonly Use[], editor: Editor): boolean {
  const { analysis } = editor;
  const { user: first } = uses[0] as Use;
  // An earlier rewrite may have given the word a new maker, or left the user dead.
  const mask = useAt(first, analysis.at(first))?.mask;
  if (!mask) return false;
  const plan = Plan.before(first, analysis);
  const made = new Selector(plan).compute(mask, 'vector');
  if (made?.kind !== 'slice' || !editor.commit(plan)) return false;
  // A test that steers a flip must still be as it was when the flip's turn comes.
  return uses.toReversed().every(({ user }) => {
    const viewer = analysis.at(user);
    const use = viewer.sees(made.value.definition as Instruction) ? useAt(user, viewer) : undefined;
    const expression = use && isSame(use.mask, mask) && use.from(made);
    const replacing = expression && planReplacement(user, 0, { expression, flags: 0 }, analysis);
    return replacing && editor.commit(replacing);
  });
}

export const shareBitMasks: Step = {
  rewrites: [BIT_MASK],
  run(editor) {
    const { analysis } = editor;
    const flips = usesIn(analysis.computing(i.xor), analysis);
    const keyOf = ({ user, mask }: Use): string => `${user.block?.number} ${describe(mask)}`;
    const flipped = new Set(flips.map(keyOf));
    const all = flips.length > 0 ? usesIn(analysis.computing(i.xor, i.eq, i.ne), analysis) : [];
    for (const [key, uses] of groupBy(all, keyOf))
      if (flipped.has(key)) editor.attempt(BIT_MASK, (uses[0] as Use).user, 'cheaper', () => serve(uses, editor));
  },
};
