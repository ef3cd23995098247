/** Regenerates data/ from LLVM 22 and 19. Needs clang-22, llvm-22-dev and llvm-19-dev. */
import { writeFileSync } from 'node:fs';
import type { CpuTable, RegisterTable } from '../../src/core/target/tables.js';
import { type Dump, dump } from './dump.js';
import { packOpcodes } from './opcodes.js';

function bankOf(members: string[]): RegisterTable['classes'][string]['bank'] {
  const has = (prefix: string): boolean => members.some((member) => member.startsWith(prefix));
  if (has('VGPR')) return has('AGPR') ? 'av' : has('SGPR') ? 'vs' : 'vgpr';
  return has('AGPR') ? 'agpr' : members.length ? 'sgpr' : 'none';
}

function packRegisters({ class: all, subregister }: Dump): RegisterTable {
  const named = all.filter(({ name }) => !/_with_|_and_/.test(name));
  const members = new Map(named.map((each) => [each, new Set(each.members)]));
  const classes = named.map((each) => {
    const within = named.filter(
      (other) =>
        other !== each &&
        each.members.length > 0 &&
        other.bits === each.bits &&
        each.members.every((member) => members.get(other)?.has(member)),
    );
    const names = within.map(({ name }) => name.toLowerCase()).join(' ');
    return [each.name.toLowerCase(), { bits: each.bits, bank: bankOf(each.members), within: names }];
  });
  const contiguous = subregister.filter(({ offset, bits }) => offset < 1024 && bits <= 1024);
  return {
    classes: Object.fromEntries(classes),
    subregisters: Object.fromEntries(contiguous.map(({ name, offset, bits }) => [name, [offset, bits]])),
  };
}

/** Names that older releases use for early steppings with the same instructions. */
const RETIRED_CPUS: Record<string, string[]> = { gfx942: ['gfx940', 'gfx941'] };

function packCpus({ cpu, feature, version }: Dump): CpuTable {
  const aluOpcodes = [...new Set(cpu.flatMap(({ latencies }) => Object.keys(latencies)))].sort();
  const latencies: string[] = [];
  const cpus: CpuTable['cpus'] = {};
  for (const each of cpu.filter(({ name, canonical }) => !canonical || name === canonical)) {
    const row = aluOpcodes.map((name) => each.latencies[name] ?? '').join(',');
    if (!latencies.includes(row)) latencies.push(row);
    cpus[each.name] = {
      aliases: [
        ...cpu.filter(({ name, canonical }) => canonical === each.name && name !== canonical).map(({ name }) => name),
        ...(RETIRED_CPUS[each.name] ?? []),
      ],
      features: each.features.join(' '),
      latencies: latencies.indexOf(row),
    };
  }
  return { llvm: version[0]?.name ?? '', features: feature.map(({ name }) => name), cpus, aluOpcodes, latencies };
}

/** One entry a line, so that a new LLVM release gives a readable diff. */
function write(name: string, table: object): void {
  const sections = Object.entries(table).map(([key, section]: [string, unknown]) => {
    if (typeof section !== 'object' || !section) return `"${key}":${JSON.stringify(section)}`;
    if (Array.isArray(section)) return `"${key}":[\n${section.map((row) => JSON.stringify(row)).join(',\n')}\n]`;
    const rows = Object.entries(section).map(([entry, row]) => `"${entry}":${JSON.stringify(row)}`);
    return `"${key}":{\n${rows.join(',\n')}\n}`;
  });
  writeFileSync(new URL(`../../data/${name}.json`, import.meta.url), `{\n${sections.join(',\n')}\n}\n`);
}

const current = dump(22);
write('opcodes', packOpcodes(current, dump(19)));
write('registers', packRegisters(current));
write('cpus', packCpus(current));
