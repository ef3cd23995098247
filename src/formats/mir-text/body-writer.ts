/** Writes a function's blocks, copying every line that no pass touched from the source. */

import { DEF } from '../../core/ir/flags.js';
import type { MachineFunction } from '../../core/ir/function.js';
import type { Instruction } from '../../core/ir/graph.js';
import { LIVENESS_FLAGS, printBlockHeader, printInstruction } from './printer.js';

export interface Layout {
  /** What stands before a block's label. */
  readonly indent: string;
  readonly lineBreak: string;
}

/** By an instruction's id, the offset after its line, which starts at its origin; -1 if the line cannot be copied. */
export type LineEnds = readonly number[];

function isOutdated(instruction: Instruction, lineEnds: LineEnds): boolean {
  if (instruction.id >= lineEnds.length || lineEnds[instruction.id] === -1) return true;
  for (let operand = instruction.firstRegister; operand; operand = operand.nextRegister) {
    const { value, flags } = operand;
    if (value.hasStaleFlags && flags & LIVENESS_FLAGS) return true;
    // The one mention that gave the register's class may have been erased.
    const mustShowClass = flags & DEF || !value.definition;
    if (mustShowClass && value.className && !operand.showsClass && !value.isDeclared) return true;
  }
  return false;
}

function printLine(instruction: Instruction, { indent, lineBreak }: Layout): string {
  const { bundle, comment } = instruction;
  const code = `${printInstruction(instruction)}${bundle === 'first' ? ' {' : ''}`;
  const depth = bundle === 'inner' || bundle === 'last' ? '    ' : '  ';
  const line = `${indent}${depth}${code}${code && comment && ' '}${comment}${lineBreak}`;
  return bundle === 'last' ? `${line}${indent}  }${lineBreak}` : line;
}

export function writeBlocks(fn: MachineFunction, text: string, layout: Layout, lineEnds: LineEnds = []): string {
  const pieces: string[] = [];
  // Neighbouring untouched lines are copied as one piece.
  let copyStart = 0;
  let copyEnd = 0;
  const flush = (): void => {
    if (copyEnd > copyStart) pieces.push(text.slice(copyStart, copyEnd));
    copyStart = copyEnd = 0;
  };
  const copy = (start: number, end: number): void => {
    if (start !== copyEnd) {
      flush();
      copyStart = start;
    }
    copyEnd = end;
  };
  const write = (piece: string): void => {
    // The source's last line may lack its line break.
    const gap = copyEnd > copyStart && text.charAt(copyEnd - 1) !== '\n' ? layout.lineBreak : '';
    flush();
    pieces.push(gap + piece);
  };
  for (const block of fn.blocks) {
    if (block.start >= 0) copy(block.start, block.end);
    else for (const line of printBlockHeader(block)) write(layout.indent + line + layout.lineBreak);
    for (let instruction = block.first; instruction; instruction = instruction.next) {
      if (isOutdated(instruction, lineEnds)) write(printLine(instruction, layout));
      else copy(instruction.origin, lineEnds[instruction.id] as number);
    }
  }
  flush();
  return pieces.join('');
}
