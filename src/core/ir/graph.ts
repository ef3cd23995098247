/** Values, their uses, instructions and blocks. Each points to the others, and only this file keeps those links true. */
import type { Opcode } from '../target/opcodes.js';
import { classOfPart, type RegisterClass, type Subregister } from '../target/registers.js';
import { type ImmediateOperand, type PhysicalOperand, type SymbolOperand, symbolName } from './fixed-operands.js';
import { DEF, IMPLICIT } from './flags.js';
import { type Bank, type Home, homeNamed, typeBits } from './home.js';
import { OTHER_REGISTER, SCC, VCC } from './physical.js';

/** A virtual register. */
export class Value {
  /** The register class or bank as MIR names it; empty until one is seen. */
  className = '';
  registerClass: RegisterClass | undefined = undefined;
  bank: Bank = 'none';
  /** The generic type, or empty. */
  type = '';
  bits = 0;
  definition: Instruction | undefined = undefined;
  firstUse: VirtualOperand | undefined = undefined;
  /** Uses by debug instructions are not counted, and are listed apart. */
  useCount = 0;
  debugUses: VirtualOperand[] | undefined = undefined;
  /** The function's header gives its class. */
  isDeclared = false;
  /** The function's header refers to it, so it must keep a definition. */
  isPinned = false;
  /** It gained a use, so its `killed` and `dead` flags may be wrong and are dropped on writing. */
  hasStaleFlags = false;

  /** `id` is what follows the `%`, and `index` its place among the function's values, or -1. */
  constructor(
    public id: number | string,
    public index = -1,
  ) {}

  /** A value that belongs to no function yet. */
  static fresh(className: string, type = ''): Value {
    const value = new Value(-1);
    value.setHome(homeNamed(className));
    if (type) value.setType(type);
    return value;
  }

  get name(): string {
    return String(this.id);
  }

  setHome({ className, registerClass, bank }: Home): void {
    this.className = className;
    this.registerClass = registerClass;
    this.bank = bank;
    if (registerClass) this.bits = registerClass.bits;
  }

  setType(type: string): void {
    this.type = type;
    if (!this.registerClass) this.bits = typeBits(type);
  }

  get isGeneric(): boolean {
    return this.registerClass === undefined && this.type !== '';
  }

  get hasVectorType(): boolean {
    return this.type.startsWith('<');
  }

  /** For a generic pointer. */
  get addressSpace(): number | undefined {
    return this.type.startsWith('p') ? Number(this.type.slice(1)) : undefined;
  }

  /** A snapshot. */
  uses(): VirtualOperand[] {
    const uses: VirtualOperand[] = [];
    for (let use = this.firstUse; use; use = use.nextUse) uses.push(use);
    return uses;
  }

  /** A snapshot of the instructions that read it, each once. */
  users(): Instruction[] {
    const users: Instruction[] = [];
    // An instruction's operands are linked one after the other.
    for (let use = this.firstUse; use; use = use.nextUse)
      if (use.instruction !== use.previousUse?.instruction) users.push(use.instruction);
    return users;
  }
}

export class VirtualOperand {
  readonly kind = 'virtual';
  /** Set when the operand joins an instruction. */
  instruction = undefined as unknown as Instruction;
  position = 0;
  previousUse: VirtualOperand | undefined = undefined;
  nextUse: VirtualOperand | undefined = undefined;
  /** The instruction's next operand of this kind. */
  nextRegister: VirtualOperand | undefined = undefined;
  /** What the text had in parentheses after the register: a type or a tie. */
  suffix = '';
  showsClass = false;

  constructor(
    readonly value: Value,
    readonly subregister: Subregister | undefined,
    readonly flags: number,
  ) {}

  get isTied(): boolean {
    return this.suffix.startsWith('tied');
  }

  get offset(): number {
    return this.subregister ? this.subregister.offset : 0;
  }

  get bits(): number {
    return this.subregister ? this.subregister.bits : this.value.bits;
  }

  get registerClass(): RegisterClass | undefined {
    const whole = this.value.registerClass;
    return whole && this.subregister ? classOfPart(whole, this.subregister) : whole;
  }

  clone(flags = this.flags): VirtualOperand {
    const copy = new VirtualOperand(this.value, this.subregister, flags);
    copy.suffix = this.suffix;
    copy.showsClass = this.showsClass;
    return copy;
  }
}

export type Operand = VirtualOperand | PhysicalOperand | ImmediateOperand | SymbolOperand;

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

export interface Successor {
  readonly number: number;
  /** As written: `0x40000000`, or empty. */
  readonly probability: string;
}

function link(operand: VirtualOperand, instruction: Instruction): void {
  const { value } = operand;
  if (operand.flags & DEF) value.definition = instruction;
  else if (instruction.opcode.isInert) {
    value.debugUses ??= [];
    value.debugUses.push(operand);
  } else {
    operand.previousUse = undefined;
    operand.nextUse = value.firstUse;
    if (value.firstUse) value.firstUse.previousUse = operand;
    value.firstUse = operand;
    value.useCount++;
  }
}

