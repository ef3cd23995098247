/** Resolves a DAG's ids, brings its nodes to one spelling, and orders them. Nothing here recurses. */
import { InputError, type InputErrorCode, type Place, quote } from '../../support/errors.js';
import type { DagJson, NodeJson } from './schema.js';
import { isRegisterType, parseType, type ValueType } from './types.js';

export interface Edge {
  readonly node: GraphNode;
  readonly result: number;
}

export interface GraphNode {
  readonly index: number;
  /** In lower case, without `AMDGPUISD::` or `ISD::`. */
  readonly op: string;
  /** With what LLVM gives as operands (a register, a condition code, a type) moved into its fields. */
  readonly json: NodeJson;
  types: ValueType[];
  operands: Edge[];
}

/** A DAG with the place of each node in what the caller sent. */
export interface LocatedDag {
  readonly dag: DagJson;
  /** `field` is a path below the node, such as `/operands/1`. Index -1 is the root reference. */
  readonly placeOf: (index: number, field?: string) => Place;
}

export const locateInRequest = (dag: DagJson): LocatedDag => ({
  dag,
  placeOf: (index, field = '') => ({ pointer: index < 0 ? '/code/root' : `/code/nodes/${index}${field}` }),
});

export const isConditionCode = (op: string): boolean => /^set(?!cc)[a-z]+2?$/.test(op);

const isAttribute = ({ op }: GraphNode): boolean => op === 'register' || op === 'valuetype' || isConditionCode(op);

export class Graph {
  /** The nodes that the root needs, each after its operands. */
  readonly order: GraphNode[];
  readonly root: Edge;
  private readonly byId = new Map<string, GraphNode>();

  constructor(readonly located: LocatedDag) {
    const nodes = located.dag.nodes.map((json, index): GraphNode => {
      const op = json.op.toLowerCase().replace(/^(amdgpu)?isd::/, '');
      return { index, op, json: { ...json }, types: [], operands: [] };
    });
    for (const node of nodes) {
      if (this.byId.has(node.json.id)) throw this.error(node, 'has the id of an earlier node', '/id');
      this.byId.set(node.json.id, node);
    }
    for (const node of nodes) this.link(node);
    const root = this.edge(located.dag.root);
    if (!root)
      throw new InputError('invalid-dag', `The root ${quote(located.dag.root)} is no node's id.`, located.placeOf(-1));
    this.root = root;
    const states = new Uint8Array(nodes.length);
    this.order = this.visit(root.node, states);
    for (const node of nodes) this.visit(node, states);
    for (const node of this.order)
      node.types = node.json.types.map((name, position) => this.typeOf(node, name, position));
  }

  error(node: GraphNode, complaint: string, field = '', code: InputErrorCode = 'invalid-dag'): InputError {
    return new InputError(
      code,
      `Node ${quote(node.json.id)} (${quote(node.json.op)}) ${complaint}.`,
      this.located.placeOf(node.index, field),
    );
  }

  private typeOf(node: GraphNode, name: string, position: number): ValueType {
    const type = parseType(name);
    if (type && isRegisterType(type)) return type;
    const complaint = `has the type ${quote(name)}; the types are i1, i16, i32, i64, f16, f32, f64, vectors of them, ch and glue`;
    throw this.error(node, complaint, `/types/${position}`);
  }

  private edge(reference: string): Edge | undefined {
    const whole = this.byId.get(reference);
    if (whole) return { node: whole, result: 0 };
    const [, id = '', result] = /^(.*):(\d+)$/s.exec(reference) ?? [];
    const node = this.byId.get(id);
    return node && { node, result: Number(result) };
  }

  private link(node: GraphNode): void {
    for (const [position, reference] of (node.json.operands ?? []).entries()) {
      const edge = this.edge(reference);
      const field = `/operands/${position}`;
      if (!edge) throw this.error(node, `has the operand ${quote(reference)}, which is no node's id`, field);
      const { op, json } = edge.node;
      if (edge.result >= json.types.length)
        throw this.error(
          node,
          `asks for result ${edge.result} of ${quote(json.id)}, which has ${json.types.length}`,
          field,
        );
      if (!isAttribute(edge.node)) node.operands.push(edge);
      else if (op === 'register') node.json.reg ??= json.reg;
      else if (op === 'valuetype') node.json.from ??= json.from;
      else node.json.cc ??= op;
    }
  }

  private visit(start: GraphNode, states: Uint8Array): GraphNode[] {
    const [OPEN, DONE] = [1, 2];
    const finished: GraphNode[] = [];
    const stack = states[start.index] ? [] : [{ node: start, next: 0 }];
    for (let top = stack.at(-1); top; top = stack.at(-1)) {
      states[top.node.index] = OPEN;
      const operand = top.node.operands[top.next++]?.node;
      if (!operand) {
        states[top.node.index] = DONE;
        finished.push(top.node);
        stack.pop();
      } else if (states[operand.index] === OPEN) {
        const cycle = stack.slice(stack.findIndex(({ node }) => node === operand)).map(({ node }) => node.json.id);
        const shown = cycle.length > 6 ? [...cycle.slice(0, 6).map(quote), '…'] : cycle.map(quote);
        throw this.error(operand, `is in a cycle: ${[...shown, quote(operand.json.id)].join(' needs ')}`, '/operands');
      } else if (!states[operand.index]) stack.push({ node: operand, next: 0 });
    }
    return finished;
  }
}
