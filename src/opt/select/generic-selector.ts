/** Turns expressions into generic instructions that llc can select, and into selected ones where it has none. */

import type { Leaf } from '../../core/analysis/resolve.js';
import { isUniform } from '../../core/analysis/uniformity.js';
import { immediate } from '../../core/ir/fixed-operands.js';
import type { Operand } from '../../core/ir/graph.js';
import type { Bank } from '../../core/ir/home.js';
import { use } from '../../core/ir/operand.js';
import { bindSlots } from '../../core/isa/form.js';
import { type GenericForm, genericForms, ownForm } from '../../core/isa/generic.js';
import * as i from '../../core/semantics/integer.js';
import {
  type Bindings,
  type Expression,
  isA,
  isSame,
  type Node,
  node,
  type Slice,
  slice,
  someLeaf,
} from '../../core/semantics/operation.js';
import { PatternIndex } from '../match/matcher.js';
import { asGeneric, newGeneric } from './generic-values.js';
import type { Plan } from './plan.js';
import { AS_GIVEN, Selector } from './selector.js';

let index: PatternIndex<GenericForm> | undefined;

function writableForms(): PatternIndex<GenericForm> {
  index ??= new PatternIndex(
    genericForms().filter(({ resultTypes, results }) => resultTypes.length === 1 && results[0]?.kind === 'node'),
    ({ results }) => results[0] as Node,
    () => 'as written',
  );
  return index;
}

/** Generic shifts and bit fields are undefined past the width, where the hardware's wrap around. */
function isInRange({ operation: { family }, args, bits }: Node): boolean {
  const [, first, second] = args.map((arg) => (arg.kind === 'constant' ? Number(arg.value) : Number.NaN)) as [
    number,
    number,
    number,
  ];
  if (family === i.shl || family === i.lshr || family === i.ashr) return first < bits;
  return (family !== i.ubfe && family !== i.sbfe) || (second > 0 && first + second < bits);
}

export class GenericSelector {
  constructor(readonly plan: Plan) {}

  /** `bank` is the bank of data that the expression is computed on; `none` before bank selection. */
  compute(expression: Expression, bank: Bank): Leaf | undefined {
    if (expression.kind !== 'node') return expression.kind === 'variable' ? undefined : expression;
    const { plan, isForUs } = this;
    const { flags, operation } = expression;
    const emit = (form: GenericForm, bindings: Bindings): Leaf | undefined =>
      this.isWritable(form, bank) ? plan.tryStep(() => this.emitForm(form, bindings, bank, flags)) : undefined;
    const result =
      plan.tryStep(() => this.computePart(expression, bank)) ??
      (isForUs || isInRange(expression) ? writableForms().find(expression, AS_GIVEN, emit) : undefined);
    if (result) return result;
    if (isForUs) return emit(ownForm(operation), bindSlots(ownForm(operation).slots, expression.args));
    return bank === 'vgpr' && expression.bits > 1 ? plan.tryStep(() => this.emitSelected(expression)) : undefined;
  }

  /** Whether our own selector, which takes every operation on either bank, will read the result. */
  private get isForUs(): boolean {
    return this.plan.analysis.fn.traits.needsSelection;
  }

  private isWritable({ banks, opcode, sourceTypes }: GenericForm, bank: Bank): boolean {
    if (this.isForUs) return sourceTypes[0]?.kind !== 'v';
    if (bank === 'none') return banks !== 'none' && !opcode.name.startsWith('G_AMDGPU');
    return banks === 'both' || banks === (bank === 'sgpr' ? 'scalar' : 'vector');
  }

  private source(expression: Expression, bank: Bank): Leaf | undefined {
    const isScalar = bank === 'vgpr' && expression.kind === 'node' && isUniform(expression, this.plan.viewer);
    return (isScalar ? this.compute(expression, 'sgpr') : undefined) ?? this.compute(expression, bank);
  }

  private computePart({ operation, args }: Node, bank: Bank): Leaf | undefined {
    const { plan } = this;
    const { family } = operation;
    const [first, second] = args as [Expression, Expression];
    if (family === i.low || family === i.high || family === i.low16 || family === i.lowBit) {
      const inner = this.compute(first, bank);
      return inner?.kind === 'slice'
        ? slice(inner.value, inner.offset + (family === i.high ? 32 : 0), operation.bits)
        : undefined;
    }
    if (family !== i.pair) return undefined;
    // llc's selector knows this spelling of a sign extension, with the shift reading the very same register.
    const isSignExtension = isA(second, i.ashr) && isSame(second, i.ashr(first, 31));
    const lowLeaf = this.source(first, bank);
    const low = lowLeaf && asGeneric(lowLeaf, bank, 's32', plan);
    const highLeaf =
      low && (isSignExtension ? this.compute(i.ashr(slice(low, 0, 32), 31), bank) : this.source(second, bank));
    const high = highLeaf && asGeneric(highLeaf, bank, 's32', plan);
    if (!low || !high) return undefined;
    const merged = newGeneric(bank, 's64');
    plan.emit('G_MERGE_VALUES', [merged], [use(low), use(high)]);
    return slice(merged, 0, 64);
  }

  private emitForm(form: GenericForm, bindings: Bindings, bank: Bank, flags: number): Slice | undefined {
    const { plan } = this;
    // Booleans are lane masks beside vector data, and 32-bit values beside scalar data.
    const homeOf = (bits: number): [Bank, string] =>
      bits > 1
        ? [bank, `s${bits}`]
        : bank === 'sgpr'
          ? [bank, this.isForUs ? 's1' : 's32']
          : [bank === 'none' ? bank : 'vcc', 's1'];
    const sources: Operand[] = form.selectorOperand ? [form.selectorOperand] : [];
    for (const { variable } of form.slots) {
      const leaf = this.source(bindings.get(variable) as Expression, bank);
      const value = leaf && !variable.isConstant ? asGeneric(leaf, ...homeOf(variable.bits), plan) : undefined;
      if (leaf?.kind === 'constant' && variable.isConstant) sources.push(immediate(Number(leaf.value)));
      else if (value) sources.push(use(value));
      else return undefined;
    }
    const [result] = form.results as [Node];
    const value = newGeneric(...homeOf(result.bits));
    plan.emit(form.opcode, [value], sources, flags | (result.operation.usesMode ? plan.flags : 0));
    return slice(value, 0, result.bits);
  }

  /** One selected instruction between copies, for an operation such as min3 that has no generic opcode. */
  private emitSelected(expression: Node): Leaf | undefined {
    const args = expression.args.flatMap((arg) => this.source(arg, 'vgpr') ?? []);
    if (args.length < expression.args.length || someLeaf(expression, ({ bits }) => bits === 1)) return undefined;
    return new Selector(this.plan).computeDirectly(node(expression.operation, args), 'vector');
  }
}
