import { intern } from '../../intern.js';

const SLOTS = 1 << 13;
const LONGEST_KEY = 80;

/**
 * Remembers what short stretches of text stand for, and finds that again without cutting the stretch out. It has a
 * fixed size: a new entry takes the place of the one in its slot.
 */
export class SpanCache<Entry> {
  private readonly slots: ({ key: string; entry: Entry } | undefined)[] = new Array(SLOTS).fill(undefined);

  get(text: string, start: number, end: number, hash: number): Entry | undefined {
    const slot = this.slots[hash & (SLOTS - 1)];
    if (slot === undefined || slot.key.length !== end - start) return undefined;
    const { key } = slot;
    for (let index = 0; index < key.length; index++)
      if (key.charCodeAt(index) !== text.charCodeAt(start + index)) return undefined;
    return slot.entry;
  }

  set(key: string, hash: number, entry: Entry): Entry {
    if (key.length <= LONGEST_KEY) this.slots[hash & (SLOTS - 1)] = { key: intern(key), entry };
    return entry;
  }
}
