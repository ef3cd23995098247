/**
 * Apart from their register and block numbers, a module's lines are a few thousand that recur. What such a line means is
 * found once; after that it is only compared, four bytes at a time.
 */
import { code, FOREIGN, isDigit, type Scanner } from './scanner.js';

const SLOTS = 1 << 13;
/** In words. */
const LONGEST_KEY = 96;
const LONGEST_NUMBER = 9;

const NEWLINE = code('\n');
const PERCENT = code('%');
const COLON = code(':');
const BANG = code('!');
const SPACE = code(' ');
/** No word of text holds two stops. */
const NUMBER_AFTER_GAP = NEWLINE | (NEWLINE << 8);
const BLOCK_PREFIX = Buffer.from('bb.').readUIntLE(0, 3);

/** The top bit of the first of four bytes that may be `%`, `!`, `:` or a line break, and perhaps those of later ones. */
function stopsIn(word: number): number {
  const marks = (word & 0xfbfbfbfb) ^ 0x21212121;
  const ends = (word & 0xcfcfcfcf) ^ 0x0a0a0a0a;
  return (((marks - 0x01010101) & ~marks) | ((ends - 0x01010101) & ~ends)) & 0x80808080;
}

interface Slot<Meaning> {
  readonly key: Int32Array;
  readonly meaning: Meaning;
  /** How many of the key's last bytes the meaning leaves to be read. */
  readonly unread: number;
}

/**
 * A key runs to the line's end, or to a `::` or `!` that begins its attachments. It leaves out the numbers after `%`,
 * `%bb.` and `: `. The cache has a fixed size, in pairs of slots: a new entry pushes the older of its pair out.
 */
export class LineCache<Meaning> {
  /** The numbers of the line that was looked up last, and the offset of the mark before each. */
  numbers = new Int32Array(LONGEST_KEY);
  offsets = new Int32Array(LONGEST_KEY);
  private count = 0;
  private readonly slots: (Slot<Meaning> | undefined)[] = Array.from({ length: 2 * SLOTS });
  private readonly key = new Int32Array(LONGEST_KEY + 1);
  /** 0 when the line has no key. */
  private length = 0;
  private pair = 0;
  private end = 0;

  /** Reads as much of the line as the cache knows the meaning of, or stays in place. */
  recall(scanner: Scanner): Meaning | undefined {
    this.readKey(scanner);
    const slot = this.matching(this.slots[this.pair]) ?? this.matching(this.slots[this.pair + 1]);
    if (slot === undefined) return undefined;
    scanner.at = this.end - slot.unread;
    return slot.meaning;
  }

  /**
   * Follows a `recall` that failed, and tells what the line means up to where the scanner now stands. `offsets` are
   * those of the numbers that the meaning leaves open; it is kept only if the key leaves out just these.
   */
  remember(scanner: Scanner, meaning: Meaning, offsets: readonly number[]): void {
    if (this.length === 0 || scanner.at > this.end || offsets.length !== this.count) return;
    const key = this.key.slice(0, this.length);
    if (offsets.some((offset, index) => offset !== this.offsets[index])) return;
    if (new Uint8Array(key.buffer).includes(FOREIGN)) return;
    this.slots[this.pair + 1] = this.slots[this.pair];
    this.slots[this.pair] = { key, meaning, unread: this.end - scanner.at };
  }

  /** Puts the numbers of a line that was read without the cache where those of the others are found. */
  setNumbers(numbers: readonly number[], offsets: readonly number[]): void {
    if (numbers.length > this.numbers.length) {
      this.numbers = new Int32Array(numbers.length);
      this.offsets = new Int32Array(numbers.length);
    }
    this.numbers.set(numbers);
    this.offsets.set(offsets);
  }

  private matching(slot: Slot<Meaning> | undefined): Slot<Meaning> | undefined {
    const { key, length } = this;
    if (slot === undefined || slot.key.length !== length) return undefined;
    const other = slot.key;
    for (let index = 0; index < length; index++) if (key[index] !== other[index]) return undefined;
    return slot;
  }

  /** A word that holds a stop ends with it. A line break that does not end the key stands for a number. */
  private readKey({ words, bytes, start, at }: Scanner): void {
    const { key } = this;
    let index = at - start;
    let length = 0;
    let count = 0;
    let hash = 0;
    this.length = 0;
    for (let isWhole = false; !isWhole; ) {
      if (length >= LONGEST_KEY) return;
      let word = words.getInt32(index, true);
      const stops = stopsIn(word);
      if (stops === 0) index += 4;
      else {
        const shift = 24 - Math.clz32(stops & -stops);
        const stop = (word >> shift) & 0xff;
        word &= -1 >>> (24 - shift);
        index += (shift >> 3) + 1;
        const next = words.getInt32(index, true);
        const isBlock = stop === PERCENT && (next & 0xffffff) === BLOCK_PREFIX;
        const gap = stop === PERCENT ? (isBlock ? 3 : 0) : stop === COLON && (next & 0xff) === SPACE ? 1 : -1;
        if (gap >= 0 && isDigit((next >> (8 * gap)) & 0xff)) {
          this.offsets[count] = start + index - 1;
          index += gap;
          let number = 0;
          const limit = index + LONGEST_NUMBER;
          for (let digit = bytes[index] as number; isDigit(digit); digit = bytes[++index] as number)
            number = (number * 10 + digit - 48) | 0;
          if (index > limit) return;
          this.numbers[count++] = number;
          if (gap === 0) word ^= (PERCENT ^ NEWLINE) << shift;
          else {
            key[length++] = word;
            hash = Math.imul(hash ^ word, 0x9e3779b1);
            word = NUMBER_AFTER_GAP;
          }
        } else isWhole = stop === NEWLINE || stop === BANG || (stop === COLON && (next & 0xff) === COLON);
      }
      key[length++] = word;
      hash = Math.imul(hash ^ word, 0x9e3779b1);
    }
    this.length = length;
    this.count = count;
    this.pair = (hash >>> Math.clz32(SLOTS - 1)) << 1;
    this.end = start + index;
  }
}
