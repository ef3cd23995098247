/** Chooses how each source of a selected instruction is given: as an immediate, in place, or through a move. */

import type { Leaf } from '../../core/analysis/resolve.js';
import { immediate } from '../../core/ir/fixed-operands.js';
import { type Operand, Value } from '../../core/ir/graph.js';
import { use } from '../../core/ir/operand.js';
import { COSTS } from '../../core/isa/cost.js';
import { fitsClass, fitsImmediate, withinSourceLimits } from '../../core/isa/legality.js';
import { signedValue } from '../../core/semantics/bits.js';
import type { Constant } from '../../core/semantics/operation.js';
import { bitsOfType, type Immediate, isInline, signedImmediate } from '../../core/target/immediates.js';
import type { Opcode, OperandShape, OperandType } from '../../core/target/opcodes.js';
import type { RegisterClass } from '../../core/target/registers.js';
import type { Target } from '../../core/target/target.js';
import type { Plan } from './plan.js';
import { classWithin, inRegister, operandOf } from './registers.js';

interface Choice {
  /** For a move that has not been emitted yet, a stand-in of the right bank. */
  readonly operand: Operand;
  readonly price: number;
  readonly move: { readonly from: Leaf; readonly to: RegisterClass } | undefined;
}

/** How MIR writes a constant for an operand of the type. An operand that is wider ignores the extra bits. */
export function immediateFor({ value, bits }: Constant, type: OperandType, target: Target): Immediate {
  const signed = signedImmediate(signedValue(value, bits), bitsOfType(type));
  // llc writes 16-bit floats without a sign.
  if (type === 'f16' || type === 'bf16') return signed >= -16 ? signed : Number(signed) & 0xffff;
  return bits === 16 && bitsOfType(type) > 16 && !isInline(signed, type, target) ? Number(value) : signed;
}

/** A source of an instruction that is being selected. */
export interface Source {
  readonly position: number;
  leaf: Leaf;
}

const standIns: Record<'sgpr' | 'vgpr', Operand[]> = { sgpr: [], vgpr: [] };

function moveTo(from: Leaf, to: RegisterClass, price: number, position: number): Choice {
  const bank = to.bank === 'sgpr' ? 'sgpr' : 'vgpr';
  const known = standIns[bank];
  while (known.length <= position) known.push(use(Object.assign(new Value('source'), { bank })));
  return { operand: known[position] as Operand, price, move: { from, to } };
}

const moveCost = (leaf: Leaf, target: Target): number =>
  COSTS.vectorMove + (leaf.kind === 'constant' && !isInline(leaf.value, 'i32', target) ? COSTS.literal : 0);

function choicesFor({ leaf, position }: Source, opcode: Opcode, plan: Plan): Choice[] {
  const { target } = plan;
  const shape = opcode.operands[position] as OperandShape;
  const choices: Choice[] = [];
  if (leaf.kind === 'constant' && shape.type) {
    const value = immediateFor(leaf, shape.type, target);
    if (fitsImmediate(value, opcode, shape, target)) {
      // An inline constant or a VGPR in place is free in every way, so nothing else needs a look.
      if (isInline(value, shape.type, target)) return [{ operand: immediate(value), price: 0, move: undefined }];
      choices.push({ operand: immediate(value), price: COSTS.literal, move: undefined });
    }
  }
  const expected = target.classOf(shape);
  if (!expected) return choices;
  const scalarClass = classWithin(expected, 'sgpr', plan);
  const vectorClass = classWithin(expected, 'vgpr', plan);
  for (const holder of plan.holdersOf(leaf)) {
    const isScalar = holder.value.bank === 'sgpr';
    const operand = operandOf(holder, isScalar ? Math.max(expected.bits, 32) : expected.bits);
    const ownClass = isScalar ? scalarClass : vectorClass;
    const price = holder === leaf ? 0 : Math.max(plan.costOfReading(holder.value), COSTS.copy);
    if (operand && fitsClass(operand, shape, target)) {
      if (holder === leaf && !isScalar) return [{ operand, price, move: undefined }];
      choices.push({ operand, price, move: undefined });
    } else if (ownClass && holder.value.bank !== 'agpr')
      choices.push(moveTo(holder, ownClass, price + 2 * COSTS.copy, position));
  }
  if (scalarClass && leaf.kind === 'constant')
    choices.push(moveTo(leaf, scalarClass, moveCost(leaf, target) - COSTS.vectorMove + COSTS.scalarMove, position));
  if (vectorClass) choices.push(moveTo(leaf, vectorClass, moveCost(leaf, target), position));
  return choices;
}

/** Looks for the cheapest choice for each source that the target can encode together. */
class Placement {
  best: Choice[] | undefined = undefined;
  private bestPrice = 1 << 20;
  private readonly chosen: Choice[] = [];

  constructor(
    private readonly opcode: Opcode,
    private readonly operands: Operand[],
    private readonly sources: readonly Source[],
    private readonly options: readonly Choice[][],
    private readonly target: Target,
  ) {}

  search(index: number, price: number): void {
    if (price >= this.bestPrice) return;
    if (index < this.sources.length)
      for (const choice of this.options[index] as Choice[]) {
        this.chosen[index] = choice;
        this.operands[(this.sources[index] as Source).position] = choice.operand;
        this.search(index + 1, price + choice.price);
      }
    else if (withinSourceLimits(this.opcode, this.operands, this.target)) {
      this.best = this.chosen.slice();
      this.bestPrice = price;
    }
  }
}

/** Puts the sources into `operands`, in the cheapest way that the target can encode, and emits the moves that this takes. */
export function placeSources(opcode: Opcode, operands: Operand[], sources: readonly Source[], plan: Plan): boolean {
  const options = sources.map((source) => choicesFor(source, opcode, plan));
  const placement = new Placement(opcode, operands, sources, options, plan.target);
  placement.search(0, 0);
  const { best } = placement;
  for (let index = 0; best && index < sources.length; index++) {
    const { operand, move } = best[index] as Choice;
    const value = move && inRegister(move.from, move.to, plan);
    if (move && !value) return false;
    operands[(sources[index] as Source).position] = value ? use(value) : operand;
  }
  return best !== undefined;
}

/** Emits an instruction of one result, with the leaves at their positions among its operands. */
export function emitPlaced(
  opcode: Opcode,
  operands: Operand[],
  positions: readonly number[],
  leaves: readonly (Leaf | undefined)[],
  plan: Plan,
): boolean {
  const sources = positions.map((position, index) => ({ position, leaf: leaves[index] as Leaf }));
  if (leaves.includes(undefined) || !placeSources(opcode, operands, sources, plan)) return false;
  plan.emitOperands(opcode, operands, 1, 0);
  return true;
}
