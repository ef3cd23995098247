import type { Leaf } from '../../core/analysis/resolve.js';
import type { Bindings, Expression, Slice } from '../../core/semantics/operation.js';
import type { Plan } from './plan.js';

/** `either` is the scalar unit for what is uniform and has an instruction there, and else the vector unit. */
export type UnitChoice = 'scalar' | 'vector' | 'either';

/** The selector as its parts see it: they call it back for the sources of what they emit. */
export interface Computing {
  readonly plan: Plan;
  readonly scc: { set(expression: Expression): boolean; mayClobber(): boolean };
  compute(expression: Expression, unit: UnitChoice): Leaf | undefined;
  computeMask(expression: Expression): Leaf | undefined;
  remember(expression: Expression, bindings: Bindings | undefined, result: Slice): void;
}
