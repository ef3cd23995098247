/** What an encoding may do to an operation's sources and result, whichever bits it spells that with. */
import { clamp, fabs, floatConstant, fneg, outputScale } from '../../semantics/float.js';
import { toF32 } from '../../semantics/float-functions.js';
import * as i from '../../semantics/integer.js';
import { constant, type Expression, type Operation } from '../../semantics/operation.js';

/** A byte or a word of a 32-bit register. */
export interface Part {
  readonly offset: number;
  readonly bits: number;
  readonly isSigned: boolean;
}

export interface SourceModifiers {
  readonly part: Part | undefined;
  /** The part is an f16, which the operation receives as an f32. */
  readonly isWidened: boolean;
  /** The source has two lanes. */
  readonly isPair: boolean;
  /** Where a packed source's low and high lanes come from, unless each comes from its own half; 16 is the high half. */
  readonly halves: readonly [low: number, high: number] | undefined;
  readonly absolute: boolean;
  /** For a packed source, the low lane alone. */
  readonly negate: boolean;
  readonly negateHigh: boolean;
}

/** Which lane's first source each lane reads. */
export interface LaneControl {
  /** The hardware's number for the permutation; see encodings/dpp.ts. */
  readonly pattern: number;
  /** A bit for each row of 16 lanes, and for each bank of 4 in a row. The other lanes keep their old result. */
  readonly rows: number;
  readonly banks: number;
  /** A lane whose source is missing or inactive reads 0; otherwise it keeps its old result. */
  readonly readsZero: boolean;
}

export interface Modifiers {
  /** For src0, src1 and src2. */
  readonly sources: readonly SourceModifiers[];
  readonly lanes: LaneControl | undefined;
  readonly scale: number;
  readonly clamp: boolean;
  /** Where the result goes. Unless the rest is kept, the bits below become 0, and those above 0 or its sign. */
  readonly destination: (Part & { readonly keepsRest?: boolean }) | undefined;
}

export const PLAIN_SOURCE: SourceModifiers = {
  part: undefined,
  isWidened: false,
  isPair: false,
  halves: undefined,
  absolute: false,
  negate: false,
  negateHigh: false,
};

export const PLAIN: Modifiers = { sources: [], lanes: undefined, scale: 1, clamp: false, destination: undefined };

export const isPlainSource = ({ part, halves, absolute, negate, negateHigh }: SourceModifiers): boolean =>
  !(part || halves || absolute || negate || negateHigh);

/** Makes a node, or whatever it folds to. */
export type Build = (operation: Operation, args: readonly Expression[]) => Expression;

const word = (value: number): Expression => constant(value, 32);

const extract = (whole: Expression, { offset, bits, isSigned }: Part, build: Build): Expression =>
  build((isSigned ? i.sbfe : i.ubfe).at(0), [whole, word(offset), word(bits)]);

/** What an operation of this width receives. `held` has 32 bits where the modifiers choose among them. */
export function modifiedSource(held: Expression, modifiers: SourceModifiers, bits: number, build: Build): Expression {
  const { part, isWidened, isPair, absolute, negate, negateHigh } = modifiers;
  if (isPair && negate && negateHigh) return build(i.packed(fneg, bits === 64 ? 32 : 16).at(0), [held]);
  if (isPair && (negate || negateHigh))
    return build(i.xor.at(bits), [held, constant(1n << BigInt((negate ? bits / 2 : bits) - 1), bits)]);
  const field = part && !(isWidened && part.offset === 0) ? extract(held, part, build) : held;
  const chosen = isWidened ? build(toF32.at(16), [build(i.low16.at(0), [field])]) : field;
  const sized = chosen.bits > bits ? build(i.low16.at(0), [chosen]) : chosen;
  const magnitude = absolute ? build(fabs.at(bits), [sized]) : sized;
  return negate ? build(fneg.at(bits), [magnitude]) : magnitude;
}

/** The operation's result as the register receives it. The clamp of what is not one float is `Form.saturated`. */
export function modifiedResult(plain: Expression, modifiers: Modifiers, isFloat: boolean): Expression {
  const { scale, destination } = modifiers;
  const scaled = scale === 1 ? plain : outputScale(plain, floatConstant(scale, plain.bits));
  const result = modifiers.clamp && isFloat ? clamp(scaled) : scaled;
  if (!destination) return result;
  const low = (destination.isSigned ? i.sbfe : i.ubfe)(
    result.bits === 16 ? i.zext16(result) : result,
    0,
    destination.bits,
  );
  return destination.offset ? i.shl(low, destination.offset) : low;
}
