/** Gives global accesses a scalar base and a 32-bit vector offset, in place of a 64-bit sum in every lane. */
import type { Analysis } from '../analysis/analysis.js';
import { dominates } from '../analysis/control-flow.js';
import { factsOf } from '../analysis/known-bits.js';
import type { Leaf } from '../analysis/resolve.js';
import { isUniform } from '../analysis/uniformity.js';
import type { Viewer } from '../analysis/view.js';
import type { Block } from '../ir/block.js';
import type { Instruction } from '../ir/instruction.js';
import { decode } from '../isa/decode.js';
import type { Rewrite } from '../match/rule.js';
import type { Editor } from '../rewrite/editor.js';
import { planScalarBase } from '../select/addresses.js';
import { Plan } from '../select/plan.js';
import { Selector } from '../select/selector.js';
import * as i from '../semantics/integer.js';
import { describe, type Expression, isA, isConstant, isSame, slice } from '../semantics/operation.js';
import { fitsOffset, globalOffsets, hasSignedVectorOffset } from '../target/offsets.js';

export const SCALAR_BASE: Rewrite = {
  name: 'scalar-base',
  why: 'A global access adds a scalar base and a 32-bit vector offset by itself, where the offset is known to fit.',
};

const DEEPEST_SUM = 4;
const LARGEST_GROUP = 256;

/** The two addends of a 64-bit sum, whether one instruction or two give it. */
function addendsOf(sum: Expression, viewer: Viewer): readonly Expression[] | undefined {
  const whole = viewer.as(sum, i.add.at(64));
  if (whole)
    return whole.args.map((arg) => (isA(arg, i.shl) && isConstant(arg.args[1], 0) ? (arg.args[0] as Expression) : arg));
  const [low, high] = viewer.as(sum, i.pair.at(0))?.args ?? [];
  const [a, b] = (low && viewer.as(low, i.add.at(32))?.args) ?? [];
  const [c, d, carry] = (high && viewer.as(high, i.addCarry.at(0))?.args) ?? [];
  const carried = carry && viewer.as(carry, i.carry.at(0));
  if (!a || !b || !c || !d || !carried || !(isSame(carried, i.carry(a, b)) || isSame(carried, i.carry(b, a))))
    return undefined;
  // Either high half may go with either low half: a scalar's with a scalar's, and a constant with a constant.
  const kindOf = (half: Expression): number => (half.kind === 'constant' ? 1 : isUniform(half, viewer) ? 0 : 2);
  const isCrossed = (kindOf(a) - kindOf(b)) * (kindOf(c) - kindOf(d)) < 0;
  return isCrossed ? [joined(a, d, viewer), joined(b, c, viewer)] : [joined(a, c, viewer), joined(b, d, viewer)];
}

function joined(low: Expression, high: Expression, viewer: Viewer): Expression {
  const isOne =
    low.kind === 'slice' && high.kind === 'slice' && low.value === high.value && high.offset === low.offset + 32;
  return isOne ? slice(low.value, low.offset, 64) : viewer.apply(i.pair.at(0), [low, high]);
}

function termsOf(sum: Expression, viewer: Viewer, depth = 0): Expression[] {
  const addends = depth < DEEPEST_SUM && !isUniform(sum, viewer) ? addendsOf(sum, viewer) : undefined;
  return addends ? addends.flatMap((addend) => termsOf(addend, viewer, depth + 1)) : [sum];
}

/** The low word of a term that has no other bits, and its greatest value. */
function narrowed(term: Expression, viewer: Viewer): { word: Expression; max: bigint } | undefined {
  const wide = (term.kind === 'slice' && viewer.expand(term)) || term;
  const [first, second] = wide.kind === 'node' ? wide.args : [];
  if (isA(wide, i.shl) && first && second?.kind === 'constant' && second.value < 32) {
    const inner = narrowed(first, viewer);
    return inner && { word: i.shl(inner.word, second), max: inner.max << BigInt(second.value) };
  }
  const maxOf = (word: Expression): bigint => BigInt(factsOf(word, viewer.analysis).max);
  if (
    (isA(wide, i.umulWide) || isA(wide, i.smulWide)) &&
    first &&
    second?.kind === 'constant' &&
    second.value < 2 ** 31
  ) {
    const power = Math.log2(Number(second.value));
    const word = Number.isInteger(power) ? i.shl(first, power) : i.mul(first, second);
    return maxOf(first) < 2n ** 31n || isA(wide, i.umulWide)
      ? { word, max: maxOf(first) * BigInt(second.value) }
      : undefined;
  }
  const [low, high] =
    (isA(wide, i.pair) ? wide : term.kind === 'slice' ? viewer.as(term, i.pair.at(0)) : undefined)?.args ?? [];
  return low && high && maxOf(high) === 0n ? { word: low, max: maxOf(low) } : undefined;
}

