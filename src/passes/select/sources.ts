/** Chooses how each source of a selected instruction is given: as an immediate, in place, or through a move. */
import { holdersOf, type Leaf } from '../../analysis/resolve.js';
import { fitsClass, fitsImmediate, withinSourceLimits } from '../../ir/legality.js';
import { immediate, type Operand, use, Value } from '../../ir/operand.js';
import { signedValue } from '../../meaning/bits.js';
import type { Constant } from '../../meaning/operation.js';
import { bitsOfType, type Immediate, isInline, signedImmediate } from '../../target/immediates.js';
import type { Opcode, OperandShape, OperandType } from '../../target/opcodes.js';
import type { RegisterClass } from '../../target/registers.js';
import type { Target } from '../../target/target.js';
import type { Cursor } from './cursor.js';
import { classWithin, inRegister, isScalarLeaf, operandOf } from './registers.js';

interface Choice {
  /** For a move that has not been emitted yet, a stand-in of the right bank. */
  readonly operand: Operand;
  readonly price: number;
  readonly move?: { readonly from: Leaf; readonly to: RegisterClass };
}

const PRICES = { inline: 0, inPlace: 0, literal: 1, existingCopy: 2, freeCopy: 3, scalarMove: 10, vectorMove: 11 };

/** How MIR writes a constant for an operand of the type. An operand that is wider ignores the extra bits. */
export function immediateFor({ value, bits }: Constant, type: OperandType, target: Target): Immediate {
  const signed = signedImmediate(signedValue(value, bits), bitsOfType(type));
  // llc writes 16-bit floats without a sign.
  if (type === 'f16' || type === 'bf16') return signed >= -16 ? signed : Number(signed) & 0xffff;
  return bits === 16 && bitsOfType(type) > 16 && !isInline(signed, type, target) ? Number(value) : signed;
}

const standIns: Record<string, Operand[]> = { sgpr: [], vgpr: [] };

function moveTo(from: Leaf, to: RegisterClass | undefined, price: number, position: number): Choice[] {
  const known = to && standIns[to.bank];
  if (!to || !known) return [];
  known[position] ??= use(Object.assign(new Value(`source ${position}`), { bank: to.bank }));
  return [{ operand: known[position], price, move: { from, to } }];
}

function choicesFor(leaf: Leaf, opcode: Opcode, position: number, cursor: Cursor): Choice[] {
  const { target } = cursor;
  const shape = opcode.operands[position] as OperandShape;
  const choices: Choice[] = [];
  if (leaf.kind === 'constant' && shape.type) {
    const value = immediateFor(leaf, shape.type, target);
    const price = isInline(value, shape.type, target) ? PRICES.inline : PRICES.literal;
    if (fitsImmediate(value, opcode, shape, target)) choices.push({ operand: immediate(value), price });
  }
  const expected = target.classOf(shape);
  if (!expected) return choices;
  // An inline constant or a VGPR in place is free in every way, so nothing else needs a look.
  if (choices[0]?.price === PRICES.inline) return choices;
  const inPlace = leaf.kind === 'slice' && leaf.value.bank === 'vgpr' ? operandOf(leaf, expected.bits) : undefined;
  if (inPlace && fitsClass(inPlace, shape, target)) return [{ operand: inPlace, price: PRICES.inPlace }];
  const [scalarClass, vectorClass] = [classWithin(expected, 'sgpr', cursor), classWithin(expected, 'vgpr', cursor)];
  for (const holder of holdersOf(leaf)) {
    const isScalar = holder.value.bank === 'sgpr';
    const operand = operandOf(holder, isScalar ? Math.max(expected.bits, 32) : expected.bits);
    if (operand && fitsClass(operand, shape, target))
      choices.push({ operand, price: holder === leaf ? PRICES.inPlace : PRICES.existingCopy });
    else if (holder.value.bank !== 'agpr')
      choices.push(...moveTo(holder, isScalar ? scalarClass : vectorClass, PRICES.freeCopy, position));
  }
  if (leaf.kind === 'constant') choices.push(...moveTo(leaf, scalarClass, PRICES.scalarMove, position));
  if (isScalarLeaf(leaf) || leaf.kind === 'slice')
    choices.push(...moveTo(leaf, vectorClass, PRICES.vectorMove, position));
  return choices;
}

/**
 * Fills the positions of `leaves` in `operands`, in the cheapest way that the target can encode, and emits the
 * moves that this takes.
 */
export function placeSources(
  opcode: Opcode,
  operands: Operand[],
  leaves: ReadonlyMap<number, Leaf>,
  cursor: Cursor,
): boolean {
  const positions = [...leaves.keys()];
  const options = positions.map((position) => choicesFor(leaves.get(position) as Leaf, opcode, position, cursor));
  const chosen: Choice[] = [];
  let best: Choice[] | undefined;
  let bestPrice = Number.POSITIVE_INFINITY;
  // Each list starts with its cheapest choice, so the first full choice is mostly the last that is looked at.
  const search = (index: number, price: number): void => {
    if (price >= bestPrice) return;
    if (index === positions.length && withinSourceLimits(opcode, operands, cursor.target))
      [best, bestPrice] = [[...chosen], price];
    for (const choice of options[index] ?? []) {
      chosen[index] = choice;
      operands[positions[index] as number] = choice.operand;
      search(index + 1, price + choice.price);
    }
  };
  search(0, 0);
  return (
    best?.every(({ operand, move }, index) => {
      const value = move && inRegister(move.from, move.to, cursor);
      operands[positions[index] as number] = value ? use(value) : operand;
      return !move || value !== undefined;
    }) ?? false
  );
}
