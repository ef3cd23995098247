/**
 * Every change to a function goes through an editor, as an attempt. A plan that cannot pay is refused as it is.
 * Any other change is made, the code that it leaves dead is erased, and the whole is kept only if the cost has fallen.
 */

import type { Analysis } from '../../core/analysis/analysis.js';
import { isDead } from '../../core/analysis/effects.js';
import type { Region } from '../../core/analysis/exec.js';
import { loopWeight } from '../../core/analysis/frequency.js';
import { sccWriter } from '../../core/analysis/scc.js';
import { vccWriter } from '../../core/analysis/vcc.js';
import { physical } from '../../core/ir/fixed-operands.js';
import { DEAD, DEF, KILLED } from '../../core/ir/flags.js';
import type { MachineFunction } from '../../core/ir/function.js';
import type { Block, Instruction, Operand, Value } from '../../core/ir/graph.js';
import { SCC, VCC } from '../../core/ir/physical.js';
import { erratumOf } from '../../core/isa/errata.js';
import type { Rewrite } from '../match/rule.js';
import { constantKey, Plan } from '../select/plan.js';

/** Who decides which rewrites may happen, and hears of those that did. */
export interface Observer {
  allows(rewrite: Rewrite): boolean;
  applied(rewrite: Rewrite, at: Instruction): void;
  /** Defined when someone wants to hear of each instruction that a rewrite added or erased. */
  readonly touched: ((rewrite: Rewrite, instruction: Instruction) => void) | undefined;
  /** Defined when someone wants to hear of patterns that matched and were not rewritten. */
  readonly missed: ((rewrite: Rewrite, at: Instruction, reason: string) => void) | undefined;
}

export const UNOBSERVED: Observer = { allows: () => true, applied: () => {}, touched: undefined, missed: undefined };

/**
 * When an attempt is kept. The cost is summed twice: plainly, and with each block weighted by the loops around it.
 * - `cheaper`: the plain sum falls, and the weighted one does not rise.
 * - `no-dearer`: neither rises.
 * - `less-in-loops`: the weighted sum falls.
 * - `always`: the change must happen, or its pass has judged it.
 */
export type Acceptance = 'cheaper' | 'no-dearer' | 'less-in-loops' | 'always';

/** An entry in the log of an attempt: an insertion, an erasure from `block`, or anything else with its `undo`. */
interface Change {
  readonly earlier: Change | undefined;
  readonly instruction: Instruction | undefined;
  readonly block: Block | undefined;
  readonly next: Instruction | undefined;
  readonly undo: (() => void) | undefined;
}

interface Suspect {
  readonly instruction: Instruction;
  readonly earlier: Suspect | undefined;
}

interface Savepoint {
  readonly change: Change | undefined;
  readonly values: number;
  readonly cost: number;
  readonly loopCost: number;
  readonly growth: number;
}

const endsScc = (operand: Operand): boolean =>
  operand.kind === 'physical' && operand.bit === SCC && (operand.flags & (DEAD | KILLED)) !== 0;

const withLiveScc = (operand: Operand): Operand =>
  operand.kind === 'physical' && endsScc(operand)
    ? physical(operand.name, operand.flags & ~(DEAD | KILLED), operand.suffix)
    : operand;

export class Editor {
  readonly fn: MachineFunction;
  /** How many instructions the function has gained since the editor was made. */
  growth = 0;
  private cost = 0;
  private loopCost = 0;
  private hasRebate = false;
  /**
   * Moves of constants that were charged only a share of their cost. Erasing one must earn nothing, or two rules
   * could take turns to make it cheaply and erase it at full price, for ever.
   */
  private readonly rebated = new Set<Instruction>();
  private lastChange: Change | undefined = undefined;
  /** Instructions that may have become dead. */
  private suspects: Suspect | undefined = undefined;
  private readonly extended: Value[] = [];
  /** The instructions whose operations the attempt's new code does. */
  private readonly absorbed: Instruction[] = [];
  /** Instructions that may have lost the last use of one of their results. */
  readonly halfUsed: Instruction[] = [];
  /** Values whose debug uses are dropped if the attempt is kept. */
  private readonly split: Value[] = [];

  constructor(
    readonly analysis: Analysis,
    readonly observer: Observer,
  ) {
    this.fn = analysis.fn;
  }

  /** Inserts at the block's end when `before` is undefined. */
  insert(instruction: Instruction, block: Block, before: Instruction | undefined, region: Region): void {
    block.insert(instruction, before);
    this.analysis.regions.set(instruction, region);
    this.analysis.noteOpcode(instruction.opcode);
    this.account(instruction, block, 1);
    this.log(instruction, undefined, undefined, undefined);
    if (!instruction.result()?.useCount) this.suspect(instruction);
  }

