/** Turns expressions into selected instructions. Rules' results and whole DAGs both go through it. */

import { isLaneMask, type Leaf } from '../../core/analysis/resolve.js';
import { isUniform } from '../../core/analysis/uniformity.js';
import { asWidened } from '../../core/analysis/view.js';
import { immediate } from '../../core/ir/fixed-operands.js';
import { type Instruction, Value } from '../../core/ir/graph.js';
import { COSTS } from '../../core/isa/cost.js';
import { SATURATING_STEMS } from '../../core/isa/model-table.js';
import { joinHalves } from '../../core/semantics/bits.js';
import { clamp, fabs, fneg } from '../../core/semantics/float.js';
import { fmaToF16 } from '../../core/semantics/float-functions.js';
import * as i from '../../core/semantics/integer.js';
import {
  type Bindings,
  constant,
  type Expression,
  isA,
  isSame,
  type Node,
  type Slice,
  slice,
  someLeaf,
} from '../../core/semantics/operation.js';
import { opcodeNamed } from '../../core/target/opcodes.js';
import { holds } from '../match/guards.js';
import { type Expander, PatternIndex } from '../match/matcher.js';
import type { Rule } from '../match/rule.js';
import { NEGATIONS } from '../rules/comparisons.js';
import { EXPANSIONS } from '../rules/expansions.js';
import { type Candidate, candidatesFor } from './candidates.js';
import type { Computing, UnitChoice } from './computing.js';
import { ConditionCode } from './condition-code.js';
import { emitForm } from './emit-form.js';
import { emitHalfMix } from './mix.js';
import { asPart, hasPart, peelResult } from './peel.js';
import type { Plan } from './plan.js';
import { inRegister, isScalarLeaf, joinWords, whole } from './registers.js';
import { emitSaturating } from './saturating.js';

/** The selector covers the nodes that it is given, and does not look behind their leaves. */
export const AS_GIVEN: Expander = {
  as: (expression, operation) =>
    expression.kind === 'constant'
      ? asWidened(expression, operation)
      : expression.kind === 'node' && expression.operation === operation
        ? expression
        : undefined,
  operationOf: () => undefined,
};

export const expansions = new PatternIndex(
  EXPANSIONS,
  ({ from }) => from,
  () => 'as written',
);
const negations = new PatternIndex(NEGATIONS, ({ from }) => from);

type Alu = 'scalar' | 'vector';

/** One way to compute a node, and what it costs at the least. */
interface Way {
  readonly emit: () => Leaf | undefined;
  readonly leastCost: number;
}

/** A value that has been computed in the plan. With bindings, `expression` is a pattern over them. */
interface Computed {
  readonly expression: Expression;
  readonly bindings: Bindings | undefined;
  readonly result: Slice;
  readonly earlier: Computed | undefined;
}

const isPart = ({ operation: { family } }: Node): boolean =>
  family === i.pair || family === i.low || family === i.high || family === i.low16 || family === i.anyext16;

const isLargeConstant = (leaf: Expression): boolean => leaf.kind === 'constant' && leaf.value > 64;

export class Selector implements Computing {
  readonly scc: ConditionCode;
  /** An expression that is used twice is emitted once. */
  private computed: Computed | undefined = undefined;
  private readonly expanding: Rule[] = [];

  constructor(readonly plan: Plan) {
    this.scc = new ConditionCode(this);
  }

  /** Emits what the expression needs. A boolean comes back as SCC, a lane mask or a constant. */
  compute(expression: Expression, unit: UnitChoice): Leaf | undefined {
    if (expression.kind !== 'node') return expression.kind === 'variable' ? undefined : expression;
    const earlier = this.recall(expression, unit);
    if (earlier) return earlier;
    if (unit === 'scalar' && !isUniform(expression, this.plan.viewer)) return undefined;
    if (unit === 'either' && isUniform(expression, this.plan.viewer))
      return this.compute(expression, 'scalar') ?? this.compute(expression, 'vector');
    const chosen = unit === 'scalar' ? unit : 'vector';
    const direct = this.computeOpposite(expression, chosen) ?? this.computeDirectly(expression, chosen);
    const result = direct ?? this.cheapest(this.expansionsOf(expression, chosen));
    if (result?.kind === 'slice' && (!direct || isPart(expression) || expression.operation.family === clamp))
      this.remember(expression, undefined, result);
    return result;
  }

