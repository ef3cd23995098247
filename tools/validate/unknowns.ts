/** The inputs that the code before and after a rewrite have in common. */
import type { Analysis } from '../../dist/core/analysis/analysis.js';
import type { Value } from '../../dist/core/ir/graph.js';
import * as t from '../../dist/core/semantics/term.js';

export class Unknowns {
  readonly inputs: { name: string; bits: number }[] = [];
  /** What the optimizer knew of their bits. */
  readonly facts: t.Term[] = [];
  readonly withFacts = new Set<Value>();
  /** Those that may differ between lanes. */
  readonly divergent = new Set<t.Term>();
  /** Those that the code leaves undefined. */
  readonly undefined = new Set<t.Term>();
  /** The number of the lane whose results are compared. */
  readonly lane: t.Term;
  private readonly byName = new Map<string, t.Term>();
  private readonly views = new Map<string, { tag: string; lanes: readonly number[]; term: t.Term }[]>();
  private readonly numbers = new Map<unknown, number>();

  constructor(readonly analysis: Analysis) {
    this.lane = this.varying('lane', Math.log2(analysis.target.waveSize));
  }

  named(name: string, bits: number): t.Term {
    if (!this.byName.has(name)) this.byName.set(name, t.input(this.inputs.push({ name, bits }) - 1, bits));
    return this.byName.get(name) as t.Term;
  }

  varying(name: string, bits: number): t.Term {
    const input = this.named(name, bits);
    this.divergent.add(input);
    return input;
  }

  /** What the lanes hold that `lanes` gives for each compared one. Where two tables name one lane, it holds one value. */
  inLanes(name: string, tag: string, lanes: readonly number[], bits: number): t.Term {
    const earlier = this.views.get(name) ?? [];
    const known = earlier.find((view) => view.tag === tag);
    if (known) return known.term;
    const term = earlier.reduce(
      (own, view) => {
        const isSame = lanes.map((lane, index) => Number(lane === view.lanes[index]));
        return isSame.includes(1) ? t.ite(this.lookUp(isSame, 1), view.term, own) : own;
      },
      this.varying(name + tag, bits),
    );
    this.views.set(name, [...earlier, { tag, lanes, term }]);
    return term;
  }

  /** A number for something that has no name. */
  numberOf(thing: object | string | undefined): number {
    if (!this.numbers.has(thing)) this.numbers.set(thing, this.numbers.size);
    return this.numbers.get(thing) as number;
  }

  /** The entry of a table for the compared lane. */
  lookUp(table: readonly number[], bits: number, level = this.lane.bits): t.Term {
    if (table.every((entry) => entry === table[0])) return t.constant(table[0] ?? 0, bits);
    const [low, high] = [table.slice(0, table.length / 2), table.slice(table.length / 2)];
    return t.ite(
      t.field(this.lane, level - 1, 1),
      this.lookUp(high, bits, level - 1),
      this.lookUp(low, bits, level - 1),
    );
  }
}
