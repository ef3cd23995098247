/** Constants, and the nodes that only regroup or describe bits. */

import type { Leaf } from '../../core/analysis/resolve.js';
import { immediate, intrinsic } from '../../core/ir/fixed-operands.js';
import { use } from '../../core/ir/operand.js';
import { fromNumber } from '../../core/semantics/ieee.js';
import * as i from '../../core/semantics/integer.js';
import { constant, type Expression, slice } from '../../core/semantics/operation.js';
import { newGeneric } from '../../opt/select/generic-values.js';
import { quote } from '../../support/errors.js';
import type { Builder, DagValue } from './builder.js';
import { emitGlobalAddress } from './globals.js';
import type { GraphNode } from './graph.js';
import { resize } from './node-table.js';
import { parseType, totalBits, typeName, type ValueType } from './types.js';

export interface ShapeContext {
  readonly node: GraphNode;
  readonly type: ValueType;
  readonly operands: readonly DagValue[];
  readonly builder: Builder;
  readonly require: (condition: boolean, complaint: string, field?: string) => void;
}

type Build = (context: ShapeContext, a: DagValue, b: DagValue, c: DagValue) => readonly Expression[];

const SPECIAL_FLOATS: Record<string, number> = {
  nan: Number.NaN,
  inf: Number.POSITIVE_INFINITY,
  '-inf': Number.NEGATIVE_INFINITY,
};

function integerValue(written: unknown, { type, require }: ShapeContext, field: string): Leaf {
  const isInteger =
    typeof written === 'string'
      ? /^(-?\d{1,20}|0x[\da-f]{1,16})$/i.test(written)
      : typeof written === 'boolean' || Number.isSafeInteger(written);
  require(isInteger, `needs an integer in "${field}"; one beyond 2^53 is written as a string`, `/${field}`);
  const value = BigInt(written as string);
  require(value >= -(1n << BigInt(type.bits - 1)) &&
    value < 1n << BigInt(type.bits), `has a value that ${typeName(type)} cannot hold`, `/${field}`);
  return constant(value, type.bits);
}

function floatValue(context: ShapeContext): Leaf {
  const { node, type, require } = context;
  const { value, bits } = node.json;
  if (bits !== undefined) return integerValue(bits, context, 'bits');
  const name = String(value)
    .toLowerCase()
    .replace('inity', '')
    .replace(/^\+|^-(?=nan)/, '');
  const isDecimal = typeof value === 'number' || /^-?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/.test(name);
  require(isDecimal ||
    Object.hasOwn(
      SPECIAL_FLOATS,
      name,
    ), `needs a number in "value" or its pattern in "bits", not ${quote(String(value))}`, '/value');
  return constant(fromNumber(isDecimal ? Number(value) : (SPECIAL_FLOATS[name] as number), type.bits), type.bits);
}

const splat = ({ lanes }: ValueType, element: Expression): Expression[] => Array.from({ length: lanes }, () => element);
const first = ({ elements }: DagValue): Leaf => elements[0] as Leaf;

/** An integer element may be given wider than the vector holds it, or be taken out wider. */
function fitted(element: Expression, from: ValueType, to: ValueType, { require }: ShapeContext): Expression {
  require(from.kind === to.kind &&
    (from.kind === 'i' || from.bits === to.bits), `cannot mix ${typeName(from)} with ${typeName(to)}`, '/operands');
  return resize(element, to.bits, 'any');
}

function constantIndex(index: DagValue, limit: number, { require }: ShapeContext): number {
  const leaf = first(index);
  require(leaf.kind === 'constant' && leaf.value < limit, `needs a constant index below ${limit}`, '/operands');
  return leaf.kind === 'constant' ? Number(leaf.value) : 0;
}

const isAt = (index: DagValue, lane: number): Expression => i.eq(resize(first(index), 32), lane);

function sameAs(context: ShapeContext, { type, elements }: DagValue): readonly Expression[] {
  context.require(
    typeName(type) === typeName(context.type),
    `needs an operand of its own type, not ${typeName(type)}`,
    '/operands/0',
  );
  return elements;
}

const regrouped = ({ builder, type, require }: ShapeContext, parts: readonly DagValue[]): readonly Expression[] => {
  const bits = parts.reduce((sum, part) => sum + totalBits(part.type), 0);
  require(bits === totalBits(type) &&
    type.bits > 1 &&
    parts.every((part) => part.type.bits > 1), `cannot make ${typeName(type)} from ${bits} bits`, '/operands');
  const elements = parts.flatMap((part) => part.elements);
  const { type: partType } = parts[0] as DagValue;
  require(parts.every((part) => part.type.bits === partType.bits), 'needs operands of one type', '/operands');
  return partType.bits === type.bits
    ? elements
    : builder.fromWords(builder.toWords({ type: partType, elements }), type).elements;
};

