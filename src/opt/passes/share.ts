/** Computes once what is computed in several places: constants, constant tuples and pure instructions. */

import { commonDominator, dominates, endsIn } from '../../core/analysis/control-flow.js';
import { isPure, writesLiveScc } from '../../core/analysis/effects.js';
import { covers, type Region } from '../../core/analysis/exec.js';
import { blockFrequencies } from '../../core/analysis/frequency.js';
import { ignoresInactiveLanes } from '../../core/analysis/register-use.js';
import { isSccLive } from '../../core/analysis/scc.js';
import { mayLoadEarly } from '../../core/analysis/speculation.js';
import type { Block, Instruction, Value } from '../../core/ir/graph.js';
import { use } from '../../core/ir/operand.js';
import { EXEC, SCC } from '../../core/ir/physical.js';
import { movedOperand, roleOf } from '../../core/isa/decode.js';
import type { Rewrite } from '../match/rule.js';
import type { Editor } from '../rewrite/editor.js';
import { renameUses } from '../rewrite/operands.js';
import type { Step } from '../rewrite/step.js';
import { constantKey, Plan } from '../select/plan.js';
import { ValueNumbers } from './value-numbers.js';

const REUSE: Rewrite = {
  name: 'reuse',
  why: 'The same value has been computed on every path to here, in all these lanes.',
};
const HOIST: Rewrite = {
  name: 'hoist',
  why: 'The same value is computed on several paths, and once before they part will do.',
};

/**
 * A hoisted instruction also runs where no copy would have, so together they must run this many times as often.
 * Two guarded copies are not enough: both may lie on a rare path, as the reduction of a sine's and a cosine's angle does.
 */
const LEAST_GAIN = 1.6;
const MOST_CANDIDATES = 4;
const DEEPEST_HOIST = 4;

/** An instruction that later ones may reuse, and how often it and they run together. */
interface Provider {
  readonly result: Value;
  frequency: number;
}

/** A wave runs at least one of them, and often both. */
const areArmsOfOneIf = (first: Block, second: Block, home: Block): boolean =>
  endsIn(home, 'if') &&
  [first, second].every(({ predecessors }) => predecessors.length === 1) &&
  first.dominator === home &&
  second.dominator?.dominator === home &&
  endsIn(second.dominator, 'else');

class Sharing {
  private readonly providers: ValueNumbers<Provider>;
  private readonly frequencies: number[];

  constructor(private readonly editor: Editor) {
    this.providers = new ValueNumbers(editor.analysis);
    this.frequencies = blockFrequencies(editor.analysis.order);
  }

  visit(instruction: Instruction): void {
    const earlier = this.providers.itemsFor(instruction);
    if (!earlier) return;
    const result = instruction.result() as Value;
    const frequency = this.frequencies[(instruction.block as Block).order] as number;
    // The walk comes back to an instruction that has been replaced by a revised one.
    for (const provider of earlier) if (provider.result === result) return;
    for (let index = earlier.length - 1; index >= 0; index--) {
      const provider = earlier[index] as Provider;
      const first = provider.result.definition;
      const home = first?.block;
      if (!first || !this.share(first, instruction, earlier, frequency)) continue;
      provider.frequency += frequency;
      if (provider.result.definition?.block !== home) this.serveOthers(provider, earlier);
      return;
    }
    if (earlier.push({ result, frequency }) > MOST_CANDIDATES) earlier.shift();
  }

  /** What has been hoisted may now stand in for the earlier copies too. */
  private serveOthers(hoisted: Provider, providers: Provider[]): void {
    for (const other of providers.slice()) {
      const [first, later] = [hoisted.result.definition, other.result.definition];
      if (!first?.block || !later?.block || first.block === later.block || !dominates(first.block, later.block))
        continue;
      if (!this.share(first, later, providers, 0)) continue;
      hoisted.frequency += other.frequency;
      providers.splice(providers.indexOf(other), 1);
    }
  }

  /** Whether `later` would give what an instruction in the region gives, in every bit that its users read. */
  private isServedBy(region: Region, later: Instruction): boolean {
    const { analysis } = this.editor;
    const own = analysis.regions.of(later);
    const isVector = later.reads & EXEC || later.result()?.bank !== 'sgpr';
    if (!isVector || region === own) return true;
    const masks = [later.result(0), later.result(1)].filter((value) => value?.bank === 'sgpr') as Value[];
    return covers(region, own) && masks.every((mask) => ignoresInactiveLanes(mask, own, analysis));
  }

