/** Sums of dot products of bytes. The order of their products does not matter, as long as nothing saturates. */
import type { Analysis } from '../../core/analysis/analysis.js';
import { byteOf } from '../../core/analysis/byte-sources.js';
import { isReplaceable } from '../../core/analysis/effects.js';
import type { Leaf } from '../../core/analysis/resolve.js';
import type { Viewer } from '../../core/analysis/view.js';
import { type Instruction, Value } from '../../core/ir/graph.js';
import { definition } from '../../core/ir/operand.js';
import { decode } from '../../core/isa/decode.js';
import { operandsFor } from '../../core/isa/encode.js';
import { PLAIN } from '../../core/isa/encodings/modifiers.js';
import { untiedDotFor } from '../../core/isa/machine.js';
import { purposeOf } from '../../core/isa/roles.js';
import { add } from '../../core/semantics/integer.js';
import { constant, describe, type Expression, isA, isConstant } from '../../core/semantics/operation.js';
import type { Opcode } from '../../core/target/opcodes.js';
import type { Rewrite } from '../match/rule.js';
import type { Editor } from '../rewrite/editor.js';
import { feature, type Step } from '../rewrite/step.js';
import { Plan } from '../select/plan.js';
import { whole } from '../select/registers.js';
import { deliver } from '../select/replace.js';
import { Selector } from '../select/selector.js';
import { emitPlaced } from '../select/sources.js';

const DOT_CHAIN: Rewrite = {
  name: 'dot-chain',
  why: 'Summed dot products can add to each other, and can take their bytes from where they lie.',
};

const UNTIED_DOT: Rewrite = {
  name: 'untied-dot',
  why: 'The short form of a dot product adds to its result register, which a move must first fill. The long one takes a constant.',
};

const MOST_TERMS = 32;

type Factors = readonly [Expression, Expression];

function isDot(instruction: Instruction): boolean {
  const { traits, form, hasPlainResult } = decode(instruction);
  return traits.isByteDot && form !== undefined && hasPlainResult;
}

const dotsIn = (analysis: Analysis): Instruction[] =>
  analysis.withOpcode((opcode) => purposeOf(opcode).traits.isByteDot).filter(isDot);

const positionsOf = (dot: Instruction): number[] =>
  decode(dot)
    .form?.slots.slice(0, 3)
    .map(({ source }) => Number(source)) ?? [];

/** The last instruction of the sum that a dot product goes into. */
function rootOf(dot: Instruction, analysis: Analysis): Instruction {
  let root = dot;
  for (let steps = 0; steps < MOST_TERMS; steps++) {
    const use = root.result()?.useCount === 1 ? root.result()?.firstUse : undefined;
    const user = use?.instruction;
    if (!user || user.block !== dot.block || !user.opcode.is.valu || user.result(1)?.useCount) break;
    const seen = analysis.at(user).view(user, 0);
    if (decode(user) === decode(dot) ? use.position !== positionsOf(dot)[2] : !isA(seen, add) || seen.bits !== 32)
      break;
    root = user;
  }
  return root;
}

class Sum {
  readonly products: Factors[] = [];
  readonly others: Expression[] = [];
  private room = 2 * MOST_TERMS;

  /** Dot products count as such only if they have the record of `model`, and so its signedness. */
  constructor(
    private readonly model: Instruction,
    private readonly viewer: Viewer,
  ) {}

  open(maker: Instruction): boolean {
    const isAlike = decode(maker) === decode(this.model);
    const [a, b, addend] = isAlike ? positionsOf(maker).map((at) => this.viewer.operand(maker, at, 32)) : [];
    const seen = addend ?? this.viewer.view(maker, 0);
    if (isAlike ? !a || !b || !seen : !isA(seen, add) || seen.bits !== 32) return false;
    if (a && b) this.products.push([a, b]);
    this.include(seen as Expression);
    return true;
  }

  private include(term: Expression): void {
    const value = term.kind === 'slice' && term.value.useCount === 1 ? term.value : undefined;
    const maker = value?.definition?.result() === value ? value?.definition : undefined;
    const isInner = maker?.opcode.is.valu && maker.block === this.model.block && this.viewer.sees(maker);
    if (isA(term, add)) for (const arg of term.args) this.include(arg);
    else if (!(isInner && this.room-- > 0 && this.open(maker)) && !isConstant(term, 0)) this.others.push(term);
  }
}