/** Each with its number of operands, or -1 for one or more. */
const SHAPES: Record<string, [operands: number, build: Build]> = {
  'constant targetconstant opaqueconstant': [
    0,
    (context) => {
      context.require(context.type.kind === 'i', 'needs an integer type; a float is a ConstantFP', '/types/0');
      return splat(context.type, integerValue(context.node.json.value, context, 'value'));
    },
  ],
  'constantfp targetconstantfp': [
    0,
    (context) => {
      context.require(context.type.kind === 'f', 'needs a float type', '/types/0');
      return splat(context.type, floatValue(context));
    },
  ],
  globaladdress: [
    0,
    ({ builder, node: { json }, type, require }) => {
      require(typeName(type) ===
        'i64', 'needs the type i64: only global and constant memory have addresses before linking', '/types/0');
      require(json.symbol !== undefined && !/^llvm\.|\0/.test(json.symbol), 'needs the name of a variable in "symbol"');
      const address = newGeneric('sgpr', 's64');
      emitGlobalAddress(address, { symbol: json.symbol as string, offset: json.offset ?? 0 }, builder.plan);
      return [slice(builder.register(slice(address, 0, 64), 's64'), 0, 64)];
    },
  ],
  'undef poison': [0, ({ type }) => splat(type, constant(0, type.bits))],
  'freeze assertalign assertsext assertnofpclass': [1, sameAs],
  assertzext: [
    1,
    (context, a) => {
      const { builder, node, type } = context;
      const width = parseType(node.json.from ?? '')?.bits ?? 32;
      if (typeName(type) !== 'i32' || width >= 32 || width < 1) return sameAs(context, a);
      const source = builder.register(sameAs(context, a)[0] as Leaf, 's32');
      const asserted = newGeneric(source.bank, 's32');
      builder.plan.emit('G_ASSERT_ZEXT', [asserted], [use(source), immediate(width)]);
      return [slice(asserted, 0, 32)];
    },
  ],
  bitcast: [1, (context) => regrouped(context, context.operands)],
  build_pair: [2, (context) => regrouped(context, context.operands)],
  concat_vectors: [-1, (context) => regrouped(context, context.operands)],
  extract_element: [
    2,
    (context, a, index) => {
      const halves = regrouped({ ...context, type: { ...context.type, lanes: 2 } }, [a]);
      return [halves[constantIndex(index, 2, context)] as Expression];
    },
  ],
  build_vector: [
    -1,
    (context) => {
      const { type, operands, require } = context;
      require(operands.length === type.lanes &&
        operands.every((each) => each.type.lanes === 1), `takes ${type.lanes} scalar operands`, '/operands');
      return operands.map((each) => fitted(first(each), each.type, type, context));
    },
  ],
  'scalar_to_vector splat_vector': [
    1,
    (context, a) => splat(context.type, fitted(first(a), a.type, context.type, context)),
  ],
  extract_vector_elt: [
    2,
    (context, { type, elements }, index) => {
      const chosen =
        first(index).kind === 'constant'
          ? (elements[constantIndex(index, type.lanes, context)] as Leaf)
          : elements.reduce((others, element, lane) =>
              context.builder.hold(i.select(isAt(index, lane), element, others)),
            );
      return [fitted(chosen, type, context.type, context)];
    },
  ],
  insert_vector_elt: [
    3,
    (context, vector, element, index) => {
      const inserted = context.builder.hold(fitted(first(element), element.type, context.type, context));
      const fixed = first(index).kind === 'constant' ? constantIndex(index, context.type.lanes, context) : undefined;
      return sameAs(context, vector).map((old, lane) =>
        fixed === undefined ? i.select(isAt(index, lane), inserted, old) : lane === fixed ? inserted : old,
      );
    },
  ],
  extract_subvector: [
    2,
    (context, { type, elements }, index) => {
      const start = constantIndex(index, type.lanes - context.type.lanes + 1, context);
      return elements
        .slice(start, start + context.type.lanes)
        .map((element) => fitted(element, type, context.type, context));
    },
  ],
  'llvm.amdgcn.readfirstlane': [
    1,
    (context, a) => {
      const { builder, type } = context;
      context.require(sameAs(context, a).length > 0 && type.bits > 1, 'cannot read a boolean', '/types/0');
      const words = builder.toWords(a).map((word) => {
        const scalar = newGeneric('sgpr', 's32');
        builder.plan.emit(
          'G_INTRINSIC_CONVERGENT',
          [scalar],
          [intrinsic('readfirstlane'), use(builder.register(word, 's32'))],
        );
        return slice(scalar, 0, 32);
      });
      return builder.fromWords(words, type).elements;
    },
  ],
};

export const SHAPE_NODES = new Map(
  Object.entries(SHAPES).flatMap(([names, entry]) => names.split(' ').map((name) => [name, entry])),
);
