/** Integer and boolean operations, as the hardware computes them. */
import { type Argument, type Family, family, type Node, type OperationTraits, W } from './operation.js';
import * as t from './term.js';

type Term = t.Term;

const COMMUTES = { commutes: true };

const define = (
  name: string,
  signature: [number[], number],
  meaning: (a: Term, b: Term, c: Term) => Term,
  traits?: OperationTraits,
): Family => family(name, signature, (_, a, b, c) => meaning(a, b, c), traits);

const unary = (name: string, meaning: (a: Term) => Term): Family => define(name, [[W], W], meaning);
const binary = (name: string, meaning: (a: Term, b: Term) => Term, traits?: OperationTraits): Family =>
  define(name, [[W, W], W], meaning, traits);
const comparison = (name: string, meaning: (a: Term, b: Term) => Term, traits?: OperationTraits): Family =>
  define(name, [[W, W], 1], meaning, traits);

export const add = binary('add', t.add, COMMUTES);
export const sub = binary('sub', t.sub);
export const mul = binary('mul', t.mul, COMMUTES);
export const and = binary('and', t.and, COMMUTES);
export const or = binary('or', t.or, COMMUTES);
export const xor = binary('xor', t.xor, COMMUTES);
export const not = (a: Argument): Node => xor(a, -1);
export const select = define('select', [[1, W, W], W], t.ite);
export const abs = unary('abs', (a) => t.ite(t.slt(a, 0), t.sub(t.constant(0, a.bits), a), a));

// The hardware reads only as many bits of a shift count as the width needs.
const shift = (name: string, primitive: (a: Term, count: Term) => Term): Family =>
  define(name, [[W, 32], W], (a, count) => primitive(a, t.resize(t.and(count, a.bits - 1), a.bits)));
export const shl = shift('shl', t.shl);
export const lshr = shift('lshr', t.lshr);
export const ashr = shift('ashr', t.ashr);

// Greater-than is less-than with the sources swapped.
export const eq = comparison('eq', t.eq, COMMUTES);
export const ne = comparison('ne', t.ne, COMMUTES);
export const ult = comparison('ult', t.ult);
export const ule = comparison('ule', t.ule);
export const slt = comparison('slt', t.slt);
export const sle = comparison('sle', t.sle);

export const umin = binary('umin', t.umin, COMMUTES);
export const umax = binary('umax', t.umax, COMMUTES);
export const smin = binary('smin', t.smin, COMMUTES);
export const smax = binary('smax', t.smax, COMMUTES);

type Choice = (a: Term, b: Term) => Term;
const ofThree = (name: string, choose: Choice): Family =>
  define(name, [[W, W, W], W], (a, b, c) => choose(choose(a, b), c), COMMUTES);
const median = (name: string, min: Choice, max: Choice): Family =>
  define(name, [[W, W, W], W], (a, b, c) => max(min(a, b), min(max(a, b), c)), COMMUTES);
export const umin3 = ofThree('umin3', t.umin);
export const umax3 = ofThree('umax3', t.umax);
export const smin3 = ofThree('smin3', t.smin);
export const smax3 = ofThree('smax3', t.smax);
export const umed3 = median('umed3', t.umin, t.umax);
export const smed3 = median('smed3', t.smin, t.smax);

// Parts of registers. These cost no instruction.
const part = (name: string, wholeBits: number, partOffset: number, bits: number): Family =>
  define(name, [[wholeBits], bits], (a) => t.field(a, partOffset, bits), { partOffset });
export const low = part('low', 64, 0, 32);
export const high = part('high', 64, 32, 32);
export const pair = define('pair', [[32, 32], 64], (lowHalf, highHalf) => t.concat(highHalf, lowHalf));
export const low16 = part('low16', 32, 0, 16);
export const lowBit = part('lowBit', 32, 0, 1);
export const zext16 = define('zext16', [[16], 32], (a) => t.resize(a, 32));
export const sext16 = define('sext16', [[16], 32], (a) => t.signExtend(a, 32));
/** The upper half is whatever the register held; proofs must hold for every choice. */
export const anyext16 = define('anyext16', [[16], 32], (a) =>
  t.concat(
    t.computed('upperHalf', 16, [a], () => 0),
    a,
  ),
);
export const zext = (a: Argument): Node => pair(a, 0);
export const sext = (a: Argument): Node => pair(a, ashr(a, 31));

