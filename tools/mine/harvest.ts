/** The small expressions that are left after all passes, and how much of the code each is. */
import type { Analysis } from '../../dist/core/analysis/analysis.js';
import { weightAt } from '../../dist/core/analysis/frequency.js';
import { factsOf } from '../../dist/core/analysis/known-bits.js';
import { CONDITION, type Viewer } from '../../dist/core/analysis/view.js';
import type { Instruction } from '../../dist/core/ir/graph.js';
import type { Bits } from '../../dist/core/semantics/bits.js';
import { xor } from '../../dist/core/semantics/integer.js';
import {
  describe,
  type Expression,
  isSame,
  type Node,
  node,
  nodesOf,
  type Slice,
  type Variable,
  variable,
} from '../../dist/core/semantics/operation.js';
import type { Target } from '../../dist/core/target/target.js';

const MOST_INSTRUCTIONS = 3;

export type Alu = 'scalar' | 'vector';

/** A shape as it was met: with the values of its constants, and the bits of its variables that are known to be 0. */
export interface Instance {
  readonly constants: ReadonlyMap<Variable, Bits>;
  readonly zeros: ReadonlyMap<Variable, Bits>;
  readonly target: Target;
  share: number;
}

/** Instructions of which all but the last would go with it, as a pattern. */
export interface Shape {
  readonly pattern: Node;
  readonly variables: readonly Variable[];
  readonly unit: Alu;
  readonly instructions: number;
  readonly instances: Map<string, Instance>;
  /** For each project, the sum over its functions of the share of their instructions that end this shape. */
  readonly shares: Map<string, number>;
}

interface Tree {
  readonly expression: Expression;
  readonly instructions: number;
}

/** The expression, with each choice of the instructions below it that have no other use. */
function treesOf(expression: Expression, most: number, viewer: Viewer): Tree[] {
  const asItIs = { expression, instructions: 0 };
  if (expression.kind === 'node') {
    let choices = [{ args: [] as Expression[], instructions: 0 }];
    for (const arg of expression.args)
      choices = choices.flatMap(({ args, instructions }) =>
        treesOf(arg, most - instructions, viewer).map((tree) => ({
          args: [...args, tree.expression],
          instructions: instructions + tree.instructions,
        })),
      );
    return choices.map(({ args, instructions }) => ({ expression: node(expression.operation, args), instructions }));
  }
  if (expression.kind !== 'slice' || most === 0) return [asItIs];
  const { definition } = expression.value;
  const uses = (definition?.result(0)?.useCount ?? 0) + (definition?.result(1)?.useCount ?? 0);
  const isOwn = uses <= 1 && (expression.written?.value.useCount ?? 0) <= 1;
  const inner = isOwn && definition?.block?.loop === viewer.at.block?.loop ? viewer.expand(expression) : undefined;
  const deeper = inner?.kind === 'node' ? treesOf(inner, most - 1, viewer) : [];
  return [asItIs, ...deeper.map((tree) => ({ ...tree, instructions: tree.instructions + 1 }))];
}

const RANKS = { node: 0, slice: 1, variable: 1, constant: 2 };

/** Operations first and constants last, so that commuted code has one shape. */
function inStandardOrder({ operation, args }: Node): readonly Expression[] {
  const [a, b, ...rest] = args as [Expression, Expression];
  const rank = (each: Expression): string => `${RANKS[each.kind]}${each.kind === 'node' ? each.operation.name : ''}`;
  return operation.commutes && rank(b) < rank(a) ? [b, a, ...rest] : args;
}

const NAMES: Record<number, string> = { 1: 'pqrstu', 16: 'ghjklm', 32: 'abcdenoyz', 64: 'vw' };
const CONSTANT_NAMES = 'KLMNOPQRS';

const knownVariables = new Map<string, Variable>();

function variableNamed(names: string, index: number, bits: number): Variable {
  const name = names[index] ?? `${names[0]}${index}`;
  if (!knownVariables.has(name)) knownVariables.set(name, variable(name, bits, names === CONSTANT_NAMES));
  return knownVariables.get(name) as Variable;
}

