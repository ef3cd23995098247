/** What each float liberty allows: two results count as the same if they are, once they have been restated so. */
import { fadd, fma, fmul, withoutNegativeZero } from '../../dist/core/semantics/float.js';
import { fmaToF16, rcp, rsq, sqrt, toF16 } from '../../dist/core/semantics/float-functions.js';
import { type Expression, node } from '../../dist/core/semantics/operation.js';
import type { Liberty } from '../../dist/core/semantics/promises.js';
import type { Term } from '../../dist/core/semantics/term.js';

/** Under `contract` each fused operation is taken apart, and under `afn` each function is what it approximates. */
export function restated(expression: Expression, liberty: Liberty | undefined): Expression {
  if (!liberty || expression.kind !== 'node') return expression;
  const args = expression.args.map((arg) => restated(arg, liberty));
  const [a, b, c] = args as [Expression, Expression, Expression];
  const { family } = expression.operation;
  if (liberty === 'contract' && family === fma) return fadd(fmul(a, b), c);
  if (liberty === 'contract' && family === fmaToF16) return toF16(fadd(fmul(a, b), c));
  return liberty === 'afn' && family === rsq ? rcp(sqrt(a)) : node(expression.operation, args);
}

/** Under `nsz` the two zeros are one. */
export const asCompared = (result: Term, liberty: Liberty | undefined): Term =>
  liberty === 'nsz' ? withoutNegativeZero(result) : result;
