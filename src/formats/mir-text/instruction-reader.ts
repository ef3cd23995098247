/** Reads an instruction up to the end of its operands. */

import { symbol } from '../../core/ir/fixed-operands.js';
import { DEF, INSTRUCTION_FLAGS } from '../../core/ir/flags.js';
import { findOpcode, Opcode } from '../../core/target/opcodes.js';
import { intern } from '../../support/intern.js';
import { OperandReader } from './operand-reader.js';
import { repairImplicitVcc } from './repairs.js';
import { code, type Scanner } from './scanner.js';
import type { Template } from './template.js';

const FLAG_BITS = new Map<string, number>(INSTRUCTION_FLAGS.map((flag, index) => [flag, 1 << index]));
const ANNOTATION =
  /(debug-location|debug-instr-number|pre-instr-symbol|post-instr-symbol|heap-alloc-marker|pcsections|mmra|cfi-type|deactivation-symbol) /y;
const COMMA = code(',');
const EQUALS = code('=');
const ENDS_OF_OPERANDS = [...':{}'].map(code);

export interface Reading {
  readonly template: Template;
  readonly numbers: readonly number[];
  readonly offsets: readonly number[];
  readonly opcodeOffset: number;
}

export const isAtOperandsEnd = (scanner: Scanner): boolean =>
  scanner.isAtLineEnd || ENDS_OF_OPERANDS.includes(scanner.peek());

function readDefinitions(scanner: Scanner, reader: OperandReader): void {
  while (reader.register(DEF)) {
    const separator = scanner.peek();
    if (separator !== COMMA && separator !== EQUALS) throw scanner.expected('"=" after the registers that are defined');
    scanner.at++;
    scanner.skipBlanks();
    if (separator === EQUALS) return;
  }
  if (reader.operands.length > 0) throw scanner.expected('a register');
}

function readSources(scanner: Scanner, reader: OperandReader, opcode: Opcode): void {
  // A CFI directive has commas of its own.
  if (opcode.name === 'CFI_INSTRUCTION') reader.operands.push(symbol('other', intern(scanner.balanced(''))));
  while (!isAtOperandsEnd(scanner)) {
    ANNOTATION.lastIndex = scanner.at;
    if (ANNOTATION.test(scanner.text)) return;
    reader.operand();
    if (scanner.take(',')) scanner.skipBlanks();
    else if (!isAtOperandsEnd(scanner)) throw scanner.expected('"," between operands');
  }
}

function unknownOpcode(scanner: Scanner, name: string, offset: number): Opcode {
  if (/^[A-Z]\w*$/.test(name)) return new Opcode(name);
  const isAssembly = findOpcode(name.toUpperCase()) ?? findOpcode(name.toUpperCase().replace(/_E(32|64)$/, '_e$1'));
  if (isAssembly) throw scanner.error(`MIR opcodes are case-sensitive: write ${isAssembly.name}.`, offset);
  throw scanner.expected('an opcode', offset);
}

export function readInstruction(scanner: Scanner): Reading {
  const reader = new OperandReader(scanner);
  const { operands, mentions, numbers, offsets } = reader;
  readDefinitions(scanner, reader);
  const defCount = operands.length;
  let flags = 0;
  let opcodeOffset = scanner.at;
  let name = scanner.word();
  for (let bit = FLAG_BITS.get(name); bit; bit = FLAG_BITS.get(name)) {
    flags |= bit;
    scanner.skipBlanks();
    opcodeOffset = scanner.at;
    name = scanner.word();
  }
  const opcode = findOpcode(name) ?? unknownOpcode(scanner, name, opcodeOffset);
  scanner.skipBlanks();
  readSources(scanner, reader, opcode);
  const isRepaired = repairImplicitVcc(opcode, operands);
  return { template: { opcode, operands, mentions, defCount, flags, isRepaired }, numbers, offsets, opcodeOffset };
}
