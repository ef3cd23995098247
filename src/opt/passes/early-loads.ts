/**
 * llc's scheduler moves no load out of its block or past inline assembly, so each such load waits for a trip to memory
 * of its own. Here it joins the loads before it.
 */
import type { Analysis } from '../../core/analysis/analysis.js';
import { meetingAfter } from '../../core/analysis/runs.js';
import { DEF } from '../../core/ir/flags.js';
import type { Block, Instruction } from '../../core/ir/graph.js';
import { EXEC } from '../../core/ir/physical.js';
import { plainOpcodeOf } from '../../core/isa/assembly.js';
import { decode, roleOf } from '../../core/isa/decode.js';
import type { Rewrite } from '../match/rule.js';
import type { Editor } from '../rewrite/editor.js';
import { isMovable } from '../rewrite/lift.js';
import type { Step } from '../rewrite/step.js';

const EARLY_LOAD: Rewrite = {
  name: 'early-load',
  why: 'A load that is certain to run goes out with those before it, so that one wait serves them all.',
};

const MOST_LOADS = 16;
const MOST_ADDRESS_INSTRUCTIONS = 8;

export function isVectorLoad(instruction: Instruction): boolean {
  const { access, memory } = decode(instruction);
  return access?.kind === 'load' && (access.family === 'global' || access.family === 'buffer') && memory.isPlain;
}

/** Whether a load of global memory must stay behind it. LDS is no part of that memory. */
function holdsLoadsBack(instruction: Instruction): boolean {
  const { is, unit, isInert } = instruction.opcode;
  const { role, access, memory } = decode(instruction);
  if (isInert || role === 'if' || role === 'else' || role === 'endIf' || role === 'jump' || role === 'branch')
    return false;
  if (instruction.isOpaque) return !plainOpcodeOf(instruction);
  if (is.effects || is.call || unit === 'control' || instruction.writes & EXEC) return true;
  return (is.loads || is.stores) && (!memory.isPlain || (is.stores && access?.family !== 'lds'));
}

/** Loads that go out together, and what has come since the last of them. */
class Batch {
  readonly loads: Set<Instruction>;
  readonly since = new Set<Instruction>();
  /** The scheduler could not bring a later load up by itself. */
  isSealed = false;
  isAwaited = false;

  constructor(public last: Instruction) {
    this.loads = new Set([last]);
  }

  pass(instruction: Instruction): void {
    if (instruction.opcode.isInert) return;
    this.since.add(instruction);
    this.isSealed ||= instruction.isOpaque;
    const role = roleOf(instruction);
    for (let each = instruction.firstRegister; each && !this.isAwaited; each = each.nextRegister)
      if (this.loads.has(each.value.definition as Instruction)) {
        // A copy leaves no code, so the wait comes with its reader.
        if (role === 'copy' || role === 'tuple') this.loads.add(instruction);
        else this.isAwaited = true;
      }
  }

  /** The load and what computes its address, in order, if none of that needs a load of the batch. */
  needsOf(load: Instruction, analysis: Analysis): Instruction[] | undefined {
    const region = analysis.regions.of(this.last);
    const needs: Instruction[] = [];
    let room = MOST_ADDRESS_INSTRUCTIONS;
    const gather = (instruction: Instruction): boolean => {
      if (analysis.regions.of(instruction) !== region || instruction.writes || instruction.reads & ~EXEC) return false;
      for (let each = instruction.firstRegister; each; each = each.nextRegister) {
        const maker = each.flags & DEF ? instruction : each.value.definition;
        if (!maker || this.loads.has(maker)) return false;
        const isLate = maker !== instruction && this.since.has(maker) && !needs.includes(maker);
        if (isLate && !(room-- > 0 && isMovable(maker, analysis) && gather(maker))) return false;
      }
      return needs.push(instruction) > 0;
    };
    return gather(load) ? needs : undefined;
  }
}

function hoist(load: Instruction, batch: Batch, editor: Editor): boolean {
  const { analysis } = editor;
  const { last } = batch;
  const needs = batch.loads.size < MOST_LOADS && batch.needsOf(load, analysis);
  if (!needs) return false;
  const isMoved = editor.attempt(EARLY_LOAD, load, 'always', () => {
    const lasting = needs
      .flatMap((each) => each.result() ?? [])
      .filter((value) => value.users().some((user) => !needs.includes(user)));
    if (!analysis.pressure.reserveBetween(lasting, last.block as Block, load.block as Block)) return false;
    let place = last.next;
    for (const each of needs)
      if (each === place) place = each.next;
      else editor.move(each, last.block as Block, place);
    return true;
  });
  if (!isMoved) return false;
  for (const each of needs) batch.since.delete(each);
  batch.loads.add(load);
  batch.last = load;
  return true;
}

function hoistWithin(block: Block, earlier: Batch | undefined, editor: Editor): Batch | undefined {
  let batch = earlier;
  for (const instruction of block.instructions([]))
    if (holdsLoadsBack(instruction)) batch = undefined;
    else if (!isVectorLoad(instruction)) batch?.pass(instruction);
    else if (!batch || !(batch.isSealed && batch.isAwaited && hoist(instruction, batch, editor))) {
      const joined = batch && !batch.isSealed ? batch : undefined;
      batch = new Batch(instruction);
      for (const each of joined && joined.loads.size < MOST_LOADS ? joined.loads : []) batch.loads.add(each);
      batch.isAwaited = joined?.isAwaited ?? false;
    }
  return batch;
}

export const hoistLoads: Step = {
  rewrites: [EARLY_LOAD],
  // Where a load stands decides whether llc runs it in helper lanes.
  needs: [({ hasQuadCode }) => !hasQuadCode],
  run(editor) {
    const { order } = editor.analysis;
    const arriving = new Map<Block, Batch>();
    for (const block of order) {
      const batch = hoistWithin(block, arriving.get(block), editor);
      const meeting = batch && meetingAfter(block, order);
      if (!meeting) continue;
      const aside = order.slice(block.order + 1, meeting.order).flatMap((each) => each.instructions([]));
      if (aside.some(holdsLoadsBack)) continue;
      for (const each of aside) batch.pass(each);
      batch.isSealed = true;
      arriving.set(meeting, batch);
    }
  },
};
