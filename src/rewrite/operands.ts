/** Puts the constant or register behind a copy straight into the operands that read the copy. */

import { type Leaf, resolveOperand } from '../analysis/resolve.js';
import { CONDITION, Viewer } from '../analysis/view.js';
import { FAST_MATH_FLAGS, type Instruction } from '../ir/instruction.js';
import { immediate, type Operand, UNDEF, use, type VirtualOperand } from '../ir/operand.js';
import type { Value } from '../ir/value.js';
import { HIGH_LANE_FROM_HIGH, LOW_LANE_FROM_HIGH } from '../isa/form.js';
import { fitsClass, fitsImmediate, withinSourceLimits } from '../isa/legality.js';
import { Cursor } from '../select/cursor.js';
import { assign, operandOf } from '../select/registers.js';
import { replaceResult } from '../select/replace.js';
import { immediateFor } from '../select/sources.js';
import type { Constant } from '../semantics/operation.js';
import { constant, type Expression, node } from '../semantics/operation.js';
import { acceptedImmediates, bitsOfType, isInline } from '../target/immediates.js';
import { named, type OperandShape } from '../target/opcodes.js';
import type { Target } from '../target/target.js';
import type { Editor } from './editor.js';

/** New operands by position. */
export type Changes = readonly { readonly position: number; readonly operand: Operand }[];

/** A packed source with one constant in both lanes can take it from the low half of an inline constant. */
function splat(user: Instruction, position: number, { value }: Constant, target: Target): Changes | undefined {
  const { role, type } = user.opcode.operands[position] as OperandShape;
  const modifiers = user.field(`${role}_modifiers`);
  const half = (bit: number): number => (Number(value) >>> (modifiers & bit ? 16 : 0)) & 0xffff;
  const low = half(LOW_LANE_FROM_HIGH);
  const written = low >= 0xfff0 ? low - 0x10000 : low;
  if (
    !type ||
    !user.opcode.name.startsWith('V_PK_') ||
    low !== half(HIGH_LANE_FROM_HIGH) ||
    !isInline(written, type, target)
  )
    return undefined;
  const bothFromLow = immediate(modifiers & ~(LOW_LANE_FROM_HIGH | HIGH_LANE_FROM_HIGH));
  return [
    { position, operand: immediate(written) },
    { position: user.opcode.indexOf(`${role}_modifiers`), operand: bothFromLow },
  ];
}

/** The immediate that can stand for a register operand, judged by the operand's type. */
export function immediateChanges(
  user: Instruction,
  position: number,
  target: Target,
  kind: 'inline' | 'any',
): Changes | undefined {
  const { opcode } = user;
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
  // op_sel makes a 16-bit source read the upper half.
  if (
    operand.bits < bits ||
    operand.bits > Math.max(bits, 32) ||
    (bits === 16 && user.field(`${shape.role}_modifiers`) & LOW_LANE_FROM_HIGH)
  )
    return undefined;
  const leaf = resolveOperand(operand, bits, user);
  if (leaf.kind !== 'constant') return undefined;
  const value = immediateFor(leaf, shape.type, target);
  if (isInline(value, shape.type, target)) return [{ position, operand: immediate(value) }];
  const asSplat = shape.type.startsWith('v2') ? splat(user, position, leaf, target) : undefined;
  return (
    asSplat ??
    (kind === 'any' && fitsImmediate(value, opcode, shape, target)
      ? [{ position, operand: immediate(value) }]
      : undefined)
  );
}

/** Swaps the instruction for one with the changes, if the target can encode that, and returns the new one. */
export function applyChanges(user: Instruction, changes: Changes, editor: Editor): Instruction | undefined {
  const operands = user.copyOperands();
  for (const { position, operand } of changes) operands[position] = operand;
  const isAlu = user.opcode.unit === 'valu' || user.opcode.unit === 'salu';
  if (isAlu && !withinSourceLimits(user.opcode, operands, editor.fn.target)) return undefined;
  for (const { operand } of changes) if (operand.kind === 'virtual') editor.extend(operand.value);
  const changed = user.withOperands(operands);
  editor.replace(user, changed);
  return changed;
}

