/**
 * An estimate of how many registers are live in each block, so that a pass can refuse to lengthen a live range
 * where that would cost occupancy. A value counts as live from its definition to its last use in reverse
 * post-order, and through every loop that it enters; that errs on the high side and takes linear time.
 */
import type { Block } from '../ir/block.js';
import type { Instruction } from '../ir/instruction.js';
import { blockNumber, type Value } from '../ir/operand.js';
import { freeRegisters } from '../target/occupancy.js';
import type { Analysis } from './analysis.js';

export type File = 'sgpr' | 'vgpr';

export const fileOf = ({ bank }: Value): File => (bank === 'sgpr' || bank === 'vcc' ? 'sgpr' : 'vgpr');
export const wordsOf = ({ bits }: Value): number => Math.ceil(bits / 32);

/** Adds to a range of numbers and finds a range's greatest, both in logarithmic time. */
class RangeTree {
  private readonly greatest: number[];
  private readonly added: number[];

  constructor(private readonly size: number) {
    this.greatest = new Array(4 * size).fill(0);
    this.added = new Array(4 * size).fill(0);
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

export class Pressure {
  readonly peak = { sgpr: 0, vgpr: 0 };
  private readonly trees: Record<File, RangeTree>;
  private readonly limits: Record<File, number>;
  /** For each block, the last block of the loop that it heads, or itself. */
  private readonly loopEnds: number[];
  /** The last block in which each value is counted. */
  private readonly ends = new Map<Value, number>();

  constructor(analysis: Analysis) {
    const { order, target } = analysis;
    this.loopEnds = order.map((block) => block.order);
    for (const block of order.toReversed()) {
      const header = block.loop === block ? block.dominator?.loop : block.loop;
      if (header)
        this.loopEnds[header.order] = Math.max(
          this.loopEnds[header.order] as number,
          this.loopEnds[block.order] as number,
        );
    }
    this.trees = { sgpr: new RangeTree(order.length), vgpr: new RangeTree(order.length) };
    this.count(analysis);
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

  private count({ order, fn }: Analysis): void {
    const byNumber = new Map(fn.blocks.map((block) => [block.number, block]));
    const instructions: Instruction[] = [];
    const blockEnds = order.map((block) => block.instructions(instructions).length);
    for (let position = 0; position < instructions.length; position++)
      (instructions[position] as Instruction).position = position;
    const changes = { sgpr: new Int32Array(instructions.length + 2), vgpr: new Int32Array(instructions.length + 2) };
    const wordEnds: number[] = [];
    for (const instruction of instructions)
      for (let index = 0; index < instruction.defCount; index++) {
        const value = instruction.result(index);
        if (!value || instruction.opcode.name === 'IMPLICIT_DEF') continue;
        const home = instruction.block as Block;
        const start = instruction.position;
        const words = wordsOf(value);
        for (let word = 0; word < words; word++) wordEnds[word] = start + 1;
        let lastBlock = home.order;
        for (let use = value.firstUse; use; use = use.nextUse) {
          const user = use.instruction;
          const block = user.opcode.isPhi ? byNumber.get(blockNumber(user.operands[use.position + 1])) : user.block;
          if (!block || block.order < 0) continue;
          const reached = this.reach(home, block);
          const end =
            user.opcode.isPhi || reached > block.order || block.loopDepth > home.loopDepth
              ? (blockEnds[reached] as number)
              : user.position;
          for (let word = use.offset >> 5; 32 * word < use.offset + use.bits && word < words; word++)
            wordEnds[word] = Math.max(wordEnds[word] as number, end);
          lastBlock = Math.max(lastBlock, reached);
        }
        if (lastBlock > home.order) this.ends.set(value, lastBlock);
        const source = instruction.opcode.name === 'COPY' ? instruction.register(1)?.value : undefined;
        // A copy of a value that lives on anyway is coalesced with it.
        if (source?.bank === value.bank && (this.ends.get(source) ?? -1) > lastBlock) continue;
        const file = value.bank === 'sgpr' || value.bank === 'vcc' ? changes.sgpr : changes.vgpr;
        (file[start] as number) += words;
        for (let word = 0; word < words; word++) (file[wordEnds[word] as number] as number)--;
      }
    for (const file of ['sgpr', 'vgpr'] as const) {
      let [live, position] = [0, 0];
      for (const [block, end] of blockEnds.entries()) {
        let greatest = live;
        for (; position < end; position++) {
          live += changes[file][position] as number;
          greatest = Math.max(greatest, live);
        }
        this.trees[file].add(block, block, greatest);
        this.peak[file] = Math.max(this.peak[file], greatest);
      }
    }
  }

  /** Counts more registers in a range of blocks if that stays within the budget, and tells whether it does. */
  reserve(file: File, words: number, from: number, to: number): boolean {
    if (from > to || this.trees[file].add(from, to, words) <= this.limits[file] || words < 0) return true;
    this.trees[file].add(from, to, -words);
    return false;
  }

  /** Reserves what it takes for a value, defined in `home` from now on, to stand in for another as well. */
  reserveToShare(value: Value, home: Block, other: Value): boolean {
    const [start, otherStart] = [value, other].map(({ definition }) => definition?.block as Block) as [Block, Block];
    const [file, words, end] = [fileOf(value), wordsOf(value), this.ends.get(value) ?? start.order];
    const reached = this.reach(home, otherStart);
    const fitsAbove = home === start || this.reserve(file, words, home.order + 1, start.order);
    if (!fitsAbove || (end <= reached && !this.reserve(file, words, end, reached))) {
      if (fitsAbove && home !== start) this.reserve(file, -words, home.order + 1, start.order);
      return false;
    }
    this.ends.set(value, Math.max(end, reached, this.ends.get(other) ?? otherStart.order));
    return true;
  }
}
