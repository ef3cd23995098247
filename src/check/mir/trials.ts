/** The seeded inputs of each trial. */
import type { MachineFunction } from '../../core/ir/function.js';
import { hintFor } from '../machine/hints.js';
import { hex, InitialMemory, Memory } from '../machine/memory.js';
import { drawWord, type Hint, mix, mixText, pick, type Style } from '../machine/random.js';
import type { Inputs, Interpreter } from './interpreter.js';

const STYLES: Style[] = [
  { wildness: 0, scale: 8 },
  { wildness: 8, scale: 8 },
  { wildness: 0, scale: 24 },
  { wildness: 14, scale: 4 },
  { wildness: 1, scale: 4 },
  { wildness: 0, scale: 80 },
  { wildness: 2, scale: 12 },
];

/** All lanes, then lane 0 off, then sparse masks, which also run faster. */
function execFor(index: number, seed: number, waveSize: number): bigint {
  const random = (salt: number): bigint => (BigInt(mix(seed, salt)) << 32n) | BigInt(mix(seed, salt + 1));
  const masks = [-1n, random(1) & ~1n, random(1) & random(3) & ~1n, random(1) & random(3) & random(5)];
  return BigInt.asUintN(waveSize, masks[index < 2 ? index : 2 + (index % 2)] as bigint) || 2n;
}

const INPUTS_PER_CHANGE = 5;

export class Trial {
  private readonly seed: number;
  private readonly style: Style;
  private readonly exec: bigint;
  private readonly initial: InitialMemory;
  private readonly founder: Trial;

  /** With a parent, it draws only some of the inputs anew. */
  constructor(
    readonly index: number,
    seed: number,
    private readonly fn: MachineFunction,
    private readonly hints: ReadonlyMap<string, Hint>,
    private readonly parent?: Trial,
  ) {
    this.seed = mix(seed, index);
    this.founder = parent?.founder ?? this;
    this.style = parent?.style ?? pick(STYLES, index);
    this.exec = parent?.exec ?? execFor(index, this.seed, fn.target.waveSize);
    this.initial = new InitialMemory(({ high, low }, hint) =>
      drawWord(this.seedFor(mix(mix(0, high), low)), hint, this.style),
    );
  }

  get isTame(): boolean {
    return this.style.wildness === 0;
  }

  private seedFor(input: number): number {
    let owner: Trial = this;
    while (owner.parent && mix(owner.seed, ~input) % INPUTS_PER_CHANGE !== 0) owner = owner.parent;
    return mix(owner.seed, input);
  }

  static hintsFor({ entryRegisters }: Interpreter): Map<string, Hint> {
    return new Map(
      [...entryRegisters].map(([name, reader]) => {
        const [value, source] = [reader.result(), reader.operands[1]];
        const word = source?.kind === 'physical' ? source.name.split('_').indexOf(name) : -1;
        return [name, value && word >= 0 ? hintFor(value, word) : 'integer'];
      }),
    );
  }

  private register(name: string, lane: number): number {
    const { entryLimits, packedWorkItemIds } = this.fn.traits;
    // A kernel's scalar register mostly holds a pointer, and a new one would make all the memory behind it new.
    const input = mix(mixText(0, name), lane);
    const seed =
      name.startsWith('s') && this.fn.traits.kernelArguments ? mix(this.founder.seed, input) : this.seedFor(input);
    const limit = entryLimits.get(name);
    // Work-item ids are small, so that most lanes pass the kernel's bounds checks.
    const id = (axis: number): number => Math.min(mix(seed, axis) % Math.ceil(this.style.scale / 2), limit ?? 1023);
    if (name === packedWorkItemIds) return id(0) | (id(1) << 10) | ((id(2) & 1) << 20);
    return limit === undefined ? drawWord(seed, this.hints.get(name) ?? 'integer', this.style) : id(0);
  }

  /** Each run gets a memory of its own, with the same content to begin with. */
  inputs(): Inputs {
    return { exec: this.exec, register: (name, lane) => this.register(name, lane), memory: new Memory(this.initial) };
  }

  describe(): { trial: number; exec: string; registers: Record<string, string[]>; memory: Record<string, string> } {
    const words = (name: string): string[] =>
      Array.from({ length: name.startsWith('v') ? this.fn.target.waveSize : 1 }, (_, lane) =>
        hex(this.register(name, lane)),
      );
    return {
      trial: this.index,
      exec: hex(this.exec),
      registers: Object.fromEntries([...this.hints.keys()].map((name) => [`$${name}`, words(name)])),
      memory: this.initial.describe(),
    };
  }
}
