/** What llc writes into a function's body and cannot read. The repairs outside the body are in ../resume. */
import { DEF, IMPLICIT, type Operand, physical } from '../../core/ir/operand.js';
import type { Opcode } from '../../core/target/opcodes.js';

/**
 * In wave32 llc prints an opcode's own implicit VCC operand as `$vcc_lo`, but its parser demands `$vcc`.
 * Renames it in `operands`, and tells whether it did.
 */
export function repairImplicitVcc(opcode: Opcode, operands: Operand[]): boolean {
  let isRepaired = false;
  for (const [listed, flags] of [
    [opcode.writes, IMPLICIT | DEF],
    [opcode.reads, IMPLICIT],
  ] as const) {
    if (!listed.includes('vcc')) continue;
    const find = (name: string): number =>
      operands.findIndex(
        (each) => each.kind === 'physical' && each.name === name && (each.flags & (IMPLICIT | DEF)) === flags,
      );
    const index = find('vcc_lo');
    const operand = operands[index];
    if (operand?.kind !== 'physical' || find('vcc') >= 0) continue;
    operands[index] = physical('vcc', operand.flags, operand.suffix);
    isRepaired = true;
  }
  return isRepaired;
}

const flagPattern = (flag: string): RegExp => new RegExp(`^((?:[^;"\\n=]*=)?[ \\t]*(?:[a-z]+ )*?)${flag} `, 'gm');
const [NOMERGE, NUSW] = [flagPattern('nomerge'), flagPattern('nusw')];

/** No release reads `nomerge`, and LLVM 19 neither `nusw` nor a poison address. The code computes the same without them. */
export function repairSpelling(body: string, isOldDialect: boolean): string {
  const text = body.includes('nomerge ') ? body.replace(NOMERGE, '$1') : body;
  if (!isOldDialect) return text;
  return (text.includes('nusw ') ? text.replace(NUSW, '$1') : text).replaceAll(' poison`', ' undef`');
}
