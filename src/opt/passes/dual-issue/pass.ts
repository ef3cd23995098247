/** After register allocation: reorders and renames within a block, so that llc forms more VOPD pairs. */
import type { Allocation, MachineFunction } from '../../../core/ir/function.js';
import type { Instruction } from '../../../core/ir/graph.js';
import { VGPR_UNITS } from '../../../core/ir/physical.js';
import { roleOf } from '../../../core/isa/decode.js';
import { dualFormOf, hasDualIssue } from '../../../core/isa/dual.js';
import { vgprsGranted } from '../../../core/target/occupancy.js';
import type { Target } from '../../../core/target/target.js';
import type { Rewrite } from '../../match/rule.js';
import type { Observer } from '../../rewrite/editor.js';
import { commit } from './commit.js';
import { EVERY_CLASH, type Issue, issueOf, mayPair, type Weigh } from './issue.js';
import { LiveVgprs, vgprsUsedBy } from './liveness.js';
import { type Group, groupsOf, isMovable, type Node, type Region, regionOf } from './region.js';
import { Renamer } from './rename.js';
import { schedule, WINDOW } from './schedule.js';

export const DUAL_PAIRS: Rewrite = {
  name: 'dual-pairs',
  why: 'Two vector instructions issue as one if they are neighbours and their registers lie in different banks.',
};

/** Renaming is quadratic in a region's length. */
const LONGEST_REGION = 512;

/** In instructions. The model of waits is too rough for less. */
const LEAST_GAIN = 0.9;

/** A clash that renaming may resolve hardly counts. */
const LASTING_CLASH: Weigh = (a, b) => (a === b || a.limit + b.limit === 0 ? 1 : 0.05);

/** Only a bundle of memory accesses moves. */
const movesAsOne = ([first, ...inner]: Group): boolean =>
  inner.length > 0
    ? roleOf(first) === 'bundle' && inner.every((each) => each.opcode.unit === 'memory' && isMovable(each))
    : isMovable(first as Instruction);

/** The VGPRs that a function may use anywhere: those that its waves are given anyway, if it shares them with no other. */
function spareVgprs(fn: MachineFunction, { ownsItsVgprs }: Allocation): number[] {
  if (!ownsItsVgprs) return [];
  let used = 0;
  for (const instruction of fn.instructions()) {
    if (LiveVgprs.isUnknownTo(instruction)) return [];
    used = Math.max(used, vgprsUsedBy(instruction));
  }
  return Array.from({ length: vgprsGranted(used, fn.target) }, (_, unit) => unit);
}

const hasCandidates = (nodes: readonly Node[]): boolean =>
  nodes.some((node, at) => node.dual && nodes.slice(at + 1, at + WINDOW).some((other) => mayPair(node, other)));

interface Plan extends Issue {
  readonly order: readonly Node[];
}

/** Leaves the registers of the plan in the webs. */
function plan({ nodes, webs }: Region, pool: readonly number[], target: Target): Plan {
  const issued = (order: readonly Node[]): Plan => ({ order, ...issueOf(order, target, { swaps: true }) });
  new Renamer(nodes, webs, pool).spread();
  const hopeful = schedule(nodes, pool.length > 0 ? LASTING_CLASH : EVERY_CLASH, target);
  new Renamer(hopeful.order, webs, pool).resolveClashes(hopeful.pairs, target);
  const [renamed, again] = [issued(hopeful.order), issued(schedule(hopeful.order, EVERY_CLASH, target).order)];
  return again.cost < renamed.cost ? again : renamed;
}

export function formDualPairs(fn: MachineFunction, observer: Observer): void {
  const { target, traits } = fn;
  const { allocation } = traits;
  if (!allocation || !hasDualIssue(target)) return;
  const spare = spareVgprs(fn, allocation);
  const mayMove = (group: Group): boolean =>
    movesAsOne(group) && !group.some(({ opcode }) => traits.foreignOpcodes.has(opcode.name));

  function improve(groups: readonly Group[], live: LiveVgprs): void {
    const isDual = ([first]: Group): boolean => dualFormOf((first as Instruction).opcode) !== undefined;
    if (groups.filter(isDual).length < 2 || !observer.allows(DUAL_PAIRS)) return;
    const region = regionOf(groups, (unit) => live.has(unit), target);
    if (!hasCandidates(region.nodes)) return;
    const named = new Set(region.webs.map(({ unit }) => unit));
    const written = region.webs.flatMap(({ unit, isLiveIn }) => (isLiveIn || unit >= VGPR_UNITS ? [] : unit));
    const idle = spare.filter((unit) => named.has(unit) || !live.has(unit));
    const pool = allocation?.hasWholeWaveVgprs ? [] : [...new Set([...written, ...idle])];
    const before = issueOf(region.nodes, target, { swaps: false });
    const after = plan(region, pool, target);
    if (after.pairs.length < before.pairs.length || after.cost > before.cost - LEAST_GAIN) return;
    const at = (after.pairs[0]?.[0] ?? (region.nodes[0] as Node)).instruction;
    commit(region.nodes, after.order, after.swapped, (instruction) => observer.touched?.(DUAL_PAIRS, instruction));
    fn.isChanged = true;
    observer.applied(DUAL_PAIRS, at);
  }

  const blocks = new Map(fn.blocks.map((block) => [block.number, block]));
  for (const block of fn.blocks) {
    const live = new LiveVgprs(block, blocks, allocation);
    const groups = groupsOf(block);
    for (let end = groups.length; end > 0; ) {
      let start = end;
      while (start > 0 && end - start < LONGEST_REGION && mayMove(groups[start - 1] as Group)) start--;
      improve(groups.slice(start, end), live);
      start = Math.min(start, end - 1);
      for (const instruction of groups.slice(start, end).flat().reverse()) live.stepBack(instruction);
      end = start;
    }
  }
}
