/**
 * Multipliers and float units are too large for the solver to reason through twice. Most claims do not need it to:
 * they hold for any function that obeys a few laws, and the laws are claims of their own.
 */
import { Program } from '../../dist/core/semantics/evaluate.js';
import { isNaNTerm } from '../../dist/core/semantics/float.js';
import { fromNumber, quietNaN } from '../../dist/core/semantics/ieee.js';
import * as t from '../../dist/core/semantics/term.js';

type Apply = (...args: t.Term[]) => t.Term;
type Law = (apply: Apply, a: t.Term, b: t.Term, ...rest: t.Term[]) => t.Term;

const float = (value: number, { bits }: t.Term): t.Term => t.constant(fromNumber(value, bits), bits);
const negated = (a: t.Term): t.Term => t.sub(t.constant(0, a.bits), a);
const quieted = (a: t.Term): t.Term => t.ite(isNaNTerm(a), t.constant(quietNaN(a.bits), a.bits), a);

const commutes: Law = (apply, a, b, ...rest) => t.eq(apply(a, b, ...rest), apply(b, a, ...rest));
const givesOneNaN: Law = (apply, ...args) => t.eq(quieted(apply(...args)), apply(...args));
const spreadsNaN: Law = (apply, a, b) => t.any(t.not(isNaNTerm(a)), isNaNTerm(apply(a, b)));
const hasIdentity =
  (identity: number): Law =>
  (apply, a) =>
    t.eq(apply(a, float(identity, a)), quieted(a));
const addsZero: Law = (apply, a) =>
  t.eq(apply(a, t.constant(0, a.bits)), t.ite(t.ne(a, t.signBit(a.bits)), quieted(a), 0));

const flipped = (a: t.Term): t.Term => t.xor(a, t.signBit(a.bits));
const keepsSign: Law = (apply, a, b) => t.eq(apply(flipped(a), b), quieted(flipped(apply(a, b))));

const multipliesAlone: Law = (apply, a, b) => t.eq(apply(a, b, float(-0, a)), t.fmul(a, b));
const addsAlone: Law = (apply, a, _, c) => t.eq(apply(a, float(1, a), c), t.fadd(a, c));
const addsNothing: Law = (apply, a, _, c) => t.eq(apply(float(-0, a), float(0, a), c), quieted(c));

const shiftsOut: Law = (apply, a, b) =>
  t.eq(apply(a, t.and(b, -256)), apply(t.sub(a, t.and(a, (0xffn << BigInt(a.bits)) >> 8n)), t.and(b, -256)));

export const LAWS: Partial<Record<t.Primitive, Record<string, Law>>> = {
  mul: {
    commutes,
    'keeps a sign': (apply, a, b) => t.eq(apply(a, negated(b)), negated(apply(a, b))),
    'shifts the top byte out': shiftsOut,
  },
  fadd: {
    commutes,
    'gives one NaN': givesOneNaN,
    'ignores -0': hasIdentity(-0),
    'ignores 0 but for -0': addsZero,
    'spreads a NaN': spreadsNaN,
  },
  fmul: { commutes, 'gives one NaN': givesOneNaN, 'ignores 1': hasIdentity(1), 'keeps a sign': keepsSign },
  fma: {
    commutes,
    'gives one NaN': givesOneNaN,
    'is a product with -0': multipliesAlone,
    'is a sum with 1': addsAlone,
    'ignores -0 times 0': addsNothing,
  },
};

/** The computed functions that round a number to a float, which `fromNumber` does for all. */
const ROUNDING = /^(rcp|rsq|sqrt|plainExp2|log2|ldexp|ftrunc|ffloor|fceil|froundEven|toF\d+|[iu]\d+ToF\d+)$/;

/** The term with each part as `change` gives it, from the leaves up. */
export function mapTerm(root: t.Term, change: (term: t.Term) => t.Term): t.Term {
  const changed = new Map<t.Term, t.Term>();
  for (const term of t.inOrder([root]))
    changed.set(term, change({ ...term, args: term.args.map((arg) => changed.get(arg) as t.Term) }));
  return changed.get(root) as t.Term;
}

const isConstant = (term: t.Term): boolean => [...t.inOrder([term])].every(({ primitive }) => primitive !== 'input');

const hidden = (term: t.Term): t.Term =>
  LAWS[term.primitive] ? t.computed(`any_${term.primitive}`, term.bits, [...term.args], () => 0) : term;

/** A weaker condition, in which only their laws are known of those primitives: what it rules out, `root` does too. */
export function byLawsAlone(root: t.Term): t.Term | undefined {
  const known: t.Term[] = [];
  const weaker = mapTerm(root, (term) => {
    const laws = LAWS[term.primitive];
    const name = term.computation?.name ?? '';
    if (ROUNDING.test(name)) {
      if (isConstant(term)) return t.constant(new Program([term], 0).runOn([]), term.bits);
      const args = name.startsWith('toF') ? term.args.map(quieted) : [...term.args];
      const rounded = t.computed(`any_${name}`, term.bits, args, () => 0);
      known.push(t.eq(quieted(rounded), rounded));
      return rounded;
    }
    if (!laws) return term;
    const apply: Apply = (...args) => hidden({ ...term, args });
    const [a, b, ...rest] = term.args as [t.Term, t.Term];
    for (const law of Object.values(laws)) known.push(law(apply, a, b, ...rest), law(apply, b, a, ...rest));
    return apply(...term.args);
  });
  return known.length > 0 ? mapTerm(t.all(weaker, ...known), hidden) : undefined;
}
