/** What an encoding may do to an operation's sources and result, whichever bits it spells that with. */
import { clamp, fabs, floatConstant, fmul, fneg } from '../semantics/float.js';
import * as i from '../semantics/integer.js';
import { constant, type Expression, isA, type Operation } from '../semantics/operation.js';

/** A byte or a word of a 32-bit register. */
export interface Part {
  readonly offset: number;
  readonly bits: number;
  readonly isSigned: boolean;
}

export interface SourceModifiers {
  readonly part: Part | undefined;
  /** Where a packed source's low and high lanes come from, unless each comes from its own half. */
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
  /** Where the result goes. The bits below become 0, and those above 0 or its sign. */
  readonly destination: Part | undefined;
}

export const PLAIN_SOURCE: SourceModifiers = {
  part: undefined,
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
  const { part, absolute, negate } = modifiers;
  const chosen = part ? extract(held, part, build) : held;
  const sized = chosen.bits > bits ? build(i.low16.at(0), [chosen]) : chosen;
  const magnitude = absolute ? build(fabs.at(bits), [sized]) : sized;
  return negate ? build(fneg.at(bits), [magnitude]) : magnitude;
}

/** The operation's result as the register receives it, if that is known. */
export function modifiedResult(plain: Expression, modifiers: Modifiers, isFloat: boolean): Expression | undefined {
  const { scale, destination } = modifiers;
  let result: Expression | undefined = scale === 1 ? plain : fmul(plain, floatConstant(scale, plain.bits));
  if (modifiers.clamp && isFloat) result = clamp(result);
  else if (modifiers.clamp && plain.bits > 1) {
    const saturating = isA(plain, i.add) ? i.uaddSaturating : isA(plain, i.sub) ? i.usubSaturating : undefined;
    result =
      plain.kind === 'node' && plain.args.every(({ kind }) => kind !== 'node')
        ? saturating?.(...plain.args)
        : undefined;
  }
  if (!result || !destination) return result;
  const low = (destination.isSigned ? i.sbfe : i.ubfe)(
    result.bits === 16 ? i.zext16(result) : result,
    0,
    destination.bits,
  );
  return destination.offset ? i.shl(low, destination.offset) : low;
}
