import type { Opcode } from '../target/opcodes.js';
import type { Block } from './block.js';
import { DEF, IMPLICIT, type Operand, symbolName, type VirtualOperand } from './operand.js';
import { OTHER_REGISTER, SCC, VCC } from './physical.js';
import type { Value } from './value.js';

/** In the order in which llc prints them. */
export const INSTRUCTION_FLAGS = [
  'frame-setup',
  'frame-destroy',
  'nnan',
  'ninf',
  'nsz',
  'arcp',
  'contract',
  'afn',
  'reassoc',
  'nuw',
  'nsw',
  'exact',
  'nofpexcept',
  'nomerge',
  'unpredictable',
  'noconvergent',
  'nneg',
  'disjoint',
  'nusw',
  'samesign',
  'inbounds',
] as const;

export type InstructionFlag = (typeof INSTRUCTION_FLAGS)[number];

export const flagBits = (...flags: readonly InstructionFlag[]): number =>
  flags.reduce((bits, flag) => bits | (1 << INSTRUCTION_FLAGS.indexOf(flag)), 0);

export const flagNames = (bits: number): InstructionFlag[] =>
  INSTRUCTION_FLAGS.filter((_, index) => bits & (1 << index));

export const FAST_MATH_FLAGS = flagBits('nnan', 'ninf', 'nsz', 'arcp', 'contract', 'afn', 'reassoc', 'nofpexcept');

/** An instruction never changes once it is in a block: a rewrite erases it and inserts another. */
export class Instruction {
  /** Undefined while the instruction is in no block. */
  block: Block | undefined = undefined;
  next: Instruction | undefined = undefined;
  readonly reads: number = 0;
  readonly writes: number = 0;
  /** Not understood: it may have any effect, and no pass touches it. */
  isOpaque = false;
  /** The first of its virtual register operands, which lead to each other. */
  readonly firstRegister: VirtualOperand | undefined = undefined;
  private readonly firstResult: Value | undefined = undefined;
  previous: Instruction | undefined = undefined;
  /** Its key in the side tables of its function; -1 until it is first put in a block. */
  id = -1;
  /** What isa/decode.ts found it to be. */
  decoded: unknown = undefined;
  /** The number of operands before the first implicit one. */
  readonly explicitCount: number = 0;
  /** What stands between the operands and the memory operands, such as `debug-location !7`. */
  annotations = '';
  /** The text after `::`. */
  memory = '';
  comment = '';
  /** The source offset of the instruction that it stems from. */
  origin = -1;
  /** Whether it is in a bundle, and whether it opens or closes one. */
  bundle: 'none' | 'first' | 'inner' | 'last' = 'none';
  /** Stands for the SCC that it writes, once a view has needed that. */
  condition: Value | undefined = undefined;

  /** The first `defCount` operands are those left of the `=`. */
  constructor(
    readonly opcode: Opcode,
    readonly operands: Operand[],
    readonly defCount: number,
    readonly flags = 0,
  ) {
    let reads = 0;
    let writes = 0;
    let explicitCount = 0;
    let nextRegister: VirtualOperand | undefined;
    for (let position = operands.length - 1; position >= 0; position--) {
      const operand = operands[position] as Operand;
      let isImplicit = false;
      if (operand.kind === 'virtual') {
        operand.instruction = this;
        operand.position = position;
        operand.nextRegister = nextRegister;
        nextRegister = operand;
        isImplicit = (operand.flags & IMPLICIT) !== 0;
      } else if (operand.kind === 'physical') {
        if (operand.flags & DEF) writes |= operand.bit;
        else reads |= operand.bit;
        isImplicit = (operand.flags & IMPLICIT) !== 0;
      } else if (operand.kind === 'symbol' && operand.symbol === 'registerMask') writes |= SCC | VCC | OTHER_REGISTER;
      if (!isImplicit) explicitCount++;
    }
    this.reads = reads;
    this.writes = writes;
    this.explicitCount = explicitCount;
    this.firstRegister = nextRegister;
    if (defCount > 0 && nextRegister?.position === 0) this.firstResult = nextRegister.value;
  }

  /** An index outside an array would make V8 slow down every later access at that place. */
  operandAt(index: number): Operand | undefined {
    return index >= 0 && index < this.operands.length ? this.operands[index] : undefined;
  }

  /** The virtual register operand at a position, if that is what stands there. */
  register(index: number): VirtualOperand | undefined {
    const operand = this.operandAt(index);
    return operand?.kind === 'virtual' ? operand : undefined;
  }

  result(index = 0): Value | undefined {
    if (index === 0) return this.firstResult;
    return index > 0 && index < this.defCount ? this.register(index)?.value : undefined;
  }

  /** The small immediate with this role; 0 when the opcode has no such operand, NaN when it is no number. */
  field(role: string): number {
    return this.fieldAt(this.opcode.indexOf(role));
  }

  fieldAt(index: number): number {
    if (index < 0) return 0;
    const operand = this.operandAt(index);
    return operand?.kind === 'immediate' ? Number(operand.value) : Number.NaN;
  }

  /** Its `debug-location` annotation, or empty. */
  get location(): string {
    const start = this.annotations === '' ? -1 : this.annotations.indexOf('debug-location');
    return start < 0 ? '' : this.annotations.slice(start);
  }

  /** The intrinsic that a generic instruction calls, or empty. */
  get intrinsic(): string {
    const operand = this.operandAt(this.defCount);
    return operand?.kind === 'symbol' && operand.symbol === 'intrinsic' ? symbolName(operand) : '';
  }

  /** Operands for another instruction: those that `change` gives for the virtual registers, and else the same. */
  copyOperands(change?: (operand: VirtualOperand) => Operand | undefined): Operand[] {
    const operands = this.operands.slice();
    for (let each = this.firstRegister; each; each = each.nextRegister)
      operands[each.position] = change?.(each) ?? each.clone();
    return operands;
  }

  /** A new instruction with other operands, and the same flags and attachments. */
  withOperands(operands: Operand[], opcode = this.opcode, flags = this.flags): Instruction {
    const copy = new Instruction(opcode, operands, this.defCount, flags);
    copy.annotations = this.annotations;
    copy.memory = this.memory;
    copy.comment = this.comment;
    copy.origin = this.origin;
    copy.isOpaque = this.isOpaque;
    return copy;
  }
}
