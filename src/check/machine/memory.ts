/** The memory of one run. What no store has touched is drawn on first reading, and shared by a trial's runs. */
import { type Hint, mix } from './random.js';

/** A byte address in a space. Spaces that each lane or descriptor has to itself fold that into `high`. */
export interface Address {
  readonly space: 'global' | 'lds' | 'scratch' | 'buffer' | 'image';
  readonly high: number;
  readonly low: number;
}

const SPACE_SEEDS = { global: mix(0, 1), lds: mix(0, 2), scratch: mix(0, 3), buffer: mix(0, 4), image: mix(0, 5) };

export function addressAfter({ space, high, low }: Address, bytes: number): Address {
  const sum = low + bytes;
  return { space, high: space === 'global' && sum >= 2 ** 32 ? (high + 1) >>> 0 : high, low: sum >>> 0 };
}

export const hex = (word: number | bigint): string => `0x${word.toString(16)}`;

export const describeAddress = ({ space, high, low }: Address): string =>
  `${space} 0x${((BigInt(high) << 32n) | BigInt(low)).toString(16)}`;

// 23 bits of hash above 30 of word address fit a double, and make a clash unlikely enough.
export const keyOf = ({ space, high, low }: Address): number =>
  (mix(SPACE_SEEDS[space], high) >>> 9) * 2 ** 30 + (low >>> 2);

const MOST_REPORTED_WORDS = 64;

/** What memory holds before any store. */
export interface Contents {
  word(address: Address, hint: Hint): number;
}

export class InitialMemory implements Contents {
  private readonly words = new Map<number, { address: Address; word: number }>();

  constructor(private readonly fill: (address: Address, hint: Hint) => number) {}

  word(address: Address, hint: Hint): number {
    const key = keyOf(address);
    let entry = this.words.get(key);
    if (!entry) {
      const aligned = { ...address, low: (address.low & ~3) >>> 0 };
      entry = { address: aligned, word: this.fill(aligned, hint) };
      this.words.set(key, entry);
    }
    return entry.word;
  }

  /** The first words that were read. */
  describe(): Record<string, string> {
    const read = [...this.words.values()].slice(0, MOST_REPORTED_WORDS);
    return Object.fromEntries(read.map(({ address, word }) => [describeAddress(address), hex(word)]));
  }
}

export class Memory {
  readonly written = new Map<number, { address: Address; word: number }>();
  /** The lane whose access this is; -1 for an atomic one. */
  lane = 0;

  constructor(readonly initial: Contents) {}

  /** Reads up to 4 bytes. An unchanging access, such as one through the scalar cache, sees no store. */
  read(address: Address, bytes: number, hint: Hint, isUnchanging = false): number {
    const shift = 8 * (address.low & 3);
    if (shift + 8 * bytes > 32)
      return (
        (this.read(address, 1, hint, isUnchanging) |
          (this.read(addressAfter(address, 1), bytes - 1, hint, isUnchanging) << 8)) >>>
        0
      );
    const word =
      (isUnchanging ? undefined : this.written.get(keyOf(address))?.word) ?? this.initial.word(address, hint);
    return bytes === 4 ? word : (word >>> shift) & (256 ** bytes - 1);
  }

  write(address: Address, bytes: number, value: number): void {
    const shift = 8 * (address.low & 3);
    if (shift + 8 * bytes > 32) {
      this.write(address, 1, value);
      this.write(addressAfter(address, 1), bytes - 1, value >>> 8);
      return;
    }
    const aligned = shift ? { ...address, low: (address.low & ~3) >>> 0 } : address;
    const mask = (256 ** bytes - 1) << shift;
    const kept = bytes === 4 ? 0 : this.read(aligned, 4, 'integer') & ~mask;
    this.written.set(keyOf(address), { address: aligned, word: (kept | ((value << shift) & mask)) >>> 0 });
  }
}
