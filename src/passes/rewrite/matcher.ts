/** Matches patterns against expressions. Rules and the selector's forms both use it. */
import { pair } from '../../meaning/integer.js';
import { type Expression, isSame, type Node, type Operation, type Slice } from '../../meaning/operation.js';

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

/** A quick look at the root's sources, which rules most patterns out before anything is expanded. */
function mayMatch({ args }: Variant, expression: Expression): boolean {
  if (expression.kind !== 'node') return true;
  for (let index = 0; index < args.length; index++) {
    const { pattern } = args[index] as Variant;
    const source = expression.args[index];
    if (
      pattern.kind === 'constant'
        ? source?.kind !== 'constant' || source.value !== pattern.value
        : pattern.kind === 'variable' && pattern.isConstant && source?.kind !== 'constant'
    )
      return false;
  }
  return true;
}

export function match(variant: Variant, expression: Expression, expander: Expander): Bindings | undefined {
  if (!mayMatch(variant, expression)) return undefined;
  // Pattern parts and their matches alternate; most attempts fail before a map would pay for itself.
  const found: Expression[] = [];
  if (!matchInto(variant, expression, expander, found)) return undefined;
  const bindings: Bindings = new Map();
  for (let index = 0; index < found.length; index += 2)
    bindings.set(found[index] as Expression, found[index + 1] as Expression);
  return bindings;
}

/** More than there are operations; five digits in this base fit a double. */
const KINDS = 1000;

/** Pairs, parts and widened constants are found in any source, whatever defines it. */
function admits(pattern: Expression, source: Expression): boolean {
  if (pattern.kind !== 'node')
    return source.kind === 'constant' || (pattern.kind === 'variable' && !pattern.isConstant);
  const { operation } = pattern;
  if (operation.family === pair || operation.partOffset !== undefined || source.kind === 'constant') return true;
  return source.kind === 'node' && source.operation === operation;
}

/** Items with patterns, found by the operation at their root. */
export class PatternIndex<Item> {
  private readonly byShape = new Map<number, { item: Item; variant: Variant }[]>();
  private readonly byRoot = new Map<Operation, { item: Item; variants: Variant[] }[]>();

  add(pattern: Node, item: Item): void {
    const entries = this.byRoot.get(pattern.operation) ?? [];
    entries.push({ item, variants: variantsOf(pattern) });
    this.byRoot.set(pattern.operation, entries);
  }

  /** The variants that can match a node, going by what its sources are. The answer for each kind of node is kept. */
  candidates(
    node: Node,
    viewer: { expand(slice: Slice): Expression | undefined },
  ): readonly { item: Item; variant: Variant }[] {
    const sources = node.args.map((arg) => (arg.kind === 'slice' && (viewer.expand(arg) ?? arg)) || arg);
    let key = node.operation.id;
    for (const source of sources)
      key = key * KINDS + (source.kind === 'node' ? source.operation.id + 2 : Number(source.kind === 'constant'));
    let found = this.byShape.get(key * 4 + sources.length - 1);
    if (!found) {
      found = this.at(node.operation).flatMap(({ item, variants }) =>
        variants
          .filter(({ args }) => args.every(({ pattern }, index) => admits(pattern, sources[index] as Expression)))
          .map((variant) => ({ item, variant })),
      );
      this.byShape.set(key * 4 + sources.length - 1, found);
    }
    return found;
  }

  has(operation: Operation): boolean {
    return this.byRoot.has(operation);
  }

  at(operation: Operation): readonly { item: Item; variants: Variant[] }[] {
    return this.byRoot.get(operation) ?? [];
  }
}
