/** The seeded grid, arguments and memory of each trial of a kernel. */

import { joinHalves } from '../../core/semantics/bits.js';
import type { Kernel, Sizes } from '../../formats/assembly/kernel.js';
import { type Address, InitialMemory } from '../machine/memory.js';
import { drawWord, type Hint, mix, pick, type Style } from '../machine/random.js';
import { argumentWord, bufferHigh, dispatchWord, type Grid, itemsOf, REGIONS, runtimeArgument } from './launch.js';

interface Shape extends Style {
  /** The work-items in a group, where the kernel leaves that open. */
  readonly items: number;
  /** Its instructions are counted: full waves on ordinary values. */
  readonly isTypical?: boolean;
  /** Data that nothing tests is wholly random, and not small. */
  readonly isNoisy?: boolean;
  /** Half of the integer arguments and a quarter of the loaded integers are just below 0, so that indices wrap. */
  readonly wraps?: boolean;
  /** No bound is small. */
  readonly isLong?: boolean;
  /** On this grid, loaded data that nothing tests is an ordinary number in every float format. */
  readonly floatsOn?: Grid;
}

/** A lone work-item has nobody to race with, and a few run quickly. */
const SHAPES: Shape[] = [
  { items: 64, wildness: 0, scale: 80, isTypical: true },
  { items: 16, wildness: 0, scale: 8, isNoisy: true },
  { items: 1, wildness: 0, scale: 4 },
  { items: 8, wildness: 2, scale: 12 },
  { items: 64, wildness: 0, scale: 16, isTypical: true, isNoisy: true },
  { items: 4, wildness: 8, scale: 8 },
  { items: 128, wildness: 1, scale: 24, isNoisy: true, wraps: true },
  { items: 1, wildness: 14, scale: 4 },
  { items: 16, wildness: 0, scale: 24, isNoisy: true, wraps: true },
  { items: 64, wildness: 0, scale: 4000 },
  { items: 36, wildness: 4, scale: 40, isNoisy: true, wraps: true },
];

/** For a kernel whose loops the others hardly run, such as one that takes a size in blocks of 256. */
export const LONG_SHAPES: readonly Shape[] = [2 ** 6, 2 ** 8, 2 ** 10, 2 ** 12, 2 ** 14, 2 ** 16].map((scale) => ({
  items: 64,
  wildness: 0,
  scale,
  isTypical: true,
  isLong: true,
}));

/** The second lets sums carry into the high word, and the third makes a negative offset borrow from it. */
const POINTER_LOWS = [0x10000000, 0xffffff00, 0];
const MOST_ITEMS_WITH_BARRIERS = 256;

/** Each half lies within ±2 and is no denormal, as f16, as bf16 and as the top of an f32. */
const anyFloat = (random: number): number => ((random & 0x87ff87ff) | 0x38003800) >>> 0;

function groupSizeOf(kernel: Kernel, items: number, usesBarriers: boolean): Sizes {
  if (kernel.requiredSizes) return kernel.requiredSizes;
  // Code with barriers is mostly written for its greatest size.
  const total = Math.min(kernel.mostItems, usesBarriers && items >= 64 ? MOST_ITEMS_WITH_BARRIERS : items);
  const height = kernel.field('system_vgpr_workitem_id') > 0 ? 2 ** Math.floor(Math.log2(total) / 2) : 1;
  return [Math.floor(total / height), height, 1];
}

export class KernelTrial {
  readonly grid: Grid;
  readonly contents: InitialMemory;
  readonly garbage: number;
  readonly isTypical: boolean;
  readonly isTame: boolean;
  private readonly seed: number;
  private pointers: number;

