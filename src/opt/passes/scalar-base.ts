/** Gives global accesses a scalar base and a 32-bit vector offset, in place of a 64-bit sum in every lane. */

import type { Analysis } from '../../core/analysis/analysis.js';
import { dominates } from '../../core/analysis/control-flow.js';
import type { Leaf } from '../../core/analysis/resolve.js';
import { splitIndex } from '../../core/analysis/split-index.js';
import { type Narrowed, narrowed, scaledTermsOf, termsOf } from '../../core/analysis/sums.js';
import { isUniform } from '../../core/analysis/uniformity.js';
import type { Viewer } from '../../core/analysis/view.js';
import type { Block, Instruction, Value } from '../../core/ir/graph.js';
import { decode } from '../../core/isa/decode.js';
import type { Access } from '../../core/isa/memory.js';
import * as i from '../../core/semantics/integer.js';
import { constant, describe, type Expression, isA } from '../../core/semantics/operation.js';
import { fitsOffset, globalOffsets, hasSignedVectorOffset } from '../../core/target/offsets.js';
import type { Target } from '../../core/target/target.js';
import { addToGroup } from '../../support/groups.js';
import type { Rewrite } from '../match/rule.js';
import type { Editor } from '../rewrite/editor.js';
import { stepOnScalarUnit } from '../rewrite/induction.js';
import { fromGeneration, type Step } from '../rewrite/step.js';
import { planScalarBase } from '../select/addresses.js';
import { Plan } from '../select/plan.js';
import { Selector } from '../select/selector.js';

const SCALAR_BASE: Rewrite = {
  name: 'scalar-base',
  why: 'A global access adds a scalar base and a 32-bit vector offset by itself, where the offset is known to fit.',
};

const SCALAR_STEP: Rewrite = {
  name: 'scalar-step',
  why: 'Pointers that all lanes move on by the same amount are one scalar base, and an offset that stays.',
};

const LARGEST_GROUP = 256;

interface Address {
  readonly access: Instruction;
  readonly base: Expression;
  /** A uniform part of the index, which joins the base. Accesses to several arrays share it. */
  readonly shift?: Expression;
  readonly index: Expression;
  /** What the offset field cannot hold, and what it does. */
  readonly far: number;
  readonly near: number;
  /** The far part can join the index without making it wrap. Otherwise it joins the base. */
  readonly isInIndex: boolean;
}

/** The global accesses that take all 64 bits of their address from VGPRs. */
export const vectorAddressedIn = (analysis: Analysis): Instruction[] =>
  analysis
    .withOpcode(({ is }) => is.flat)
    .filter((each) => decode(each).access?.family === 'global' && decode(each).access?.at.base === -1);

function termsOfAddress(access: Instruction, viewer: Viewer): Expression[] {
  const pointer = viewer.operand(access, decode(access).access?.at.vector ?? -1, 64);
  return pointer ? termsOf(pointer, viewer) : [];
}

const sumOfConstants = (terms: readonly Expression[]): bigint =>
  terms.reduce((sum, term) => sum + (term.kind === 'constant' ? BigInt(term.value) : 0n), 0n);

/** `index` is missing where the address is the same in all lanes. */
function addressFrom(
  access: Instruction,
  uniform: readonly Expression[],
  index: Narrowed | undefined,
  target: Target,
): Address | undefined {
  const { at } = decode(access).access as Access;
  const bases = uniform.filter(({ kind }) => kind !== 'constant');
  if (bases.length === 0 || access.fieldAt(at.policy) !== (access.fieldAt(at.policy) & 0xff)) return undefined;
  const total = sumOfConstants(uniform) + BigInt(access.fieldAt(at.offset));
  const [offset, range] = [Number(BigInt.asIntN(64, total)), globalOffsets(target)];
  // Neighbouring accesses come to the same far part, and so to one register.
  const span = range.max - range.min + 1;
  const far = fitsOffset(offset, range) ? 0 : span * Math.floor((offset - range.min) / span);
  const limit = hasSignedVectorOffset(target) ? 2n ** 31n : 2n ** 32n;
  const base = bases.reduce((sum, term) => i.add(sum, term));
  if ((index && index.max >= limit) || !Number.isSafeInteger(offset)) return undefined;
  const isInIndex = far === 0 || (index !== undefined && far > 0 && index.max + BigInt(far) < limit);
  return { access, base, index: index?.word ?? constant(0, 32), far, isInIndex, near: offset - far };
}

