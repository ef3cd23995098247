/** The parts of a result that views leave out: inactive lanes' bits of a mask, and a 16-bit value's upper half. */

import { DEF } from '../ir/flags.js';
import { type Instruction, type Operand, Value, type VirtualOperand } from '../ir/graph.js';
import { isExplicitExec } from '../ir/operand.js';
import { SCC } from '../ir/physical.js';
import { constantOf } from '../isa/constants.js';
import { decode, roleOf } from '../isa/decode.js';
import type { Form, Slot } from '../isa/form.js';
import { and, shl } from '../semantics/integer.js';
import type { Region } from './exec.js';
import { isSccLive } from './scc.js';
import type { Survey } from './survey.js';

const MOST_VISITS = 64;

const isExec = (operand: Operand | undefined, { target }: Survey): boolean =>
  isExplicitExec(operand) && operand.name === target.exec;

/** `judge` accepts a use, refuses it, or names the value that carries the bits on. */
function allUses(start: Value, judge: (use: VirtualOperand) => boolean | Value | undefined): boolean {
  const pending = [start];
  let visits = 0;
  for (let value = pending.pop(); value; value = pending.pop())
    for (let use = value.firstUse; use; use = use.nextUse) {
      const verdict = ++visits <= MOST_VISITS && !use.instruction.isOpaque && judge(use);
      if (!verdict) return false;
      if (verdict !== true) pending.push(verdict);
    }
  return true;
}

const slotOf = ({ instruction, position }: VirtualOperand): Slot | undefined =>
  decode(instruction).form?.slots.find(({ source }) => source === position);

/** The width at which its instruction's operation reads an operand. */
export const slotBits = (use: VirtualOperand): number | undefined => slotOf(use)?.variable.bits;

/** Whether no user can tell what a lane mask holds for the lanes outside a region. */
export function ignoresInactiveLanes(mask: Value, region: Region, survey: Survey): boolean {
  return allUses(mask, (use) => {
    const user = use.instruction;
    const { role, maskForm } = decode(user);
    const isInside = survey.regions.isWithin(user, region);
    if (use.subregister) return false;
    if (role === 'if' || role === 'break') return isInside && use.position === 1;
    if (user.opcode.is.valu) return isInside && slotBits(use) === 1;
    if (role === 'copy') return user.result()?.bank === 'sgpr' && user.result();
    if (!maskForm) return false;
    const [first, second] = [isExec(user.operands[1], survey), isExec(user.operands[2], survey)];
    if (isInside && (maskForm.logic === 'AND' ? first || second : maskForm.logic === 'ANDN2' && first)) return true;
    return !(user.writes & SCC && isSccLive(user.next, survey)) && user.result();
  });
}

/** Whether a lane mask, or an operand of `reader` that is one, is 0 in every lane outside a region. */
export function isClearOutside(
  mask: Value | Operand | undefined,
  reader: Instruction,
  region: Region,
  survey: Survey,
  depth = 0,
): boolean {
  if (!(mask instanceof Value) && mask?.kind !== 'virtual')
    return isExec(mask, survey) ? survey.regions.isWithin(reader, region) : constantOf(mask, 64) === 0n;
  const writer = mask instanceof Value ? mask.definition : mask.subregister ? undefined : mask.value.definition;
  if (!writer || writer.isOpaque || depth > 4) return false;
  const isInside = survey.regions.isWithin(writer, region);
  const isClear = (position: number): boolean =>
    isClearOutside(writer.operandAt(position), writer, region, survey, depth + 1);
  const { role, maskForm, moved } = decode(writer);
  switch (maskForm?.logic) {
    case 'AND':
      return isClear(1) || isClear(2);
    case 'ANDN2':
      return isClear(1);
    case 'OR':
    case 'XOR':
    case 'CSELECT':
      return isClear(1) && isClear(2);
    default:
      return role === 'compare' ? isInside : writer.opcode.unit !== 'valu' && moved > 0 && isClear(moved);
  }
}

function isReturned(copy: Instruction): boolean {
  const [destination] = copy.operands;
  let next = copy.next;
  while (next?.opcode.isInert) next = next.next;
  return destination?.kind === 'physical' && (destination.flags & DEF) !== 0 && roleOf(next) === 'return';
}

/** Whether the instruction masks or shifts the operand's upper half away. */
function dropsUpperHalf(use: VirtualOperand, { results: [result], slots, outputs }: Form): boolean {
  const other = slots.find(({ source }) => source !== use.position);
  const amount = constantOf(use.instruction.operandAt(Number(other?.source)), 32) ?? Number.NaN;
  if (result?.kind !== 'node' || result.bits !== 32 || slots.length !== 2) return false;
  const { family } = result.operation;
  if (family === and) return outputs[0]?.isPlain === true && amount <= 0xffff;
  return family === shl && result.args[0] === slotOf(use)?.variable && amount >= 16 && amount < 32;
}

/** Whether every user reads only the low 16 bits of a 32-bit register. */
export function ignoresUpperHalf(value: Value, survey: Survey): boolean {
  return allUses(value, (use) => {
    const user = use.instruction;
    const decoded = decode(user);
    const { role, access, form } = decoded;
    if (role === 'copy') return user.result() ?? (survey.fn.traits.returnsHalfRegister && isReturned(user));
    if (access)
      return (
        access.at.data === use.position && access.kind === 'store' && access.bytes <= 2 && access.half === undefined
      );
    const { part } = decoded.sourceAt(use.position);
    if (part) return part.offset + part.bits <= 16;
    return form !== undefined && (slotBits(use) === 16 || dropsUpperHalf(use, form));
  });
}
