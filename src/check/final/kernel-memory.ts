/** The memory of one launch. `written` holds only what outlasts it: LDS and scratch are kept apart. */
import type { Kernel } from '../../formats/assembly/kernel.js';
import { SYMBOL_LOW } from '../../formats/assembly/symbols.js';
import { type Address, addressAfter, type Contents, keyOf, Memory } from '../machine/memory.js';
import type { Hint } from '../machine/random.js';

const isLocal = ({ space }: Address): boolean => space === 'lds' || space === 'scratch';

/** Puts the listing's own data in front of what the launch provides. */
function withData({ listing }: Kernel, contents: Contents): Contents {
  return {
    word(address, hint) {
      const data = address.space === 'global' ? listing.data.get(address.high) : undefined;
      if (!data) return contents.word(address, hint);
      const start = ((address.low & ~3) >>> 0) - SYMBOL_LOW;
      return [0, 1, 2, 3].reduce((word, byte) => word | (data.byteAt(start + byte) << (8 * byte)), 0) >>> 0;
    },
  };
}

export class KernelMemory extends Memory {
  /** The first load and store past the scratch frame or the LDS that the descriptor asks for. */
  readonly stray: { load?: Address; store?: Address } = {};
  private local: Memory;
  private readonly limits: { scratch: number; lds: number };

  constructor(kernel: Kernel, contents: Contents, garbage: number) {
    super(withData(kernel, contents));
    this.local = new Memory({ word: () => garbage });
    const { field, arguments: all } = kernel;
    const hasDynamicLds = all.some(({ kind }) => kind.includes('dynamic_'));
    this.limits = {
      scratch: field('uses_dynamic_stack') === 0 ? field('private_segment_fixed_size') : Number.NaN,
      lds: (!hasDynamicLds && field('group_segment_fixed_size')) || Number.NaN,
    };
  }

  startGroup(): void {
    this.local = new Memory(this.local.initial);
  }

  /** A wave begins its turn, or its lanes have waited for each other. */
  synchronize(): void {}

  private localFor(address: Address, kind: 'load' | 'store'): Memory {
    if (address.low >= (address.space === 'lds' ? this.limits.lds : this.limits.scratch)) this.stray[kind] ??= address;
    return this.local;
  }

  override read(address: Address, bytes: number, hint: Hint, isUnchanging = false): number {
    return isLocal(address)
      ? this.localFor(address, 'load').read(address, bytes, hint)
      : super.read(address, bytes, hint, isUnchanging);
  }

  override write(address: Address, bytes: number, value: number): void {
    if (isLocal(address)) this.localFor(address, 'store').write(address, bytes, value);
    else super.write(address, bytes, value);
  }
}

/** The lanes that have touched one byte since the last synchronization. */
interface Touches {
  readonly readers: Set<number>;
  writers: Set<number>;
}

/**
 * Finds races between the lanes of a wave. Synthetic inputs cause them, and a compiler may then order the accesses as
 * it likes. Waves take their turns in one order whatever the code, so races between waves show no difference.
 */
export class WatchedMemory extends KernelMemory {
  /** A lane read what another wrote. */
  hasRace = false;
  /** By word, the bits to which two lanes wrote different values. */
  private readonly contested = new Map<number, number>();
  private readonly touches = new Map<string, Touches>();
  private isInside = false;

  contestedBits(address: Address): number {
    return this.contested.get(keyOf(address)) ?? 0;
  }

  override synchronize(): void {
    this.touches.clear();
  }

  private watch<Result>(
    address: Address,
    bytes: number,
    visit: (touches: Touches, at: Address, byte: number) => void,
    access: () => Result,
  ): Result {
    if (this.isInside || address.space === 'scratch') return access();
    this.isInside = true;
    for (let byte = 0; byte < bytes; byte++) {
      const at = addressAfter(address, byte);
      const key = `${keyOf(at)} ${at.low & 3}`;
      if (!this.touches.has(key)) this.touches.set(key, { readers: new Set(), writers: new Set() });
      visit(this.touches.get(key) as Touches, at, byte);
    }
    const result = access();
    this.isInside = false;
    return result;
  }

  override read(address: Address, bytes: number, hint: Hint, isUnchanging = false): number {
    const visit = ({ readers, writers }: Touches, at: Address): void => {
      const isContested = (this.contestedBits(at) >>> (8 * (at.low & 3))) & 1;
      if (isContested || (writers.size > 0 && !writers.has(this.lane))) this.hasRace = true;
      readers.add(this.lane);
    };
    return this.watch(address, bytes, visit, () => super.read(address, bytes, hint, isUnchanging));
  }

  override write(address: Address, bytes: number, value: number): void {
    const byOther = (lanes: Set<number>): boolean => lanes.size > Number(lanes.has(this.lane));
    const visit = (touches: Touches, at: Address, byte: number): void => {
      if (super.read(at, 1, 'integer') !== ((value >>> (8 * byte)) & 255)) {
        if (byOther(touches.readers)) this.hasRace = true;
        if (byOther(touches.writers))
          this.contested.set(keyOf(at), this.contestedBits(at) | (255 << (8 * (at.low & 3))));
        touches.writers = new Set();
      }
      touches.writers.add(this.lane);
    };
    this.watch(address, bytes, visit, () => super.write(address, bytes, value));
  }
}
