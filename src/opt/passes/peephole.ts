/** Folds constants and scalar registers into the instructions that use them. */

import { resolveOperand } from '../../core/analysis/resolve.js';
import { UNDEF } from '../../core/ir/flags.js';
import type { Instruction, Value } from '../../core/ir/graph.js';
import { EXEC } from '../../core/ir/physical.js';
import { movedOperand, roleOf } from '../../core/isa/decode.js';
import type { Changes } from '../../core/isa/encode.js';
import { mayTakeLiteral } from '../../core/isa/legality.js';
import { purposeOf } from '../../core/isa/roles.js';
import { isInline } from '../../core/target/immediates.js';
import { type Opcode, perOpcode } from '../../core/target/opcodes.js';
import type { Target } from '../../core/target/target.js';
import type { Rewrite } from '../match/rule.js';
import type { Editor } from '../rewrite/editor.js';
import { applyChanges, forwardToAll, MOST_USERS } from '../rewrite/operands.js';
import type { Step } from '../rewrite/step.js';
import { immediateChanges } from '../select/immediates.js';
import { Plan } from '../select/plan.js';
import { moveConstant } from '../select/registers.js';

const INLINE_IMMEDIATE: Rewrite = {
  name: 'inline-immediate',
  why: 'An inline constant is free in every operand that takes one.',
};
const COPY_OF_CONSTANT: Rewrite = {
  name: 'copy-of-constant',
  why: 'A copy of a constant is a move in the class of its result.',
};
const LITERAL_OPERAND: Rewrite = {
  name: 'literal-operand',
  why: 'A literal in its users, as the mk or ak form of a multiply-add if need be, saves the move that held it.',
};
const SCALAR_OPERAND: Rewrite = {
  name: 'scalar-operand',
  why: 'Vector instructions read an SGPR directly, within the constant bus limit.',
};

const takesImmediates = perOpcode(({ operands }) => operands.some(({ type }) => type !== undefined));

/** Whether the value comes from a move, a copy or a tuple, and so may be a constant. */
function mayBeConstant({ definition }: Value): boolean {
  return definition !== undefined && (definition.opcode.unit === 'pseudo' || movedOperand(definition) !== undefined);
}

function foldInline(user: Instruction, changes: Changes, editor: Editor): Instruction | undefined {
  let changed: Instruction | undefined;
  editor.attempt(INLINE_IMMEDIATE, user, 'always', () => {
    changed = applyChanges(user, changes, editor);
    return changed !== undefined;
  });
  return changed;
}

function foldInlineConstants(start: Instruction, editor: Editor): void {
  let user = start;
  // The passes of llc that lower EXEC writes expect registers in them.
  if (user.writes & EXEC) return;
  for (let position = user.defCount; position < user.explicitCount; position++) {
    const operand = user.register(position);
    const changes =
      operand && mayBeConstant(operand.value) && immediateChanges(user, position, editor.analysis, 'inline');
    const changed = changes && foldInline(user, changes, editor);
    if (changed && !changed.block) return;
    if (changed) user = changed;
  }
}

function foldCopyOfConstant(copy: Instruction, editor: Editor): void {
  const destination = copy.result();
  const source = copy.register(1);
  if (
    !destination ||
    !source ||
    !mayBeConstant(source.value) ||
    source.flags & UNDEF ||
    destination.bits !== source.bits ||
    source.bits > 64 ||
    source.bits < 16
  )
    return;
  const leaf = resolveOperand(source, source.bits, editor.analysis.at(copy));
  if (leaf.kind !== 'constant') return;
  // A literal in a second move is only worth its bytes if the first move then goes.
  const isFree = leaf.bits <= 32 && isInline(leaf.value, 'i32', editor.fn.target);
  if (!isFree && source.value.useCount > 1) return;
  editor.attempt(COPY_OF_CONSTANT, copy, isFree ? 'always' : 'no-dearer', () => {
    const plan = Plan.replacing(copy, editor.analysis);
    return moveConstant(leaf, destination, plan) && plan;
  });
}

function mayRead(user: Instruction, isLiteral: boolean, target: Target): boolean {
  const { opcode } = user;
  if (opcode.unit !== 'valu') return opcode.unit === 'salu' || roleOf(user) === 'copy';
  return !isLiteral || mayTakeLiteral(opcode, target);
}

const mayMove = (opcode: Opcode): boolean => ['copy', 'move'].includes(purposeOf(opcode).role);

/** A move of a constant, or from the scalar unit to the vector unit. */
function isWorthForwarding(move: Instruction): boolean {
  const source = movedOperand(move);
  return source?.kind === 'virtual'
    ? source.value.bank === 'sgpr' && move.result()?.bank === 'vgpr'
    : source?.kind === 'immediate';
}

/** Tries to get rid of a move by letting all its users read its source. */
function forwardMove(move: Instruction, editor: Editor): void {
  const value = move.result();
  if (!value?.useCount || value.useCount > MOST_USERS) return;
  const isConstant = movedOperand(move)?.kind === 'immediate';
  for (let use = value.firstUse; use; use = use.nextUse)
    if (!mayRead(use.instruction, isConstant, editor.fn.target)) return;
  editor.attempt(isConstant ? LITERAL_OPERAND : SCALAR_OPERAND, move, 'cheaper', () => forwardToAll(value, editor));
}

export const foldOperands: Step = {
  rewrites: [INLINE_IMMEDIATE, COPY_OF_CONSTANT],
  copesWith: ['hidden EXEC changes'],
  run(editor) {
    const { analysis } = editor;
    for (const block of analysis.order)
      for (let each = block.first, next = each?.next; each; each = next, next = each?.next) {
        if (!each.block || each.isOpaque || each.opcode.isInert) continue;
        if (roleOf(each) === 'copy') foldCopyOfConstant(each, editor);
        else if (takesImmediates(each.opcode)) foldInlineConstants(each, editor);
      }
  },
};

export const forwardMoves: Step = {
  rewrites: [LITERAL_OPERAND, SCALAR_OPERAND],
  run(editor) {
    // Users first, so that a copy of a constant is gone before the constant's own move is looked at.
    for (const move of editor.analysis.withOpcode(mayMove).filter(isWorthForwarding).reverse())
      if (move.block) forwardMove(move, editor);
  },
};
