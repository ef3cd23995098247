/** A CPU with its features: which opcodes it has, how wide its wave is and what its encodings allow. */

import { InputError, type Place, quote, suggest } from '../../support/errors.js';
import { IdMap } from '../../support/id-map.js';
import { intern } from '../../support/intern.js';
import { named, type Opcode, type OperandShape, perOpcode } from './opcodes.js';
import { classNamed, type RegisterClass, vectorClass } from './registers.js';
import { type CpuTable, cpuTable } from './tables.js';

type StoredCpu = CpuTable['cpus'][string];

const GENERATION_FEATURES = [
  ['gfx12-insts', 12],
  ['gfx11-insts', 11],
  ['gfx10-insts', 10],
  ['gfx9-insts', 9],
  ['gfx8-insts', 8],
  ['ci-insts', 7],
] as const;

const isWideShift = named(/^V_(LSHL|LSHR|ASHR)REV_[BI]64/);

export class Target {
  readonly generation: number;
  readonly waveSize: 32 | 64;
  /** Whether VGPR tuples must start at an even register. */
  readonly alignsTuples: boolean;
  /** Whether 16-bit values live in registers of their own, not in the low half of 32-bit ones. */
  readonly isTrue16: boolean;
  readonly maskClass: RegisterClass;
  /** The register that holds the wave's active lanes. */
  readonly exec: string;
  private readonly mode: number;
  private readonly encoded = new IdMap<boolean>();
  private latencies: Map<string, number> | undefined = undefined;

  constructor(
    readonly cpu: string,
    private readonly stored: StoredCpu,
    readonly features: ReadonlySet<string>,
  ) {
    this.generation = GENERATION_FEATURES.find(([feature]) => features.has(feature))?.[1] ?? 6;
    this.waveSize = this.generation >= 10 && !features.has('wavefrontsize64') ? 32 : 64;
    this.alignsTuples = features.has('vgpr-align2');
    this.isTrue16 = features.has('real-true16');
    this.mode = (this.waveSize === 32 ? 1 : 0) + (this.alignsTuples ? 2 : 0);
    this.exec = this.waveSize === 32 ? 'exec_lo' : 'exec';
    this.maskClass = classNamed(this.waveSize === 32 ? 'sreg_32_xm0_xexec' : 'sreg_64_xexec');
  }

  has(feature: string): boolean {
    return this.features.has(feature);
  }

  classOf({ classes }: OperandShape): RegisterClass | undefined {
    return classes[classes.length > 1 ? this.mode : 0];
  }

  vectorClass(bits: number): RegisterClass | undefined {
    return vectorClass(bits < 32 && !this.isTrue16 ? 32 : bits, this.alignsTuples);
  }

  /** Whether the CPU can encode a plain ALU opcode. SDWA, DPP, matrix and memory opcodes are not covered. */
  encodes(opcode: Opcode): boolean {
    return this.encoded.get(opcode.id) ?? this.encoded.set(opcode.id, this.latencyTable().has(opcode.name));
  }

  /** How many different scalar registers and literals a vector instruction may read. */
  constantBusLimit(opcode: Opcode): number {
    return this.generation < 10 || isWideShift(opcode) ? 1 : 2;
  }

  /** The latency of each ALU opcode that the CPU has, in LLVM's scheduling model. */
  latencyTable(): ReadonlyMap<string, number> {
    if (!this.latencies) {
      const { aluOpcodes, latencies } = cpuTable();
      const row = latencies[this.stored.latencies]?.split(',') ?? [];
      this.latencies = new Map();
      for (let index = 0; index < row.length; index++)
        if (row[index]) this.latencies.set(aluOpcodes[index] as string, Number(row[index]));
    }
    return this.latencies;
  }
}

