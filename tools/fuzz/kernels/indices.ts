/** Index arithmetic as tensor compilers, sorts and hashes write it, in the notation of idioms.ts. */
import type { Idiom } from './idioms.js';

const wide = (name: string): string => `({zext,sext}.i64 ${name})`;
const bit = (place: string): string => `(and (lshr a ${place}) 1)`;
const agrees = (place: string): string => `(xor (add ${bit(place)} -1) (select (icmp.ne ${bit(place)} 0) b c))`;

export const INDEX_IDIOMS: Idiom[] = [
  `(add (trunc.i32 (lshr (mul ${wide('a')} ${wide('b')}) 32)) (mul a b))`,
  `(and (and (and (and (and c ${agrees('0')}) ${agrees('1')}) ${agrees('2')}) ${agrees('S')}) ${agrees('(and b 31)')})`,
  '(xor c (select (icmp.eq (and a (shl 1 (and b 31))) 0) -1 0))',
  '(xor (shl a {2,3,4,5}) (add (shl (xor a -1) {2,3,4,5}) b))',
  '(sub b (mul a {768,-256,0x7fff00,0x800100,0x1000100}))',
  '(srem a {768,12,6144,7})',
].map((text) => ({ types: ['i32'], text, cpus: /./ }));

const DIVISORS = [2, 4, 6, 8, 12, 24, 28, 32, 48];

/**
 * The indices of four neighbours, from 0 to 255, whose flat number starts at a multiple of `a`. Where that is negative,
 * the first may lie in another row than the rest.
 */
export function neighbourIndices(pick: <Item>(items: readonly Item[]) => Item): string[] {
  const [shift, row, rows, step] = [pick([1, 2, 2, 3]), pick(DIVISORS), pick(DIVISORS), pick([1, 1, 2, -1])];
  const form = pick([
    (flat: string) => `(srem ${flat} ${row})`,
    (flat: string) => `(add (srem ${flat} ${row}) (srem (sdiv ${flat} ${row}) ${rows}))`,
    (flat: string) => `(add (urem ${flat} ${row}) (and (udiv ${flat} ${rows}) 31))`,
    (flat: string) => `(sub (and ${flat} 63) (ashr ${flat} 26))`,
  ]);
  return [0, 1, 2, 3].map((place) => `(add (sext.i64 ${form(`(add (shl a ${shift}) ${place * step})`)}) 128)`);
}

/** An index from 0 to 255, as a uniform tile `b` and a place in it. The tile may be negative, and the place may overrun it. */
export const tiledIndex = (pick: <Item>(items: readonly Item[]) => Item): string =>
  `(add (sext.i64 (add (add (shl (ashr b 30) 5) (and a ${pick([15, 15, 31, 63])})) ${pick([0, 0, 1, 16])})) 64)`;

/** A loop's counter `a`: its start, its next value and the test for another round. `b` is from 0 to 3. */
export const COUNTERS = [
  ['0', '(add.nuw.nsw a 1)', '(icmp.ult a b)'],
  ['0', '(add.nuw.nsw a 1)', '(icmp.ult a b)'],
  ['0', '(add a 128)', '(icmp.ult a 130)'],
  ['8', '(add a 16)', '(icmp.ne (add a 16) 56)'],
  ['0', '(add a 0x800000)', '(icmp.slt (add a 0x800000) 0x1000001)'],
  ['0', '(add a 0x8000)', '(icmp.ule a (shl b 14))'],
  ['-8', '(add a 4)', '(icmp.slt a 4)'],
  ['8', '(add a -4)', '(icmp.sge a 0)'],
] as const;
