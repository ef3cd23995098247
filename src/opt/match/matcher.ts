/** Matches patterns against expressions. Rules and the selector's forms both use it. */

import { pair, sext16, zext16 } from '../../core/semantics/integer.js';
import {
  Bindings,
  type Expression,
  isSame,
  type Node,
  type Operation,
  type Slice,
} from '../../core/semantics/operation.js';
import { IdMap } from '../../support/id-map.js';

/** A pattern with a fixed order of sources. */
interface Variant {
  readonly pattern: Expression;
  readonly args: readonly Variant[];
}

/** How far a match looks into an expression. */
export interface Expander {
  as(expression: Expression, operation: Operation): Node | undefined;
  operationOf(slice: Slice): Operation | undefined;
}

/** `distinct` leaves out the orders that only swap two variables. */
export type Orders = 'all' | 'distinct' | 'as written';

const isFree = (pattern: Expression | undefined): boolean => pattern?.kind === 'variable' && !pattern.isConstant;

/** The orders of the commutative operations' sources, the written one first. */
function variantsOf(pattern: Expression, orders: Orders): Variant[] {
  if (pattern.kind !== 'node') return [{ pattern, args: [] }];
  const isSwapped = orders === 'all' || (orders === 'distinct' && !pattern.args.slice(0, 2).every(isFree));
  const written = pattern.args
    .map((arg) => variantsOf(arg, orders))
    .reduce<Variant[][]>((lists, choices) => lists.flatMap((list) => choices.map((choice) => [...list, choice])), [[]]);
  const commuted =
    pattern.operation.commutes && isSwapped ? written.map(([a, b, ...rest]) => [b, a, ...rest] as Variant[]) : [];
  return [...written, ...commuted].map((args) => ({ pattern, args }));
}

/** Pattern parts and their matches alternate here. Most matches fail, and then have allocated nothing. */
const found: Expression[] = [];

/** What the last matches found would keep their functions alive, and through those a whole module's text. */
export function forgetMatches(): void {
  found.length = 0;
}

/** Takes and returns the length of `found`, or -1 where the match fails. */
function matchInto({ pattern, args }: Variant, expression: Expression, expander: Expander, start: number): number {
  let length = start;
  let matched: Expression | undefined = expression;
  if (pattern.kind === 'node') {
    const node = expander.as(expression, pattern.operation);
    for (let index = 0; node && index < args.length && length >= 0; index++)
      length = matchInto(args[index] as Variant, node.args[index] as Expression, expander, length);
    matched = node;
  } else if (pattern.kind !== 'variable') return isSame(pattern, expression) ? length : -1;
  else if (pattern.isConstant && expression.kind !== 'constant') return -1;
  else
    for (let index = 0; index < length; index += 2)
      if (found[index] === pattern) return isSame(found[index + 1] as Expression, expression) ? length : -1;
  if (!matched || length < 0) return -1;
  found[length] = pattern;
  found[length + 1] = matched;
  return length + 2;
}

/** Whether the pattern's operations are there in some order of sources, whatever its variables come to. */
function hasShape(pattern: Expression, expression: Expression, expander: Expander): boolean {
  if (pattern.kind === 'variable') return !pattern.isConstant || expression.kind === 'constant';
  if (pattern.kind !== 'node') return isSame(pattern, expression);
  const args = expander.as(expression, pattern.operation)?.args;
  if (!args) return false;
  for (let swap = 0; swap <= Number(pattern.operation.commutes); swap++) {
    let index = 0;
    while (
      index < args.length &&
      hasShape(pattern.args[index] as Expression, args[index < 2 ? index ^ swap : index] as Expression, expander)
    )
      index++;
    if (index === args.length) return true;
  }
  return false;
}

/** A quick look at the root's sources, which rules most patterns out before anything is expanded. */
function hasOtherConstant({ args }: Variant, node: Node): boolean {
  for (let index = 0; index < args.length; index++) {
    const { pattern } = args[index] as Variant;
    if (pattern.kind === 'constant' && !isSame(pattern, node.args[index] as Expression)) return true;
  }
  return false;
}

/** What a source is, as far as choosing patterns goes: a constant, the result of an operation, or neither. */
type SourceKind = 'constant' | Operation | undefined;

const idOf = (source: SourceKind): number => (source === undefined ? 0 : source === 'constant' ? 1 : source.id + 2);

