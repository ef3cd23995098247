/** Memory operands, between their text and their JSON. */
import { Scanner } from '../mir-text/scanner.js';
import { Source } from '../source.js';
import { compact, printOffset, readOffset, splitList } from './lists.js';
import type { MemoryJson } from './schema.js';

const ACCESS =
  /^((?:(?:[a-z-]+|"[^"]*") )*?)(load store|load|store) (?:syncscope\("([^"]*)"\) )?((?:[a-z_]+ )*)(?:\(([^)]*)\)|(unknown-size))(?: (?:from|into|on) (.*?)(?: ([+-]) (\d+))?)?$/;
const PREPOSITIONS = { load: 'from', store: 'into', 'load store': 'on' };
const LONGEST_STRUCTURED = 4096;

export function memoryToText(memory: MemoryJson): string {
  if (typeof memory === 'string') return memory;
  const {
    flags = [],
    access,
    syncScope,
    orderings = [],
    type,
    pointer,
    align,
    baseAlign,
    metadata = {},
    addressSpace,
  } = memory;
  const head = [
    ...flags,
    access,
    ...(syncScope === undefined ? [] : [`syncscope("${syncScope}")`]),
    ...orderings,
    type === 'unknown-size' ? type : `(${type})`,
    ...(pointer ? [PREPOSITIONS[access], pointer + printOffset(memory.offset)] : []),
  ];
  const numbered = (key: string, value: number | undefined): string[] =>
    value === undefined ? [] : [`${key} ${value}`];
  const nodes = Object.entries(metadata).map(([key, node]) => `!${key} ${node}`);
  return `(${[head.join(' '), ...numbered('align', align), ...numbered('basealign', baseAlign), ...nodes, ...numbered('addrspace', addressSpace)].join(', ')})`;
}

export function memoryToJson(text: string): MemoryJson {
  const isPlain =
    text.length < LONGEST_STRUCTURED &&
    text.startsWith('(') &&
    new Scanner(new Source(text)).parenthesized().length === text.length - 2;
  const [head = '', ...options] = isPlain ? splitList(text.slice(1, -1)) : [];
  const [, flags = '', access, syncScope, orderings = '', type, unknownSize, pointer, sign, offset] =
    ACCESS.exec(head) ?? [];
  if (!access) return text;
  const settings = new Map(
    options.map((option) => [option.slice(0, option.indexOf(' ')), option.slice(option.indexOf(' ') + 1)]),
  );
  const numberAt = (key: string): number | undefined =>
    /^\d{1,15}$/.test(settings.get(key) ?? '') ? Number(settings.get(key)) : undefined;
  const metadata = [...settings].flatMap(([key, node]) => (/^![\w.]+$/.test(key) ? [[key.slice(1), node]] : []));
  const structured = compact({
    flags: flags.match(/"[^"]*"|\S+/g) ?? [],
    access: access as keyof typeof PREPOSITIONS,
    syncScope,
    orderings: orderings.match(/\S+/g) ?? [],
    type: type ?? unknownSize ?? '',
    pointer,
    offset: readOffset(sign, offset),
    align: numberAt('align'),
    baseAlign: numberAt('basealign'),
    metadata: metadata.length ? Object.fromEntries(metadata) : undefined,
    addressSpace: numberAt('addrspace'),
  });
  return structured.type && memoryToText(structured) === text ? structured : text;
}
