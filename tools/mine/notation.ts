/** Rules as the files of src/opt/rules write them. */

import * as f from '../../dist/core/semantics/float.js';
import * as x from '../../dist/core/semantics/float-functions.js';
import * as i from '../../dist/core/semantics/integer.js';
import { describe, type Expression } from '../../dist/core/semantics/operation.js';
import type { Rule } from '../../dist/opt/match/rule.js';
import type { Alu } from './harvest.js';

const NAMES = new Map<unknown, string>(
  Object.entries({ i, f, x }).flatMap(([prefix, module]) =>
    Object.entries(module).map(([name, family]) => [family, `${prefix}.${name}`] as const),
  ),
);

export function inNotation(expression: Expression): string {
  if (expression.kind === 'constant') return `constant(${describe(expression)}, ${expression.bits})`;
  if (expression.kind !== 'node') return describe(expression);
  const { operation, args } = expression;
  // A plain number takes its width from the operation or from another source.
  const hasWidth =
    !operation.width ||
    args.some(
      ({ kind, bits }, index) =>
        kind !== 'constant' && bits === operation.width && !operation.family.at(0).sources[index],
    );
  const written = args.map((arg) => (arg.kind === 'constant' && hasWidth ? describe(arg) : inNotation(arg)));
  return `${NAMES.get(operation.family) ?? operation.family.label}(${written.join(', ')})`;
}

export function ruleInNotation({ from, to, when }: Rule, unit: Alu): string {
  const guards = when.flatMap((guard) => (guard.kind === 'provably' ? `provably(${inNotation(guard.condition)})` : []));
  return `[${[inNotation(from), inNotation(to), ...(from.bits > 1 ? [`${unit}Result`] : []), ...guards].join(', ')}]`;
}
