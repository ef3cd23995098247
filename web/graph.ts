/** A DAG as a picture: values flow downwards, and chains are dashed. */
import { Graph, layout, type Point } from '@dagrejs/dagre';
import type { DagJson, NodeJson } from '../src/formats/dag/schema.js';
import { html, svg } from './dom.js';

/** The layout's time grows faster than the graph, and beyond this nobody could read the picture. */
const MOST_NODES = 300;
const LONGEST_LABEL = 32;
const [CHARACTER_WIDTH, NODE_HEIGHT, PADDING] = [7.3, 36, 8];

const shortened = (text: string): string => (text.length > LONGEST_LABEL ? `${text.slice(0, LONGEST_LABEL)}…` : text);

function labelsOf({ id, op, types, reg, value, bits, cc }: NodeJson): [string, string] {
  const title = [op, reg ?? value ?? bits ?? cc].filter((part) => part !== undefined).join(' ');
  return [shortened(title), shortened(`${id}: ${types.join(', ')}`)];
}

function layOut(nodes: readonly NodeJson[]): Graph {
  const graph = new Graph({ multigraph: true }).setGraph({ nodesep: 14, ranksep: 22, marginx: 2, marginy: 2 });
  // The graph library keeps its nodes as an object's keys, where a user's id could be any property's name.
  const indexes = new Map(nodes.map(({ id }, index) => [id, index]));
  for (const [index, node] of nodes.entries()) {
    const width = 2 * PADDING + CHARACTER_WIDTH * Math.max(...labelsOf(node).map(({ length }) => length));
    graph.setNode(`${index}`, { width, height: NODE_HEIGHT });
    for (const [position, operand] of (node.operands ?? []).entries()) {
      const [, id = operand, result = 0] = indexes.has(operand) ? [] : (/^(.*):(\d+)$/s.exec(operand) ?? []);
      const source = indexes.get(id);
      if (source === undefined) continue;
      const isChain = /^(ch|glue)$/i.test(nodes[source]?.types[Number(result)] ?? '');
      graph.setEdge(`${source}`, `${index}`, { isChain }, `${position}`);
    }
  }
  layout(graph);
  return graph;
}

export function drawDag({ nodes }: DagJson): Element {
  if (nodes.length > MOST_NODES)
    return html('p', {}, `This DAG has ${nodes.length} nodes. The page draws up to ${MOST_NODES}.`);
  const graph = layOut(nodes);
  const edges = graph.edges().map((edge) => {
    const { points, isChain }: { points: Point[]; isChain: boolean } = graph.edge(edge);
    const path = points.map(({ x, y }) => `${x},${y}`).join(' ');
    return svg('polyline', { points: path, class: isChain ? 'chain' : '', 'marker-end': 'url(#arrow)' });
  });
  const boxes = nodes.map((node, index) => {
    const { x, y, width }: Point & { width: number } = graph.node(`${index}`);
    const [title, detail] = labelsOf(node);
    return svg(
      'g',
      { transform: `translate(${x} ${y})` },
      svg('title', {}, `${node.id} = ${node.op} ${node.operands?.join(', ') ?? ''}`),
      svg('rect', { x: -width / 2, y: -NODE_HEIGHT / 2, width, height: NODE_HEIGHT, rx: 4 }),
      svg('text', { y: -3 }, title),
      svg('text', { y: 12, class: 'detail' }, detail),
    );
  });
  const arrow = svg(
    'marker',
    { id: 'arrow', markerWidth: 6, markerHeight: 6, refX: 6, refY: 3, orient: 'auto' },
    svg('path', { d: 'M0 0L6 3L0 6z' }),
  );
  // The size that the library gives leaves out edges that run around the outermost nodes.
  const size: { width: number; height: number } = graph.graph();
  const xs = graph.edges().flatMap((edge): number[] => graph.edge(edge).points.map(({ x }: Point) => x));
  const left = xs.reduce((least, x) => Math.min(least, x - PADDING), 0);
  const [width, height] = [xs.reduce((most, x) => Math.max(most, x + PADDING), size.width) - left, size.height];
  const viewBox = `${left} 0 ${width} ${height}`;
  return svg(
    'svg',
    { width, height, viewBox, 'aria-label': `A graph of ${nodes.length} nodes` },
    arrow,
    ...edges,
    ...boxes,
  );
}
