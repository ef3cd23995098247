/** Puts the constant or register behind a copy straight into the operands that read the copy. */

import { type Leaf, resolveOperand } from '../../core/analysis/resolve.js';
import { CONDITION } from '../../core/analysis/view.js';
import { FAST_MATH_FLAGS, UNDEF } from '../../core/ir/flags.js';
import type { Instruction, Operand, Value, VirtualOperand } from '../../core/ir/graph.js';
import { use } from '../../core/ir/operand.js';
import { decode } from '../../core/isa/decode.js';
import { type Changes, withChanges } from '../../core/isa/encode.js';
import { fitsClass } from '../../core/isa/legality.js';
import { acceptedImmediates } from '../../core/target/immediates.js';
import type { Target } from '../../core/target/target.js';
import { immediateChanges } from '../select/immediates.js';
import { Plan } from '../select/plan.js';
import { assign, operandOf } from '../select/registers.js';
import { planReplacement } from '../select/replace.js';
import type { Editor } from './editor.js';

/** Swaps the instruction for one with the changes, if the target can encode that, and returns the new one. */
export function applyChanges(user: Instruction, changes: Changes, editor: Editor): Instruction | undefined {
  const changed = withChanges(user, changes, editor.fn.target);
  if (!changed) return undefined;
  for (const { operand } of changes) if (operand.kind === 'virtual') editor.extend(operand.value);
  editor.replace(user, changed);
  return changed;
}

function registerChange(user: Instruction, position: number, leaf: Leaf, target: Target): Operand | undefined {
  const old = user.register(position) as VirtualOperand;
  const shape = user.opcode.operands[position];
  if (leaf.kind !== 'slice' || leaf.value === old.value || old.isTied) return undefined;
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

/** Selects the instruction afresh from its view, which may commute it or choose an encoding that does without `value`. */
function reselect(user: Instruction, value: Value, editor: Editor): boolean {
  const { analysis } = editor;
  const position = user.defCount ? 0 : CONDITION;
  const expression = user.opcode.isGeneric ? undefined : analysis.at(user).view(user, position);
  const [flags, leaving] = [user.flags & FAST_MATH_FLAGS, value.definition ? [value.definition] : []];
  const plan = expression && planReplacement(user, position, { expression, flags, leaving }, analysis);
  // One move for another gains nothing.
  const isAlone = plan?.instructions.filter((each) => analysis.costs.of(each).instructions > 0).length === 1;
  return plan !== undefined && isAlone && plan.usesOf(value) < value.useCount && editor.commit(plan);
}

function absorb(user: Instruction, value: Value, editor: Editor): boolean {
  const { analysis } = editor;
  const { target } = analysis;
  const { role, traits } = decode(user);
  if (user.isOpaque || user.opcode.isPhi || user.opcode.unit === 'control') return false;
  const changes: Changes[number][] = [];
  let isComplete = true;
  for (let position = 0; position < user.operands.length; position++) {
    const operand = user.register(position);
    if (operand?.value !== value) continue;
    if (operand.flags & UNDEF || operand.bits === 0) return false;
    const leaf = resolveOperand(operand, operand.bits, analysis.at(user));
    const destination = role === 'copy' ? user.result() : undefined;
    if (destination?.registerClass && !analysis.isGeneric && (leaf.kind === 'constant' || leaf.value !== value)) {
      const plan = Plan.replacing(user, analysis);
      return assign(leaf, destination, plan) && editor.commit(plan);
    }
    const register = registerChange(user, position, leaf, target);
    const found = register ? [{ position, operand: register }] : immediateChanges(user, position, analysis, 'any');
    if (found) changes.push(...found);
    isComplete &&= found !== undefined;
  }
  // With a literal, a multiply-add has shorter forms.
  const hasShorterForm = traits.isMultiplyAdd && changes.some(({ operand }) => operand.kind === 'immediate');
  if (hasShorterForm && reselect(user, value, editor)) return true;
  if (isComplete && applyChanges(user, changes, editor)) return true;
  return !hasShorterForm && reselect(user, value, editor);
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
