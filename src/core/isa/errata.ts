/**
 * Where the hardware differs from its manuals. The editor, the pairing after allocation, the interpreter and the judges
 * of final code all read this table, and docs/errata.md is made from it.
 */

import { DEF, IMPLICIT } from '../ir/flags.js';
import type { Instruction, Operand } from '../ir/graph.js';
import { named, type Opcode } from '../target/opcodes.js';
import { perTarget, perTargetAndOpcode, type Target } from '../target/target.js';
import { decode } from './decode.js';
import { isScalarRegister } from './legality.js';

/** One half of a VOPD pair. Positions are those of its short encoding: the result, then the sources. */
export interface DualHalf {
  /** Its opcode's name, in either letter case. */
  readonly name: string;
  /** -1 for anything but a VGPR. */
  vgprAt(position: number): number;
  readonly hasInlineConstant: boolean;
  /** One of its sources comes straight from a DPP instruction. */
  readonly readsLaneResult: boolean;
}

interface Described {
  readonly name: string;
  readonly form: string;
  readonly affects: (target: Target) => boolean;
  readonly effect: string;
  readonly source: string;
  /** Sources differ, or the fault takes more than this form. We never make it, and `verify` lets it pass. */
  readonly isPrecaution?: true;
}

export interface InstructionErratum extends Described {
  readonly kind: 'instruction';
  readonly isOpcode: (opcode: Opcode) => boolean;
  /** By default every instruction with such an opcode. */
  readonly matches?: (instruction: Instruction) => boolean;
  /** It is certain that DPP acts on this source in place of the first. */
  readonly movedSource?: number;
}

export interface PairErratum extends Described {
  readonly kind: 'pair';
  readonly matches: (x: DualHalf, y: DualHalf) => boolean;
  /** The positions at which the halves' VGPRs must differ in their lowest bit. */
  readonly parityAt?: readonly number[];
}

/** A hazard that llc pads with `s_nop`, unless inline assembly hides one of the two instructions from it. */
export interface HazardErratum extends Described {
  readonly kind: 'hazard';
  readonly isWriter: (opcode: Opcode) => boolean;
  readonly through: 'sgpr' | 'vgpr';
  readonly isReader: (opcode: Opcode, writer: Opcode) => boolean;
  readonly waitStates: number;
}

export type Erratum = InstructionErratum | PairErratum | HazardErratum;

const llvm = (number: number, kind = 'pull'): string =>
  `[LLVM ${number}](https://github.com/llvm/llvm-project/${kind}/${number})`;
const HAZARD_RECOGNIZER = "LLVM's `GCNHazardRecognizer.cpp`";

const isGfx1250 = (target: Target): boolean => target.has('gfx1250-insts');
const isGfx950 = (target: Target): boolean => target.has('gfx950-insts');
const isGfx11 = ({ generation }: Target): boolean => generation === 11;
const hasGcnHazards = ({ generation }: Target): boolean => generation === 8 || generation === 9;

const isReversedShift = named(/^V_(LSHL|LSHR|ASHR)REV_\w+_dpp$/);
const isPackedF32 = named(/^V_PK_(ADD|MUL|FMA)_F32$/);
const isDot = named(/^V_DOT\d/);
const isVectorAlu = ({ unit }: Opcode): boolean => unit === 'valu';
const isVectorMemory = ({ is }: Opcode): boolean => is.flat || is.buffer || is.image;

const sourcesOf = (instruction: Instruction) => decode(instruction).modifiers?.sources ?? [];

/** For each source of a packed instruction, whether its low lane reads the upper half. This is `op_sel`. */
const lowFromHigh = (instruction: Instruction): boolean[] =>
  sourcesOf(instruction).map(({ halves }) => Boolean(halves?.[0]));

const sourceOperand = (instruction: Instruction, index: number): Operand | undefined =>
  instruction.operandAt(instruction.opcode.indexOf(`src${index}`));

const SOURCE_POSITIONS = [1, 2, 3];
const reads = (half: DualHalf, isSought: (vgpr: number) => boolean): boolean =>
  SOURCE_POSITIONS.some((position) => half.vgprAt(position) >= 0 && isSought(half.vgprAt(position)));