function unlink(operand: VirtualOperand, instruction: Instruction): void {
  const { value, previousUse, nextUse } = operand;
  if (operand.flags & DEF) {
    if (value.definition === instruction) value.definition = undefined;
  } else if (!instruction.opcode.isInert) {
    if (previousUse) previousUse.nextUse = nextUse;
    else value.firstUse = nextUse;
    if (nextUse) nextUse.previousUse = previousUse;
    value.useCount--;
  }
}

/** A natural loop. */
export interface Loop {
  readonly header: Block;
  parent: Loop | undefined;
  /** An ancestor, such that following these reaches any other in logarithmic time. */
  leap: Loop | undefined;
  /** 1 for an outermost loop. */
  depth: number;
  /** The position of its last block in reverse post-order. */
  end: number;
  /** The one block that enters the loop, if it leads nowhere else. */
  readonly preheader: Block | undefined;
}

/** A basic block: a linked list of instructions that keeps their def-use chains up to date. */
export class Block {
  first: Instruction | undefined = undefined;
  last: Instruction | undefined = undefined;
  /** The IR block's name in `bb.1.name`, and the text in parentheses after it. */
  name = '';
  attributes = '';
  /** The `successors:` list; undefined when the text leaves it to be inferred from the branches. */
  listedSuccessors: Successor[] | undefined = undefined;
  liveIns: string[] = [];
  /** The comments on and between the header's lines. */
  comments: string[] = [];
  /** The header's lines in the source; -1 once they no longer describe the block. */
  start = -1;
  end = -1;

  /** The instructions that read SCC; undefined until there has been one. */
  sccReaders: Set<Instruction> | undefined = undefined;

  // Set by analysis/control-flow.ts.
  successors: Block[] = [];
  predecessors: Block[] = [];
  /** The position in reverse post-order; -1 when unreachable. */
  order = -1;
  dominator: Block | undefined = undefined;
  /** As a loop's, but in the dominator tree. */
  leap: Block | undefined = undefined;
  depth = 0;
  /** The innermost loop that holds the block. */
  loop: Loop | undefined = undefined;
  /** Its span in a walk of the dominator tree. */
  treeStart = 0;
  treeEnd = 0;

  constructor(
    readonly number: number,
    private readonly fn: { instructionCount: number },
  ) {}

  /** Whether something other than a branch refers to it, or it must be aligned. */
  get isLabelled(): boolean {
    return !/^(%ir-block\.[^,]*)?$/.test(this.attributes);
  }

  /** Whether SCC or VCC is live into it. */
  get receivesCondition(): boolean {
    return this.liveIns.some((name) => /^\$(vcc|scc)/.test(name));
  }

  get loopDepth(): number {
    return this.loop ? this.loop.depth : 0;
  }

  /** Inserts at the end when `before` is undefined. */
  insert(instruction: Instruction, before: Instruction | undefined): void {
    const previous = before ? before.previous : this.last;
    if (instruction.id < 0) instruction.id = this.fn.instructionCount++;
    instruction.block = this;
    instruction.previous = previous;
    instruction.next = before;
    if (previous) previous.next = instruction;
    else this.first = instruction;
    if (before) before.previous = instruction;
    else this.last = instruction;
    if (instruction.reads & SCC) this.sccReaders = (this.sccReaders ?? new Set()).add(instruction);
    for (let each = instruction.firstRegister; each; each = each.nextRegister) link(each, instruction);
  }

  /** The instruction keeps its `next`, which tells where to put it back. */
  remove(instruction: Instruction): void {
    const { previous, next } = instruction;
    if (previous) previous.next = next;
    else this.first = next;
    if (next) next.previous = previous;
    else this.last = previous;
    instruction.block = undefined;
    if (instruction.reads & SCC) this.sccReaders?.delete(instruction);
    for (let each = instruction.firstRegister; each; each = each.nextRegister) unlink(each, instruction);
  }

  /** A snapshot of the real instructions: no comments, no debug instructions. */
  instructions(into: Instruction[] = []): Instruction[] {
    for (let each = this.first; each; each = each.next) if (!each.opcode.isInert) into.push(each);
    return into;
  }

  get firstTerminator(): Instruction | undefined {
    let found: Instruction | undefined;
    for (let each = this.last; each && (each.opcode.isInert || each.opcode.isTerminator); each = each.previous)
      if (each.opcode.isTerminator) found = each;
    return found;
  }

  /** The instructions that end the block, in order. */
  terminators(): Instruction[] {
    const found: Instruction[] = [];
    for (let each = this.firstTerminator; each; each = each.next) if (each.opcode.isTerminator) found.push(each);
    return found;
  }
}
