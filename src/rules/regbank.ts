/** Medians, clamps, and the leftovers of legalization. */

import {
  anyOf,
  canonical,
  dx10Clamp,
  flagged,
  ieeeOff,
  oneUse,
  onGeneric,
  provably,
  type Rule,
  variables,
  vectorResult,
} from '../match/rule.js';
import * as f from '../semantics/float.js';
import * as i from '../semantics/integer.js';
import { constant, type Family } from '../semantics/operation.js';

const pass = 'regbank-combine';

function medians(type: string, bits: number, min: Family, max: Family, med3: Family, isAtMost: Family): Rule[] {
  const [x, LOW, HIGH] = variables(bits, 'x', 'LOW', 'HIGH');
  const [raised, lowered] = [max(x, LOW), min(x, HIGH)];
  const shared = {
    pass,
    why: 'A value held between two ordered bounds is the median of the three.',
    to: med3(x, LOW, HIGH),
  } as const;
  const when = [vectorResult, provably(isAtMost(LOW, HIGH))];
  return [
    { ...shared, name: `med3-${type}${bits}`, from: min(raised, HIGH), when: [...when, oneUse(raised)] },
    { ...shared, name: `med3-reversed-${type}${bits}`, from: max(lowered, LOW), when: [...when, oneUse(lowered)] },
  ];
}

function floatMedians(bits: number): Rule[] {
  const [x, LOW, HIGH] = variables(bits, 'x', 'LOW', 'HIGH');
  const [zero, one] = [constant(0, bits), f.floatConstant(1, bits)];
  const [raised, lowered] = [f.fmax(x, LOW), f.fmin(x, HIGH)];
  const [aboveZero, belowOne, median] = [f.fmax(x, zero), f.fmin(x, one), f.fmed3(x, zero, one)];
  // A signaling NaN comes out of the inner operation as NaN, which the outer one then replaces by its bound.
  const isQuiet = (inner: typeof raised) => anyOf(flagged(inner, 'nnan'), ieeeOff, canonical(x));
  const clamps = { pass, why: 'The clamp modifier holds a result between 0 and 1 for free.', to: f.clamp(x) } as const;
  const medianOf = {
    pass,
    why: 'A value held between two ordered bounds is the median of the three.',
    to: f.fmed3(x, LOW, HIGH),
  } as const;
  const bounds = [vectorResult, provably(f.folt(LOW, HIGH))];
  return [
    {
      ...clamps,
      name: `clamp-f${bits}`,
      from: f.fmin(aboveZero, one),
      when: [vectorResult, isQuiet(aboveZero), anyOf(flagged(aboveZero, 'nnan'), dx10Clamp)],
    },
    {
      ...clamps,
      name: `clamp-reversed-f${bits}`,
      from: f.fmax(belowOne, zero),
      when: [vectorResult, flagged(belowOne, 'nnan')],
    },
    ...(bits === 32
      ? [
          {
            ...clamps,
            name: 'clamp-med3-f32',
            from: median,
            when: [onGeneric, isQuiet(median), anyOf(flagged(median, 'nnan'), dx10Clamp)],
          },
        ]
      : []),
    ...(bits === 64
      ? []
      : [
          {
            ...medianOf,
            name: `med3-f${bits}`,
            from: f.fmin(raised, HIGH),
            when: [...bounds, oneUse(raised), isQuiet(raised)],
          },
          {
            ...medianOf,
            name: `med3-reversed-f${bits}`,
            from: f.fmax(lowered, LOW),
            when: [...bounds, oneUse(lowered), flagged(lowered, 'nnan')],
          },
        ]),
  ];
}

const [word, COUNT] = variables(32, 'x', 'COUNT');
const [pointer, A, B] = variables(64, 'base', 'A', 'B');
const [shortPointer, C, D] = variables(32, 'base', 'A', 'B');
const EXTENDED = 'Cutting off bits that are known to be 0 and putting zeros back changes nothing.';
const CHAINED = 'Two constants added one after the other are added at once.';

export const REGBANK_RULES: Rule[] = [
  ...[16, 32].flatMap((bits) => [
    ...medians('u', bits, i.umin, i.umax, i.umed3, i.ule),
    ...medians('i', bits, i.smin, i.smax, i.smed3, i.sle),
  ]),
  ...[16, 32, 64].flatMap(floatMedians),
  ...[16, 32, 64].map((bits): Rule => {
    const [x, mask] = variables(bits, 'x', 'MASK');
    const why = 'A mask that clears only bits known to be 0 changes nothing.';
    return {
      name: `redundant-and-${bits}`,
      pass,
      why,
      from: i.and(x, mask),
      to: x,
      when: [provably(i.eq(i.and(x, i.not(mask)), 0))],
    };
  }),
  {
    name: 'zext-of-trunc-16',
    pass,
    why: EXTENDED,
    from: i.zext16(i.low16(word)),
    to: word,
    when: [provably(i.ule(word, 0xffff))],
  },
  {
    name: 'zext-of-trunc-1',
    pass,
    why: EXTENDED,
    from: i.select(i.lowBit(word), constant(1, 32), 0),
    to: word,
    when: [provably(i.ule(word, 1))],
  },
  {
    name: 'add-chain-64',
    pass,
    why: CHAINED,
    from: i.add(i.add(pointer, A), B),
    to: i.add(pointer, i.add(A, B)),
    when: [onGeneric],
  },
  {
    name: 'add-chain-32',
    pass,
    why: CHAINED,
    from: i.add(i.add(shortPointer, C), D),
    to: i.add(shortPointer, i.add(C, D)),
  },
  {
    name: 'narrow-shift',
    pass,
    why: 'An index that stays within 32 bits is shifted there, and can then be a vector offset.',
    from: i.shl(i.zext(word), COUNT),
    to: i.zext(i.shl(word, COUNT)),
    when: [onGeneric, provably(i.ult(COUNT, 32)), provably(i.ule(word, i.lshr(constant(-1, 32), COUNT)))],
  },
];
