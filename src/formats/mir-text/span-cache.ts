const SLOTS = 1 << 13;
const LONGEST_KEY = 64;

/**
 * Remembers what short stretches of text stand for, and finds that again without cutting the stretch out. It has a
 * fixed size: a new entry takes the place of the one in its slot.
 */
export class SpanCache<Entry> {
  private readonly slots: ({ key: Uint8Array; entry: Entry } | undefined)[] = new Array(SLOTS).fill(undefined);

  get(bytes: Uint8Array, start: number, end: number, hash: number): Entry | undefined {
    const slot = this.slots[hash & (SLOTS - 1)];
    if (slot === undefined || slot.key.length !== end - start) return undefined;
    const { key } = slot;
    for (let index = start; index < end; index++) if (key[index - start] !== bytes[index]) return undefined;
    return slot.entry;
  }

  set(bytes: Uint8Array, start: number, end: number, hash: number, entry: Entry): Entry {
    if (end - start <= LONGEST_KEY) this.slots[hash & (SLOTS - 1)] = { key: bytes.slice(start, end), entry };
    return entry;
  }
}
