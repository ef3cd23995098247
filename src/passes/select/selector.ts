/** Turns expressions into selected instructions. Rules' results and whole DAGs both go through it. */

import { isLaneMask, type Leaf } from '../../analysis/resolve.js';
import { conditionOf, isSccLive, sccWriter } from '../../analysis/scc.js';
import { isUniform } from '../../analysis/uniformity.js';
import { asWidened } from '../../analysis/view.js';
import type { Instruction } from '../../ir/instruction.js';
import { DEAD, DEF, definition, EARLY_CLOBBER, immediate, KILLED, type Operand, physical } from '../../ir/operand.js';
import { SCC } from '../../ir/physical.js';
import { joinHalves } from '../../meaning/bits.js';
import { clamp, fabs, fneg } from '../../meaning/float.js';
import { ABSOLUTE, type Form, HIGH_LANE_FROM_HIGH, NEGATE, type Slot } from '../../meaning/forms/form.js';
import * as i from '../../meaning/integer.js';
import {
  type Bindings,
  constant,
  type Expression,
  isA,
  isConstant,
  isSame,
  type Node,
  type Slice,
  slice,
  someLeaf,
} from '../../meaning/operation.js';
import { NEGATIONS } from '../../rules/comparisons.js';
import { EXPANSIONS } from '../../rules/expansions.js';
import type { Rule } from '../../rules/rule.js';
import type { OperandShape } from '../../target/opcodes.js';
import { SHORTEST_INSTRUCTION } from '../cost.js';
import { holds } from '../rewrite/guards.js';
import { type Expander, match, PatternIndex } from '../rewrite/matcher.js';
import { type Candidate, candidatesFor } from './candidates.js';
import type { Cursor } from './cursor.js';
import { classWithin, inRegister, isScalarLeaf, joinWords, operandIn, operandOf, whole } from './registers.js';
import { placeSources } from './sources.js';

/** `either` is the scalar unit for what is uniform and has an instruction there, and else the vector unit. */
export type UnitChoice = 'scalar' | 'vector' | 'either';

/** The selector covers the nodes that it is given, and does not look behind their leaves. */
export const AS_GIVEN: Expander = {
  as: (expression, operation) =>
    expression.kind === 'constant'
      ? asWidened(expression, operation)
      : expression.kind === 'node' && expression.operation === operation
        ? expression
        : undefined,
};

const expansions = new PatternIndex(EXPANSIONS, ({ from }) => from, 'as written');
const negations = new PatternIndex(NEGATIONS, ({ from }) => from);

export class Selector {
  /** What has been computed at this cursor, so that an expression used twice is emitted once. */
  private readonly computed: { expression: Expression; result: Slice }[] = [];
  private readonly expanding = new Set<Rule>();
  private ownsScc = false;

  constructor(readonly cursor: Cursor) {}

  /** Emits what the expression needs. A boolean comes back as SCC, a lane mask or a constant. */
  compute(expression: Expression, unit: UnitChoice): Leaf | undefined {
    if (expression.kind !== 'node') return expression.kind === 'variable' ? undefined : expression;
    const earlier = this.computed.findLast(
      (each) => isSame(each.expression, expression) && this.isAvailable(each.result, unit),
    );
    if (earlier) return earlier.result;
    if (unit === 'scalar' && !isUniform(expression, this.cursor.viewer)) return undefined;
    if (unit === 'either' && isUniform(expression, this.cursor.viewer))
      return this.compute(expression, 'scalar') ?? this.compute(expression, 'vector');
    const chosen = unit === 'scalar' ? unit : 'vector';
    const direct = this.computeOpposite(expression, chosen) ?? this.computeDirectly(expression, chosen);
    const result = direct ?? this.cheapest(this.expansionsOf(expression, chosen));
    if (result?.kind === 'slice' && !direct) this.computed.push({ expression, result });
    return result;
  }

