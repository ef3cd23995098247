/** The value in each lane, for what is computed from the lane's number and constants alone. */
import type { Value } from '../ir/value.js';
import type { Bits } from '../semantics/bits.js';
import { compile, type Expression, type Slice } from '../semantics/operation.js';
import type { Analysis } from './analysis.js';
import type { Viewer } from './view.js';

export type LaneValues = readonly Bits[];

const DEEPEST_SEARCH = 12;

export class LaneTable {
  private readonly known = new Map<Value, LaneValues | undefined>();

  constructor(private readonly analysis: Analysis) {}

  /** They hold for the lanes that are active where the viewer stands. */
  of(expression: Expression, viewer: Viewer, depth = 0): LaneValues | undefined {
    const { target, fn } = this.analysis;
    if (expression.kind === 'constant') return new Array(target.waveSize).fill(expression.value);
    if (expression.kind !== 'node')
      return expression.kind === 'slice' ? this.ofSlice(expression, viewer, depth) : undefined;
    const sources: LaneValues[] = [];
    for (const arg of expression.operation.usesMode ? [] : expression.args) {
      const values = this.of(arg, viewer, depth);
      if (values) sources.push(values);
      else return undefined;
    }
    const { program } = compile(expression.operation, fn.traits.mode);
    return sources[0]?.map((_, lane) => program.runOn([...sources.map((values) => values[lane] as Bits), lane]));
  }

  private ofSlice(leaf: Slice, viewer: Viewer, depth: number): LaneValues | undefined {
    const { value } = leaf;
    const isWord = leaf.bits === 32 && value.bits === 32;
    if (depth > DEEPEST_SEARCH || !value.definition || !viewer.canRedo(value.definition)) return undefined;
    if (isWord && this.known.has(value)) return this.known.get(value);
    const expansion = isWord || leaf.bits === 1 ? viewer.expand(leaf) : undefined;
    const values = expansion && this.of(expansion, viewer, depth + 1);
    if (isWord) this.known.set(value, values);
    return values;
  }
}
