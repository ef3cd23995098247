/**
 * llc's whole-quad pass runs after us. It switches a quad's helper lanes on for whatever feeds a derivative, off for
 * stores, and leaves them as they are for the rest. Code that works lane by lane cannot tell. Code that looks across
 * lanes can, and any rewrite may move a switch past it.
 */
import type { Instruction, Value, VirtualOperand } from '../ir/graph.js';
import { isExplicitExec } from '../ir/operand.js';
import { SCC, VCC } from '../ir/physical.js';
import { decode } from '../isa/decode.js';
import type { Role } from '../isa/roles.js';
import { slotBits } from './register-use.js';
import { resolve } from './resolve.js';
import { isSccLive } from './scc.js';
import type { Survey } from './survey.js';
import { isUniform } from './uniformity.js';
import { Viewer } from './view.js';

const STEERS_LANES: readonly Role[] = ['if', 'break', 'loop', 'endIf', 'kill', 'demote'];

/** Whether some result could depend on whether helper lanes are on. */
export function readsHelperLanes(survey: Survey): boolean {
  const masks = new Set<Value>();
  const isSameInAllLanes = (mask: Value | undefined, user: Instruction): boolean =>
    mask !== undefined && isUniform(resolve(mask, 0, 1, new Viewer(survey, user)), new Viewer(survey, user));
  /** Whether an instruction that reads a mask, or EXEC, keeps its bits apart. */
  const isLaneWise = (user: Instruction, use?: VirtualOperand): boolean => {
    const [{ role, maskForm }, result] = [decode(user), user.result()];
    if (use?.subregister) return false;
    if (STEERS_LANES.includes(role) || (use && user.opcode.is.valu && slotBits(use) === 1)) return true;
    // llc branches on a uniform mask after an `and` with EXEC, and on a vote as it is.
    const maker = role === 'copy' ? use?.value.definition : user;
    if (user.writes & VCC) return maker?.operands.some(isExplicitExec) || isSameInAllLanes(use?.value, user);
    if (result?.bank !== 'sgpr' || !(user.opcode.isPhi || role === 'copy' || maskForm)) return false;
    masks.add(result);
    return !(user.writes & SCC && isSccLive(user.next, survey)) || isSameInAllLanes(result, user);
  };
  for (const instruction of survey.instructions()) {
    const { opcode, operands } = instruction;
    if (decode(instruction).traits.seesLanes || (operands.some(isExplicitExec) && !isLaneWise(instruction)))
      return true;
    const mask = opcode.is.valu ? instruction.result(opcode.indexOf('sdst')) : undefined;
    if (mask) masks.add(mask);
  }
  for (const mask of masks) if (!mask.uses().every((use) => isLaneWise(use.instruction, use))) return true;
  return false;
}
