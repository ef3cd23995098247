/** The passes, in their default order. */

import type { PassName } from '../match/rule.js';
import { RuleSet } from '../rewrite/driver.js';
import type { Editor } from '../rewrite/editor.js';
import { RULES } from '../rules/index.js';
import { removeUnmerges } from './artifacts.js';
import { simplifyBranches } from './branches.js';
import { eliminateDeadCode } from './dce.js';
import { convertIfs } from './if-convert.js';
import { selectInstructions } from './isel.js';
import { mergeLoads } from './merge-loads.js';
import { foldOperands } from './peephole.js';
import { shareComputations } from './share.js';
import { threadJumps } from './thread-jumps.js';
import { moveUniformCode } from './uniform.js';

export interface Pass {
  readonly summary: string;
  readonly run: (editor: Editor) => void;
}

function rulesOf(...passes: PassName[]): Pass['run'] {
  let rules: RuleSet | undefined;
  return (editor) => {
    rules ??= new RuleSet(RULES.filter((rule) => passes.includes(rule.pass)));
    rules.run(editor);
  };
}

const inTurn =
  (...steps: Pass['run'][]): Pass['run'] =>
  (editor) => {
    for (const step of steps) step(editor);
  };

export const PASSES: Record<PassName, Pass> = {
  'dag-combine': {
    summary: 'Merges floating-point class tests and folds constant masks and conditions.',
    run: rulesOf('dag-combine'),
  },
  'regbank-combine': {
    summary:
      'Forms min3, max3, med3 and clamp in VGPRs, and removes the masks, extensions and unmerges that legalization leaves.',
    run: inTurn(removeUnmerges, rulesOf('regbank-combine')),
  },
  'isel-offset-fold': {
    summary: 'Moves constants into the offset fields of memory instructions, where the address arithmetic cannot wrap.',
    run: rulesOf('isel-offset-fold'),
  },
  'isel-uniform': {
    summary: 'Moves uniform selects, extensions and their users to the scalar unit.',
    run: moveUniformCode,
  },
  isel: {
    summary: 'Selects machine instructions for a DAG. MIR from llc is left for llc to select.',
    run: selectInstructions,
  },
  'thread-jumps': { summary: 'Sends paths that set a uniform flag straight past the branch on it.', run: threadJumps },
  'if-convert': { summary: 'Turns small divergent ifs into selects.', run: convertIfs },
  simplify: {
    summary: 'Fuses instructions, shortens address arithmetic and boolean logic, and drops what changes nothing.',
    run: inTurn(rulesOf('dag-combine', 'simplify'), simplifyBranches),
  },
  'merge-loads': { summary: 'Merges kernel-argument loads, and other neighbouring scalar loads.', run: mergeLoads },
  share: {
    summary: 'Computes repeated constants, tuples and instructions once, within the register budget.',
    run: shareComputations,
  },
  peephole: { summary: 'Folds inline constants, literals and scalar registers into their users.', run: foldOperands },
  dce: { summary: 'Erases instructions whose results are never used.', run: eliminateDeadCode },
};
