/** Checks the form of a function that passes have changed: its links, SSA, control flow and new instructions. */
import type { Analysis } from '../../core/analysis/analysis.js';
import { dominates } from '../../core/analysis/control-flow.js';
import { DEAD, DEF, UNDEF } from '../../core/ir/flags.js';
import type { Block, Instruction, VirtualOperand } from '../../core/ir/graph.js';
import { blockNumber } from '../../core/ir/operand.js';
import { SCC } from '../../core/ir/physical.js';
import { fitsShape, withinSourceLimits } from '../../core/isa/legality.js';

/** The faults of one function. The code that came in is taken as it is, so only what passes can break is looked at. */
class Inspection {
  private readonly seen = new Set<Instruction>();
  private readonly uses = new Map<object, number>();

  constructor(private readonly analysis: Analysis) {}

  *faults(): Generator<string> {
    for (const block of this.analysis.fn.blocks) yield* this.faultsOfBlock(block);
    for (const value of this.analysis.fn.values)
      if (value.useCount !== (this.uses.get(value) ?? 0) || value.uses().length !== value.useCount)
        yield `the use list of %${value.name} is wrong`;
  }

  private *faultsOfBlock(block: Block): Generator<string> {
    let previous: Instruction | undefined;
    let sccWriter: Instruction | undefined;
    for (let each = block.first; each; each = each.next) {
      if (each.block !== block || (each.next ? each.next.previous : block.last) !== each)
        yield `bb.${block.number} is linked wrongly`;
      if (each.opcode.isInert) continue;
      const at = `${each.opcode.name} in bb.${block.number}`;
      if (previous && this.isNew(each, previous)) {
        if (each.opcode.isPhi && !previous.opcode.isPhi) yield `${at} follows an instruction`;
        if (previous.opcode.isTerminator && !each.opcode.isTerminator) yield `${at} follows a terminator`;
      }
      if (each.reads & SCC && sccWriter && sccWriter.operands.some(isDeadScc)) yield `${at} reads a dead SCC`;
      if (this.isNew(each)) for (const fault of this.faultsOfNew(each, block)) yield `${at} ${fault}`;
      for (let operand = each.firstRegister; operand; operand = operand.nextRegister) {
        const fault = this.faultOf(operand, block);
        if (fault) yield `%${operand.value.name} of ${at} ${fault}`;
      }
      this.seen.add(each);
      previous = each;
      if (each.writes & SCC) sccWriter = each;
    }
  }

  private isNew(...instructions: Instruction[]): boolean {
    return instructions.some(({ id }) => id >= this.analysis.firstNewId);
  }

  private *faultsOfNew(instruction: Instruction, block: Block): Generator<string> {
    const { opcode, operands, isOpaque } = instruction;
    const { target } = this.analysis;
    const isAlu = opcode.unit === 'valu' || opcode.unit === 'salu';
    if (isAlu && !isOpaque && !fitsShape(instruction, target)) yield 'does not fit its opcode';
    else if (isAlu && !isOpaque && !withinSourceLimits(opcode, operands, target)) yield 'has too many scalar sources';
    const [named, expected] = [
      operands.map(blockNumber).filter((number) => number >= 0),
      block.predecessors.map(({ number }) => number),
    ];
    if (opcode.isPhi && expected.some((number) => !named.includes(number))) yield 'lacks an input';
    if (opcode.isTerminator && named.some((number) => !block.successors.some((each) => each.number === number)))
      yield 'goes to no successor';
  }

  private faultOf({ value, flags, instruction, position }: VirtualOperand, block: Block): string | undefined {
    if (value.index < 0) return 'belongs to no function';
    if (flags & DEF) return value.definition === instruction ? undefined : 'is defined twice';
    this.uses.set(value, (this.uses.get(value) ?? 0) + 1);
    const { definition } = value;
    if (flags & UNDEF || !this.isNew(instruction, definition ?? instruction)) return undefined;
    const { isPhi } = instruction.opcode;
    const place = isPhi ? this.analysis.blocksByNumber.get(blockNumber(instruction.operandAt(position + 1))) : block;
    if (!place) return 'comes from no block';
    if (!definition?.block || place.order < 0) return undefined;
    const isReached =
      definition.block === place ? isPhi || this.seen.has(definition) : dominates(definition.block, place);
    return isReached ? undefined : 'is used where its definition need not have run';
  }
}

const isDeadScc = (operand: Instruction['operands'][number]): boolean =>
  operand.kind === 'physical' && operand.bit === SCC && (operand.flags & DEAD) !== 0;

export function requireSoundIr(analysis: Analysis, pass: string): void {
  const [fault] = new Inspection(analysis).faults();
  if (fault) throw new Error(`after ${pass}, ${fault}`);
}
