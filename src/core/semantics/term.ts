/**
 * The small algebra in which every meaning is stated. A term is read three ways: as concrete bits
 * (evaluate.ts), as known bits and ranges (analysis/known-bits.ts), and as an SMT formula (tools/prove).
 */
import { type Bits, bitsOf } from './bits.js';

export type Primitive =
  | 'constant'
  | 'input'
  | 'add'
  | 'sub'
  | 'mul'
  | 'and'
  | 'or'
  | 'xor'
  | 'umin'
  | 'umax'
  /** Shifts by the width or more give 0, or all sign bits. */
  | 'shl'
  | 'lshr'
  | 'ashr'
  | 'eq'
  | 'ult'
  | 'ite'
  | 'truncate'
  | 'zeroExtend'
  | 'signExtend'
  | 'popcount'
  | 'leadingZeros'
  | 'reverse'
  | 'fadd'
  | 'fmul'
  | 'fma'
  /** Both are false when either side is NaN. */
  | 'fless'
  | 'fequal'
  /** A function given as code. Proofs know only that equal inputs give equal results. */
  | 'computed';

export interface Computation {
  readonly name: string;
  readonly compute: (a: Bits, b: Bits, c: Bits, d: Bits) => Bits;
}

export interface Term {
  readonly primitive: Primitive;
  readonly bits: number;
  readonly args: readonly Term[];
  /** A constant's bits, or an input's position. */
  readonly value: Bits;
  readonly computation?: Computation;
}

/** A number stands for a constant of the other operand's width. */
type Operand = Term | number | bigint;

const term = (primitive: Primitive, bits: number, ...args: Term[]): Term => ({ primitive, bits, args, value: 0 });

export const constant = (value: number | bigint, bits: number): Term => ({
  primitive: 'constant',
  bits,
  args: [],
  value: bitsOf(value, bits),
});

export const input = (position: number, bits: number): Term => ({
  primitive: 'input',
  bits,
  args: [],
  value: position,
});

function sized(operand: Operand, bits: number): Term {
  if (typeof operand !== 'object') return constant(operand, bits);
  if (operand.bits !== bits) throw new Error(`a ${operand.bits}-bit term where ${bits} bits are needed`);
  return operand;
}

const binary =
  (primitive: Primitive, resultBits?: number) =>
  (a: Term, b: Operand): Term =>
    term(primitive, resultBits ?? a.bits, a, sized(b, a.bits));

export const add = binary('add');
export const sub = binary('sub');
export const mul = binary('mul');
export const and = binary('and');
export const or = binary('or');
export const xor = binary('xor');
export const umin = binary('umin');
export const umax = binary('umax');
export const shl = binary('shl');
export const lshr = binary('lshr');
export const ashr = binary('ashr');
export const eq = binary('eq', 1);
export const ult = binary('ult', 1);
export const fadd = binary('fadd');
export const fmul = binary('fmul');
export const fless = binary('fless', 1);
export const fequal = binary('fequal', 1);
export const fma = (a: Term, b: Term, c: Term): Term => term('fma', a.bits, a, b, c);
export const popcount = (a: Term): Term => term('popcount', a.bits, a);
export const leadingZeros = (a: Term): Term => term('leadingZeros', a.bits, a);
export const reverse = (a: Term): Term => term('reverse', a.bits, a);

export function ite(condition: Term, whenTrue: Term, whenFalse: Operand): Term {
  return term('ite', whenTrue.bits, sized(condition, 1), whenTrue, sized(whenFalse, whenTrue.bits));
}

/** Truncates or zero-extends. */
export const resize = (a: Term, bits: number): Term =>
  bits === a.bits ? a : term(bits < a.bits ? 'truncate' : 'zeroExtend', bits, a);

export const signExtend = (a: Term, bits: number): Term => (bits === a.bits ? a : term('signExtend', bits, a));

export function computed(name: string, bits: number, args: Term[], compute: Computation['compute']): Term {
  return { primitive: 'computed', bits, args, value: 0, computation: { name, compute } };
}

export const signBit = (bits: number): bigint => 1n << BigInt(bits - 1);

export const not = (a: Term): Term => xor(a, -1);
export const ne = (a: Term, b: Operand): Term => not(eq(a, b));
export const ule = (a: Term, b: Operand): Term => not(ult(sized(b, a.bits), a));
export const slt = (a: Term, b: Operand): Term => ult(xor(a, signBit(a.bits)), xor(sized(b, a.bits), signBit(a.bits)));
export const sle = (a: Term, b: Operand): Term => not(slt(sized(b, a.bits), a));
export const smin = (a: Term, b: Term): Term => ite(slt(a, b), a, b);
export const smax = (a: Term, b: Term): Term => ite(slt(a, b), b, a);
export const trailingZeros = (a: Term): Term => leadingZeros(reverse(a));
export const field = (a: Term, offset: number, bits: number): Term => resize(offset ? lshr(a, offset) : a, bits);
export const concat = (high: Term, low: Term): Term =>
  or(shl(resize(high, high.bits + low.bits), low.bits), resize(low, high.bits + low.bits));

export const all = (...conditions: Term[]): Term => conditions.reduce((a, b) => and(a, b), constant(1, 1));
export const any = (...conditions: Term[]): Term => conditions.reduce((a, b) => or(a, b), constant(0, 1));
export const implies = (premise: Term, conclusion: Term): Term => or(not(premise), conclusion);

/** Every term under the roots once, each after its arguments. Terms are as deep as a rule, never as an input. */
export function inOrder(roots: readonly Term[]): Term[] {
  const seen = new Set<Term>();
  const visit = (each: Term): void => {
    if (seen.has(each)) return;
    each.args.forEach(visit);
    seen.add(each);
  };
  roots.forEach(visit);
  return [...seen];
}
