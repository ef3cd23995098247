/** Allocated code as the stretches in which instructions may move, and the values that their registers hold. */

import type { PhysicalOperand } from '../../../core/ir/fixed-operands.js';
import { DEF, EARLY_CLOBBER, IMPLICIT } from '../../../core/ir/flags.js';
import type { Block, Instruction, Operand } from '../../../core/ir/graph.js';
import { EXEC, isHalfRegister, MODE, unitsOf, VGPR_UNITS } from '../../../core/ir/physical.js';
import { type BusUse, busUseOf, type DualForm, dualFormOf, vgprsAllowedIn } from '../../../core/isa/dual.js';
import type { DualHalf } from '../../../core/isa/errata.js';
import { perOpcode } from '../../../core/target/opcodes.js';
import type { Target } from '../../../core/target/target.js';

/** What one 32-bit register holds, from a write to the last read. An instruction that updates it in place continues it. */
export class Web {
  /** The nodes that read or write it. */
  readonly nodes: Node[] = [];
  /** It may move to any VGPR below this. 0 pins it. */
  limit: number;
  isLiveOut = false;
  /** A DPP instruction has written it. */
  isLaneResult = false;

  constructor(
    public unit: number,
    readonly isLiveIn: boolean,
  ) {
    this.limit = isLiveIn || unit >= VGPR_UNITS ? 0 : VGPR_UNITS;
  }
}

/** An instruction, or a bundle of them. */
export class Node implements DualHalf {
  /** What its operands name as sources. */
  readonly reads: Web[] = [];
  readonly writes: Web[] = [];
  /** By operand position, those of its first instruction. */
  readonly operands: Web[][] = [];
  readonly dual: (DualForm & BusUse) | undefined;
  readonly instruction: Instruction;
  readonly isMemory: boolean;
  /** Its place in the order under consideration. */
  position: number;

  constructor(
    readonly instructions: readonly Instruction[],
    /** Its place in llc's order. */
    readonly index: number,
    target: Target,
  ) {
    this.instruction = instructions[0] as Instruction;
    this.isMemory = instructions.some(({ opcode }) => opcode.unit === 'memory');
    const form = dualFormOf(this.instruction.opcode);
    this.dual = form && { ...form, ...busUseOf(this.instruction, target) };
    this.position = index;
  }

  /** The VGPR in an explicit operand. */
  portAt(position: number): Web | undefined {
    const web = position < this.instruction.explicitCount ? this.operands[position]?.[0] : undefined;
    return web && web.unit < VGPR_UNITS ? web : undefined;
  }

  get name(): string {
    return this.instruction.opcode.name;
  }

  vgprAt(position: number): number {
    return this.portAt(position)?.unit ?? -1;
  }

  get hasInlineConstant(): boolean {
    return this.instruction.operandAt(1)?.kind === 'immediate' && this.dual?.literals.length === 0;
  }

  get readsLaneResult(): boolean {
    return this.reads.some((web) => web.isLaneResult);
  }
}

/** Makes this the order under consideration. */
export function setPositions(order: readonly Node[]): void {
  for (const [position, node] of order.entries()) node.position = position;
}

export type Group = readonly Instruction[];

/** Instructions and whole bundles. */
export function groupsOf(block: Block): Group[] {
  const groups: Instruction[][] = [];
  for (let each = block.first; each; each = each.next) {
    if (each.bundle === 'inner' || each.bundle === 'last') groups.at(-1)?.push(each);
    else if (!each.opcode.isInert) groups.push([each]);
  }
  return groups;
}

export interface Region {
  readonly nodes: readonly Node[];
  readonly webs: readonly Web[];
}

/** Whether its operands tell all that it depends on, apart from memory. */
export function isMovable(instruction: Instruction): boolean {
  const { opcode, operands, writes, annotations, location } = instruction;
  if (opcode.is.effects || writes & (EXEC | MODE) || annotations !== location) return false;
  if (operands.some(({ kind }) => kind === 'symbol')) return false;
  // One that writes no register, such as a hint, is there for its place.
  return opcode.unit === 'memory' || ((opcode.unit === 'valu' || opcode.unit === 'salu') && writes !== 0);
}

/** An implicit write names a whole tuple, of which the instruction writes a part. */
export const writesWhole = ({ name, flags }: PhysicalOperand): boolean => !(flags & IMPLICIT) && !isHalfRegister(name);

/** Others cross lanes, or constrain their registers in ways that the operands' classes do not say. */
function takesAnyRegisters({ isOpaque, opcode, operands }: Instruction): boolean {
  const { convergent, valu, buffer, flat, ds } = opcode.is;
  if (isOpaque || convergent || !(valu || buffer || flat || ds)) return false;
  return operands.every((each) => each.kind !== 'physical' || !(each.suffix || each.flags & EARLY_CLOBBER));
}

const tiedResultsOf = perOpcode(({ operands }) => operands.map(({ tiedTo }) => tiedTo).filter((at) => at >= 0));

class RegionBuilder {
  readonly webs: Web[] = [];
  readonly current = new Map<number, Web>();

  constructor(private readonly target: Target) {}

  add(node: Node): void {
    for (const side of [0, DEF])
      for (const instruction of node.instructions.slice(Number(node.instructions.length > 1)))
        this.addOperands(node, instruction, side);
  }

  private addOperands(node: Node, instruction: Instruction, side: number): void {
    const { opcode, operands } = instruction;
    const isFree = takesAnyRegisters(instruction) && !(side && node.isMemory);
    for (let position = 0; position < operands.length; position++) {
      const operand = operands[position] as Operand;
      if (operand.kind !== 'physical' || (operand.flags & DEF) !== side || operand.bit & (EXEC | MODE)) continue;
      const isTied = operand.suffix !== '' || tiedResultsOf(opcode).includes(position);
      const begins = side !== 0 && !isTied && (operand.isScalar || writesWhole(operand));
      const webs = unitsOf(operand.name).map(
        (unit) => (begins ? undefined : this.current.get(unit)) ?? this.begin(unit, !begins),
      );
      const limit =
        isFree && webs.length === 1 && !operand.isScalar && !isHalfRegister(operand.name)
          ? vgprsAllowedIn(opcode.operands[position], this.target)
          : 0;
      for (const web of webs) {
        web.limit = Math.min(web.limit, limit);
        if (web.nodes.at(-1) !== node) web.nodes.push(node);
        if (side && opcode.is.dpp) web.isLaneResult = true;
        (side ? node.writes : node.reads).push(web);
      }
      if (instruction === node.instruction) node.operands[position] = webs;
    }
  }

  private begin(unit: number, isLiveIn: boolean): Web {
    const web = new Web(unit, isLiveIn);
    this.current.set(unit, web);
    this.webs.push(web);
    return web;
  }
}

/** `isLiveAfter` tells of the VGPRs behind the last of the instructions. */
export function regionOf(groups: readonly Group[], isLiveAfter: (unit: number) => boolean, target: Target): Region {
  const builder = new RegionBuilder(target);
  const nodes = groups.map((group, index) => new Node(group, index, target));
  for (const node of nodes) builder.add(node);
  for (const [unit, web] of builder.current) {
    web.isLiveOut = unit >= VGPR_UNITS || isLiveAfter(unit);
    if (web.isLiveOut) web.limit = 0;
  }
  return { nodes, webs: builder.webs };
}
