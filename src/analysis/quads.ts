/**
 * llc's whole-quad pass runs after us. It switches a quad's helper lanes on for whatever feeds a derivative, off for
 * stores, and leaves them as they are for the rest. Code that works lane by lane cannot tell. Code that looks across
 * lanes can, and any rewrite may move a switch past it.
 */
import type { Instruction } from '../ir/instruction.js';
import { IMPLICIT, type Operand, type VirtualOperand } from '../ir/operand.js';
import { EXEC, SCC, VCC } from '../ir/physical.js';
import type { Value } from '../ir/value.js';
import { laneMaskForm } from '../isa/machine.js';
import { named } from '../target/opcodes.js';
import type { Analysis } from './analysis.js';
import { resolve } from './resolve.js';
import { isSccLive } from './scc.js';
import { isUniform } from './uniformity.js';
import { Viewer } from './view.js';

const marksQuads = named(/^(WQM|(LDS|DS)_(PARAM|DIRECT)_LOAD)$/);
const takesMaskByLane = named(/^(SI_(IF|IF_BREAK|LOOP|END_CF|KILL_I1_\w+|DEMOTE_I1)|V_(CNDMASK|ADDC|SUBB).*)$/);
const QUAD_INTRINSIC = /^llvm\.amdgcn\.(wqm$|image\.(sample|gather|getlod)|lds\.(param|direct))/;
const ACROSS_LANES = /^llvm\.amdgcn\.(ballot|[if]cmp|readfirstlane|wave\.reduce)/;

export const needsQuads = (instruction: Instruction, isPixelShader: boolean): boolean =>
  instruction.opcode.isGeneric
    ? QUAD_INTRINSIC.test(instruction.intrinsic)
    : (instruction.opcode.is.quad && isPixelShader) || marksQuads(instruction.opcode);

const isExec = (operand: Operand): boolean =>
  operand.kind === 'physical' && operand.bit === EXEC && !(operand.flags & IMPLICIT);

/** Whether some result could depend on whether helper lanes are on. */
export function readsHelperLanes(analysis: Analysis): boolean {
  const masks = new Set<Value>();
  const isSameInAllLanes = (mask: Value | undefined, at: Instruction): boolean =>
    mask !== undefined && isUniform(resolve(mask, 0, 1, at), new Viewer(analysis, at));
  /** Whether an instruction that reads a mask, or EXEC, keeps its bits apart. */
  const isLaneWise = (user: Instruction, use?: VirtualOperand): boolean => {
    const [{ opcode }, result] = [user, user.result()];
    if (use?.subregister) return false;
    if (takesMaskByLane(opcode)) return !opcode.is.valu || use?.position === opcode.indexOf('src2');
    // llc branches on a uniform mask after an `and` with EXEC, and on a vote as it is.
    const maker = opcode.name === 'COPY' ? use?.value.definition : user;
    if (user.writes & VCC) return maker?.operands.some(isExec) || isSameInAllLanes(use?.value, user);
    if (result?.bank !== 'sgpr' || !(opcode.isPhi || opcode.name === 'COPY' || laneMaskForm(opcode))) return false;
    masks.add(result);
    return !(user.writes & SCC && isSccLive(user.next, analysis)) || isSameInAllLanes(result, user);
  };
  for (const instruction of analysis.instructions()) {
    const { opcode, operands } = instruction;
    if (opcode.isGeneric && ACROSS_LANES.test(instruction.intrinsic)) return true;
    if (opcode.name === 'V_READFIRSTLANE_B32' || (operands.some(isExec) && !isLaneWise(instruction))) return true;
    const mask = opcode.is.valu ? instruction.result(opcode.indexOf('sdst')) : undefined;
    if (mask) masks.add(mask);
  }
  for (const mask of masks) if (!mask.uses().every((use) => isLaneWise(use.instruction, use))) return true;
  return false;
}
