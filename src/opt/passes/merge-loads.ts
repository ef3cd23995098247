/** Merges scalar loads from neighbouring addresses of memory that cannot change into one wide load. */

import { commonDominator, dominates } from '../../core/analysis/control-flow.js';
import { entryRegisterOf } from '../../core/analysis/known-bits.js';
import { resolveOperand } from '../../core/analysis/resolve.js';
import { immediate } from '../../core/ir/fixed-operands.js';
import { EARLY_CLOBBER } from '../../core/ir/flags.js';
import { type Block, type Instruction, Value } from '../../core/ir/graph.js';
import { definition, use } from '../../core/ir/operand.js';
import { decode } from '../../core/isa/decode.js';
import { ADDRESS_SPACES } from '../../core/isa/memory.js';
import { purposeOf } from '../../core/isa/roles.js';
import { type Slice, slice } from '../../core/semantics/operation.js';
import { fitsOffset, scalarOffsets, scalarOffsetUnit } from '../../core/target/offsets.js';
import { classNamed, classOfPart, subregisterAt } from '../../core/target/registers.js';
import type { Target } from '../../core/target/target.js';
import type { Rewrite } from '../match/rule.js';
import type { Editor } from '../rewrite/editor.js';
import type { Step } from '../rewrite/step.js';
import { wideScalarLoad } from '../select/memory.js';
import { Plan } from '../select/plan.js';
import { alignmentOf, emitTuple, operandIn } from '../select/registers.js';

const MERGE_SCALAR_LOADS: Rewrite = {
  name: 'merge-scalar-loads',
  why: 'One wide scalar load fetches neighbouring words of memory that cannot change.',
};

/** Offsets and sizes are in 32-bit words. */
interface Load {
  readonly result: Value;
  readonly start: number;
  readonly end: number;
  readonly position: number;
}

interface Group {
  readonly base: Slice;
  /** They lie within the kernel-argument segment, which may be read at any time. */
  readonly isKernelArguments: boolean;
  readonly loads: Load[];
}

const WIDTHS = [16, 8, 4, 2];
const MOST_MEMBERS = 64;
/**
 * llc may give the registers of a hole to the next load, which then has to wait for this one. Between a shader's
 * descriptors that happens as soon as a hole has room for one.
 */
const DESCRIPTOR_WORDS = 4;
const MOST_TRIES = 6;
const MOST_USES = 256;

function loadOf(instruction: Instruction, position: number, target: Target): Load | undefined {
  const [{ access, memory }, result] = [decode(instruction), instruction.result()];
  if (
    (access?.family !== 'scalar' && access?.family !== 'scalarBuffer') ||
    access.kind !== 'load' ||
    access.bytes < 4 ||
    access.at.scalar >= 0
  )
    return undefined;
  const start = (instruction.fieldAt(access.at.offset) * scalarOffsetUnit(target)) / 4;
  const { isPlain, isInvariant, space } = memory;
  const isUnchanging =
    isPlain && (isInvariant || space === ADDRESS_SPACES.constant) && instruction.fieldAt(access.at.policy) === 0;
  if (!isUnchanging || !result || result.isPinned || result.useCount > MOST_USES) return undefined;
  return Number.isInteger(start) && start >= 0 ? { result, start, end: start + access.bytes / 4, position } : undefined;
}

