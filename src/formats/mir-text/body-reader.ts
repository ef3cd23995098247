/** Reads the blocks and instructions under a function's `body:`. */

import { DEF } from '../../core/ir/flags.js';
import type { MachineFunction } from '../../core/ir/function.js';
import { Block, Instruction } from '../../core/ir/graph.js';
import { noOperands } from '../../core/ir/operand.js';
import { fitsShape } from '../../core/isa/legality.js';
import { purposeOf } from '../../core/isa/roles.js';
import { COMMENT } from '../../core/target/opcodes.js';
import { InputError, quote } from '../../support/errors.js';
import { intern } from '../../support/intern.js';
import type { Source } from '../source.js';
import type { LineEnds } from './body-writer.js';
import type { Span } from './documents.js';
import { isAtOperandsEnd, readInstruction } from './instruction-reader.js';
import { LineCache } from './line-cache.js';
import { readNumber } from './operand-reader.js';
import { code, isDigit, Scanner } from './scanner.js';
import { Instantiator, type Template } from './template.js';
import { TypoWarnings } from './typo-warnings.js';

const LOWER_A = code('a');
const LOWER_B = code('b');
const COMMA = code(',');
const NEWLINE = code('\n');
const OPEN = code('(');
const OPEN_BRACE = code('{');
const CLOSE_BRACE = code('}');

const instructionLines = new LineCache<Template>();
/** The probabilities in a `successors:` line. */
const successorLines = new LineCache<readonly string[]>();

export interface Body {
  /** The blank lines and comments before the first block. */
  readonly preamble: Span;
  readonly lineEnds: LineEnds;
  /** Why the function is not in SSA form, if it is not. */
  readonly notSsa: { reason: string; offset: number } | undefined;
  /** The first use of each opcode that the tables lack. */
  readonly unknownOpcodes: ReadonlyMap<string, number>;
  /** Its inline assembly statements. */
  readonly assemblies: readonly Instruction[];
  readonly typos: TypoWarnings;
}

class BodyReader {
  notSsa: Body['notSsa'] = undefined;
  preambleEnd: number;
  readonly unknownOpcodes = new Map<string, number>();
  readonly lineEnds: number[] = [];
  readonly typos: TypoWarnings;
  private readonly instantiator: Instantiator;
  /** Instructions that did not fit their opcode, perhaps only because a register's class comes later in the text. */
  readonly misfits: Instruction[] = [];
  private readonly blockNumbers = new Set<number>();
  /** The last instruction read, while its bundle is open. */
  private bundled: Instruction | undefined = undefined;
  private count = 0;

  constructor(
    private readonly scanner: Scanner,
    private readonly fn: MachineFunction,
    private readonly mostInstructions: number,
  ) {
    this.instantiator = new Instantiator(scanner, fn);
    this.typos = new TypoWarnings(scanner.source);
    this.preambleEnd = scanner.at;
  }

  read(end: number): void {
    const { scanner } = this;
    let block: Block | undefined;
    let isInHeader = false;
    while (scanner.at < end) {
      const start = scanner.at;
      const initial = scanner.skipBlanks();
      if (scanner.isAtLineEnd) {
        const line = this.located(new Instruction(COMMENT, noOperands(), 0), start);
        if (block) this.place(line, block, true);
        else this.preambleEnd = scanner.at;
      } else if (initial === LOWER_B && scanner.take('bb.')) {
        this.requireClosedBundle();
        block = this.blockHeader(start);
        isInHeader = true;
      } else if (!block) throw scanner.expected('a block label such as "bb.0:"');
      else if (isInHeader && initial >= LOWER_A && this.blockList(block)) this.extendHeader(block);
      else if (initial === CLOSE_BRACE) this.closeBundle();
      else {
        isInHeader = false;
        this.instruction(start, block);
      }
    }
    this.requireClosedBundle();
    for (const instruction of this.misfits) {
      instruction.isOpaque = !fitsShape(instruction, this.fn.target);
      this.typos.checkMisfit(instruction);
    }
    for (const [number, offset] of this.instantiator.blockReferences)
      if (!this.blockNumbers.has(number))
        throw scanner.error(`There is no block bb.${number} in this function.`, offset);
  }

  private located(instruction: Instruction, start: number): Instruction {
    instruction.comment = this.scanner.finishLine();
    instruction.origin = start;
    return instruction;
  }

