/** A map from small, dense numbers, several times as quick as a `Map`. */
export class IdMap<Entry> {
  private readonly entries: (Entry | undefined)[] = [undefined];

  get(id: number): Entry | undefined {
    return id >= 0 && id < this.entries.length ? this.entries[id] : undefined;
  }

  set(id: number, entry: Entry): Entry {
    while (this.entries.length <= id) this.entries.push(undefined);
    this.entries[id] = entry;
    return entry;
  }
}