function registerChange(user: Instruction, position: number, leaf: Leaf, target: Target): Operand | undefined {
  const old = user.register(position) as VirtualOperand;
  const shape = user.opcode.operands[position];
  if (leaf.kind !== 'slice' || leaf.value === old.value || old.suffix.startsWith('tied')) return undefined;
  const { value } = leaf;
  if (old.value.isGeneric)
    return value.isGeneric && value.type === old.value.type && value.bank === old.value.bank ? use(value) : undefined;
  const operand = operandOf(leaf, old.bits);
  if (!operand || operand.bits !== old.bits || user.opcode.isGeneric) return undefined;
  // What held for the old register's class holds for any part of that class.
  const isSubclass = !old.subregister && operand.registerClass?.within.has(old.value.className) === true;
  if (isSubclass && (!operand.subregister || shape?.classes.length)) return operand;
  const takesScalars = shape !== undefined && acceptedImmediates(user.opcode, shape, target) !== 'none';
  return takesScalars && fitsClass(operand, shape, target) ? operand : undefined;
}

/** Selects the instruction afresh from its view, which may commute it or choose another encoding. */
export function reselect(user: Instruction, editor: Editor, prepare = (seen: Expression) => seen): boolean {
  const position = user.defCount ? 0 : CONDITION;
  const expression = user.opcode.isGeneric ? undefined : new Viewer(editor.analysis, user).view(user, position);
  if (!expression) return false;
  return editor.tryStep(() =>
    replaceResult(user, position, { expression: prepare(expression), flags: user.flags & FAST_MATH_FLAGS }, editor),
  );
}

/** Forgets which registers hold the constant sources, so that the selector cannot go on reading them for free. */
const withBareConstants = (expression: Expression): Expression =>
  expression.kind === 'node'
    ? node(
        expression.operation,
        expression.args.map((arg) => (arg.kind === 'constant' ? constant(arg.value, arg.bits) : arg)),
      )
    : expression;

export const isFloatMultiplyAdd = named(/^V_(FMAC?|MA[CD])_F/);

function absorb(user: Instruction, value: Value, editor: Editor): boolean {
  const { target } = editor.fn;
  if (user.isOpaque || user.opcode.isPhi || user.opcode.unit === 'control') return false;
  const changes: Changes[number][] = [];
  let isComplete = true;
  for (let position = 0; position < user.operands.length; position++) {
    const operand = user.register(position);
    if (operand?.value !== value) continue;
    if (operand.flags & UNDEF || operand.bits === 0) return false;
    const leaf = resolveOperand(operand, operand.bits, user);
    const destination = user.opcode.name === 'COPY' ? user.result() : undefined;
    if (destination?.registerClass && !editor.analysis.isGeneric && (leaf.kind === 'constant' || leaf.value !== value))
      return editor.tryStep(() => assign(leaf, destination, Cursor.replacing(user, editor)));
    const register = registerChange(user, position, leaf, target);
    const found = register ? [{ position, operand: register }] : immediateChanges(user, position, target, 'any');
    if (found) changes.push(...found);
    isComplete &&= found !== undefined;
  }
  const isMultiplyAdd = isFloatMultiplyAdd(user.opcode);
  const takesImmediate = changes.some(({ operand }) => operand.kind === 'immediate');
  if (isMultiplyAdd && takesImmediate && reselect(user, editor)) return true;
  if (isComplete && applyChanges(user, changes, editor)) return true;
  return reselect(user, editor, isMultiplyAdd && !target.has('vop3-literal') ? withBareConstants : undefined);
}

export const MOST_USERS = 16;

function forwardTo(user: Instruction, value: Value, editor: Editor): boolean {
  const before = value.useCount;
  return !user.block || editor.tryStep(() => absorb(user, value, editor) && value.useCount < before);
}

/** Lets each user of a copied value read what lies behind the copy, where it can. Tells whether none is left. */
export function forward(value: Value, editor: Editor): boolean {
  for (const user of value.useCount > MOST_USERS ? [] : value.users()) forwardTo(user, value, editor);
  return value.useCount === 0;
}

/** As `forward`, but gives up at the first user that cannot. */
export const forwardToAll = (value: Value, editor: Editor): boolean =>
  value.users().every((user) => forwardTo(user, value, editor)) && value.useCount === 0;

/** Lets the users of a value read an equal one, where that one's class serves all that the value's did. */
export function renameUses(old: Value, equal: Value, editor: Editor): void {
  if (old.useCount === 0 || old.useCount > MOST_USERS || !equal.registerClass?.within.has(old.className)) return;
  editor.extend(equal);
  const renamed = ({ value, subregister }: VirtualOperand) => (value === old ? use(equal, subregister) : undefined);
  for (const user of old.users())
    if (!user.isOpaque && !user.opcode.isPhi && !user.opcode.isTerminator)
      editor.replace(user, user.withOperands(user.copyOperands(renamed)));
}