  /** A negated comparison as the opposite one, where the comparison has no other use or only sets SCC. */
  private computeOpposite(node: Node, unit: 'scalar' | 'vector'): Leaf | undefined {
    const { viewer } = this.cursor;
    if (!negations.has(node.operation)) return undefined;
    const inner = node.args.find(({ kind }) => kind !== 'constant');
    if (inner?.kind === 'slice' && inner.value.useCount > 0) return undefined;
    for (const { item: rule, variant } of negations.candidates(node, viewer)) {
      const bindings = match(variant, node, viewer);
      if (bindings) return this.cheapest([() => this.compute(viewer.instantiate(rule.to, bindings), unit)]);
    }
    return undefined;
  }

  /** Computes the node's own operation with one instruction. */
  computeDirectly(node: Node, unit: 'scalar' | 'vector'): Leaf | undefined {
    return this.cheapest(this.waysToCompute(node, unit));
  }

  /** The boolean as a lane mask, or as a constant. */
  computeMask(expression: Expression, unit: UnitChoice = 'vector'): Leaf | undefined {
    const { cursor } = this;
    const leaf = this.compute(expression, unit);
    if (leaf?.kind !== 'slice' || isLaneMask(leaf.value)) return leaf;
    if (leaf.value.bank !== 'scc') return this.computeMask(i.ne(i.and(slice(leaf.value, leaf.offset, 32), 1), 0), unit);
    if (leaf.written && isLaneMask(leaf.written.value)) return leaf.written;
    if (!this.setScc(leaf)) return undefined;
    const mask = cursor.editor.fn.newValue(cursor.target.maskClass.name);
    cursor.emit(`S_CSELECT_B${cursor.target.waveSize}`, [mask], [immediate(-1), immediate(0)]);
    return whole(mask, 1);
  }

  /** Makes SCC hold a uniform boolean for the readers that follow the cursor, whose writer has been erased. */
  replaceScc(expression: Expression): boolean {
    this.ownsScc = true;
    return this.setScc(expression);
  }

  /** Makes SCC hold a uniform boolean at the cursor. */
  private setScc(expression: Expression): boolean {
    const { cursor } = this;
    const setter = this.sccSetterOf(expression);
    if (setter) return this.keepSccAlive(setter);
    const leaf =
      expression.kind === 'node'
        ? (this.compute(expression, 'scalar') ?? this.compute(expression, 'vector'))
        : expression;
    if (leaf?.kind === 'constant') return this.setScc(i.ne(constant(leaf.value, 32), 0));
    if (leaf?.kind !== 'slice') return false;
    if (leaf.value.bank === 'scc') {
      if (this.isAvailable(leaf, 'scalar')) return this.keepSccAlive(leaf.value.definition as Instruction);
      const again = cursor.viewer.expand(leaf);
      const isCheap = again && leaf.value.definition?.defCount === 0;
      return isCheap ? this.setScc(again) : leaf.written !== undefined && this.setScc(leaf.written);
    }
    if (!isLaneMask(leaf.value)) return this.setScc(i.ne(i.and(slice(leaf.value, leaf.offset, 32), 1), 0));
    // Inactive lanes may hold anything, and lane 0 may be one of them.
    const { maskClass, waveSize } = cursor.target;
    const mask = operandOf(leaf, waveSize);
    if (!mask || !this.mayClobberScc()) return false;
    const exec = physical(waveSize === 32 ? 'exec_lo' : 'exec');
    return this.keepSccAlive(
      cursor.emit(`S_AND_B${waveSize}`, [cursor.editor.fn.newValue(maskClass.name)], [mask, exec]),
    );
  }

  /** The instruction whose SCC, still standing, says that the tested value is not 0. */
  private sccSetterOf(expression: Expression): Instruction | undefined {
    const [tested, zero] = isA(expression, i.ne) ? expression.args : [];
    const writer =
      tested?.kind === 'slice' && isConstant(zero, 0) && tested.bits === tested.value.bits
        ? tested.value.definition
        : undefined;
    const isTested = writer?.defCount === 1 && isA(this.cursor.viewer.formOf(writer, false)?.condition, i.ne);
    return isTested && sccWriter(this.cursor.previous) === writer ? writer : undefined;
  }

