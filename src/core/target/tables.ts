/** The generated tables in data/ (see tools/tables), each read on first use. */

import { readFileSync } from 'node:fs';
import { packageFile } from '../../support/package-files.js';

export interface StoredShape {
  defs: number;
  bytes: number;
  traits: string;
  /** Each operand as `role:classes:type:immediates`, then `=N` if tied or `!` if early-clobber. */
  operands: string;
  reads: string;
  writes: string;
}

export const joinShape = ({ defs, bytes, traits, operands, reads, writes }: StoredShape): string =>
  [defs, bytes, traits, operands, reads, writes].join('|');

export function splitShape(packed: string): StoredShape {
  const [defs, bytes, traits = '', operands = '', reads = '', writes = ''] = packed.split('|');
  return { defs: Number(defs), bytes: Number(bytes), traits, operands, reads, writes };
}

export interface OpcodeTable {
  /** Each is a `StoredShape`'s fields between bars, which is quicker to load than objects. */
  shapes: string[];
  opcodes: Record<string, number>;
}

export interface RegisterTable {
  classes: Record<string, { bits: number; bank: 'sgpr' | 'vgpr' | 'agpr' | 'av' | 'vs' | 'none'; within: string }>;
  subregisters: Record<string, [offset: number, bits: number]>;
}

export interface CpuTable {
  llvm: string;
  features: string[];
  cpus: Record<string, { aliases: string[]; features: string; latencies: number }>;
  aluOpcodes: string[];
  /** Comma-separated rows in the order of `aluOpcodes`; an empty cell means that the CPU lacks the opcode. */
  latencies: string[];
}

export function lazyTable<Table>(name: string): () => Table {
  let table: Table | undefined;
  return () => {
    table ??= JSON.parse(readFileSync(packageFile(`data/${name}.json`), 'utf8')) as Table;
    return table;
  };
}

export const opcodeTable = lazyTable<OpcodeTable>('opcodes');
export const registerTable = lazyTable<RegisterTable>('registers');
export const cpuTable = lazyTable<CpuTable>('cpus');

/** Looks a user's name up without reaching `constructor` or other inherited properties. */
export function entryOf<Entry>(table: Record<string, Entry>, name: string): Entry | undefined {
  return Object.hasOwn(table, name) ? table[name] : undefined;
}