function groupLoads({ analysis, fn }: Editor): Group[] {
  const { kernelArguments, kernelArgumentBytes } = fn.traits;
  const groups = new Map<string, Group>();
  // What follows a call that need not return is guarded by it, as by a branch.
  let stretch = 0;
  let readableWords = kernelArgumentBytes / 4;
  const found = analysis.withOpcode(
    (opcode) => opcode.is.smem || opcode.is.call || purposeOf(opcode).role === 'assembly',
  );
  for (const [position, instruction] of found.entries()) {
    if (!instruction.opcode.is.smem) stretch++;
    const [load, pointer] = [loadOf(instruction, position, fn.target), instruction.register(1)];
    const base = load && pointer && resolveOperand(pointer, pointer.bits, analysis.at(instruction));
    if (!load || base?.kind !== 'slice' || base.value.bank !== 'sgpr') continue;
    const isFromSegment = kernelArguments !== undefined && entryRegisterOf(base.value, analysis) === kernelArguments;
    const isUnguarded = stretch === 0 && instruction.block === analysis.order[0];
    if (isFromSegment && isUnguarded) readableWords = Math.max(readableWords, load.end);
    const isKernelArguments = isFromSegment && load.end <= readableWords;
    const key = `${base.value.name} ${base.offset} ${base.bits} ${isKernelArguments || [instruction.block?.number, stretch]}`;
    const group = groups.get(key) ?? { base, isKernelArguments, loads: [] };
    groups.set(key, group);
    group.loads.push(load);
  }
  return [...groups.values()].filter(({ loads }) => loads.length > 1);
}

/** Whether every user of the load can read its words in place, in a tuple that starts at word `origin`. */
function isAligned({ result, start }: Load, origin: number): boolean {
  for (let use = result.firstUse; use; use = use.nextUse)
    if ((32 * (start - origin) + use.offset) % alignmentOf(Math.max(use.bits, 32), 'sgpr') !== 0) return false;
  return true;
}

interface Window {
  readonly origin: number;
  readonly width: number;
  readonly count: number;
}

/** The wide loads within `least` to `greatest` that would serve the load at `index` and some after it, best first. */
function windowsFrom(loads: readonly Load[], index: number, least: number, greatest: number): Window[] {
  const { start } = loads[index] as Load;
  const windows: Window[] = [];
  for (const width of WIDTHS)
    for (const lead of [0, 1, 2, 3, start + width - greatest]) {
      const origin = start - lead;
      if (lead < 0 || origin < least || origin + width > greatest) continue;
      let count = 0;
      for (; count < MOST_MEMBERS && index + count < loads.length; count++) {
        const load = loads[index + count] as Load;
        if (load.end > origin + width || !isAligned(load, origin)) break;
      }
      if (count > 1) windows.push({ origin, width, count });
    }
  return windows.sort((a, b) => b.count - a.count || a.width - b.width);
}

class Merger {
  /** Merges add up, so each books its worst case. These then bring the bookings down to the blocks that words cross. */
  readonly corrections: [words: number, from: number, to: number][] = [];

  constructor(private readonly editor: Editor) {}

  mergeGroup(group: Group): void {
    const loads = group.loads.sort((a, b) => a.start - b.start);
    // Words between two that the code reads can be read too; nothing is known of those beyond.
    const [least, greatest] = [
      group.isKernelArguments ? 0 : (loads[0] as Load).start,
      // A buffer gives 0 for each word that is out of range, so three words can be read as four.
      loads.reduce((end, load) => Math.max(end, load.end), 0) + Number(group.base.bits > 64),
    ];
    for (let index = 0; index < loads.length; ) {
      const merged = windowsFrom(loads, index, least, greatest)
        .slice(0, MOST_TRIES)
        .find(({ origin, width, count }) => this.merge(group, origin, width, loads.slice(index, index + count)));
      index += merged?.count ?? 1;
    }
  }

