/** Replaces one result of an instruction by an expression, at either level. */

import { isReplaceable, writesLiveScc } from '../analysis/effects.js';
import { clearsUpperHalf, ignoresInactiveLanes, ignoresUpperHalf, isClearOutside } from '../analysis/register-use.js';
import { isLaneMask, type Leaf } from '../analysis/resolve.js';
import { CONDITION } from '../analysis/view.js';
import type { Instruction } from '../ir/instruction.js';
import { definition, physical, use } from '../ir/operand.js';
import type { Value } from '../ir/value.js';
import { fitsClass } from '../isa/legality.js';
import type { Editor } from '../rewrite/editor.js';
import type { Expression } from '../semantics/operation.js';
import type { OperandShape } from '../target/opcodes.js';
import { Cursor } from './cursor.js';
import { GenericSelector } from './generic-selector.js';
import { asGeneric } from './generic-values.js';
import { assign } from './registers.js';
import { Selector, type UnitChoice } from './selector.js';

/** Makes the new instruction that gives `made` define `destination` in its place, which saves a copy. */
function redirect(made: Value, destination: Value, firstNewValue: number, cursor: Cursor): boolean {
  const maker = made.definition;
  if (!maker || made.useCount > 0 || made.index < firstNewValue) return false;
  const position = maker.operands.findIndex((operand) => operand.kind === 'virtual' && operand.value === made);
  const operand = definition(destination, maker.register(position)?.flags);
  const shape = maker.opcode.operands[position] as OperandShape | undefined;
  const isAlike =
    made.bank === destination.bank && made.bits === destination.bits && made.isGeneric === destination.isGeneric;
  if (!isAlike || (!made.isGeneric && shape?.classes.length && !fitsClass(operand, shape, cursor.target))) return false;
  cursor.revise(maker, (_, index) => (index === position ? operand : undefined));
  return true;
}

export function deliver(leaf: Leaf, destination: Value, firstNewValue: number, cursor: Cursor): boolean {
  const isWhole = leaf.kind === 'slice' && leaf.offset === 0;
  return (isWhole && redirect(leaf.value, destination, firstNewValue, cursor)) || assign(leaf, destination, cursor);
}

function replaceGeneric(destination: Value, expression: Expression, cursor: Cursor): boolean {
  const firstNewValue = cursor.editor.fn.values.length;
  const { bank, type } = destination;
  const leaf = destination.isGeneric
    ? new GenericSelector(cursor).compute(expression, bank === 'vcc' ? 'vgpr' : bank)
    : undefined;
  const value = leaf && asGeneric(leaf, bank, type, cursor);
  return (
    value !== undefined &&
    (redirect(value, destination, firstNewValue, cursor) || Boolean(cursor.emit('COPY', [destination], [use(value)])))
  );
}

/** Views describe active lanes only, so the other lanes' bits must be unread, or 0 both before and after. */
function replaceMask(
  destination: Value,
  expression: Expression,
  unit: UnitChoice,
  wasClear: boolean,
  selector: Selector,
): boolean {
  const { cursor } = selector;
  const { editor, region, target } = cursor;
  const firstNewValue = editor.fn.values.length;
  const isUnread = ignoresInactiveLanes(destination, region, editor.analysis);
  const mask = isUnread || wasClear ? selector.computeMask(expression, unit) : undefined;
  if (!mask) return false;
  const isClear = mask.kind === 'constant' ? mask.value === 0 : isClearOutside(mask.value, region);
  if (isUnread || isClear) return deliver(mask, destination, firstNewValue, cursor);
  const exec = physical(target.exec);
  return mask.kind === 'constant' && Boolean(cursor.emit('COPY', [destination], [exec]));
}

export interface Replacement {
  readonly expression: Expression;
  /** The fast-math flags that the new float instructions may carry. */
  readonly flags: number;
  /** By default, the unit of the instruction that is replaced. */
  readonly unit?: 'scalar' | 'vector';
  /** The expression is what the code computes already, so only an instruction that covers more of it can gain. */
  readonly mustFuse?: boolean;
}

const isInUse = (value: Value | undefined): boolean => value !== undefined && (value.useCount > 0 || value.isPinned);

/** To be called within an attempt. Fails when another result of the instruction is in use. */
export function replaceResult(
  root: Instruction,
  position: number,
  { expression, flags, unit, mustFuse }: Replacement,
  editor: Editor,
): boolean {
  const { analysis } = editor;
  const destination = position === CONDITION ? undefined : root.result(position);
  if (
    !isReplaceable(root) ||
    (position !== 0 && isInUse(root.result(0))) ||
    (position !== 1 && isInUse(root.result(1)))
  )
    return false;
  if (position !== CONDITION && (!destination || destination.isPinned || writesLiveScc(root, analysis))) return false;
  const wasClear = destination !== undefined && expression.bits === 1 && isClearOutside(destination, root.region);
  const cursor = Cursor.replacing(root, editor);
  cursor.flags = flags;
  if (!destination) return new Selector(cursor).scc.replace(expression);
  if (root.opcode.isGeneric) return replaceGeneric(destination, expression, cursor);

  const selector = new Selector(cursor);
  if (expression.bits === 1)
    return isLaneMask(destination) && replaceMask(destination, expression, unit ?? 'vector', wasClear, selector);
  const firstNewValue = editor.fn.values.length;
  const chosen = unit ?? (destination.bank === 'sgpr' ? 'scalar' : 'vector');
  const leaf =
    mustFuse && expression.kind === 'node'
      ? selector.computeFused(expression, chosen)
      : selector.compute(expression, chosen);
  if (!leaf) return false;
  if (expression.bits < destination.bits && clearsUpperHalf(root, analysis)) {
    const maker = leaf.kind === 'slice' && leaf.value.definition;
    const isSixteenBit = maker && cursor.viewer.formOf(maker, false)?.results[0]?.bits === 16;
    if (!(isSixteenBit && clearsUpperHalf(maker, analysis)) && !ignoresUpperHalf(destination, analysis)) return false;
  }
  return deliver(leaf, destination, firstNewValue, cursor);
}
