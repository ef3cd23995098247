import { drawWord, type Hint, mix } from '../../dist/check/machine/random.js';

/** A seeded source of choices. */
export class Dice {
  private count = 0;

  constructor(private readonly seed: number) {}

  next(): number {
    return mix(mix(this.seed, 0x51ed), this.count++);
  }

  below(limit: number): number {
    return this.next() % limit;
  }

  oneIn(odds: number): boolean {
    return this.below(odds) === 0;
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.below(items.length)] as Item;
  }

  /** A word that is often an edge value. */
  word(hint: Hint): number {
    return drawWord(this.next(), hint, { wildness: 6, scale: 40 });
  }
}
