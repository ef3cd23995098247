/** From modifiers to the operands that spell them. */

import { immediate } from '../ir/fixed-operands.js';
import type { Instruction, Operand } from '../ir/graph.js';
import { type Opcode, perOpcode } from '../target/opcodes.js';
import type { Target } from '../target/target.js';
import { dpp } from './encodings/dpp.js';
import type { Encoding } from './encodings/encoding.js';
import { mix } from './encodings/mix.js';
import { type Modifiers, PLAIN } from './encodings/modifiers.js';
import { packed } from './encodings/packed.js';
import { plain } from './encodings/plain.js';
import { sdwa } from './encodings/sdwa.js';
import { withinSourceLimits } from './legality.js';

/** The first that serves an opcode is its encoding. */
export const ENCODINGS: readonly Encoding[] = [sdwa, dpp, mix, packed, plain];

export const encodingOf = perOpcode((opcode) => ENCODINGS.find(({ serves }) => serves(opcode)) as Encoding);

/** New operands by position. */
export type Changes = readonly { readonly position: number; readonly operand: Operand }[];

/** Undefined if the opcode cannot have the modifiers. */
export function encode(opcode: Opcode, modifiers: Modifiers): Changes | undefined {
  const fields = encodingOf(opcode).write(modifiers, opcode);
  const changes = Object.entries(fields ?? {}).map(([role, value]) => ({
    position: opcode.indexOf(role),
    operand: immediate(value),
  }));
  return fields && changes.every(({ position, operand }) => position >= 0 || operand.value === 0)
    ? changes.filter(({ position }) => position >= 0)
    : undefined;
}

const ZERO = immediate(0);

const plainOperands = perOpcode((opcode) => {
  const operands = opcode.operands.map((): Operand => ZERO);
  for (const { position, operand } of encode(opcode, PLAIN) ?? []) operands[position] = operand;
  return operands;
});

/** An operand list that holds the modifiers, with its registers still to be filled in. */
export function operandsFor(opcode: Opcode, modifiers: Modifiers): Operand[] | undefined {
  const changes = modifiers === PLAIN ? [] : encode(opcode, modifiers);
  const operands = changes && plainOperands(opcode).slice();
  for (const { position, operand } of changes ?? []) (operands as Operand[])[position] = operand;
  return operands;
}

/** The instruction with other operands, if the target can encode that. */
export function withChanges(instruction: Instruction, changes: Changes, target: Target): Instruction | undefined {
  const { opcode } = instruction;
  const operands = instruction.copyOperands();
  for (const { position, operand } of changes) operands[position] = operand;
  const isAlu = opcode.unit === 'valu' || opcode.unit === 'salu';
  return isAlu && !withinSourceLimits(opcode, operands, target) ? undefined : instruction.withOperands(operands);
}
