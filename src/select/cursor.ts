/** A place in a block where new instructions go. */

import { Viewer } from '../analysis/view.js';
import type { Block } from '../ir/block.js';
import { Instruction, type Region } from '../ir/instruction.js';
import { DEAD, DEF, definition, IMPLICIT, noOperands, type Operand, physical } from '../ir/operand.js';
import { Value } from '../ir/value.js';
import { isScalarRegister } from '../isa/legality.js';
import type { Editor } from '../rewrite/editor.js';
import { type Opcode, opcodeNamed, perOpcode } from '../target/opcodes.js';
import type { Target } from '../target/target.js';

const implicitOperands = perOpcode(({ writes, reads }) => [
  // SCC is marked dead until a reader asks for it.
  ...writes.map((name) => physical(name, IMPLICIT | DEF | (name === 'scc' ? DEAD : 0))),
  ...reads.map((name) => physical(name, IMPLICIT)),
]);

/**
 * A copy from an SGPR to a VGPR must say that it reads EXEC. Otherwise llc forwards the SGPR out of a loop that lanes
 * leave at different times.
 */
const spreadsScalar = ([to, from]: readonly Operand[]): boolean =>
  to?.kind === 'virtual' && !isScalarRegister(to) && from?.kind === 'virtual' && isScalarRegister(from);

export class Cursor {
  readonly target: Target;
  readonly viewer: Viewer;
  /** The fast-math flags for the float instructions that are emitted here. */
  flags = 0;
  private readonly annotations: string;

  /** New instructions take their EXEC region and debug location from `model`. */
  constructor(
    readonly editor: Editor,
    readonly model: Instruction,
    readonly block: Block,
    public before: Instruction | undefined,
    readonly region: Region = model.region,
  ) {
    this.target = editor.fn.target;
    this.viewer = new Viewer(editor.analysis, model);
    const location = model.annotations ? model.annotations.indexOf('debug-location') : -1;
    this.annotations = location < 0 ? '' : model.annotations.slice(location);
  }

  static before(instruction: Instruction, editor: Editor): Cursor {
    return new Cursor(editor, instruction, instruction.block as Block, instruction);
  }

  /** Erases the instruction, and stands where it stood. */
  static replacing(instruction: Instruction, editor: Editor): Cursor {
    const cursor = new Cursor(editor, instruction, instruction.block as Block, instruction.next);
    editor.erase(instruction);
    return cursor;
  }

  get previous(): Instruction | undefined {
    return this.before ? this.before.previous : this.block.last;
  }

  /** Emits an instruction with its explicit operands; the opcode supplies the implicit ones. */
  emit(
    opcode: Opcode | string,
    results: readonly (Value | Operand)[],
    sources: readonly Operand[],
    flags = 0,
  ): Instruction {
    const shape = typeof opcode === 'string' ? opcodeNamed(opcode) : opcode;
    const operands = noOperands();
    for (const result of results) operands.push(result instanceof Value ? definition(result) : result);
    for (const source of sources) operands.push(source);
    return this.emitOperands(shape, operands, results.length, flags);
  }

  /** As `emit`, with the results and sources in one list, which the instruction keeps. */
  emitOperands(opcode: Opcode, operands: Operand[], defCount: number, flags: number): Instruction {
    for (let position = defCount; position < operands.length; position++) {
      const source = operands[position] as Operand;
      if (source.kind === 'virtual') this.editor.extend(source.value);
    }
    for (const operand of implicitOperands(opcode)) operands.push(operand);
    if (opcode.name === 'COPY' && spreadsScalar(operands)) operands.push(physical('exec', IMPLICIT));
    const instruction = new Instruction(opcode, operands, defCount, flags);
    instruction.annotations = this.annotations;
    instruction.origin = this.model.origin;
    this.editor.insert(instruction, this.block, this.before, this.region);
    return instruction;
  }

  /** Swaps an instruction at or before the cursor for one whose operands `change` has gone over. */
  revise(instruction: Instruction, change: (operand: Operand, position: number) => Operand | undefined): Instruction {
    const operands = instruction.copyOperands();
    for (let position = 0; position < operands.length; position++)
      operands[position] =
        change(instruction.operands[position] as Operand, position) ?? (operands[position] as Operand);
    const revised = instruction.withOperands(operands);
    const { condition } = instruction;
    this.editor.replace(instruction, revised);
    if (condition) {
      revised.condition = condition;
      condition.definition = revised;
      this.editor.onUndo(() => {
        condition.definition = instruction;
      });
    }
    return revised;
  }
}
