/** Emits instructions that read across lanes. */
import type { Leaf } from '../../core/analysis/resolve.js';
import { immediate } from '../../core/ir/fixed-operands.js';
import { type Operand, Value } from '../../core/ir/graph.js';
import { definition, use } from '../../core/ir/operand.js';
import { operandsFor } from '../../core/isa/encode.js';
import { sourceLane } from '../../core/isa/encodings/dpp.js';
import { type LaneControl, type Modifiers, PLAIN } from '../../core/isa/encodings/modifiers.js';
import type { Form } from '../../core/isa/form.js';
import { machineForm } from '../../core/isa/machine.js';
import { opcodeNamed } from '../../core/target/opcodes.js';
import { classNamed } from '../../core/target/registers.js';
import type { Target } from '../../core/target/target.js';
import type { Plan } from './plan.js';
import { operandIn } from './registers.js';

const range = (first: number, last: number): number[] =>
  Array.from({ length: last - first + 1 }, (_, index) => first + index);

/** The DPP pattern with which each lane reads the lane that `sources` gives for it. */
export function patternFor(sources: readonly number[], { generation, waveSize }: Target): number | undefined {
  const quads = sources.slice(0, 4).reduce((pattern, lane, index) => pattern | ((lane & 3) << (2 * index)), 0);
  const patterns = [
    quads,
    ...range(0x121, 0x12f),
    0x140,
    0x141,
    ...(generation >= 10 ? range(0x150, 0x16f) : [0x134, 0x13c]),
  ];
  return patterns.find((pattern) => sources.every((source, lane) => sourceLane(pattern, lane, waveSize) === source));
}

/** The same for ds_swizzle, which clears, sets or flips each of the low five bits of a lane's number. */
function swizzleFor(sources: readonly number[]): number | undefined {
  const flipped = sources[0] ?? 0;
  const kept = flipped ^ (sources[31] ?? 0);
  return sources.every((source, lane) => source === ((lane & (kept | 32)) ^ flipped)) && (kept | flipped) < 32
    ? kept | (flipped << 10)
    : undefined;
}

const inVgpr = (leaf: Leaf, plan: Plan): Operand | undefined => operandIn(leaf, classNamed('vgpr_32'), plan);

export function emitSwizzle(result: Value, data: Leaf, sources: readonly number[], plan: Plan): boolean {
  const pattern = swizzleFor(sources);
  const operand = pattern === undefined ? undefined : inVgpr(data, plan);
  return (
    operand !== undefined &&
    Boolean(plan.emit('DS_SWIZZLE_B32', [result], [operand, immediate(pattern ?? 0), immediate(0)]))
  );
}

/** `old` is undefined where no lane keeps it. */
export function emitWithLanes(
  form: Form,
  result: Value,
  old: Leaf | undefined,
  sources: readonly Leaf[],
  modifiers: Modifiers,
  plan: Plan,
): boolean {
  const { opcode, slots } = form;
  const operands: (Operand | undefined)[] | undefined = result.registerClass?.within.has('vgpr_32')
    ? operandsFor(opcode, modifiers)
    : undefined;
  if (!operands) return false;
  operands[0] = definition(result);
  operands[1] = old
    ? inVgpr(old, plan)
    : use(plan.emit('IMPLICIT_DEF', [Value.fresh('vgpr_32')], []).result() as Value);
  for (const [index, { source }] of slots.entries()) operands[Number(source)] = inVgpr(sources[index] as Leaf, plan);
  const flags = opcode.reads.includes('mode') ? plan.flags : 0;
  return operands.every((operand) => operand !== undefined) && Boolean(plan.emitOperands(opcode, operands, 1, flags));
}

export const emitLaneMove = (
  result: Value,
  old: Leaf | undefined,
  source: Leaf,
  lanes: LaneControl,
  plan: Plan,
): boolean =>
  emitWithLanes(machineForm(opcodeNamed('V_MOV_B32_dpp')) as Form, result, old, [source], { ...PLAIN, lanes }, plan);