  private isAvailable({ value }: Slice, unit: UnitChoice): boolean {
    if (value.bank === 'scc') return sccWriter(this.cursor.previous) === value.definition;
    return unit !== 'scalar' || value.bank === 'sgpr';
  }

  private mayClobberScc(): boolean {
    return this.ownsScc || !isSccLive(this.cursor.before, this.cursor.editor.analysis);
  }

  /** Drops the flags that say that the writer's SCC ends before the cursor. */
  private keepSccAlive(writer: Instruction): true {
    const endsScc = (operand: Operand): boolean =>
      operand.kind === 'physical' && operand.name === 'scc' && (operand.flags & (DEAD | KILLED)) !== 0;
    for (let each: Instruction | undefined = writer; each && each !== this.cursor.before; each = each.next)
      if ((each.reads | each.writes) & SCC && each.operands.some(endsScc))
        each = this.cursor.revise(each, (operand) =>
          operand.kind === 'physical' && endsScc(operand)
            ? physical(operand.name, operand.flags & ~(DEAD | KILLED), operand.suffix)
            : undefined,
        );
    return true;
  }

  /** Tries each way, and keeps the one that costs least. */
  private cheapest(ways: readonly (() => Leaf | undefined)[]): Leaf | undefined {
    const { editor } = this.cursor;
    const [savepoint, known] = [editor.savepoint(), this.computed.length];
    let best: { way: () => Leaf | undefined; cost: number } | undefined;
    for (const way of ways) {
      const result = way();
      const cost = editor.costSince(savepoint);
      if (result && cost < (best?.cost ?? Number.POSITIVE_INFINITY)) {
        if (
          way === ways.at(-1) ||
          cost <= (result.kind === 'slice' && result.value.bank === 'vgpr' ? SHORTEST_INSTRUCTION : 0)
        )
          return result;
        best = { way, cost };
      }
      editor.rollBack(savepoint);
      this.computed.length = known;
    }
    return best?.way();
  }

  private waysToCompute(node: Node, unit: 'scalar' | 'vector'): (() => Leaf | undefined)[] {
    const { family } = node.operation;
    if (family === i.pair || family === i.low || family === i.high || family === i.low16 || family === i.anyext16)
      return [() => this.computePart(node, unit)];
    const [inner] = node.args;
    const clamped = family === clamp && inner?.kind === 'node' ? inner : undefined;
    const ways: (() => Leaf | undefined)[] = [];
    const hasConstant = someLeaf(node, (leaf) => leaf.kind === 'constant' && leaf.value > 64);
    let size = 0;
    for (const candidate of candidatesFor((clamped ?? node).operation, this.cursor.target)) {
      const { form, variants, size: ownSize, isForLiterals } = candidate;
      if (isForLiterals && !hasConstant) continue;
      if (!this.isUsable(form, unit) || (clamped && !(form.hasFloatResult && form.opcode.indexOf('clamp') >= 0)))
        continue;
      // A form that covers more operations is only ever beaten by the next smaller size.
      if (ways.length && ownSize < size - 1) break;
      for (const variant of variants) {
        const bindings = match(variant, clamped ?? node, AS_GIVEN);
        if (!bindings) continue;
        size ||= ownSize;
        ways.push(() => this.emitForm(candidate, bindings, clamped !== undefined));
        // The order of the sources matters only where the second cannot be a constant or an SGPR.
        if (form.opcode.is.vop3 || form.unit === 'scalar') break;
      }
    }
    return ways;
  }

