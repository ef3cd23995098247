/** New instructions for one place in a block, and what they cost. Nothing changes until an editor commits them. */
import type { Analysis } from '../../core/analysis/analysis.js';
import { isReplaceable } from '../../core/analysis/effects.js';
import type { Leaf } from '../../core/analysis/resolve.js';
import { sccWriter } from '../../core/analysis/scc.js';
import { vccWriter } from '../../core/analysis/vcc.js';
import type { Viewer } from '../../core/analysis/view.js';
import { physical } from '../../core/ir/fixed-operands.js';
import { DEAD, DEF, IMPLICIT } from '../../core/ir/flags.js';
import { type Block, Instruction, type Operand, Value } from '../../core/ir/graph.js';
import { definition, noOperands } from '../../core/ir/operand.js';
import { SCC, VCC } from '../../core/ir/physical.js';
import { movedOperand } from '../../core/isa/decode.js';
import { isScalarRegister, literalsOf } from '../../core/isa/legality.js';
import { purposeOf } from '../../core/isa/roles.js';
import type { Expression, Slice } from '../../core/semantics/operation.js';
import { type Opcode, opcodeNamed, perOpcode } from '../../core/target/opcodes.js';
import type { Target } from '../../core/target/target.js';

const implicitOperands = perOpcode(({ writes, reads }) => [
  // SCC is marked dead until a reader asks for it.
  ...writes.map((name) => physical(name, IMPLICIT | DEF | (name === 'scc' ? DEAD : 0))),
  ...reads.map((name) => physical(name, IMPLICIT)),
]);

/**
 * A copy from an SGPR to a VGPR must say that it reads EXEC. Otherwise llc forwards the SGPR out of a loop that lanes
 * leave at different times.
 */
const spreadsScalar = ([to, from]: readonly Operand[]): boolean =>
  to?.kind === 'virtual' && !isScalarRegister(to) && from?.kind === 'virtual' && isScalarRegister(from);

function timesRead(value: Value, instruction: Instruction | undefined): number {
  let count = 0;
  for (let each = instruction?.firstRegister; each; each = each.nextRegister)
    if (each.value === value && !(each.flags & DEF)) count++;
  return count;
}

const MOST_REPEATS = 16;

/** Code that llc has unrolled reads the same few constants from registers, so their uses tell how often it recurs. */
export function repetitionsOf(expression: Expression): number {
  if (expression.kind === 'constant') return Math.min(expression.written?.value.useCount ?? 1, MOST_REPEATS);
  let most = 1;
  for (const arg of expression.kind === 'node' ? expression.args : []) most = Math.max(most, repetitionsOf(arg));
  return most;
}

/** The same for all moves of one constant to one bank in a block. */
export function constantKey(move: Instruction, block: Block): string | undefined {
  const source = movedOperand(move);
  return source?.kind === 'immediate' ? `${block.number} ${move.result()?.className} ${source.value}` : undefined;
}

export class Plan {
  readonly instructions: Instruction[] = [];
  readonly target: Target;
  readonly viewer: Viewer;
  /** The fast-math flags for the float instructions that are emitted here. */
  flags = 0;
  /** The readers of SCC after the plan are to get it from the plan. */
  setsScc = false;
  /** How many times the same rewrite is expected in the function. */
  repeats = 1;
  /** Instructions that are meant to go with the plan: those whose operations it does, or a move that it bypasses. */
  leaving: readonly Instruction[] = [];

  /** New instructions go before `before`, or last, and take their EXEC region and debug location from `model`. */
  constructor(
    readonly analysis: Analysis,
    readonly model: Instruction,
    readonly block: Block,
    readonly before: Instruction | undefined,
    readonly replaced: Instruction | undefined = undefined,
  ) {
    this.target = analysis.target;
    this.viewer = analysis.at(model);
  }

  static before(instruction: Instruction, analysis: Analysis): Plan {
    return new Plan(analysis, instruction, instruction.block as Block, instruction);
  }

  static replacing(instruction: Instruction, analysis: Analysis): Plan {
    return new Plan(analysis, instruction, instruction.block as Block, instruction.next, instruction);
  }

  /** The instruction that the next one will follow. */
  get previous(): Instruction | undefined {
    const following = this.replaced ?? this.before;
    return this.instructions.at(-1) ?? (following ? following.previous : this.block.last);
  }

  /** Emits an instruction with its explicit operands; the opcode supplies the implicit ones. */
  emit(
    opcode: Opcode | string,
    results: readonly (Value | Operand)[],
    sources: readonly Operand[],
    flags = 0,
  ): Instruction {
    const operands = noOperands();
    for (const result of results) operands.push(result instanceof Value ? definition(result) : result);
    for (const source of sources) operands.push(source);
    return this.emitOperands(
      typeof opcode === 'string' ? opcodeNamed(opcode) : opcode,
      operands,
      results.length,
      flags,
    );
  }

  /** As `emit`, with the results and sources in one list, which the instruction keeps. */
  emitOperands(opcode: Opcode, operands: Operand[], defCount: number, flags: number): Instruction {
    for (const operand of implicitOperands(opcode)) operands.push(operand);
    if (purposeOf(opcode).role === 'copy' && spreadsScalar(operands)) operands.push(physical('exec', IMPLICIT));
    const instruction = new Instruction(opcode, operands, defCount, flags);
    instruction.annotations = this.model.location;
    instruction.origin = this.model.origin;
    return this.add(instruction);
  }

