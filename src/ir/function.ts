import type { Target } from '../target/target.js';
import type { Block } from './block.js';
import type { Instruction } from './instruction.js';
import { Value } from './operand.js';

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

/** What the function's header and its IR say about it. */
export interface FunctionTraits {
  mode: FloatMode;
  /** Its floating-point mode or exceptions are a run-time matter, so float arithmetic is left alone. */
  hasDynamicMode: boolean;
  /** Opcodes whose operands changed after LLVM 19 may be written. */
  isCurrentDialect: boolean;
  /** Generic instructions in it must be ones that the target supports. */
  isLegalized: boolean;
  /** It returns a 16-bit value, and the caller expects nothing of the register's upper half. */
  returnsHalfRegister: boolean;
  /** No llc will select its generic instructions, so the `isel` pass must. */
  needsSelection: boolean;
  /** The greatest value that a physical register can hold on entry. */
  entryLimits: ReadonlyMap<string, number>;
  /** The register pair that points to a kernel's arguments. */
  kernelArguments?: string | undefined;
  /** The register that holds all three work-item ids, 10 bits each. */
  packedWorkItemIds?: string | undefined;
}

export const DEFAULT_TRAITS: FunctionTraits = {
  mode: DEFAULT_MODE,
  hasDynamicMode: false,
  isCurrentDialect: false,
  isLegalized: false,
  returnsHalfRegister: false,
  needsSelection: false,
  entryLimits: new Map(),
};

export class MachineFunction {
  /** In layout order; the first is the entry. */
  blocks: Block[] = [];
  traits: FunctionTraits = { ...DEFAULT_TRAITS };
  isChanged = false;
  private readonly numbered: (Value | undefined)[] = [];
  private readonly named = new Map<string, Value>();
  private readonly all: Value[] = [];
  private nextNumber = 0;

  constructor(
    readonly name: string,
    readonly target: Target,
  ) {}

  get values(): readonly Value[] {
    return this.all;
  }

  /** The register `%id`, created on its first mention. */
  value(id: number | string): Value {
    let value =
      typeof id === 'number' ? (id < this.numbered.length ? this.numbered[id] : undefined) : this.named.get(id);
    if (value) return value;
    value = new Value(id, this.all.length);
    this.all.push(value);
    if (typeof id === 'string') this.named.set(id, value);
    else {
      this.numbered[id] = value;
      if (id >= this.nextNumber) this.nextNumber = id + 1;
    }
    return value;
  }

  newValue(className: string, type = ''): Value {
    const value = this.value(this.nextNumber);
    value.setClass(className);
    if (type) value.setType(type);
    return value;
  }

  /** Forgets the newest values, so that a rewrite that is taken back leaves no gap in the numbering. */
  truncateValues(count: number): void {
    while (this.all.length > count) {
      this.all.pop();
      this.numbered[--this.nextNumber] = undefined;
    }
  }

  /** A snapshot of the real instructions, in layout order. */
  instructions(): Instruction[] {
    const all: Instruction[] = [];
    for (const block of this.blocks) block.instructions(all);
    return all;
  }
}
