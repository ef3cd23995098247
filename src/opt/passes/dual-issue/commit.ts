/** Writes a region's new order and registers into its block. */

import { physical } from '../../../core/ir/fixed-operands.js';
import { DEF, KILLED } from '../../../core/ir/flags.js';
import type { Block, Instruction, Operand } from '../../../core/ir/graph.js';
import { unitsOf, vgprNamed } from '../../../core/ir/physical.js';
import { type Node, setPositions } from './region.js';

const NO_REGISTER = physical('noreg');

function operandOf(node: Node, operand: Operand, position: number): Operand {
  const webs = node.operands[position];
  if (operand.kind !== 'physical' || !webs) return operand;
  const [web] = webs;
  const name = web && web.unit !== unitsOf(operand.name)[0] ? vgprNamed(web.unit) : operand.name;
  const isOvertaken = (other: Node): boolean => other.index < node.index && other.position > node.position;
  const isReadLater = !(operand.flags & DEF) && webs.some(({ nodes }) => nodes.some(isOvertaken));
  const flags = isReadLater ? operand.flags & ~KILLED : operand.flags;
  return name === operand.name && flags === operand.flags ? operand : physical(name, flags, operand.suffix);
}

function instructionsOf(node: Node, isSwapped: boolean): readonly Instruction[] {
  const { instruction } = node;
  const operands = instruction.operands.map((operand, position) => operandOf(node, operand, position));
  if (isSwapped) operands.splice(1, 2, ...operands.slice(1, 3).reverse());
  const opcode = (isSwapped && node.dual?.swapped) || instruction.opcode;
  const isSame = opcode === instruction.opcode && operands.every((each, at) => each === instruction.operands[at]);
  return isSame ? node.instructions : [instruction.withOperands(operands, opcode)];
}

/** The register that it names may hold something else by now. */
function withoutPlace(debug: Instruction): Instruction {
  if (!debug.operands.some(({ kind }) => kind === 'physical')) return debug;
  return debug.withOperands(debug.operands.map((each) => (each.kind === 'physical' ? NO_REGISTER : each)));
}

/** Comments and debug instructions go behind the region. `touched` hears of each instruction that is added or erased. */
export function commit(
  nodes: readonly Node[],
  order: readonly Node[],
  swapped: ReadonlySet<Node>,
  touched: (instruction: Instruction) => void,
): void {
  const first = (nodes[0] as Node).instruction;
  const end = nodes.at(-1)?.instructions.at(-1)?.next;
  const block = first.block as Block;
  const inert: Instruction[] = [];
  for (let each: Instruction | undefined = first; each && each !== end; each = each.next) {
    if (each.opcode.isInert && each.bundle === 'none') inert.push(withoutPlace(each));
    block.remove(each);
  }
  setPositions(order);
  for (const node of order) {
    const written = instructionsOf(node, swapped.has(node));
    for (const each of written) block.insert(each, end);
    if (written !== node.instructions) for (const each of [...written, ...node.instructions]) touched(each);
  }
  for (const each of inert) block.insert(each, end);
}