// The halves of a 64-bit addition or subtraction.
const withCarry = (
  name: string,
  bits: number,
  meaning: (a: Term, b: Term, carry: Term) => Term,
  traits?: OperationTraits,
): Family => define(name, [[32, 32, 1], bits], meaning, traits);
const carryOut = (a: Term, b: Term): Term => t.ult(t.not(b), a);
export const carry = define('carry', [[32, 32], 1], carryOut, COMMUTES);
export const addCarry = withCarry('addCarry', 32, (a, b, c) => t.add(t.add(a, b), t.resize(c, 32)), COMMUTES);
export const addCarryOut = withCarry(
  'addCarryOut',
  1,
  (a, b, c) => t.ite(c, t.ule(t.not(b), a), carryOut(a, b)),
  COMMUTES,
);
export const subBorrow = withCarry('subBorrow', 32, (a, b, c) => t.sub(t.sub(a, b), t.resize(c, 32)));
export const subBorrowOut = withCarry('subBorrowOut', 1, (a, b, c) => t.ite(c, t.ule(a, b), t.ult(a, b)));
export const signedOverflow = define(
  'signedOverflow',
  [[32, 32], 1],
  (a, b) => t.slt(t.and(t.xor(t.add(a, b), a), t.xor(t.add(a, b), b)), 0),
  COMMUTES,
);
export const uaddSaturating = binary('uaddSaturating', (a, b) => t.add(a, t.umin(b, t.not(a))), COMMUTES);
export const usubSaturating = binary('usubSaturating', (a, b) => t.sub(a, t.umin(a, b)));

/** The wrapped result, unless the top bit of `overflows` is set. Then it is the bound on the side of `a`. */
const bounded = (a: Term, wrapped: Term, overflows: Term): Term =>
  t.ite(t.slt(overflows, 0), t.xor(t.ashr(a, a.bits - 1), t.signBit(a.bits) - 1n), wrapped);
export const saddSaturating = binary(
  'saddSaturating',
  (a, b) => bounded(a, t.add(a, b), t.and(t.not(t.xor(a, b)), t.xor(a, t.add(a, b)))),
  COMMUTES,
);
export const ssubSaturating = binary('ssubSaturating', (a, b) =>
  bounded(a, t.sub(a, b), t.and(t.xor(a, b), t.xor(a, t.sub(a, b)))),
);

const product = (name: string, bits: number, meaning: (a: Term, b: Term) => Term): Family =>
  define(name, [[32, 32], bits], meaning, COMMUTES);
const unsignedProduct = (a: Term, b: Term): Term => t.mul(t.resize(a, 64), t.resize(b, 64));
const signedProduct = (a: Term, b: Term): Term => t.mul(t.signExtend(a, 64), t.signExtend(b, 64));
const unsigned24 = (a: Term): Term => t.and(a, 0xffffff);
const signed24 = (a: Term): Term => t.signExtend(t.resize(a, 24), 32);
export const umulWide = product('umulWide', 64, unsignedProduct);
/** The carry out of a 64-bit multiply-add. */
export const umadCarry = define(
  'umadCarry',
  [[32, 32, 64], 1],
  (a, b, c) => carryOut(unsignedProduct(a, b), c),
  COMMUTES,
);
export const smulWide = product('smulWide', 64, signedProduct);
export const umulHigh = product('umulHigh', 32, (a, b) => t.field(unsignedProduct(a, b), 32, 32));
export const smulHigh = product('smulHigh', 32, (a, b) => t.field(signedProduct(a, b), 32, 32));
export const umul24 = product('umul24', 32, (a, b) => t.mul(unsigned24(a), unsigned24(b)));
export const smul24 = product('smul24', 32, (a, b) => t.mul(signed24(a), signed24(b)));
export const umulHigh24 = product('umulHigh24', 32, (a, b) =>
  t.field(unsignedProduct(unsigned24(a), unsigned24(b)), 32, 32),
);
export const smulHigh24 = product('smulHigh24', 32, (a, b) => t.field(signedProduct(signed24(a), signed24(b)), 32, 32));

const ones = (count: Term): Term => t.sub(t.shl(t.constant(1, count.bits), count), 1);
const unsignedField = (a: Term, offset: Term, width: Term): Term => t.and(t.lshr(a, offset), ones(width));
function signedField(a: Term, offset: Term, width: Term): Term {
  const spare = t.sub(t.constant(32, 32), t.umin(width, t.constant(32, 32)));
  return t.ite(t.ne(width, 0), t.ashr(t.shl(t.ashr(a, offset), spare), spare), 0);
}
type Extraction = (a: Term, offset: Term, width: Term) => Term;
const vectorField = (name: string, extract: Extraction): Family =>
  define(name, [[32, 32, 32], 32], (a, offset, width) => extract(a, t.and(offset, 31), t.and(width, 31)));
/** The scalar unit takes the offset and the width packed in one operand. */
const scalarField = (name: string, extract: Extraction): Family =>
  define(name, [[32, 32], 32], (a, packed) => extract(a, t.and(packed, 31), t.and(t.lshr(packed, 16), 127)));
