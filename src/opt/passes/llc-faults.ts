/** Keeps the optimized code clear of shapes that llc's later passes get wrong; docs/passes.md describes them. */

import { outermostLoopAfter } from '../../core/analysis/control-flow.js';
import { laneMoveOf } from '../../core/analysis/lane-moves.js';
import { type Leaf, partOf, resolveOperand } from '../../core/analysis/resolve.js';
import { CONDITION } from '../../core/analysis/view.js';
import { immediate } from '../../core/ir/fixed-operands.js';
import { FAST_MATH_FLAGS, KILLED } from '../../core/ir/flags.js';
import type { Instruction, Operand, Value } from '../../core/ir/graph.js';
import { use } from '../../core/ir/operand.js';
import { SCC } from '../../core/ir/physical.js';
import { decode, movedOperand, roleOf } from '../../core/isa/decode.js';
import { isLiteral } from '../../core/isa/legality.js';
import { purposeOf } from '../../core/isa/roles.js';
import { shielding } from '../../core/isa/shield.js';
import * as i from '../../core/semantics/integer.js';
import { constantLast, isA, isConstant } from '../../core/semantics/operation.js';
import type { OperandShape } from '../../core/target/opcodes.js';
import { classNamed } from '../../core/target/registers.js';
import type { Editor } from '../rewrite/editor.js';
import { applyChanges } from '../rewrite/operands.js';
import type { Step } from '../rewrite/step.js';
import { Plan } from '../select/plan.js';
import { inRegister, joinWords, operandIn } from '../select/registers.js';
import { planReplacement } from '../select/replace.js';

const sourcesOf = (user: Instruction): number[] => decode(user).form?.slots.map(({ source }) => Number(source)) ?? [];

const isWideScalarMove = (maker: Instruction | undefined): boolean =>
  maker !== undefined && decode(maker).traits.isWideMove && maker.result()?.bank === 'sgpr';

/**
 * Before gfx10, when the addend of a 64-bit fma comes from a move, llc's peephole pass takes a factor from
 * S_MOV_B64_IMM_PSEUDO for an inline constant. It does not see through the two moves that the addend's one becomes.
 */
function splitMovedAddend(user: Instruction, editor: Editor): void {
  const [a, b, addend] = sourcesOf(user).map((position) => user.register(position));
  const plan = Plan.before(user, editor.analysis);
  const leaf = addend?.value.useCount === 1 ? resolveOperand(addend, 64, plan.viewer) : undefined;
  const hasMovedFactor = isWideScalarMove(a?.value.definition) || isWideScalarMove(b?.value.definition);
  if (!addend || leaf?.kind !== 'constant' || !hasMovedFactor || roleOf(addend.value.definition) === 'tuple') return;
  const halves = [0, 32].map((offset) => partOf(leaf, offset, 32, plan.viewer));
  const pair = joinWords(halves, 'vgpr', plan);
  if (pair && editor.commit(plan))
    applyChanges(user, [{ position: addend.position, operand: use(pair.value) }], editor);
}

/** llc's peephole pass folds the move of an addend into a multiply-add that has a literal factor already. */
function keepToOneLiteral(user: Instruction, editor: Editor): void {
  const { analysis } = editor;
  const { opcode, operands } = user;
  const [a = -1, b = -1, c = -1] = sourcesOf(user);
  const isLiteralAt = (position: number): boolean =>
    isLiteral(operands[position] as Operand, opcode.operands[position] as OperandShape, analysis.target);
  const addend = user.register(c)?.value;
  const move = addend?.useCount === 1 ? addend.definition : undefined;
  const position =
    opcode.is.vop3 && move && movedOperand(move)?.kind === 'immediate' ? [a, b].find(isLiteralAt) : undefined;
  const expression = position === undefined ? undefined : analysis.at(user).view(user, 0);
  if (position === undefined || !addend || !move) return;
  // The form that holds the addend is as short, where the target has one.
  const reselected =
    expression &&
    planReplacement(user, 0, { expression, flags: user.flags & FAST_MATH_FLAGS, leaving: [move] }, analysis);
  if (reselected?.usesOf(addend) === 0 && !reselected.instructions.at(-1)?.opcode.is.vop3)
    return void editor.commit(reselected);
  const plan = Plan.before(user, analysis);
  const factor = inRegister(
    plan.viewer.operand(user, position, addend.bits) as Leaf,
    analysis.target.vectorClass(addend.bits),
    plan,
  );
  if (factor && editor.commit(plan)) applyChanges(user, [{ position, operand: use(factor) }], editor);
}

