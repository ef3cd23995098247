/**
 * A result that breaks its flags' promise is poison: the optimizer may make anything of it. That excuses a difference
 * only if the poison gets out, and not where a select discards it.
 */

import { DEAD, DEF } from '../../core/ir/flags.js';
import type { Instruction, Value } from '../../core/ir/graph.js';
import { decode } from '../../core/isa/decode.js';
import { select } from '../../core/semantics/integer.js';
import { isA } from '../../core/semantics/operation.js';
import type { Location, Step, Wave } from '../machine/wave.js';

const ALL_LANES = -1n;

/** Whether its only effect is in each lane's own virtual registers. */
function onlyComputes(instruction: Instruction): boolean {
  const { form, moved, role, modifiers } = decode(instruction);
  const setsPhysical = instruction.operands.some(
    (each) => each.kind === 'physical' && (each.flags & (DEF | DEAD)) === DEF,
  );
  return (form !== undefined || moved > 0 || role === 'tuple') && !modifiers?.lanes && !setsPhysical;
}

export class Poison {
  /** The poisoned lanes of each value that has had any. */
  private readonly lanes = new Map<Value, bigint>();
  private broken = 0n;

  constructor(private readonly wave: Wave) {}

  reset(): void {
    this.lanes.clear();
  }

  /** The instruction that is running has broken its promise in this lane. */
  readonly arise = (lane: number): void => {
    this.broken |= 1n << BigInt(lane);
  };

  /** The step, and then what it does to the poison. */
  following(instruction: Instruction, step: Step): Step {
    return () => {
      const taken = this.lanes.size > 0 ? this.takenBy(instruction) : 0n;
      this.broken = 0n;
      const next = step();
      if (this.broken || this.lanes.size > 0) this.spread(instruction, taken | this.broken);
      return next;
    };
  }

  private takenBy(instruction: Instruction): bigint {
    let lanes = 0n;
    for (let each = instruction.firstRegister; each; each = each.nextRegister) {
      const poisoned = each.flags & DEF ? undefined : this.lanes.get(each.value);
      if (poisoned) lanes |= poisoned & this.lanesThatUse(instruction, each.position);
    }
    return lanes;
  }

  private lanesThatUse(instruction: Instruction, position: number): bigint {
    const { wave } = this;
    const { results: [result] = [], slots = [], unit } = decode(instruction).form ?? {};
    const sources = isA(result, select)
      ? result.args.map((arg) => slots.find(({ variable }) => variable === arg)?.source)
      : [];
    const [condition, ifSet] = sources;
    if (condition === undefined || sources.indexOf(position) < 1) return ALL_LANES;
    const read =
      typeof condition === 'number'
        ? wave.reader(instruction.operands[condition], 1)
        : wave.readerAt(wave.physical(condition) as Location, 1);
    const isChosen = (lane: number): boolean => Boolean(read(lane)) === (position === ifSet);
    if (unit === 'scalar') return isChosen(0) ? ALL_LANES : 0n;
    return wave.activeLanes.filter(isChosen).reduce((lanes, lane) => lanes | (1n << BigInt(lane)), 0n);
  }

  private spread(instruction: Instruction, poisoned: bigint): void {
    const { wave } = this;
    if (poisoned && !onlyComputes(instruction)) wave.brokePromise = true;
    for (let each = instruction.firstRegister; each && each.flags & DEF; each = each.nextRegister) {
      const { value } = each;
      const isScalar = value.bank === 'sgpr' && !instruction.opcode.is.valu;
      const old = this.lanes.get(value) ?? 0n;
      const now = isScalar ? poisoned && ALL_LANES : (old & ~wave.exec) | (poisoned & wave.exec);
      if (now || old) this.lanes.set(value, now);
      if (now && value.users().some(({ opcode }) => opcode.isPhi)) wave.brokePromise = true;
    }
  }
}
