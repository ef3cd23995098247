/** What the passes know about a whole function. Local rewrites keep it true; a change of control flow refreshes it. */

import type { Block } from '../ir/block.js';
import type { MachineFunction } from '../ir/function.js';
import { flagBits, type Instruction } from '../ir/instruction.js';
import { MODE, SCC } from '../ir/physical.js';
import type { Value } from '../ir/value.js';
import { named } from '../target/opcodes.js';
import type { Target } from '../target/target.js';
import { analyzeControlFlow } from './control-flow.js';
import { findRegions } from './exec.js';
import type { Facts } from './facts.js';
import { needsQuads, readsHelperLanes } from './quads.js';

const isWholeWaveOpcode = named(/WWM|STRICT_WQM|V_SET_INACTIVE|WHOLE_WAVE/);
const WHOLE_WAVE_INTRINSIC = /wwm|strict\.wqm|set\.inactive|whole\.wave/;

/** The known bits of one slice of a value, in a list of those that have been asked for. */
interface SliceFacts {
  readonly offset: number;
  readonly bits: number;
  readonly facts: Facts;
  readonly next: SliceFacts | undefined;
}

export class Analysis {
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
  private hasQuadCode = false;
  sccCrossesBlocks = false;
  hasCalls = false;
  /** Opcodes that LLVM 19 lacks in this shape may be written. */
  isCurrentDialect = false;
  /** The instruction flags that hold for every user of a result. */
  readonly trustedFlags: number;
  readonly facts = new Map<Value, SliceFacts>();

  constructor(readonly fn: MachineFunction) {
    this.target = fn.target;
    this.refresh();
    this.trustedFlags = this.isGeneric || fn.traits.precedesMachineCse ? -1 : flagBits('nofpexcept');
    this.hasHiddenExecChanges ||= this.hasQuadCode && readsHelperLanes(this);
  }

  refreshControlFlow(): void {
    this.blocksByNumber.clear();
    for (const block of this.fn.blocks) this.blocksByNumber.set(block.number, block);
    this.order = analyzeControlFlow(this.fn, this.blocksByNumber);
    findRegions(this.order);
  }

  refresh(): void {
    const { fn } = this;
    this.refreshControlFlow();
    this.isGeneric = this.sccCrossesBlocks = false;
    this.hasUnknownMode = fn.traits.hasDynamicMode;
    this.isCurrentDialect = fn.traits.isCurrentDialect;
    for (const block of fn.blocks) {
      let hasWrittenScc = false;
      for (let instruction = block.first; instruction; instruction = instruction.next) {
        if (instruction.opcode.isRemark) continue;
        this.sccCrossesBlocks ||= !hasWrittenScc && (instruction.reads & SCC) !== 0;
        hasWrittenScc ||= (instruction.writes & SCC) !== 0;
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
      for (let each = block.first; each; each = each.next) if (test(each) && !each.opcode.isRemark) found.push(each);
    return found;
  }

  /** Visits the instructions in that order while `visit` changes them. What takes an instruction's place comes next. */
  walk(visit: (instruction: Instruction) => void): void {
    for (const block of this.order)
      for (let each = block.first; each; ) {
        let { previous } = each;
        if (!each.opcode.isRemark) visit(each);
        if (each.block === block) previous = each;
        else while (previous && previous.block !== block) previous = previous.previous;
        each = previous ? previous.next : block.first;
      }
  }

  private note(instruction: Instruction): void {
    const { opcode } = instruction;
    this.hasUnknownMode ||= (instruction.writes & MODE) !== 0;
    this.hasQuadCode ||= needsQuads(instruction, this.fn.traits.isPixelShader);
    this.hasCalls ||= opcode.is.call;
    if (opcode.isGeneric) {
      this.isGeneric = true;
      const { intrinsic } = instruction;
      this.hasHiddenExecChanges ||= intrinsic !== '' && WHOLE_WAVE_INTRINSIC.test(intrinsic);
      this.hasUnknownMode ||= intrinsic === 'llvm.amdgcn.s.setreg' || opcode.name.startsWith('G_SET_');
    } else if (opcode.unit !== 'valu' || opcode.is.convergent) this.hasHiddenExecChanges ||= isWholeWaveOpcode(opcode);
    // A 16-bit register in a true16 opcode shows that the text is from after LLVM 19.
    this.isCurrentDialect ||= !instruction.isOpaque && instruction.result()?.className === 'vgpr_16';
  }
}
