/** Draws a DAG in Graphviz's dot language. */
import type { DagJson, NodeJson } from './schema.js';

const quoted = (text: string): string =>
  `"${text.replace(/["\\]/g, '\\$&').replaceAll('&', '&amp;').replace(/\r?\n/g, '\\n')}"`;

function label({ id, op, types, flags = [], reg, value, bits, cc, from, symbol, offset }: NodeJson): string {
  const details = [op, ...flags, reg, value ?? bits, cc, from, symbol, offset].filter((each) => each !== undefined);
  return `${details.join(' ')}\n${id}: ${types.join(', ')}`;
}

export function toDot({ name = 'dag', root, nodes }: DagJson): string {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const lines = nodes.flatMap((node) => [
    `${quoted(node.id)} [label=${quoted(label(node))}${node.id === root ? ', peripheries=2' : ''}];`,
    ...(node.operands ?? []).map((reference, position) => {
      const [, id = reference, result = '0'] = byId.has(reference) ? [] : (/^(.*):(\d+)$/s.exec(reference) ?? []);
      const isChain = byId.get(id)?.types[Number(result)] === 'ch';
      return `${quoted(id)} -> ${quoted(node.id)} [headlabel="${position}"${isChain ? ', style=dashed' : ''}];`;
    }),
  ]);
  return `digraph ${quoted(name)} {\n  node [shape=box, fontname=monospace];\n${lines.map((line) => `  ${line}\n`).join('')}}\n`;
}
