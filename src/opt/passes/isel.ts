/** Instruction selection: turns the generic block that a DAG was read into, in order, into selected instructions. */
import { type Leaf, resolve } from '../../core/analysis/resolve.js';
import type { Viewer } from '../../core/analysis/view.js';
import { physical } from '../../core/ir/fixed-operands.js';
import { FAST_MATH_FLAGS } from '../../core/ir/flags.js';
import { Block, type Instruction, Value } from '../../core/ir/graph.js';
import { cloneOperand, use } from '../../core/ir/operand.js';
import { decode } from '../../core/isa/decode.js';
import { extractBits } from '../../core/semantics/bits.js';
import { clamp, fabs, fneg } from '../../core/semantics/float.js';
import * as i from '../../core/semantics/integer.js';
import {
  constant,
  type Expression,
  type Family,
  type Node,
  node,
  nodesOf,
  type Slice,
  slice,
} from '../../core/semantics/operation.js';
import { classNamed } from '../../core/target/registers.js';
import type { Rewrite } from '../match/rule.js';
import type { Editor } from '../rewrite/editor.js';
import type { Step } from '../rewrite/step.js';
import { EXPANSIONS } from '../rules/expansions.js';
import { candidatesFor } from '../select/candidates.js';
import { MemorySelector } from '../select/memory.js';
import { Plan } from '../select/plan.js';
import { inRegister, isScalarLeaf, operandIn, whole } from '../select/registers.js';
import { Selector } from '../select/selector.js';

const SELECT: Rewrite = {
  name: 'select',
  why: 'Uniform nodes become scalar instructions where the target has them, and all others vector ones.',
};

/** The target has no instruction, and the selector no expansion, for what a node computes. */
export class Unselectable extends Error {
  constructor(
    what: string,
    readonly origin: number,
  ) {
    super(what);
  }
}

const DEEPEST_TREE = 3;

class BlockSelector {
  /** What stands for each generic value that computes something: one leaf, or one for each word of a load. */
  private readonly selected = new Map<Value, readonly Leaf[]>();
  private viewer!: Viewer;
  private selector!: Selector;

  constructor(
    private readonly editor: Editor,
    private readonly block: Block,
  ) {}

  select(instruction: Instruction): void {
    const plan = new Plan(this.editor.analysis, instruction, this.block, undefined);
    this.viewer = plan.viewer;
    this.selector = new Selector(plan);
    const leaves = this.selectResult(instruction, plan);
    this.editor.commit(plan);
    const result = instruction.result();
    if (result && leaves) this.selected.set(result, leaves);
  }

  private refuse(what: string): never {
    throw new Unselectable(what, this.viewer.at.origin);
  }

  private source(instruction: Instruction, position: number): Expression {
    return this.viewer.operand(instruction, position, instruction.register(position)?.bits ?? 0) as Expression;
  }

  private selectResult(instruction: Instruction, plan: Plan): readonly Leaf[] | undefined {
    const { opcode, operands } = instruction;
    const [destination, origin] = operands;
    const result = instruction.result();
    const { role, access } = decode(instruction);
    const { maskClass, waveSize } = plan.target;
    if (access) {
      const data = access.kind === 'store' ? (instruction.register(0)?.value as Value) : undefined;
      const words = Array.from({ length: (data?.bits ?? 0) / 32 }, (_, index) =>
        this.compute(resolve(data as Value, 32 * index, 32, this.viewer)),
      );
      return (
        new MemorySelector(instruction, access, this.viewer, plan, (each) => this.compute(each)).emit(words) ??
        this.refuse('this access')
      );
    }
    if (opcode.isTerminator)
      plan.emit(opcode, [], operands.slice(0, operands.length - opcode.reads.length).map(cloneOperand));
    else if (origin?.kind === 'physical') {
      const input = Value.fresh(origin.isScalar ? 'sgpr_32' : 'vgpr_32');
      plan.emit('COPY', [input], [origin]);
      return [whole(input)];
    } else if (destination?.kind === 'physical') {
      const leaf = this.compute(this.source(instruction, 1));
      const { isScalar } = destination;
      const operand = operandIn(
        isScalar ? this.readLane(leaf, plan) : leaf,
        classNamed(isScalar ? 'sreg_32' : 'vgpr_32'),
        plan,
      );
      plan.emit('COPY', [destination], [operand ?? this.refuse('this result')]);
    } else if (role === 'globalAddress') {
      const address = Value.fresh('sreg_64_xexec_xnull');
      plan.emit(opcode, [address], operands.slice(1, instruction.explicitCount));
      return [whole(address)];
    } else if (role === 'assertZeroExtended') return [this.compute(this.source(instruction, 1))];
    else if (role === 'readFirstLane') return [this.readLane(this.compute(this.source(instruction, 2)), plan)];
    else if (role === 'inverseBallot')
      return [
        whole(inRegister(this.compute(this.source(instruction, 2)), maskClass, plan) ?? this.refuse('this mask'), 1),
      ];
    else if (role === 'ballot') {
      const [mask, ballot] = [
        operandIn(this.compute(this.source(instruction, 2)), maskClass, plan),
        Value.fresh(maskClass.name),
      ];
      plan.emit(`S_AND_B${waveSize}`, [ballot], [mask ?? this.refuse('this mask'), physical(plan.target.exec)]);
      return [whole(ballot)];
    } else if (result) {
      // Copies, constants and tuples have no view; their users see through them.
      const expression = this.viewer.view(instruction, 0);
      plan.flags = instruction.flags & FAST_MATH_FLAGS;
      return expression && [this.compute(expression, result.bank === 'sgpr' ? 'either' : 'vector')];
    }
    return undefined;
  }

