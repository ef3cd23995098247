/** Floating-point operations whose meaning the proofs can see into. */
import type { FloatMode } from '../ir/function.js';
import { formatOf, fromNumber, quietNaN } from './ieee.js';
import { type Constant, constant, type Family, family, W } from './operation.js';
import * as t from './term.js';

type Term = t.Term;

export const floatConstant = (value: number, bits: number): Constant => constant(fromNumber(value, bits), bits);

const magnitude = (a: Term): Term => t.and(a, t.signBit(a.bits) - 1n);
const smallestNormal = (bits: number): bigint => 1n << BigInt(formatOf(bits).fractionBits);
const infinity = (bits: number): bigint => t.signBit(bits) - smallestNormal(bits);
const hasSign = (a: Term): Term => t.field(a, a.bits - 1, 1);
const nanOf = (a: Term): Term => t.constant(quietNaN(a.bits), a.bits);

export const isNaNTerm = (a: Term): Term => t.not(t.ule(magnitude(a), infinity(a.bits)));
export const isInfiniteTerm = (a: Term): Term => t.eq(magnitude(a), infinity(a.bits));
export const isSignalingTerm = (a: Term): Term => t.and(isNaNTerm(a), t.ult(magnitude(a), quietNaN(a.bits)));

const flushed = (a: Term): Term => t.ite(t.ult(magnitude(a), smallestNormal(a.bits)), t.and(a, t.signBit(a.bits)), a);
const denormalsOf = (mode: FloatMode, a: Term) => (a.bits === 32 ? mode.f32Denormals : mode.otherDenormals);
export const asInput = (mode: FloatMode, a: Term): Term => (denormalsOf(mode, a).input ? a : flushed(a));
export const asOutput = (mode: FloatMode, a: Term): Term => (denormalsOf(mode, a).output ? a : flushed(a));
const quieted = (a: Term): Term => t.ite(isNaNTerm(a), nanOf(a), a);

/** An operation whose sources and result are floats of one width, flushed as the mode says. */
function arithmetic(
  name: string,
  count: number,
  meaning: (mode: FloatMode, a: Term, b: Term, c: Term) => Term,
  commutes = false,
): Family {
  return family(
    name,
    [Array.from({ length: count }, () => W), W],
    ({ mode }, ...sources) =>
      asOutput(mode, meaning(mode, ...(sources.map((each) => asInput(mode, each)) as [Term, Term, Term]))),
    { usesMode: true, commutes },
  );
}

// Sign operations only move bits: they neither flush nor quiet.
export const fneg = family('fneg', [[W], W], (_, a) => t.xor(a, t.signBit(a.bits)));
export const fabs = family('fabs', [[W], W], (_, a) => magnitude(a));

export const fadd = arithmetic('fadd', 2, (_, a, b) => t.fadd(a, b), true);
export const fsub = arithmetic('fsub', 2, (_, a, b) => t.fadd(a, t.xor(b, t.signBit(b.bits))));
export const fmul = arithmetic('fmul', 2, (_, a, b) => t.fmul(a, b), true);
export const fma = arithmetic('fma', 3, (_, a, b, c) => t.fma(a, b, c), true);
/** Rounds twice, and flushes denormals whatever the mode. */
export const fmad = arithmetic(
  'fmad',
  3,
  (_, a, b, c) => flushed(t.fadd(flushed(t.fmul(flushed(a), flushed(b))), flushed(c))),
  true,
);
export const canonicalize = arithmetic('canonicalize', 1, (_, a) => quieted(a));

/** Two f16 values in one word. Unlike a plain move, it flushes as the mode says. */
export const packHalves = family(
  'packHalves',
  [[16, 16], 32],
  ({ mode }, low, high) => t.concat(asOutput(mode, asInput(mode, high)), asOutput(mode, asInput(mode, low))),
  { usesMode: true },
);

/** Orders all values that are not NaN, with -0 below +0. */
function isBelow(a: Term, b: Term): Term {
  const key = (each: Term): Term => t.ite(hasSign(each), t.not(each), t.xor(each, t.signBit(each.bits)));
  return t.ult(key(a), key(b));
}
const lesser = (a: Term, b: Term): Term => t.ite(isBelow(a, b), a, b);
const greater = (a: Term, b: Term): Term => t.ite(isBelow(a, b), b, a);

type Choice = (mode: FloatMode, a: Term, b: Term) => Term;

/** A NaN loses to a number, except that in IEEE mode a signaling one gives NaN. */
const ignoringNaN =
  (choose: (a: Term, b: Term) => Term): Choice =>
  (mode, a, b) => {
    const chosen = t.ite(isNaNTerm(a), quieted(b), t.ite(isNaNTerm(b), a, choose(a, b)));
    return mode.ieee ? t.ite(t.or(isSignalingTerm(a), isSignalingTerm(b)), nanOf(a), chosen) : chosen;
  };
