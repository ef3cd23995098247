/** The code of a function after each pass that changed it, with the rule behind each changed line. */

import type { MachineFunction } from '../core/ir/function.js';
import type { Instruction } from '../core/ir/graph.js';
import { printBlockHeader, printInstruction } from '../formats/mir-text/printer.js';
import type { PassName } from '../opt/passes/catalog.js';
import type { FunctionTrace } from './contract.js';

interface Listing {
  readonly code: string;
  /** The line of each instruction, from 1. */
  readonly lines: ReadonlyMap<Instruction, number>;
}

function list(fn: MachineFunction): Listing {
  const text: string[] = [];
  const lines = new Map<Instruction, number>();
  for (const block of fn.blocks) {
    text.push(...printBlockHeader({ ...block, comments: [] }));
    for (const instruction of block.instructions())
      lines.set(instruction, text.push(`  ${printInstruction(instruction)}`));
  }
  return { code: `${text.join('\n')}\n`, lines };
}

export class Tracer {
  readonly trace: FunctionTrace;
  private listing: Listing;
  private readonly rules = new Map<Instruction, string>();

  constructor(private readonly fn: MachineFunction) {
    this.listing = list(fn);
    this.trace = { function: fn.name, before: this.listing.code, steps: [] };
  }

  /** Notes an instruction that a rule added or erased. */
  note(rule: string, instruction: Instruction): void {
    this.rules.set(instruction, rule);
  }

  endPass(pass: PassName): void {
    if (this.rules.size === 0) return;
    const [before, after] = [this.listing, list(this.fn)];
    const onlyIn = (listing: Listing, other: Listing): { line: number; rule: string }[] =>
      [...listing.lines].flatMap(([instruction, line]) =>
        other.lines.has(instruction) ? [] : { line, rule: this.rules.get(instruction) ?? '' },
      );
    this.trace.steps.push({ pass, code: after.code, added: onlyIn(after, before), removed: onlyIn(before, after) });
    this.listing = after;
    this.rules.clear();
  }
}
