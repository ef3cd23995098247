/** Reads a DAG into one block of generic instructions. */

import { immediate, physical } from '../../core/ir/fixed-operands.js';
import { FAST_MATH_FLAGS, flagBits, IMPLICIT } from '../../core/ir/flags.js';
import { DEFAULT_TRAITS, type FloatMode, MachineFunction } from '../../core/ir/function.js';
import type { Value } from '../../core/ir/graph.js';
import { TABLE_RELEASE } from '../../core/target/releases.js';
import type { Target } from '../../core/target/target.js';
import { type Diagnostic, InputError, suggest } from '../../support/errors.js';
import { modeOn } from '../mir-text/header.js';
import { Builder, type DagValue } from './builder.js';
import { Graph, type GraphNode, type LocatedDag } from './graph.js';
import { MemoryNode } from './memory-nodes.js';
import { NODE_KINDS } from './node-table.js';
import { Registers } from './register-nodes.js';
import { SHAPE_NODES } from './shape-nodes.js';
import { type CallingConvention, CHAIN, type ValueType } from './types.js';
import { buildValueNode } from './value-nodes.js';

export interface DagFunction {
  readonly fn: MachineFunction;
  readonly callingConvention: CallingConvention;
  /** The id and type of the node that a value came from. */
  readonly origins: ReadonlyMap<Value, { id: string; type: ValueType }>;
  readonly diagnostics: readonly Diagnostic[];
}

const RETURNS = ['return', 'return_to_epilog', 'ret_glue', 'ret_flag', 'endpgm'];
const ORDERING_NODES = ['entrytoken', 'tokenfactor', ...RETURNS];
const NO_VALUE: DagValue = { type: CHAIN, elements: [] };

export const supportedNodes = (): string[] => [
  ...ORDERING_NODES,
  'copyfromreg',
  'copytoreg',
  'load',
  'store',
  ...SHAPE_NODES.keys(),
  ...NODE_KINDS.keys(),
];

class DagReader {
  readonly origins = new Map<Value, { id: string; type: ValueType }>();
  readonly registers: Registers;
  private readonly results = new Map<GraphNode, readonly DagValue[]>();
  private readonly afterWrites = new Set<GraphNode>();

  constructor(
    private readonly graph: Graph,
    private readonly builder: Builder,
  ) {
    this.registers = new Registers(builder, graph);
  }

  read(): void {
    const { graph, builder } = this;
    for (const node of graph.order) {
      builder.begin(node.index, node.json.divergent === true, flagBits(...(node.json.flags ?? [])) & FAST_MATH_FLAGS);
      if (node.types.length === 0) throw graph.error(node, 'needs the type of its result in "types"', '/types');
      const results = this.build(node);
      this.results.set(node, results);
      const [leaf, ...others] = results[0]?.elements ?? [];
      if (
        leaf?.kind === 'slice' &&
        others.length === 0 &&
        leaf.bits === Math.min(leaf.value.bits, leaf.bits === 1 ? 1 : 64) &&
        !this.origins.has(leaf.value)
      )
        this.origins.set(leaf.value, { id: node.json.id, type: node.types[0] as ValueType });
    }
    const rootValue = this.results.get(graph.root.node)?.[graph.root.result] ?? NO_VALUE;
    if (rootValue.type.kind !== 'chain')
      this.registers.write({ ...graph.root.node, json: { ...graph.root.node.json, reg: '%result' } }, rootValue);
  }

  /** The operands that are values. Chains and glue only order nodes, and the graph's order has seen to that. */
  private valuesOf(node: GraphNode): DagValue[] {
    const values = node.operands.map(({ node: source, result }, position) => {
      const value = this.results.get(source)?.[result] ?? NO_VALUE;
      const isChain = source.types[result]?.kind === 'chain';
      if (isChain && (source.op === 'copytoreg' || this.afterWrites.has(source))) this.afterWrites.add(node);
      if (!isChain && value.elements.length === 0)
        throw this.graph.error(
          node,
          `uses result ${result} of ${source.json.op}, which is not supported`,
          `/operands/${position}`,
        );
      return isChain ? NO_VALUE : value;
    });
    // LLVM gives intrinsics their id as a first operand, fp_round a flag, and unindexed accesses an undefined offset.
    if (node.op.startsWith('llvm.') && node.operands[0]?.node.op === 'targetconstant') values.shift();
    const last = node.operands.at(-1)?.node.op;
    const most = { fp_round: 1, load: 2, store: 3 }[node.op] ?? Number.POSITIVE_INFINITY;
    if (values.length === most + 1 && (node.op === 'fp_round' || last === 'undef' || last === 'poison')) values.pop();
    return values;
  }