function patternOf(root: Expression, analysis: Analysis) {
  const leaves: [Slice, Variable][] = [];
  const constants = new Map<Variable, Bits>();
  const zeros = new Map<Variable, Bits>();
  const visit = (each: Expression): Expression => {
    if (each.kind === 'node') return node(each.operation, inStandardOrder(each).map(visit));
    if (each.kind === 'constant' && each.bits === 32) {
      const name = variableNamed(CONSTANT_NAMES, constants.size, 32);
      constants.set(name, each.value);
      return name;
    }
    if (each.kind !== 'slice') return each;
    const known = leaves.find(([leaf]) => isSame(leaf, each))?.[1];
    if (known) return known;
    const index = leaves.filter(([leaf]) => leaf.bits === each.bits).length;
    const name = variableNamed(NAMES[each.bits] ?? `x${each.bits}`, index, each.bits);
    leaves.push([each, name]);
    zeros.set(name, factsOf(each, analysis).zeros);
    return name;
  };
  return { pattern: visit(root) as Node, constants, zeros };
}

function viewOf(instruction: Instruction, viewer: Viewer): Expression | undefined {
  if (!instruction.result()?.useCount) return viewer.view(instruction, CONDITION);
  const asMask = viewer.view(instruction, 0, true);
  const isComputed = (arg: Expression): boolean =>
    arg.kind === 'slice' && viewer.expand(arg) !== undefined && arg.value.definition?.opcode.is.valu === true;
  // A wave32 lane mask looks like any other scalar; what compares feed is one.
  const isMask = asMask?.kind === 'node' && (viewer.survey.target.waveSize === 64 || asMask.args.some(isComputed));
  return isMask ? asMask : viewer.view(instruction, 0);
}

/** EXEC is seen as true, but logic with it is there for the inactive lanes. */
const readsExec = ({ expression }: Tree): boolean =>
  nodesOf(expression).some(
    (each) =>
      each.operation.family !== xor &&
      each.bits === 1 &&
      each.args.some(({ kind, bits }) => kind === 'constant' && bits === 1),
  );

export class Harvest {
  readonly shapes = new Map<string, Shape>();
  private readonly functions = new Map<string, number>();

  add(analysis: Analysis, project: string): void {
    const weightOf = ({ block }: Instruction): number => weightAt(block?.loopDepth ?? 0);
    const code = analysis.filter((each) => analysis.costs.of(each).instructions > 0);
    const total = code.reduce((sum, each) => sum + weightOf(each), 0);
    this.functions.set(project, (this.functions.get(project) ?? 0) + 1);
    for (const instruction of code) {
      const viewer = analysis.at(instruction);
      const root = instruction.isOpaque ? undefined : viewOf(instruction, viewer);
      if (root?.kind !== 'node') continue;
      const isVector = instruction.opcode.is.valu || (root.bits === 1 && instruction.defCount > 0);
      for (const tree of treesOf(root, MOST_INSTRUCTIONS - 1, viewer).filter((each) => !readsExec(each)))
        this.count(tree, isVector ? 'vector' : 'scalar', weightOf(instruction) / total, analysis, project);
    }
  }

  /** The share of an average function of an average project that ends in the shape. */
  shareOf({ shares }: Shape): number {
    const sum = [...shares].reduce((all, [project, share]) => all + share / (this.functions.get(project) ?? 1), 0);
    return sum / this.functions.size;
  }

  /** What many projects have is likely to be in others too. */
  ranked(): Shape[] {
    const scored = [...this.shapes.values()].map((shape) => ({
      shape,
      score: this.shareOf(shape) * shape.shares.size,
    }));
    return scored.sort((a, b) => b.score - a.score).map(({ shape }) => shape);
  }

  private count(tree: Tree, unit: Alu, share: number, analysis: Analysis, project: string): void {
    const { pattern, constants, zeros } = patternOf(tree.expression, analysis);
    const instructions = tree.instructions + 1;
    const key = `${unit} ${instructions} ${pattern.operation.name} ${describe(pattern)}`;
    const variables = [...zeros.keys(), ...constants.keys()];
    const shape = this.shapes.get(key) ?? {
      pattern,
      variables,
      unit,
      instructions,
      instances: new Map(),
      shares: new Map(),
    };
    this.shapes.set(key, shape);
    shape.shares.set(project, (shape.shares.get(project) ?? 0) + share);
    const instanceKey = [...constants.values(), ...zeros.values()].join();
    const instance = shape.instances.get(instanceKey) ?? { constants, zeros, target: analysis.target, share: 0 };
    shape.instances.set(instanceKey, instance);
    instance.share += share;
  }
}
