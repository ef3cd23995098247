/**
 * Divides a function into regions of constant EXEC. A vector result is valid only in the lanes that were active
 * where it was computed, so a rewrite may use or recompute it only in a region that its own covers.
 */

import type { Block } from '../ir/block.js';
import type { Instruction, Region } from '../ir/instruction.js';
import { EXEC } from '../ir/physical.js';
import type { Value } from '../ir/value.js';
import { isInlineAssembly } from '../isa/legality.js';
import { hasRetreatingEdge } from './control-flow.js';

const DEEPEST_NESTING = 64;

/** Whether every lane that is active in `inner` was active in `outer`. */
export function covers(outer: Region, inner: Region): boolean {
  let region: Region | undefined = inner;
  for (let depth = 0; region && depth < DEEPEST_NESTING; depth++, region = region.parent)
    if (region === outer) return true;
  return false;
}

const CHANGES_LANES = /^llvm\.amdgcn\.(kill|wqm\.demote|init\.exec|init\.whole\.wave|if$|else|loop|end\.cf)/;

export const isEndOfControlFlow = (instruction: Instruction): boolean =>
  instruction.opcode.name === 'SI_END_CF' ||
  (instruction.opcode.isGeneric && instruction.intrinsic === 'llvm.amdgcn.end.cf');

export function mayChangeExec(instruction: Instruction): boolean {
  const { opcode } = instruction;
  if (instruction.writes & EXEC || !opcode.isKnown) return true;
  return opcode.isGeneric
    ? CHANGES_LANES.test(instruction.intrinsic)
    : instruction.isOpaque && isInlineAssembly(opcode);
}

/** The saved mask that a control-flow pseudo reads, before any copies. */
function savedMask(instruction: Instruction): Value | undefined {
  let value = instruction.register(instruction.opcode.isGeneric ? 1 : instruction.defCount)?.value;
  for (let hops = 0; hops < 4 && value?.definition?.opcode.name === 'COPY'; hops++)
    value = value.definition.register(1)?.value;
  return value;
}

/** A region as the finder makes it. */
interface FoundRegion extends Region {
  /** For a region that ends by restoring its parent's lanes: the mask that holds them. */
  readonly restoringMask: Value | undefined;
  readonly isLoop: boolean;
}

const regionIn = (parent: Region | undefined, restoringMask?: Value, isLoop = false): FoundRegion => ({
  parent,
  restoringMask,
  isLoop,
});

class RegionFinder {
  /** By each block's position in the order. */
  private readonly exits: FoundRegion[] = [];
  private readonly entries: FoundRegion[] = [];

  /** `doubts` counts how often each loop header's guess has been wrong. */
  constructor(private readonly doubts: number[]) {}

  /** Returns false when a guess about a loop proved wrong. */
  run(order: readonly Block[]): boolean {
    for (const block of order) this.visit(block);
    let isRight = true;
    for (const block of order.filter(hasRetreatingEdge)) {
      const [entry, doubt] = [this.entries[block.order] as Region, this.doubts[block.order] as number];
      const latches = block.predecessors
        .filter(({ order }) => order >= block.order)
        .map(({ order }) => this.exits[order] as Region);
      const holds = (latch: Region): boolean =>
        doubt === 0 ? latch === entry : !entry.parent || covers(entry.parent, latch);
      if (latches.every(holds)) continue;
      this.doubts[block.order] = doubt + 1;
      isRight = false;
    }
    return isRight;
  }

  private entryRegion(block: Block): FoundRegion {
    let first: FoundRegion | undefined;
    let common: Region | undefined;
    let isShared = true;
    for (const { order } of block.predecessors) {
      if (order < 0 || order >= block.order) continue;
      const region = this.exits[order] as FoundRegion;
      if (!first) common = first = region;
      isShared &&= region === first;
      for (let depth = 0; common && !covers(common, region); depth++)
        common = depth < DEEPEST_NESTING ? common.parent : undefined;
    }
    const doubt = this.doubts[block.order] as number;
    if (first && isShared && doubt === 0) return first;
    return regionIn(doubt > 1 ? undefined : common, undefined, isShared && doubt === 1);
  }

  private visit(block: Block): void {
    let region = this.entryRegion(block);
    this.entries.push(region);
    let stretch = block.first;
    for (let instruction = block.first; instruction; instruction = instruction.next) {
      instruction.region = region;
      if (instruction.opcode.isRemark || !mayChangeExec(instruction)) continue;
      if (isEndOfControlFlow(instruction) || instruction.opcode.name === 'SI_ELSE') {
        // llc may restore EXEC at the top of the block, so what stands before runs under either value.
        const uncertain = regionIn(this.restored(region, instruction));
        for (; stretch && stretch !== instruction; stretch = stretch.next) stretch.region = uncertain;
      }
      region = this.after(instruction, region);
      stretch = instruction.next;
    }
    this.exits.push(region);
  }

  private restored(region: FoundRegion, instruction: Instruction): FoundRegion | undefined {
    const mask = savedMask(instruction);
    return mask && region.restoringMask === mask ? (region.parent as FoundRegion | undefined) : undefined;
  }

  private after(instruction: Instruction, region: FoundRegion): FoundRegion {
    if (isEndOfControlFlow(instruction)) return this.restored(region, instruction) ?? regionIn(undefined);
    switch (instruction.opcode.name) {
      case 'SI_IF':
        return regionIn(region, instruction.result());
      case 'SI_ELSE':
        return regionIn(this.restored(region, instruction), instruction.result());
      case 'SI_LOOP':
        return region.isLoop ? regionIn(region.parent, savedMask(instruction)) : regionIn(region);
      default:
        return regionIn(instruction.opcode.name.startsWith('SI_KILL') ? region : undefined);
    }
  }
}

const MOST_GUESSES = 3;

/** Sets `region` on the instructions of the blocks, which are in reverse post-order. */
export function findRegions(order: readonly Block[]): void {
  // A loop is first taken to leave EXEC alone, then to narrow it, and at last to do anything.
  const doubts = order.map((block) => {
    const isLatch = (each: Block): boolean => each.order >= block.order && each.endsIn('SI_LOOP');
    return Number(hasRetreatingEdge(block) && block.predecessors.some(isLatch));
  });
  for (let guess = 0; guess < MOST_GUESSES; guess++) if (new RegionFinder(doubts).run(order)) return;
  for (const block of order) if (hasRetreatingEdge(block)) doubts[block.order] = 2;
  new RegionFinder(doubts).run(order);
}
