/** What has to be true, as terms: of each rule, of each transfer function, and of each commutative operation. */

import { type FactsOf, symbolicFacts, TRANSFERS } from '../../dist/core/analysis/facts.js';
import { DEFAULT_MODE, type FloatMode } from '../../dist/core/ir/function.js';
import { canonicalize } from '../../dist/core/semantics/float.js';
import {
  type Context,
  type Expression,
  nodesOf,
  type Operation,
  termOf,
  type Variable,
} from '../../dist/core/semantics/operation.js';
import { isLiberty, promiseOf } from '../../dist/core/semantics/promises.js';
import * as t from '../../dist/core/semantics/term.js';
import { type Guard, MODE_SETTINGS, type Rule } from '../../dist/opt/match/rule.js';
import { LAWS } from './laws.js';
import { asCompared, restated } from './liberties.js';

/** Wherever the premise holds, so must the conclusion. */
export interface Case {
  readonly premise: t.Term;
  readonly conclusion: t.Term;
  readonly setting: string;
}

export interface Claim {
  readonly name: string;
  readonly cases: readonly Case[];
  /** The name and width of each input, by position. */
  readonly inputs: readonly { name: string; bits: number }[];
  /** Other proofs rest on it, so its own may not rest on the laws. */
  readonly isLaw?: boolean;
}

const BOTH = [true, false];

/** No rule mixes float widths, so one denormal setting for all widths covers every combination. */
const ALL_MODES: FloatMode[] = BOTH.flatMap((ieee) =>
  BOTH.flatMap((dx10Clamp) =>
    BOTH.flatMap((input) =>
      BOTH.map((output) => ({ ieee, dx10Clamp, f32Denormals: { input, output }, otherDenormals: { input, output } })),
    ),
  ),
);

const describeMode = ({ ieee, dx10Clamp, f32Denormals: { input, output } }: FloatMode): string =>
  `ieee=${ieee} dx10-clamp=${dx10Clamp} input-denormals=${input} output-denormals=${output}`;

const LANE = { name: 'lane', bits: 32 };

function inEachMode(usesMode: boolean, build: (context: Context) => Omit<Case, 'setting'>): Case[] {
  return (usesMode ? ALL_MODES : [DEFAULT_MODE]).map((mode) => ({
    ...build({ mode, lane: t.and(t.input(0, LANE.bits), 63) }),
    setting: usesMode ? describeMode(mode) : '',
  }));
}

type Leaves = (leaf: Expression) => t.Term;

function assumptionOf(guard: Guard, context: Context, leaf: Leaves): t.Term {
  switch (guard.kind) {
    case 'provably':
      return termOf(guard.condition, context, leaf);
    case 'flag':
      return isLiberty(guard.flag) ? t.all() : promiseOf(guard.flag, guard.node, context, leaf);
    case 'canonical':
      return t.eq(termOf(canonicalize(guard.value), context, leaf), leaf(guard.value));
    case 'atLeast':
      return t.not(t.fless(leaf(guard.value), leaf(guard.bound)));
    case 'fitsSigned':
      return t.ult(t.add(termOf(guard.value, context, leaf), 2 ** (guard.bits - 1)), 2 ** guard.bits);
    case 'mode':
      return t.constant(Number(MODE_SETTINGS[guard.setting](context.mode)), 1);
    case 'anyOf':
      return t.any(...guard.guards.map((each) => assumptionOf(each, context, leaf)));
    default:
      // The other guards only choose where to apply the rule; the proof takes no help from them.
      return t.all();
  }
}

