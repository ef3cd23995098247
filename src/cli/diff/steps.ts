/** A function's trace as pairs of listings, with the rule behind each changed line. */
import type { FunctionTrace } from '../../optimizer/contract.js';
import { linesOf, matchLines } from './lines.js';

export interface Listing {
  readonly lines: readonly string[];
  /** By line, from 0. A line that only reads a renamed register has no rule of its own. */
  readonly rules: ReadonlyMap<number, string>;
}

export interface Comparison {
  readonly before: Listing;
  readonly after: Listing;
}

export interface Step extends Comparison {
  readonly pass: string;
}

const listing = (code: string, changed: readonly { line: number; rule: string }[]): Listing => ({
  lines: linesOf(code),
  rules: new Map(changed.flatMap(({ line, rule }) => (rule ? [[line - 1, rule]] : []))),
});

export const stepsOf = ({ before, steps }: FunctionTrace): Step[] =>
  steps.map(({ pass, code, added, removed }, index) => ({
    pass,
    before: listing(steps[index - 1]?.code ?? before, removed),
    after: listing(code, added),
  }));

/** Follows each line through the listings, and notes the first rule that one of them gives for it. */
function follow(listings: readonly Listing[]): Listing {
  const [first] = listings;
  const rules = new Map<number, string>();
  let origins = new Map(first?.lines.map((_, line) => [line, line]));
  for (const [index, { lines, rules: own }] of listings.entries()) {
    const matches = matchLines(lines, listings[index + 1]?.lines ?? []);
    const next = new Map<number, number>();
    for (const [line, origin] of origins) {
      const [rule, match] = [own.get(line), matches.get(line)];
      if (rule) rules.set(origin, rule);
      else if (match !== undefined) next.set(match, origin);
    }
    origins = next;
  }
  return { lines: first?.lines ?? [], rules };
}

/** All the steps as one: a removed line has the rule that erased it, and an added line the one that wrote it. */
export function wholeOf(trace: FunctionTrace): Comparison {
  const steps = stepsOf(trace);
  if (steps.length === 0) return { before: listing(trace.before, []), after: listing(trace.before, []) };
  return {
    before: follow(steps.map(({ before }) => before)),
    after: follow(steps.map(({ after }) => after).reverse()),
  };
}