  private isUsable({ opcode, unit, slots }: Form, wanted: 'scalar' | 'vector'): boolean {
    const isMaskLogic = slots.every(({ variable, source }) => variable.bits === 1 && source !== 'scc');
    return (unit === wanted || isMaskLogic) && (opcode.is.stable || this.cursor.editor.analysis.isCurrentDialect);
  }

  private expansionsOf(node: Node, unit: 'scalar' | 'vector'): (() => Leaf | undefined)[] {
    const { viewer } = this.cursor;
    return expansions.at(node.operation).flatMap(({ item: rule, variant }) => {
      const bindings = this.expanding.has(rule) ? undefined : match(variant, node, AS_GIVEN);
      if (!bindings || !rule.when?.every((guard) => holds(guard, bindings, viewer))) return [];
      return () => {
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
        this.expanding.add(rule);
        const result = this.compute(viewer.instantiate(rule.to, bindings), unit);
        this.expanding.delete(rule);
        return result;
      };
    });
  }

  /** Parts of registers and pairs of them, which take no instruction of their own. */
  private computePart({ operation, args, bits }: Node, unit: 'scalar' | 'vector'): Leaf | undefined {
    const { cursor } = this;
    // The high half first: where it needs a carry, the instruction that gives it gives the low half too.
    const [last, first] = args
      .toReversed()
      .map((arg) => this.compute(arg, unit === 'scalar' || args.length === 1 ? unit : 'either'));
    if (!last) return undefined;
    if (operation.family === i.anyext16) {
      if (last.kind === 'constant') return constant(last.value, 32);
      if (last.offset % 32 === 0 && last.value.bits >= 32) return slice(last.value, last.offset, 32);
      const widened = inRegister(last, cursor.target.vectorClass(32), cursor);
      return widened && whole(widened);
    }
    if (operation.family !== i.pair) {
      const offset = operation.family === i.high ? 32 : 0;
      return last.kind === 'slice'
        ? slice(last.value, last.offset + offset, bits)
        : this.compute(cursor.viewer.apply(operation, [last]), unit);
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
    return joinWords([first, last], isScalarLeaf(first) && isScalarLeaf(last) ? 'sgpr' : 'vgpr', cursor);
  }

  /** Takes negation and absolute value off a source whose modifiers can do them. */
  private peel(expression: Expression, { modifiers, isFloat }: Slot, form: Form): [Expression, number] {
    if (form.opcode.is.packed) return [expression, HIGH_LANE_FROM_HIGH];
    let [source, bits] = [expression, 0];
    // v_div_scale has the bits of the absolute-value modifiers in use for its second result.
    const takesAbsolute = form.opcode.defs === 1;
    while (modifiers >= 0 && isFloat && (isA(source, fneg) || (takesAbsolute && isA(source, fabs)))) {
      if (source.operation.family === fabs) bits |= ABSOLUTE;
      else if (!(bits & ABSOLUTE)) bits ^= NEGATE;
      source = source.args[0] as Expression;
    }
    return [source, bits];
  }

  private emitForm({ form, pattern }: Candidate, bindings: Bindings, isClamped: boolean): Leaf | undefined {
    const { cursor } = this;
    const { opcode } = form;
    const operands: Operand[] = opcode.operands.map(({ role }) => immediate(Number(isClamped && role === 'clamp')));
    const leaves = new Map<number, Leaf>();
    const sharesSources = opcode.name.startsWith('V_DIV_SCALE');
    const computed: [Expression, Leaf][] = [];
    let implicit: { source: 'scc' | 'vcc'; expression: Expression } | undefined;
    for (const slot of form.slots) {
      const [expression, modifiers] = this.peel(bindings.get(slot.variable) as Expression, slot, form);
      if (typeof slot.source !== 'number') {
        implicit = { source: slot.source, expression };
        continue;
      }
      const isTied = (opcode.operands[slot.source] as OperandShape).tiedTo >= 0;
      // Where the tied source needs a move or a modifier is set, the untied opcode does as well or better.
      if (
        form.unit === 'vector' &&
        ((isTied && isUniform(expression, cursor.viewer)) || (/^V_F?MAC/.test(opcode.name) && (modifiers || isClamped)))
      )
        return undefined;
      const leaf =
        computed.find(([earlier]) => isSame(earlier, expression))?.[1] ??
        (slot.variable.bits === 1
          ? this.computeMask(expression)
          : this.compute(expression, form.unit === 'scalar' ? 'scalar' : 'either'));
      if (!leaf) return undefined;
      if (sharesSources) computed.push([expression, leaf]);
      leaves.set(slot.source, leaf);
      if (slot.modifiers >= 0) operands[slot.modifiers] = immediate(modifiers);
    }
    if (sharesSources && !this.shareRegisters(leaves)) return undefined;
    const count = leaves.get(2);
    if (opcode.name.startsWith('V_LSHL_ADD_U64') && !(count?.kind === 'constant' && count.value <= 4)) return undefined;
    if (
      !placeSources(opcode, operands, leaves, cursor) ||
      (implicit && !this.setImplicit(implicit.source, implicit.expression))
    )
      return undefined;
    if (opcode.writes.includes('scc') && !this.mayClobberScc()) return undefined;
    return this.finish(form, pattern, operands, bindings, isClamped);
  }

  /** v_div_scale wants its first source to be the very register that one of the others is. */
  private shareRegisters(leaves: Map<number, Leaf>): boolean {
    const placed: [Leaf, Slice][] = [];
    for (const [position, leaf] of leaves) {
      let register = placed.find(([earlier]) => isSame(earlier, leaf))?.[1];
      const value = register ? undefined : inRegister(leaf, this.cursor.target.vectorClass(leaf.bits), this.cursor);
      register ??= value && whole(value);
      if (!register) return false;
      placed.push([leaf, register]);
      leaves.set(position, register);
    }
    return placed.length > new Set(placed.map(([, register]) => register)).size;
  }

  private setImplicit(register: 'scc' | 'vcc', expression: Expression): boolean {
    const { cursor } = this;
    if (register === 'scc') return isUniform(expression, cursor.viewer) && this.setScc(expression);
    // VCC is not tracked, so only code that the selector wrote from the start is known to leave it free.
    const leaf = cursor.editor.fn.traits.needsSelection ? this.computeMask(expression) : undefined;
    const mask = leaf && operandIn(leaf, cursor.target.maskClass, cursor);
    return (
      mask !== undefined &&
      Boolean(cursor.emit('COPY', [physical(cursor.target.waveSize === 32 ? 'vcc_lo' : 'vcc', DEF)], [mask]))
    );
  }

  private finish(
    form: Form,
    pattern: Node,
    operands: Operand[],
    bindings: Bindings,
    isClamped: boolean,
  ): Leaf | undefined {
    const { cursor } = this;
    const { opcode } = form;
    const results = opcode.operands.slice(0, opcode.defs).flatMap((shape) => {
      const expected = cursor.target.classOf(shape);
      const chosen = expected && classWithin(expected, expected.bank === 'sgpr' ? 'sgpr' : 'vgpr', cursor);
      return chosen ? definition(cursor.editor.fn.newValue(chosen.name), shape.earlyClobber ? EARLY_CLOBBER : 0) : [];
    });
    if (results.length < opcode.defs) return undefined;
    const instruction = cursor.emit(
      opcode,
      results,
      operands.slice(opcode.defs),
      opcode.reads.includes('mode') ? cursor.flags : 0,
    );
    let wanted: Slice | undefined;
    for (const [position, output] of [...form.results.entries(), [opcode.defs, form.condition] as const]) {
      if (!output) continue;
      const result = whole(results[position]?.value ?? conditionOf(instruction), output.bits);
      if (!isClamped)
        this.computed.push({ expression: bindings.get(output) ?? cursor.viewer.instantiate(output, bindings), result });
      if (output === pattern) wanted = result;
    }
    return wanted;
  }
}
