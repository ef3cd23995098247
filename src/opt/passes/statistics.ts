/** What a run reports: the size of the code before and after, and what each pass did. */

import type { Analysis } from '../../core/analysis/analysis.js';
import { Pressure } from '../../core/analysis/pressure.js';
import type { MachineFunction } from '../../core/ir/function.js';
import type { Costs } from '../../core/isa/cost.js';
import { UNITS, type Unit } from '../../core/target/opcodes.js';
import type { PassName } from './catalog.js';

export interface CodeSize {
  instructions: number;
  byUnit: Record<Unit, number>;
  /** Estimates for the final code, from the cost model. */
  bytes: number;
  cycles: number;
  /** Estimates of the most registers that any one function has live at once. */
  peakSgprs: number;
  peakVgprs: number;
}

export interface PassStatistics {
  name: PassName;
  rewrites: number;
  rules: Record<string, number>;
  instructionsBefore: number;
  instructionsAfter: number;
  timeMs: number;
}

export interface Statistics {
  functions: number;
  before: CodeSize;
  after: CodeSize;
  passes: PassStatistics[];
}

const emptySize = (): CodeSize => ({
  instructions: 0,
  byUnit: { valu: 0, salu: 0, memory: 0, control: 0, generic: 0, pseudo: 0, unknown: 0 },
  bytes: 0,
  cycles: 0,
  peakSgprs: 0,
  peakVgprs: 0,
});

export function emptyStatistics(passes: readonly PassName[]): Statistics {
  return {
    functions: 0,
    before: emptySize(),
    after: emptySize(),
    passes: passes.map((name) => ({
      name,
      rewrites: 0,
      rules: {},
      instructionsBefore: 0,
      instructionsAfter: 0,
      timeMs: 0,
    })),
  };
}

/** Adds the function to the size, and returns its number of instructions. */
export function measure(fn: MachineFunction, size: CodeSize, costs: Costs, analysis: Analysis | undefined): number {
  const { byUnit } = size;
  const before = size.instructions;
  for (const block of fn.blocks)
    for (let each = block.first; each; each = each.next) {
      if (each.opcode.isInert) continue;
      const { bytes, cycles } = costs.of(each);
      const { unit } = each.opcode;
      // Named, the commonest three are much quicker to count.
      if (unit === 'valu') byUnit.valu++;
      else if (unit === 'salu') byUnit.salu++;
      else if (unit === 'pseudo') byUnit.pseudo++;
      else byUnit[unit]++;
      size.instructions++;
      size.bytes += bytes;
      size.cycles += cycles;
    }
  const pressure = analysis && new Pressure(analysis);
  size.peakSgprs = pressure?.sgprs.peak ?? 0;
  size.peakVgprs = pressure?.vgprs.peak ?? 0;
  return size.instructions - before;
}

function addSize(total: CodeSize, part: CodeSize): void {
  total.instructions += part.instructions;
  total.bytes += part.bytes;
  total.cycles += part.cycles;
  total.peakSgprs = Math.max(total.peakSgprs, part.peakSgprs);
  total.peakVgprs = Math.max(total.peakVgprs, part.peakVgprs);
  for (const unit of UNITS) total.byUnit[unit] += part.byUnit[unit];
}

/** Adds `part` to `total`. Both must list the same passes. */
export function addStatistics(total: Statistics, part: Statistics): void {
  total.functions += part.functions;
  addSize(total.before, part.before);
  addSize(total.after, part.after);
  part.passes.forEach((pass, index) => {
    const sum = total.passes[index] as PassStatistics;
    sum.rewrites += pass.rewrites;
    sum.instructionsBefore += pass.instructionsBefore;
    sum.instructionsAfter += pass.instructionsAfter;
    sum.timeMs = Math.round((sum.timeMs + pass.timeMs) * 1000) / 1000;
    for (const [rule, count] of Object.entries(pass.rules)) sum.rules[rule] = (sum.rules[rule] ?? 0) + count;
  });
}