export function ruleClaim({ name, from, to, when = [], liberty }: Rule): Claim {
  const variables = [...new Set(nodesOf(from).flatMap(({ args }) => args.filter((arg) => arg.kind === 'variable')))];
  const leaf: Leaves = (variable) => {
    const position = variables.indexOf(variable as Variable);
    if (position < 0) throw new Error(`${name} uses a variable that its pattern does not bind`);
    return t.input(position + 1, variable.bits);
  };
  const usesMode = [from, to].flatMap((each) => nodesOf(each)).some(({ operation }) => operation.usesMode);
  const cases = inEachMode(usesMode, (context) => ({
    premise: t.all(...when.map((guard) => assumptionOf(guard, context, leaf))),
    conclusion: t.eq(
      ...([from, to].map((side) => asCompared(termOf(restated(side, liberty), context, leaf), liberty)) as [
        t.Term,
        t.Term,
      ]),
    ),
  }));
  return { name, cases, inputs: [LANE, ...variables] };
}

export function commutativityClaim({ name, sources, meaning, usesMode }: Operation): Claim {
  const [a, b, ...rest] = sources.map((bits, position) => t.input(position + 1, bits)) as [t.Term, t.Term];
  const cases = inEachMode(usesMode, (context) => ({
    premise: t.all(),
    conclusion: t.eq(meaning(context, a, b, ...rest), meaning(context, b, a, ...rest)),
  }));
  return {
    name: `${name} commutes`,
    cases,
    inputs: [LANE, ...sources.map((bits, position) => ({ name: `source ${position}`, bits }))],
  };
}

export function lawClaims(primitive: t.Primitive, bits: number): Claim[] {
  const sources = (primitive === 'fma' ? [0, 1, 2] : [0, 1]).map((position) => t.input(position, bits));
  const apply = (...args: t.Term[]): t.Term => ({ primitive, bits, args, value: 0 });
  return Object.entries(LAWS[primitive] ?? {}).map(([name, law]) => ({
    name: `law: ${primitive}.${bits} ${name}`,
    cases: [{ premise: t.all(), conclusion: law(apply, ...(sources as [t.Term, t.Term])), setting: '' }],
    inputs: sources.map((_, position) => ({ name: `source ${position}`, bits })),
    isLaw: true,
  }));
}

export const describes = ({ zeros, ones, min, max }: FactsOf<t.Term>, value: t.Term): t.Term =>
  t.all(t.eq(t.and(value, zeros), 0), t.eq(t.and(value, ones), ones), t.ule(min, value), t.ule(value, max));

function sourceWidths(primitive: t.Primitive, bits: number): { sources: number[]; result: number } {
  if (primitive === 'ite') return { sources: [1, bits, bits], result: bits };
  if (primitive === 'truncate') return { sources: [2 * bits], result: bits };
  if (primitive.endsWith('Extend')) return { sources: [bits], result: 2 * bits };
  const isUnary = ['popcount', 'leadingZeros', 'reverse'].includes(primitive);
  return { sources: isUnary ? [bits] : [bits, bits], result: primitive === 'eq' || primitive === 'ult' ? 1 : bits };
}

/** Facts that describe the sources must give facts that describe the result. */
export function transferClaim(primitive: t.Primitive, bits: number, transfer = TRANSFERS[primitive]): Claim {
  const { sources, result } = sourceWidths(primitive, bits);
  const facts = sources.map((width, position) => symbolicFacts(position, width));
  const values = sources.map((width, position) => t.input(4 * sources.length + position, width));
  const [a, b = a, c = a] = facts as [FactsOf<t.Term>];
  if (!transfer) throw new Error(`${primitive} has no transfer function`);
  const premise = t.all(...facts.map((each, position) => describes(each, values[position] as t.Term)));
  const conclusion = describes(transfer(result, a, b, c), { primitive, bits: result, args: values, value: 0 });
  const inputs = [
    ...sources.flatMap((width, position) =>
      ['zeros', 'ones', 'min', 'max'].map((fact) => ({ name: `${fact} ${position}`, bits: width })),
    ),
    ...sources.map((width, position) => ({ name: `source ${position}`, bits: width })),
  ];
  return { name: `known bits of ${primitive}.${bits}`, cases: [{ premise, conclusion, setting: '' }], inputs };
}