  private place(instruction: Instruction, block: Block, isAsWritten: boolean): void {
    block.insert(instruction, undefined);
    this.lineEnds.push(isAsWritten ? this.scanner.at : -1);
  }

  private blockHeader(start: number): Block {
    const { scanner } = this;
    if (!isDigit(scanner.peek())) throw scanner.expected('a block number');
    const block = new Block(readNumber(scanner, 'block', start), this.fn);
    if (this.blockNumbers.has(block.number)) throw scanner.error(`bb.${block.number} is defined twice.`, start);
    this.blockNumbers.add(block.number);
    this.fn.blocks.push(block);
    if (scanner.take('.')) block.name = scanner.balanced('(:');
    scanner.skipBlanks();
    if (scanner.peek() === code('(')) block.attributes = scanner.parenthesized();
    scanner.skipBlanks();
    if (!scanner.take(':')) throw scanner.error('A colon is missing: a block\'s label ends with ":".');
    scanner.skipBlanks();
    // When more follows on the label's line, the header has no lines of its own to copy.
    if (!scanner.isAtLineEnd) return block;
    block.start = start;
    this.extendHeader(block);
    return block;
  }

  /** Takes the line just read, and the comments before it, into the block's header. */
  private extendHeader(block: Block): void {
    for (let line = block.first; line; line = line.next) {
      if (line.comment) block.comments.push(line.comment);
      block.remove(line);
    }
    const comment = this.scanner.finishLine();
    if (comment) block.comments.push(comment);
    block.end = this.scanner.at;
  }

  private blockList(block: Block): boolean {
    const { scanner } = this;
    const start = scanner.at;
    if (this.knownSuccessors(block)) return true;
    const key = scanner.word();
    scanner.skipBlanks();
    if ((key !== 'successors' && key !== 'liveins') || !scanner.take(':')) {
      scanner.at = start;
      return false;
    }
    if (key === 'successors') this.successors(block);
    else for (scanner.skipBlanks(); !scanner.isAtLineEnd; scanner.skipBlanks()) block.liveIns.push(this.liveIn());
    return true;
  }

  private liveIn(): string {
    const offset = this.scanner.at;
    const entry = this.scanner.balanced(',');
    const name = /^\$(\w+)( *: *\w+)?$/.exec(entry)?.[1];
    if (!name) throw this.scanner.expected('a physical register', offset);
    this.typos.checkRegister(name, offset);
    this.scanner.take(',');
    return entry;
  }

  private addSuccessor(block: Block, number: number, probability: string, offset: number): void {
    this.instantiator.referToBlock(number, offset);
    block.listedSuccessors?.push({ number, probability });
  }

  private knownSuccessors(block: Block): boolean {
    const probabilities = successorLines.recall(this.scanner);
    if (!probabilities) return false;
    const { numbers, offsets } = successorLines;
    block.listedSuccessors ??= [];
    for (let index = 0; index < probabilities.length; index++)
      this.addSuccessor(block, numbers[index] as number, probabilities[index] as string, offsets[index] as number);
    return true;
  }

  private successors(block: Block): void {
    const { scanner } = this;
    const probabilities: string[] = [];
    const offsets: number[] = [];
    block.listedSuccessors ??= [];
    for (scanner.skipBlanks(); !scanner.isAtLineEnd; scanner.skipBlanks()) {
      const offset = scanner.at;
      const number = scanner.take('%bb.') && isDigit(scanner.peek()) ? readNumber(scanner, 'block', offset) : -1;
      while (scanner.take('.')) scanner.word();
      const probability = scanner.skipBlanks() === OPEN ? intern(scanner.parenthesized()) : '';
      if (number < 0 || /\W/.test(probability) || (scanner.skipBlanks() !== COMMA && !scanner.isAtLineEnd))
        throw scanner.expected('a successor such as "%bb.1"', offset);
      scanner.take(',');
      this.addSuccessor(block, number, probability, offset);
      probabilities.push(probability);
      offsets.push(offset);
    }
    successorLines.remember(scanner, probabilities, offsets);
  }

  private instruction(start: number, block: Block): void {
    const { scanner } = this;
    const template = instructionLines.recall(scanner) ?? this.newTemplate();
    const instruction = this.instantiator.instantiate(template, instructionLines);
    if (scanner.peek() !== NEWLINE || this.bundled) this.attachments(instruction);
    const hasOwnLine = start === scanner.start || scanner.peek(start - 1 - scanner.at) === NEWLINE;
    this.located(instruction, start);
    if (template.isRepaired) this.fn.isChanged = true;
    this.inspect(instruction, block);
    this.place(instruction, block, hasOwnLine && !template.isRepaired);
  }

