/** The one cost model: what an instruction is expected to leave in the final code. */
import { IdMap } from '../../support/id-map.js';
import type { Instruction, Operand } from '../ir/graph.js';
import { SCC } from '../ir/physical.js';
import { findOpcode, named, type Opcode, type OperandShape, perOpcode } from '../target/opcodes.js';
import { aluRate } from '../target/rates.js';
import { perTargetAndOpcode, type Target } from '../target/target.js';
import { movedOperand, roleOf } from './decode.js';
import { isLiteral, isScalarRegister } from './legality.js';

export interface Footprint {
  readonly instructions: number;
  readonly bytes: number;
  /** Issue cycles, in units of one simple instruction. */
  readonly cycles: number;
  /** Those of them that keep the vector unit, and how many more LLVM's model gives it than measurements do. */
  readonly vectorCycles: number;
  readonly disputedCycles: number;
  readonly cost: number;
}

// An instruction weighs as much as ten bytes. The vector unit is the scarcer one, and a vector result takes a register
// in every lane. Even what leaves no code weighs a little, so that every rewrite lowers a positive sum and rewriting ends.
const PER_INSTRUCTION = 100;
const PER_BYTE = 10;
const PER_VECTOR_INSTRUCTION = 25;
const PER_LINE = 1;
/** A slow instruction weighs as much as the short ones that would take the same time. */
const PER_EXTRA_CYCLE = PER_INSTRUCTION + PER_VECTOR_INSTRUCTION + 4 * PER_BYTE;
/** A cycle that only LLVM's model sees breaks a tie, and buys no instruction. */
const PER_DISPUTED_CYCLE = 30;

function footprint(instructions: number, bytes: number, cycles: number, isVector: boolean, extra = 0): Footprint {
  const perInstruction = PER_INSTRUCTION + (isVector ? PER_VECTOR_INSTRUCTION : 0);
  const cost =
    PER_LINE + extra + instructions * perInstruction + bytes * PER_BYTE + (cycles - instructions) * PER_EXTRA_CYCLE;
  return { instructions, bytes, cycles, vectorCycles: isVector ? cycles : 0, disputedCycles: 0, cost };
}

const simple = (count: number, isVector: boolean): Footprint => footprint(count, 4 * count, count, isVector);

const NOTHING = simple(0, false);
const MEMORY_ACCESS = footprint(1, 8, 1, false);

export const COSTS = {
  literal: 4 * PER_BYTE,
  /** A copy that register allocation removes. */
  copy: NOTHING.cost,
  scalarMove: simple(1, false).cost,
  vectorMove: simple(1, true).cost,
};

/** Generic opcodes that llc folds into their users or drops. */
const FREE_GENERIC =
  /^G_(F?CONSTANT|TRUNC|ANYEXT|BITCAST|INTTOPTR|PTRTOINT|(UN)?MERGE_VALUES|BUILD_VECTOR|CONCAT_VECTORS|FNEG|FABS|PHI|FREEZE|IMPLICIT_DEF|ASSERT_\w+|AMDGPU_CLAMP)$/;

/** The scalar instructions that each control-flow pseudo becomes. */
const LOWERED_SIZES: Record<string, number> = { SI_IF: 3, SI_ELSE: 3, SI_END_CF: 1, SI_IF_BREAK: 2, SI_LOOP: 2 };

const isFreeGeneric = named(FREE_GENERIC);
const isWideMove = named(/_PSEUDO$/);
const isConditionalMove = named(/^V_CNDMASK/);
const secondSource = perOpcode((opcode) => opcode.indexOf('src1'));
const controlFootprint = perOpcode(({ name }) => simple(LOWERED_SIZES[name] ?? 1, false));

/** An ALU opcode's footprints: as it is and shrunk, each without and with a literal. */
function aluFootprints(opcode: Opcode, target: Target): { hasShortForm: boolean; footprints: Footprint[] } {
  const short = opcode.name.endsWith('_e64') ? findOpcode(opcode.name.replace(/64$/, '32')) : undefined;
  const own = opcode.bytes || 4;
  // A source that is tied to the result may need a copy.
  const copies = opcode.operands.some(({ tiedTo }) => tiedTo >= 0) ? COSTS.copy : 0;
  const { slots, llvmSlots } = aluRate(opcode.name, target);
  const doubt = Math.max(0, llvmSlots - slots) * PER_DISPUTED_CYCLE;
  return {
    hasShortForm: short !== undefined && target.encodes(short),
    footprints: [own, own + 4, 4, 8].map((bytes) => ({
      ...footprint(1, bytes, slots, opcode.unit === 'valu', copies + doubt),
      disputedCycles: llvmSlots - slots,
    })),
  };
}

