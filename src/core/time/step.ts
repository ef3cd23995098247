/** Final code as the model of time sees it. */

/** What the waves of a SIMD share. Each works on one instruction at a time, and beside the others. */
export const RESOURCES = ['vector', 'transcendental', 'matrix', 'scalar', 'branch', 'memory', 'lds'] as const;
export type Resource = (typeof RESOURCES)[number];

/** The wait counters, under gfx12's names. Earlier GPUs count several of these kinds with one of them. */
export const COUNTERS = ['load', 'store', 'sample', 'bvh', 'ds', 'km'] as const;
export type Counter = (typeof COUNTERS)[number];

export const REGISTER_COUNT = 2048;

/** What all instructions with one mnemonic have in common. */
export interface Effort {
  /** Cycles until the wave can issue its next instruction. */
  readonly hold: number;
  /** Cycles until the registers that it writes can be read. Those of an access are guarded by a counter. */
  readonly latency: number;
  readonly work: readonly { readonly resource: Resource; readonly cycles: number }[];
  /** How many more cycles of the vector unit LLVM's rates give it than the measured ones. */
  readonly disputed: number;
  readonly access: Access | undefined;
}

export interface Access {
  readonly kind: 'vector' | 'lds' | 'scalar';
  readonly counters: readonly Counter[];
}

export interface Step {
  readonly effort: Effort;
  /** Numbers below `REGISTER_COUNT`. They are left out where every result is ready for the next instruction. */
  readonly reads: readonly number[];
  readonly writes: readonly number[];
  /** It holds the wave until no more than `left` accesses of each counter are open. */
  readonly waits: readonly { readonly counter: Counter; readonly left: number }[];
}

/** The steps from `start` up to `end`. */
export interface Stretch {
  readonly start: number;
  readonly end: number;
}

/** Code in the order in which a wave runs it, through both sides of each branch. */
export type Path = readonly (Stretch | Loop)[];

export interface Loop {
  readonly body: Path;
}

export const isLoop = (part: Stretch | Loop): part is Loop => 'body' in part;