  /** Computes the node's own operation with one instruction. */
  computeDirectly(node: Node, unit: Alu): Leaf | undefined {
    return this.cheapest(this.waysToCompute(node, unit, 1));
  }

  /** Computes the node with one instruction that also does an operation below it. */
  computeFused(node: Node, unit: Alu): Leaf | undefined {
    return unit === 'scalar' && !isUniform(node, this.plan.viewer)
      ? undefined
      : this.cheapest(this.waysToCompute(node, unit, 2));
  }

  /** The boolean as a lane mask, or as a constant. */
  computeMask(expression: Expression, unit: UnitChoice = 'vector'): Leaf | undefined {
    const { plan } = this;
    const leaf = this.compute(expression, unit);
    if (leaf?.kind !== 'slice' || isLaneMask(leaf.value)) return leaf;
    if (leaf.value.bank !== 'scc') return this.computeMask(i.ne(i.and(slice(leaf.value, leaf.offset, 32), 1), 0), unit);
    if (leaf.written && isLaneMask(leaf.written.value)) return leaf.written;
    if (!this.scc.set(leaf)) return undefined;
    const mask = Value.fresh(plan.target.maskClass.name);
    plan.emit(`S_CSELECT_B${plan.target.waveSize}`, [mask], [immediate(-1), immediate(0)]);
    return whole(mask, 1);
  }

  remember(expression: Expression, bindings: Bindings | undefined, result: Slice): void {
    this.computed = { expression, bindings, result, earlier: this.computed };
  }

  private recall(node: Node, unit: UnitChoice): Slice | undefined {
    for (let each = this.computed; each; each = each.earlier) {
      const { expression, bindings, result } = each;
      if (expression.kind !== 'node' || expression.operation !== node.operation) continue;
      const isUsable =
        result.value.bank === 'scc' ? this.scc.holds(result) : unit !== 'scalar' || result.value.bank === 'sgpr';
      const known = bindings
        ? (bindings.get(expression) ?? this.plan.viewer.instantiate(expression, bindings))
        : expression;
      if (isUsable && isSame(known, node)) return result;
    }
    return undefined;
  }

  /** A negated comparison as the opposite one, where the comparison has no other use or only sets SCC. */
  private computeOpposite(node: Node, unit: Alu): Leaf | undefined {
    const { viewer } = this.plan;
    if (!negations.has(node.operation)) return undefined;
    const inner = node.args.find(({ kind }) => kind !== 'constant');
    if (inner?.kind === 'slice' && this.plan.usesOf(inner.value) > 0) return undefined;
    const opposite = negations.find(node, viewer, (rule, bindings) => viewer.instantiate(rule.to, bindings));
    return opposite && this.cheapest([{ emit: () => this.compute(opposite, unit), leastCost: 0 }]);
  }

  /** Plans each way that may cost less than those before it, and keeps the one that costs least. */
  private cheapest(ways: readonly Way[]): Leaf | undefined {
    const { plan, computed } = this;
    const start = plan.instructions.length;
    let best: { result: Leaf; instructions: Instruction[]; computed: Computed | undefined } | undefined;
    let bestCost = 1 << 29;
    for (const { emit, leastCost } of ways) {
      const result = leastCost < bestCost ? emit() : undefined;
      const cost = result ? plan.costFrom(start) : bestCost;
      const instructions = plan.instructions.splice(start);
      if (result && cost < bestCost) [best, bestCost] = [{ result, instructions, computed: this.computed }, cost];
      this.computed = computed;
    }
    if (!best) return undefined;
    plan.instructions.push(...best.instructions);
    this.computed = best.computed;
    return best.result;
  }

