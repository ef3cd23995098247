/** The passes, in their default order. */
import type { MachineFunction } from '../../core/ir/function.js';
import { isRule, type Rewrite, type Rule } from '../match/rule.js';
import { applying } from '../rewrite/driver.js';
import type { Observer } from '../rewrite/editor.js';
import { type Step, trustedLiberties } from '../rewrite/step.js';
import { ADDRESS_ARITHMETIC_RULES } from '../rules/address-arithmetic.js';
import { BOOLEAN_RULES } from '../rules/booleans.js';
import { CARRY_RULES } from '../rules/carries.js';
import { CLASS_RULES } from '../rules/classes.js';
import { COMPARISON_RULES } from '../rules/comparisons.js';
import { FLOAT_RULES } from '../rules/floats.js';
import { FUSION_RULES, IDLE_CANONICALIZATIONS } from '../rules/fusions.js';
import { GLOBAL_OFFSET_RULES } from '../rules/global-offsets.js';
import { INDEX_RULES } from '../rules/indices.js';
import { LIBERTY_RULES } from '../rules/liberties.js';
import { MIN_MAX_RULES } from '../rules/min-max.js';
import { MINED_RULES } from '../rules/mined.js';
import { REGBANK_RULES } from '../rules/regbank.js';
import { SELECT_RULES } from '../rules/selects.js';
import { HALF_LOGIC_RULES } from '../rules/wide-words.js';
import { removeUnmerges } from './artifacts.js';
import { shareBitMasks } from './bit-masks.js';
import { simplifyBranches } from './branches.js';
import { simplifyByteMoves } from './bytes.js';
import { simplifyCarryChains } from './carry-chains.js';
import { contractProducts } from './contraction.js';
import { simplifyCrossLaneCode } from './cross-lane.js';
import { eliminateDeadCode } from './dce.js';
import { shareDivisors } from './divisions.js';
import { chainDots, untieDots } from './dots.js';
import { DUAL_PAIRS, formDualPairs } from './dual-issue/pass.js';
import { hoistLoads } from './early-loads.js';
import { dropExactRoundings } from './exact-bf16.js';
import { waitBeforeGuards } from './guarded-loads.js';
import { packHalves } from './half-pairs.js';
import { foldHalves } from './halves.js';
import { fillIdleHalves } from './idle-halves.js';
import { convertIfs } from './if-convert.js';
import { hoistInvariants } from './invariants.js';
import { reuseShifts } from './inverted-indices.js';
import { selectInstructions } from './isel.js';
import { mergeLoads } from './merge-loads.js';
import { shareAddresses, shareOffsets } from './neighbours.js';
import { foldParts } from './parts.js';
import { foldOperands, forwardMoves } from './peephole.js';
import { unscalePowers } from './powers.js';
import { unchainReturnedProducts } from './returned-products.js';
import { useScalarBases } from './scalar-base.js';
import { shareComputations } from './share.js';
import { splitBlocks } from './split-blocks.js';
import { threadJumps } from './thread-jumps.js';
import { avoidTupleMoves } from './tuples.js';
import { moveUniformCode } from './uniform.js';
import { removeWaterfalls } from './waterfalls.js';
import { convertPairs, rejoinWords } from './whole-words/pass.js';
import { joinProducts } from './wide-products.js';

export interface Pass {
  readonly summary: string;
  /** The passes that must come before it, each with the reason. Another order loses gains, and is still right. */
  readonly follows?: Readonly<Record<string, string>>;
  /** For SSA form. */
  readonly steps: readonly Step[];
  readonly afterAllocation?: {
    readonly rewrites: readonly Rewrite[];
    run(fn: MachineFunction, observer: Observer): void;
  };
}

const DAG_RULES = [...CLASS_RULES, ...BOOLEAN_RULES];
const SIMPLIFYING_RULES = [
  ...ADDRESS_ARITHMETIC_RULES,
  ...CARRY_RULES,
  ...FLOAT_RULES,
  ...SELECT_RULES,
  ...COMPARISON_RULES,
  ...FUSION_RULES,
  ...INDEX_RULES,
  ...HALF_LOGIC_RULES,
  ...MINED_RULES,
];

