/** Emits the generic instructions that a DAG becomes, and splits and joins its values. */
import { Analysis } from '../../core/analysis/analysis.js';
import type { Leaf } from '../../core/analysis/resolve.js';
import type { PhysicalOperand } from '../../core/ir/fixed-operands.js';
import type { MachineFunction } from '../../core/ir/function.js';
import { Block, Instruction, type Value } from '../../core/ir/graph.js';
import type { Bank } from '../../core/ir/home.js';
import { use } from '../../core/ir/operand.js';
import * as i from '../../core/semantics/integer.js';
import { type Expression, nodesOf, slice, someLeaf } from '../../core/semantics/operation.js';
import { COMMENT } from '../../core/target/opcodes.js';
import { GenericSelector } from '../../opt/select/generic-selector.js';
import { asGeneric, newGeneric } from '../../opt/select/generic-values.js';
import { Plan } from '../../opt/select/plan.js';
import type { ValueType } from './types.js';

/** A node's result: one leaf for each element. */
export interface DagValue {
  readonly type: ValueType;
  readonly elements: readonly Leaf[];
}

export const isDivergent = (expression: Expression): boolean =>
  someLeaf(expression, (leaf) => leaf.kind === 'slice' && leaf.value.bank !== 'sgpr') ||
  nodesOf(expression).some(({ operation }) => operation.usesLane);

export const wordsType = (count: number): string => (count === 1 ? 's32' : `<${count} x s32>`);

export class Builder {
  readonly block: Block;
  /** The code of the node being built. */
  plan: Plan;
  /** The node being built is marked divergent. */
  isForcedDivergent = false;
  private readonly analysis: Analysis;
  /** Stands for the node being built; new instructions take its origin. */
  private readonly model = new Instruction(COMMENT, [], 0);

  constructor(readonly fn: MachineFunction) {
    this.block = new Block(0, fn);
    fn.blocks.push(this.block);
    this.analysis = new Analysis(fn);
    this.plan = new Plan(this.analysis, this.model, this.block, undefined);
  }

  /** Puts what has been planned in the block. */
  flush(): void {
    this.place(this.plan);
    this.plan = new Plan(this.analysis, this.model, this.block, undefined);
  }

  private place({ instructions, before }: Plan): void {
    for (const instruction of instructions) {
      for (let each = instruction.firstRegister; each; each = each.nextRegister)
        if (each.value.index < 0) this.fn.adopt(each.value);
      this.block.insert(instruction, before);
    }
  }

  /** A copy of a register as it is on entry. */
  input(register: PhysicalOperand): Value {
    const plan = new Plan(this.analysis, this.model, this.block, this.block.first);
    const value = newGeneric(register.isScalar ? 'sgpr' : 'vgpr', 's32');
    plan.emit('COPY', [value], [register]);
    this.place(plan);
    this.block.liveIns.push(`$${register.name}`);
    return value;
  }

  begin(nodeIndex: number, isForcedDivergent: boolean, flags: number): void {
    this.flush();
    this.model.origin = nodeIndex;
    this.isForcedDivergent = isForcedDivergent;
    this.plan.flags = flags;
  }

  /** Divergence gives the banks. */
  bankOf(...expressions: Expression[]): Bank {
    return this.isForcedDivergent || expressions.some(isDivergent) ? 'vgpr' : 'sgpr';
  }

  readonly hold = (expression: Expression): Leaf => {
    const leaf = new GenericSelector(this.plan).compute(expression, this.bankOf(expression));
    if (!leaf) throw new Error('an operation has no generic form');
    return leaf;
  };

  register(expression: Expression, type: string, bank = this.bankOf(expression)): Value {
    const value = asGeneric(this.hold(expression), bank, type, this.plan);
    if (!value) throw new Error(`a value cannot be given the type ${type}`);
    return value;
  }

  /** The 32-bit words of a value, lowest first. A lone 16-bit element leaves the upper half undefined. */
  toWords({ type, elements }: DagValue): Leaf[] {
    if (type.bits === 32) return [...elements];
    if (type.bits === 64) return elements.flatMap((each) => [this.hold(i.low(each)), this.hold(i.high(each))]);
    return elements.flatMap((low, index) => {
      const high = elements[index + 1];
      return index % 2 ? [] : this.hold(high ? i.or(i.zext16(low), i.shl(i.anyext16(high), 16)) : i.anyext16(low));
    });
  }

  fromWords(words: readonly Expression[], type: ValueType): DagValue {
    const word = (index: number): Expression => words[Math.floor(index)] as Expression;
    const element = (index: number): Expression => {
      if (type.bits === 16) return i.low16(index % 2 ? i.lshr(word(index / 2), 16) : word(index / 2));
      return type.bits === 64 ? i.pair(word(2 * index), word(2 * index + 1)) : word(index);
    };
    return { type, elements: Array.from({ length: type.lanes }, (_, index) => this.hold(element(index))) };
  }

  merge(words: readonly Expression[]): Value {
    const bank = this.bankOf(...words);
    const parts = words.map((word) => this.register(word, 's32', bank));
    if (parts.length === 1) return parts[0] as Value;
    const merged = newGeneric(bank, wordsType(parts.length));
    this.plan.emit(
      'G_BUILD_VECTOR',
      [merged],
      parts.map((part) => use(part)),
    );
    return merged;
  }

  unmerge(value: Value): Leaf[] {
    if (value.bits === 32) return [slice(value, 0, 32)];
    const parts = Array.from({ length: value.bits / 32 }, () => newGeneric(value.bank, 's32'));
    this.plan.emit('G_UNMERGE_VALUES', parts, [use(value)]);
    return parts.map((part) => slice(part, 0, 32));
  }
}