const SHARED_PORTS = [1, 2];
const shareParity = (a: number, b: number): boolean => a >= 0 && b >= 0 && (a ^ b) % 2 === 0;
const isDotWithConstant = (half: DualHalf): boolean => half.hasInlineConstant && /dot2/i.test(half.name);

const OF_INSTRUCTIONS: InstructionErratum[] = [
  {
    kind: 'instruction',
    name: 'dpp-reversed-subtract',
    form: 'DPP on an integer `subrev` or `subbrev`',
    affects: (target) => target.has('dpp'),
    effect: 'The lanes of src1 are moved, not those of src0.',
    source: `${llvm(216835)}; Mesa's \`README-ISA.md\``,
    isOpcode: named(/^V_SUBB?REV_(CO_)?U\w+_dpp$/),
    movedSource: 1,
  },
  {
    kind: 'instruction',
    name: 'dpp-reversed-shift',
    form: 'DPP on `lshlrev`, `lshrrev` or `ashrrev`',
    affects: (target) => target.has('dpp') && target.generation < 11,
    effect: 'The lanes of src1 are moved, not those of src0.',
    source: `${llvm(216835)}; Mesa's \`README-ISA.md\``,
    isOpcode: isReversedShift,
    movedSource: 1,
  },
  {
    kind: 'instruction',
    name: 'dpp-reversed-shift-disputed',
    form: 'DPP on `lshlrev`, `lshrrev` or `ashrrev`',
    affects: ({ generation }) => generation >= 11,
    effect: 'LLVM found these right here, and Mesa refuses them.',
    source: `${llvm(216835)}; Mesa's \`aco_ir.cpp\``,
    isPrecaution: true,
    isOpcode: isReversedShift,
  },
  {
    kind: 'instruction',
    name: 'dpp-scalar-source',
    form: 'DPP whose src1 is an SGPR',
    affects: (target) => isGfx11(target) && !target.has('dpp-src1-sgpr'),
    effect: "These GPUs have no such form, though LLVM 22's verifier accepts it.",
    source: llvm(164241),
    isOpcode: ({ is }) => is.dpp && is.vop3,
    matches: (instruction) => [sourceOperand(instruction, 1)].some((each) => each && isScalarRegister(each)),
  },
  {
    kind: 'instruction',
    name: 'dpp-long-encoding',
    form: 'DPP in the VOP3 or VOP3P encoding',
    affects: ({ generation }) => generation >= 11,
    effect:
      "`op_sel` is restricted, and packed math does not work. LLVM 22's register allocator can also compute one again behind a change of EXEC.",
    source: `${llvm(57500, 'issues')}; ${llvm(179821)}; Mesa's \`README-ISA.md\``,
    isPrecaution: true,
    isOpcode: ({ is }) => is.dpp && (is.vop3 || is.packed),
  },
  {
    kind: 'instruction',
    name: 'packed-high-word',
    form: 'Packed f32 whose low half reads the upper word of src1 or src2',
    affects: isGfx950,
    effect: 'The low result is lost now and then. A sum or a product is right if src0 is read so too.',
    source: '[rocMLIR 2459](https://github.com/ROCm/rocMLIR/pull/2459)',
    isOpcode: isPackedF32,
    matches(instruction) {
      const [first, second, third] = lowFromHigh(instruction);
      return Boolean(third === undefined ? second && !first : second || third);
    },
  },
  {
    kind: 'instruction',
    name: 'packed-high-word-commuted',
    form: 'Packed f32 whose low half reads the upper word of src0',
    affects: isGfx950,
    effect: 'llc may exchange the sources, which gives `packed-high-word`.',
    source: "LLVM 22's tables mark these opcodes as commutable",
    isPrecaution: true,
    isOpcode: isPackedF32,
    matches: (instruction) => lowFromHigh(instruction)[0] === true,
  },
  {
    kind: 'instruction',
    name: 'packed-scalar-pair',
    form: 'Packed f32 that reads the second register of an SGPR pair',
    affects: isGfx1250,
    effect: 'Both halves get the first SGPR.',
    source: "LLVM's `SIInstrInfo.h`",
    isOpcode: isPackedF32,
    matches: (instruction) =>
      sourcesOf(instruction).some(
        ({ halves = [0, 16] }, index) =>
          halves.includes(16) && isScalarRegister(sourceOperand(instruction, index) as Operand),
      ),
  },
  {
    kind: 'instruction',
    name: 'dot-op-sel',
    form: 'A dot product with `op_sel`',
    affects: (target) => target.has('gfx940-insts') || target.generation >= 11,
    effect: 'The selection is not supported.',
    source: llvm(73589),
    isOpcode: isDot,
    matches: (instruction) => sourcesOf(instruction).some(({ halves }) => halves),
  },
  {
    kind: 'instruction',
    name: 'ignored-output-modifier',
    form: 'Clamp or an output modifier on `v_cvt_pkrtz_f16_f32`',
    affects: () => true,
    effect: 'A gfx1030 was seen to ignore both.',
    source: llvm(60591, 'issues'),
    isPrecaution: true,
    isOpcode: named(/^V_CVT_PKRTZ_F16_F32/),
    matches: (instruction) => decode(instruction).modifiers !== undefined && !decode(instruction).hasPlainResult,
  },
  {
    kind: 'instruction',
    name: 'wide-scalar-buffer-load',
    form: 'An `s_buffer_load` of several words',
    affects: ({ generation }) => generation === 9,
    effect: "One that runs past the buffer's end hung a Vega 10, where the memory behind it was not mapped.",
    source: "Mesa's `ac_gpu_info.c`",
    isPrecaution: true,
    isOpcode: named(/^S_BUFFER_LOAD_DWORDX/),
  },
];