export const ubfe = vectorField('ubfe', unsignedField);
export const sbfe = vectorField('sbfe', signedField);
export const ubfePacked = scalarField('ubfePacked', unsignedField);
export const sbfePacked = scalarField('sbfePacked', signedField);
export const bfi = define('bfi', [[32, 32, 32], 32], (mask, a, b) => t.or(t.and(mask, a), t.and(t.not(mask), b)));
export const bfm = define('bfm', [[32, 32], 32], (width, offset) => t.shl(ones(t.and(width, 31)), t.and(offset, 31)));
export const alignbit = define('alignbit', [[32, 32, 16], 32], (highHalf, lowHalf, count) =>
  t.resize(t.lshr(t.concat(highHalf, lowHalf), t.resize(t.and(count, 31), 64)), 32),
);

export const alignbyte = define('alignbyte', [[32, 32, 16], 32], (highHalf, lowHalf, count) =>
  t.resize(t.lshr(t.concat(highHalf, lowHalf), t.resize(t.shl(t.and(count, 3), 3), 64)), 32),
);

/**
 * Each byte of the selector picks a byte of the result: 0 to 3 from `b`, 4 to 7 from `a`, 8 to 11 the sign of
 * byte 1, 3, 5 or 7, 12 zeros, and anything above ones.
 */
export const perm = define('perm', [[32, 32, 32], 32], (a, b, selector) => {
  const byteAt = (index: Term): Term =>
    t.resize(t.lshr(t.ite(t.field(index, 2, 1), a, b), t.resize(t.shl(t.and(index, 3), 3), 32)), 8);
  const picked = (choice: Term): Term =>
    t.ite(
      t.ult(choice, 12),
      t.ite(t.ult(choice, 8), byteAt(choice), t.ashr(byteAt(t.or(t.shl(choice, 1), 1)), 7)),
      t.ite(t.eq(choice, 12), t.constant(0, 8), -1),
    );
  return [0, 8, 16, 24]
    .map((offset) => t.shl(t.resize(picked(t.field(selector, offset, 8)), 32), offset))
    .reduce((x, y) => t.or(x, y));
});

/** A multiply-add as one operation, so that it can be packed. */
export const mad = define('mad', [[W, W, W], W], (a, b, c) => t.add(t.mul(a, b), c), COMMUTES);

export const reverse = unary('reverse', t.reverse);
const count = (name: string, meaning: (a: Term) => Term): Family => define(name, [[W], 32], meaning);
const position = (counter: (a: Term) => Term) => (a: Term) => t.ite(t.ne(a, 0), t.resize(counter(a), 32), -1);
export const popcount = count('popcount', (a) => t.resize(t.popcount(a), 32));
/** Both give -1 for zero. */
export const firstHighBit = count('firstHighBit', position(t.leadingZeros));
export const firstLowBit = count('firstLowBit', position(t.trailingZeros));

/** How many of the mask's bits belong to lanes below this one, for lanes 0 to 31 or 32 to 63. */
const lanesBelow = (name: string, firstLane: number): Family =>
  family(
    name,
    [[32], 32],
    ({ lane }, mask) => t.popcount(t.and(mask, ones(t.sub(t.umax(lane, t.constant(firstLane, 32)), firstLane)))),
    { usesLane: true },
  );
export const lowLanesBelow = lanesBelow('lowLanesBelow', 0);
export const highLanesBelow = lanesBelow('highLanesBelow', 32);

const packedFamilies = new Map<string, Family>();

/** An operation applied to both halves of its sources. */
export function packed(scalar: Family, halfBits: 16 | 32 = 16): Family {
  const name = `${scalar.label}x2${halfBits === 16 ? '' : 'Wide'}`;
  let found = packedFamilies.get(name);
  if (!found) {
    const half = scalar.at(halfBits);
    found = family(
      name,
      [half.sources.map(() => 2 * halfBits), 2 * halfBits],
      (context, ...sources) => {
        const at = (offset: number): Term =>
          half.meaning(
            context,
            ...half.sources.map((bits, index) => t.resize(t.field(sources[index] as Term, offset, halfBits), bits)),
          );
        return t.concat(at(halfBits), at(0));
      },
      half,
    );
    packedFamilies.set(name, found);
  }
  return found;
}

/** What a global access computes from a scalar base, a vector offset and its immediate offset. */
export const globalAddress = define('globalAddress', [[64, 32, 64], 64], (base, index, offset) =>
  t.add(t.add(base, t.resize(index, 64)), offset),
);

/** The same on gfx1250: the vector offset is signed, and shifted left by the last source. */
export const signedGlobalAddress = family(
  'signedGlobalAddress',
  [[64, 32, 64, 32], 64],
  (_, base, index, offset, scale) =>
    t.add(t.add(base, t.shl(t.signExtend(index, 64), t.resize(t.and(scale, 63), 64))), offset),
);
