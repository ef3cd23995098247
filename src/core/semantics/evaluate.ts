/** Terms as concrete bits, for constant folding and the interpreter. */
import { type Bits, bitsOf, signedValue } from './bits.js';
import { fromNumber, fusedMultiplyAdd, toNumber } from './ieee.js';
import { type Computation, inOrder, type Primitive, type Term } from './term.js';

type Step = Computation['compute'];

function populationOf(word: number): number {
  const pairs = word - ((word >>> 1) & 0x55555555);
  const nibbles = (pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333);
  return Math.imul((nibbles + (nibbles >>> 4)) & 0x0f0f0f0f, 0x01010101) >>> 24;
}

function reverseWord(word: number): number {
  let reversed = 0;
  for (let bit = 0; bit < 32; bit++) reversed = (reversed << 1) | ((word >>> bit) & 1);
  return reversed >>> 0;
}

function narrowStep(primitive: Primitive, width: number): ((a: number, b: number) => number) | undefined {
  const mask = (2 ** width - 1) | 0;
  const spare = 32 - width;
  switch (primitive) {
    case 'add':
      return (a, b) => ((a + b) & mask) >>> 0;
    case 'sub':
      return (a, b) => ((a - b) & mask) >>> 0;
    case 'mul':
      return (a, b) => (Math.imul(a, b) & mask) >>> 0;
    case 'and':
      return (a, b) => (a & b) >>> 0;
    case 'or':
      return (a, b) => (a | b) >>> 0;
    case 'xor':
      return (a, b) => (a ^ b) >>> 0;
    case 'shl':
      return (a, b) => (b >= width ? 0 : ((a << b) & mask) >>> 0);
    case 'lshr':
      return (a, b) => (b >= width ? 0 : a >>> b);
    case 'ashr':
      return (a, b) => ((((a << spare) >> spare) >> Math.min(b, 31)) & mask) >>> 0;
    case 'popcount':
      return populationOf;
    case 'leadingZeros':
      return (a) => Math.clz32(a) - spare;
    case 'reverse':
      return (a) => reverseWord(a) >>> spare;
    default:
      return undefined;
  }
}

function wideStep(primitive: Primitive, width: number): ((a: bigint, b: bigint) => bigint) | undefined {
  const limit = BigInt(width);
  const low = (a: bigint): number => Number(BigInt.asUintN(32, a));
  const high = (a: bigint): number => Number(a >> 32n);
  switch (primitive) {
    case 'add':
      return (a, b) => BigInt.asUintN(width, a + b);
    case 'sub':
      return (a, b) => BigInt.asUintN(width, a - b);
    case 'mul':
      return (a, b) => BigInt.asUintN(width, a * b);
    case 'and':
      return (a, b) => a & b;
    case 'or':
      return (a, b) => a | b;
    case 'xor':
      return (a, b) => a ^ b;
    case 'shl':
      return (a, b) => (b >= limit ? 0n : BigInt.asUintN(width, a << b));
    case 'lshr':
      return (a, b) => (b >= limit ? 0n : a >> b);
    case 'ashr':
      return (a, b) => BigInt.asUintN(width, BigInt.asIntN(width, a) >> (b < limit ? b : limit));
    case 'popcount':
      return (a) => BigInt(populationOf(low(a)) + populationOf(high(a)));
    case 'leadingZeros':
      return (a) => BigInt((high(a) ? Math.clz32(high(a)) : 32 + Math.clz32(low(a))) - (64 - width));
    case 'reverse':
      return (a) => ((BigInt(reverseWord(low(a))) << 32n) | BigInt(reverseWord(high(a)))) >> (64n - limit);
    default:
      return undefined;
  }
}

const isBelow = (a: Bits, b: Bits): boolean => a < b;

/** The function that computes a term from its arguments' bits. */
export function stepOf({ primitive, bits, args, computation }: Term): Step {
  const width = args[0]?.bits ?? bits;
  const float = (a: Bits): number => toNumber(a, width);
  switch (primitive) {
    case 'eq':
      return (a, b) => (a === b ? 1 : 0);
    case 'ult':
      return (a, b) => (isBelow(a, b) ? 1 : 0);
    case 'umin':
      return (a, b) => (isBelow(a, b) ? a : b);
    case 'umax':
      return (a, b) => (isBelow(a, b) ? b : a);
    case 'ite':
      return (condition, a, b) => (condition ? a : b);
    case 'truncate':
    case 'zeroExtend':
      return (a) => bitsOf(a, bits);
    case 'signExtend':
      return (a) => bitsOf(signedValue(a, width), bits);
    // A double holds enough bits for rounding twice to be the same as rounding once.
    case 'fadd':
      return (a, b) => fromNumber(float(a) + float(b), bits);
    case 'fmul':
      return (a, b) => fromNumber(float(a) * float(b), bits);
    case 'fma':
      return (a, b, c) => fromNumber(fusedMultiplyAdd(float(a), float(b), float(c), bits), bits);
    case 'fless':
      return (a, b) => (float(a) < float(b) ? 1 : 0);
    case 'fequal':
      return (a, b) => (float(a) === float(b) ? 1 : 0);
    default: {
      // Which kind of Bits a step receives follows from its width.
      const step = computation?.compute ?? (bits > 32 ? wideStep : narrowStep)(primitive, bits);
      if (!step) throw new Error(`${primitive} computes nothing`);
      return step as Step;
    }
  }
}

/** Terms compiled to a straight line of steps over numbered slots. The inputs take the first slots. */
export class Program {
  readonly slots: Bits[];
  private readonly steps: { step: Step; to: number; a: number; b: number; c: number; d: number }[] = [];
  private readonly outputs: number[];

  constructor(roots: readonly Term[], inputCount: number) {
    this.slots = Array.from({ length: inputCount }, () => 0);
    const places = new Map<Term, number>();
    for (const term of inOrder(roots)) {
      const to = term.primitive === 'input' ? Number(term.value) : this.slots.push(term.value) - 1;
      places.set(term, to);
      if (term.args.length === 0) continue;
      const [a = 0, b = 0, c = 0, d = 0] = term.args.map((arg) => places.get(arg));
      this.steps.push({ step: stepOf(term), to, a, b, c, d });
    }
    this.outputs = roots.map((root) => places.get(root) ?? 0);
  }

  /** Runs on the inputs that the caller has put into `slots`, and returns the first root's value. */
  run(): Bits {
    const { slots } = this;
    for (const { step, to, a, b, c, d } of this.steps)
      slots[to] = step(slots[a] as Bits, slots[b] as Bits, slots[c] as Bits, slots[d] as Bits);
    return this.output(0);
  }

  runOn(inputs: readonly Bits[]): Bits {
    for (let index = 0; index < inputs.length; index++) this.slots[index] = inputs[index] as Bits;
    return this.run();
  }

  output(index: number): Bits {
    return this.slots[this.outputs[index] as number] as Bits;
  }
}