  /** Planned instructions lead back into the code, and new values to them, so that analyses can follow both. */
  add(instruction: Instruction): Instruction {
    instruction.previous = this.previous;
    for (let each = instruction.firstRegister; each && each.flags & DEF; each = each.nextRegister)
      if (each.value.index < 0) each.value.definition = instruction;
    this.instructions.push(instruction);
    return instruction;
  }

  /** Runs a step, and drops what it emitted if it fails. */
  tryStep<Result>(step: () => Result | undefined): Result | undefined {
    const { length } = this.instructions;
    const result = step();
    if (!result) this.instructions.length = length;
    return result;
  }

  /** How many uses a value will have. */
  usesOf(value: Value): number {
    let count = value.useCount - timesRead(value, this.replaced);
    for (const instruction of this.instructions) count += timesRead(value, instruction);
    return count;
  }

  /** The registers known to hold a leaf. One that the plan is to define anew is not among them. */
  holdersOf(leaf: Leaf): Slice[] {
    const holders = leaf.kind === 'slice' && leaf.value.definition !== (this.replaced ?? null) ? [leaf] : [];
    const maker = leaf.written?.value.definition;
    if (maker && maker !== this.replaced) holders.push(leaf.written as Slice);
    return holders;
  }

  /** What it costs to read a value: its move, if that would otherwise go. */
  costOfReading(value: Value): number {
    const move = value.definition;
    if (!move?.block || !movedOperand(move)) return 0;
    let others = value.useCount - timesRead(value, this.replaced);
    for (const each of this.leaving) if (each !== this.replaced) others -= timesRead(value, each);
    return others <= 0 || this.leaving.includes(move) ? this.analysis.costs.of(move).cost : 0;
  }

  /** The cost of the instructions from an index on, and of the moves that they keep. */
  costFrom(start: number): number {
    let cost = 0;
    for (let index = start; index < this.instructions.length; index++) {
      const instruction = this.instructions[index] as Instruction;
      cost += this.analysis.costs.of(instruction).cost;
      for (let each = instruction.firstRegister; each; each = each.nextRegister)
        if (!(each.flags & DEF)) cost += this.costOfReading(each.value);
    }
    return cost;
  }

  /** The part of its moves of constants that others will bear, once the `share` pass has merged the moves. */
  get rebate(): number {
    let [own, repeated] = [0, 0];
    const keys: string[] = [];
    for (const each of this.instructions) {
      const key = each.result()?.index === -1 ? constantKey(each, this.block) : undefined;
      if (!key) continue;
      const { cost } = this.analysis.costs.of(each);
      if (keys.includes(key) || this.analysis.madeConstants.has(key)) repeated += cost;
      else own += cost;
      keys.push(key);
    }
    const repeats = own ? Math.max(this.repeats, this.repeatsOfOldLiterals) : 1;
    const share = repeats > 1 ? own * (1 - 1 / repeats) + this.shareOfOldMoves : 0;
    return repeated + Math.floor(Math.min(own, share));
  }

  /** Where llc has put the constants of unrolled code in place, the rarest of them tells how often the code recurs. */
  private get repeatsOfOldLiterals(): number {
    const counts = this.leaving.flatMap((old) =>
      literalsOf(old, this.target).map((value) => this.analysis.usesOfLiteral(value)),
    );
    return counts.length > 0 ? Math.min(...counts, MOST_REPEATS) : 1;
  }

  /** The repeats together also let the constants go that only the old code reads. */
  private get shareOfOldMoves(): number {
    let share = 0;
    for (const old of this.leaving)
      for (let each = old.firstRegister; each; each = each.nextRegister) {
        const { value } = each;
        const { definition: move, useCount } = value;
        const isKept = this.instructions.some((instruction) => timesRead(value, instruction));
        if (move && useCount > 1 && !isKept && movedOperand(move))
          share += this.analysis.costs.of(move).cost / useCount;
      }
    return share;
  }

  /** Committing the plan changes the function's cost by this at the least: its own, less that of all that may die. */
  get leastChange(): number {
    const { costs } = this.analysis;
    let change = -this.rebate;
    for (const instruction of this.instructions) change += costs.of(instruction).cost;
    const dying = new Set(this.replaced ? [this.replaced] : []);
    const released = new Map<Value, number>();
    for (const instruction of dying) {
      change -= costs.of(instruction).cost;
      const writer = instruction.reads & SCC ? sccWriter(instruction.previous) : undefined;
      if (writer) dying.add(writer);
      const maskWriter = instruction.reads & VCC ? vccWriter(instruction) : undefined;
      if (maskWriter) dying.add(maskWriter);
      for (let each = instruction.firstRegister; each; each = each.nextRegister) {
        const { value } = each;
        if (each.flags & DEF || !value.definition) continue;
        const count = (released.get(value) ?? 0) + 1;
        released.set(value, count);
        const isUnused = count === this.usesOf(value) + timesRead(value, this.replaced);
        if (isUnused && isReplaceable(value.definition, true)) dying.add(value.definition);
      }
    }
    return change;
  }
}
