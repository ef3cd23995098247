/** Folds constants and scalar registers into the instructions that use them. */

import { resolveOperand } from '../analysis/resolve.js';
import type { Instruction } from '../ir/instruction.js';
import { UNDEF, type Value } from '../ir/operand.js';
import { EXEC } from '../ir/physical.js';
import { movedOperand } from '../meaning/forms/decode.js';
import { PROCEDURES } from '../rules/procedures.js';
import { isInline } from '../target/immediates.js';
import { opcodeNamed } from '../target/opcodes.js';
import type { Target } from '../target/target.js';
import type { Editor } from './rewrite/editor.js';
import {
  applyChanges,
  type Changes,
  forward,
  immediateChanges,
  isFloatMultiplyAdd,
  MOST_USERS,
} from './rewrite/operands.js';
import { Cursor } from './select/cursor.js';
import { moveConstant } from './select/registers.js';

/** Whether the value comes from a move, a copy or a tuple, and so may be a constant. */
function mayBeConstant({ definition }: Value): boolean {
  return definition !== undefined && (definition.opcode.unit === 'pseudo' || movedOperand(definition) !== undefined);
}

function foldInline(user: Instruction, changes: Changes, editor: Editor): Instruction | undefined {
  let changed: Instruction | undefined;
  editor.attempt(PROCEDURES.inlineImmediate, user, 'always', () => {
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
      operand && mayBeConstant(operand.value) && immediateChanges(user, position, editor.fn.target, 'inline');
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
    source.flags & UNDEF ||
    destination.bits !== source.bits ||
    source.bits > 64 ||
    source.bits < 16
  )
    return;
  const leaf = resolveOperand(source, source.bits, copy);
  if (leaf.kind !== 'constant') return;
  // A literal in a second move is only worth its bytes if the first move then goes.
  const isFree = leaf.bits <= 32 && isInline(leaf.value, 'i32', editor.fn.target);
  if (!isFree && source.value.useCount > 1) return;
  editor.attempt(PROCEDURES.copyOfConstant, copy, isFree ? 'always' : 'no-dearer', () =>
    moveConstant(leaf, destination, Cursor.replacing(copy, editor)),
  );
}

/** Before gfx10, a literal fits a vector instruction only in its short form, or as the mk or ak of a multiply-add. */
function mayRead({ opcode }: Instruction, isLiteral: boolean, target: Target): boolean {
  if (opcode.unit !== 'valu') return opcode.unit === 'salu' || opcode.name === 'COPY';
  if (!isLiteral || target.has('vop3-literal') || !opcode.is.vop3) return true;
  if (isFloatMultiplyAdd(opcode))
    return target.encodes(opcodeNamed(opcode.name.startsWith('V_F') ? 'V_FMAAK_F32' : 'V_MADAK_F32'));
  return opcode.indexOf('src2') < 0 && opcode.indexOf('sdst') < 0;
}

/** Tries to get rid of a move by letting all its users read its source. */
function forwardMove(move: Instruction, editor: Editor): void {
  const value = move.result();
  const source = movedOperand(move);
  if (!value?.useCount || value.useCount > MOST_USERS || !source) return;
  const isConstant = source.kind === 'immediate';
  if (!isConstant && !(source.kind === 'virtual' && source.value.bank === 'sgpr' && value.bank === 'vgpr')) return;
  for (let use = value.firstUse; use; use = use.nextUse)
    if (!mayRead(use.instruction, isConstant, editor.fn.target)) return;
  editor.attempt(isConstant ? PROCEDURES.literalOperand : PROCEDURES.scalarOperand, move, 'cheaper', () =>
    forward(value, editor),
  );
}

export function foldOperands(editor: Editor): void {
  const { analysis } = editor;
  if (analysis.isGeneric) return;
  for (const instruction of analysis.instructions()) {
    if (!instruction.block || instruction.isOpaque) continue;
    if (instruction.opcode.name === 'COPY') foldCopyOfConstant(instruction, editor);
    else foldInlineConstants(instruction, editor);
  }
  if (analysis.hasWholeWaveCode) return;
  // Users first, so that a copy of a constant is gone before the constant's own move is looked at.
  for (const instruction of analysis.instructions().reverse()) if (instruction.block) forwardMove(instruction, editor);
}
