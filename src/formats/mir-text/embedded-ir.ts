/** The few facts that the optimizer needs from the LLVM IR at the top of a MIR file. */

import type { Source } from '../source.js';
import { unescapeBytes } from './constant-tables.js';
import type { Span } from './documents.js';
import { skipIndent } from './yaml-lines.js';

export interface IrFunction {
  /** What stands between `define` and the name: linkage, calling convention, return type. */
  readonly prefix: string;
  /** Its own attributes and those of its attribute groups. */
  readonly attributes: string;
  readonly offset: number;
  /** Where the next definition starts, or the IR ends. */
  readonly limit: number;
  /** From `offset` to `limit`, for threads that lack the source. */
  readonly text: string;
}

export interface EmbeddedIr {
  readonly triple: string;
  readonly dataLayout: string;
  readonly functions: ReadonlyMap<string, IrFunction>;
  /** What follows the `=` in each global variable's line. */
  readonly globals: ReadonlyMap<string, string>;
  readonly hasExternalLds: boolean;
  readonly hasNamedBarriers: boolean;
  /** Whether it starts with the comment that LLVM's printer writes. */
  readonly isFromLlc: boolean;
}

const TOP_LEVEL_LINE = /(define |attributes #|target |@)(.*)/y;
const TOP_LEVEL_INITIALS = [...'dat@'].map((initial) => initial.charCodeAt(0));

export const unescapeName = (name: string): string => unescapeBytes(name).toString();

export function readEmbeddedIr(source: Source, span: Span | undefined): EmbeddedIr {
  const { start, end } = span ?? { start: 0, end: 0 };
  const groups = new Map<string, string>();
  const globals = new Map<string, string>();
  const definitions: { name: string; prefix: string; rest: string; offset: number }[] = [];
  let [triple, dataLayout, hasExternalLds] = ['', '', false];
  for (let offset = start; offset < end; offset = source.nextLine(offset)) {
    const first = skipIndent(source.text, offset);
    if (!TOP_LEVEL_INITIALS.includes(source.text.charCodeAt(first))) continue;
    TOP_LEVEL_LINE.lastIndex = first;
    const [, keyword, rest = ''] = TOP_LEVEL_LINE.exec(source.text) ?? [];
    if (keyword === 'define ') {
      const found = /^([^@]*)@(?:"([^"]*)"|([\w.$-]+))(.*)/.exec(rest);
      if (found) {
        const name = found[2] === undefined ? (found[3] ?? '') : unescapeName(found[2]);
        definitions.push({ name, prefix: found[1] ?? '', rest: found[4] ?? '', offset });
      }
      // No line of the body matters, and the first closing brace is its end at the latest.
      if (rest.endsWith('{') && !rest.includes('}')) offset = source.text.indexOf('}', offset) + 1 || end;
    } else if (keyword === 'attributes #') groups.set(`#${Number.parseInt(rest, 10)}`, rest);
    else if (keyword === 'target ') {
      triple = /^triple\s*=\s*"([^"]*)"/.exec(rest)?.[1] ?? triple;
      dataLayout = /^datalayout\s*=\s*"([^"]*)"/.exec(rest)?.[1] ?? dataLayout;
    } else if (keyword) {
      const [head = '', quoted, plain = ''] = /^(?:"([^"]*)"|([\w.$-]+)) = /.exec(rest) ?? [];
      const definition = rest.slice(head.length);
      globals.set(quoted === undefined ? plain : unescapeName(quoted), definition);
      hasExternalLds ||= definition.startsWith('external ') && definition.includes('addrspace(3) global');
    }
  }
  const functions = new Map(
    definitions.map(({ name, prefix, rest, offset }, index) => {
      const shared = [...new Set(rest.match(/#\d+/g))].map((group) => groups.get(group) ?? '');
      const limit = definitions[index + 1]?.offset ?? end;
      const text = source.text.slice(offset, limit);
      return [name, { prefix, attributes: [rest, ...shared].join(' '), offset, limit, text }];
    }),
  );
  const text = source.text.slice(start, end);
  const hasNamedBarriers = text.includes('"amdgcn.named.barrier"');
  return {
    triple,
    dataLayout,
    functions,
    globals,
    hasExternalLds,
    hasNamedBarriers,
    isFromLlc: /^\s*; ModuleID/.test(text),
  };
}

/** llc writes no string over several lines. The rest of the IR's grammar is left to llc. */
export function requireClosedStrings(source: Source, { start, end }: Span): void {
  const text = source.text.slice(start, end);
  for (let open = text.indexOf('"'), lineEnd = -1; open >= 0; ) {
    if (open > lineEnd) lineEnd = source.nextLine(start + open) - start - 1;
    const close = text.indexOf('"', open + 1);
    const isClosed = close >= 0 && close <= lineEnd;
    if (!isClosed) {
      const line = text.slice(text.lastIndexOf('\n', open) + 1, open);
      if (!line.replace(/"[^"]*"/g, '').includes(';'))
        throw source.error('invalid-mir', 'A quote on this line of the IR is not closed.', start + open);
    }
    open = isClosed ? text.indexOf('"', close + 1) : close;
  }
}

/** llc compiles a local function only if something reaches it. */
export const needsCode = ({ prefix }: IrFunction): boolean => !/^(internal|private|available_externally) /.test(prefix);

/** The end of the line that holds only the closing brace, as llc writes it. */
export function endOfDefinition(source: Source, { offset, limit }: IrFunction): number | undefined {
  const brace = source.text.slice(offset, limit).search(/\n[ \t]*\}[ \t]*\r?\n/);
  return brace < 0 ? undefined : source.nextLine(offset + brace + 1);
}

export function* globalNamesIn(text: string): Generator<string> {
  for (const [, quoted = '', plain] of text.matchAll(/@(?:"([^"\n]*)"|([\w.$-]+))/g))
    yield plain ?? unescapeName(quoted);
}

export function attributeOf(irFunction: IrFunction | undefined, name: string): string | undefined {
  const attributes = irFunction?.attributes ?? '';
  const start = attributes.indexOf(`"${name}"="`);
  if (start < 0) return undefined;
  const valueStart = start + name.length + 4;
  return attributes.slice(valueStart, attributes.indexOf('"', valueStart));
}
