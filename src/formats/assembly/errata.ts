/** Finds the forms of the table of errata in final code. Precautions do not count: llc makes those every day. */

import { DEF } from '../../core/ir/flags.js';
import type { Instruction } from '../../core/ir/graph.js';
import { unitsOf } from '../../core/ir/physical.js';
import {
  type DualHalf,
  type Erratum,
  errataOfOpcode,
  erratumOf,
  hazardsOn,
  pairErrataOn,
} from '../../core/isa/errata.js';
import { type Target, targetFor } from '../../core/target/target.js';
import { actionOf } from './actions.js';
import { cpuOf } from './listed-target.js';
import { isNote, type Line, type ListedFunction, type Listing } from './listing.js';
import { readRegister } from './operands.js';

export interface FaultyLine {
  readonly erratum: Erratum;
  readonly line: Line;
}

function dualHalf(text: string): DualHalf {
  const [name = '', ...operands] = text.trim().split(/[\s,]+/);
  const registers = operands.map((operand) => readRegister(operand.replace(/^-/, '')));
  return {
    name,
    vgprAt: (position) => (registers[position]?.file === 'v' ? registers[position].first : -1),
    hasInlineConstant: /^-?[\d.]+$/.test(operands[1] ?? ''),
    readsLaneResult: false,
  };
}

function registersOf({ operands }: Instruction, side: number, bank: 'sgpr' | 'vgpr'): number[] {
  return operands.flatMap((each) =>
    each.kind === 'physical' &&
    (each.flags & DEF) === side &&
    (bank === 'sgpr' ? /^(sgpr|vcc)/ : /^vgpr/).test(each.name)
      ? unitsOf(each.name)
      : [],
  );
}

const waitStatesOf = (line: Line): number => (isNote(line) ? 0 : 1 + Number(/^s_nop (\w+)/.exec(line.text)?.[1] ?? 0));

/** Every build is judged, so a line is read only if its mnemonic or its neighbourhood gives cause. */
class ErrataFinder {
  private readonly isSuspect = new Map<string, boolean>();

  constructor(
    private readonly listing: Listing,
    private readonly target: Target,
  ) {}

  in({ start, end }: Pick<ListedFunction, 'start' | 'end'>): FaultyLine[] {
    const lines = this.listing.lines.slice(start, end);
    const hasAssembly = lines.some(({ isInline }) => isInline);
    return lines.flatMap((line, at) => {
      const errata = line.text.includes('::') ? this.ofPair(line) : this.ofInstruction(line);
      if (hasAssembly) errata.push(...this.hazardsBefore(lines, at));
      return errata.flatMap((erratum) => (erratum.isPrecaution ? [] : { erratum, line }));
    });
  }

  private instructionsOf(line: Line): readonly Instruction[] {
    const action = actionOf(line, this.listing, this.target);
    return action.kind === 'instructions' ? action.instructions : [];
  }

  private ofPair({ text }: Line): Erratum[] {
    const [x, y] = text.split('::').map(dualHalf) as [DualHalf, DualHalf];
    return pairErrataOn(this.target).filter(({ matches }) => matches(x, y));
  }

  private ofInstruction(line: Line): Erratum[] {
    const [mnemonic = ''] = line.text.split(' ', 1);
    if (!line.text.startsWith('v') || this.isSuspect.get(mnemonic) === false) return [];
    const instructions = this.instructionsOf(line);
    const mayHaveOne = ({ opcode }: Instruction): boolean => errataOfOpcode(opcode, this.target).length > 0;
    if (instructions.length > 0) this.isSuspect.set(mnemonic, instructions.some(mayHaveOne));
    return instructions.flatMap((instruction) => erratumOf(instruction, this.target) ?? []);
  }

  /** Follows the order of the lines, and not the branches. */
  private hazardsBefore(lines: readonly Line[], at: number): Erratum[] {
    const line = lines[at] as Line;
    return hazardsOn(this.target).filter(({ isWriter, through, isReader, waitStates }) => {
      const feeds = (writer: Instruction, reader: Instruction): boolean =>
        isWriter(writer.opcode) &&
        isReader(reader.opcode, writer.opcode) &&
        registersOf(writer, DEF, through).some((unit) => registersOf(reader, 0, through).includes(unit));
      for (let index = at - 1, waited = 0; index >= 0 && waited < waitStates; index--) {
        const earlier = lines[index] as Line;
        const writers = earlier.isInline || line.isInline ? this.instructionsOf(earlier) : [];
        if (writers.some((writer) => this.instructionsOf(line).some((reader) => feeds(writer, reader)))) return true;
        waited += waitStatesOf(earlier);
      }
      return false;
    });
  }
}

/** Gives the faulty lines of each function, and none where the listing names no CPU of our tables. */
export function errataFinderFor(listing: Listing): (fn: Pick<ListedFunction, 'start' | 'end'>) => FaultyLine[] {
  const cpu = cpuOf(listing);
  const finder = cpu === undefined ? undefined : new ErrataFinder(listing, targetFor(cpu));
  return (fn) => finder?.in(fn) ?? [];
}
