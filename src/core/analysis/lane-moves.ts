import type { Instruction } from '../ir/graph.js';
import { decode } from '../isa/decode.js';
import { isPlainSource, type LaneControl } from '../isa/encodings/modifiers.js';
import { isUndefined, type Leaf } from './resolve.js';
import type { Viewer } from './view.js';

/** A DPP move. `old` is what the lanes get that it leaves out, and is undefined where that may be anything. */
export interface LaneMove {
  readonly source: Leaf;
  readonly old: Leaf | undefined;
  readonly control: LaneControl;
}

export const ALL_ROWS = 15;

/** Whether no lane keeps its old value. */
export const writesEveryLane = ({ rows, banks, readsZero }: LaneControl): boolean =>
  rows === ALL_ROWS && banks === ALL_ROWS && readsZero;

export function laneMoveOf(instruction: Instruction | undefined, viewer: Viewer): LaneMove | undefined {
  const { form, modifiers } = (instruction && decode(instruction)) ?? {};
  const isMove =
    modifiers?.lanes &&
    form?.results[0]?.kind === 'variable' &&
    form.results[0].bits === 32 &&
    modifiers.sources.every(isPlainSource);
  const source =
    instruction && isMove
      ? (viewer.operand(instruction, Number(form.slots[0]?.source), 32) as Leaf | undefined)
      : undefined;
  const old = instruction && source && (viewer.operand(instruction, 1, 32) as Leaf | undefined);
  return source && modifiers?.lanes && { source, old: isUndefined(old) ? undefined : old, control: modifiers.lanes };
}
