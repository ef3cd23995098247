/**
 * A function that has come out worse is tried again without the rules that are likely to blame, so that it keeps its other
 * gains. Each round generates the module's code once more, so there are few.
 */
import type { Symptom } from './losses.js';

/** How often each rule of a pass has fired. */
export interface PassFindings {
  readonly name: string;
  readonly rules: Readonly<Record<string, number>>;
}

const DUAL_ISSUE = 'dual-issue';
/** The rules that make one slow multiply-add of an address. */
const ADDRESSES = 'index-';

/** The likeliest first. Each is a pass, a rule, or what the names of some rules begin with, up to a hyphen. */
export const SUSPECTS: Record<Symptom, readonly string[]> = {
  // These make values live longer.
  registers: [
    'early-loads',
    'share',
    ADDRESSES,
    'isel-offset-fold',
    'if-convert',
    'merge-loads',
    'shared-divisor',
    'wide-product',
    'uniform-waterfall',
  ],
  // These change what llc's scheduler sees between two loads, or which registers a load is in flight to.
  trips: [
    'cross-lane',
    'early-loads',
    ADDRESSES,
    'thread-jumps',
    'if-convert',
    'isel-offset-fold',
    'share',
    'merge-loads',
  ],
  stalls: [DUAL_ISSUE, 'merge-loads', 'if-convert', 'literal-operand', ADDRESSES],
  // These trade instructions of one kind for slower ones or for more of another.
  work: ['if-convert', ADDRESSES, 'cross-lane', 'thread-jumps', 'shared-divisor', 'returned-product'],
};

/**
 * Any rewrite can tip llc's scheduler or its register allocation, and no estimate tells which. So each try may also give
 * up this share of the rewrites, those of the rarest rules, which buy the least.
 */
const SHARES = [1 / 8, 1 / 2];

function rarest(passes: readonly PassFindings[], share: number): string[] {
  const fired = new Map<string, number>();
  for (const [rule, count] of passes.flatMap(({ name, rules }) => (name === DUAL_ISSUE ? [] : Object.entries(rules))))
    fired.set(rule, (fired.get(rule) ?? 0) + count);
  let left = share * [...fired.values()].reduce((sum, count) => sum + count, 0);
  return [...fired]
    .sort(([, a], [, b]) => a - b)
    .flatMap(([rule, count]) => {
      left -= count;
      return left >= 0 ? rule : [];
    });
}

const rulesOf = (suspect: string, passes: readonly PassFindings[]): string[] =>
  passes.flatMap(({ name, rules }) =>
    Object.keys(rules).filter((rule) => [name, rule, rule.slice(0, rule.indexOf('-') + 1)].includes(suspect)),
  );

/** One function's further tries. */
export class Retries {
  private round = 0;
  private leftOut: readonly string[] = [];
  private last: readonly string[] | undefined;

  /**
   * With the fallback, the last try has dual issue alone, if that has fired. Without it, the last is the first again, as
   * no other is better.
   */
  constructor(first: readonly PassFindings[], fallback: boolean) {
    const others = [...new Set(first.map(({ name }) => name))].filter((name) => name !== DUAL_ISSUE && name !== 'isel');
    this.last = !fallback ? [] : rulesOf(DUAL_ISSUE, first).length > 0 ? others : undefined;
  }

  /** The rules and passes to do without next, given how the latest try has lost and what has fired in it. */
  next(symptom: Symptom, passes: readonly PassFindings[]): readonly string[] | undefined {
    const suspects = SUSPECTS[symptom].map((each) => rulesOf(each, passes)).filter(({ length }) => length > 0);
    while (this.round < SHARES.length) {
      const isFirst = this.round === 0;
      const blamed = (isFirst ? suspects.slice(0, 1) : suspects).flat();
      const isGuess = blamed.length === 0 || symptom === 'registers';
      const added = [...blamed, ...(isGuess ? rarest(passes, SHARES[this.round] as number) : [])];
      this.round++;
      if (added.length === 0) continue;
      this.leftOut = [...new Set([...this.leftOut, ...added])];
      return this.leftOut;
    }
    const { last, leftOut } = this;
    this.last = undefined;
    return last?.length || leftOut.length > 0 ? last : undefined;
  }
}
