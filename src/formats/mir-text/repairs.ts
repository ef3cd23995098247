/** What llc writes into a function's body and cannot read. The repairs outside the body are in ../resume. */

import { physical } from '../../core/ir/fixed-operands.js';
import { DEF, IMPLICIT } from '../../core/ir/flags.js';
import type { Operand } from '../../core/ir/graph.js';
import type { Opcode } from '../../core/target/opcodes.js';
import type { Release } from '../../core/target/releases.js';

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

/** No release reads `nomerge`. The code computes the same without it. */
export function repairSpelling(body: string, { unreadable }: Release): string {
  let text = unreadable.poisonAddresses ? body.replaceAll(' poison`', ' undef`') : body;
  for (const flag of ['nomerge', ...unreadable.flags])
    if (text.includes(`${flag} `))
      text = text.replace(new RegExp(`^((?:[^;"\\n=]*=)?[ \\t]*(?:[a-z]+ )*?)${flag} `, 'gm'), '$1');
  return text;
}
