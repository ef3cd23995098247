/** How long instructions take. The selector's costs and the model of time both read these rates. */
import type { Target } from './target.js';

export interface AluRate {
  /** For how long it keeps its unit, in issue slots: a simple instruction takes one. */
  readonly slots: number;
  /** The same by LLVM's scheduling model. Where the two differ, a rewrite must not lose under either. */
  readonly llvmSlots: number;
  /** Cycles until an instruction that reads its result can issue. */
  readonly latency: number;
  /** RDNA has a unit for transcendentals, which works beside the vector unit. */
  readonly isTranscendental: boolean;
}

/** Cycles from an access to its answer. */
export type MemoryLatencies = Readonly<Record<'vector' | 'lds' | 'scalar', number>>;

/** Between a hit in the nearest cache and a trip to DRAM. */
export const USUAL_LATENCIES: MemoryLatencies = { vector: 320, lds: 64, scalar: 40 };
export const CACHED_LATENCIES: MemoryLatencies = { ...USUAL_LATENCIES, vector: 100 };

export const isRdna = (target: Target): boolean => target.generation >= 10;

/** A GCN wave issues on every fourth cycle. An RDNA wave issues on each, and a wave64 twice for a vector instruction. */
export const cyclesPerSlot = (target: Target, unit: 'scalar' | 'vector'): number =>
  !isRdna(target) ? 4 : unit === 'vector' ? target.waveSize / 32 : 1;

/** For how many cycles a word for each lane keeps a SIMD's share of the path to memory. */
export function cyclesPerWord(target: Target, path: 'vector' | 'lds' | 'sampler'): number {
  // Four SIMDs share 64 bytes of cache, 128 of LDS and four texels a cycle. On RDNA two do, and the cache gives 128.
  const [simds, cacheBytes] = isRdna(target) ? [2, 128] : [4, 64];
  const lanesPerCycle = { vector: cacheBytes / 4, lds: target.has('gfx950-insts') ? 64 : 32, sampler: 4 }[path];
  return (simds * target.waveSize) / lanesPerCycle;
}

/** For how many cycles an MFMA keeps the matrix unit, or a WMMA the vector unit. */
export function matrixCycles(mnemonic: string, target: Target): number {
  if (mnemonic.includes('wmma')) {
    const isNarrow = target.generation >= 12 ? /(iu[48]|[bf][fp]8)$/.test(mnemonic) : mnemonic.endsWith('iu4');
    return ((target.generation >= 12 ? 16 : 32) / (isNarrow ? 2 : 1)) * cyclesPerSlot(target, 'vector');
  }
  const rows = Number(/_(\d+)x\d+x\d+/.exec(mnemonic)?.[1] ?? 16);
  const isSlow = !target.has('gfx940-insts') || /(\d_?f(32|64)|f8f6f4)$|_\d+b_/.test(mnemonic);
  return rows <= 4 ? 8 : rows * (isSlow ? 2 : 1);
}

const TRANSCENDENTAL = /^V_(S_)?(RCP|RSQ|SQRT|EXP|LOG|SIN|COS|TANH)_(?!F64)/;

/** The slots that the CLRX project timed on GCN, where LLVM's model has others. CDNA2 has a divider of its own. */
function measuredSlots(stem: string, target: Target): number | undefined {
  if (isRdna(target)) return undefined;
  if (stem.startsWith('V_CVT_') && !stem.includes('F64')) return 1;
  return /^V_DIV_(SCALE|FMAS|FIXUP)_F32$/.test(stem) && !target.has('gfx90a-insts') ? 4 : undefined;
}

/** All encodings of an operation run at one rate. */
const stemOf = (name: string): string =>
  name.replace(/(_(e32|e64|dpp8?|sdwa|t16|fake16|pseudo|opsel|gfx\d+))+$/, '').replace('_NUM_', '_');

class AluRates {
  private readonly latencies = new Map<string, number>();

  constructor(private readonly target: Target) {
    for (const [name, latency] of target.latencyTable()) this.latencies.set(stemOf(name), latency);
  }

  of(stem: string): AluRate {
    const { target, latencies } = this;
    const isVector = stem.startsWith('V_');
    const simplest = latencies.get(isVector ? 'V_MOV_B32' : 'S_MOV_B32') ?? 1;
    const alike = isVector && stem.includes('_F64') ? latencies.get('V_ADD_F64') : simplest;
    // The model gives scalar instructions with effects, such as barriers, latencies that are no work of the unit.
    const listed = Math.min(latencies.get(stem) ?? alike ?? simplest, isVector ? Infinity : 2 * simplest);
    const isTranscendental = isRdna(target) && TRANSCENDENTAL.test(stem);
    // On GCN the latency is the time in the unit. On RDNA that is a power of two, and the pipeline's depth is added.
    const llvmSlots = !isVector
      ? 1
      : isTranscendental
        ? 4
        : 2 ** Math.floor(Math.log2(Math.max(1, listed - simplest + 1)));
    const slots = measuredSlots(stem, target) ?? llvmSlots;
    const perSlot = cyclesPerSlot(target, isVector ? 'vector' : 'scalar');
    const latency = isRdna(target) ? listed + slots * (perSlot - 1) : slots * perSlot;
    return { slots, llvmSlots, latency, isTranscendental };
  }
}

const known = new WeakMap<Target, AluRates>();

/** By the name of an ALU opcode, with or without the suffix of its encoding. One that is unknown counts as simple. */
export function aluRate(name: string, target: Target): AluRate {
  const rates = known.get(target) ?? new AluRates(target);
  known.set(target, rates);
  return rates.of(stemOf(name));
}
