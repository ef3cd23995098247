/** A kernel's lines as steps. A line is read, and made a step, when a run first comes to it. */
import { Analysis } from '../../core/analysis/analysis.js';
import { physical } from '../../core/ir/fixed-operands.js';
import { type FloatMode, MachineFunction } from '../../core/ir/function.js';
import type { Instruction } from '../../core/ir/graph.js';
import { decode } from '../../core/isa/decode.js';
import { joinHalves } from '../../core/semantics/bits.js';
import { type Action, actionOf } from '../../formats/assembly/actions.js';
import type { Kernel } from '../../formats/assembly/kernel.js';
import type { Line } from '../../formats/assembly/listing.js';
import { Unreadable } from '../../formats/assembly/statement.js';
import { SYMBOL_LOW, symbolHigh } from '../../formats/assembly/symbols.js';
import { accessStep } from '../machine/accesses.js';
import { aluStep } from '../machine/alu.js';
import { controlStep } from '../machine/control.js';
import { plumbingStep } from '../machine/moves.js';
import { opaqueStep } from '../machine/opaque.js';
import { EXIT, type Step, Stopped, Unsupported, Wave } from '../machine/wave.js';
import { imageStep } from './images.js';
import { RETURN_HIGH } from './launch.js';
import type { Leftovers } from './leftovers.js';
import { LoadHints } from './load-hints.js';

/** What a step returns besides the index of a line and `EXIT`. */
export const BARRIER = -2;
export const WAVE_BARRIER = -3;
export const MODE_CHANGE = -4;

/** llc indexes registers only for arrays with more elements than this, so a smaller index is surely in bounds. */
const SURE_INDEX = 8;
const MOST_INDEX = 31;
/** Ids, counters and flags, which an optimizer often tests in another way. */
const SMALL_VALUE = 0xffff;

function floatModeOf(bits: number, hasModeBits: boolean): FloatMode {
  if (bits & 15) throw new Unsupported('it changes the rounding mode');
  const denormals = (field: number) => ({ input: (field & 1) !== 0, output: (field & 2) !== 0 });
  return {
    f32Denormals: denormals(bits >> 4),
    otherDenormals: denormals(bits >> 6),
    dx10Clamp: !hasModeBits || (bits & 0x100) !== 0,
    ieee: !hasModeBits || (bits & 0x200) !== 0,
  };
}

export class Code {
  /** The waves of a workgroup take turns in it. */
  readonly wave: Wave;
  /** The MODE register of the wave that is running. */
  mode = 0;
  /** Why a difference in this run would prove nothing. */
  doubt: string | undefined;
  /** If it is there, leftovers and the registers that llc notes as undefined are filled with garbage. */
  leftovers: Leftovers | undefined;
  /** If it is there, it receives the large values that vector comparisons read from registers. */
  tested: Set<number> | undefined;
  /** The opcodes that were given a step without a meaning. */
  readonly opaque = new Set<string>();
  readonly hints: LoadHints;
  private readonly analysis: Analysis;
  private readonly actions: (Action | undefined)[];
  private readonly stepsByMode = new Map<number, (Step | undefined)[]>();
  private labelsByAddress: Map<number, number> | undefined;

  constructor(readonly kernel: Kernel) {
    const fn = new MachineFunction(kernel.symbol, kernel.target);
    this.wave = new Wave(fn, true);
    this.analysis = new Analysis(fn);
    this.hints = new LoadHints(this.wave, kernel.listing, (index) => this.actionAt(index));
    this.actions = new Array(kernel.listing.lines.length);
  }

  actionAt(index: number): Action {
    const { listing, target } = this.kernel;
    const line = listing.lines[index];
    if (!line) throw new Stopped('it runs past its last line');
    this.actions[index] ??= actionOf(line, listing, target);
    return this.actions[index];
  }

  /** Whether a line can leave something behind once the kernel has ended. */
  mayWrite(index: number): boolean {
    const action = this.actionAt(index);
    if (action.kind !== 'instructions') return action.kind === 'jump' || action.kind === 'unreadable';
    return action.instructions.some(
      (each) => each.opcode.is.stores && !/lds|scratch/.test(decode(each).access?.family ?? ''),
    );
  }

  /** The steps for the present mode, by line; `compile` fills the gaps. */
  get steps(): (Step | undefined)[] {
    const key = this.mode & 0x3ff;
    if (!this.stepsByMode.has(key)) this.stepsByMode.set(key, new Array(this.actions.length).fill(undefined));
    return this.stepsByMode.get(key) as Step[];
  }