const OF_PAIRS: PairErratum[] = [
  {
    kind: 'pair',
    name: 'dual-same-parity',
    form: 'VOPD whose halves read VGPRs of one parity as src0, or as src1',
    affects: isGfx11,
    effect: 'One source can lose its interlock, and is then read stale.',
    source: llvm(220348),
    parityAt: SHARED_PORTS,
    matches: (x, y) => SHARED_PORTS.some((position) => shareParity(x.vgprAt(position), y.vgprAt(position))),
  },
  {
    kind: 'pair',
    name: 'dual-after-dpp',
    form: 'VOPD that reads the result of a DPP instruction',
    affects: (target) => isGfx11(target) && target.has('salu-float'),
    effect: 'One kernel gave NaNs until the pair was split. The cause may have been `dual-same-parity`.',
    source: '[aotriton 183](https://github.com/ROCm/aotriton/issues/183)',
    isPrecaution: true,
    matches: (x, y) => x.readsLaneResult || y.readsLaneResult,
  },
  {
    kind: 'pair',
    name: 'dual-overwrites-source',
    form: 'VOPD whose first half overwrites a source of the second',
    affects: ({ generation }) => generation >= 12,
    effect: 'The manual and Mesa forbid it. LLVM holds that only a pair of two cycles reads the new value.',
    source: `${llvm(178772)}; ${llvm(191264)}; Mesa's \`aco_scheduler_ilp.cpp\``,
    isPrecaution: true,
    matches: (x, y) => reads(y, (vgpr) => vgpr === x.vgprAt(0)),
  },
  {
    kind: 'pair',
    name: 'dual-dot-constant',
    form: '`v_dual_dot2acc` with an inline constant',
    affects: (target) => target.has('vopd'),
    effect: "The constant's upper half is not what the single instruction reads.",
    source: "Mesa's `aco_scheduler_ilp.cpp`",
    matches: (x, y) => isDotWithConstant(x) || isDotWithConstant(y),
  },
  {
    kind: 'pair',
    name: 'dual-f64-last-vgpr',
    form: 'VOPD3 with an f64 first half, whose second reads the last VGPR of a block of 16',
    affects: isGfx1250,
    effect: "That VGPR is misread if it is the wave's last.",
    source: llvm(224741),
    matches: (x, y) => /f64/i.test(x.name) && reads(y, (vgpr) => vgpr % 16 === 15),
  },
];