  private merge({ base, isKernelArguments }: Group, origin: number, width: number, members: readonly Load[]): boolean {
    const { editor } = this;
    const { target } = editor.fn;
    const loads = members
      .toSorted((a, b) => a.position - b.position)
      .map(({ result }) => result.definition as Instruction);
    const blocks = loads.map(({ block }) => block as Block);
    const home = blocks.reduce(commonDominator);
    const anchor = blocks[0] === home ? loads[0] : home.firstTerminator;
    const baseBlock = base.value.definition?.block;
    if (!anchor || !baseBlock || !dominates(baseBlock, home) || !fitsOffset(4 * origin, scalarOffsets(target)))
      return false;
    const opcode = wideScalarLoad(width, base.bits > 64, target);
    const isEarlyClobber = opcode.operands[0]?.earlyClobber;
    const { sgprs } = editor.analysis.pressure;
    const sizes = members.map(({ result, start, end }) => ({
      words: end - start,
      order: result.definition?.block?.order ?? 0,
    }));
    const reach = Math.max(...sizes.map(({ order }) => order));
    const total = (some: typeof sizes): number => some.reduce((sum, { words }) => sum + words, 0);
    // At worst every word that now comes earlier is live all the way, and the holes are live at the load.
    const earlier = Math.min(width, total(sizes.filter(({ order }) => order > home.order || reach === home.order)));
    const holes = Math.max(0, width - total(sizes));
    if (holes >= DESCRIPTOR_WORDS && !isKernelArguments) return false;
    const wide = Value.fresh(`sgpr_${32 * width}`);
    const isMerged = editor.attempt(MERGE_SCALAR_LOADS, anchor, 'cheaper', () => {
      if (!sgprs.hasRoom(earlier + holes, home.order, home.order) || !sgprs.hasRoom(earlier, home.order, reach))
        return false;
      const plan = Plan.before(anchor, editor.analysis);
      const pointer = operandIn(
        slice(base.value, base.offset, base.bits),
        classNamed(base.bits > 64 ? 'sgpr_128' : 'sreg_64'),
        plan,
      );
      if (!pointer || !editor.fn.mayWrite(opcode)) return false;
      const load = plan.emit(
        opcode,
        [definition(wide, isEarlyClobber ? EARLY_CLOBBER : 0)],
        [pointer, immediate((4 * origin) / scalarOffsetUnit(target)), immediate(0)],
      );
      const space = decode(loads[0] as Instruction).memory.space ?? ADDRESS_SPACES.constant;
      load.memory = `(${isKernelArguments ? 'dereferenceable ' : ''}invariant load (s${32 * width}), align 4, addrspace ${space})`;
      editor.commit(plan);
      for (const { result, start } of members) this.redirectUsers(result, wide, 32 * (start - origin));
      return true;
    });
    if (!isMerged) return false;
    sgprs.reserve(holes, home.order, home.order);
    sgprs.reserve(earlier, home.order, reach);
    this.corrections.push([-holes, home.order, home.order], [-earlier, home.order, reach]);
    for (const { words, order } of sizes) this.corrections.push([words, home.order, order - 1]);
    return true;
  }

  private redirectUsers(old: Value, wide: Value, offset: number): void {
    const { editor } = this;
    editor.extend(wide);
    const part = (start: number, bits: number) =>
      use(wide, bits === wide.bits ? undefined : subregisterAt(offset + start, bits));
    for (const user of old.users()) {
      const fits = user.operands.every((operand) => {
        if (operand.kind !== 'virtual' || operand.value !== old) return true;
        const subregister = subregisterAt(offset + operand.offset, operand.bits);
        return (
          !user.isOpaque &&
          !user.opcode.isPhi &&
          operand.bits >= 32 &&
          (operand.bits === wide.bits ||
            (subregister && wide.registerClass && classOfPart(wide.registerClass, subregister)))
        );
      });
      if (fits)
        editor.replace(
          user,
          user.withOperands(
            user.copyOperands(({ value, offset, bits }) => (value === old ? part(offset, bits) : undefined)),
          ),
        );
    }
    const plan = Plan.replacing(old.definition as Instruction, editor.analysis);
    const words = Array.from({ length: old.useCount && old.bits / 32 }, (_, word) => part(32 * word, 32));
    if (words.length === 1) plan.emit('COPY', [old], words);
    else if (words.length > 1) emitTuple(old, words, plan);
    editor.commit(plan);
  }
}

export const mergeLoads: Step = {
  rewrites: [MERGE_SCALAR_LOADS],
  copesWith: ['hidden EXEC changes'],
  run(editor) {
    const merger = new Merger(editor);
    for (const group of groupLoads(editor)) merger.mergeGroup(group);
    for (const correction of merger.corrections) editor.analysis.pressure.sgprs.reserve(...correction);
  },
};
