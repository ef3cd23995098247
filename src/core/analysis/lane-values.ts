/** The value in each lane, for what is computed from the lane's number and constants alone. */
import type { Bits } from '../semantics/bits.js';
import { compile, type Expression, type Slice } from '../semantics/operation.js';
import type { Viewer } from './view.js';

export type LaneValues = readonly Bits[];

const DEEPEST_SEARCH = 12;

/** They hold for the lanes that are active where the viewer stands. */
export function laneValuesOf(expression: Expression, viewer: Viewer, depth = 0): LaneValues | undefined {
  const { target, fn, laneValues } = viewer.survey;
  if (!laneValues || expression.kind === 'variable') return undefined;
  if (expression.kind === 'constant') return new Array(target.waveSize).fill(expression.value);
  if (expression.kind === 'slice') return ofSlice(expression, viewer, depth);
  const sources: LaneValues[] = [];
  for (const arg of expression.operation.usesMode ? [] : expression.args) {
    const values = laneValuesOf(arg, viewer, depth);
    if (values) sources.push(values);
    else return undefined;
  }
  const { program } = compile(expression.operation, fn.traits.mode);
  return sources[0]?.map((_, lane) => program.runOn([...sources.map((values) => values[lane] as Bits), lane]));
}

function ofSlice(leaf: Slice, viewer: Viewer, depth: number): LaneValues | undefined {
  const { value } = leaf;
  const known = leaf.bits === 32 && value.bits === 32 ? viewer.survey.laneValues : undefined;
  if (depth > DEEPEST_SEARCH || !value.definition || !viewer.canRedo(value.definition)) return undefined;
  if (known?.has(value)) return known.get(value);
  const expansion = known || leaf.bits === 1 ? viewer.expand(leaf) : undefined;
  const values = expansion && laneValuesOf(expansion, viewer, depth + 1);
  known?.set(value, values);
  return values;
}