export const PASSES = {
  'dag-combine': {
    summary: 'Merges floating-point class tests and folds constant masks and conditions.',
    steps: [applying(DAG_RULES)],
  },
  'regbank-combine': {
    summary:
      'Forms min3, max3, med3 and clamp in VGPRs, and removes the masks, extensions and unmerges that legalization leaves.',
    steps: [removeUnmerges, applying([...REGBANK_RULES, ...MIN_MAX_RULES], IDLE_CANONICALIZATIONS)],
  },
  'isel-offset-fold': {
    summary:
      'Gives global accesses a scalar base, and moves constants into the offset fields of memory instructions, where the address arithmetic cannot wrap.',
    steps: [useScalarBases, shareAddresses, shareOffsets, applying(GLOBAL_OFFSET_RULES)],
  },
  isel: {
    summary: 'Selects machine instructions for a DAG. MIR from llc is left for llc to select.',
    follows: {
      'regbank-combine': 'It removes unmerges, which only generic code has.',
      'isel-offset-fold': 'Selection takes each address as it finds it.',
    },
    steps: [selectInstructions],
  },
  'thread-jumps': {
    summary: 'Sends paths that set a uniform flag straight past the branch on it.',
    steps: [threadJumps],
  },
  'if-convert': {
    summary: 'Turns small divergent ifs into selects.',
    follows: { 'thread-jumps': 'Threading leaves plain ifs where flags were set and tested.' },
    steps: [convertIfs],
  },
  'cross-lane': {
    summary: 'Turns shuffles with a fixed pattern into DPP, and folds DPP moves into their users.',
    follows: { 'if-convert': 'A DPP move folds only into a user in its own block, under the same EXEC.' },
    steps: [simplifyCrossLaneCode],
  },
  simplify: {
    summary:
      'Fuses instructions, shortens addresses, divisions, f16 conversions, dot products and boolean logic, and drops what changes nothing.',
    follows: {
      'cross-lane': 'An instruction that has been fused into a three-source one can no longer take DPP.',
      'isel-offset-fold': 'Fused address arithmetic hides its base and its constant.',
    },
    steps: [
      dropExactRoundings,
      rejoinWords,
      unscalePowers,
      shareBitMasks,
      applying(SIMPLIFYING_RULES, DAG_RULES),
      joinProducts,
      reuseShifts,
      simplifyCarryChains,
      unchainReturnedProducts,
      shareDivisors,
      convertPairs,
      chainDots,
      untieDots,
      foldHalves,
      simplifyByteMoves,
      simplifyBranches,
    ],
  },
  'relax-floats': {
    summary:
      'With relaxFloats, fuses float instructions where their own contract, nsz and afn flags allow another result.',
    follows: { simplify: 'What an exact rewrite can gain needs no liberty.' },
    steps: [contractProducts, { ...applying(LIBERTY_RULES), needs: [trustedLiberties] }],
  },
  'isel-uniform': {
    summary:
      'Moves uniform selects, extensions and their users to the scalar unit, and removes waterfall loops over uniform operands.',
    follows: {
      'if-convert': 'Its selects may be uniform.',
      isel: 'It chooses between selected instructions.',
    },
    steps: [removeWaterfalls, moveUniformCode],
  },
  'merge-loads': {
    summary: 'Merges kernel-argument loads, and other neighbouring scalar loads.',
    follows: { isel: 'It merges selected loads.' },
    steps: [mergeLoads],
  },
  share: {
    summary:
      'Computes repeated constants, tuples and instructions once, and loop invariants before their loop, within the register budget.',
    follows: {
      simplify: 'A rewrite pays only a share for a constant that it expects to recur, and this merges those moves.',
      'merge-loads': 'Both draw on one budget of SGPRs, and a saved load is worth more.',
    },
    steps: [shareComputations, hoistInvariants],
  },
  peephole: {
    summary:
      'Folds inline constants, literals, scalar registers, and parts and pairs of registers into their users, clears accumulators two at a time, and keeps loads out of the undefined word of a pair.',
    follows: { share: 'A move that was merged has all its users, so it is known whether folding lets it die.' },
    steps: [foldOperands, forwardMoves, foldParts, packHalves, avoidTupleMoves, fillIdleHalves],
  },
  'early-loads': {
    summary: 'Issues loads ahead of the branches and waits before them, within the register budget.',
    follows: {
      'if-convert': 'It leaves fewer blocks to cross.',
      peephole: 'An address takes fewest instructions once its constants are folded.',
    },
    steps: [hoistLoads, waitBeforeGuards],
  },
  dce: {
    summary: 'Erases instructions whose results are never used.',
    follows: { peephole: 'Folding leaves PHIs and tuples that only feed each other.' },
    steps: [eliminateDeadCode],
  },
  'split-blocks': {
    summary: 'With splitBlocks, has llc schedule each long block of a loop in pieces.',
    follows: { dce: 'It counts the instructions that stay.' },
    steps: [splitBlocks],
  },
  'dual-issue': {
    summary: 'After register allocation, reorders and renames so that more VOPD pairs form. It needs beforeVopd.',
    steps: [],
    afterAllocation: { rewrites: [DUAL_PAIRS], run: formDualPairs },
  },
} satisfies Record<string, Pass>;

export type PassName = keyof typeof PASSES;

export const PASS_NAMES = Object.keys(PASSES) as [PassName, ...PassName[]];

export const REWRITES: readonly (Rewrite & { readonly pass: PassName })[] = PASS_NAMES.flatMap((pass) => {
  const { steps, afterAllocation }: Pass = PASSES[pass];
  return [steps, afterAllocation ?? []]
    .flat()
    .flatMap(({ rewrites }) => rewrites.map((rewrite) => ({ ...rewrite, pass })));
});

export const RULES = REWRITES.filter((rewrite): rewrite is Rule & { pass: PassName } => isRule(rewrite));
