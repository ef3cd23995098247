/** The passes, in their default order, each with its rewrites. */

import type { MachineFunction } from '../../core/ir/function.js';
import { flagBits } from '../../core/ir/instruction.js';
import { LIBERTIES } from '../../core/semantics/promises.js';
import { isRule, type Rewrite, type Rule } from '../match/rule.js';
import { RuleDriver } from '../rewrite/driver.js';
import type { Editor, Observer } from '../rewrite/editor.js';
import { ADDRESS_ARITHMETIC_RULES } from '../rules/address-arithmetic.js';
import { BOOLEAN_RULES } from '../rules/booleans.js';
import { CARRY_RULES } from '../rules/carries.js';
import { CLASS_RULES } from '../rules/classes.js';
import { COMPARISON_RULES } from '../rules/comparisons.js';
import { EXPANSIONS } from '../rules/expansions.js';
import { FLOAT_RULES, POWER_SUMS } from '../rules/floats.js';
import { FUSION_RULES, IDLE_CANONICALIZATIONS } from '../rules/fusions.js';
import { GLOBAL_OFFSET_RULES } from '../rules/global-offsets.js';
import { CONTRACTIONS, LIBERTY_RULES } from '../rules/liberties.js';
import { MIN_MAX_RULES } from '../rules/min-max.js';
import { MINED_RULES } from '../rules/mined.js';
import { REGBANK_RULES } from '../rules/regbank.js';
import { SELECT_RULES } from '../rules/selects.js';
import { removeUnmerges, UNMERGE_OF_MERGE } from './artifacts.js';
import { NEGATED_BRANCH, SCALAR_BRANCH, simplifyBranches } from './branches.js';
import { BYTE_SHUFFLE, HIGH_HALF_STORE, simplifyByteMoves } from './bytes.js';
import { contractProducts } from './contraction.js';
import {
  FIXED_SHUFFLE,
  JOINED_LANE_MOVES,
  LANE_OPERAND,
  MASKED_LANE_MOVE,
  simplifyCrossLaneCode,
} from './cross-lane.js';
import { DEAD_INSTRUCTION, eliminateDeadCode } from './dce.js';
import { SHARED_DIVISOR, shareDivisors } from './divisions.js';
import { chainDots, DOT_CHAIN } from './dots.js';
import { DUAL_PAIRS, formDualPairs } from './dual-issue/pass.js';
import { foldHalves, HALF_RESULT, HALF_SOURCE } from './halves.js';
import { convertIfs, IF_TO_SELECT } from './if-convert.js';
import { hoistInvariants, LOOP_INVARIANT } from './invariants.js';
import { SELECT, selectInstructions } from './isel.js';
import { avoidLlcFaults } from './llc-faults.js';
import { MERGE_SCALAR_LOADS, mergeLoads } from './merge-loads.js';
import { foldParts, PART_OPERAND } from './parts.js';
import { COPY_OF_CONSTANT, foldOperands, INLINE_IMMEDIATE, LITERAL_OPERAND, SCALAR_OPERAND } from './peephole.js';
import { unscalePowers } from './powers.js';
import { SCALAR_BASE, SCALAR_STEP, useScalarBases } from './scalar-base.js';
import { HOIST, REUSE, shareComputations } from './share.js';
import { THREAD_JUMP, threadJumps } from './thread-jumps.js';
import { avoidTupleMoves, PAIR_IN_PLACE, ZERO_PAIR } from './tuples.js';
import { moveUniformCode, UNIFORM_TO_SCALAR } from './uniform.js';

type Step = (editor: Editor) => void;

export interface Pass {
  readonly summary: string;
  readonly rewrites: readonly Rewrite[];
  /** For SSA form. */
  readonly steps: readonly Step[];
  readonly afterAllocation?: (fn: MachineFunction, observer: Observer) => void;
}

function applying(rules: readonly Rule[]): Step {
  let driver: RuleDriver | undefined;
  return (editor) => {
    driver ??= new RuleDriver(rules);
    driver.run(editor);
  };
}

const whereLibertiesHold =
  (step: Step): Step =>
  (editor) => {
    if (editor.analysis.trustedFlags & flagBits(...LIBERTIES)) step(editor);
  };

const DAG_RULES = [...CLASS_RULES, ...BOOLEAN_RULES];
const BANK_RULES = [...REGBANK_RULES, ...MIN_MAX_RULES];
const SIMPLIFYING_RULES = [
  ...ADDRESS_ARITHMETIC_RULES,
  ...CARRY_RULES,
  ...FLOAT_RULES,
  ...SELECT_RULES,
  ...COMPARISON_RULES,
  ...FUSION_RULES,
  ...MINED_RULES,
];

