/** A part of a pass, with what it needs of a function. No step guards itself: `runStep` does that for all. */
import type { Analysis } from '../../core/analysis/analysis.js';
import { flagBits } from '../../core/ir/flags.js';
import { LIBERTIES } from '../../core/semantics/promises.js';
import type { Rewrite } from '../match/rule.js';
import type { Editor } from './editor.js';

export type Need = (analysis: Analysis) => boolean;

export const fixedFloatMode: Need = ({ hasUnknownMode }) => !hasUnknownMode;
export const sccWithinBlocks: Need = ({ sccCrossesBlocks }) => !sccCrossesBlocks;
export const genericCode: Need = ({ isGeneric }) => isGeneric;
export const trustedLiberties: Need = ({ trustedFlags }) => (trustedFlags & flagBits(...LIBERTIES)) !== 0;
export const feature =
  (name: string): Need =>
  ({ target }) =>
    target.has(name);
export const fromGeneration =
  (first: number): Need =>
  ({ target }) =>
    target.generation >= first;

/** Most steps would make wrong code of these, so a step meets them only if it says that it can. */
const PITFALLS = {
  'generic code': genericCode,
  'hidden EXEC changes': ({ hasHiddenExecChanges }) => hasHiddenExecChanges,
} satisfies Record<string, Need>;

type Pitfall = keyof typeof PITFALLS;

export interface Step {
  readonly rewrites: readonly Rewrite[];
  readonly needs?: readonly Need[];
  readonly copesWith?: readonly Pitfall[];
  run(editor: Editor): void;
}

const PITFALL_NAMES = Object.keys(PITFALLS) as Pitfall[];

export function runStep({ needs = [], copesWith = [], run }: Step, editor: Editor): void {
  const { analysis } = editor;
  const isSafe = PITFALL_NAMES.every((name) => copesWith.includes(name) || !PITFALLS[name](analysis));
  if (isSafe && needs.every((need) => need(analysis))) run(editor);
}