/** The same products, if they are exactly those of some pairs of words, byte by byte. */
function regrouped(products: readonly Factors[], viewer: Viewer): Factors[] | undefined {
  const groups = new Map<string, { words: Factors; indexes: number[] }>();
  for (const factors of products)
    for (let index = 0; index < 4; index++) {
      const [a, b] = factors.map((factor) => byteOf(factor, index, viewer));
      if (typeof a !== 'object' || typeof b !== 'object' || a.index !== b.index) return undefined;
      const key = `${describe(a.word)} ${describe(b.word)}`;
      groups.set(key, { words: [a.word, b.word], indexes: [...(groups.get(key)?.indexes ?? []), a.index] });
    }
  const all = [...groups.values()];
  return all.every(({ indexes }) => indexes.sort().join('') === '0123') ? all.map(({ words }) => words) : undefined;
}

function emitDot(model: Instruction, sources: readonly (Leaf | undefined)[], plan: Plan): Leaf | undefined {
  const result = Value.fresh('vgpr_32');
  const operands = model.copyOperands().slice(0, model.explicitCount).with(0, definition(result));
  return emitPlaced(model.opcode, operands, positionsOf(model), sources, plan) ? whole(result) : undefined;
}

function planChain(root: Instruction, dot: Instruction, analysis: Analysis): Plan | undefined {
  const plan = Plan.replacing(root, analysis);
  const [sum, selector, result] = [new Sum(dot, plan.viewer), new Selector(plan), root.result()];
  if (!result || result.isPinned || !isReplaceable(root) || !sum.open(root)) return undefined;
  const rest = sum.others.length > 0 ? sum.others.reduce((a, b) => add(a, b)) : constant(0, 32);
  let total = selector.compute(rest, 'either');
  for (const factors of regrouped(sum.products, plan.viewer) ?? sum.products)
    total = emitDot(dot, [...factors.map((factor) => selector.compute(factor, 'either')), total], plan);
  return total && deliver(total, result, plan) ? plan : undefined;
}

/** The whole chain changes its opcode, since CDNA needs wait states between dot products of two opcodes. */
function untie(first: Instruction, opcode: Opcode, editor: Editor): boolean {
  const { analysis } = editor;
  for (let dot: Instruction | undefined = first; dot; ) {
    const plan = Plan.replacing(dot, analysis);
    const result: Value | undefined = dot.result();
    const operands = result && operandsFor(opcode, PLAIN)?.with(0, definition(result));
    const sources = plan.viewer
      .sourcesOf(dot)
      ?.filter((source) => source.kind === 'slice' || source.kind === 'constant');
    const next: Instruction[] = result?.users().filter((user) => decode(user) === decode(first)) ?? [];
    if (!operands || sources?.length !== 3 || next.length > 1 || !isReplaceable(dot)) return false;
    const positions = sources.map((_, index) => opcode.indexOf(`src${index}`));
    if (!emitPlaced(opcode, operands, positions, sources, plan)) return false;
    editor.commit(plan);
    [dot] = next;
  }
  return true;
}

export const untieDots: Step = {
  rewrites: [UNTIED_DOT],
  needs: [feature('dot1-insts')],
  run(editor) {
    const { analysis } = editor;
    for (const dot of dotsIn(analysis)) {
      const opcode = dot.block && untiedDotFor(dot.opcode);
      if (opcode && analysis.at(dot).sourcesOf(dot)?.[2]?.kind === 'constant')
        editor.attempt(UNTIED_DOT, dot, 'always', () => untie(dot, opcode, editor));
    }
  },
};

export const chainDots: Step = {
  rewrites: [DOT_CHAIN],
  run(editor) {
    const { analysis } = editor;
    const tried = new Set<Instruction>();
    for (const dot of dotsIn(analysis)) {
      const root = dot.block && rootOf(dot, analysis);
      if (!root || tried.has(root)) continue;
      tried.add(root);
      editor.attempt(DOT_CHAIN, root, 'cheaper', () => planChain(root, dot, analysis));
    }
  },
};
