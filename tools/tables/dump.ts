/** Builds dump-tables.cpp against an installed LLVM and reads what it prints. */
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export interface DumpedOperand {
  type: number;
  role?: number;
  classes: string[];
  tiedTo: number;
  earlyClobber: boolean;
}

export const DUMPED_TRAITS = [
  'loads',
  'stores',
  'effects',
  'terminator',
  'barrier',
  'call',
  'convergent',
  'variadic',
  'raises',
] as const;

export interface DumpedOpcode extends Record<(typeof DUMPED_TRAITS)[number], boolean> {
  name: string;
  defs: number;
  bytes: number;
  operands: DumpedOperand[];
  targetFlags: string;
  implicitUses: string[];
  implicitDefs: string[];
}

export interface Dump {
  version: { name: string }[];
  opcode: DumpedOpcode[];
  class: { name: string; bits: number; members: string[]; allocatable: boolean }[];
  subregister: { name: string; offset: number; bits: number }[];
  feature: { name: string }[];
  cpu: { name: string; canonical: string; features: string[]; latencies: Record<string, number> }[];
}

const run = (command: string, args: string[]): string =>
  execFileSync(command, args, { encoding: 'utf8', maxBuffer: 1 << 28 });

export function dump(release: number): Dump {
  const folder = mkdtempSync(join(tmpdir(), 'gcnopt-tables-'));
  const config = (...args: string[]): string[] => run(`llvm-config-${release}`, args).trim().split(/\s+/);
  try {
    const program = join(folder, 'dump-tables');
    const source = join(import.meta.dirname, 'dump-tables.cpp');
    const libraries = [
      ...config('--link-static', '--ldflags', '--libs', 'amdgpu'),
      '-lz',
      '-ltinfo',
      '-l:libzstd.so.1',
    ];
    run('clang++-22', ['-w', ...config('--cxxflags'), source, '-o', program, ...libraries]);
    const records: Dump = { version: [], opcode: [], class: [], subregister: [], feature: [], cpu: [] };
    for (const line of run(program, []).trim().split('\n')) {
      const { record, ...fields } = JSON.parse(line);
      records[record as keyof Dump].push(fields);
    }
    return records;
  } finally {
    rmSync(folder, { recursive: true });
  }
}
