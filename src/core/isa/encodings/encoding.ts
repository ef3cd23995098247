import type { Opcode } from '../../target/opcodes.js';
import type { Target } from '../../target/target.js';
import type { Modifiers } from './modifiers.js';

/** The values of an instruction's modifier operands, by role. One that the opcode lacks is 0. */
export type Fields = Readonly<Record<string, number>>;

/** A family of encodings: how it spells modifiers. `read` and `write` are inverses. */
export interface Encoding {
  readonly serves: (opcode: Opcode) => boolean;
  /** What follows the stem in its opcodes' names, in the order in which the selector prefers them. */
  readonly suffixes: readonly string[];
  readonly roles: readonly string[];
  /** Undefined for bits whose meaning is not known. */
  readonly read: (fields: Fields, opcode: Opcode) => Modifiers | undefined;
  /** Undefined for modifiers that it cannot express. */
  readonly write: (modifiers: Modifiers, opcode: Opcode) => Fields | undefined;
  /** Whether the selector may choose the opcode. */
  readonly isOn: (target: Target, opcode: Opcode) => boolean;
}

export const SOURCE_FIELDS = ['src0_modifiers', 'src1_modifiers', 'src2_modifiers'];

export const NEGATE = 1;
export const ABSOLUTE = 2;

/** By the value of `omod`. */
export const SCALES = [1, 2, 4, 0.5];
