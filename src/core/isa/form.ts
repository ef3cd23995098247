/** A form says what an opcode computes, as expressions over its operands. */

import { sub } from '../semantics/integer.js';
import { type Argument, Bindings, type Expression, isA, nodesOf, type Variable } from '../semantics/operation.js';
import type { Opcode } from '../target/opcodes.js';

export interface Slot {
  readonly variable: Variable;
  /** The operand's position, or the condition register that the opcode reads implicitly. */
  readonly source: number | 'scc' | 'vcc';
  /** Its place among the sources that can have modifiers, or -1. */
  readonly index: number;
  /** Modifiers may negate it or take its absolute value. */
  readonly isFloat: boolean;
}

export type Logic = 'AND' | 'OR' | 'XOR' | 'ANDN2' | 'ORN2' | 'NAND' | 'NOR' | 'XNOR' | 'NOT' | 'CSELECT';

export interface FormShape {
  readonly opcode: Opcode;
  readonly unit: 'scalar' | 'vector' | 'generic';
  readonly slots: readonly Slot[];
  /** What each explicit definition receives. */
  readonly results: readonly (Expression | undefined)[];
  /** What the implicit SCC or VCC definition receives. */
  readonly condition: Expression | undefined;
  /** The first result is a float, so the clamp modifier limits it to [0, 1]. */
  readonly hasFloatResult: boolean;
  /** The first result under the clamp modifier, where it is not one float. */
  readonly saturated?: Expression | undefined;
  /** It is good for running the instruction, and no more: see model-table.ts. */
  readonly isModel?: boolean;
  /** Which logic it does, if its operands are lane masks. */
  readonly logic?: Logic | undefined;
  /** In IEEE mode it ignores a signaling NaN that the hardware honours, until the legalizer has quieted its sources. */
  readonly ignoresSignalingNaN?: boolean;
}

/** One result of a form, with what a view has to know about it. */
export interface Output {
  readonly expression: Expression;
  readonly usesMode: boolean;
  /** The instruction's nuw, nsw and disjoint flags speak of its outermost operation. */
  readonly keepsWrapFlags: boolean;
  /** It is one operation on the slots, in their order. */
  readonly isPlain: boolean;
}

export interface Form extends FormShape {
  /** For the first result, the second, and the condition. */
  readonly outputs: readonly (Output | undefined)[];
}

function outputOf(expression: Expression, { unit, slots }: FormShape): Output {
  const [top, ...inner] = nodesOf(expression);
  return {
    expression,
    usesMode: nodesOf(expression).some(({ operation }) => operation.usesMode),
    // llc selects `add nuw x, -C` as a subtraction with the same flags, and reorders the sources of add3.
    keepsWrapFlags:
      (unit === 'generic' || !isA(top, sub)) && inner.every(({ operation }) => operation !== top?.operation),
    isPlain: top?.args.length === slots.length && slots.every(({ variable }, index) => top.args[index] === variable),
  };
}

export function makeForm(shape: FormShape): Form {
  const { opcode, unit, slots, results, condition, hasFloatResult, logic } = shape;
  const { saturated, isModel = false, ignoresSignalingNaN = false } = shape;
  const outputs = [results[0], results[1], condition].map((each) => each && outputOf(each, shape));
  return {
    opcode,
    unit,
    slots,
    results,
    condition,
    hasFloatResult,
    saturated,
    isModel,
    logic,
    ignoresSignalingNaN,
    outputs,
  };
}

export function bindSlots(slots: readonly Slot[], sources: readonly Expression[]): Bindings {
  const pairs: Expression[] = new Array(2 * slots.length);
  for (let index = 0; index < slots.length; index++) {
    pairs[2 * index] = (slots[index] as Slot).variable;
    pairs[2 * index + 1] = sources[index] as Expression;
  }
  return new Bindings(pairs);
}

/** The value of an opcode; or its value, if it has one, and the boolean that it gives besides. */
export type Outputs = Expression | readonly [value: Expression | undefined, flag: Expression];

export type Meaning = (a: Expression, b: Expression, c: Expression, d: Expression, ...more: Expression[]) => Outputs;

/** Source types, then the result's: `f32 i32 -> f32`. `p` is a pair of floats; `i8@role` names an extra operand. */
export type Signature = string;

export function readSignature(signature: Signature): {
  sources: { bits: number; isFloat: boolean; role: string | undefined }[];
  isFloat: boolean;
} {
  const [sources = '', result = ''] = signature.split(' -> ');
  return {
    sources: sources.split(' ').map((type) => ({
      bits: Number.parseInt(type.slice(1), 10),
      isFloat: type.startsWith('f'),
      role: type.split('@')[1],
    })),
    isFloat: result.startsWith('f'),
  };
}

/** Splits a meaning's outputs over the slots' variables into the value and the flag. */
export function outputsOf(
  meaning: Meaning,
  slots: readonly Pick<Slot, 'variable'>[],
): readonly [Expression | undefined, Expression | undefined] {
  const outputs = meaning(...(slots.map((slot): Expression => slot.variable) as Parameters<Meaning>));
  return 'kind' in outputs ? [outputs, undefined] : outputs;
}

export const swapped =
  (meaning: (a: Argument, b: Argument, ...rest: Argument[]) => Outputs): Meaning =>
  (a, b, c) =>
    meaning(b, a, c);
