/**
 * Near an occupancy step, any rewrite can tip llc's register allocation, and no estimate tells which. So a function that
 * has lost by it is tried again without its rarest rules, which buy the least.
 */

/** For each further try, the share of the first try's rewrites that may be given up. */
const SHARES = [1 / 8, 1 / 2];

/** The rules to leave out on each further try, given how often each fired on the first. */
export function retriesFor(fired: Readonly<Record<string, number>>): string[][] {
  const rarestFirst = Object.entries(fired).sort(([, a], [, b]) => a - b);
  const total = rarestFirst.reduce((sum, [, count]) => sum + count, 0);
  const tries = SHARES.map((share) => {
    let left = share * total;
    return rarestFirst.flatMap(([rule, count]) => {
      left -= count;
      return left >= 0 ? rule : [];
    });
  });
  return tries.filter((rules, index) => rules.length > (tries[index - 1]?.length ?? 0));
}