const spreadingNaN =
  (choose: (a: Term, b: Term) => Term): Choice =>
  (_, a, b) =>
    t.ite(t.or(isNaNTerm(a), isNaNTerm(b)), nanOf(a), choose(a, b));

const [min, max] = [ignoringNaN(lesser), ignoringNaN(greater)];
const [minimum, maximum] = [spreadingNaN(lesser), spreadingNaN(greater)];
/** The hardware takes the first two sources first, which matters for signaling NaNs. */
const ofThree = (name: string, choose: Choice): Family =>
  arithmetic(name, 3, (mode, a, b, c) => choose(mode, asOutput(mode, choose(mode, a, b)), c), true);

export const fmin = arithmetic('fmin', 2, min, true);
export const fmax = arithmetic('fmax', 2, max, true);
export const fminimum = arithmetic('fminimum', 2, minimum, true);
export const fmaximum = arithmetic('fmaximum', 2, maximum, true);
export const fmin3 = ofThree('fmin3', min);
export const fmax3 = ofThree('fmax3', max);
export const fminimum3 = ofThree('fminimum3', minimum);
export const fmaximum3 = ofThree('fmaximum3', maximum);

/** With a NaN among its sources, med3 is min3. */
export const fmed3 = arithmetic(
  'fmed3',
  3,
  (mode, a, b, c) =>
    t.ite(
      t.any(...[a, b, c].map(isNaNTerm)),
      min(mode, min(mode, a, b), c),
      greater(lesser(a, b), lesser(greater(a, b), c)),
    ),
  true,
);

/** The clamp output modifier. */
export const clamp = arithmetic('clamp', 1, (mode, a) => {
  const [zero, one] = [t.constant(0, a.bits), t.constant(fromNumber(1, a.bits), a.bits)];
  return t.ite(isNaNTerm(a), mode.dx10Clamp ? zero : nanOf(a), lesser(greater(a, zero), one));
});

export const withoutNegativeZero = (a: Term): Term => t.ite(t.eq(a, t.signBit(a.bits)), t.constant(0, a.bits), a);

/** The output modifier that multiplies by 2, 4 or 0.5, in a mode that has it. It turns -0 into +0. */
export const outputScale = family(
  'outputScale',
  [[W, W], W],
  (context, a, factor) => withoutNegativeZero(fmul.at(a.bits).meaning(context, a, factor)),
  { usesMode: true },
);

function comparison(name: string, meaning: (a: Term, b: Term) => Term, commutes = false): Family {
  return family(name, [[W, W], 1], ({ mode }, a, b) => meaning(asInput(mode, a), asInput(mode, b)), {
    usesMode: true,
    commutes,
  });
}
const lessOrEqual = (a: Term, b: Term): Term => t.or(t.fless(a, b), t.fequal(a, b));
const lessOrGreater = (a: Term, b: Term): Term => t.or(t.fless(a, b), t.fless(b, a));
const unordered = (a: Term, b: Term): Term => t.or(isNaNTerm(a), isNaNTerm(b));

// With LLVM's names: `o` is false for NaN and `u` is true. Greater-than swaps the sources.
export const folt = comparison('folt', t.fless);
export const fole = comparison('fole', lessOrEqual);
export const foeq = comparison('foeq', t.fequal, true);
export const fone = comparison('fone', lessOrGreater, true);
export const ford = comparison('ford', (a, b) => t.not(unordered(a, b)), true);
export const funo = comparison('funo', unordered, true);
export const fult = comparison('fult', (a, b) => t.not(lessOrEqual(b, a)));
export const fule = comparison('fule', (a, b) => t.not(t.fless(b, a)));
export const fueq = comparison('fueq', (a, b) => t.not(lessOrGreater(a, b)), true);
export const fune = comparison('fune', (a, b) => t.not(t.fequal(a, b)), true);

export const ALL_CLASSES = 0x3ff;

/**
 * Whether the mask has the bit of the value's class: signaling NaN, quiet NaN, then from negative to positive
 * infinity, normal, denormal, zero, zero, denormal, normal, infinity. The denormal mode plays no part.
 */
export const fpClass = family('class', [[W, 16], 1], (_, a, mask) => {
  const bit = (position: number): Term => t.field(mask, position, 1);
  const bySign = (fromZero: number): Term => t.ite(hasSign(a), bit(5 - fromZero), bit(6 + fromZero));
  const finite = t.ite(
    t.eq(magnitude(a), 0),
    bySign(0),
    t.ite(t.ult(magnitude(a), smallestNormal(a.bits)), bySign(1), bySign(2)),
  );
  return t.ite(isNaNTerm(a), t.ite(isSignalingTerm(a), bit(0), bit(1)), t.ite(isInfiniteTerm(a), bySign(3), finite));
});
