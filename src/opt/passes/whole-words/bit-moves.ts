/** Guesses for a word whose bits are those of one word, moved, beside those of another in their own places. */
import type { Word } from '../../../core/analysis/cone.js';
import { FALSE, TRUE } from '../../../core/semantics/decisions.js';
import * as i from '../../../core/semantics/integer.js';
import { constant, type Expression } from '../../../core/semantics/operation.js';

const PLACES = Array.from({ length: 32 }, (_, place) => place);
const FACTOR_BITS = 24;

const maskOf = (places: readonly number[]): number => places.reduce((mask, place) => mask | (1 << place), 0) >>> 0;

const shifted = (word: Expression, count: number): Expression =>
  count > 0 ? i.shl(word, count) : count < 0 ? i.lshr(word, -count) : word;

/** A product adds a shifted copy of a field for each bit of the factor. It is right if no two copies overlap. */
function spread(word: Expression, moves: ReadonlyMap<number, number>): Expression | undefined {
  const [first, last] = [Math.min(...moves.values()), Math.max(...moves.values())];
  const counts = [...moves].map(([to, from]) => to - from + first);
  const later = Math.max(0, Math.max(...counts) - (FACTOR_BITS - 1));
  if (last - first >= FACTOR_BITS || Math.min(...counts) < later) return undefined;
  const width = last - first + 1;
  const field = first ? i.ubfe(word, first, width) : i.and(word, 2 ** width - 1);
  const copies = i.umul24(field, maskOf(counts.map((count) => count - later)));
  return shifted(i.and(copies, maskOf([...moves.keys()]) >>> later), later);
}

/** `moves` gives the place in the word for each place of the result. */
function moved({ held, bits }: Word, moves: ReadonlyMap<number, number>): Expression | undefined {
  const [count = 0, ...others] = new Set([...moves].map(([to, from]) => to - from));
  if (others.length > 0) return others.length > 1 ? spread(held, moves) : undefined;
  const isClear = (place: number): boolean => place < 0 || place > 31 || bits.bit(place) === FALSE;
  const needsMask = PLACES.some((to) => !moves.has(to) && !isClear(to - count));
  return needsMask ? i.and(shifted(held, count), maskOf([...moves.keys()])) : shifted(held, count);
}

/** The words furthest back come first, since they let the most code go. */
export function* bitMoves(root: Word, all: readonly Word[]): Generator<Expression> {
  const words = all.filter(({ held }) => held.value !== root.held.value).reverse();
  const open = PLACES.filter((place) => root.bits.bit(place) > TRUE);
  const ones = maskOf(PLACES.filter((place) => root.bits.bit(place) === TRUE));
  const found = words.flatMap((word) => {
    const sources = new Map(PLACES.map((place) => [word.bits.bit(place), place]));
    const moves = new Map(
      open.flatMap((to) => (sources.has(root.bits.bit(to)) ? [[to, sources.get(root.bits.bit(to)) as number]] : [])),
    );
    const rest = open.filter((place) => !moves.has(place));
    const own = moves.size > 2 && moved(word, moves);
    const keeper =
      own &&
      words.findLast(({ bits }) =>
        PLACES.every((place) => bits.bit(place) === (rest.includes(place) ? root.bits.bit(place) : FALSE)),
      );
    const holder = keeper || words.find(({ bits }) => rest.every((place) => bits.bit(place) === root.bits.bit(place)));
    if (!own || !holder) return [];
    const kept = rest.length > 0 ? moved(holder, new Map(rest.map((place) => [place, place]))) : undefined;
    const parts = [kept ?? [], ones ? constant(ones, 32) : []].flat();
    return {
      expression: parts.reduce((a, b) => i.or(a, b), own),
      isSpread: new Set([...moves].map(([to, from]) => to - from)).size > 1,
      rest: rest.length,
    };
  });
  // With a rest, a mere shift is one of the steps that the code takes already.
  for (const { expression, isSpread, rest } of found) if (isSpread || rest === 0) yield expression;
}
