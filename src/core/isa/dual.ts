/** VOPD: RDNA3 and RDNA4 issue two neighbouring vector instructions of wave32 as one. llc forms the pairs. */
import type { Instruction } from '../ir/graph.js';
import { unitsOf, VCC } from '../ir/physical.js';
import { type Opcode, type OperandShape, opcodeNamed, perOpcode } from '../target/opcodes.js';
import { perTarget, type Target } from '../target/target.js';
import { pairErrataOn } from './errata.js';
import { literalsOf } from './legality.js';

/** gfx1250 pairs by other rules, and has more VGPRs than an operand can name. */
export const hasDualIssue = (target: Target): boolean =>
  target.has('vopd') && target.waveSize === 32 && !target.has('gfx1250-insts');

/** Each opcode that has a dual form, with the one that takes its two sources the other way round. */
const SWAPPED: Record<string, string | undefined> = {
  V_MOV_B32_e32: undefined,
  V_CNDMASK_B32_e32: undefined,
  V_LSHLREV_B32_e32: undefined,
  V_FMAMK_F32: undefined,
  V_DOT2C_F32_F16_e32: undefined,
  V_DOT2C_F32_BF16_e32: undefined,
  V_SUB_F32_e32: 'V_SUBREV_F32_e32',
  V_SUBREV_F32_e32: 'V_SUB_F32_e32',
  ...Object.fromEntries(
    ['ADD_F32', 'MUL_F32', 'MUL_LEGACY_F32', 'MIN_F32', 'MAX_F32', 'FMAC_F32', 'ADD_U32', 'AND_B32']
      .map((stem) => `V_${stem}_e32`)
      .concat('V_FMAAK_F32')
      .map((name) => [name, name]),
  ),
};

/** These fit only the second half of a pair. */
const SECOND_ONLY = ['V_ADD_U32_e32', 'V_AND_B32_e32', 'V_LSHLREV_B32_e32'];

export interface DualForm {
  readonly fitsFirstHalf: boolean;
  readonly isMove: boolean;
  /** With the operands at positions 1 and 2 exchanged. */
  readonly swapped: Opcode | undefined;
}

export const dualFormOf = perOpcode(({ name }): DualForm | undefined => {
  if (!Object.hasOwn(SWAPPED, name)) return undefined;
  const swapped = SWAPPED[name];
  return {
    fitsFirstHalf: !SECOND_ONLY.includes(name),
    isMove: name === 'V_MOV_B32_e32',
    swapped: swapped ? opcodeNamed(swapped) : undefined,
  };
});

/**
 * By operand position, the bits of which the two halves' VGPRs must differ in one: the results and the third sources lie
 * in two banks, the other sources in four.
 */
export const BANK_BITS: readonly number[] = [1, 3, 3, 1];

/** The same for a pair that is clear of the errata, which llc does not know. */
export const safeBankBitsOn = perTarget((target): readonly number[] =>
  BANK_BITS.map((bits, at) => (pairErrataOn(target).some(({ parityAt }) => parityAt?.includes(at)) ? 1 : bits)),
);

/** From gfx12 on, the second of two moves reads through another port. */
export const sharesNoSourcePort = (a: DualForm, b: DualForm, target: Target): boolean =>
  a.isMove && b.isMove && target.generation >= 12;

/** What an instruction reads over the scalar bus: literals, and scalar registers as their units. */
export interface BusUse {
  readonly literals: readonly number[];
  readonly scalars: readonly number[];
}

export function busUseOf(instruction: Instruction, target: Target): BusUse {
  const { operands, reads } = instruction;
  const literals = literalsOf(instruction, target).map((value) => Number(BigInt.asUintN(32, BigInt(value))));
  const first = operands[1];
  const scalars = first?.kind === 'physical' && first.isScalar ? unitsOf(first.name) : [];
  return { literals, scalars: reads & VCC ? [...scalars, ...unitsOf('vcc')] : scalars };
}

/** A pair has room for one literal, and for two reads of the bus in all. */
export function fitOnBus(a: BusUse, b: BusUse): boolean {
  if (a.literals.length + a.scalars.length + b.literals.length + b.scalars.length < 2) return true;
  const literals = new Set([...a.literals, ...b.literals]).size;
  return literals <= 1 && literals + new Set([...a.scalars, ...b.scalars]).size <= 2;
}

const VGPRS_BY_CLASS = new Map([
  ['vgpr_32', 256],
  ['vs_32', 256],
  ['av_32', 256],
  ['vgpr_32_lo128', 128],
  ['vs_32_lo128', 128],
]);

/** How many of the VGPRs, from the first, may stand for a 32-bit one in this operand; 0 if that is not known. */
export const vgprsAllowedIn = (shape: OperandShape | undefined, target: Target): number =>
  (shape && VGPRS_BY_CLASS.get(target.classOf(shape)?.name ?? '')) ?? 0;

/** One `s_delay_alu` serves up to two waits. A transcendental result takes longer, and on gfx11 an `s_waitcnt_depctr`. */
const DELAYS = { plain: { issues: 5, cost: 0.6 }, transcendental: { issues: 10, cost: 1 } };

/** For how many issues a vector instruction's reader would have to wait, and what that costs in instructions. */
export const delayOf = ({ is }: Opcode): typeof DELAYS.plain => (is.trans ? DELAYS.transcendental : DELAYS.plain);
