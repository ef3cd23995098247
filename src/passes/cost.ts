/** The one cost model: what an instruction is expected to leave in the final code. */
import { resolveOperand } from '../analysis/resolve.js';
import { type Instruction, SCC } from '../ir/instruction.js';
import { isLiteral } from '../ir/legality.js';
import type { Operand } from '../ir/operand.js';
import { findOpcode, type Opcode, type OperandShape } from '../target/opcodes.js';
import type { Target } from '../target/target.js';

export interface Footprint {
  readonly instructions: number;
  readonly bytes: number;
  /** Issue cycles, in units of one simple instruction. */
  readonly cycles: number;
  readonly isVector: boolean;
}

const NOTHING: Footprint = { instructions: 0, bytes: 0, cycles: 0, isVector: false };
const simple = (count: number, isVector: boolean): Footprint => ({
  instructions: count,
  bytes: 4 * count,
  cycles: count,
  isVector,
});

/** Generic opcodes that llc folds into their users or drops. */
const FREE_GENERIC =
  /^G_(F?CONSTANT|TRUNC|ANYEXT|BITCAST|INTTOPTR|PTRTOINT|(UN)?MERGE_VALUES|BUILD_VECTOR|CONCAT_VECTORS|FNEG|FABS|PHI|FREEZE|IMPLICIT_DEF|ASSERT_\w+|AMDGPU_CLAMP)$/;

/** The scalar instructions that each control-flow pseudo becomes. */
const LOWERED_SIZES: Record<string, number> = { SI_IF: 3, SI_ELSE: 3, SI_END_CF: 1, SI_IF_BREAK: 2, SI_LOOP: 2 };

interface OpcodeCost {
  readonly isFree: boolean;
  readonly hasShortForm: boolean;
  readonly cycles: number;
}

const opcodeCosts = new WeakMap<Target, (OpcodeCost | undefined)[]>();

function opcodeCost(opcode: Opcode, target: Target): OpcodeCost {
  let costs = opcodeCosts.get(target);
  if (!costs) {
    costs = [];
    opcodeCosts.set(target, costs);
  }
  let cost = costs[opcode.id];
  if (!cost) {
    const short = opcode.name.endsWith('_e64') ? findOpcode(opcode.name.replace(/64$/, '32')) : undefined;
    const isFree = opcode.isKnown && FREE_GENERIC.test(opcode.name);
    cost = costs[opcode.id] = {
      isFree,
      hasShortForm: short !== undefined && target.encodes(short),
      cycles: target.issueCycles(opcode),
    };
  }
  return cost;
}

const isScalarRegister = (operand: Operand | undefined): boolean =>
  operand?.kind === 'virtual'
    ? operand.value.bank === 'sgpr'
    : operand?.kind === 'physical' && !/^[va]gpr/.test(operand.name);

/** Copies within a bank vanish in register allocation; those from a scalar to a vector stay as moves. */
function plumbing({ opcode, operands, reads, writes }: Instruction): Footprint {
  const [destination, ...sources] = operands;
  if (opcode.name !== 'COPY' && opcode.name !== 'REG_SEQUENCE') return NOTHING;
  if ((reads | writes) & SCC) return simple(1, false);
  if (isScalarRegister(destination) || (destination?.kind === 'virtual' && destination.value.isGeneric)) return NOTHING;
  const moved = sources
    .filter(isScalarRegister)
    .map((source) => (source.kind === 'virtual' ? Math.ceil(source.bits / 32) : 1));
  return simple(
    moved.reduce((sum, count) => sum + count, 0),
    true,
  );
}

/** A constant that is added to a pointer mostly ends in an offset field. */
function isConstantOffset(addition: Instruction): boolean {
  const offset = addition.register(2);
  return offset !== undefined && resolveOperand(offset, offset.bits, addition).kind === 'constant';
}

/** Whether llc will shrink a VOP3 instruction to its 4-byte encoding. */
function willShrink({ opcode, operands, defCount }: Instruction): boolean {
  let hasVectorSource = false;
  for (let index = defCount; index < opcode.operands.length; index++) {
    const [operand, shape] = [operands[index], opcode.operands[index] as OperandShape];
    if (shape.classes.length === 0 && operand?.kind === 'immediate' && operand.value !== 0) return false;
    hasVectorSource ||= operand?.kind === 'virtual' && operand.value.bank === 'vgpr' && shape.tiedTo < 0;
  }
  // The sources of v_cndmask cannot change places.
  const second = operands[opcode.indexOf('src1')];
  if (opcode.name.startsWith('V_CNDMASK')) return second?.kind === 'virtual' && second.value.bank === 'vgpr';
  return hasVectorSource || !second;
}

export function footprintOf(instruction: Instruction, target: Target): Footprint {
  const { opcode, operands } = instruction;
  if (opcode.isRemark) return NOTHING;
  if (opcode.unit === 'pseudo') return plumbing(instruction);
  const { isFree, hasShortForm, cycles } = opcodeCost(opcode, target);
  if (opcode.isGeneric) {
    const result = instruction.result();
    if (isFree || (opcode.name === 'G_PTR_ADD' && isConstantOffset(instruction))) return NOTHING;
    return simple(
      result?.bits === 64 && opcode.name !== 'G_ZEXT' && opcode.name !== 'G_SEXT' ? 2 : 1,
      result?.bank !== 'sgpr',
    );
  }
  if (opcode.unit === 'control') return simple(LOWERED_SIZES[opcode.name] ?? 1, false);
  if (opcode.unit === 'memory' || instruction.isOpaque)
    return { instructions: 1, bytes: 8, cycles: 1, isVector: false };
  const isVector = opcode.unit === 'valu';
  if (opcode.name.endsWith('_PSEUDO') && instruction.result()?.bits === 64) return simple(2, isVector);
  const hasLiteral = opcode.operands.some((shape, index) => isLiteral(operands[index] as Operand, shape, target));
  const bytes = (hasShortForm && willShrink(instruction) ? 4 : opcode.bytes || 4) + (hasLiteral ? 4 : 0);
  return { instructions: 1, bytes, cycles, isVector };
}

// An instruction weighs as much as ten bytes or three extra cycles. The vector unit is the scarcer one, and a
// vector result takes a register in every lane. Even what leaves no code weighs a little, so that every rewrite
// lowers a positive sum and rewriting ends.
const PER_INSTRUCTION = 100;
const PER_BYTE = 10;
const PER_EXTRA_CYCLE = 30;
const PER_VECTOR_INSTRUCTION = 25;
const PER_LINE = 1;

/** No vector instruction costs less. */
export const SHORTEST_INSTRUCTION = PER_LINE + PER_INSTRUCTION + PER_VECTOR_INSTRUCTION + 4 * PER_BYTE;

export function costOf(instruction: Instruction, target: Target): number {
  const { instructions, bytes, cycles, isVector } = footprintOf(instruction, target);
  const perInstruction = PER_INSTRUCTION + (isVector ? PER_VECTOR_INSTRUCTION : 0);
  return PER_LINE + instructions * perInstruction + bytes * PER_BYTE + (cycles - instructions) * PER_EXTRA_CYCLE;
}
