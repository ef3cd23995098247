/** Which opcodes of a compiler differ from the optimizer's table, which is that of one release. */
import { findOpcode, type Opcode } from '../../core/target/opcodes.js';
import { opcodeTable } from '../../core/target/tables.js';

/** Before LLVM 22, a lane mask is one bit wide whatever the wave size. */
const withWideMasks = (operands: string): string => operands.replace(/(?<![\d=])1(?!\d)/g, '64');

const sorted = (registers: readonly string[]): string => [...registers].sort().join(' ').toLowerCase();

function outlineOf({ defs, operands, reads, writes }: Opcode): string {
  const widths = operands.map(({ classes, tiedTo }) => `${classes[0]?.bits ?? 0}${tiedTo < 0 ? '' : `=${tiedTo}`}`);
  return [defs, withWideMasks(widths.join(' ')), sorted(reads), sorted(writes)].join('|');
}

/** Those whose shape differs, or that the compiler lacks. `shapes` is what plugin/shapes.h writes. */
export function foreignOpcodes(shapes: string): string[] {
  const outlines = new Map<string, string>();
  for (const line of shapes.split('\n')) {
    const [name = '', defs, operands = '', ...registers] = line.split('|');
    outlines.set(name, [defs, withWideMasks(operands), ...registers.map((each) => sorted(each.split(' ')))].join('|'));
  }
  return Object.keys(opcodeTable().opcodes).filter((name) => {
    const opcode = findOpcode(name);
    // The table has an image opcode only as a family, without operands.
    return opcode?.isKnown && !opcode.is.image && !opcode.isGeneric && outlines.get(name) !== outlineOf(opcode);
  });
}
