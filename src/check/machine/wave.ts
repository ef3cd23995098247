/** The registers of one wave, and access to them through operands. */
import { isLaneMask } from '../../core/analysis/resolve.js';
import type { MachineFunction } from '../../core/ir/function.js';
import type { Operand, Value } from '../../core/ir/graph.js';
import { constantOf } from '../../core/isa/constants.js';
import { type Bits, bitsOf, extractBits, joinHalves } from '../../core/semantics/bits.js';
import type { Memory } from './memory.js';
import { mixText } from './random.js';

/** Where a register's bits lie: word `w` of lane `l` is at `start + w * wordStep + l * laneStep`. */
export interface Location {
  readonly start: number;
  readonly wordStep: number;
  /** 0 for a scalar register. */
  readonly laneStep: number;
  readonly offset: number;
  readonly bits: number;
  /** As a boolean, it has a bit for each lane. */
  readonly isMask: boolean;
}

export type Reader = (lane: number) => Bits;
export type Writer = (lane: number, value: Bits) => void;

/** Something that a run does which the outside can see, other than writing memory. */
export interface Effect {
  readonly what: string;
  /** For each lane, its number and then its sources. */
  readonly words: number[];
  readonly wordsPerLane: number;
}

export interface Run {
  readonly effects: readonly Effect[];
  readonly memory: Memory;
  readonly brokePromise: boolean;
}

/** A reason for a run to end early. The trial then says nothing. */
export class Stopped extends Error {}

/** The run came to something that the interpreter lacks, which says nothing against the code. */
export class Unsupported extends Stopped {}

export const SGPRS = 128;
export const VGPRS = 256;
/** The VGPRs, the AGPRs, and one that the assembly reader's expansions use. */
const VECTOR_REGISTERS = 2 * VGPRS + 1;
const SPECIAL_SGPRS: Record<string, [index: number, bits: number]> = {
  vcc: [106, 64],
  vcc_lo: [106, 32],
  vcc_hi: [107, 32],
  m0: [124, 32],
  scc: [125, 32],
  exec: [126, 64],
  exec_lo: [126, 32],
  exec_hi: [127, 32],
};
const EXEC_INDEX = 126;

export class Wave {
  readonly size: number;
  words = new Uint32Array();
  /** What undefined bits hold in this run. */
  garbage = 0;
  memory!: Memory;
  effects: Effect[] = [];
  /** An instruction flag's promise was broken, so the result may be anything. */
  brokePromise = false;
  /** Where in its workgroup lane 0 is. */
  firstItem = 0;
  private readonly locations = new Map<Value, Location>();
  private used: number;
  private lanes: number[] = [];
  private lanesOf = [-1, -1];

  /** In final code, buffer descriptors and flat addresses mean what they do to the hardware. */
  constructor(
    readonly fn: MachineFunction,
    readonly isFinal = false,
  ) {
    this.size = fn.target.waveSize;
    this.used = SGPRS + VECTOR_REGISTERS * this.size;
  }

  /** To be called once all operands have been located. */
  reset(garbage: number): void {
    if (this.words.length !== this.used) this.words = new Uint32Array(this.used);
    this.words.fill(garbage);
    this.garbage = garbage;
    this.effects = [];
    this.brokePromise = false;
  }

  allocate(bits: number, isVector: boolean, isMask = false): Location {
    const wordStep = isVector ? this.size : 1;
    const location = { start: this.used, wordStep, laneStep: Number(isVector), offset: 0, bits, isMask };
    this.used += wordStep * Math.max(1, Math.ceil(bits / 32));
    return location;
  }

  physical(name: string): Location | undefined {
    if (name === 'vtemp') return { ...(this.physical('vgpr0') as Location), start: SGPRS + 2 * VGPRS * this.size };
    const [, file, first] = /^([sva])gpr(\d+)/.exec(name) ?? [];
    const [index, bits = 0] = file
      ? [Number(first), 32 * (name.match(/gpr/g)?.length ?? 1)]
      : Object.hasOwn(SPECIAL_SGPRS, name)
        ? (SPECIAL_SGPRS[name] as [number, number])
        : [];
    const isVector = file === 'v' || file === 'a';
    if (index === undefined || index + bits / 32 > (isVector ? VGPRS : SGPRS)) return undefined;
    const part = /_(lo|hi)16$/.exec(name)?.[1];
    const extent = { offset: part === 'hi' ? 16 : 0, bits: part ? 16 : bits };
    if (isVector)
      return {
        start: SGPRS + (index + (file === 'a' ? VGPRS : 0)) * this.size,
        wordStep: this.size,
        laneStep: 1,
        ...extent,
        isMask: false,
      };
    return { start: index, wordStep: 1, laneStep: 0, ...extent, isMask: name !== 'scc' };
  }

