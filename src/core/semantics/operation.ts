/** Operations, and expressions over them: the common language of rules, opcode forms and views of code. */

import type { FloatMode } from '../ir/function.js';
import type { Instruction, Value } from '../ir/graph.js';
import { type Bits, bitsOf } from './bits.js';
import { Program } from './evaluate.js';
import * as t from './term.js';

/** What an operation may depend on besides its sources. */
export interface Context {
  readonly mode: FloatMode;
  /** The lane's number, 32 bits wide. */
  readonly lane: t.Term;
}

export interface OperationTraits {
  /** Its first two sources may change places. `npm run prove` checks the claim. */
  readonly commutes?: boolean;
  /** It depends on the floating-point mode. */
  readonly usesMode?: boolean;
  /** It differs between lanes even for equal sources. */
  readonly usesLane?: boolean;
  /** It only names the bits of its source from this offset on. */
  readonly partOffset?: number | undefined;
}

/** What one lane computes. A 1-bit value is a boolean: SCC, or the lane's bit of a lane mask. */
export interface Operation extends OperationTraits {
  readonly commutes: boolean;
  readonly usesMode: boolean;
  readonly usesLane: boolean;
  readonly id: number;
  readonly family: Family;
  /** The family's name and the width that selects this member, such as `umin.32`. */
  readonly name: string;
  readonly width: number;
  readonly sources: readonly number[];
  readonly bits: number;
  readonly meaning: (context: Context, ...sources: t.Term[]) => t.Term;
}

export interface Constant {
  readonly kind: 'constant';
  readonly bits: number;
  readonly value: Bits;
  /** A register that already holds it. */
  readonly written: Slice | undefined;
}

/** Some bits of an SSA value. One bit of a lane mask or of SCC means the boolean that it stands for. */
export interface Slice {
  readonly kind: 'slice';
  readonly bits: number;
  readonly value: Value;
  readonly offset: number;
  /** The copy through which the code reaches it. */
  readonly written: Slice | undefined;
  /** What its definition computes, once asked; null when that is not known. */
  expansion: Expression | null | undefined;
}

export interface Variable {
  readonly kind: 'variable';
  readonly bits: number;
  readonly name: string;
  /** It matches constants only. */
  readonly isConstant: boolean;
}

export interface Node {
  readonly kind: 'node';
  readonly bits: number;
  readonly operation: Operation;
  readonly args: readonly Expression[];
  /** In a view: the instruction flags that apply to this node, and the instruction. */
  readonly flags: number;
  readonly instruction: Instruction | undefined;
}

export type Expression = Constant | Slice | Variable | Node;

export const constant = (value: number | bigint, bits: number, written?: Slice): Constant => ({
  kind: 'constant',
  bits,
  value: bitsOf(value, bits),
  written,
});

// As for immediates, the layout must allow for a bigint from the start.
constant(0, 64);

export const slice = (value: Value, offset: number, bits: number, written?: Slice): Slice => ({
  kind: 'slice',
  bits,
  value,
  offset,
  written,
  expansion: undefined,
});

export const variable = (name: string, bits: number, isConstant = false): Variable => ({
  kind: 'variable',
  bits,
  name,
  isConstant,
});

export const node = (
  operation: Operation,
  args: readonly Expression[],
  flags = 0,
  instruction?: Instruction,
): Node => ({
  kind: 'node',
  bits: operation.bits,
  operation,
  args,
  flags,
  instruction,
});

export type Argument = Expression | number | bigint;

/** One operation at each width. Calling it builds a node, and takes the width from the arguments. */
export interface Family {
  (...args: Argument[]): Node;
  readonly label: string;
  at(width: number): Operation;
}

/** In a signature, the width that selects the family's member. */
export const W = 0;

const families: Family[] = [];
let operationCount = 0;

export const allFamilies = (): readonly Family[] => families;

export function family(
  label: string,
  [sources, result]: [sources: number[], result: number],
  meaning: Operation['meaning'],
  { commutes = false, usesMode = false, usesLane = false, partOffset }: OperationTraits = {},
): Family {
  const members = new Map<number, Operation>();
  const at = (width: number): Operation => {
    let member = members.get(width);
    if (!member) {
      const shape = { width, sources: sources.map((bits) => bits || width), bits: result || width };
      const name = width ? `${label}.${width}` : label;
      member = {
        id: operationCount++,
        family: self,
        name,
        ...shape,
        meaning,
        commutes,
        usesMode,
        usesLane,
        partOffset,
      };
      members.set(width, member);
    }
    return member;
  };
  const build = (...args: Argument[]): Node => {
    const sizer = args.find((arg, index) => sources[index] === W && typeof arg === 'object') as Expression | undefined;
    const operation = at(sizer?.bits ?? 0);
    const sized = operation.sources.map((bits, index) => {
      const arg = args[index] ?? Number.NaN;
      if (typeof arg === 'object' ? arg.bits !== bits : !bits || Number.isNaN(arg))
        throw new Error(`source ${index} of ${operation.name} has the wrong width`);
      return typeof arg === 'object' ? arg : constant(arg, bits);
    });
    return node(operation, sized);
  };
  const self: Family = Object.assign(build, { label, at });
  families.push(self);
  return self;
}

