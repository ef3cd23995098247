/** Gathers the nodes of a DAG that is being written, sharing equal ones. */
import { signedValue } from '../../core/semantics/bits.js';
import { toNumber } from '../../core/semantics/ieee.js';
import { type Constant, constant } from '../../core/semantics/operation.js';
import { jsonInteger } from '../mir-json/lists.js';
import type { NodeJson } from './schema.js';
import { integer, totalBits, typeName, type ValueType } from './types.js';

/** A result of a written node. */
export interface Written {
  readonly reference: string;
  readonly type: ValueType;
}

type Fields = Omit<NodeJson, 'id' | 'op' | 'types' | 'operands'>;

export class NodeList {
  private readonly nodes: NodeJson[] = [];
  private readonly byContent = new Map<string, string>();
  private readonly positions = new Map<string, number>();
  /** The ids that nodes should have in the answer, by the ids that they have here. */
  readonly names = new Map<string, string>();

  /** Returns the first result; `later` gives the others. */
  add(op: string, types: readonly ValueType[], operands: readonly Written[], fields: Fields = {}): Written {
    const content = {
      op,
      types: types.map(typeName),
      ...(operands.length > 0 && { operands: operands.map(({ reference }) => reference) }),
      ...fields,
    };
    const key = JSON.stringify(content);
    let id = this.byContent.get(key);
    if (!id) {
      id = `t${this.nodes.length}`;
      this.positions.set(id, this.nodes.push({ id, ...content }) - 1);
      this.byContent.set(key, id);
    }
    return { reference: id, type: types[0] as ValueType };
  }

  later({ reference }: Written, type: ValueType): Written {
    return { reference: `${reference}:1`, type };
  }

  constant({ value, bits }: Constant, type = integer(bits)): Written {
    if (type.kind === 'i' && type.lanes === 1)
      return this.add('Constant', [type], [], {
        value: bits === 1 ? Number(value) : jsonInteger(signedValue(value, bits)),
      });
    if (type.lanes > 1) return this.cast(this.constant(constant(value, bits)), type);
    const number = toNumber(value, bits);
    const isPlain = Number.isFinite(number) && !Object.is(number, -0);
    return this.add('ConstantFP', [type], [], isPlain ? { value: number } : { bits: `0x${value.toString(16)}` });
  }

  index(value: number): Written {
    return this.constant(constant(value, 32));
  }

  cast(value: Written, type: ValueType): Written {
    if (typeName(value.type) === typeName(type)) return value;
    if (totalBits(value.type) !== totalBits(type))
      throw new Error(`cannot cast ${typeName(value.type)} to ${typeName(type)}`);
    const source = this.nodes[this.positions.get(value.reference) ?? -1];
    const original = source?.op === 'bitcast' ? source.operands?.[0] : undefined;
    const originalType = original && this.nodes[this.positions.get(original) ?? -1]?.types[0];
    return original && originalType === typeName(type)
      ? { reference: original, type }
      : this.add('bitcast', [type], [value]);
  }

  /** The nodes that the root needs, under their final ids. */
  finish(root: Written): { root: string; nodes: NodeJson[] } {
    const idOf = (reference: string): string => reference.split(':')[0] as string;
    const needed = new Set([root.reference]);
    for (const { id, operands = [] } of this.nodes.toReversed())
      if (needed.has(id)) for (const operand of operands) needed.add(idOf(operand));
    const taken = new Set(this.names.values());
    const finalIds = new Map<string, string>();
    let next = 0;
    const nodes = this.nodes
      .filter(({ id }) => needed.has(id))
      .map((node) => {
        while (taken.has(`t${next}`)) next++;
        finalIds.set(node.id, this.names.get(node.id) ?? `t${next++}`);
        const operands = node.operands?.map((reference) =>
          reference.replace(/^t\d+/, (id) => finalIds.get(id) as string),
        );
        return { ...node, id: finalIds.get(node.id) as string, ...(operands && { operands }) };
      });
    return { root: finalIds.get(root.reference) as string, nodes };
  }
}
