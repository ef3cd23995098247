/** Makes and examines operands of any kind. */
import type { Subregister } from '../target/registers.js';
import { immediate, type PhysicalOperand } from './fixed-operands.js';
import { DEF, IMPLICIT } from './flags.js';
import { type Operand, type Value, VirtualOperand } from './graph.js';
import { EXEC } from './physical.js';

export const use = (value: Value, subregister?: Subregister): VirtualOperand =>
  new VirtualOperand(value, subregister, 0);

export const definition = (value: Value, flags = 0): VirtualOperand =>
  new VirtualOperand(value, undefined, DEF | flags);

const ONE_OPERAND: Operand[] = [immediate(0)];

/** A new, empty list. V8 would take `[]` for one of integers, and then have two kinds of list to tell apart. */
export const noOperands = (): Operand[] => ONE_OPERAND.slice(1);

/** Whether the operand names EXEC, or a half of it, as a source like any other. */
export const isExplicitExec = (operand: Operand | undefined): operand is PhysicalOperand =>
  operand?.kind === 'physical' && operand.bit === EXEC && !(operand.flags & IMPLICIT);

export const cloneOperand = (operand: Operand): Operand => (operand.kind === 'virtual' ? operand.clone() : operand);

/** The number of the block that an operand names, or -1. */
export function blockNumber(operand: Operand | undefined): number {
  return operand?.kind === 'symbol' ? operand.block : -1;
}
