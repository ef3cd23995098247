/** What one walk finds out about a whole function. Local rewrites keep it true; a change of control flow refreshes it. */

import { IdMap } from '../../support/id-map.js';
import { flagBits } from '../ir/flags.js';
import type { MachineFunction } from '../ir/function.js';
import type { Block, Instruction, Value } from '../ir/graph.js';
import { MODE, SCC, VCC } from '../ir/physical.js';
import { Costs } from '../isa/cost.js';
import { decode } from '../isa/decode.js';
import type { Form } from '../isa/form.js';
import { literalsOf } from '../isa/legality.js';
import { machineForm } from '../isa/machine.js';
import type { Bits } from '../semantics/bits.js';
import { type Family, isA } from '../semantics/operation.js';
import type { Immediate } from '../target/immediates.js';
import type { Opcode } from '../target/opcodes.js';
import type { Target } from '../target/target.js';
import { analyzeControlFlow } from './control-flow.js';
import { findRegions, Regions } from './exec.js';
import type { Facts } from './facts.js';
import { setsVcc } from './vcc.js';

/** The known bits of one slice of a value, in a list of those that have been asked for. */
interface SliceFacts {
  readonly offset: number;
  readonly bits: number;
  readonly facts: Facts;
  readonly next: SliceFacts | undefined;
}

export class Survey {
  readonly target: Target;
  /** The reachable blocks in reverse post-order. */
  order: Block[] = [];
  readonly blocksByNumber = new Map<number, Block>();
  /** It holds generic instructions, which llc or the `isel` pass has yet to select. */
  isGeneric = false;
  /** llc will switch inactive lanes on for parts of it, in a way that the code can see, so the regions say nothing. */
  hasHiddenExecChanges = false;
  /** The floating-point mode is not the same throughout. */
  hasUnknownMode = false;
  /** llc will switch the helper lanes of quads on for parts of it. */
  hasQuadCode = false;
  sccCrossesBlocks = false;
  vccCrossesBlocks = false;
  hasCalls = false;
  /** The instruction flags that hold for every user of a result. */
  readonly trustedFlags: number;
  readonly facts = new Map<Value, SliceFacts>();
  /** The constants that a rewrite has put in registers because it expected to recur; see select/plan.ts. */
  readonly madeConstants = new Set<string>();
  /** The instructions from this id on were made by passes. */
  readonly firstNewId: number;
  readonly regions = new Regions();
  readonly costs: Costs;
  /** What lane-values.ts has found. Undefined in a function that never asks for a lane's number. */
  laneValues: Map<Value, readonly Bits[] | undefined> | undefined = undefined;
  /** Those that its instructions have had, each once. */
  private readonly opcodes: Opcode[] = [];
  /** By an opcode's id: whether the last search wanted it. */
  private readonly isWanted = new IdMap<boolean>();
  private literalUses: Map<Immediate, number> | undefined = undefined;

  constructor(readonly fn: MachineFunction) {
    this.target = fn.target;
    this.firstNewId = fn.instructionCount;
    this.costs = new Costs(fn.target);
    this.refresh();
    this.trustedFlags = this.isGeneric ? -1 : fn.traits.trueFlags | flagBits('nofpexcept');
  }

  refreshControlFlow(): void {
    this.blocksByNumber.clear();
    for (const block of this.fn.blocks) this.blocksByNumber.set(block.number, block);
    this.order = analyzeControlFlow(this.fn, this.blocksByNumber);
    findRegions(this.order, this.regions);
  }

  /** As counted when first asked. */
  usesOfLiteral(value: Immediate): number {
    if (!this.literalUses) {
      this.literalUses = new Map();
      for (const user of this.filter(({ opcode }) => opcode.unit === 'valu'))
        for (const literal of literalsOf(user, this.target))
          this.literalUses.set(literal, (this.literalUses.get(literal) ?? 0) + 1);
    }
    return this.literalUses.get(value) ?? 1;
  }

  refresh(): void {
    const { fn } = this;
    this.refreshControlFlow();
    this.isGeneric = this.sccCrossesBlocks = this.vccCrossesBlocks = false;
    this.hasUnknownMode = fn.traits.hasDynamicMode;
    for (const block of fn.blocks) {
      let [hasWrittenScc, hasSetVcc] = [false, false];
      for (let instruction = block.first; instruction; instruction = instruction.next) {
        if (instruction.opcode.isInert) continue;
        this.sccCrossesBlocks ||= !hasWrittenScc && (instruction.reads & SCC) !== 0;
        hasWrittenScc ||= (instruction.writes & SCC) !== 0;
        this.vccCrossesBlocks ||= !hasSetVcc && (instruction.reads & VCC) !== 0;
        hasSetVcc ||= setsVcc(instruction, this.target);
        this.note(instruction);
      }
    }
  }

  /** A snapshot of the reachable instructions, each after those that define its sources, PHIs aside. */
  instructions(): Instruction[] {
    const all: Instruction[] = [];
    for (const block of this.order) block.instructions(all);
    return all;
  }

  /** A snapshot of the reachable instructions that pass a test, in that order. */
  filter(test: (instruction: Instruction) => boolean): Instruction[] {
    const found: Instruction[] = [];
    for (const block of this.order)
      for (let each = block.first; each; each = each.next) if (test(each) && !each.opcode.isInert) found.push(each);
    return found;
  }

  /** As `filter`, by the opcode alone. Most functions have none that a step looks for, and are then not walked. */
  withOpcode(test: (opcode: Opcode) => boolean): Instruction[] {
    const { isWanted } = this;
    const found: Instruction[] = [];
    let isAny = false;
    for (const opcode of this.opcodes) isAny = isWanted.set(opcode.id, test(opcode)) || isAny;
    for (const block of isAny ? this.order : [])
      for (let each = block.first; each; each = each.next) if (isWanted.get(each.opcode.id)) found.push(each);
    return found;
  }

  /** The selected instructions whose outermost operation is one of these. */
  computing(...families: Family[]): Instruction[] {
    const computes = (form: Form | undefined): boolean => families.some((family) => isA(form?.results[0], family));
    return this.withOpcode((opcode) => computes(machineForm(opcode))).filter((each) => decode(each).form);
  }

  noteOpcode(opcode: Opcode): void {
    if (opcode.id === 0 || opcode.isInert || this.isWanted.get(opcode.id) !== undefined) return;
    this.isWanted.set(opcode.id, false);
    this.opcodes.push(opcode);
  }

  /** Visits the instructions in that order while `visit` changes them. What takes an instruction's place comes next. */
  walk(visit: (instruction: Instruction) => void): void {
    for (const block of this.order)
      for (let each = block.first; each; ) {
        let { previous } = each;
        if (!each.opcode.isInert) visit(each);
        if (each.block === block) previous = each;
        else while (previous && previous.block !== block) previous = previous.previous;
        each = previous ? previous.next : block.first;
      }
  }

  private note(instruction: Instruction): void {
    const { opcode } = instruction;
    const { traits } = decode(instruction);
    this.noteOpcode(opcode);
    if (traits.countsLanes) this.laneValues ??= new Map();
    this.hasUnknownMode ||= (instruction.writes & MODE) !== 0 || traits.changesMode;
    this.hasHiddenExecChanges ||= traits.needsWholeWave;
    this.hasQuadCode ||= traits.needsQuads || (opcode.is.quad && this.fn.traits.isPixelShader);
    this.hasCalls ||= opcode.is.call;
    this.isGeneric ||= opcode.isGeneric;
  }
}
