/** Runs whole workgroups of a kernel. Each wave runs up to the next barrier, and then the next wave does. */

import { physical } from '../../core/ir/fixed-operands.js';
import { cyclesOf, ISSUE_UNITS, type IssueUnit, unitOf } from '../../formats/assembly/actions.js';
import type { Kernel } from '../../formats/assembly/kernel.js';
import type { Line } from '../../formats/assembly/listing.js';
import { EXIT, type Run, Stopped } from '../machine/wave.js';
import { BARRIER, Code, MODE_CHANGE, WAVE_BARRIER } from './code.js';
import type { KernelMemory } from './kernel-memory.js';
import { enterFunction, type Grid, itemsOf, modeOf, startWave } from './launch.js';
import { Leftovers } from './leftovers.js';

/** Executed instructions, each counted once for a wave, and their modelled issue cycles. */
export type Counts = Record<'instructions' | IssueUnit | 'cycles', number>;

export const COUNT_FIELDS = ['instructions', ...ISSUE_UNITS, 'cycles'] as const;

export interface KernelRun extends Run {
  readonly memory: KernelMemory;
  /** How often a wave ran each line. */
  readonly hits: Uint32Array;
  readonly steps: number;
  readonly doubt: string | undefined;
}

export interface RunSetup {
  readonly mostSteps: number;
  /** What registers hold until they are written. */
  readonly garbage: number;
  readonly spoilsUndefined?: boolean;
}

interface Turn {
  readonly words: Uint32Array<ArrayBuffer>;
  readonly firstItem: number;
  line: number;
  mode: number;
}

export class Runner {
  readonly code: Code;
  /** The steps of the last run, whether it ended or not. */
  steps = 0;
  /** For a callable function, the bits of each VGPR that count as its result. */
  results: readonly number[] = [];
  private readonly registerFiles: Uint32Array<ArrayBuffer>[] = [];

  constructor(readonly kernel: Kernel) {
    this.code = new Code(kernel);
  }

  /** Throws `Stopped` if the run does not come to its end. */
  run(grid: Grid, memory: KernelMemory, { mostSteps, garbage, spoilsUndefined = false }: RunSetup): KernelRun {
    const { code, kernel } = this;
    const { wave } = code;
    const hits = new Uint32Array(kernel.listing.lines.length);
    code.doubt = undefined;
    code.leftovers = spoilsUndefined ? new Leftovers(wave) : undefined;
    wave.reset(garbage);
    wave.memory = memory;
    this.steps = 0;
    for (const group of grid.groups) {
      memory.startGroup();
      let turns = Array.from({ length: Math.ceil(itemsOf(grid.groupSize) / wave.size) }, (_, index): Turn => {
        this.registerFiles[index] ??= new Uint32Array(wave.words.length);
        const turn = {
          words: this.registerFiles[index].fill(garbage),
          firstItem: index * wave.size,
          line: kernel.start,
          mode: modeOf(kernel),
        };
        this.switchTo(turn);
        startWave(wave, kernel, grid, group);
        if (kernel.isCallable)
          enterFunction(wave, kernel, (register) => code.hints.of(undefined, kernel.start, register));
        return turn;
      });
      for (; turns.length > 0; turns = turns.filter(({ line }) => line !== EXIT))
        for (const turn of turns) {
          this.runTurn(turn, memory, hits, mostSteps);
          if (this.steps > mostSteps) throw new Stopped(`no run ended within ${mostSteps} instructions`);
        }
    }
    this.recordResults(itemsOf(grid.groupSize));
    return { effects: wave.effects, memory, brokePromise: false, hits, steps: this.steps, doubt: code.doubt };
  }

  private recordResults(lanes: number): void {
    const { wave } = this.code;
    for (const [index, mask] of this.results.entries()) {
      const read = wave.reader(physical(`vgpr${index}`), 32);
      const words = Array.from({ length: lanes }, (_, lane) => [lane, (Number(read(lane)) & mask) >>> 0]).flat();
      wave.effects.push({ what: `the result in v${index}`, words, wordsPerLane: 2 });
    }
  }

  private switchTo({ words, firstItem, mode }: Turn): void {
    this.code.wave.words = words;
    this.code.wave.firstItem = firstItem;
    this.code.mode = mode;
  }

  private runTurn(turn: Turn, memory: KernelMemory, hits: Uint32Array, mostSteps: number): void {
    const { code } = this;
    this.switchTo(turn);
    memory.synchronize();
    let [{ steps }, { line }] = [code, turn];
    while (line !== EXIT && ++this.steps <= mostSteps) {
      let step = steps[line];
      if (!step) step = steps[line] = code.compile(line);
      (hits[line++] as number)++;
      const next = step();
      if (next === undefined) continue;
      if (next === BARRIER) break;
      if (next === WAVE_BARRIER) memory.synchronize();
      else if (next === MODE_CHANGE) steps = code.steps;
      else line = next as number;
    }
    turn.line = line;
    turn.mode = code.mode;
  }

  count(runs: readonly Uint32Array[]): Counts {
    const { listing, target } = this.kernel;
    const counts = Object.fromEntries(COUNT_FIELDS.map((field) => [field, 0])) as Counts;
    for (let index = 0; index < listing.lines.length; index++) {
      const times = runs.reduce((sum, hits) => sum + (hits[index] as number), 0);
      const line = listing.lines[index] as Line;
      const unit = times ? unitOf(line) : undefined;
      if (!unit) continue;
      counts.instructions += times;
      counts[unit] += times;
      counts.cycles += times * cyclesOf(line, this.code.actionAt(index), target);
    }
    return counts;
  }
}
