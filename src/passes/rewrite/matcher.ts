/** Matches patterns against expressions. Rules and the selector's forms both use it. */
import { type Expression, isSame, type Node, type Operation } from '../../meaning/operation.js';

/** A pattern with a fixed order of sources. */
export interface Variant {
  readonly pattern: Expression;
  readonly args: readonly Variant[];
}

/** What a match found for each variable and each node of the pattern. */
export type Bindings = Map<Expression, Expression>;

export interface Expander {
  as(expression: Expression, operation: Operation): Node | undefined;
}

/** Every order of the commutative operations' sources, the written one first. */
export function variantsOf(pattern: Expression): Variant[] {
  if (pattern.kind !== 'node') return [{ pattern, args: [] }];
  const written = pattern.args
    .map(variantsOf)
    .reduce<Variant[][]>((lists, choices) => lists.flatMap((list) => choices.map((choice) => [...list, choice])), [[]]);
  const commuted = pattern.operation.commutes ? written.map(([a, b, ...rest]) => [b, a, ...rest] as Variant[]) : [];
  return [...written, ...commuted].map((args) => ({ pattern, args }));
}

function matchInto(
  { pattern, args }: Variant,
  expression: Expression,
  expander: Expander,
  found: Expression[],
): boolean {
  if (pattern.kind === 'node') {
    const node = expander.as(expression, pattern.operation);
    if (!node) return false;
    for (let index = 0; index < args.length; index++)
      if (!matchInto(args[index] as Variant, node.args[index] as Expression, expander, found)) return false;
    found.push(pattern, node);
    return true;
  }
  if (pattern.kind !== 'variable') return isSame(pattern, expression);
  if (pattern.isConstant && expression.kind !== 'constant') return false;
  const earlier = found.indexOf(pattern);
  if (earlier >= 0) return isSame(found[earlier + 1] as Expression, expression);
  found.push(pattern, expression);
  return true;
}

export function match(variant: Variant, expression: Expression, expander: Expander): Bindings | undefined {
  // Pattern parts and their matches alternate; most attempts fail before a map would pay for itself.
  const found: Expression[] = [];
  if (!matchInto(variant, expression, expander, found)) return undefined;
  const bindings: Bindings = new Map();
  for (let index = 0; index < found.length; index += 2)
    bindings.set(found[index] as Expression, found[index + 1] as Expression);
  return bindings;
}

/** Items with patterns, found by the operation at their root. */
export class PatternIndex<Item> {
  private readonly byRoot = new Map<Operation, { item: Item; variants: Variant[] }[]>();

  add(pattern: Node, item: Item): void {
    const entries = this.byRoot.get(pattern.operation) ?? [];
    entries.push({ item, variants: variantsOf(pattern) });
    this.byRoot.set(pattern.operation, entries);
  }

  has(operation: Operation): boolean {
    return this.byRoot.has(operation);
  }

  at(operation: Operation): readonly { item: Item; variants: Variant[] }[] {
    return this.byRoot.get(operation) ?? [];
  }
}
