/** Looks among the target's instructions for shorter code that agrees with a shape on examples. */
import { outputsOf, readSignature } from '../../dist/core/isa/form.js';
import { MACHINE_MEANINGS } from '../../dist/core/isa/machine-table.js';
import type { Bits } from '../../dist/core/semantics/bits.js';
import type { Program } from '../../dist/core/semantics/evaluate.js';
import * as f from '../../dist/core/semantics/float.js';
import * as i from '../../dist/core/semantics/integer.js';
import {
  constant,
  describe,
  type Expression,
  type Node,
  node,
  nodesOf,
  type Variable,
  variable,
} from '../../dist/core/semantics/operation.js';
import type { Target } from '../../dist/core/target/target.js';
import { candidatesFor } from '../../dist/opt/select/candidates.js';
import { type Examples, programOf } from './examples.js';
import type { Alu, Shape } from './harvest.js';

/** What one instruction can compute. */
interface Step {
  readonly pattern: Node;
  readonly variables: readonly Variable[];
  readonly program: Program;
  readonly unit: Alu;
}

export const variablesOf = (expression: Expression): Variable[] =>
  expression.kind === 'node'
    ? [...new Set(expression.args.flatMap(variablesOf))]
    : expression.kind === 'variable'
      ? [expression]
      : [];

export function substituted(expression: Expression, change: (part: Expression) => Expression | undefined): Expression {
  const changed = change(expression);
  if (changed || expression.kind !== 'node') return changed ?? expression;
  return node(
    expression.operation,
    expression.args.map((arg) => substituted(arg, change)),
  );
}

const stepsByTarget = new Map<Target, Step[]>();

function stepsOf(target: Target): Step[] {
  const known = stepsByTarget.get(target);
  if (known) return known;
  const steps = new Map<string, Step>();
  for (const { signature, meaning } of MACHINE_MEANINGS.values()) {
    const slots = readSignature(signature).sources.map(({ bits }) => ({ variable: variable('', bits) }));
    for (const output of outputsOf(meaning, slots))
      for (const { form, pattern, isMaskLogic } of output?.kind === 'node'
        ? candidatesFor(output.operation, target).all
        : []) {
        const unit = isMaskLogic || form.unit !== 'scalar' ? 'vector' : 'scalar';
        const key = `${unit} ${nodesOf(pattern).map(({ operation }) => operation.name)} ${describe(pattern)}`;
        const variables = variablesOf(pattern);
        if (!steps.has(key) && variables.length <= 3)
          steps.set(key, { pattern, variables, program: programOf(pattern, variables), unit });
      }
  }
  const simplestFirst = [...steps.values()].sort((a, b) => a.variables.length - b.variables.length);
  stepsByTarget.set(target, simplestFirst);
  return simplestFirst;
}

/** Something that an instruction may read, and its value in each example. */
interface Source {
  readonly expression: Expression;
  readonly values: readonly Bits[];
  /** A bit for each of the shape's variables that it reads. */
  readonly reads: number;
}

const word = (value: number): Expression => constant(value, 32);

/** Constants that a rule could compute from those that it matched, the simplest first. */
export function derivedConstants({ variables }: Shape): Expression[] {
  const own = variables.filter(({ isConstant }) => isConstant);
  const ofOne = own.flatMap((k) => [
    i.not(k),
    i.sub(0, k),
    i.add(k, 1),
    i.sub(k, 1),
    i.sub(32, k),
    i.shl(word(1), k),
    i.shl(word(-1), k),
    i.lshr(word(-1), k),
    i.popcount(k),
    i.firstLowBit(k),
    i.low16(k),
  ]);
  const ofTwo = own.flatMap((k, index) =>
    own.flatMap((l, other) => [
      ...(index < other ? [i.add, i.and, i.or, i.xor, i.mul].map((family) => family(k, l)) : []),
      ...(index === other ? [] : [i.sub, i.shl, i.lshr].map((family) => family(k, l))),
      ...(index === other ? [] : [i.or(k, i.shl(i.popcount(l), 16))]),
    ]),
  );
  return [...own, ...ofOne, ...ofTwo];
}

const PLAIN_CONSTANTS = [1, 16, 32, 64].flatMap((bits) => [0, 1, -1].map((value) => constant(value, bits)));
/** How many pairs of instructions are tried for one instance. */
const MOST_PAIRS = 1_500_000;
const COMMON = [i.add, i.sub, i.and, i.or, i.xor, i.shl, i.lshr, i.select, i.bfi, i.ubfe, i.umin, i.umax];