  locate(operand: Operand | undefined): Location | undefined {
    if (operand?.kind !== 'virtual') return operand?.kind === 'physical' ? this.physical(operand.name) : undefined;
    const { value, subregister } = operand;
    let whole = this.locations.get(value);
    if (!whole) {
      if (value.bits === 0 || value.bits > 2048) throw new Stopped(`the size of %${value.name} is not known`);
      whole = this.allocate(value.bits, value.bank !== 'sgpr', value.bank === 'sgpr' && isLaneMask(value));
      this.locations.set(value, whole);
    }
    if (subregister && (subregister.bits === 0 || subregister.offset + subregister.bits > value.bits))
      throw new Stopped(`%${value.name} has no ${subregister.name}`);
    return subregister ? { ...whole, offset: subregister.offset, bits: subregister.bits } : whole;
  }

  /** Reads up to 64 bits, `offset` bits into a location. */
  readerAt({ start, wordStep, laneStep, offset: base, isMask }: Location, bits: number, offset = 0): Reader {
    const [at, shift] = [start + ((base + offset) >> 5) * wordStep, (base + offset) & 31];
    if (bits === 1 && isMask) return (lane) => ((this.words[at + (lane >> 5)] as number) >>> (lane & 31)) & 1;
    if (bits > 32)
      return (lane) =>
        joinHalves(this.words[at + lane * laneStep] as number, this.words[at + wordStep + lane * laneStep] as number);
    const mask = (2 ** bits - 1) | 0;
    return (lane) => (((this.words[at + lane * laneStep] as number) >>> shift) & mask) >>> 0;
  }

  writerAt({ start, wordStep, laneStep, offset: base, isMask }: Location, bits: number, offset = 0): Writer {
    const [at, shift] = [start + ((base + offset) >> 5) * wordStep, (base + offset) & 31];
    const put = (index: number, mask: number, value: number): void => {
      this.words[index] = ((this.words[index] as number) & ~mask) | (value & mask);
    };
    if (bits === 1 && isMask) return (lane, value) => put(at + (lane >> 5), 1 << (lane & 31), value ? -1 : 0);
    if (bits > 32)
      return (lane, value) => {
        this.words[at + lane * laneStep] = extractBits(value, 0, 32) as number;
        this.words[at + wordStep + lane * laneStep] = extractBits(value, 32, 32) as number;
      };
    // A boolean in a whole register is 0 or 1.
    const mask = bits === 1 ? -1 : (2 ** bits - 1) << shift;
    return (lane, value) => put(at + lane * laneStep, mask, (value as number) << shift);
  }

  /** Reads any operand. A symbol, such as a frame index, stands for a fixed aligned address. */
  reader(operand: Operand | undefined, bits: number, offset = 0): Reader {
    const location = this.locate(operand);
    if (location) return this.readerAt(location, bits, offset);
    const name =
      operand?.kind === 'symbol'
        ? operand.text
        : operand?.kind === 'physical' && !/null|noreg/.test(operand.name)
          ? operand.name
          : '';
    const whole = constantOf(operand, 64) ?? (name ? mixText(0, name) & 0xfff000 : 0);
    const value = bitsOf(extractBits(BigInt(whole), offset, 64), bits);
    return () => value;
  }

  get exec(): bigint {
    return joinHalves(this.words[EXEC_INDEX] as number, this.size === 64 ? (this.words[EXEC_INDEX + 1] as number) : 0);
  }

  set exec(mask: bigint) {
    this.words[EXEC_INDEX] = extractBits(mask, 0, 32) as number;
    this.words[EXEC_INDEX + 1] = this.size === 64 ? (extractBits(mask, 32, 32) as number) : 0;
  }

  get activeLanes(): readonly number[] {
    const [low, high] = [
      this.words[EXEC_INDEX] as number,
      this.size === 64 ? (this.words[EXEC_INDEX + 1] as number) : 0,
    ];
    if (low !== this.lanesOf[0] || high !== this.lanesOf[1]) {
      this.lanesOf = [low, high];
      this.lanes = [];
      for (let lane = 0; lane < this.size; lane++)
        if (((lane < 32 ? low : high) >>> (lane & 31)) & 1) this.lanes.push(lane);
    }
    return this.lanes;
  }

  /** The lanes for which an instruction with this result runs: the active ones, or one for a scalar. */
  lanesFor(result: Location | undefined, bits = result?.bits): () => readonly number[] {
    const isScalar = result !== undefined && result.laneStep === 0 && !(bits === 1 && result.isMask);
    return isScalar ? () => [this.activeLanes[0] ?? 0] : () => this.activeLanes;
  }

  /** Sets a lane mask to 0, as a vector instruction does for the lanes that are off. */
  clearMask({ start, offset }: Location): void {
    this.words.fill(0, start + (offset >> 5), start + (offset >> 5) + this.size / 32);
  }
}

/** One instruction, ready to run. A branch that is taken returns its target's number. */
export type Step = () => unknown;

export const EXIT = -1;
