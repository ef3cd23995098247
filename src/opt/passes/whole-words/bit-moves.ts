/** Guesses for a word whose bits are those of one word, moved, beside those of another in their own places. */
import type { Word } from '../../../core/analysis/cone.js';
import { type Decision, FALSE, TRUE } from '../../../core/semantics/decisions.js';
import * as i from '../../../core/semantics/integer.js';
import type { Expression } from '../../../core/semantics/operation.js';
import { maskBytes, TWELVES } from './lane-operations.js';

export const PLACES = Array.from({ length: 32 }, (_, place) => place);
const FACTOR_BITS = 24;

/** For each place of the result, the place in the word that its bit comes from. */
type Moves = ReadonlyMap<number, number>;

const maskOf = (places: Iterable<number>): number => [...places].reduce((mask, place) => mask | (1 << place), 0) >>> 0;
const distancesOf = (moves: Moves): number[] => [...new Set([...moves].map(([to, from]) => to - from))];

const shifted = (word: Expression, count: number): Expression =>
  count > 0 ? i.shl(word, count) : count < 0 ? i.lshr(word, -count) : word;

function movesFrom({ bits }: Word, wanted: readonly Decision[]): Moves {
  const places = new Map(PLACES.map((place) => [bits.bit(place), place]));
  const moves = new Map<number, number>();
  for (const [to, bit] of wanted.entries()) {
    const from = bit > TRUE ? places.get(bit) : undefined;
    if (from !== undefined) moves.set(to, from);
  }
  return moves;
}

/** A product adds a shifted copy of a field for each bit of the factor. It is right if no two copies overlap. */
function spread(word: Expression, moves: Moves): Expression | undefined {
  const [first, last] = [Math.min(...moves.values()), Math.max(...moves.values())];
  const counts = distancesOf(moves).map((distance) => distance + first);
  const [width, later] = [last - first + 1, Math.max(0, Math.max(...counts) - (FACTOR_BITS - 1))];
  if (width > FACTOR_BITS || Math.min(...counts) < later) return undefined;
  const field = first ? i.ubfe(word, first, width) : i.and(word, 2 ** width - 1);
  const copies = i.umul24(field, maskOf(counts.map((count) => count - later)));
  return shifted(i.and(copies, maskOf(moves.keys()) >>> later), later);
}

/** The moved bits, with zeros in all other places. */
function moved({ held, bits }: Word, moves: Moves): Expression | undefined {
  const [distance = 0, ...others] = distancesOf(moves);
  if (others.length > 0) return spread(held, moves);
  const isClear = (place: number): boolean => place < 0 || place > 31 || bits.bit(place) === FALSE;
  const needsMask = PLACES.some((to) => !moves.has(to) && !isClear(to - distance));
  return needsMask ? i.and(shifted(held, distance), maskOf(moves.keys())) : shifted(held, distance);
}

/** The bits that no move gives, from a word that has them in their places. One without other bits needs no mask. */
function restOf(wanted: readonly Decision[], moves: Moves, words: readonly Word[]): Expression | undefined {
  const places = PLACES.filter((place) => (wanted[place] as Decision) > TRUE && !moves.has(place));
  const holders = words.filter(({ bits }) => places.every((place) => bits.bit(place) === wanted[place]));
  const kept = holders.flatMap((word) => moved(word, new Map(places.map((place) => [place, place]))) ?? []);
  return kept.findLast(({ kind }) => kind === 'slice') ?? kept[0];
}

/** Those that move more bits come first, and then the words furthest back, which let the most code go. */
export function* assembled(wanted: readonly Decision[], words: readonly Word[]): Generator<Expression> {
  const count = wanted.filter((bit) => bit > TRUE).length;
  const ones = maskOf(PLACES.filter((place) => wanted[place] === TRUE));
  const rankOf = (moves: Moves): number => (moves.size === count ? 0 : distancesOf(moves).length > 2 ? 1 : 2);
  const sources = words
    .map((word) => ({ word, moves: movesFrom(word, wanted) }))
    .filter(({ moves }) => moves.size > 2 && (moves.size === count || distancesOf(moves).some(Boolean)))
    .sort(
      (a, b) =>
        rankOf(a.moves) - rankOf(b.moves) ||
        b.moves.size - a.moves.size ||
        Number(a.word.isOpened) - Number(b.word.isOpened),
    );
  for (const { word, moves } of sources.slice(0, 4)) {
    const own = moved(word, moves);
    const rest = own && moves.size < count ? restOf(wanted, moves, words) : undefined;
    const all = own && rest ? i.or(own, rest) : moves.size === count ? own : undefined;
    if (all) yield ones ? i.or(all, ones) : all;
  }
}

export function* bitMoves({ held, bits }: Word, all: readonly Word[]): Generator<Expression> {
  const words = all.filter((word) => word.held.value !== held.value).reverse();
  const wanted = PLACES.map((place) => bits.bit(place));
  if (wanted.some((bit, place) => bit !== wanted[place & ~7])) return yield* assembled(wanted, words);
  // Each byte repeats one bit, so that bit need only come to the byte's lowest place.
  const lowest = wanted.map((bit, place) => (place & 7 ? FALSE : bit));
  for (const word of assembled(lowest, words)) yield maskBytes(i.or(word, TWELVES));
}