  private waysToCompute(node: Node, unit: Alu, leastSize: number): Way[] {
    if (isPart(node)) return [{ emit: () => this.computePart(node, unit), leastCost: 0 }];
    if (node.operation.family === fmaToF16) return [{ emit: () => emitHalfMix(node.args, this.plan), leastCost: 0 }];
    const saturating = unit === 'vector' && SATURATING_STEMS.get(node.operation.family);
    if (saturating) {
      const sources = () => node.args.map((arg) => this.compute(arg, 'either'));
      return [{ emit: () => emitSaturating(opcodeNamed(saturating), sources(), this.plan), leastCost: 0 }];
    }
    const { analysis, target, viewer } = this.plan;
    const { root, modifiers } = peelResult(node, viewer);
    const hasConstant = someLeaf(node, isLargeConstant);
    const ways: Way[] = [];
    let size = 0;
    let last: Candidate | undefined;
    candidatesFor(root.operation, target).index.find(root, AS_GIVEN, (candidate, bindings) => {
      const { form } = candidate;
      // A form that covers more operations is only ever beaten by the next smaller size.
      if (candidate.size < leastSize || candidate.size < size - 1) return true;
      if (
        (form.unit !== unit && !candidate.isMaskLogic) ||
        (candidate.isForLiterals && !hasConstant) ||
        (candidate.isForParts && !form.slots.some(({ variable }) => hasPart(bindings.get(variable))))
      )
        return false;
      if (!analysis.fn.mayWrite(form.opcode) || (root !== node && !form.hasFloatResult)) return false;
      // The order of the sources matters only where the second cannot be a constant or an SGPR.
      if (candidate === last && (form.opcode.is.vop3 || form.unit === 'scalar')) return false;
      last = candidate;
      const leastCost = this.leastCostOf(candidate, bindings);
      // Fusing two instructions saves none if a source then has to be computed anew.
      if (leastSize > 1 && leastCost > candidate.leastCost) return false;
      size ||= candidate.size;
      ways.push({ emit: () => emitForm(candidate, bindings, modifiers, this), leastCost });
      return false;
    });
    return ways;
  }

  /** The form's own instruction, and another if a source is yet to be computed. */
  private leastCostOf({ form, leastCost }: Candidate, bindings: Bindings): number {
    for (const { variable } of this.computed ? [] : form.slots) {
      const source = bindings.get(variable);
      if (source?.kind !== 'node' || source.bits === 1) continue;
      if (source.operation.family === fneg || source.operation.family === fabs || asPart(source)) continue;
      if (candidatesFor(source.operation, this.plan.target).all.length > 0 && !isPart(source))
        return leastCost + COSTS.scalarMove;
    }
    return leastCost;
  }

  private expansionsOf(node: Node, unit: Alu): Way[] {
    const ways: Way[] = [];
    expansions.find(node, AS_GIVEN, (rule, bindings) => {
      if (!this.expanding.includes(rule) && rule.when.every((guard) => holds(guard, bindings, this.plan.viewer)))
        ways.push({ emit: () => this.expand(rule, bindings, unit), leastCost: 0 });
    });
    return ways;
  }

  private expand(rule: Rule, bindings: Bindings, unit: Alu): Leaf | undefined {
    // Sources are computed first, so that an expansion that names one twice, or is needed again inside it, works.
    const { pairs } = bindings;
    for (const [index, source] of pairs.entries())
      if (
        index % 2 &&
        pairs[index - 1]?.kind === 'variable' &&
        source.kind === 'node' &&
        source.bits > 1 &&
        !isA(source, i.pair)
      )
        pairs[index] = this.compute(source, unit === 'scalar' ? unit : 'either') ?? source;
    this.expanding.push(rule);
    const result = this.compute(this.plan.viewer.instantiate(rule.to, bindings), unit);
    this.expanding.pop();
    return result;
  }

  /** Parts of registers and pairs of them, which take no instruction of their own. */
  private computePart({ operation, args, bits }: Node, unit: Alu): Leaf | undefined {
    const { plan } = this;
    // The high half first: where it needs a carry, the instruction that gives it gives the low half too.
    const [last, first] = args
      .toReversed()
      .map((arg) => this.compute(arg, unit === 'scalar' || args.length === 1 ? unit : 'either'));
    if (!last) return undefined;
    if (operation.family === i.anyext16) {
      if (last.kind === 'constant') return constant(last.value, 32);
      if (last.offset % 32 === 0 && last.value.bits >= 32) return slice(last.value, last.offset, 32);
      const widened = inRegister(last, plan.target.vectorClass(32), plan);
      return widened && whole(widened);
    }
    if (operation.family !== i.pair) {
      const offset = operation.family === i.high ? 32 : 0;
      return last.kind === 'slice'
        ? slice(last.value, last.offset + offset, bits)
        : this.compute(plan.viewer.apply(operation, [last]), unit);
    }
    if (!first) return undefined;
    if (first.kind === 'constant' && last.kind === 'constant') return constant(joinHalves(first.value, last.value), 64);
    if (
      first.kind === 'slice' &&
      last.kind === 'slice' &&
      first.value === last.value &&
      last.offset === first.offset + 32
    )
      return slice(first.value, first.offset, 64);
    return joinWords([first, last], isScalarLeaf(first) && isScalarLeaf(last) ? 'sgpr' : 'vgpr', plan);
  }
}