  constructor(
    readonly index: number,
    private readonly firstSeed: number,
    private readonly kernel: Kernel,
    private readonly usesBarriers: boolean,
    private readonly style = pick(SHAPES, index),
  ) {
    this.seed = mix(firstSeed, index);
    this.isTypical = this.style.isTypical === true;
    this.isTame = this.style.wildness === 0 && !this.style.isNoisy && !this.style.floatsOn;
    this.garbage = index % 2 ? 0xdeadbeef : 0;
    const [width, height] = groupSizeOf(kernel, this.style.items, usesBarriers);
    // A kernel that never looks at the second id may still be given it.
    const groupSize: Sizes =
      kernel.requiredSizes ?? (mix(this.seed, 1) % 3 || this.isTypical ? [width, height, 1] : [width * height, 1, 1]);
    const place = (axis: number): number =>
      itemsOf(groupSize) < this.style.scale && index > 0 && !style.isLong ? mix(this.seed, 2 + axis) % 2 : 0;
    const group: Sizes = [place(0), place(1), 0];
    this.grid = style.floatsOn ?? {
      groupSize,
      groupCounts: [group[0] + 1 + (index % 2), group[1] + 1, 1],
      groups: [group],
    };
    this.pointers = kernel.arguments.length;
    this.contents = new InitialMemory((address, hint) => this.draw(address, hint));
  }

  /**
   * The same arguments with other data. No use shows that a word is a float if it goes through LDS first, and the products
   * of such words are then 0 for small integers, and NaN for random ones. Only a full workgroup fills a tile there, and
   * a group of two dimensions is mostly square or has a wave for each row.
   */
  onFloats(): KernelTrial[] {
    const { kernel, usesBarriers } = this;
    const [square, row] = [groupSizeOf(kernel, 64, usesBarriers), kernel.target.waveSize];
    const hasRows = !kernel.requiredSizes && square[1] > 1 && itemsOf(square) % row === 0;
    const sizes: Sizes[] = hasRows ? [square, [row, itemsOf(square) / row, 1]] : [square];
    return sizes.map((groupSize) => {
      const style = { ...this.style, floatsOn: { ...this.grid, groupSize } };
      return new KernelTrial(this.index, this.firstSeed, kernel, usesBarriers, style);
    });
  }

  describe() {
    const { groupSize, groups } = this.grid;
    return { trial: this.index, groupSize, group: groups[0] ?? [], memory: this.contents.describe() };
  }

  private draw({ space, high, low }: Address, hint: Hint): number {
    const seed = mix(mix(this.seed, high), low);
    const region = space === 'global' ? high : undefined;
    if (region === REGIONS.dispatch) return dispatchWord(this.grid, low);
    if (region !== REGIONS.arguments) return this.drawLoaded(seed, hint);
    const bitsAt = (index: number): bigint | undefined => {
      const { kind, size } = this.kernel.arguments[index] ?? {};
      if (kind === 'by_value' || size !== 8 || kind?.startsWith('hidden'))
        return runtimeArgument(this.kernel, index, this.grid);
      return joinHalves(pick(POINTER_LOWS, mix(this.seed, ~index)), bufferHigh(index));
    };
    const isUpper = this.kernel.arguments.some(({ offset, size }) => size === 8 && offset + 4 === low);
    // Alternating spares a kernel the chance that none, or all, of its arguments are negative.
    const isNegative = this.style.wraps && hint === 'integer' && !isUpper && (low / 4 + this.index) % 2 === 0;
    if (isNegative) return argumentWord(this.kernel, low, bitsAt, ~(seed % this.style.scale));
    // An integer argument is mostly a size or a stride, and small ones make lanes write over each other.
    const plain = isUpper ? 'upper' : seed % 4 || this.isTypical ? 'bound' : 'integer';
    return argumentWord(
      this.kernel,
      low,
      bitsAt,
      this.drawFor(seed, hint === 'integer' || hint === 'sizes' ? plain : hint),
    );
  }

  private drawLoaded(seed: number, hint: Hint): number {
    if (this.style.floatsOn && hint === 'integer') return anyFloat(seed);
    const isInteger = hint === 'integer' || hint === 'bound' || typeof hint !== 'string';
    if (this.style.wraps && isInteger && mix(seed, 5) % 4 === 0) return ~(seed % this.style.scale) >>> 0;
    return this.style.isNoisy && hint === 'integer' ? seed : this.drawFor(seed, hint);
  }

  private drawFor(seed: number, hint: Hint): number {
    if (hint === 'pointer') return bufferHigh(this.pointers++);
    if (hint === 'aligned') return pick(POINTER_LOWS, seed);
    if (hint === 'bound' && this.style.isLong) return (this.style.scale / 8) * (8 - (seed % 4));
    return drawWord(seed, hint, this.style);
  }
}
