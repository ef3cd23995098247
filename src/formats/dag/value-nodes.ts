/** Checks and builds the nodes of node-table.ts. */

import { flagBits } from '../../core/ir/flags.js';
import { compare, FLOAT_PREDICATES, INTEGER_PREDICATES } from '../../core/isa/predicates.js';
import { canonicalize } from '../../core/semantics/float.js';
import { toF16, toF32 } from '../../core/semantics/float-functions.js';
import { constant, type Expression, node as operationNode } from '../../core/semantics/operation.js';
import { quote } from '../../support/errors.js';
import type { Builder, DagValue } from './builder.js';
import type { Graph, GraphNode } from './graph.js';
import { type NodeContext, type NodeKind, resize } from './node-table.js';
import { parseType, typeName, type ValueType } from './types.js';

const LETTERS: Record<string, [description: string, test: (type: ValueType) => boolean]> = {
  I: ['an integer type from i16 up', ({ kind, bits }) => kind === 'i' && bits > 1],
  F: ['a float type', ({ kind }) => kind === 'f'],
  L: ['an integer type', ({ kind }) => kind === 'i'],
  T: ['a value type', ({ kind }) => kind !== 'chain'],
};
const SECOND_LETTERS: Record<string, string> = { J: 'I', G: 'F', K: 'L', U: 'T' };

const elementName = (type: ValueType): string => typeName({ ...type, lanes: 1 });

function checkTypes(node: GraphNode, operands: readonly DagValue[], signature: string, graph: Graph): void {
  const [wantedOperands = [], wantedResults = []] = signature.split(' -> ').map((side) => side.split(' '));
  if (operands.length !== wantedOperands.length)
    throw graph.error(node, `takes ${wantedOperands.length} operands, not ${operands.length}`, '/operands');
  if (node.types.length < wantedResults.length)
    throw graph.error(node, `has ${wantedResults.length} results, not ${node.types.length}`, '/types');
  const { lanes } = node.types[0] as ValueType;
  const bound = new Map<string, string>();
  const check = (type: ValueType, letter: string, what: string, field: string): void => {
    const [description, test] = LETTERS[SECOND_LETTERS[letter] ?? letter] ?? [
      letter,
      () => elementName(type) === letter,
    ];
    const wanted = bound.get(letter);
    // One condition may serve all the elements of a vector select.
    const fitsLanes = type.lanes === lanes || (letter === 'i1' && type.lanes === 1 && field.startsWith('/operands'));
    if (!test(type) || (wanted && wanted !== elementName(type)) || !fitsLanes)
      throw graph.error(
        node,
        `needs ${fitsLanes ? (wanted ?? description) : `${lanes} elements`} as ${what}, not ${typeName(type)}`,
        field,
      );
    bound.set(letter, elementName(type));
  };
  for (const [index, letter] of wantedResults.entries())
    check(node.types[index] as ValueType, letter, `result ${index}`, `/types/${index}`);
  for (const [index, { type }] of operands.entries())
    check(type, wantedOperands[index] as string, `operand ${index}`, `/operands/${index}`);
}

/** For integers a plain `lt` is signed; for floats it leaves NaN undefined, and is taken as ordered. */
function comparison(node: GraphNode, type: ValueType, graph: Graph): NodeContext['compare'] {
  const code = node.json.cc?.toLowerCase().replace(/^set/, '') ?? '';
  if (/^(true|false)2?$/.test(code)) return () => constant(Number(code.startsWith('t')), 1);
  const names = type.kind === 'f' ? [{ o: 'ord', uo: 'uno', ne: 'une' }[code] ?? code, `o${code}`] : [code, `s${code}`];
  const predicate = (type.kind === 'f' ? FLOAT_PREDICATES : INTEGER_PREDICATES).find(({ name }) =>
    names.includes(name),
  );
  if (!predicate)
    throw graph.error(
      node,
      `needs a condition code for ${typeName(type)} in "cc", such as setlt, not ${quote(node.json.cc ?? '')}`,
      '/cc',
    );
  const widen = (a: Expression): Expression =>
    a.bits === 1 ? resize(a, 32, predicate.name.startsWith('s') ? 'sign' : 'zero') : a;
  return (a, b) => compare(predicate)(widen(a), widen(b));
}

/** Nodes that only move bits, or that convert by themselves, and so need no f16 arithmetic. */
const NEEDS_NO_HALF_ARITHMETIC =
  /^(v?select|fneg|fabs|fcopysign|fp_extend|fp_round|.int_to_fp|fp_to_.int|fp_class|is_fpclass|.*\.class)$/;

export function buildValueNode(
  node: GraphNode,
  operands: readonly DagValue[],
  kind: NodeKind,
  builder: Builder,
  graph: Graph,
): DagValue[] {
  checkTypes(node, operands, kind.signature, graph);
  const { mode } = builder.fn.traits;
  const flags = node.json.flags ?? [];
  const first = node.types[0] as ValueType;
  // gfx6 and gfx7 only convert f16, so they compute in f32.
  const isPromoted = (type: ValueType): boolean =>
    type.kind === 'f' &&
    type.bits === 16 &&
    builder.fn.target.generation < 8 &&
    !NEEDS_NO_HALF_ARITHMETIC.test(node.op);
  const context: NodeContext = {
    bits: isPromoted(first) ? 32 : first.bits,
    hold: builder.hold,
    compare: (a, b) => comparison(node, (operands[0] as DagValue).type, graph)(a, b),
    quiet: (a) => (mode.ieee && !flags.includes('nnan') ? canonicalize(a) : a),
    isApproximate: flags.includes('afn'),
    keepsF32Denormals: mode.f32Denormals.input && mode.f32Denormals.output,
    fromBits: () => {
      const bits = parseType(node.json.from ?? '')?.bits ?? 0;
      if (bits > 0 && bits <= first.bits) return bits;
      throw graph.error(node, 'needs a type no wider than its result in "from", such as i8', '/from');
    },
    refuse: (complaint) => {
      throw graph.error(node, complaint, '', 'unsupported-node');
    },
  };
  const results = node.types.map((type) => ({ type, elements: [] as DagValue['elements'][number][] }));
  for (let lane = 0; lane < first.lanes; lane++) {
    const sources = operands.map(({ type, elements }) => {
      const element = (elements[lane] ?? elements[0]) as Expression;
      return isPromoted(type) ? builder.hold(toF32(element)) : element;
    });
    const built = [kind.build(sources as never, context)].flat();
    for (const [index, expression] of built.entries()) {
      const result = results[index] as (typeof results)[number];
      const isExactly = expression.kind === 'node' && (kind.family !== undefined || node.op === 'ptradd');
      const flagged = isExactly ? operationNode(expression.operation, expression.args, flagBits(...flags)) : expression;
      result.elements.push(
        builder.hold(isPromoted(result.type) ? toF16(flagged) : resize(flagged, result.type.bits, 'sign')),
      );
    }
  }
  return results;
}
