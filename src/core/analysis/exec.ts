/**
 * Divides a function into regions of constant EXEC. A vector result is valid only in the lanes that were active
 * where it was computed, so a rewrite may use or recompute it only in a region that its own covers.
 */

import { IdMap } from '../../support/id-map.js';
import type { Block, Instruction, Value, VirtualOperand } from '../ir/graph.js';
import { EXEC } from '../ir/physical.js';
import { plainOpcodeOf } from '../isa/assembly.js';
import { decode, roleOf } from '../isa/decode.js';
import { endsIn, hasRetreatingEdge } from './control-flow.js';

/** A stretch of code that runs under one value of EXEC. Its lanes are a subset of its parent's. */
export interface Region {
  readonly parent: Region | undefined;
}

/** Where code is looked at from. */
export interface Site {
  /** Whether every lane that is active here was active at the instruction. */
  sees(instruction: Instruction): boolean;
}

const DEEPEST_NESTING = 64;

/** Whether every lane that is active in `inner` was active in `outer`. */
export function covers(outer: Region, inner: Region): boolean {
  let region: Region | undefined = inner;
  for (let depth = 0; region && depth < DEEPEST_NESTING; depth++, region = region.parent)
    if (region === outer) return true;
  return false;
}

const UNKNOWN_REGION: Region = { parent: undefined };

/** The region of each instruction. */
export class Regions {
  private readonly byId = new IdMap<Region>();

  of(instruction: Instruction | undefined): Region {
    return this.byId.get(instruction ? instruction.id : -1) ?? UNKNOWN_REGION;
  }

  set({ id }: Instruction, region: Region): void {
    this.byId.set(id, region);
  }

  /** Whether the instruction runs in none but the region's lanes. One that is only planned is to stand there. */
  isWithin(instruction: Instruction, region: Region): boolean {
    return instruction.id < 0 || covers(region, this.of(instruction));
  }
}

/** The saved mask that a control-flow pseudo reads. */
export const restoredMask = (instruction: Instruction): VirtualOperand | undefined =>
  instruction.register(instruction.opcode.isGeneric ? 1 : instruction.defCount);

/** The same, before any copies. */
function savedMask(instruction: Instruction): Value | undefined {
  let value = restoredMask(instruction)?.value;
  for (let hops = 0; hops < 4 && roleOf(value?.definition) === 'copy'; hops++)
    value = value?.definition?.register(1)?.value;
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

/** For a write of EXEC, the earlier instruction whose lanes it brings back. */
type SaveOf = (restore: Instruction) => Instruction | undefined;

class RegionFinder {
  /** By each block's position in the order. */
  private readonly exits: FoundRegion[] = [];
  private readonly entries: FoundRegion[] = [];

  /** `doubts` counts how often each loop header's guess has been wrong. */
  constructor(
    private readonly doubts: number[],
    private readonly regions: Regions,
    private readonly saveOf: SaveOf,
  ) {}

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
    let isAlike = true;
    for (const { order } of block.predecessors) {
      if (order < 0 || order >= block.order) continue;
      const region = this.exits[order] as FoundRegion;
      if (!first) common = first = region;
      isAlike &&= region === first;
      for (let depth = 0; common && !covers(common, region); depth++)
        common = depth < DEEPEST_NESTING ? common.parent : undefined;
    }
    const doubt = this.doubts[block.order] as number;
    if (first && isAlike && doubt === 0) return first;
    return regionIn(doubt > 1 ? undefined : common, undefined, isAlike && doubt === 1);
  }

  private visit(block: Block): void {
    let region = this.entryRegion(block);
    this.entries.push(region);
    let stretch = block.first;
    for (let instruction = block.first; instruction; instruction = instruction.next) {
      this.regions.set(instruction, region);
      const { role, traits } = decode(instruction);
      if (
        !(instruction.writes & EXEC || traits.changesLanes || !instruction.opcode.isKnown) ||
        instruction.opcode.isInert ||
        (role === 'assembly' && plainOpcodeOf(instruction))
      )
        continue;
      if (role === 'endIf' || role === 'else') {
        // llc may restore EXEC at the top of the block, so what stands before runs under either value.
        const uncertain = regionIn(this.restored(region, instruction));
        for (; stretch && stretch !== instruction; stretch = stretch.next) this.regions.set(stretch, uncertain);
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
    switch (roleOf(instruction)) {
      case 'endIf':
        return this.restored(region, instruction) ?? regionIn(undefined);
      case 'if':
        return regionIn(region, instruction.result());
      case 'else':
        return regionIn(this.restored(region, instruction), instruction.result());
      case 'loop':
        return region.isLoop ? regionIn(region.parent, savedMask(instruction)) : regionIn(region);
      case 'kill':
        return regionIn(region);
      default: {
        const save = this.saveOf(instruction);
        return save ? (this.regions.of(save) as FoundRegion) : regionIn(undefined);
      }
    }
  }
}

const MOST_GUESSES = 3;

/** Sets the regions of the instructions of the blocks, which are in reverse post-order. */
export function findRegions(order: readonly Block[], regions: Regions, saveOf: SaveOf = () => undefined): void {
  // A loop is first taken to leave EXEC alone, then to narrow it, and at last to do anything.
  const doubts = order.map((block) => {
    const isLatch = (each: Block): boolean => each.order >= block.order && endsIn(each, 'loop');
    return Number(hasRetreatingEdge(block) && block.predecessors.some(isLatch));
  });
  for (let guess = 0; guess < MOST_GUESSES; guess++) if (new RegionFinder(doubts, regions, saveOf).run(order)) return;
  for (const block of order) if (hasRetreatingEdge(block)) doubts[block.order] = 2;
  new RegionFinder(doubts, regions, saveOf).run(order);
}
