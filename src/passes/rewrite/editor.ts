/**
 * Every change to a function goes through an editor, as an attempt: the change is made for real, the code that it
 * leaves dead is erased, and the whole is kept only if the cost has fallen.
 */
import type { Analysis } from '../../analysis/analysis.js';
import { sccWriter } from '../../analysis/scc.js';
import type { Block } from '../../ir/block.js';
import type { MachineFunction } from '../../ir/function.js';
import { type Instruction, type Region, SCC } from '../../ir/instruction.js';
import { cloneOperand, DEF, physical, type Value } from '../../ir/operand.js';
import type { Rewrite } from '../../rules/rule.js';
import { costOf } from '../cost.js';
import { isDead } from './dead-code.js';

/** Who decides which rewrites may happen, and hears of those that did. */
export interface Observer {
  allows(rewrite: Rewrite): boolean;
  /** `touched` are the instructions that it added or erased. */
  applied(rewrite: Rewrite, at: Instruction, touched: readonly Instruction[]): void;
  /** Defined when someone wants to hear of patterns that matched and were not rewritten. */
  readonly missed: ((rewrite: Rewrite, at: Instruction, reason: string) => void) | undefined;
}

export const UNOBSERVED: Observer = { allows: () => true, applied: () => {}, missed: undefined };

/** `cheaper` and `no-dearer` compare costs; `always` is for what must happen, or is judged by its own pass. */
export type Acceptance = 'cheaper' | 'no-dearer' | 'always';

interface Change {
  readonly undo: () => void;
  readonly inserted?: Instruction;
  readonly erased?: Instruction;
  readonly split?: Value;
}

export interface Savepoint {
  readonly changes: number;
  readonly values: number;
  readonly cost: number;
  readonly loopCost: number;
  readonly growth: number;
}

/** Code in a loop counts as running this many times for each level of nesting. */
const TRIPS = 4;

export class Editor {
  readonly fn: MachineFunction;
  /** How many instructions the function has gained since the editor was made. */
  growth = 0;
  /** The instructions that the last kept attempt added. */
  added: Instruction[] = [];
  private cost = 0;
  private loopCost = 0;
  private readonly changes: Change[] = [];
  /** Instructions that may have become dead. */
  private readonly suspects: Instruction[] = [];
  private readonly extended: Value[] = [];

  constructor(
    readonly analysis: Analysis,
    readonly observer: Observer,
  ) {
    this.fn = analysis.fn;
  }

  /** Inserts at the block's end when `before` is undefined. */
  insert(instruction: Instruction, block: Block, before: Instruction | undefined, region: Region): void {
    instruction.region = region;
    block.insert(instruction, before);
    this.account(instruction, block, 1);
    this.changes.push({ undo: () => block.remove(instruction), inserted: instruction });
    this.suspects.push(instruction);
  }

  erase(instruction: Instruction): void {
    const { block, next } = instruction;
    if (!block) return;
    const writer = instruction.reads & SCC ? sccWriter(instruction.previous) : undefined;
    if (writer) this.suspects.push(writer);
    this.account(instruction, block, -1);
    block.remove(instruction);
    this.changes.push({ undo: () => block.insert(instruction, next), erased: instruction });
    for (const operand of instruction.operands)
      if (operand.kind === 'virtual' && operand.value.definition) this.suspects.push(operand.value.definition);
  }

  replace(old: Instruction, replacement: Instruction): void {
    const { block, next, region } = old;
    if (!block) throw new Error('the instruction to replace is in no block');
    this.erase(old);
    this.insert(replacement, block, next, region);
  }

  /** Moves an instruction as it is. Its sources may now be read in another order. */
  move(instruction: Instruction, block: Block, before: Instruction | undefined, region: Region): void {
    const old = instruction.region;
    this.erase(instruction);
    this.onUndo(() => {
      instruction.region = old;
    });
    this.insert(instruction, block, before, region);
    for (const operand of instruction.operands)
      if (operand.kind === 'virtual' && !(operand.flags & DEF)) this.extend(operand.value);
  }

