/** The part of a listed function that takes the most time, with the stalls that the model of time finds there. */
import { hottestPart } from '../../core/time/estimate.js';
import type { StallCause } from '../../core/time/wave-clock.js';
import { cpuOf, targetOf } from './listed-target.js';
import { isNote, type ListedFunction, type Listing } from './listing.js';
import { pathOf } from './path.js';
import { stepsOf } from './steps.js';

export interface HotLine {
  /** In the listing, from 1. */
  readonly line: number;
  readonly text: string;
  readonly stall?: { readonly cycles: number; readonly cause: StallCause } | undefined;
}

export interface HotCode {
  /** A function without a loop is given whole. */
  readonly isLoop: boolean;
  /** Of a wave alone. For a loop they are those of one trip, without the loops inside it. */
  readonly cycles: number;
  readonly lines: HotLine[];
}

/** Undefined for a GPU that is not known. */
export function hotCodeOf(listing: Listing, listed: ListedFunction): HotCode | undefined {
  const cpu = cpuOf(listing);
  if (cpu === undefined) return undefined;
  const steps = stepsOf(listing, listed, targetOf(listing, listed, cpu));
  const { isLoop, cycles, issued } = hottestPart(steps, pathOf(listing, listed));
  const lines = issued.flatMap(({ index, stall, cause }): HotLine[] => {
    const line = listing.lines[listed.start + index];
    if (!line || isNote(line)) return [];
    return [{ line: line.number, text: line.text, ...(stall > 0 && { stall: { cycles: Math.ceil(stall), cause } }) }];
  });
  return { isLoop, cycles: Math.round(cycles), lines };
}