const HIDDEN_HAZARDS: HazardErratum[] = [
  {
    kind: 'hazard',
    name: 'assembly-sgpr-to-memory',
    form: 'A vector memory access whose SGPR a vector instruction has just written, one of them in inline assembly',
    affects: hasGcnHazards,
    effect: "Without five wait states, it can see the SGPR's old value.",
    source: HAZARD_RECOGNIZER,
    isWriter: isVectorAlu,
    through: 'sgpr',
    isReader: isVectorMemory,
    waitStates: 5,
  },
  {
    kind: 'hazard',
    name: 'assembly-sgpr-to-lane',
    form: 'The same for `v_readlane`, `v_writelane` or `v_div_fmas`',
    affects: ({ generation }) => generation <= 9,
    effect: 'The same, with four wait states.',
    source: HAZARD_RECOGNIZER,
    isWriter: isVectorAlu,
    through: 'sgpr',
    isReader: named(/^V_((READ|WRITE)LANE|DIV_FMAS)/),
    waitStates: 4,
  },
  {
    kind: 'hazard',
    name: 'assembly-sgpr-to-vector',
    form: 'The same for any vector instruction',
    affects: (target) => target.has('gfx940-insts'),
    effect: 'The same, with two wait states.',
    source: HAZARD_RECOGNIZER,
    isWriter: isVectorAlu,
    through: 'sgpr',
    isReader: isVectorAlu,
    waitStates: 2,
  },
  {
    kind: 'hazard',
    name: 'assembly-vgpr-to-dpp',
    form: 'DPP in inline assembly, on a VGPR that has just been written',
    affects: hasGcnHazards,
    effect: "Without two wait states, it can see the VGPR's old value.",
    source: HAZARD_RECOGNIZER,
    isWriter: isVectorAlu,
    through: 'vgpr',
    isReader: ({ is }) => is.dpp,
    waitStates: 2,
  },
  {
    kind: 'hazard',
    name: 'assembly-dot-result',
    form: "Another opcode that reads a dot product's result at once, one of them in inline assembly",
    affects: (target) => target.has('gfx90a-insts') && target.generation === 9,
    effect: "Without three wait states, it can see the VGPR's old value.",
    source: HAZARD_RECOGNIZER,
    isWriter: isDot,
    through: 'vgpr',
    isReader: (opcode, writer) => opcode !== writer,
    waitStates: 3,
  },
  {
    kind: 'hazard',
    name: 'assembly-transcendental-result',
    form: 'The same for a transcendental result',
    affects: (target) => target.has('gfx940-insts'),
    effect: 'The same, with one wait state.',
    source: HAZARD_RECOGNIZER,
    isWriter: ({ is }) => is.trans,
    through: 'vgpr',
    isReader: (opcode) => isVectorAlu(opcode) && !opcode.is.trans,
    waitStates: 1,
  },
];

export const ERRATA: readonly Erratum[] = [...OF_INSTRUCTIONS, ...OF_PAIRS, ...HIDDEN_HAZARDS];

export const pairErrataOn = perTarget((target) => OF_PAIRS.filter(({ affects }) => affects(target)));
export const hazardsOn = perTarget((target) => HIDDEN_HAZARDS.filter(({ affects }) => affects(target)));

export const errataOfOpcode = perTargetAndOpcode((opcode, target) =>
  OF_INSTRUCTIONS.filter(({ affects, isOpcode }) => isOpcode(opcode) && affects(target)),
);

/** The first that it has. A precaution comes behind the fault that it guards against. */
export function erratumOf(instruction: Instruction, target: Target): InstructionErratum | undefined {
  const errata = errataOfOpcode(instruction.opcode, target);
  return errata.length === 0 ? undefined : errata.find(({ matches }) => matches?.(instruction) ?? true);
}

const VECTOR_MNEMONIC = /(\b|\\0[9A])v_/i;

/** Whether inline assembly may be the writer of such a hazard. Any rewrite could then bring a reader too close. */
export const hidesScalarWrite = ({ operands }: Instruction, target: Target): boolean =>
  hazardsOn(target).some(({ through }) => through === 'sgpr') &&
  operands.some((each) => each.kind === 'symbol' && VECTOR_MNEMONIC.test(each.text)) &&
  operands.some((each) => 'flags' in each && (each.flags & (DEF | IMPLICIT)) === DEF && isScalarRegister(each));
