/** Rewrites that no pattern can express. Functions in passes/ carry them out under these names. */
import type { PassName, Rewrite } from '../match/rule.js';

const procedure = (name: string, pass: PassName, why: string): Rewrite => ({ name, pass, why });

export const PROCEDURES = {
  inlineImmediate: procedure(
    'inline-immediate',
    'peephole',
    'An inline constant is free in every operand that takes one.',
  ),
  copyOfConstant: procedure(
    'copy-of-constant',
    'peephole',
    'A copy of a constant is a move in the class of its result.',
  ),
  literalOperand: procedure(
    'literal-operand',
    'peephole',
    'A literal in its users, as the mk or ak form of a multiply-add if need be, saves the move that held it.',
  ),
  scalarOperand: procedure(
    'scalar-operand',
    'peephole',
    'Vector instructions read an SGPR directly, within the constant bus limit.',
  ),
  uniformToScalar: procedure(
    'uniform-to-scalar',
    'isel-uniform',
    'What is the same in every lane is computed once on the scalar unit, and needs no read back from a lane.',
  ),
  unmergeOfMerge: procedure(
    'unmerge-of-merge',
    'regbank-combine',
    'The parts of a merged value or a constant are known without taking it apart.',
  ),
  select: procedure(
    'select',
    'isel',
    'Uniform nodes become scalar instructions where the target has them, and all others vector ones.',
  ),
  threadJump: procedure(
    'thread-jump',
    'thread-jumps',
    'A path that sets a uniform flag to a constant goes straight to where the branch on that flag would send it.',
  ),
  ifToSelect: procedure(
    'if-to-select',
    'if-convert',
    'Running a short arm in every lane and choosing afterwards costs less than changing EXEC twice.',
  ),
  scalarBranch: procedure(
    'scalar-branch',
    'simplify',
    'A branch on a scalar condition tests SCC, and needs no lane mask.',
  ),
  mergeLoads: procedure(
    'merge-scalar-loads',
    'merge-loads',
    'One wide scalar load fetches neighbouring words of memory that cannot change.',
  ),
  reuse: procedure('reuse', 'share', 'The same value has been computed on every path to here, in all these lanes.'),
  hoist: procedure('hoist', 'share', 'The same value is computed on several paths, and once before they part will do.'),
  deadInstruction: procedure('dead-instruction', 'dce', 'Nothing uses its results, and it has no other effect.'),
} as const;