export const isA = (expression: Expression | null | undefined, wanted: Family): expression is Node =>
  expression?.kind === 'node' && expression.operation.family === wanted;

export const isConstant = (expression: Expression | undefined, value: number): boolean =>
  expression?.kind === 'constant' && expression.value === bitsOf(value, expression.bits);

export function isSame(a: Expression, b: Expression): boolean {
  if (a.bits !== b.bits) return false;
  if (a.kind === 'constant') return b.kind === 'constant' && a.value === b.value;
  if (a.kind === 'slice') return b.kind === 'slice' && a.value === b.value && a.offset === b.offset;
  if (a.kind === 'variable' || b.kind !== 'node') return a === b;
  if (a.operation !== b.operation) return false;
  for (let index = 0; index < a.args.length; index++)
    if (!isSame(a.args[index] as Expression, b.args[index] as Expression)) return false;
  return true;
}

export function someLeaf(expression: Expression, test: (leaf: Constant | Slice | Variable) => boolean): boolean {
  if (expression.kind !== 'node') return test(expression);
  for (const arg of expression.args) if (someLeaf(arg, test)) return true;
  return false;
}

export function nodesOf(expression: Expression, into: Node[] = []): Node[] {
  if (expression.kind !== 'node') return into;
  into.push(expression);
  for (const arg of expression.args) nodesOf(arg, into);
  return into;
}

/** What stands for each variable and node of a pattern. Patterns are small, so a list beats a map. */
export class Bindings {
  /** Pattern parts and what stands for them alternate. */
  constructor(readonly pairs: Expression[]) {}

  get(pattern: Expression): Expression | undefined {
    const { pairs } = this;
    for (let index = 0; index < pairs.length; index += 2) if (pairs[index] === pattern) return pairs[index + 1];
    return undefined;
  }
}

/** The term that an expression computes, given the terms of its slices and variables. */
export function termOf(expression: Expression, context: Context, leaf: (leaf: Slice | Variable) => t.Term): t.Term {
  if (expression.kind === 'constant') return t.constant(expression.value, expression.bits);
  if (expression.kind !== 'node') return leaf(expression);
  return expression.operation.meaning(context, ...expression.args.map((arg) => termOf(arg, context, leaf)));
}

export function modeKey({ ieee, dx10Clamp, f32Denormals, otherDenormals }: FloatMode): number {
  const switches = [
    ieee,
    dx10Clamp,
    f32Denormals.input,
    f32Denormals.output,
    otherDenormals.input,
    otherDenormals.output,
  ];
  return switches.reduce((key, isOn) => key * 2 + Number(isOn), 0);
}

const MODE_KEYS = 64;
const compiled = new Map<number, { term: t.Term; program: Program }>();

/** An operation over numbered inputs: its sources, then the lane. */
export function compile(operation: Operation, mode: FloatMode): { term: t.Term; program: Program } {
  const key = operation.id * MODE_KEYS + (operation.usesMode ? modeKey(mode) : 0);
  let entry = compiled.get(key);
  if (!entry) {
    const { sources } = operation;
    const context = { mode, lane: t.input(sources.length, 32) };
    const term = operation.meaning(context, ...sources.map((bits, position) => t.input(position, bits)));
    entry = { term, program: new Program([term], sources.length + 1) };
    compiled.set(key, entry);
  }
  return entry;
}

/** Prints an expression as rules are written: `umin3(a, b, 64)`. */
export function describe(expression: Expression): string {
  switch (expression.kind) {
    case 'constant':
      return expression.value < 256 ? String(expression.value) : `0x${expression.value.toString(16)}`;
    case 'slice':
      return `%${expression.value.name}${expression.offset ? `[${expression.offset}]` : ''}`;
    case 'variable':
      return expression.name;
    case 'node':
      return `${expression.operation.family.label}(${expression.args.map(describe).join(', ')})`;
  }
}

/** The two sources of a commutative operation, with a constant second if there is one. */
export const constantLast = (args: readonly Expression[]): readonly Expression[] =>
  args[0]?.kind === 'constant' ? args.toReversed() : args;