  private readLane(leaf: Leaf, plan: Plan): Leaf {
    if (isScalarLeaf(leaf)) return leaf;
    const scalar = Value.fresh('sreg_32_xm0');
    plan.emit('V_READFIRSTLANE_B32', [scalar], [operandIn(leaf, classNamed('vgpr_32'), plan) ?? use(scalar)]);
    return whole(scalar);
  }

  private compute(expression: Expression, unit: 'either' | 'vector' = 'either'): Leaf {
    const tree = this.translate(expression, undefined, 0);
    const leaf = tree.bits === 1 ? this.selector.computeMask(tree, unit) : this.selector.compute(tree, unit);
    return leaf ?? this.refuse(`the operation ${nodesOf(expression)[0]?.operation.name}`);
  }

  /** Whether one instruction may do both, or the user wants the inner boolean in SCC. */
  private fuses(user: Node, inner: Node, value: Value): boolean {
    const family: Family = inner.operation.family;
    if (family === fneg || family === fabs) return user.operation.usesMode || user.operation.family !== i.pair;
    if (inner.bits === 1 && value.bank === 'sgpr' && user.bits > 1) return true;
    if (value.useCount > 1) return false;
    const patterns = candidatesFor(user.operation, this.editor.fn.target).all.map(({ pattern }) => pattern);
    return (
      user.operation.family === clamp ||
      patterns.some(({ args }) => args.some((arg) => arg.kind === 'node' && arg.operation === inner.operation))
    );
  }

  /** The expression over selected leaves, with the definitions that can fuse into it spelt out. */
  private translate(expression: Expression, user: Node | undefined, depth: number): Expression {
    if (expression.kind === 'node')
      return this.viewer.apply(
        expression.operation,
        expression.args.map((arg) => this.translate(arg, expression, depth + 1)),
      );
    if (expression.kind !== 'slice')
      return expression.kind === 'constant' ? constant(expression.value, expression.bits) : expression;
    const inner = user && depth < DEEPEST_TREE ? this.viewer.expand(expression) : undefined;
    if (user && inner?.kind === 'node' && this.fuses(user, inner, expression.value))
      return this.translate(inner, user, depth);
    return this.leafFor(expression);
  }

  private leafFor({ value, offset, bits }: Slice): Expression {
    const leaves = this.selected.get(value);
    const [first] = leaves ?? [];
    if (!first || (bits === 64 && first.bits === 32)) {
      const half = (start: number): Expression =>
        this.translate(resolve(value, start, 32, this.viewer), undefined, DEEPEST_TREE);
      if (bits === 64) return node(i.pair.at(0), [half(offset), half(offset + 32)]);
      // A chain of copies too long for one look.
      const source = value.definition && resolve(value, offset, bits, this.viewer);
      return source && !(source.kind === 'slice' && source.value === value)
        ? this.translate(source, undefined, DEEPEST_TREE)
        : this.refuse('this value');
    }
    if (first.bits === 1) return bits === 1 ? first : i.select(first, constant(1, bits), 0);
    const [holder = first, start] = [leaves?.[Math.floor(offset / first.bits)], offset % first.bits];
    if (bits === 1) return i.ne(i.and(this.leafFor(slice(value, offset, 32)), 1), 0);
    return holder.kind === 'constant'
      ? constant(extractBits(holder.value, start, bits), bits)
      : slice(holder.value, holder.offset + start, bits);
  }
}

export const selectInstructions: Step = {
  rewrites: [...EXPANSIONS, SELECT],
  needs: [({ fn }) => fn.traits.needsSelection],
  copesWith: ['generic code', 'hidden EXEC changes'],
  run(editor) {
    const { fn, analysis } = editor;
    const [generic] = fn.blocks;
    if (!generic?.last) return;
    const instructions = generic.instructions();
    const block = new Block(0, fn);
    block.liveIns = generic.liveIns;
    editor.attempt(SELECT, generic.last, 'always', () => {
      const selector = new BlockSelector(editor, block);
      for (const instruction of instructions) selector.select(instruction);
      for (const instruction of instructions.toReversed()) editor.erase(instruction);
      return true;
    });
    fn.blocks = [block];
    fn.traits.needsSelection = false;
    analysis.refresh();
  },
};
