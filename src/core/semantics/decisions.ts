/** Boolean functions as reduced, ordered decision diagrams. Two are the same function exactly if they are the same number. */

export type Decision = number;

export const [FALSE, TRUE] = [0, 1];

/** The diagrams have outgrown their budget, as those of products and hashes do. */
export class TooComplex extends Error {
  override readonly name = 'TooComplex';
}

const MOST_STEPS = 1 << 16;
const TERMINAL = -1;

const keyOf = (a: number, b: number, c: number): number => (a * 2 * MOST_STEPS + b) * 2 * MOST_STEPS + c;

export class Decisions {
  /** For each decision, the variable that it tests. Those of higher rank are tested first. */
  private readonly ranks = [TERMINAL, TERMINAL];
  private readonly whenSet = [FALSE, TRUE];
  private readonly whenClear = [FALSE, TRUE];
  private readonly made = new Map<number, Decision>();
  private readonly chosen = new Map<number, Decision>();

  /** Ranks are below 2 ** 16. */
  variable(rank: number): Decision {
    return this.decide(rank, TRUE, FALSE);
  }

  choose(condition: Decision, a: Decision, b: Decision): Decision {
    if (condition <= TRUE || a === b) return condition === FALSE ? b : a;
    if (a === TRUE && b === FALSE) return condition;
    const key = keyOf(condition, a, b);
    let result = this.chosen.get(key);
    if (result === undefined) {
      const rank = Math.max(this.rankOf(condition), this.rankOf(a), this.rankOf(b));
      const set = this.chooseAmong(this.whenSet, rank, condition, a, b);
      result = this.decide(rank, set, this.chooseAmong(this.whenClear, rank, condition, a, b));
      this.chosen.set(key, result);
    }
    return result;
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

  /** The function's value, given each variable's. */
  valueOf(decision: Decision, isSet: (rank: number) => boolean): number {
    let at = decision;
    while (at > TRUE) at = (isSet(this.rankOf(at)) ? this.whenSet : this.whenClear)[at] as Decision;
    return at;
  }

  private rankOf(decision: Decision): number {
    return this.ranks[decision] as number;
  }

  private chooseAmong(
    branches: Decision[],
    rank: number,
    ...[condition, a, b]: [Decision, Decision, Decision]
  ): Decision {
    const branch = (each: Decision): Decision => (this.rankOf(each) === rank ? (branches[each] as Decision) : each);
    return this.choose(branch(condition), branch(a), branch(b));
  }

  private decide(rank: number, set: Decision, clear: Decision): Decision {
    if (this.chosen.size + this.ranks.length > MOST_STEPS) throw new TooComplex();
    if (set === clear) return set;
    const key = keyOf(rank, set, clear);
    let result = this.made.get(key);
    if (result === undefined) {
      result = this.ranks.push(rank) - 1;
      this.whenSet.push(set);
      this.whenClear.push(clear);
      this.made.set(key, result);
    }
    return result;
  }
}