/** Finds a fact once for each target. */
export function perTarget<Fact extends object>(find: (target: Target) => Fact): (target: Target) => Fact {
  const facts = new WeakMap<Target, Fact>();
  // The target seldom changes from one question to the next.
  let last: { target: Target; fact: Fact } | undefined;
  return (target) => {
    if (last?.target !== target) {
      last = { target, fact: facts.get(target) ?? find(target) };
      facts.set(target, last.fact);
    }
    return last.fact;
  };
}

export function perTargetAndOpcode<Fact>(
  find: (opcode: Opcode, target: Target) => Fact,
): (opcode: Opcode, target: Target) => Fact {
  const finderOn = perTarget((target) => perOpcode((opcode) => find(opcode, target)));
  return (opcode, target) => finderOn(target)(opcode);
}

export function cpuNames(): string[] {
  return Object.entries(cpuTable().cpus).flatMap(([name, { aliases }]) => [name, ...aliases]);
}

/** From LLVM 23 on, a triple may be written `amdgpu9.42-amd-amdhsa`. */
export const isAmdGpuTriple = (triple: string): boolean => /^amd(gcn|gpu)/.test(triple);

/** Undefined for a triple that names no CPU, or only a family. */
export const cpuOfTriple = (triple: string): string | undefined =>
  /^amdgpu\d+\.\w\w\b/.exec(triple)?.[0].replace('amdgpu', 'gfx').replace('.', '');

/** Splits a CPU name, alias or target id (`amdgcn-amd-amdhsa--gfx90a:xnack-`) into a CPU and `-mattr` features. */
export function parseTargetId(id: string, place: Place = {}): { cpu: string; features: string } {
  const [name = '', ...settings] = id
    .trim()
    .toLowerCase()
    .replace(/^amd(gcn|gpu[\w.]*)-\w*-\w*-((unknown|llvm)?-)?/, '')
    .split(':');
  const cpu = Object.entries(cpuTable().cpus).find(([cpu, { aliases }]) => cpu === name || aliases.includes(name));
  if (!cpu) {
    const message = `${quote(name)} is not an AMD GCN or RDNA CPU that LLVM ${cpuTable().llvm} knows.`;
    throw new InputError('unknown-target', message + suggest(name, cpuNames()), place);
  }
  const features = settings.map((setting) => {
    // A URL query turns an unescaped plus sign into a space.
    const [, feature, sign] = /^(xnack|sramecc)([+ -]?)$/.exec(setting) ?? [];
    if (feature) return (sign === '-' ? '-' : '+') + feature;
    const message = `${quote(setting)} is no target id setting: use xnack+, xnack-, sramecc+ or sramecc-.`;
    throw new InputError('unknown-feature', message, place);
  });
  return { cpu: cpu[0], features: features.join(',') };
}

/** Reads an `-mattr` list. As in llc, a name without a sign is switched on. */
export function parseFeatures(list: string): { name: string; enabled: boolean }[] {
  return list
    .toLowerCase()
    .split(',')
    .map((entry) => entry.trim())
    .filter(Boolean)
    .map((entry) => ({ name: entry.replace(/^[+-]/, ''), enabled: !entry.startsWith('-') }));
}

const MOST_CACHED_TARGETS = 256;
const targets = new Map<string, Target>();

/** `cpu` is a name from `parseTargetId`. Later features override earlier ones. */
export function targetFor(cpu: string, featureList = ''): Target {
  const key = `${cpu} ${featureList}`;
  let target = targets.get(key);
  if (target) return target;
  const stored = cpuTable().cpus[cpu];
  if (!stored) throw new Error(`no CPU ${cpu}`);
  const features = new Set(stored.features.split(' ').map(intern));
  for (const { name, enabled } of parseFeatures(intern(featureList))) {
    if (!enabled) features.delete(name);
    else features.add(name);
    if (enabled && name === 'wavefrontsize32') features.delete('wavefrontsize64');
  }
  target = new Target(intern(cpu), stored, features);
  if (targets.size >= MOST_CACHED_TARGETS) targets.clear();
  targets.set(intern(key), target);
  return target;
}
