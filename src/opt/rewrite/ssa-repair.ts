/** Restores SSA form after a block has been copied, so that some values have a second definition. */
import { type Block, Instruction, Value, type VirtualOperand } from '../../core/ir/graph.js';
import { blockNumber, definition, use } from '../../core/ir/operand.js';
import { opcodeNamed } from '../../core/target/opcodes.js';
import type { Editor } from './editor.js';
import { blockOperand } from './graph-editor.js';

const MOST_BLOCKS = 256;
const MOST_USES = 256;

/** A value, or the join block whose PHI it would be. */
type Reaching = Value | Block;

const isBlock = (reaching: Reaching): reaching is Block => 'successors' in reaching;

/** Where the use needs the value: for a PHI, at the end of a predecessor. */
function blockOf(operand: VirtualOperand): Block | undefined {
  const { instruction } = operand;
  if (!instruction.opcode.isPhi) return instruction.block;
  const number = blockNumber(instruction.operands[operand.position + 1]);
  return instruction.block?.predecessors.find((block) => block.number === number);
}

/** What reaches the end of each block between the definitions and the uses, or undefined if they are too many. */
function findReaching(starts: readonly Block[], defined: ReadonlyMap<Block, Value>): Map<Block, Reaching> | undefined {
  const between = new Set(starts.filter((block) => !defined.has(block)));
  for (const block of between) {
    if (between.size > MOST_BLOCKS || block.predecessors.length === 0) return undefined;
    for (const predecessor of block.predecessors) if (!defined.has(predecessor)) between.add(predecessor);
  }
  // Every block starts with a PHI of its own; one whose inputs agree gives way to that input.
  const reaching = new Map<Block, Reaching>([...defined, ...[...between].map((block) => [block, block] as const)]);
  const final = (block: Block): Reaching => {
    let found = reaching.get(block) as Reaching;
    while (isBlock(found) && reaching.get(found) !== found) found = reaching.get(found) as Reaching;
    return found;
  };
  const order = [...between].reverse();
  for (let isSettled = false; !isSettled; ) {
    isSettled = true;
    for (const block of order) {
      const [only, ...others] =
        reaching.get(block) === block ? new Set(block.predecessors.map(final).filter((each) => each !== block)) : [];
      if (!only || others.length > 0) continue;
      reaching.set(block, only);
      isSettled = false;
    }
  }
  return new Map([...reaching.keys()].map((block) => [block, final(block)]));
}

/** `value` is defined in `home`, and `twin` stands for it at the end of `copy`. Fails if the repair is too large. */
export function repairUses(value: Value, home: Block, twin: Value, copy: Block, editor: Editor): boolean {
  if (value.useCount > MOST_USES) return false;
  const uses = value
    .uses()
    .map((operand) => ({ operand, block: blockOf(operand) }))
    .filter(({ block }) => block !== home);
  const starts = uses.flatMap(({ block }) => block ?? []);
  if (starts.length === 0) return uses.length === 0;
  const reaching =
    starts.length === uses.length &&
    findReaching(
      starts,
      new Map([
        [home, value],
        [copy, twin],
      ]),
    );
  if (!reaching) return false;

  const phis = new Map<Block, Value>();
  const valueAt = (block: Block): Value => {
    const found = reaching.get(block) as Reaching;
    if (isBlock(found) && !phis.has(found)) phis.set(found, editor.fn.adopt(Value.fresh(value.className)));
    const result = isBlock(found) ? (phis.get(found) as Value) : found;
    editor.extend(result);
    return result;
  };
  const replacements = new Map(uses.map(({ operand, block }) => [operand, valueAt(block as Block)]));
  for (const user of new Set(
    [...replacements].flatMap(([operand, replacement]) => (replacement === value ? [] : operand.instruction)),
  )) {
    const operands = user.copyOperands((operand) =>
      replacements.has(operand) ? use(replacements.get(operand) as Value, operand.subregister) : undefined,
    );
    if (user.isOpaque) return false;
    editor.replace(user, user.withOperands(operands));
  }
  // A map's iterator also visits the PHIs that these PHIs turn out to need.
  for (const [block, result] of phis) {
    const inputs = block.predecessors.flatMap((predecessor) => [use(valueAt(predecessor)), blockOperand(predecessor)]);
    editor.insert(
      new Instruction(opcodeNamed('PHI'), [definition(result), ...inputs], 1),
      block,
      block.first,
      editor.analysis.regions.of(block.first),
    );
  }
  editor.forgetDebugUsesOnCommit(value);
  return true;
}
