/** Runs a function for one wave, at any level. */

import { Analysis } from '../../core/analysis/analysis.js';
import { restoredMask } from '../../core/analysis/exec.js';
import type { MachineFunction } from '../../core/ir/function.js';
import type { Block, Instruction } from '../../core/ir/graph.js';
import { blockNumber } from '../../core/ir/operand.js';
import { roleOf } from '../../core/isa/decode.js';
import { unshielded } from '../../core/isa/shield.js';
import { addToGroup } from '../../support/groups.js';
import { accessStep } from '../machine/accesses.js';
import { aluStep } from '../machine/alu.js';
import { controlStep, restoreStep } from '../machine/control.js';
import type { Memory } from '../machine/memory.js';
import { copyMoves, moveStep, plumbingStep } from '../machine/moves.js';
import { opaqueStep } from '../machine/opaque.js';
import { EXIT, type Location, type Run, type Step, Stopped, Wave } from '../machine/wave.js';
import { Poison } from './poison.js';

export interface Inputs {
  readonly exec: bigint;
  /** A word of a register on entry; `name` is like `vgpr3`. */
  readonly register: (name: string, lane: number) => number;
  readonly memory: Memory;
}

interface BlockProgram {
  readonly block: Block;
  readonly next: Block | undefined;
  /** By predecessor. Scalar PHIs take their value on the edge. */
  readonly edges: Map<number, Step[]>;
  readonly entry: Step[];
  readonly steps: Step[];
  /** Vector PHIs of successors take their value here, in the lanes that are active before the branch. */
  readonly exit: Step[];
  readonly terminators: Step[];
  hasRun: boolean;
}

export class Interpreter {
  /** The registers that the function reads on entry, each with the first instruction that does. */
  readonly entryRegisters = new Map<string, Instruction>();
  private readonly wave: Wave;
  private readonly poison: Poison;
  private readonly analysis: Analysis;
  private readonly programs = new Map<number, BlockProgram>();

  /** Throws `Stopped` for a function that cannot be run. Broken flag promises count on `isWatched` instructions. */
  constructor(
    private readonly fn: MachineFunction,
    private readonly isWatched: (instruction: Instruction) => boolean = () => false,
  ) {
    this.wave = new Wave(fn);
    this.poison = new Poison(this.wave);
    this.analysis = new Analysis(fn);
    for (const [index, block] of fn.blocks.entries())
      this.programs.set(block.number, {
        block,
        next: fn.blocks[index + 1],
        edges: new Map(),
        entry: [],
        steps: [],
        exit: [],
        terminators: [],
        hasRun: false,
      });
    for (const block of this.analysis.order) this.compile(this.programs.get(block.number) as BlockProgram);
  }

  /** Whether the last run came to the block with a lane on. */
  hasRun(block: Block | undefined): boolean {
    return this.programs.get(block?.number ?? -1)?.hasRun === true;
  }

  run({ exec, register, memory }: Inputs, mostSteps: number, garbage = 0): Run {
    const { wave } = this;
    wave.reset(garbage);
    this.poison.reset();
    for (const each of this.programs.values()) each.hasRun = false;
    wave.memory = memory;
    for (const name of this.entryRegisters.keys()) {
      const location = wave.physical(name) as Location;
      const write = wave.writerAt(location, 32);
      for (let lane = 0; lane < (location.laneStep ? wave.size : 1); lane++) write(lane, register(name, lane));
    }
    wave.exec = exec;
    let [program, from, steps] = [this.programs.get(this.fn.blocks[0]?.number ?? -1), -1, 0];
    while (program) {
      steps += program.steps.length + 1;
      if (steps > mostSteps) throw new Stopped(`no run ended within ${mostSteps} instructions`);
      for (const step of program.edges.get(from) ?? []) step();
      for (const step of program.entry) step();
      program.hasRun ||= wave.activeLanes.length > 0;
      for (const step of program.steps) step();
      for (const step of program.exit) step();
      let target: number | undefined;
      for (const step of program.terminators) target ??= step() as number | undefined;
      from = program.block.number;
      // A block without successors may simply end, as after a call that does not return.
      program =
        target === EXIT || program.block.successors.length === 0
          ? undefined
          : this.programs.get(target ?? program.next?.number ?? -1);
    }
    return { effects: wave.effects, memory, brokePromise: wave.brokePromise };
  }

  private compile(program: BlockProgram): void {
    const { wave, analysis } = this;
    // Scalar PHIs come first, since they may hold the lanes to give back; vector PHIs then reach those lanes too.
    const vectorPhis: Step[] = [];
    for (const instruction of program.block.instructions()) {
      for (const operand of instruction.operands)
        for (const name of (operand.kind === 'physical' &&
          wave.physical(operand.name) &&
          operand.name.match(/[sv]gpr\d+/g)) ||
          [])
          if (!this.entryRegisters.has(name) && wave.physical(name)) this.entryRegisters.set(name, instruction);
      if (instruction.opcode.isPhi) {
        (instruction.result()?.bank === 'sgpr' ? program.entry : vectorPhis).push(
          this.compilePhi(instruction, program),
        );
        continue;
      }
      const restore = restoreStep(instruction, wave);
      const maker = restoredMask(instruction)?.value.definition;
      if (restore)
        (maker?.block === program.block && !maker.opcode.isPhi ? program.steps : program.entry).push(restore);
      if (roleOf(instruction) === 'endIf') continue;
      const plain = unshielded(instruction, analysis.target);
      const step =
        controlStep(plain, wave) ??
        aluStep(plain, wave, analysis, this.isWatched(instruction) ? this.poison.arise : undefined) ??
        plumbingStep(plain, wave) ??
        accessStep(plain, wave) ??
        opaqueStep(plain, wave);
      (instruction.opcode.isTerminator ? program.terminators : program.steps).push(this.poison.following(plain, step));
    }
    for (const step of vectorPhis) program.entry.push(step);
  }

  /** As in llc, each predecessor copies into a register of the PHI's own, which is copied again on entry. */
  private compilePhi({ operands }: Instruction, program: BlockProgram): Step {
    const { wave } = this;
    const result = wave.locate(operands[0]);
    if (!result) throw new Stopped('a PHI has no register');
    const incoming = wave.allocate(result.bits, result.laneStep === 1, result.isMask);
    for (let position = 1; position < operands.length; position += 2) {
      const predecessor = blockNumber(operands[position + 1]);
      const step = moveStep(incoming, copyMoves(incoming, operands[0], operands[position], wave), wave);
      if (result.laneStep) this.programs.get(predecessor)?.exit.push(step);
      else addToGroup(program.edges, predecessor, step);
    }
    return moveStep(result, [{ from: incoming, bits: result.bits }], wave);
  }
}
