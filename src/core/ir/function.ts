import type { Opcode } from '../target/opcodes.js';
import { OLDEST_RELEASE, type Release } from '../target/releases.js';
import type { Target } from '../target/target.js';
import { type Block, type Instruction, Value } from './graph.js';

export interface Denormals {
  readonly input: boolean;
  readonly output: boolean;
}

/** The MODE register as the function finds it. Rounding is always to nearest even. */
export interface FloatMode {
  /** Signaling NaNs are honoured by min and max. */
  readonly ieee: boolean;
  /** The clamp modifier turns NaN into 0. */
  readonly dx10Clamp: boolean;
  /** Whether f32 denormals are kept; `otherDenormals` serves f16 and f64. */
  readonly f32Denormals: Denormals;
  readonly otherDenormals: Denormals;
}

const KEPT: Denormals = { input: true, output: true };

export const DEFAULT_MODE: FloatMode = { ieee: true, dx10Clamp: true, f32Denormals: KEPT, otherDenormals: KEPT };

/** About a function whose registers are allocated. */
export interface Allocation {
  /** A kernel or a shader: no caller expects anything of its registers. */
  readonly isEntry: boolean;
  /** It is such, and nothing limits its VGPRs or hands them out as it runs. */
  readonly ownsItsVgprs: boolean;
  /** Some VGPRs matter in inactive lanes too, and no list of live registers has them. */
  readonly hasWholeWaveVgprs: boolean;
}

/** What the function's header and its IR say about it. */
export interface FunctionTraits {
  mode: FloatMode;
  /** Its floating-point mode or exceptions are a run-time matter, so float arithmetic is left alone. */
  hasDynamicMode: boolean;
  release: Release;
  /** The opcodes that its compiler lacks, or has in another shape than the tables. They are neither touched nor written. */
  foreignOpcodes: ReadonlySet<string>;
  /** Generic instructions in it must be ones that the target supports. */
  isLegalized: boolean;
  /** It returns a 16-bit value, and the caller expects nothing of the register's upper half. */
  returnsHalfRegister: boolean;
  /** No llc will select its generic instructions, so the `isel` pass must. */
  needsSelection: boolean;
  /** An llc will read it back, and may then run its machine optimizations again. */
  isForResumedLlc: boolean;
  /** The flags that are still true of selected code. MachineCSE merges two instructions and keeps the flags of one. */
  trueFlags: number;
  /** llc may switch a pixel's helper lanes on and off in it. */
  isPixelShader: boolean;
  /** How much of a kernel's argument segment is known to exist. */
  kernelArgumentBytes: number;
  /** The greatest value that a physical register can hold on entry. */
  entryLimits: ReadonlyMap<string, number>;
  /** The register pair that points to a kernel's arguments. */
  kernelArguments?: string | undefined;
  /** The register that holds all three work-item ids, 10 bits each. */
  packedWorkItemIds?: string | undefined;
  /** Defined where llc is about to form VOPD pairs. */
  allocation?: Allocation | undefined;
}

export const DEFAULT_TRAITS: FunctionTraits = {
  mode: DEFAULT_MODE,
  hasDynamicMode: false,
  release: OLDEST_RELEASE,
  foreignOpcodes: new Set(),
  isLegalized: false,
  returnsHalfRegister: false,
  needsSelection: false,
  isForResumedLlc: false,
  trueFlags: 0,
  isPixelShader: false,
  kernelArgumentBytes: 0,
  entryLimits: new Map(),
};

export class MachineFunction {
  /** In layout order; the first is the entry. */
  blocks: Block[] = [];
  traits: FunctionTraits = { ...DEFAULT_TRAITS };
  isChanged = false;
  /** How many instructions have been in its blocks. */
  instructionCount = 0;
  private readonly byNumber: (Value | undefined)[] = [];
  private readonly byName = new Map<string, Value>();
  private readonly all: Value[] = [];
  private nextNumber = 0;

  constructor(
    readonly name: string,
    readonly target: Target,
  ) {}

  get values(): readonly Value[] {
    return this.all;
  }

  mayWrite(opcode: Opcode): boolean {
    return this.traits.release.has(opcode) && !this.traits.foreignOpcodes.has(opcode.name);
  }

  /** The register `%id`, created on its first mention. */
  value(id: number | string): Value {
    if (typeof id === 'number') return this.numbered(id);
    if (!this.byName.has(id)) this.byName.set(id, this.add(id));
    return this.byName.get(id) as Value;
  }

  numbered(id: number): Value {
    const known = id < this.byNumber.length ? this.byNumber[id] : undefined;
    if (known !== undefined) return known;
    const value = this.add(id);
    this.byNumber[id] = value;
    if (id >= this.nextNumber) this.nextNumber = id + 1;
    return value;
  }

  private add(id: number | string): Value {
    const value = new Value(id, this.all.length);
    this.all.push(value);
    return value;
  }

  /** Gives a new value its number. */
  adopt(value: Value): Value {
    value.id = this.nextNumber;
    value.index = this.all.push(value) - 1;
    this.byNumber[this.nextNumber++] = value;
    return value;
  }

  /** Forgets the newest values, so that a rewrite that is taken back leaves no gap in the numbering. */
  truncateValues(count: number): void {
    while (this.all.length > count) {
      this.all.pop();
      this.byNumber[--this.nextNumber] = undefined;
    }
  }

  /** A snapshot of the real instructions, in layout order. */
  instructions(): Instruction[] {
    const all: Instruction[] = [];
    for (const block of this.blocks) block.instructions(all);
    return all;
  }
}