  /** The value no longer reaches all the debug instructions that name it. */
  forgetDebugUsesOnCommit(value: Value): void {
    if (value.debugUses?.length) this.changes.push({ undo: () => {}, split: value });
  }

  /** Registers the way to take back a change that is no insertion or erasure. */
  onUndo(undo: () => void): void {
    this.changes.push({ undo });
  }

  /** Notes that the value may now live longer than its `killed` and `dead` flags say. */
  extend(value: Value): void {
    this.extended.push(value);
  }

  savepoint(): Savepoint {
    const { cost, loopCost, growth } = this;
    return { changes: this.changes.length, values: this.fn.values.length, cost, loopCost, growth };
  }

  costSince(savepoint: Savepoint): number {
    return this.cost - savepoint.cost;
  }

  rollBack(savepoint: Savepoint): void {
    while (this.changes.length > savepoint.changes) this.changes.pop()?.undo();
    this.fn.truncateValues(savepoint.values);
    ({ cost: this.cost, loopCost: this.loopCost, growth: this.growth } = savepoint);
  }

  /** Runs a step of an attempt, and takes it back if it fails. */
  tryStep(step: () => boolean): boolean {
    const savepoint = this.savepoint();
    if (step()) return true;
    this.rollBack(savepoint);
    return false;
  }

  /** `change` returns false when it finds no legal code. */
  attempt(rewrite: Rewrite, at: Instruction, acceptance: Acceptance, change: () => boolean): boolean {
    if (!this.observer.allows(rewrite)) return false;
    this.cost = this.loopCost = 0;
    const start = this.savepoint();
    const isLegal = change();
    if (isLegal) this.eraseDeadCode();
    const isKept =
      isLegal && (acceptance === 'always' || (this.loopCost <= 0 && this.cost < (acceptance === 'cheaper' ? 0 : 1)));
    if (isKept) {
      this.observer.applied(rewrite, at, this.commit());
    } else {
      this.rollBack(start);
      this.observer.missed?.(
        rewrite,
        at,
        isLegal ? 'the result would cost more' : 'the target has no legal code for the result here',
      );
    }
    this.forget();
    return isKept;
  }

  /** Keeps changes that are no rewrite, and so were made outside an attempt. */
  keep(): void {
    this.commit();
    this.forget();
  }

  /** Lets what has been done so far stand as it is. */
  forget(): void {
    this.changes.length = this.suspects.length = this.extended.length = 0;
  }

  eraseDeadCode(): void {
    for (let suspect = this.suspects.pop(); suspect; suspect = this.suspects.pop())
      if (suspect.block && isDead(suspect, this.analysis)) this.erase(suspect);
  }

  private account(instruction: Instruction, block: Block, sign: number): void {
    if (instruction.opcode.isRemark) return;
    const cost = sign * costOf(instruction, this.fn.target);
    this.cost += cost;
    this.loopCost += cost * TRIPS ** Math.min(block.loopDepth, 4);
    this.growth += sign;
  }

  private commit(): Instruction[] {
    const touched: Instruction[] = [];
    this.fn.isChanged = true;
    this.added = [];
    for (const value of this.extended) value.hasStaleFlags = true;
    for (const { inserted, erased, split } of this.changes) {
      if (split) forgetDebugUses(split);
      if (inserted?.block) this.added.push(inserted);
      if (erased) touched.push(erased);
      for (const operand of erased?.operands ?? [])
        if (operand.kind === 'virtual' && operand.flags & DEF && !operand.value.definition)
          forgetDebugUses(operand.value);
    }
    return touched.concat(this.added);
  }
}

/** A debug instruction whose value is gone says that the variable is unavailable. */
export function forgetDebugUses(value: Value): void {
  for (const { instruction } of value.debugUses?.splice(0) ?? []) {
    const { block, next } = instruction;
    if (!block) continue;
    const operands = instruction.operands.map((each) =>
      each.kind === 'virtual' && each.value === value ? physical('noreg') : cloneOperand(each),
    );
    block.remove(instruction);
    block.insert(instruction.withOperands(operands), next);
  }
}