  private share(first: Instruction, later: Instruction, providers: readonly Provider[], frequency: number): boolean {
    const { editor } = this;
    const from = first.block as Block;
    const to = later.block as Block;
    const home = dominates(from, to) ? from : commonDominator(from, to);
    const anchor = home === from ? first : home.firstTerminator;
    if (!anchor || writesLiveScc(later, editor.analysis) || !this.isServedBy(editor.analysis.regions.of(anchor), later))
      return false;
    // A value from inside a loop that has ended is that of the last round, which need not be this one.
    if (
      home.loopDepth > to.loopDepth ||
      (home.loop && !dominates(home.loop.header, to)) ||
      (home.loopDepth === to.loopDepth && home.loop !== to.loop)
    )
      return false;
    const isCertain = home === from || areArmsOfOneIf(from, to, home);
    if (!isCertain && !this.isWorthHoisting(home, providers, frequency)) return false;
    if (home !== from && !this.mayHoist(first, home)) return false;
    const result = first.result() as Value;
    const other = later.result() as Value;
    const { pressure, madeConstants } = editor.analysis;
    // The rewrites that made these moves have counted on their being merged, and one costs no more room than many.
    const isPromised = from === to && madeConstants.has(constantKey(later, to) ?? '');
    return editor.attempt(home === from ? REUSE : HOIST, later, 'cheaper', () => {
      if (!isPromised && !pressure.reserveToShare(result, home, other)) return false;
      if (home !== from && !this.hoist(first, home, 0)) return false;
      // What only one of the two was promised no longer holds for all users.
      if (first.flags & ~later.flags)
        editor.replace(first, first.withOperands(first.copyOperands(), first.opcode, first.flags & later.flags));
      return this.standIn(first, later);
    });
  }

  private standIn(first: Instruction, later: Instruction): boolean {
    const { editor } = this;
    for (let position = 0; position < later.defCount; position++) {
      const old = later.result(position);
      const kept = first.result(position);
      if (old && (!kept || old.isPinned)) return false;
      if (old && kept) renameUses(old, kept, editor);
    }
    const plan = Plan.replacing(later, editor.analysis);
    for (let position = 0; position < later.defCount; position++) {
      const old = later.result(position);
      if (old?.useCount) plan.emit('COPY', [old], [use(first.result(position) as Value)]);
    }
    return editor.commit(plan);
  }

  private isWorthHoisting(home: Block, providers: readonly Provider[], frequency: number): boolean {
    const least = this.frequencies[home.order] as number;
    let total = frequency;
    for (const { result, frequency } of providers)
      if (result.definition?.block && dominates(home, result.definition.block)) total += frequency;
    return frequency >= least || total >= LEAST_GAIN * least;
  }

  private mayHoist(first: Instruction, home: Block): boolean {
    const { analysis } = this.editor;
    if (first.opcode.is.loads && !mayLoadEarly(first, analysis)) return false;
    return home.loopDepth <= (first.block as Block).loopDepth && !writesLiveScc(first, analysis);
  }

  /** Moves the instruction before the block's terminators, with the moves and copies that it reads. */
  private hoist(instruction: Instruction, home: Block, depth: number): boolean {
    const { editor } = this;
    const anchor = home.firstTerminator as Instruction;
    const region = editor.analysis.regions.of(anchor);
    if (!this.isServedBy(region, instruction)) return false;
    for (const operand of instruction.operands.slice(instruction.defCount)) {
      const maker = operand.kind === 'virtual' ? operand.value.definition : undefined;
      if (operand.kind !== 'virtual' || (maker?.block && dominates(maker.block, home) && !maker.opcode.isTerminator))
        continue;
      const isPlumbing =
        maker &&
        isPure(maker, editor.analysis) &&
        !(maker.reads & ~EXEC) &&
        (movedOperand(maker) || roleOf(maker) === 'tuple');
      if (
        !isPlumbing ||
        movedOperand(maker)?.kind === 'physical' ||
        depth >= DEEPEST_HOIST ||
        !this.hoist(maker, home, depth + 1)
      )
        return false;
    }
    // A compare for the block's branch may stand last; what writes SCC then goes before it, if it can.
    let before = anchor;
    if (instruction.writes & SCC && isSccLive(anchor, editor.analysis)) {
      const compare = anchor.previous;
      if (!compare || compare.defCount > 0 || !(compare.writes & SCC) || compare.reads & SCC) return false;
      if (
        depth > 0 ||
        instruction.operands.some(
          (operand) => operand.kind === 'virtual' && operand.value.definition?.previous === compare,
        )
      )
        return false;
      before = compare;
    }
    editor.move(instruction, home, before, region);
    return true;
  }
}

export const shareComputations: Step = {
  rewrites: [REUSE, HOIST],
  run(editor) {
    const sharing = new Sharing(editor);
    editor.analysis.walk((instruction) => sharing.visit(instruction));
  },
};
