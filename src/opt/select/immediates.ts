/** Finds the immediate that can stand for a register operand. */
import type { Analysis } from '../../core/analysis/analysis.js';
import { resolveOperand } from '../../core/analysis/resolve.js';
import { immediate } from '../../core/ir/fixed-operands.js';
import { UNDEF } from '../../core/ir/flags.js';
import type { Instruction } from '../../core/ir/graph.js';
import { decode } from '../../core/isa/decode.js';
import { type Changes, encode } from '../../core/isa/encode.js';
import { fitsImmediate } from '../../core/isa/legality.js';
import type { Constant } from '../../core/semantics/operation.js';
import { acceptedImmediates, bitsOfType, isInline } from '../../core/target/immediates.js';
import type { OperandType } from '../../core/target/opcodes.js';
import type { Target } from '../../core/target/target.js';
import { immediateFor } from './sources.js';

/** A packed source with one constant in both lanes can take it from the low half of an inline constant. */
function splat(
  user: Instruction,
  position: number,
  { value }: Constant,
  type: OperandType,
  target: Target,
): Changes | undefined {
  const decoded = decode(user);
  const source = decoded.sourceAt(position);
  const [low = 0, high] = (source.halves ?? [0, 16]).map((offset) => (Number(value) >>> offset) & 0xffff);
  const written = low >= 0xfff0 ? low - 0x10000 : low;
  const { modifiers, traits } = decoded;
  if (!modifiers || !traits.isPairwise || low !== high || !isInline(written, type, target)) return undefined;
  const sources = modifiers.sources.map((each) => (each === source ? { ...each, halves: [0, 0] as const } : each));
  // Two sources may change in one step, so each leaves the other's field alone.
  const field = encode(user.opcode, { ...modifiers, sources })?.find(
    (change) => change.operand.kind === 'immediate' && change.operand.value !== user.fieldAt(change.position),
  );
  return [{ position, operand: immediate(written) }, ...(field ? [field] : [])];
}

/** The constant is judged by the operand's type. */
export function immediateChanges(
  user: Instruction,
  position: number,
  analysis: Analysis,
  kind: 'inline' | 'any',
): Changes | undefined {
  const { opcode } = user;
  const { target } = analysis;
  const operand = user.register(position);
  const shape = position < opcode.operands.length ? opcode.operands[position] : undefined;
  if (
    !operand ||
    !shape?.type ||
    operand.flags & UNDEF ||
    user.isOpaque ||
    acceptedImmediates(opcode, shape, target) === 'none'
  )
    return undefined;
  const bits = bitsOfType(shape.type);
  const decoded = decode(user);
  const mayReadUpperHalf = bits === 16 && (!decoded.modifiers || decoded.sourceAt(position).part);
  if (operand.bits < bits || operand.bits > Math.max(bits, 32) || mayReadUpperHalf) return undefined;
  const leaf = resolveOperand(operand, bits, analysis.at(user));
  if (leaf.kind !== 'constant') return undefined;
  const value = immediateFor(leaf, shape.type, target);
  const asItIs = [{ position, operand: immediate(value) }];
  if (isInline(value, shape.type, target)) return asItIs;
  return (
    splat(user, position, leaf, shape.type, target) ??
    (kind === 'any' && fitsImmediate(value, opcode, shape, target) ? asItIs : undefined)
  );
}
