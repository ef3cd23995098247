/**
 * An estimate of how many registers are live in each block, so that a pass can refuse to lengthen a live range
 * where that would cost occupancy. A value counts as live from its definition to its last use in reverse
 * post-order, and through every loop that it enters; that errs on the high side and takes linear time.
 */

import { DEF } from '../ir/flags.js';
import type { Block, Instruction, Loop, Value, VirtualOperand } from '../ir/graph.js';
import { blockNumber } from '../ir/operand.js';
import { roleOf } from '../isa/decode.js';
import { freeRegisters } from '../target/occupancy.js';
import { outermostLoopAfter } from './control-flow.js';
import { RangeTree } from './range-tree.js';
import type { Survey } from './survey.js';

const isScalar = ({ bank }: Value): boolean => bank === 'sgpr' || bank === 'vcc';
const wordsOf = ({ bits }: Value): number => (bits + 31) >> 5;

/** One register file's use in each block. */
class Budget {
  /** The most registers that are live at once in each block, and in any. */
  private readonly peaks: number[] = [];
  readonly peak: number = 0;
  limit = 0;
  /** The peaks with what has been reserved, made on first use. */
  private tree: RangeTree | undefined = undefined;

  /** The file's changes are every other one, from `first`. */
  constructor(blockEnds: readonly number[], changes: Int32Array, first: number) {
    let live = 0;
    let position = 0;
    for (const end of blockEnds) {
      let greatest = live;
      for (; position < end; position++) {
        live += changes[2 * position + first] as number;
        if (live > greatest) greatest = live;
      }
      this.peaks.push(greatest);
      this.peak = Math.max(this.peak, greatest);
    }
  }

  /** Whether more registers in a range of blocks would stay within the limit. */
  hasRoom(words: number, from: number, to: number): boolean {
    this.tree ??= new RangeTree(this.peaks);
    return from > to || this.tree.greatestIn(from, to) + words <= this.limit;
  }

  reserve(words: number, from: number, to: number): void {
    if (from <= to) this.tree?.add(from, to, words);
  }
}

/** For each word of the value that is being counted, the position at which it dies. */
const wordEnds: number[] = [];

const reusedCounts = new Int32Array(1 << 16);

const zeros = (length: number): Int32Array =>
  length <= reusedCounts.length ? reusedCounts.fill(0, 0, length) : new Int32Array(length);

export class Pressure {
  readonly sgprs: Budget;
  readonly vgprs: Budget;
  /** The position after each block's last instruction. */
  private readonly blockEnds: number[] = [];
  /** By a value's index, the last block in which it is counted; -1 where that is its own. */
  private readonly ends: number[];
  /** By an instruction's id, its place in reverse post-order. */
  private readonly positions: number[];
  private readonly blocks: ReadonlyMap<number, Block>;

  constructor(survey: Survey) {
    const { order, target } = survey;
    this.ends = new Array(survey.fn.values.length).fill(-1);
    this.positions = new Array(survey.fn.instructionCount).fill(0);
    this.blocks = survey.blocksByNumber;
    const changes = this.count(order);
    this.sgprs = new Budget(this.blockEnds, changes, 0);
    this.vgprs = new Budget(this.blockEnds, changes, 1);
    // Values that live across a call need saved registers, which are few.
    if (survey.hasCalls) return;
    const free = freeRegisters(target);
    this.sgprs.limit = free.sgpr;
    this.vgprs.limit = Math.max(free.vgpr, this.vgprs.peak);
  }

  /** The last block that a value defined in `home` must live through to be used in `block`. */
  private reach(home: Block, block: Block): number {
    return outermostLoopAfter(home.order, block)?.end ?? block.order;
  }

  /** Returns, for each position, the change in live SGPRs and then that in VGPRs. */
  private count(order: readonly Block[]): Int32Array {
    let count = 0;
    for (const block of order) {
      for (let each = block.first; each; each = each.next) if (!each.opcode.isInert) this.positions[each.id] = count++;
      this.blockEnds.push(count);
    }
    const changes = zeros(2 * count + 4);
    for (const block of order)
      for (let each = block.first; each; each = each.next) {
        if (each.opcode.isInert || roleOf(each) === 'undefined') continue;
        // The results of inline assembly stand among its sources.
        const last = each.isOpaque ? each.operands.length : each.defCount;
        for (let result = each.firstRegister; result && result.position < last; result = result.nextRegister)
          if (result.flags & DEF) this.countValue(result.value, each, changes);
      }
    return changes;
  }