export const PASSES = {
  'dag-combine': {
    summary: 'Merges floating-point class tests and folds constant masks and conditions.',
    rewrites: DAG_RULES,
    steps: [applying(DAG_RULES)],
  },
  'regbank-combine': {
    summary:
      'Forms min3, max3, med3 and clamp in VGPRs, and removes the masks, extensions and unmerges that legalization leaves.',
    rewrites: [...BANK_RULES, UNMERGE_OF_MERGE],
    steps: [removeUnmerges, applying([...IDLE_CANONICALIZATIONS, ...BANK_RULES])],
  },
  'isel-offset-fold': {
    summary:
      'Gives global accesses a scalar base, and moves constants into the offset fields of memory instructions, where the address arithmetic cannot wrap.',
    rewrites: [...GLOBAL_OFFSET_RULES, SCALAR_BASE, SCALAR_STEP],
    steps: [useScalarBases, applying(GLOBAL_OFFSET_RULES)],
  },
  isel: {
    summary: 'Selects machine instructions for a DAG. MIR from llc is left for llc to select.',
    rewrites: [...EXPANSIONS, SELECT],
    steps: [selectInstructions],
  },
  'thread-jumps': {
    summary: 'Sends paths that set a uniform flag straight past the branch on it.',
    rewrites: [THREAD_JUMP],
    steps: [threadJumps],
  },
  'if-convert': { summary: 'Turns small divergent ifs into selects.', rewrites: [IF_TO_SELECT], steps: [convertIfs] },
  'cross-lane': {
    summary: 'Turns shuffles with a fixed pattern into DPP, and folds DPP moves into their users.',
    rewrites: [FIXED_SHUFFLE, JOINED_LANE_MOVES, MASKED_LANE_MOVE, LANE_OPERAND],
    steps: [simplifyCrossLaneCode],
  },
  simplify: {
    summary:
      'Fuses instructions, shortens addresses, divisions, f16 conversions, dot products and boolean logic, and drops what changes nothing.',
    rewrites: [
      ...POWER_SUMS,
      ...SIMPLIFYING_RULES,
      SHARED_DIVISOR,
      DOT_CHAIN,
      HALF_SOURCE,
      HALF_RESULT,
      BYTE_SHUFFLE,
      HIGH_HALF_STORE,
      SCALAR_BRANCH,
      NEGATED_BRANCH,
    ],
    steps: [
      unscalePowers,
      applying([...DAG_RULES, ...SIMPLIFYING_RULES]),
      shareDivisors,
      chainDots,
      foldHalves,
      simplifyByteMoves,
      simplifyBranches,
    ],
  },
  'relax-floats': {
    summary:
      'With relaxFloats, fuses float instructions where their own contract, nsz and afn flags allow another result.',
    rewrites: [...CONTRACTIONS, ...LIBERTY_RULES],
    steps: [whereLibertiesHold(contractProducts), whereLibertiesHold(applying(LIBERTY_RULES))],
  },
  'isel-uniform': {
    summary: 'Moves uniform selects, extensions and their users to the scalar unit.',
    rewrites: [UNIFORM_TO_SCALAR],
    steps: [moveUniformCode],
  },
  'merge-loads': {
    summary: 'Merges kernel-argument loads, and other neighbouring scalar loads.',
    rewrites: [MERGE_SCALAR_LOADS],
    steps: [mergeLoads],
  },
  share: {
    summary:
      'Computes repeated constants, tuples and instructions once, and loop invariants before their loop, within the register budget.',
    rewrites: [REUSE, HOIST, LOOP_INVARIANT],
    steps: [shareComputations, hoistInvariants],
  },
  peephole: {
    summary:
      'Folds inline constants, literals, scalar registers, and parts and pairs of registers into their users, and clears accumulators two at a time.',
    rewrites: [
      INLINE_IMMEDIATE,
      COPY_OF_CONSTANT,
      LITERAL_OPERAND,
      SCALAR_OPERAND,
      PART_OPERAND,
      PAIR_IN_PLACE,
      ZERO_PAIR,
    ],
    steps: [foldOperands, foldParts, avoidTupleMoves],
  },
  dce: {
    summary: 'Erases instructions whose results are never used.',
    rewrites: [DEAD_INSTRUCTION],
    steps: [eliminateDeadCode],
  },
  'dual-issue': {
    summary: 'After register allocation, reorders and renames so that more VOPD pairs form. It needs beforeVopd.',
    rewrites: [DUAL_PAIRS],
    steps: [],
    afterAllocation: formDualPairs,
  },
} satisfies Record<string, Pass>;

export type PassName = keyof typeof PASSES;

export const PASS_NAMES = Object.keys(PASSES) as [PassName, ...PassName[]];

/** Ends the last of a request's passes for SSA form. */
export const CLOSING_STEP: Step = avoidLlcFaults;

export const REWRITES: readonly (Rewrite & { readonly pass: PassName })[] = PASS_NAMES.flatMap((pass) =>
  PASSES[pass].rewrites.map((rewrite: Rewrite) => ({ ...rewrite, pass })),
);

export const RULES = REWRITES.filter((rewrite): rewrite is Rule & { pass: PassName } => isRule(rewrite));