const aluFootprintsOn = perTargetAndOpcode(aluFootprints);

/** Copies within a bank vanish in register allocation; those from a scalar to a vector stay as moves. */
function plumbing(instruction: Instruction): Footprint {
  const { operands, reads, writes, explicitCount } = instruction;
  const role = roleOf(instruction);
  if ((role !== 'copy' && role !== 'tuple') || operands.length === 0) return NOTHING;
  if ((reads | writes) & SCC) return simple(1, false);
  const destination = operands[0] as Operand;
  if (isScalarRegister(destination) || (destination.kind === 'virtual' && destination.value.isGeneric)) return NOTHING;
  let moves = 0;
  for (let index = 1; index < explicitCount; index++) {
    const source = operands[index] as Operand;
    if (isScalarRegister(source)) moves += source.kind === 'virtual' ? (source.bits + 31) >> 5 : 1;
  }
  return moves ? simple(moves, true) : NOTHING;
}

/** A constant that is added to a pointer mostly ends in an offset field. */
function isConstantOffset(addition: Instruction): boolean {
  let offset = addition.operandAt(2);
  for (let hops = 0; hops < 4 && offset?.kind === 'virtual'; hops++)
    offset = offset.value.definition && movedOperand(offset.value.definition);
  return offset?.kind === 'symbol';
}

/** Whether llc will shrink a VOP3 instruction to its 4-byte encoding. */
function willShrink(instruction: Instruction): boolean {
  const { opcode, operands, defCount } = instruction;
  let hasVectorSource = false;
  for (let index = defCount; index < opcode.operands.length; index++) {
    const operand = operands[index] as Operand;
    const shape = opcode.operands[index] as OperandShape;
    if (shape.classes.length === 0 && operand.kind === 'immediate' && operand.value !== 0) return false;
    hasVectorSource ||= operand.kind === 'virtual' && operand.value.bank === 'vgpr' && shape.tiedTo < 0;
  }
  // The sources of v_cndmask cannot change places.
  const second = instruction.operandAt(secondSource(opcode));
  if (isConditionalMove(opcode)) return second?.kind === 'virtual' && second.value.bank === 'vgpr';
  return hasVectorSource || !second;
}

function hasLiteral({ opcode, operands }: Instruction, target: Target): boolean {
  for (let index = 0; index < opcode.operands.length; index++)
    if (isLiteral(operands[index] as Operand, opcode.operands[index] as OperandShape, target)) return true;
  return false;
}

function genericFootprint(instruction: Instruction): Footprint {
  const { opcode } = instruction;
  const result = instruction.result();
  if ((opcode.isKnown && isFreeGeneric(opcode)) || (opcode.name === 'G_PTR_ADD' && isConstantOffset(instruction)))
    return NOTHING;
  const isWide = result?.bits === 64 && opcode.name !== 'G_ZEXT' && opcode.name !== 'G_SEXT';
  return simple(isWide ? 2 : 1, result?.bank !== 'sgpr');
}

function selectedFootprint(instruction: Instruction, target: Target): Footprint {
  const { opcode } = instruction;
  if (opcode.isInert) return NOTHING;
  if (opcode.unit === 'pseudo') return plumbing(instruction);
  if (opcode.unit === 'control') return controlFootprint(opcode);
  if (opcode.unit === 'memory' || instruction.isOpaque) return MEMORY_ACCESS;
  if (isWideMove(opcode) && instruction.result()?.bits === 64) return simple(2, opcode.unit === 'valu');
  const { hasShortForm, footprints } = aluFootprintsOn(opcode, target);
  return footprints[
    (hasShortForm && willShrink(instruction) ? 2 : 0) + (hasLiteral(instruction, target) ? 1 : 0)
  ] as Footprint;
}

/** The footprints of one function's instructions. */
export class Costs {
  private readonly known = new IdMap<Footprint>();

  constructor(private readonly target: Target) {}

  of(instruction: Instruction): Footprint {
    const { id } = instruction;
    // A generic instruction's footprint depends on what defines its sources, which may change.
    if (instruction.opcode.isGeneric) return genericFootprint(instruction);
    if (id < 0) return selectedFootprint(instruction, this.target);
    return this.known.get(id) ?? this.known.set(id, selectedFootprint(instruction, this.target));
  }
}

/** No instruction with the ALU opcode costs less. */
export function leastCostOf(opcode: Opcode, target: Target): number {
  const { hasShortForm, footprints } = aluFootprintsOn(opcode, target);
  return (footprints[hasShortForm ? 2 : 0] as Footprint).cost;
}