  erase(instruction: Instruction): void {
    const { block, next } = instruction;
    if (!block) return;
    const writer = instruction.reads & SCC ? sccWriter(instruction.previous) : undefined;
    if (writer) this.suspect(writer);
    const maskWriter = instruction.reads & VCC ? vccWriter(instruction) : undefined;
    if (maskWriter) this.suspect(maskWriter);
    this.account(instruction, block, -1);
    block.remove(instruction);
    this.log(instruction, block, next, undefined);
    for (let each = instruction.firstRegister; each; each = each.nextRegister)
      if (each.value.useCount === 0 && each.value.definition) this.suspect(each.value.definition);
  }

  replace(old: Instruction, replacement: Instruction): void {
    const { block, next } = old;
    if (!block) throw new Error('the instruction to replace is in no block');
    this.erase(old);
    this.insert(replacement, block, next, this.analysis.regions.of(old));
  }

  /** Puts a plan's instructions in place. */
  commit(plan: Plan): true {
    const { replaced, block, before, viewer } = plan;
    const { rebate } = plan;
    this.hasRebate ||= rebate > 0;
    this.cost -= rebate;
    this.loopCost -= rebate * loopWeight(block);
    if (replaced) this.erase(replaced);
    for (const each of plan.leaving) this.absorbed.push(each);
    for (const instruction of plan.instructions) {
      if (instruction.reads & SCC) this.keepSccUpTo(block, before);
      for (let each = instruction.firstRegister; each; each = each.nextRegister)
        if (!(each.flags & DEF)) this.extend(each.value);
        else if (each.value.index < 0) this.fn.adopt(each.value);
      this.insert(instruction, block, before, viewer.region);
    }
    if (plan.setsScc) this.keepSccUpTo(block, before);
    return true;
  }

  /** Drops the flags that say that SCC ends between its writer and a place. */
  private keepSccUpTo(block: Block, place: Instruction | undefined): void {
    for (let each = place ? place.previous : block.last; each; each = each.writes & SCC ? undefined : each.previous)
      if ((each.reads | each.writes) & SCC && each.operands.some(endsScc))
        this.replace(each, each.withOperands(each.copyOperands().map(withLiveScc)));
  }

  /** Moves an instruction as it is. Its sources and its results may now live longer. */
  move(
    instruction: Instruction,
    block: Block,
    before: Instruction | undefined,
    region = this.analysis.regions.of(instruction),
  ): void {
    const old = this.analysis.regions.of(instruction);
    this.erase(instruction);
    this.onUndo(() => this.analysis.regions.set(instruction, old));
    this.insert(instruction, block, before, region);
    for (let each = instruction.firstRegister; each; each = each.nextRegister) this.extend(each.value);
  }

  /** The value no longer reaches all the debug instructions that name it. */
  forgetDebugUsesOnCommit(value: Value): void {
    if (!value.debugUses?.length) return;
    this.split.push(value);
    this.onUndo(() => this.split.pop());
  }

  /** Registers the way to take back a change that is no insertion or erasure. */
  onUndo(undo: () => void): void {
    this.log(undefined, undefined, undefined, undo);
  }

  /** Notes that the value may now live longer than its `killed` and `dead` flags say. */
  extend(value: Value): void {
    if (!value.hasStaleFlags) this.extended.push(value);
  }

  private savepoint(): Savepoint {
    const { cost, loopCost, growth } = this;
    return { change: this.lastChange, values: this.fn.values.length, cost, loopCost, growth };
  }

  private rollBack(savepoint: Savepoint): void {
    for (let change = this.lastChange; change && change !== savepoint.change; change = change.earlier) {
      const { instruction, block } = change;
      if (!instruction) change.undo?.();
      else if (block) block.insert(instruction, change.next);
      else instruction.block?.remove(instruction);
    }
    this.lastChange = savepoint.change;
    this.fn.truncateValues(savepoint.values);
    this.cost = savepoint.cost;
    this.loopCost = savepoint.loopCost;
    this.growth = savepoint.growth;
  }

  /** Runs a step of an attempt, and takes it back if it fails. */
  tryStep(step: () => boolean): boolean {
    const savepoint = this.savepoint();
    if (step()) return true;
    this.rollBack(savepoint);
    return false;
  }

  /** `change` edits the code or gives a plan, and returns false or undefined when it finds no legal code. */
  attempt(
    rewrite: Rewrite,
    at: Instruction,
    acceptance: Acceptance,
    change: () => Plan | boolean | undefined,
  ): boolean {
    if (!this.observer.allows(rewrite)) return false;
    this.cost = this.loopCost = 0;
    const start = this.savepoint();
    const outcome = change();
    const limit = acceptance === 'cheaper' ? 0 : 1;
    const isMade =
      outcome instanceof Plan
        ? (acceptance === 'always' || outcome.leastChange < limit) && this.commit(outcome)
        : Boolean(outcome);
    if (isMade) this.eraseDeadCode();
    const pays = acceptance === 'less-in-loops' ? this.loopCost < 0 : this.loopCost <= 0 && this.cost < limit;
    const isWanted = isMade && (acceptance === 'always' || (pays && !this.restsOnDisputedRate()));
    const fault = isWanted ? this.newFault() : undefined;
    const isKept = isWanted && !fault;
    if (isKept) {
      this.confirm(rewrite);
      this.observer.applied(rewrite, at);
    } else {
      this.rollBack(start);
      const cause = outcome ? 'the result would cost more' : 'the target has no legal code for the result here';
      this.observer.missed?.(rewrite, at, fault ?? cause);
    }
    this.forget();
    return isKept;
  }

