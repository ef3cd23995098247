/** `--verify`: runs the code that would be kept beside the compiler's own. */
import type { Counts } from '../check/final/runner.js';
import type { Executed } from '../formats/assembly/figures.js';
import { readListing } from '../formats/assembly/listing.js';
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

/** By the functions' names in the IR. */
export function checkFinalCode(plain: string, ours: string): Map<string, Checked> {
  const before = readListing(plain);
  const names = new Map(before.functions.map(({ symbol, name }) => [symbol, name]));
  return new Map(
    compareListings(before, plain === ours ? before : readListing(ours)).map(
      ({ function: symbol, verdict, reason, counts }) => [
        names.get(symbol) ?? symbol,
        { verdict, reason, before: executed(counts?.before), after: executed(counts?.after) },
      ],
    ),
  );
}