/**
 * For a compare that finds one masked bit clear, llc's peephole pass turns the mask's s_and into an s_bitcmp0, even
 * where something reads the SCC of that s_and. A test that is an s_bitcmp0 already gives it no cause.
 */
function testClearBitDirectly(compare: Instruction, editor: Editor): void {
  const plan = Plan.replacing(compare, editor.analysis);
  const test = plan.viewer.view(compare, CONDITION);
  const [masked, expected] = isA(test, i.eq) || isA(test, i.ne) ? constantLast(test.args) : [];
  const and = masked?.kind === 'slice' && masked.bits === 32 ? plan.viewer.as(masked, i.and.at(32)) : undefined;
  const [word, mask] = and ? constantLast(and.args) : [];
  if (word?.kind !== 'slice' || mask?.kind !== 'constant') return;
  const bit = Math.log2(Number(mask.value));
  if (!Number.isInteger(bit) || !isConstant(expected, isA(test, i.eq) ? 0 : Number(mask.value))) return;
  const source = operandIn(word, classNamed('sreg_32'), plan);
  plan.setsScc = true;
  if (source && plan.emit('S_BITCMP0_B32', [], [source, immediate(bit)])) editor.commit(plan);
}

/** llc leaves `killed` on the use, in a loop, of a frame address from outside it. Its own verifier refuses that. */
function dropKillsInLoops(editor: Editor): void {
  for (const block of editor.analysis.order)
    for (let each = block.loop && block.first; each; each = each.next)
      for (let source = each.firstRegister; source; source = source.nextRegister) {
        const home = source.flags & KILLED ? source.value.definition?.block : undefined;
        if (home && outermostLoopAfter(home.order, block)) editor.extend(source.value);
      }
}

/** The vector instructions that read a value, once llc has looked through the copies and tuples between. */
function vectorUsersOf(moved: Value): Instruction[] {
  const users = new Set(moved.users());
  for (const user of users)
    if (roleOf(user) === 'copy' || roleOf(user) === 'tuple')
      for (const next of user.result()?.users() ?? []) users.add(next);
  return [...users].filter(({ opcode }) => opcode.unit === 'valu');
}

/** A resumed llc may run its DPP combine over our code, and that makes several forms of the table of errata. */
function shieldLaneMoves(editor: Editor): void {
  const { analysis } = editor;
  const isNew = ({ id }: Instruction): boolean => id >= analysis.firstNewId;
  const atRisk = analysis
    .withOpcode(({ is }) => is.dpp)
    .filter((each) => laneMoveOf(each, analysis.at(each)) !== undefined)
    .flatMap((move) => move.result() ?? [])
    .filter(
      (moved) =>
        isNew(moved.definition as Instruction) ||
        vectorUsersOf(moved).some((user) => isNew(user) || decode(user).traits.hasReversedTwin),
    );
  for (const moved of atRisk) {
    editor.extend(moved);
    for (const user of vectorUsersOf(moved)) editor.replace(user, shielding(moved, user));
  }
}

export const avoidLlcFaults: Step = {
  rewrites: [],
  needs: [({ fn }) => fn.isChanged],
  copesWith: ['hidden EXEC changes'],
  run(editor) {
    const { fn, analysis } = editor;
    const hasLongLiterals = fn.target.has('vop3-literal');
    for (const user of analysis.withOpcode((opcode) => purposeOf(opcode).traits.isMultiplyAdd)) {
      const isWide = user.result()?.bits === 64;
      if (isWide && !hasLongLiterals) splitMovedAddend(user, editor);
      else if (!isWide && hasLongLiterals && user.id >= analysis.firstNewId) keepToOneLiteral(user, editor);
    }
    for (const compare of analysis
      .withOpcode(({ defs, writes }) => defs === 0 && writes.includes('scc'))
      .filter(({ writes }) => writes === SCC))
      testClearBitDirectly(compare, editor);
    dropKillsInLoops(editor);
    editor.eraseDeadCode();
    if (fn.traits.isForResumedLlc) shieldLaneMoves(editor);
    editor.keep();
  },
};