  private countValue(value: Value, maker: Instruction, changes: Int32Array): void {
    const home = maker.block as Block;
    const start = this.positions[maker.id] as number;
    const words = wordsOf(value);
    // Only the words of a tuple can die apart, and only where a use names a part.
    let wholeEnd = start + 1;
    let hasParts = false;
    let lastBlock = home.order;
    for (let use = value.firstUse; use; use = use.nextUse) {
      const user = use.instruction;
      let end = this.positions[user.id] as number;
      if (user.block !== home || user.opcode.isPhi) {
        const block = user.opcode.isPhi ? this.incomingBlock(use) : user.block;
        if (!block || block.order < 0) continue;
        const reached = this.reach(home, block);
        if (user.opcode.isPhi || reached > block.order || block.loopDepth > home.loopDepth)
          end = this.blockEnds[reached] as number;
        if (reached > lastBlock) lastBlock = reached;
      }
      const part = use.subregister;
      if (!part) wholeEnd = Math.max(wholeEnd, end);
      else {
        for (let word = 0; !hasParts && word < words; word++) wordEnds[word] = 0;
        hasParts = true;
        const pastLast = Math.min(words, (part.offset + part.bits + 31) >> 5);
        for (let word = part.offset >> 5; word < pastLast; word++)
          wordEnds[word] = Math.max(wordEnds[word] as number, end);
      }
    }
    if (lastBlock > home.order) this.ends[value.index] = lastBlock;
    const source = roleOf(maker) === 'copy' ? maker.register(1)?.value : undefined;
    // A copy of a value that lives on anyway is coalesced with it.
    if (source?.bank === value.bank && (this.ends[source.index] as number) > lastBlock) return;
    const file = isScalar(value) ? 0 : 1;
    (changes[2 * start + file] as number) += words;
    if (!hasParts) (changes[2 * wholeEnd + file] as number) -= words;
    else
      for (let word = 0; word < words; word++)
        (changes[2 * Math.max(wholeEnd, wordEnds[word] as number) + file] as number)--;
  }

  private incomingBlock({ instruction, position }: VirtualOperand): Block | undefined {
    return this.blocks.get(blockNumber(instruction.operandAt(position + 1)));
  }

  private endOf({ index }: Value, home: Block): number {
    const end = this.ends[index] ?? -1;
    return end < 0 ? home.order : end;
  }

  /** Reserves registers for a value to live through a loop, if there is room. */
  reserveThrough(value: Value, { header, end }: Loop): boolean {
    const budget = isScalar(value) ? this.sgprs : this.vgprs;
    const hasRoom = budget.hasRoom(wordsOf(value), header.order, end);
    if (hasRoom) budget.reserve(wordsOf(value), header.order, end);
    return hasRoom;
  }

  /** Reserves registers for values to live from one block to another, if there is room for all. */
  reserveBetween(values: readonly Value[], from: Block, to: Block): boolean {
    const wordsIn = (isWanted: boolean): number =>
      values.reduce((words, value) => words + (isScalar(value) === isWanted ? wordsOf(value) : 0), 0);
    const needs = [[this.sgprs, wordsIn(true)] as const, [this.vgprs, wordsIn(false)] as const];
    const hasRoom = needs.every(([budget, words]) => words === 0 || budget.hasRoom(words, from.order, to.order));
    for (const [budget, words] of hasRoom ? needs : []) budget.reserve(words, from.order, to.order);
    return hasRoom;
  }

  /** Reserves what it takes for a value, defined in `home` from now on, to stand in for another as well. */
  reserveToShare(value: Value, home: Block, other: Value): boolean {
    const start = value.definition?.block as Block;
    const otherStart = other.definition?.block as Block;
    const budget = isScalar(value) ? this.sgprs : this.vgprs;
    const words = wordsOf(value);
    const end = this.endOf(value, start);
    const reached = this.reach(home, otherStart);
    const lastAbove = home === start ? -1 : start.order;
    if (!budget.hasRoom(words, home.order + 1, lastAbove)) return false;
    budget.reserve(words, home.order + 1, lastAbove);
    if (!budget.hasRoom(words, end, reached)) {
      budget.reserve(-words, home.order + 1, lastAbove);
      return false;
    }
    budget.reserve(words, end, reached);
    this.ends[value.index] = Math.max(end, reached, this.endOf(other, otherStart));
    return true;
  }
}