function addressOf(access: Instruction, analysis: Analysis): Address | undefined {
  const viewer = analysis.at(access);
  const terms = termsOfAddress(access, viewer);
  const [divergent, ...others] = terms.filter((term) => !isUniform(term, viewer));
  const index = divergent && narrowed(divergent, viewer);
  if (others.length > 0) return undefined;
  const uniform = terms.filter((term) => term !== divergent);
  return divergent && !index
    ? tiledAddressOf(access, uniform, divergent, viewer)
    : addressFrom(access, uniform, index, analysis.target);
}

/** The scaled index may have any size, but the lanes' elements lie close together. */
function tiledAddressOf(
  access: Instruction,
  uniform: readonly Expression[],
  divergent: Expression,
  viewer: Viewer,
): Address | undefined {
  const [scaled, ...others] = scaledTermsOf(divergent, viewer);
  const power = Math.log2(Number(scaled?.scale));
  const split =
    scaled?.extension &&
    others.length === 0 &&
    Number.isInteger(power) &&
    power < 32 &&
    splitIndex(scaled.term, viewer);
  if (!split) return undefined;
  const index = { word: shifted(split.own, power), max: BigInt(split.ownMax) * scaled.scale };
  const terms = [...uniform, constant(BigInt(split.constant) * scaled.scale, 64)];
  const address = addressFrom(access, terms, index, viewer.survey.target);
  return (
    address && { ...address, shift: shifted((scaled.extension === 'sign' ? i.sext : i.zext)(split.shared), power) }
  );
}

function shifted(value: Expression, power: number): Expression {
  const [inner, count] = isA(value, i.shl) ? value.args : [];
  const total = count?.kind === 'constant' ? Number(count.value) + power : Number.NaN;
  return power === 0 ? value : inner && total < 32 ? i.shl(inner, total) : i.shl(value, power);
}

/** gfx12 adds 64 bits in one scalar instruction, whose literal is surely right only if it is positive. */
const movedBy = (far: number, base: Expression, { generation }: Target): Expression =>
  far < 0 && generation >= 12 ? i.sub(base, -far) : i.add(base, far);

/** The accesses go together, since the sums that they share die only with the last of them. */
function rebase(addresses: readonly Address[], editor: Editor): boolean {
  const computed = new Map<string, Leaf>();
  for (const { access, base, shift, index, far, isInIndex, near } of addresses) {
    const plan = Plan.replacing(access, editor.analysis);
    const made: (readonly [Expression, Leaf])[] = [];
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
      if (leaf && expression.kind === 'node') made.push([expression, leaf]);
      return leaf;
    };
    const moved = shift ? i.add(base, compute(shift, 'scalar') ?? shift) : base;
    const [start, vector] = [compute(moved, 'scalar'), compute(index, 'vector')];
    const scalar = start && !isInIndex ? compute(movedBy(far, start, plan.target), 'scalar') : start;
    const offset = vector && far && isInIndex ? compute(i.add(vector, far), 'vector') : vector;
    if (!scalar || !offset || !planScalarBase(scalar, offset, near, plan)) return false;
    editor.commit(plan);
    // Only now do the plan's values have names that tell them apart.
    for (const [expression, leaf] of made) computed.set(describe(expression), leaf);
  }
  return true;
}

function rebaseStepped(pointer: Value, accesses: readonly Instruction[], editor: Editor): boolean {
  if (!stepOnScalarUnit(pointer, editor)) return false;
  const addresses = accesses.flatMap((access) => addressOf(access, editor.analysis) ?? []);
  return addresses.length === accesses.length && rebase(addresses, editor);
}

export const useScalarBases: Step = {
  rewrites: [SCALAR_BASE, SCALAR_STEP],
  needs: [fromGeneration(9)],
  run(editor) {
    const { analysis } = editor;
    const [groups, stepped] = [new Map<string, Address[]>(), new Map<Value, Instruction[]>()];
    for (const access of vectorAddressedIn(analysis)) {
      const address = addressOf(access, analysis);
      if (address) addToGroup(groups, `${describe(address.shift ?? address.base)} ${describe(address.index)}`, address);
      for (const term of !address && access.block?.loop ? termsOfAddress(access, analysis.at(access)) : [])
        if (term.kind === 'slice' && term.value.definition?.opcode.isPhi) addToGroup(stepped, term.value, access);
    }
    for (const group of groups.values())
      if (group.length <= LARGEST_GROUP && group.every(({ access }) => access.block))
        editor.attempt(SCALAR_BASE, (group[0] as Address).access, 'cheaper', () => rebase(group, editor));
    for (const [pointer, accesses] of stepped)
      if (accesses.length <= LARGEST_GROUP && accesses.every(({ block }) => block))
        editor.attempt(SCALAR_STEP, accesses[0] as Instruction, 'less-in-loops', () =>
          rebaseStepped(pointer, accesses, editor),
        );
  },
};
