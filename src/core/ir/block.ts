import type { Instruction } from './instruction.js';
import { DEF, type VirtualOperand } from './operand.js';
import { SCC } from './physical.js';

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