  compile(index: number): Step {
    const { wave } = this;
    const action = this.actionAt(index);
    switch (action.kind) {
      case 'instructions':
        return this.sequence(action.instructions, index);
      case 'indexed':
        return this.indexedStep(action, index);
      case 'undefined': {
        const spoil = plumbingStep(action.instruction, wave);
        return () => void (this.leftovers && spoil?.());
      }
      case 'jump':
        return this.jumpStep(action, index);
      case 'mode': {
        const [read, mask] = [wave.reader(action.from, 32), (2 ** action.bits - 1) << action.offset];
        return () => {
          this.mode = (this.mode & ~mask) | ((Number(read(0)) << action.offset) & mask);
          return MODE_CHANGE;
        };
      }
      case 'end':
        return () => EXIT;
      case 'barrier':
        return () => BARRIER;
      case 'waveBarrier':
        return () => WAVE_BARRIER;
      case 'trap':
        throw new Stopped('it traps');
      default:
        throw this.unsupported(index, action.reason);
    }
  }

  private unsupported(index: number, reason: string): Unsupported {
    const { number, text } = this.kernel.listing.lines[index] as Line;
    return new Unsupported(`line ${number} (${text.split(' ')[0]}) cannot be run: ${reason}`);
  }

  private stepFor(instruction: Instruction, index: number): Step {
    const { wave } = this;
    const step =
      controlStep(instruction, wave) ??
      aluStep(instruction, wave, this.analysis) ??
      plumbingStep(instruction, wave) ??
      accessStep(instruction, wave, (word) => this.hints.of(instruction, index, word)) ??
      imageStep(instruction, wave);
    if (!step) this.opaque.add(instruction.opcode.name);
    return step && decode(instruction).role === 'compare'
      ? this.noting(instruction, step)
      : (step ?? opaqueStep(instruction, wave));
  }

  private noting({ operands, defCount, explicitCount }: Instruction, compare: Step): Step {
    const { wave } = this;
    const sources = operands.slice(defCount, explicitCount).filter((operand) => wave.locate(operand)?.bits === 32);
    const readers = sources.map((operand) => wave.reader(operand, 32));
    return () => {
      if (this.tested)
        for (const read of readers)
          for (const lane of wave.activeLanes) if (read(lane) > SMALL_VALUE) this.tested.add(Number(read(lane)));
      return compare();
    };
  }

  private sequence(instructions: readonly Instruction[], index: number): Step {
    this.wave.fn.traits.mode = floatModeOf(this.mode, this.kernel.target.generation < 12);
    const steps = instructions.map((instruction) => this.stepFor(instruction, index));
    return () => {
      let next: unknown;
      for (let at = 0; at < steps.length; at++) {
        this.leftovers?.spoil(instructions[at] as Instruction);
        next = (steps[at] as Step)();
      }
      return next;
    };
  }

  private indexedStep({ at }: Action & { kind: 'indexed' }, line: number): Step {
    const read = this.wave.reader(physical('m0'), 32);
    const steps: Step[] = [];
    return () => {
      const index = Number(read(0));
      if (index > MOST_INDEX) throw new Stopped('it indexes registers out of bounds');
      if (index > SURE_INDEX) this.doubt = 'it may index registers out of bounds';
      try {
        steps[index] ??= this.sequence(at(index), line);
      } catch (error) {
        throw error instanceof Unreadable ? this.unsupported(line, error.message) : error;
      }
      return steps[index]();
    };
  }

  private jumpStep({ to, link }: Action & { kind: 'jump' }, index: number): Step {
    const { wave } = this;
    const [low, high] = [wave.reader(to, 32), wave.reader(to, 32, 32)];
    const place = wave.locate(link);
    const remember = place && wave.writerAt(place, 64);
    this.labelsByAddress ??= new Map([...this.kernel.listing.labels].map(([name, line]) => [symbolHigh(name), line]));
    return () => {
      const label = low(0) === SYMBOL_LOW ? this.labelsByAddress?.get(Number(high(0))) : undefined;
      const target = high(0) === RETURN_HIGH ? Number(low(0)) | 0 : label;
      if (target === undefined)
        throw link
          ? this.unsupported(index, 'its callee is not in the listing')
          : new Stopped('it returns to no caller');
      remember?.(0, joinHalves(index + 1, RETURN_HIGH));
      return target;
    };
  }
}
