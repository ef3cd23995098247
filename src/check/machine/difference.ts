/** Finds where the results of two runs differ. */

import { type Address, describeAddress, hex } from './memory.js';
import { areClose } from './tolerance.js';
import type { Run } from './wave.js';

/** What undefined bits hold in the further runs of the first version: all ones, a pattern, and a small float. */
export const GARBAGE = [0xffffffff, 0x5a5a5a5a, 0x3e99999a];

/** Where undefined bits are only passed on, just those bits are free. Where they were computed with, all are. */
export function freeBits(word: number, variants: readonly number[]): number {
  const [passedOn = 0, ...others] = variants.map((variant) => variant ^ word);
  return others.some((changed) => changed & ~passedOn) ? -1 : passedOn;
}

/** The bits of a word that may differ, given what it is in the runs with other garbage. */
export type Leeway = (word: number, variants: readonly number[], address?: Address) => number;

/** `others` are the first version's runs with other garbage; where they vary, anything goes. */
export function difference(
  expected: Run,
  actual: Run,
  others: readonly Run[],
  { tolerant, leeway = freeBits }: { tolerant: boolean; leeway?: Leeway },
): string | undefined {
  const differs = (word: (run: Run) => number, address?: Address): boolean =>
    word(expected) !== word(actual) &&
    !(tolerant && areClose(word(expected), word(actual))) &&
    ((word(expected) ^ word(actual)) & ~leeway(word(expected), others.map(word), address)) !== 0;
  for (let index = 0; index < Math.max(expected.effects.length, actual.effects.length); index++) {
    const [before, after] = [expected.effects[index], actual.effects[index]];
    if (!before || before.what !== after?.what || before.words.length !== after.words.length)
      return `effect ${index + 1} is ${before?.what ?? 'missing'} before and ${after?.what ?? 'missing'} after, or has other lanes`;
    const position = before.words.findIndex((_, word) => differs((run) => run.effects[index]?.words[word] ?? 0));
    if (position < 0) continue;
    const lane = before.words[position - (position % before.wordsPerLane)];
    return `${before.what} is ${hex(before.words[position] as number)} before and ${hex(after.words[position] as number)} after, in lane ${lane}`;
  }
  for (const { address } of [...expected.memory.written.values(), ...actual.memory.written.values()]) {
    const word = ({ memory }: Run): number => memory.read(address, 4, 'integer');
    if (differs(word, address))
      return `${describeAddress(address)} holds ${hex(word(expected))} before and ${hex(word(actual))} after`;
  }
  return undefined;
}

export const shapeOf = ({ effects, memory }: Run): string =>
  `${effects.map(({ what, words }) => what + words.length)} ${[...memory.written.keys()]}`;