  private build(node: GraphNode): readonly DagValue[] {
    const { graph, builder } = this;
    const all = this.valuesOf(node);
    const type = node.types[0] as ValueType;
    const require = (condition: boolean, complaint: string, field = ''): void => {
      if (!condition) throw graph.error(node, complaint, field);
    };
    const chained = (count: number, names: string): [DagValue, DagValue] => {
      const values = all.filter((value) => value !== NO_VALUE);
      require(all[0] === NO_VALUE && values.length === count, `takes the operands ${names}`, '/operands');
      return values as [DagValue, DagValue];
    };
    const kind = NODE_KINDS.get(node.op);
    if (kind) return buildValueNode(node, all, kind, builder, graph);
    const [count, buildShape] = SHAPE_NODES.get(node.op) ?? [];
    if (buildShape) {
      require(count === -1
        ? all.length > 0
        : all.length ===
            count, `takes ${count === -1 ? 'one or more' : count} operands, not ${all.length}`, '/operands');
      require(type.kind !== 'chain' && !all.includes(NO_VALUE), 'works on values, not chains', '/types');
      const elements = buildShape(
        { node, type, operands: all, builder, require },
        ...(all as [DagValue, DagValue, DagValue]),
      );
      require(elements.length === type.lanes, `gives ${elements.length} elements, not ${type.lanes}`, '/types/0');
      return [{ type, elements: elements.map(builder.hold) }];
    }
    switch (node.op) {
      case 'copyfromreg':
        chained(0, 'chain');
        require(node.json.reg !== undefined, 'needs a register in "reg"');
        return [this.registers.read(node, this.afterWrites.has(node))];
      case 'copytoreg':
        require(node.json.reg !== undefined, 'needs a register in "reg"');
        this.registers.write(node, chained(1, 'chain and value')[0]);
        return [];
      case 'load':
        return [new MemoryNode(node, type, chained(1, 'chain and address')[0], builder, graph).load()];
      case 'store': {
        const [value, address] = chained(2, 'chain, value and address');
        new MemoryNode(node, value.type, address, builder, graph).store(value);
        return [];
      }
      default:
        if (!ORDERING_NODES.includes(node.op))
          throw graph.error(
            node,
            `is not supported.${suggest(node.op, supportedNodes())} docs/formats.md lists the nodes that are`,
            '/op',
            'unsupported-node',
          );
        require(node.op === 'tokenfactor'
          ? all.every((value) => value === NO_VALUE)
          : node.operands.every(
              ({ node: { op } }, position) => all[position] === NO_VALUE || op === 'targetconstant',
            ), 'takes only chains; results go through CopyToReg', '/operands');
        return [];
    }
  }
}

function modeOf({ located: { dag }, order }: Graph, callingConvention: CallingConvention): FloatMode {
  const needsIeee =
    callingConvention === 'ccc' ||
    callingConvention === 'amdgpu_kernel' ||
    order.some(({ op }) => op.endsWith('_ieee'));
  const { ieee = needsIeee, dx10Clamp = true, f32Denormals = true, f16f64Denormals = true } = dag.mode ?? {};
  const denormals = (areKept: boolean) => ({ input: areKept, output: areKept });
  return { ieee, dx10Clamp, f32Denormals: denormals(f32Denormals), otherDenormals: denormals(f16f64Denormals) };
}

export function readDag(located: LocatedDag, target: Target, mostNodes: number): DagFunction {
  const { dag } = located;
  if (dag.nodes.length > mostNodes)
    throw new InputError('too-large', `The DAG has more than ${mostNodes} nodes.`, located.placeOf(mostNodes));
  const graph = new Graph(located);
  const callingConvention = dag.callingConvention ?? (graph.root.node.op.startsWith('ret_') ? 'ccc' : 'amdgpu_cs');
  const fn = new MachineFunction(dag.name || 'dag', target);
  fn.traits = {
    ...DEFAULT_TRAITS,
    mode: modeOn(target, modeOf(graph, callingConvention)),
    release: TABLE_RELEASE,
    isLegalized: true,
    needsSelection: true,
  };
  const builder = new Builder(fn);
  const reader = new DagReader(graph, builder);
  reader.read();
  const results = reader.registers.finish().map((name) => physical(name, IMPLICIT));
  if (callingConvention === 'ccc') builder.plan.emit('SI_RETURN', [], results);
  else if (results.length && callingConvention !== 'amdgpu_kernel')
    builder.plan.emit('SI_RETURN_TO_EPILOG', [], results);
  else builder.plan.emit('S_ENDPGM', [], [immediate(0), ...results]);
  builder.flush();
  return { fn, callingConvention, origins: reader.origins, diagnostics: reader.registers.diagnostics };
}
