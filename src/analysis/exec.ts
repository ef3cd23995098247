/**
 * Divides a function into regions of constant EXEC. A vector result is valid only in the lanes that were active
 * where it was computed, so a rewrite may use or recompute it only in a region that its own covers.
 */
import type { Block } from '../ir/block.js';
import { EXEC, type Instruction, type Region } from '../ir/instruction.js';
import type { Value } from '../ir/operand.js';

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
    : instruction.isOpaque && opcode.name.startsWith('INLINEASM');
}

/** The saved mask that a control-flow pseudo reads, before any copies. */
function savedMask(instruction: Instruction): Value | undefined {
  let value = instruction.register(instruction.opcode.isGeneric ? 1 : instruction.defCount)?.value;
  for (let hops = 0; hops < 4 && value?.definition?.opcode.name === 'COPY'; hops++)
    value = value.definition.register(1)?.value;
  return value;
}

class RegionFinder {
  private readonly exits = new Map<Block, Region>();
  private readonly entries = new Map<Block, Region>();
  /** For a region that ends by restoring its parent's lanes: the mask that holds them. */
  private readonly restoringMasks = new Map<Region, Value | undefined>();
  private readonly loopRegions = new Set<Region>();

  /** `doubts` counts how often a loop header's guess has been wrong. */
  constructor(private readonly doubts: Map<Block, number>) {}

  /** Returns false when a guess about a loop proved wrong. */
  run(order: readonly Block[]): boolean {
    for (const block of order) this.visit(block);
    let isRight = true;
    for (const block of order) {
      const [entry, doubt] = [this.entries.get(block) as Region, this.doubts.get(block) ?? 0];
      const latches = block.predecessors
        .filter(({ order }) => order >= block.order)
        .map((each) => this.exits.get(each) as Region);
      const holds = (latch: Region): boolean =>
        doubt === 0 ? latch === entry : !entry.parent || covers(entry.parent, latch);
      if (latches.every(holds)) continue;
      this.doubts.set(block, doubt + 1);
      isRight = false;
    }
    return isRight;
  }

  private entryRegion(block: Block): Region {
    const incoming = block.predecessors
      .filter(({ order }) => order >= 0 && order < block.order)
      .map((each) => this.exits.get(each) as Region);
    let [common] = incoming;
    const isShared = incoming.every((region) => region === common);
    for (const region of isShared ? [] : incoming)
      for (let depth = 0; common && !covers(common, region); depth++)
        common = depth < DEEPEST_NESTING ? common.parent : undefined;
    const doubt = this.doubts.get(block) ?? 0;
    if (common && isShared && doubt === 0) return common;
    const region = { parent: doubt > 1 ? undefined : common };
    if (isShared && doubt === 1) this.loopRegions.add(region);
    return region;
  }

  private visit(block: Block): void {
    let region = this.entryRegion(block);
    this.entries.set(block, region);
    let stretch = block.first;
    for (let instruction = block.first; instruction; instruction = instruction.next) {
      instruction.region = region;
      if (instruction.opcode.isRemark || !mayChangeExec(instruction)) continue;
      if (isEndOfControlFlow(instruction) || instruction.opcode.name === 'SI_ELSE') {
        // llc may restore EXEC at the top of the block, so what stands before runs under either value.
        const uncertain = { parent: this.restored(region, instruction) };
        for (; stretch && stretch !== instruction; stretch = stretch.next) stretch.region = uncertain;
      }
      region = this.after(instruction, region);
      stretch = instruction.next;
    }
    this.exits.set(block, region);
  }

  private restored(region: Region, instruction: Instruction): Region | undefined {
    const mask = savedMask(instruction);
    return mask && this.restoringMasks.get(region) === mask ? region.parent : undefined;
  }

  private after(instruction: Instruction, region: Region): Region {
    const narrowed = (parent: Region | undefined, mask: Value | undefined): Region => {
      const inner = { parent };
      this.restoringMasks.set(inner, mask);
      return inner;
    };
    if (isEndOfControlFlow(instruction)) return this.restored(region, instruction) ?? { parent: undefined };
    switch (instruction.opcode.name) {
      case 'SI_IF':
        return narrowed(region, instruction.result());
      case 'SI_ELSE':
        return narrowed(this.restored(region, instruction), instruction.result());
      case 'SI_LOOP':
        return this.loopRegions.has(region) ? narrowed(region.parent, savedMask(instruction)) : { parent: region };
      default:
        return { parent: instruction.opcode.name.startsWith('SI_KILL') ? region : undefined };
    }
  }
}

const MOST_GUESSES = 3;

/** Sets `region` on the instructions of the blocks, which are in reverse post-order. */
export function findRegions(order: readonly Block[]): void {
  // A loop is first taken to leave EXEC alone, then to narrow it, and at last to do anything.
  const doubts = new Map<Block, number>();
  for (const block of order)
    if (block.terminators().some(({ opcode }) => opcode.name === 'SI_LOOP'))
      for (const successor of block.successors) if (successor.order <= block.order) doubts.set(successor, 1);
  for (let guess = 0; guess < MOST_GUESSES; guess++) if (new RegionFinder(doubts).run(order)) return;
  for (const block of order) if (block.predecessors.some((each) => each.order >= block.order)) doubts.set(block, 2);
  new RegionFinder(doubts).run(order);
}
