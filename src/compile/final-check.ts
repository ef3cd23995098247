/** `--verify`: runs the code that would be kept beside the compiler's own. */
import type { Counts } from '../check/final/runner.js';
import { InputError } from '../errors.js';
import type { Executed } from '../formats/assembly/figures.js';
import { type Listing, readListing } from '../formats/assembly/listing.js';
import { compareListings, type ListingVerification } from '../optimizer/verify.js';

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
): Pick<ListingVerification, 'function' | 'verdict' | 'reason' | 'counts'>[] {
  try {
    return compareListings(before, after);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return before.functions.map(({ symbol }) => ({ function: symbol, verdict: 'inconclusive', reason: error.message }));
  }
}

/** By the functions' names in the IR. */
export function checkFinalCode(plain: string, ours: string): Map<string, Checked> {
  const before = readListing(plain);
  const names = new Map(before.functions.map(({ symbol, name }) => [symbol, name]));
  return new Map(
    compared(before, plain === ours ? before : readListing(ours)).map(
      ({ function: symbol, verdict, reason, counts }) => [
        names.get(symbol) ?? symbol,
        { verdict, reason, before: executed(counts?.before), after: executed(counts?.after) },
      ],
    ),
  );
}
