/**
 * An f16 from 1024 to 2047 has a whole number in its low ten bits. So two small integers become two halves by one packed
 * subtraction, once they stand under that exponent. The difference is exact, and +0 for 0.
 */
import type { Cone } from '../../../core/analysis/cone.js';
import { resolve } from '../../../core/analysis/resolve.js';
import type { Viewer } from '../../../core/analysis/view.js';
import type { Instruction, Value } from '../../../core/ir/graph.js';
import { roleOf } from '../../../core/isa/decode.js';
import { FALSE } from '../../../core/semantics/decisions.js';
import { fadd, packHalves } from '../../../core/semantics/float.js';
import { i16ToF16, u16ToF16 } from '../../../core/semantics/float-functions.js';
import * as i from '../../../core/semantics/integer.js';
import { type Expression, isA, type Node } from '../../../core/semantics/operation.js';
import { assembled, PLACES } from './bit-moves.js';

const F16_1024 = 0x6400;
const F16_SIGN = 0x8000;
/** What makes an unsigned field, or a signed one of 2, 4 or 8 bits, not negative. */
const BIASES = [0, 2, 8, 128];

const twice = (half: number): number => half * 0x10001;

/** The two conversions from integers whose results the instruction packs. */
export function conversionsPackedBy(pack: Instruction, viewer: Viewer): Node[] | undefined {
  const isTuple = roleOf(pack) === 'tuple';
  const seen = isTuple ? undefined : viewer.view(pack, 0);
  const halves = isTuple
    ? [0, 16].map((offset) => resolve(pack.result() as Value, offset, 16, viewer))
    : isA(seen, packHalves)
      ? seen.args
      : [];
  const conversions = halves
    .map((half) => (half.kind === 'slice' ? viewer.expand(half) : undefined))
    .filter((half): half is Node => isA(half, i16ToF16) || isA(half, u16ToF16));
  return conversions.length === 2 ? conversions : undefined;
}

/** Whole bytes of one word, each under the exponent. A signed byte's bias is a flip of its top bit. */
function* asBytes(wanted: readonly number[], bias: number, cone: Cone): Generator<Expression> {
  for (const { held } of cone.words.toSorted((a, b) => Number(a.isOpened) - Number(b.isOpened))) {
    const word = bias === 128 ? i.xor(held, 0x80808080) : held;
    const bits = cone.read(word);
    const [low = -1, high = -1] = [0, 16].map((start) =>
      [0, 1, 2, 3].findIndex((byte) =>
        PLACES.slice(0, 8).every((bit) => bits.bit(8 * byte + bit) === wanted[start + bit]),
      ),
    );
    if (low >= 0 && high >= 0) yield i.perm(twice(F16_1024), word, 0x05000500 | (high << 16) | low);
  }
}

/** Each of these is proved to give the packed halves. */
export function* halvesOfIntegers(conversions: readonly Node[], cone: Cone): Generator<Expression> {
  for (const bias of BIASES) {
    // An unsigned conversion of a negative number's bits is no small number.
    if (bias > 0 && conversions.some((each) => isA(each, u16ToF16))) return;
    const [low, high] = conversions.map(({ args }) => i.zext16(i.add(args[0] as Expression, bias))) as [Node, Node];
    const fields = i.or(low, i.shl(high, 16));
    const beyond = cone.read(i.and(fields, twice(0xfc00)));
    if (PLACES.some((place) => beyond.bit(place) !== FALSE)) continue;
    const biased = cone.read(i.or(fields, twice(F16_1024)));
    const wanted = PLACES.map((place) => biased.bit(place));
    for (const guesses of [asBytes(wanted, bias, cone), assembled(wanted, cone.words)])
      for (const guess of guesses)
        if (biased.isSameAs(cone.read(guess))) yield i.packed(fadd)(guess, twice(F16_SIGN | (F16_1024 + bias)));
    return;
  }
}
