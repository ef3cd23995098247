/** The parts of a result that views leave out: inactive lanes' bits of a mask, and a 16-bit value's upper half. */
import type { Instruction, Region } from '../ir/instruction.js';
import { DEF, type Operand, type VirtualOperand } from '../ir/operand.js';
import { SCC } from '../ir/physical.js';
import type { Value } from '../ir/value.js';
import { constantOf, formOf, movedOperand } from '../isa/decode.js';
import { laneMaskForm } from '../isa/machine.js';
import { accessOf } from '../isa/memory.js';
import type { Analysis } from './analysis.js';
import { covers } from './exec.js';
import { isSccLive } from './scc.js';

const MOST_VISITS = 64;

const isExec = (operand: Operand | undefined): boolean =>
  operand?.kind === 'physical' && (operand.name === 'exec' || operand.name === 'exec_lo');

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

function slotBits(use: VirtualOperand, analysis: Analysis): number | undefined {
  const { instruction } = use;
  const slots = formOf(instruction, analysis.fn)?.slots;
  return slots?.find(({ source }) => instruction.operands[source as number] === use)?.variable.bits;
}

/** Whether no user can tell what a lane mask holds for the lanes outside a region. */
export function ignoresInactiveLanes(mask: Value, region: Region, analysis: Analysis): boolean {
  return allUses(mask, (use) => {
    const user = use.instruction;
    const { name } = user.opcode;
    const isInside = covers(region, user.region);
    if (use.subregister) return false;
    if (name === 'SI_IF' || name === 'SI_IF_BREAK') return isInside && user.operands[1] === use;
    if (user.opcode.is.valu) return isInside && slotBits(use, analysis) === 1;
    if (name === 'COPY') return user.result()?.bank === 'sgpr' && user.result();
    if (!laneMaskForm(user.opcode)) return false;
    const [, first, second] = user.operands;
    if (
      isInside &&
      (name.startsWith('S_AND_') ? isExec(first) || isExec(second) : name.startsWith('S_ANDN2_') && isExec(first))
    )
      return true;
    return !(user.writes & SCC && isSccLive(user.next, analysis)) && user.result();
  });
}

/** Whether a lane mask is 0 in every lane outside a region. */
export function isClearOutside(mask: Value, region: Region, depth = 0): boolean {
  const writer = mask.definition;
  if (!writer || writer.isOpaque || depth > 4) return false;
  const isClear = (operand: Operand | undefined): boolean => {
    if (operand?.kind === 'virtual') return !operand.subregister && isClearOutside(operand.value, region, depth + 1);
    return isExec(operand) ? covers(region, writer.region) : constantOf(operand, 64) === 0n;
  };
  const { name } = writer.opcode;
  const [, first, second] = writer.operands;
  if (name.startsWith('V_CMP_')) return covers(region, writer.region);
  if (name.startsWith('S_AND_B')) return isClear(first) || isClear(second);
  if (name.startsWith('S_ANDN2_B')) return isClear(first);
  if (/^S_(OR|XOR|CSELECT)_B/.test(name)) return isClear(first) && isClear(second);
  return writer.opcode.unit !== 'valu' && movedOperand(writer) !== undefined && isClear(first);
}

function isReturned(copy: Instruction): boolean {
  const [destination] = copy.operands;
  let next = copy.next;
  while (next?.opcode.isRemark) next = next.next;
  return destination?.kind === 'physical' && (destination.flags & DEF) !== 0 && next?.opcode.name === 'SI_RETURN';
}

/** Whether every user reads only the low 16 bits of a 32-bit register. */
export function ignoresUpperHalf(value: Value, analysis: Analysis): boolean {
  return allUses(value, (use) => {
    const user = use.instruction;
    const { name } = user.opcode;
    if (name === 'COPY') return user.result() ?? (analysis.fn.traits.returnsHalfRegister && isReturned(user));
    const access = accessOf(user);
    if (access) {
      const isData = ['vdata', 'data0'].some((role) => user.operands[user.opcode.indexOf(role)] === use);
      return isData && access.kind === 'store' && access.bytes <= 2 && !access.operation;
    }
    const other = constantOf(user.operands[user.operands[1] === use ? 2 : 1], 32) ?? Number.NaN;
    if (/^[SV]_AND_B32(_e\d+)?$/.test(name)) return other <= 0xffff;
    if (/^V_LSHLREV_B32_e\d+$/.test(name)) return user.operands[2] === use && other >= 16 && other < 32;
    const selectsHigh = ['src0', 'src1', 'src2'].some((role) => user.field(`${role}_modifiers`) > 3);
    return slotBits(use, analysis) === 16 && !selectsHigh;
  });
}

/**
 * Up to gfx9 most 16-bit opcodes clear the upper half of their register, and llc drops zero extensions on the
 * strength of it. Those with op_sel, such as gfx9's min3, keep it instead.
 */
export function clearsUpperHalf({ opcode }: Instruction, { target }: Analysis): boolean {
  if (opcode.is.salu) return true;
  return (
    target.generation === 8 ||
    (target.generation === 9 && opcode.indexOf('op_sel') < 0 && !/^V_(MA[CD]|FMA)/.test(opcode.name))
  );
}
