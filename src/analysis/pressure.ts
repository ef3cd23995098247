/**
 * An estimate of how many registers are live in each block, so that a pass can refuse to lengthen a live range
 * where that would cost occupancy. A value counts as live from its definition to its last use in reverse
 * post-order, and through every loop that it enters; that errs on the high side and takes linear time.
 */

import type { Block } from '../ir/block.js';
import type { Instruction } from '../ir/instruction.js';
import { blockNumber, type VirtualOperand } from '../ir/operand.js';
import { type Value } from '../ir/value.js';
import { offerSpecimen } from '../specimens.js';
import { freeRegisters } from '../target/occupancy.js';
import type { Analysis } from './analysis.js';

export type File = 'sgpr' | 'vgpr';

export const fileOf = ({ bank }: Value): File => (bank === 'sgpr' || bank === 'vcc' ? 'sgpr' : 'vgpr');
export const wordsOf = ({ bits }: Value): number => (bits + 31) >> 5;

/** Adds to a range of numbers and finds a range's greatest, both in logarithmic time. */
class RangeTree {
  private readonly greatest: number[];
  private readonly added: number[];

  private readonly size: number;

  constructor(numbers: readonly number[]) {
    offerSpecimen(this);
    this.size = numbers.length;
    this.greatest = new Array(4 * this.size).fill(0);
    this.added = new Array(4 * this.size).fill(0);
    for (const [index, number] of numbers.entries()) this.add(index, index, number);
  }

  /** Returns the greatest number in the range afterwards. */
  add(from: number, to: number, amount: number, node = 1, low = 0, high = this.size - 1): number {
    if (to < low || high < from) return 0;
    if (from <= low && high <= to) {
      (this.added[node] as number) += amount;
      (this.greatest[node] as number) += amount;
      return this.greatest[node] as number;
    }
    const middle = (low + high) >> 1;
    const found = Math.max(
      this.add(from, to, amount, 2 * node, low, middle),
      this.add(from, to, amount, 2 * node + 1, middle + 1, high),
    );
    this.greatest[node] =
      Math.max(this.greatest[2 * node] as number, this.greatest[2 * node + 1] as number) + (this.added[node] as number);
    return found + (this.added[node] as number);
  }
}

/** For each word of the value that is being counted, the position at which it dies. */
const wordEnds: number[] = [];

const sharedCounts = new Int32Array(1 << 16);

const zeros = (length: number): Int32Array =>
  length <= sharedCounts.length ? sharedCounts.fill(0, 0, length) : new Int32Array(length);

export class Pressure {
  readonly peak = { sgpr: 0, vgpr: 0 };
  /** The most registers that are live at once in each block. */
  private readonly peaks: Record<File, number[]> = { sgpr: [], vgpr: [] };
  /** The same with what has been reserved, made on first use. */
  private readonly trees: Record<File, RangeTree | undefined> = { sgpr: undefined, vgpr: undefined };
  private readonly limits: Record<File, number>;
  /** For each block, the last block of the loop that it heads, or itself. */
  private readonly loopEnds: number[];
  /** By a value's index, the last block in which it is counted; -1 where that is its own. */
  private readonly ends: number[];
  private readonly blocks: ReadonlyMap<number, Block>;

  constructor(analysis: Analysis) {
    const { order, target } = analysis;
    this.loopEnds = order.map((block) => block.order);
    for (let position = order.length - 1; position >= 0; position--) {
      const block = order[position] as Block;
      const header = block.loop === block ? block.dominator?.loop : block.loop;
      if (header)
        this.loopEnds[header.order] = Math.max(
          this.loopEnds[header.order] as number,
          this.loopEnds[position] as number,
        );
    }
    this.ends = new Array(analysis.fn.values.length).fill(-1);
    this.blocks = analysis.blocksByNumber;
    this.count(order);
    const free = freeRegisters(target);
    // Values that live across a call need saved registers, which are few.
    this.limits = analysis.hasCalls
      ? { sgpr: 0, vgpr: 0 }
      : { sgpr: free.sgpr, vgpr: Math.max(free.vgpr, this.peak.vgpr) };
  }

  /** The last block that a value defined in `home` must live through to be used in `block`. */
  private reach(home: Block, block: Block): number {
    let end = block.order;
    for (let header = block.loop; header && header.order > home.order; header = header.dominator?.loop)
      end = Math.max(end, this.loopEnds[header.order] as number);
    return end;
  }

