/** Whether an expression is the same in every active lane. */
import type { Expression } from '../semantics/operation.js';
import { isLaneMask } from './resolve.js';
import type { Viewer } from './view.js';

const DEEPEST_MASK_LOGIC = 4;

export function isUniform(expression: Expression, viewer: Viewer, depth = 0): boolean {
  if (expression.kind === 'node') {
    for (const arg of expression.args) if (!isUniform(arg, viewer, depth)) return false;
    return !expression.operation.usesLane;
  }
  if (expression.kind !== 'slice') return expression.kind === 'constant';
  const { value } = expression;
  if (expression.bits > 1 || !isLaneMask(value)) return value.bank === 'sgpr' || value.bank === 'scc';
  // A lane mask lives in an SGPR whatever it holds; it is uniform if what it was computed from is.
  const expansion = depth < DEEPEST_MASK_LOGIC ? viewer.expand(expression) : undefined;
  return expansion !== undefined && isUniform(expansion, viewer, depth + 1);
}
