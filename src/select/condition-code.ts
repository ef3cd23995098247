/** SCC at a selector's cursor: what it holds, whether it may be overwritten, and how to set it. */
import { isLaneMask } from '../analysis/resolve.js';
import { isSccLive, sccWriter } from '../analysis/scc.js';
import type { Instruction } from '../ir/instruction.js';
import { DEAD, KILLED, type Operand, physical } from '../ir/operand.js';
import { SCC } from '../ir/physical.js';
import * as i from '../semantics/integer.js';
import { constant, type Expression, isA, isConstant, type Slice, slice } from '../semantics/operation.js';
import type { Cursor } from './cursor.js';
import { operandOf } from './registers.js';
import type { Selector } from './selector.js';

export class ConditionCode {
  private readonly cursor: Cursor;
  private isOwned = false;

  constructor(private readonly selector: Selector) {
    this.cursor = selector.cursor;
  }

  /** Makes SCC hold a uniform boolean for the readers that follow the cursor, whose writer has been erased. */
  replace(expression: Expression): boolean {
    this.isOwned = true;
    return this.set(expression);
  }

  /** Makes SCC hold a uniform boolean at the cursor. */
  set(expression: Expression): boolean {
    const { cursor } = this;
    const setter = this.setterOf(expression);
    if (setter) return this.keepAlive(setter);
    const leaf =
      expression.kind === 'node'
        ? (this.selector.compute(expression, 'scalar') ?? this.selector.compute(expression, 'vector'))
        : expression;
    if (leaf?.kind === 'constant') return this.set(i.ne(constant(leaf.value, 32), 0));
    if (leaf?.kind !== 'slice') return false;
    if (leaf.value.bank === 'scc') {
      if (this.holds(leaf)) return this.keepAlive(leaf.value.definition as Instruction);
      const again = cursor.viewer.expand(leaf);
      const isCheap = again && leaf.value.definition?.defCount === 0;
      return isCheap ? this.set(again) : leaf.written !== undefined && this.set(leaf.written);
    }
    if (!isLaneMask(leaf.value)) return this.set(i.ne(i.and(slice(leaf.value, leaf.offset, 32), 1), 0));
    // Inactive lanes may hold anything, and lane 0 may be one of them.
    const { maskClass, waveSize } = cursor.target;
    const mask = operandOf(leaf, waveSize);
    if (!mask || !this.mayClobber()) return false;
    const exec = physical(cursor.target.exec);
    return this.keepAlive(cursor.emit(`S_AND_B${waveSize}`, [cursor.editor.fn.newValue(maskClass.name)], [mask, exec]));
  }

  /** The instruction whose SCC, still standing, says that the tested value is not 0. */
  private setterOf(expression: Expression): Instruction | undefined {
    const [tested, zero] = isA(expression, i.ne) ? expression.args : [];
    const writer =
      tested?.kind === 'slice' && isConstant(zero, 0) && tested.bits === tested.value.bits
        ? tested.value.definition
        : undefined;
    const isTested = writer?.defCount === 1 && isA(this.cursor.viewer.formOf(writer, false)?.condition, i.ne);
    return isTested && sccWriter(this.cursor.previous) === writer ? writer : undefined;
  }

  /** Whether SCC still is what the slice stands for. */
  holds({ value }: Slice): boolean {
    return sccWriter(this.cursor.previous) === value.definition;
  }

  mayClobber(): boolean {
    return this.isOwned || !isSccLive(this.cursor.before, this.cursor.editor.analysis);
  }

  /** Drops the flags that say that the writer's SCC ends before the cursor. */
  private keepAlive(writer: Instruction): true {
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
}