/** Pairs and parts are found in any source, whatever defines it, and a constant may be a widened one. */
function admits(pattern: Expression, source: SourceKind): boolean {
  if (pattern.kind !== 'node') return source === 'constant' || (pattern.kind === 'variable' && !pattern.isConstant);
  const { family, partOffset } = pattern.operation;
  if (family === pair || partOffset !== undefined) return true;
  return source === 'constant' ? family === zext16 || family === sext16 : source === pattern.operation;
}

interface Choice<Item> {
  readonly item: Item;
  readonly variants: readonly Variant[];
}

/** The orders of a pattern double with each commutative operation. From so many on, one look at its shape comes first. */
const MANY_ORDERS = 4;

/** The variants that are left after a look at the first few sources. It grows as kinds of source turn up. */
class Decision<Item> {
  private readonly next = new IdMap<Decision<Item>>();
  /** Whether any of the variants cares what defines the next source. */
  readonly looksBehind: boolean;

  constructor(
    readonly choices: readonly Choice<Item>[],
    private readonly position: number,
  ) {
    this.looksBehind = choices.some(({ variants }) =>
      variants.some(({ args }) => args[position]?.pattern.kind === 'node'),
    );
  }

  after(source: SourceKind): Decision<Item> {
    return this.next.get(idOf(source)) ?? this.grow(source);
  }

  private grow(source: SourceKind): Decision<Item> {
    const isAdmitted = ({ args }: Variant): boolean => admits((args[this.position] as Variant).pattern, source);
    const left = this.choices
      .map(({ item, variants }) => ({ item, variants: variants.filter(isAdmitted) }))
      .filter(({ variants }) => variants.length > 0);
    const decision = new Decision(left, this.position + 1);
    this.next.set(idOf(source), decision);
    return decision;
  }
}

/** Items with patterns, found by the operation at their root. */
export class PatternIndex<Item> {
  private readonly byRoot = new IdMap<{ items: Item[]; decision: Decision<Item> | undefined }>();

  constructor(
    items: readonly Item[],
    private readonly patternOf: (item: Item) => Node,
    private readonly ordersOf: (item: Item) => Orders = () => 'all',
  ) {
    for (const item of items) {
      const { operation } = patternOf(item);
      const root = this.byRoot.get(operation.id) ?? { items: [], decision: undefined };
      root.items.push(item);
      this.byRoot.set(operation.id, root);
    }
  }

  /** Variants are made when their operation first turns up. */
  private decisionFor(operation: Operation): Decision<Item> | undefined {
    const root = this.byRoot.get(operation.id);
    if (root) root.decision ??= this.firstDecision(root.items);
    return root?.decision;
  }

  private firstDecision(items: readonly Item[]): Decision<Item> {
    const variants = (item: Item): Variant[] => variantsOf(this.patternOf(item), this.ordersOf(item));
    return new Decision(
      items.map((item) => ({ item, variants: variants(item) })),
      0,
    );
  }

  /** Offers each match of a node to `take`, in the order of the items, until that gives an answer. */
  find<Answer>(
    node: Node,
    expander: Expander,
    take: (item: Item, bindings: Bindings) => Answer | undefined,
  ): Answer | undefined {
    for (const { item, variants } of this.candidates(node, expander)) {
      if (variants.length >= MANY_ORDERS && !hasShape((variants[0] as Variant).pattern, node, expander)) continue;
      for (const variant of variants) {
        const length = hasOtherConstant(variant, node) ? -1 : matchInto(variant, node, expander, 0);
        const answer = length >= 0 && take(item, new Bindings(found.slice(0, length)));
        if (answer) return answer;
      }
    }
    return undefined;
  }

  /** The variants that can match a node, going by what its sources are. */
  private candidates(node: Node, expander: Expander): readonly Choice<Item>[] {
    let decision = this.decisionFor(node.operation);
    for (let index = 0; decision?.choices.length && index < node.args.length; index++) {
      const source = node.args[index] as Expression;
      if (source.kind === 'constant') decision = decision.after('constant');
      else if (source.kind === 'slice' && decision.looksBehind) decision = decision.after(expander.operationOf(source));
      else decision = decision.after(source.kind === 'node' ? source.operation : undefined);
    }
    return decision?.choices ?? [];
  }

  has(operation: Operation): boolean {
    return this.byRoot.get(operation.id) !== undefined;
  }
}