  /** What the attempt has added so far. */
  added(measure: 'vectorCycles' | 'disputedCycles'): number {
    let sum = 0;
    for (let change = this.lastChange; change; change = change.earlier)
      if (change.instruction) sum += (change.block ? -1 : 1) * this.analysis.costs.of(change.instruction)[measure];
    return sum;
  }

  /** Where the sources disagree on a rate, a rewrite must not add vector work by either. */
  private restsOnDisputedRate(): boolean {
    const disputed = this.added('disputedCycles');
    return disputed !== 0 && this.added('vectorCycles') + Math.max(0, disputed) > 0;
  }

  /** Why the instruction must not be made, if it must not. */
  private faultOf(instruction: Instruction): string | undefined {
    const { name } = instruction.opcode;
    if (this.fn.traits.foreignOpcodes.has(name)) return `this compiler's ${name} is not the one of the tables`;
    const erratum = erratumOf(instruction, this.fn.target);
    return erratum && `the ${name} would have the erratum ${erratum.name}`;
  }

  /** An instruction that had its fault before, and only gets other operands or another place, is llc's affair. */
  private newFault(): string | undefined {
    let added: Map<string, number> | undefined;
    for (let change = this.lastChange; change; change = change.earlier) {
      const fault = change.instruction && this.faultOf(change.instruction);
      if (fault) added = (added ?? new Map()).set(fault, (added?.get(fault) ?? 0) + (change.block ? -1 : 1));
    }
    return added && [...added].find(([, count]) => count > 0)?.[0];
  }

  /** Keeps changes that are no rewrite, and so were made outside an attempt. */
  keep(): void {
    this.confirm(undefined);
    this.forget();
  }

  /** Lets what has been done so far stand as it is. */
  private forget(): void {
    this.lastChange = this.suspects = undefined;
    this.hasRebate = false;
    while (this.extended.length > 0) this.extended.pop();
    while (this.absorbed.length > 0) this.absorbed.pop();
  }

  eraseDeadCode(): void {
    while (this.suspects) {
      const { instruction, earlier } = this.suspects;
      this.suspects = earlier;
      if (!instruction.block) continue;
      if (isDead(instruction, this.analysis, this.absorbed.includes(instruction))) this.erase(instruction);
      else if (instruction.defCount > 1) this.halfUsed.push(instruction);
    }
  }

  private log(
    instruction: Change['instruction'],
    block: Change['block'],
    next: Change['next'],
    undo: Change['undo'],
  ): void {
    this.lastChange = { earlier: this.lastChange, instruction, block, next, undo };
  }

  private suspect(instruction: Instruction): void {
    this.suspects = { instruction, earlier: this.suspects };
  }

  private account(instruction: Instruction, block: Block, sign: number): void {
    if (instruction.opcode.isInert) return;
    const isUnpaid = this.rebated.size > 0 && this.rebated.has(instruction);
    const cost = isUnpaid ? 0 : sign * this.analysis.costs.of(instruction).cost;
    this.cost += cost;
    this.loopCost += cost * loopWeight(block);
    this.growth += sign;
  }

  private confirm(rewrite: Rewrite | undefined): void {
    this.fn.isChanged = true;
    for (const value of this.extended) value.hasStaleFlags = true;
    for (let value = this.split.pop(); value; value = this.split.pop()) forgetDebugUses(value);
    for (let change = this.lastChange; change; change = change.earlier) {
      const { instruction, block: erasedFrom } = change;
      if (!instruction) continue;
      const key = this.hasRebate && instruction.block && constantKey(instruction, instruction.block);
      if (key) this.analysis.madeConstants.add(key);
      if (key) this.rebated.add(instruction);
      if (rewrite) this.observer.touched?.(rewrite, instruction);
      for (let index = 0; erasedFrom && index < instruction.defCount; index++) {
        const value = instruction.result(index);
        if (value?.debugUses && !value.definition) forgetDebugUses(value);
      }
    }
  }
}

/** A debug instruction whose value is gone says that the variable is unavailable. */
export function forgetDebugUses(value: Value): void {
  for (const { instruction } of value.debugUses?.splice(0) ?? []) {
    const { block, next } = instruction;
    if (!block) continue;
    const operands = instruction.copyOperands((each) => (each.value === value ? physical('noreg') : undefined));
    block.remove(instruction);
    block.insert(instruction.withOperands(operands), next);
  }
}
