/** Boolean functions as reduced, ordered decision diagrams. Two are the same function exactly if they are the same number. */

export type Decision = number;

export const [FALSE, TRUE] = [0, 1];

/** The diagrams have outgrown their budget, as those of products and hashes do. */
export class TooComplex extends Error {
  override readonly name = 'TooComplex';
}

const MOST_STEPS = 1 << 16;
const TERMINAL = -1;

/** A map from three decisions or ranks. One number for all three would be too large for a quick key of a `Map`. */
class Triples {
  size = 0;
  /** Three keys and a result in each slot. The first key is kept plus one, so that 0 marks a free slot. */
  private slots = new Int32Array(4 * 256);

  get(a: number, b: number, c: number): Decision | undefined {
    const at = this.slotOf(a, b, c);
    return this.slots[at] === 0 ? undefined : this.slots[at + 3];
  }

  add(a: number, b: number, c: number, result: Decision): Decision {
    if (8 * ++this.size > this.slots.length) this.grow();
    const [{ slots }, at] = [this, this.slotOf(a, b, c)];
    slots[at] = a + 1;
    slots[at + 1] = b;
    slots[at + 2] = c;
    slots[at + 3] = result;
    return result;
  }

  private slotOf(a: number, b: number, c: number): number {
    const { slots } = this;
    const hash = Math.imul(Math.imul(Math.imul(a, 0x85ebca6b) + b, 0x2c1b3c6d) + c, 0x9e3779b1) >>> 8;
    let at = hash & (slots.length - 4);
    while (slots[at] !== 0 && (slots[at] !== a + 1 || slots[at + 1] !== b || slots[at + 2] !== c))
      at = (at + 4) & (slots.length - 4);
    return at;
  }

  private grow(): void {
    const old = this.slots;
    this.slots = new Int32Array(4 * old.length);
    for (let from = 0; from < old.length; from += 4) {
      const to = old[from] && this.slotOf((old[from] as number) - 1, old[from + 1] as number, old[from + 2] as number);
      for (let part = 0; old[from] && part < 4; part++) this.slots[(to as number) + part] = old[from + part] as number;
    }
  }
}

export class Decisions {
  /** For each decision, the variable that it tests. Those of higher rank are tested first. */
  private readonly ranks = [TERMINAL, TERMINAL];
  private readonly whenSet = [FALSE, TRUE];
  private readonly whenClear = [FALSE, TRUE];
  private readonly made = new Triples();
  private readonly chosen = new Triples();

  /** Ranks are below 2 ** 16. */
  variable(rank: number): Decision {
    return this.decide(rank, TRUE, FALSE);
  }

  choose(condition: Decision, a: Decision, b: Decision): Decision {
    if (condition <= TRUE || a === b) return condition === FALSE ? b : a;
    if (a === TRUE && b === FALSE) return condition;
    const known = this.chosen.get(condition, a, b);
    if (known !== undefined) return known;
    const rank = Math.max(this.rankOf(condition), this.rankOf(a), this.rankOf(b));
    const set = this.chooseAmong(this.whenSet, rank, condition, a, b);
    const clear = this.chooseAmong(this.whenClear, rank, condition, a, b);
    return this.chosen.add(condition, a, b, this.decide(rank, set, clear));
  }

  and(a: Decision, b: Decision): Decision {
    return this.choose(a, b, FALSE);
  }

  or(a: Decision, b: Decision): Decision {
    return this.choose(a, TRUE, b);
  }

  not(a: Decision): Decision {
    return this.choose(a, FALSE, TRUE);
  }

  xor(a: Decision, b: Decision): Decision {
    return a <= TRUE && b > TRUE ? this.xor(b, a) : this.choose(a, this.not(b), b);
  }

  /** Gives a function's values in 32 cases at once, as the bits of a word, from such a word for each variable. */
  evaluator(casesOf: (rank: number) => number): (decision: Decision) => number {
    const values = [0, -1];
    return (decision) => {
      // A decision is made after those that it leads to.
      for (let next = values.length; next <= decision; next++) {
        const isSet = casesOf(this.rankOf(next));
        const [set, clear] = [this.whenSet[next] as Decision, this.whenClear[next] as Decision];
        values.push((isSet & (values[set] as number)) | (~isSet & (values[clear] as number)));
      }
      return values[decision] as number;
    };
  }

  private rankOf(decision: Decision): number {
    return this.ranks[decision] as number;
  }

  private chooseAmong(branches: Decision[], rank: number, condition: Decision, a: Decision, b: Decision): Decision {
    const branch = (each: Decision): Decision => (this.rankOf(each) === rank ? (branches[each] as Decision) : each);
    return this.choose(branch(condition), branch(a), branch(b));
  }

  private decide(rank: number, set: Decision, clear: Decision): Decision {
    if (this.chosen.size + this.ranks.length > MOST_STEPS) throw new TooComplex();
    const known = set === clear ? set : this.made.get(rank, set, clear);
    if (known !== undefined) return known;
    this.whenSet.push(set);
    this.whenClear.push(clear);
    return this.made.add(rank, set, clear, this.ranks.push(rank) - 1);
  }
}
