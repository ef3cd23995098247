/** The opcodes that move a word between lanes, other than by DPP. */
import { perOpcode } from '../target/opcodes.js';
import type { Target } from '../target/target.js';

/** A lane's value of the operand with this role. */
export type OperandValue = (role: string) => number;

export interface Shuffle {
  /** The role of the operand that moves. */
  readonly data: string;
  /** The lane that a lane reads from, or, if it `sends`, writes to. */
  readonly partner: (lane: number, operand: OperandValue, target: Target) => number;
  readonly sends?: boolean;
  /** What a lane gets from a partner that is off: by default 0. */
  readonly fromInactive?: (operand: OperandValue) => 'value' | 'zero' | 'old';
}

/** gfx10 and gfx11 keep to each half of a wave64. */
function addressed(lane: number, operand: OperandValue, { generation, waveSize }: Target): number {
  const reach = generation === 10 || generation === 11 ? 32 : waveSize;
  return lane - (lane % reach) + (((operand('addr') + operand('offset')) >>> 2) % reach);
}

function swizzled(lane: number, operand: OperandValue): number {
  const pattern = operand('offset');
  if (pattern & 0x8000) return (lane & ~3) + ((pattern >> (2 * (lane & 3))) & 3);
  return (lane & 32) + ((((lane & pattern) | (pattern >> 5)) ^ (pattern >> 10)) & 31);
}

/** llc keeps "fetch inactive" and "bound control" in the op_sel bits of the first two sources. */
const OP_SEL = 4;
const byControlBits: Shuffle['fromInactive'] = (operand) =>
  operand('src0_modifiers') & OP_SEL ? 'value' : operand('src1_modifiers') & OP_SEL ? 'zero' : 'old';

const inRow = (rowFlip: number, isPerLane: boolean): Shuffle => ({
  data: 'src0',
  fromInactive: byControlBits,
  partner(lane, operand) {
    const place = isPerLane ? operand('src1') : operand(lane & 8 ? 'src2' : 'src1') >>> (4 * (lane & 7));
    return ((lane & ~15) ^ rowFlip) + (place & 15);
  },
});

export const SHUFFLES: Record<string, Shuffle> = {
  DS_BPERMUTE_B32: { data: 'data0', partner: addressed },
  DS_PERMUTE_B32: { data: 'data0', partner: addressed, sends: true },
  DS_SWIZZLE_B32: { data: 'addr', partner: swizzled },
  V_PERMLANE16_B32_e64: inRow(0, false),
  V_PERMLANEX16_B32_e64: inRow(16, false),
  V_PERMLANE16_VAR_B32_e64: inRow(0, true),
  V_PERMLANEX16_VAR_B32_e64: inRow(16, true),
  V_PERMLANE64_B32: {
    data: 'src0',
    partner: (lane, _, { waveSize }) => (lane ^ 32) % waveSize,
    fromInactive: () => 'value',
  },
};

export const shuffleOf = perOpcode(({ name, isKnown }) => (isKnown ? SHUFFLES[name] : undefined));
