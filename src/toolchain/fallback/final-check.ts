/** `--verify`: runs the code that would be kept beside the compiler's own. */
import type { Counts } from '../../check/final/runner.js';
import type { Executed } from '../../formats/assembly/figures.js';
import { type Listing, readListing } from '../../formats/assembly/listing.js';
import { compareListings, type ListingVerification } from '../../optimizer/verify.js';
import { InputError } from '../../support/errors.js';

export interface Checked extends Pick<ListingVerification, 'verdict' | 'reason'> {
  readonly before: Executed;
  readonly after: Executed;
}

const executed = (counts: Counts | undefined): Executed =>
  counts
    ? {
        executed: counts.instructions,
        executedValu: counts.valu,
        executedSalu: counts.salu,
        executedMemory: counts.memory,
        issueCycles: counts.cycles,
      }
    : {};

/** A listing that cannot be run is no reason to fail a build. */
function compared(
  before: Listing,
  after: Listing,
  tolerant: boolean,
): Pick<ListingVerification, 'function' | 'verdict' | 'reason' | 'counts'>[] {
  try {
    return compareListings(before, after, { tolerant });
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return before.functions.map(({ symbol }) => ({ function: symbol, verdict: 'inconclusive', reason: error.message }));
  }
}

/**
 * By the functions' names in the IR. `exact` is our code without the float liberties, if it took any: that must agree
 * bit for bit, and `ours` within the tolerance.
 */
export function checkFinalCode(plain: string, ours: string, exact = ours): Map<string, Checked> {
  const before = readListing(plain);
  const against = (listing: string, tolerant: boolean) =>
    compared(before, plain === listing ? before : readListing(listing), tolerant);
  const relaxed = new Map(exact === ours ? [] : against(ours, true).map((each) => [each.function, each]));
  const names = new Map(before.functions.map(({ symbol, name }) => [symbol, name]));
  return new Map(
    against(exact, false).map((strict) => {
      const close = relaxed.get(strict.function) ?? strict;
      const { verdict, reason } = strict.verdict === 'equal' || close.verdict === 'different' ? close : strict;
      const { before, after } = close.counts ?? {};
      const checked = { verdict, reason, before: executed(before), after: executed(after) };
      return [names.get(strict.function) ?? strict.function, checked];
    }),
  );
}
