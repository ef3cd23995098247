/** SCC at the end of a plan: what it holds, whether it may be overwritten, and how to set it. */
import { isLaneMask } from '../../core/analysis/resolve.js';
import { isSccLive, sccWriter } from '../../core/analysis/scc.js';
import { physical } from '../../core/ir/fixed-operands.js';
import { Value } from '../../core/ir/graph.js';
import * as i from '../../core/semantics/integer.js';
import { constant, type Expression, isA, isConstant, type Slice, slice } from '../../core/semantics/operation.js';
import type { Computing } from './computing.js';
import type { Plan } from './plan.js';
import { operandOf } from './registers.js';

export class ConditionCode {
  private readonly plan: Plan;

  constructor(private readonly selector: Computing) {
    this.plan = selector.plan;
  }

  /** Makes SCC hold a uniform boolean for the readers that follow the plan, whose writer it replaces. */
  replace(expression: Expression): boolean {
    this.plan.setsScc = true;
    return this.set(expression);
  }

  /** Makes SCC hold a uniform boolean. */
  set(expression: Expression): boolean {
    const { plan } = this;
    if (this.isSetAlready(expression)) return true;
    const leaf =
      expression.kind === 'node'
        ? (this.selector.compute(expression, 'scalar') ?? this.selector.compute(expression, 'vector'))
        : expression;
    if (leaf?.kind === 'constant') return this.set(i.ne(constant(leaf.value, 32), 0));
    if (leaf?.kind !== 'slice') return false;
    if (leaf.value.bank === 'scc') {
      if (this.holds(leaf)) return true;
      const again = plan.viewer.expand(leaf);
      const isCheap = again && leaf.value.definition?.defCount === 0;
      return isCheap ? this.set(again) : leaf.written !== undefined && this.set(leaf.written);
    }
    if (!isLaneMask(leaf.value)) return this.set(i.ne(i.and(slice(leaf.value, leaf.offset, 32), 1), 0));
    // Inactive lanes may hold anything, and lane 0 may be one of them.
    const { maskClass, waveSize } = plan.target;
    const mask = operandOf(leaf, waveSize);
    if (!mask || !this.mayClobber()) return false;
    const exec = physical(plan.target.exec);
    return Boolean(plan.emit(`S_AND_B${waveSize}`, [Value.fresh(maskClass.name)], [mask, exec]));
  }

  /** Whether it tests a value for 0, and the SCC of the instruction that gave the value still stands. */
  private isSetAlready(expression: Expression): boolean {
    const [tested, zero] = isA(expression, i.ne) ? expression.args : [];
    const writer =
      tested?.kind === 'slice' && isConstant(zero, 0) && tested.bits === tested.value.bits
        ? tested.value.definition
        : undefined;
    const isTested = writer?.defCount === 1 && isA(this.plan.viewer.formOf(writer, false)?.condition, i.ne);
    return isTested && sccWriter(this.plan.previous) === writer;
  }

  /** Whether SCC still is what the slice stands for. */
  holds({ value }: Slice): boolean {
    return sccWriter(this.plan.previous) === value.definition;
  }

  mayClobber(): boolean {
    return this.plan.setsScc || !isSccLive(this.plan.before, this.plan.analysis);
  }
}