  private count(order: readonly Block[]): void {
    const blockEnds: number[] = [];
    let count = 0;
    for (const block of order) {
      for (let each = block.first; each; each = each.next) if (!each.opcode.isRemark) each.position = count++;
      blockEnds.push(count);
    }
    // At each position, the change in live SGPRs and then that in VGPRs.
    const changes = zeros(2 * count + 4);
    for (const block of order)
      for (let each = block.first; each; each = each.next)
        for (let index = 0; index < each.defCount && each.opcode.name !== 'IMPLICIT_DEF'; index++) {
          const value = each.result(index);
          if (value && !each.opcode.isRemark) this.countValue(value, each, blockEnds, changes);
        }
    this.findPeaks('sgpr', 0, blockEnds, changes);
    this.findPeaks('vgpr', 1, blockEnds, changes);
  }

  private countValue(value: Value, maker: Instruction, blockEnds: readonly number[], changes: Int32Array): void {
    const home = maker.block as Block;
    const start = maker.position;
    const words = wordsOf(value);
    // Only the words of a tuple can die apart, and only where a use names a part.
    let wholeEnd = start + 1;
    let hasParts = false;
    let lastBlock = home.order;
    for (let use = value.firstUse; use; use = use.nextUse) {
      const user = use.instruction;
      let end = user.position;
      if (user.block !== home || user.opcode.isPhi) {
        const block = user.opcode.isPhi ? this.incomingBlock(use) : user.block;
        if (!block || block.order < 0) continue;
        const reached = this.reach(home, block);
        if (user.opcode.isPhi || reached > block.order || block.loopDepth > home.loopDepth)
          end = blockEnds[reached] as number;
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
    const source = maker.opcode.name === 'COPY' ? maker.register(1)?.value : undefined;
    // A copy of a value that lives on anyway is coalesced with it.
    if (source?.bank === value.bank && (this.ends[source.index] as number) > lastBlock) return;
    const file = fileOf(value) === 'sgpr' ? 0 : 1;
    (changes[2 * start + file] as number) += words;
    if (!hasParts) (changes[2 * wholeEnd + file] as number) -= words;
    else
      for (let word = 0; word < words; word++)
        (changes[2 * Math.max(wholeEnd, wordEnds[word] as number) + file] as number)--;
  }

  private incomingBlock({ instruction, position }: VirtualOperand): Block | undefined {
    return this.blocks.get(blockNumber(instruction.operandAt(position + 1)));
  }

  private findPeaks(file: File, first: number, blockEnds: readonly number[], changes: Int32Array): void {
    const peaks = this.peaks[file];
    let live = 0;
    let position = 0;
    let peak = 0;
    for (const end of blockEnds) {
      let greatest = live;
      for (; position < end; position++) {
        live += changes[2 * position + first] as number;
        if (live > greatest) greatest = live;
      }
      peaks.push(greatest);
      peak = Math.max(peak, greatest);
    }
    this.peak[file] = peak;
  }

  private endOf({ index }: Value, home: Block): number {
    const end = index < this.ends.length ? (this.ends[index] as number) : -1;
    return end < 0 ? home.order : end;
  }

  /** Counts more registers in a range of blocks if that stays within the budget, and tells whether it does. */
  reserve(file: File, words: number, from: number, to: number): boolean {
    if (from > to) return true;
    this.trees[file] ??= new RangeTree(this.peaks[file]);
    const tree = this.trees[file];
    if (tree.add(from, to, words) <= this.limits[file] || words < 0) return true;
    tree.add(from, to, -words);
    return false;
  }

  /** Reserves what it takes for a value, defined in `home` from now on, to stand in for another as well. */
  reserveToShare(value: Value, home: Block, other: Value): boolean {
    const start = value.definition?.block as Block;
    const otherStart = other.definition?.block as Block;
    const file = fileOf(value);
    const words = wordsOf(value);
    const end = this.endOf(value, start);
    const reached = this.reach(home, otherStart);
    const fitsAbove = home === start || this.reserve(file, words, home.order + 1, start.order);
    if (!fitsAbove || (end <= reached && !this.reserve(file, words, end, reached))) {
      if (fitsAbove && home !== start) this.reserve(file, -words, home.order + 1, start.order);
      return false;
    }
    this.ends[value.index] = Math.max(end, reached, this.endOf(other, otherStart));
    return true;
  }
}
