/** A form says what an opcode computes, as expressions over its operands. */
import type { Opcode } from '../../target/opcodes.js';
import type { Argument, Expression, Variable } from '../operation.js';

export interface Slot {
  readonly variable: Variable;
  /** The operand's position, or the condition register that the opcode reads implicitly. */
  readonly source: number | 'scc' | 'vcc';
  /** The position of its source modifiers, or -1. */
  readonly modifiers: number;
  /** The modifiers negate it or take its absolute value. */
  readonly isFloat: boolean;
}

export interface Form {
  readonly opcode: Opcode;
  readonly unit: 'scalar' | 'vector' | 'generic';
  readonly slots: readonly Slot[];
  /** What each explicit definition receives. */
  readonly results: readonly (Expression | undefined)[];
  /** What the implicit SCC or VCC definition receives. */
  readonly condition: Expression | undefined;
  /** The first result is a float, so the clamp modifier limits it to [0, 1]. */
  readonly hasFloatResult: boolean;
}

/** The value of an opcode; or its value, if it has one, and the boolean that it gives besides. */
export type Outputs = Expression | readonly [value: Expression | undefined, flag: Expression];

export type Meaning = (a: Expression, b: Expression, c: Expression, d: Expression) => Outputs;

/** Source types, then the result's: `f32 i32 -> f32`. */
export type Signature = string;

export function readSignature(signature: Signature): {
  sources: { bits: number; isFloat: boolean }[];
  isFloat: boolean;
} {
  const [sources = '', result = ''] = signature.split(' -> ');
  return {
    sources: sources.split(' ').map((type) => ({ bits: Number(type.slice(1)), isFloat: type.startsWith('f') })),
    isFloat: result.startsWith('f'),
  };
}

/** Splits a meaning's outputs over the slots' variables into the value and the flag. */
export function outputsOf(
  meaning: Meaning,
  slots: readonly Slot[],
): readonly [Expression | undefined, Expression | undefined] {
  const outputs = meaning(...(slots.map((slot): Expression => slot.variable) as Parameters<Meaning>));
  return 'kind' in outputs ? [outputs, undefined] : outputs;
}

export const swapped =
  (meaning: (a: Argument, b: Argument, ...rest: Argument[]) => Outputs): Meaning =>
  (a, b, c) =>
    meaning(b, a, c);

/** Source modifier bits. */
export const NEGATE = 1;
export const ABSOLUTE = 2;
export const LOW_LANE_FROM_HIGH = 4;
/** What a packed source has when each half goes to its own lane. */
export const HIGH_LANE_FROM_HIGH = 8;