  private newTemplate(): Template {
    const start = this.scanner.at;
    const { template, numbers, offsets, opcodeOffset } = readInstruction(this.scanner);
    const { id, name } = template.opcode;
    const isClean = this.typos.checkLine(template, start);
    if (id && isClean) instructionLines.remember(this.scanner, template, offsets);
    if (!id && !this.unknownOpcodes.has(name)) this.unknownOpcodes.set(name, opcodeOffset);
    instructionLines.setNumbers(numbers, offsets);
    return template;
  }

  /** Reads what follows the operands. */
  private attachments(instruction: Instruction): void {
    const { scanner } = this;
    if (!isAtOperandsEnd(scanner)) instruction.annotations = scanner.balanced(':{}');
    if (scanner.take('::')) {
      if (scanner.skipBlanks() !== OPEN) throw scanner.expected('a memory operand in parentheses');
      const start = scanner.at;
      instruction.memory = scanner.balanced('{}');
      this.typos.checkMemory(instruction.memory, start);
    }
    this.trackBundle(instruction);
  }

  private trackBundle(instruction: Instruction): void {
    const { scanner } = this;
    if (scanner.peek() !== OPEN_BRACE && !this.bundled) return;
    if (scanner.peek() === OPEN_BRACE && this.bundled) throw scanner.error('Bundles cannot be nested.');
    if (scanner.take('{')) instruction.bundle = 'first';
    else if (this.bundled) instruction.bundle = scanner.take('}') ? 'last' : 'inner';
    this.bundled = instruction.bundle === 'first' || instruction.bundle === 'inner' ? instruction : undefined;
  }

  private closeBundle(): void {
    const last = this.bundled;
    if (!last) throw this.scanner.error('This "}" closes no bundle.');
    this.scanner.at++;
    this.scanner.finishLine();
    // The brace belongs to the bundle's last instruction, and so do any comments before it.
    for (let line = last.next; line; line = line.next) line.block?.remove(line);
    if (last.bundle === 'first') throw this.scanner.error('This bundle is empty.', last.origin);
    last.bundle = 'last';
    if (this.lineEnds[last.id] !== -1) this.lineEnds[last.id] = this.scanner.at;
    this.bundled = undefined;
  }

  private requireClosedBundle(): void {
    if (this.bundled) throw this.scanner.error('This bundle is not closed with "}".', this.bundled.origin);
  }

  private inspect(instruction: Instruction, block: Block): void {
    if (++this.count > this.mostInstructions) {
      const message = `The function ${quote(this.fn.name)} has more than ${this.mostInstructions} instructions.`;
      throw new InputError('too-large', message, this.scanner.source.placeOf(instruction.origin));
    }
    if (!fitsShape(instruction, this.fn.target)) this.misfits.push(instruction);
    this.notSsa ??= ssaFault(instruction, block);
  }
}

function ssaFault(instruction: Instruction, block: Block): Body['notSsa'] {
  for (let operand = instruction.firstRegister; operand; operand = operand.nextRegister) {
    if (!(operand.flags & DEF)) continue;
    const { value } = operand;
    const earlierUse = value.firstUse?.instruction;
    const fault = value.definition
      ? 'is defined more than once'
      : operand.subregister
        ? 'is defined in parts'
        : earlierUse?.block === block && !earlierUse.opcode.isPhi
          ? 'is used before its definition'
          : undefined;
    if (fault) return { reason: `%${value.name} ${fault}`, offset: instruction.origin };
  }
  return undefined;
}

export function readBody(source: Source, lines: Span, fn: MachineFunction, mostInstructions: number): Body {
  const reader = new BodyReader(new Scanner(source, lines), fn, mostInstructions);
  reader.read(lines.end);
  return {
    preamble: { start: lines.start, end: reader.preambleEnd },
    lineEnds: reader.lineEnds,
    notSsa: reader.notSsa,
    unknownOpcodes: reader.unknownOpcodes,
    assemblies: reader.misfits.filter(({ opcode }) => purposeOf(opcode).role === 'assembly'),
    typos: reader.typos,
  };
}
