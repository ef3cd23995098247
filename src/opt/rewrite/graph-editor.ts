/** Changes to the control-flow graph. All are made within an attempt, and are taken back with it. */

import { fallsThrough } from '../../core/analysis/control-flow.js';
import type { Region } from '../../core/analysis/exec.js';
import { blockNumbered } from '../../core/ir/fixed-operands.js';
import { Block, Instruction, type Operand, type Successor, type VirtualOperand } from '../../core/ir/graph.js';
import { blockNumber } from '../../core/ir/operand.js';
import { opcodeNamed } from '../../core/target/opcodes.js';
import type { Editor } from './editor.js';

export const blockOperand = ({ number }: Block): Operand => blockNumbered(number);

export function phisOf(block: Block): Instruction[] {
  const phis: Instruction[] = [];
  for (let each = block.first; each && (each.opcode.isPhi || each.opcode.isInert); each = each.next)
    if (each.opcode.isPhi) phis.push(each);
  return phis;
}

export function incoming(phi: Instruction, from: Block): VirtualOperand | undefined {
  for (let each = phi.firstRegister; each; each = each.nextRegister)
    if (blockNumber(phi.operandAt(each.position + 1)) === from.number) return each;
  return undefined;
}

function renameBlock(operands: Operand[], old: Block, block: Block): Operand[] {
  for (let position = 0; position < operands.length; position++)
    if (blockNumber(operands[position]) === old.number) operands[position] = blockOperand(block);
  return operands;
}

/** Past this many predecessors, rewriting a block's PHIs for each of them would take quadratic time. */
export const MOST_PREDECESSORS = 64;

/** A block that may be removed or copied: nothing but branches refers to it, and no physical register enters it. */
export const isPlainBlock = ({ isLabelled, liveIns, order, successors }: Block): boolean =>
  order > 0 &&
  liveIns.length === 0 &&
  !isLabelled &&
  successors.every(({ predecessors }) => predecessors.length <= MOST_PREDECESSORS);

/** The blocks of a function while a pass changes them. `finish` writes the new layout back. */
export class GraphEditor {
  private readonly removed = new Set<Block>();
  private readonly addedAfter = new Map<Block, Block[]>();
  private readonly layoutNext = new Map<Block, Block | undefined>();
  private nextNumber: number;
  private isChanged = false;

  constructor(readonly editor: Editor) {
    const { blocks } = editor.fn;
    for (const [index, block] of blocks.entries()) this.layoutNext.set(block, blocks[index + 1]);
    this.nextNumber = blocks.reduce((greatest, { number }) => Math.max(greatest, number), 0) + 1;
  }

  isRemoved(block: Block): boolean {
    return this.removed.has(block);
  }

  private set<Key extends keyof Block>(block: Block, key: Key, value: Block[Key]): void {
    const old = block[key];
    block[key] = value;
    this.isChanged = true;
    this.editor.onUndo(() => {
      block[key] = old;
    });
  }

  /** The block that runs next when no branch is taken. */
  fallthroughOf(block: Block): Block | undefined {
    const next = this.layoutNext.get(block);
    return next && fallsThrough(block) && block.successors.includes(next) ? next : undefined;
  }

  branch(from: Block, to: Block, region: Region): void {
    this.editor.insert(new Instruction(opcodeNamed('S_BRANCH'), [blockOperand(to)], 0), from, undefined, region);
  }

  /** Spells a fall-through out as a branch, so that the layout no longer matters to the block. */
  branchExplicitly(block: Block, region: Region): void {
    const next = this.fallthroughOf(block);
    if (next) this.branch(block, next, region);
  }

  /** Updates both directions of the edges, but no branch and no PHI. */
  setSuccessors(block: Block, successors: readonly Block[], listed?: readonly Successor[]): void {
    for (const old of block.successors)
      this.set(
        old,
        'predecessors',
        old.predecessors.filter((each) => each !== block),
      );
    for (const added of successors) this.set(added, 'predecessors', [...added.predecessors, block]);
    this.set(block, 'successors', [...successors]);
    this.set(block, 'listedSuccessors', [...(listed ?? successors.map(({ number }) => ({ number, probability: '' })))]);
    this.set(block, 'start', -1);
  }

  /** Makes the branches of `block` that go to `from` go to `to`. */
  retarget(block: Block, from: Block, to: Block): void {
    for (const branch of block.terminators())
      if (branch.operands.some((operand) => blockNumber(operand) === from.number))
        this.editor.replace(branch, branch.withOperands(renameBlock(branch.copyOperands(), from, to)));
    const listed = block.listedSuccessors?.map((each) =>
      each.number === from.number ? { ...each, number: to.number } : each,
    );
    this.setSuccessors(
      block,
      block.successors.map((each) => (each === from ? to : each)),
      listed,
    );
  }

  /** Swaps each PHI of a block for one whose operands `revise` has gone over. */
  revisePhis(block: Block, revise: (operands: Operand[], phi: Instruction) => void): void {
    for (const phi of phisOf(block)) {
      const operands = phi.copyOperands();
      revise(operands, phi);
      this.editor.replace(phi, phi.withOperands(operands));
    }
  }

  dropEdgeFromPhis(from: Block, to: Block): void {
    this.revisePhis(to, (operands) => {
      for (let position = operands.length - 1; position > 1; position -= 2)
        if (blockNumber(operands[position]) === from.number) operands.splice(position - 1, 2);
    });
  }

  /** Moves the rest of `from`, whose PHIs are gone, to the end of `to`, whose terminators are gone. */
  absorb(to: Block, from: Block, region: Region): void {
    this.branchExplicitly(from, from.last ? this.editor.analysis.regions.of(from.last) : region);
    for (let each = from.first; each; each = from.first) this.editor.move(each, to, undefined);
    const { successors, listedSuccessors } = from;
    for (const successor of successors) this.revisePhis(successor, (operands) => renameBlock(operands, from, to));
    this.remove(from);
    this.setSuccessors(to, successors, listedSuccessors);
  }

  remove(block: Block): void {
    for (let each = block.last; each; each = block.last) this.editor.erase(each);
    this.setSuccessors(block, []);
    this.removed.add(block);
    this.editor.onUndo(() => this.removed.delete(block));
  }

  /** A new block, laid out after one that does not fall through, and in the same loop as `like`. */
  addBlock(after: Block, like: Block): Block {
    const block = Object.assign(new Block(this.nextNumber++, this.editor.fn), {
      loop: like.loop,
      order: like.order,
    });
    this.addedAfter.set(after, [...(this.addedAfter.get(after) ?? []), block]);
    this.editor.onUndo(() => this.removed.add(block));
    return block;
  }

  finish(): void {
    if (!this.isChanged) return;
    const { fn, analysis } = this.editor;
    const pending = fn.blocks.toReversed();
    fn.blocks = [];
    for (let block = pending.pop(); block; block = pending.pop()) {
      if (!this.removed.has(block)) fn.blocks.push(block);
      pending.push(...(this.addedAfter.get(block) ?? []));
    }
    analysis.refreshControlFlow();
  }
}