function distinct(sources: Source[]): Source[] {
  const seen = new Set<string>();
  return sources.filter(({ expression, values }) => {
    const key = `${expression.bits} ${values}`;
    return !seen.has(key) && seen.add(key);
  });
}

/** Each choice of one source from each list. The array is used again for the next. */
function eachChoice(lists: readonly (readonly Source[])[], visit: (chosen: Source[], reads: number) => void): void {
  const chosen: Source[] = [];
  const choose = (position: number, reads: number): void => {
    if (position === lists.length) visit(chosen, reads);
    else
      for (const source of lists[position] as Source[]) {
        chosen[position] = source;
        choose(position + 1, reads | source.reads);
      }
  };
  choose(0, 0);
}

function resultOf({ program }: Step, sources: readonly Source[], example: number): Bits {
  for (let index = 0; index < sources.length; index++)
    program.slots[index] = (sources[index] as Source).values[example] as Bits;
  return program.run();
}

const applied = ({ pattern, variables }: Step, sources: readonly Source[]): Expression =>
  substituted(pattern, (part) => sources[variables.indexOf(part as Variable)]?.expression);

export interface Found {
  readonly expression: Expression;
  readonly instructions: number;
}

/** Code of no, one and two instructions, in that order, as far as that is shorter than the shape. */
export function* search(shape: Shape, examples: Examples, target: Target): Generator<Found> {
  const wanted = examples.valuesOf(shape.pattern);
  const free = shape.variables.filter(({ isConstant }) => !isConstant);
  const sourceOf = (expression: Expression): Source => ({
    expression,
    values: examples.valuesOf(expression),
    reads: variablesOf(expression).reduce((bits, each) => bits | (each.isConstant ? 0 : 1 << free.indexOf(each)), 0),
  });
  const operations = nodesOf(shape.pattern).map(({ operation }) => operation);
  const hasFloats = operations.some(({ usesMode }) => usesMode);
  const modified = hasFloats ? free.flatMap((each) => (each.bits > 1 ? [f.fneg(each), f.fabs(each)] : [])) : [];
  const few = distinct([...shape.variables, ...PLAIN_CONSTANTS, ...modified].map(sourceOf));
  const many = distinct([...few, ...derivedConstants(shape).map(sourceOf)]);
  const { bits } = shape.pattern;
  for (const { expression, values } of many)
    if (expression.bits === bits && wanted.every((value, example) => value === values[example]))
      yield { expression, instructions: 0 };
  if (shape.instructions < 2) return;

  const steps = stepsOf(target).filter(
    ({ unit, pattern }) =>
      unit === shape.unit && (hasFloats || nodesOf(pattern).every(({ operation }) => !operation.usesMode)),
  );
  const listsFor = ({ variables }: Step, pool: Source[]): Source[][] =>
    variables.map((slot) => pool.filter(({ expression }) => expression.bits === slot.bits));
  function matches(step: Step, lists: Source[][], needed: number): Expression[] {
    const found: Expression[] = [];
    if (step.pattern.bits !== bits) return found;
    eachChoice(lists, (chosen, reads) => {
      if (!reads || (reads & needed) !== needed) return;
      for (let example = 0; example < wanted.length; example++)
        if (resultOf(step, chosen, example) !== wanted[example]) return;
      found.push(applied(step, chosen));
    });
    return found;
  }
  for (const step of steps)
    for (const expression of matches(step, listsFor(step, many), 0)) yield { expression, instructions: 1 };
  if (shape.instructions < 3 || free.length > 4) return;

  // Two instructions are too many to try all: they are common ones or the shape's own, and they read all variables.
  const families = [...COMMON, ...operations.map(({ family }) => family)];
  const likely = steps.filter(({ pattern }) =>
    nodesOf(pattern).every(({ operation }) => families.includes(operation.family)),
  );
  const poolFor = ({ variables }: Step): Source[] => (hasFloats || variables.length > 2 ? few : many);
  let budget = MOST_PAIRS;
  for (const first of likely) {
    const results: Source[] = [];
    eachChoice(listsFor(first, poolFor(first)), (chosen, reads) => {
      if (!reads) return;
      const values = wanted.map((_, example) => resultOf(first, chosen, example));
      results.push({ expression: applied(first, chosen), values, reads });
    });
    const inner = distinct(results);
    for (const second of likely)
      for (const [position, slot] of second.variables.entries()) {
        if (slot.bits !== first.pattern.bits) continue;
        const lists = listsFor(second, poolFor(second)).with(position, inner);
        const size = lists.reduce((product, { length }) => product * length, 1);
        if (size > budget) continue;
        budget -= size;
        for (const expression of matches(second, lists, 2 ** free.length - 1)) yield { expression, instructions: 2 };
      }
  }
}