interface Address {
  readonly access: Instruction;
  readonly base: Expression;
  readonly index: Expression;
  /** What the offset field cannot hold, and what it does. */
  readonly far: number;
  readonly near: number;
}

function addressOf(access: Instruction, analysis: Analysis): Address | undefined {
  const { at } = decode(access).access ?? {};
  const viewer = analysis.at(access);
  const pointer = at && viewer.operand(access, at.vector, 64);
  const terms = pointer ? termsOf(pointer, viewer) : [];
  const uniform = terms.filter((term) => term.kind !== 'constant' && isUniform(term, viewer));
  const [divergent, ...others] = terms.filter((term) => !isUniform(term, viewer));
  const index = divergent && others.length === 0 && uniform.length > 0 ? narrowed(divergent, viewer) : undefined;
  if (!at || !index || access.fieldAt(at.policy) !== (access.fieldAt(at.policy) & 0xff)) return undefined;
  const total = terms.reduce(
    (sum, term) => sum + (term.kind === 'constant' ? BigInt(term.value) : 0n),
    BigInt(access.fieldAt(at.offset)),
  );
  const [offset, range] = [Number(BigInt.asIntN(64, total)), globalOffsets(analysis.target)];
  // Neighbouring accesses come to the same far part, and so to one register.
  const span = range.max - range.min + 1;
  const far = fitsOffset(offset, range) ? 0 : span * Math.floor((offset - range.min) / span);
  const limit = hasSignedVectorOffset(analysis.target) ? 2n ** 31n : 2n ** 32n;
  const base = uniform.reduce((sum, term) => i.add(sum, term));
  return far >= 0 && index.max + BigInt(far) < limit
    ? { access, base, index: index.word, far, near: offset - far }
    : undefined;
}

/** The accesses go together, since the sums that they share die only with the last of them. */
function rebase(addresses: readonly Address[], editor: Editor): boolean {
  const computed = new Map<string, Leaf>();
  for (const { access, base, index, far, near } of addresses) {
    const plan = Plan.replacing(access, editor.analysis);
    const compute = (expression: Expression, unit: 'scalar' | 'vector'): Leaf | undefined => {
      const earlier = computed.get(describe(expression));
      const maker = earlier?.kind === 'slice' ? earlier.value.definition : undefined;
      if (
        maker?.block &&
        dominates(maker.block, access.block as Block) &&
        plan.viewer.sees(maker) &&
        maker.block.loop === plan.block.loop
      )
        return earlier;
      const leaf = new Selector(plan).compute(expression, unit);
      if (leaf && expression.kind === 'node') computed.set(describe(expression), leaf);
      return leaf;
    };
    const [scalar, vector] = [compute(base, 'scalar'), compute(index, 'vector')];
    const offset = vector && far ? compute(i.add(vector, far), 'vector') : vector;
    if (!scalar || !offset || !planScalarBase(scalar, offset, near, plan)) return false;
    editor.commit(plan);
  }
  return true;
}

export function useScalarBases(editor: Editor): void {
  const { analysis } = editor;
  if (analysis.isGeneric || analysis.hasHiddenExecChanges || analysis.target.generation < 9) return;
  const groups = new Map<string, Address[]>();
  for (const access of analysis.filter(
    (each) => each.opcode.is.flat && decode(each).access?.family === 'global' && decode(each).access?.at.base === -1,
  )) {
    const address = addressOf(access, analysis);
    const key = address && `${describe(address.base)} ${describe(address.index)}`;
    if (address && key && !groups.get(key)?.push(address)) groups.set(key, [address]);
  }
  for (const group of groups.values())
    if (group.length <= LARGEST_GROUP && group.every(({ access }) => access.block))
      editor.attempt(SCALAR_BASE, (group[0] as Address).access, 'cheaper', () => rebase(group, editor));
}
