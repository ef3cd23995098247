/** Addresses of global variables, between the GlobalAddress node and the instruction that llc uses for them. */

import { symbol } from '../../core/ir/fixed-operands.js';
import type { Instruction, Value } from '../../core/ir/graph.js';
import { ADDRESS_SPACES } from '../../core/isa/memory.js';
import type { Plan } from '../../opt/select/plan.js';
import { readConstantTable } from '../mir-text/constant-tables.js';
import { unescapeName } from '../mir-text/embedded-ir.js';
import type { DagJson } from './schema.js';

export interface GlobalReference {
  readonly symbol: string;
  readonly offset: number;
}

const escaped = (bytes: Buffer): string =>
  bytes
    .toString('latin1')
    .replace(/[^\w.$-]/g, (each) => `\\${Buffer.from(each, 'latin1').toString('hex').toUpperCase()}`);

const irName = (name: string): string =>
  /^[A-Za-z_.][\w.]*$/.test(name) ? `@${name}` : `@"${escaped(Buffer.from(name))}"`;

/** Reads `@name`, `@"name"` or either with an offset, at the end of a text. */
export function readGlobalReference(text: string): GlobalReference | undefined {
  const [, quoted, plain, offset = '0'] = /@(?:"([^"]*)"|([\w.$-]+))( [+-] \d{1,9})?$/.exec(text) ?? [];
  const name = quoted === undefined ? plain : unescapeName(quoted);
  return name ? { symbol: name, offset: Number(offset.replaceAll(' ', '')) } : undefined;
}

/** The global whose address the instruction gives directly. One that is reached through the GOT is left out. */
export function globalAddressedBy({ opcode, operands: [, source] }: Instruction): GlobalReference | undefined {
  const isRelative = source?.kind === 'symbol' && /^target-flags\(amdgpu-rel(32-lo|64)\)/.test(source.text);
  return opcode.name.startsWith('SI_PC_ADD_REL_OFFSET') && isRelative ? readGlobalReference(source.text) : undefined;
}

export function emitGlobalAddress(address: Value, { symbol: name, offset }: GlobalReference, plan: Plan): void {
  const text = irName(name) + (offset ? ` ${offset < 0 ? '-' : '+'} ${Math.abs(offset)}` : '');
  const halves = ['lo', 'hi'].map((half) => symbol('global', `target-flags(amdgpu-rel32-${half}) ${text}`));
  plan.emit('SI_PC_ADD_REL_OFFSET', [address], halves);
}

export const symbolsOf = ({ nodes }: Pick<DagJson, 'nodes'>): string[] => [
  ...new Set(nodes.flatMap((node) => node.symbol ?? [])),
];

/** The tables that only the module can reach; without its bytes a DAG that reads one could not be linked. */
export function privateTables(names: readonly string[], definitions: ReadonlyMap<string, string>): DagJson['tables'] {
  const tables = names.flatMap((name) => {
    const definition = definitions.get(name) ?? '';
    const table = /^(internal|private) /.test(definition) ? readConstantTable(definition) : undefined;
    return table
      ? { symbol: name, ...(table.align && { align: table.align }), bytes: table.bytes.toString('hex') }
      : [];
  });
  return tables.length ? tables : undefined;
}

/** The IR lines that define the DAG's tables, and declare its other symbols for the linker. */
export function globalsAsIr(dag: DagJson): string[] {
  const tables = new Map(dag.tables?.map((table) => [table.symbol, table]));
  return symbolsOf(dag).map((name) => {
    const table = tables.get(name);
    if (!table) return `${irName(name)} = external hidden addrspace(${ADDRESS_SPACES.global}) global [0 x i8]`;
    const bytes = Buffer.from(table.bytes, 'hex');
    const data = `[${bytes.length} x i8] c"${escaped(bytes)}", align ${table.align ?? 16}`;
    return `${irName(name)} = internal addrspace(${ADDRESS_SPACES.constant}) constant ${data}`;
  });
}
