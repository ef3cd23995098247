/** A DAG as a picture: values flow downwards, and chains are dashed. */
import { Graph, layout, type Point } from '@dagrejs/dagre';
import type { DagJson, NodeJson } from '../src/formats/dag/schema.js';
import { html, svg } from './dom.js';
import { zoomable } from './zoom.js';

/** The layout's time grows faster than the graph, and beyond this nobody could read the picture. */
const MOST_NODES = 300;
const LONGEST_LABEL = 32;
const [CHARACTER_WIDTH, NODE_HEIGHT, PADDING, PORT_HEIGHT] = [7.3, 36, 8, 12];

const shortened = (text: string): string => (text.length > LONGEST_LABEL ? `${text.slice(0, LONGEST_LABEL)}…` : text);

function labelsOf({ id, op, types, reg, value, bits, cc }: NodeJson): [string, string] {
  const title = [op, reg ?? value ?? bits ?? cc].filter((part) => part !== undefined).join(' ');
  return [shortened(title), shortened(`${id}: ${types.join(', ')}`)];
}

function layOut(nodes: readonly NodeJson[]): Graph {
  const graph = new Graph({ multigraph: true }).setGraph({ nodesep: 14, ranksep: 40, marginx: 2, marginy: 2 });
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

/** The edges end side by side on top of the node, in the order in which they arrive, each beside its operand's number. */
function drawOperands(graph: Graph, node: string): SVGElement[] {
  const { x, y, width }: Point & { width: number } = graph.node(node);
  const top = y - NODE_HEIGHT / 2;
  const arrivals = (graph.inEdges(node) ?? []).map((edge) => {
    const { points, isChain }: { points: Point[]; isChain: boolean } = graph.edge(edge);
    return { position: edge.name ?? '', isChain, way: points.slice(0, -1), from: points.at(-2)?.x ?? 0 };
  });
  return arrivals
    .sort((a, b) => a.from - b.from)
    .flatMap(({ position, isChain, way }, rank) => {
      const port = x + width * ((rank + 0.5) / arrivals.length - 0.5);
      const path = [...way, { x: port, y: top - PORT_HEIGHT }, { x: port, y: top }].map(({ x, y }) => `${x},${y}`);
      return [
        svg('polyline', { points: path.join(' '), class: isChain ? 'chain' : '', 'marker-end': 'url(#arrow)' }),
        svg('text', { x: port + 8, y: top - 3, class: 'operand' }, position),
      ];
    });
}

export function drawDag({ nodes }: DagJson): Element {
  if (nodes.length > MOST_NODES)
    return html('p', {}, `This DAG has ${nodes.length} nodes. The page draws up to ${MOST_NODES}.`);
  const graph = layOut(nodes);
  const edges = nodes.flatMap((_, index) => drawOperands(graph, `${index}`));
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
  const picture = svg(
    'svg',
    { width, height, viewBox, 'aria-label': `A graph of ${nodes.length} nodes` },
    arrow,
    ...edges,
    ...boxes,
  );
  return zoomable(picture, width, height);
}
