/** Emits packed sums and differences that saturate, which are the plain opcodes with their clamp bit. */
import type { Leaf } from '../../core/analysis/resolve.js';
import { Value } from '../../core/ir/graph.js';
import { definition } from '../../core/ir/operand.js';
import { operandsFor } from '../../core/isa/encode.js';
import { PLAIN } from '../../core/isa/encodings/modifiers.js';
import type { Opcode } from '../../core/target/opcodes.js';
import type { Plan } from './plan.js';
import { whole } from './registers.js';
import { emitPlaced } from './sources.js';

export function emitSaturating(opcode: Opcode, sources: readonly (Leaf | undefined)[], plan: Plan): Leaf | undefined {
  const result = Value.fresh('vgpr_32');
  const operands = operandsFor(opcode, { ...PLAIN, clamp: true })?.with(0, definition(result));
  const positions = sources.map((_, index) => opcode.indexOf(`src${index}`));
  const isEncoded = plan.target.encodes(opcode) && plan.analysis.fn.mayWrite(opcode);
  return operands && isEncoded && emitPlaced(opcode, operands, positions, sources, plan) ? whole(result) : undefined;
}
