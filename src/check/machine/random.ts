/** Seeded values for the interpreter. Everything is a pure function of a seed, so a trial can be replayed. */
import { fromNumber } from '../../core/semantics/ieee.js';

export function mix(seed: number, word: number): number {
  let state = Math.imul(seed ^ word, 0x9e3779b1) + 0x7f4a7c15;
  state = Math.imul(state ^ (state >>> 15), 0x85ebca6b);
  state = Math.imul(state ^ (state >>> 13), 0xc2b2ae35);
  return (state ^ (state >>> 16)) >>> 0;
}

export function mixText(seed: number, text: string): number {
  let state = seed;
  for (let index = 0; index < text.length; index++) state = mix(state, text.charCodeAt(index));
  return state;
}

export const pick = <Item>(items: readonly Item[], random: number): Item => items[random % items.length] as Item;

/** What the code does with a word, which decides what values are worth giving it. */
export type Hint = 'integer' | 'bound' | 'sizes' | 'bits' | 'float' | 'half' | 'double' | WideHint | Cases;

/** The words of 64-bit values: a pointer's low and high word, and the high word of an integer or of a bound. */
type WideHint = 'aligned' | 'pointer' | 'upper' | 'upperBound';

/** The constants that a word is tested against, as in a switch. */
export type Cases = readonly number[];

const EDGE_INTEGERS = [
  0, 1, 2, -1, -2, -16, -64, 31, 32, 63, 64, 255, 0x7fff, 0x8000, 0xffff, 0x10000, 0x7fffff, 0xffffff, 0x7ffffff0,
  0x7fffffff, 0x80000000, 0x80000010, 0xffff0000, -4096,
];
// Zeros, denormals, the least and greatest normals, infinities, and quiet and signaling NaNs.
const EDGE_FLOATS = [
  0, 1, 0x7fffff, 0x800000, 0x3f000000, 0x3f800000, 0x40000000, 0x4f000000, 0x7f7fffff, 0x7f800000, 0x7fc00000,
  0x7f800001, 0x7fa00000,
];
const EDGE_HALVES = [0, 1, 0x3ff, 0x400, 0x3c00, 0x4000, 0x7bff, 0x7c00, 0x7e00, 0x7c01];
const EDGE_DOUBLES = [0, 0x80000, 0x100000, 0x3ff00000, 0x43300000, 0x7fefffff, 0x7ff00000, 0x7ff80000, 0x7ff40000];

/** How one trial draws its inputs. */
export interface Style {
  /** How many values in 16 are edge values or wholly random. */
  readonly wildness: number;
  /** Loop counts and sizes are at most this, which keeps runs short and lets ids pass bounds checks. */
  readonly scale: number;
}

function tameFloat(random: number): number {
  const fraction = (random >>> 8) / 2 ** 24;
  return pick([fraction, fraction, fraction * 4 - 2, Math.round(fraction * 4), fraction * 100, fraction / 64], random);
}

export function drawWord(seed: number, hint: Hint, { wildness, scale }: Style): number {
  const [choice, random] = [mix(seed, 1), mix(seed, 2)];
  if (choice % 16 < wildness) {
    if (choice & 0x300 && hint === 'half')
      return (pick(EDGE_HALVES, random) | (pick(EDGE_HALVES, random >>> 8) << 16) | (random & 0x80008000)) >>> 0;
    const edges = hint === 'float' ? EDGE_FLOATS : hint === 'double' ? EDGE_DOUBLES : EDGE_INTEGERS;
    return choice & 0x300 ? (pick(edges, random) ^ (edges === EDGE_INTEGERS ? 0 : random & 0x80000000)) >>> 0 : random;
  }
  // Each case, and now and then its neighbours, which take the other side of an ordered test.
  if (typeof hint !== 'string' && choice & 0x70)
    return (pick(hint, random) + pick([0, 0, 0, 1, -1], choice >>> 8)) >>> 0;
  switch (hint) {
    case 'float':
      return Number(fromNumber(tameFloat(random), 32));
    case 'half':
      return Number(fromNumber(tameFloat(random), 16)) * 0x10001;
    case 'double':
      return Number(BigInt(fromNumber(tameFloat(random), 64)) >> 32n);
    // Two 16-bit numbers are mostly a workgroup's sizes, and a loop that steps by 0 would never end.
    case 'sizes':
      return 0x10001 * (1 + (random % Math.ceil(scale / 4)));
    case 'bits':
      return (random | mix(seed, 3) | mix(seed, 4)) >>> 0;
    case 'upper':
    case 'upperBound':
      return 0;
    case 'bound':
      return choice & 0x30 ? scale - (random % Math.ceil(scale / 2)) : random % 4;
    default:
      return choice & 0x30 ? (choice >>> 6) % 2 : random % scale;
  }
}
