/** Reads the blocks and instructions under a function's `body:`. */

import { InputError, quote } from '../../errors.js';
import { Block, type Successor } from '../../ir/block.js';
import type { MachineFunction } from '../../ir/function.js';
import { INSTRUCTION_FLAGS, Instruction } from '../../ir/instruction.js';
import { fitsShape } from '../../ir/legality.js';
import { DEF, type Operand, symbol } from '../../ir/operand.js';
import { VCC } from '../../ir/physical.js';
import { offerSpecimen } from '../../specimens.js';
import { COMMENT, findOpcode, Opcode } from '../../target/opcodes.js';
import type { Source } from '../source.js';
import type { Span } from './documents.js';
import { OperandReader } from './operand-reader.js';
import { repairImplicitVcc } from './repairs.js';
import { code, isDigit, Scanner } from './scanner.js';

const FLAG_BITS = new Map<string, number>(INSTRUCTION_FLAGS.map((flag, index) => [flag, 1 << index]));
const ANNOTATION =
  /(debug-location|debug-instr-number|pre-instr-symbol|post-instr-symbol|heap-alloc-marker|pcsections|mmra|cfi-type|deactivation-symbol) /y;
const LOWER_A = code('a');
const LOWER_I = code('i');
const LOWER_K = code('k');
const COMMA = code(',');
const NEWLINE = code('\n');
const OPEN = code('(');
const COLON = code(':');
const EQUALS = code('=');
const OPEN_BRACE = code('{');
const CLOSE_BRACE = code('}');

/** Opcodes begin with a capital, and flags do not. */
const flagBit = (word: string): number => (word && code(word) >= LOWER_A ? (FLAG_BITS.get(word) ?? 0) : 0);

export interface Body {
  /** The blank lines and comments before the first block. */
  readonly preamble: Span;
  /** Why the function is not in SSA form, if it is not. */
  readonly notSsa: { reason: string; offset: number } | undefined;
  /** The first use of each opcode that the tables lack. */
  readonly unknownOpcodes: ReadonlyMap<string, number>;
}

class BodyReader {
  notSsa: Body['notSsa'] = undefined;
  preambleEnd: number;
  readonly unknownOpcodes = new Map<string, number>();
  private readonly operands: OperandReader;
  /** The first place that names each block. */
  private readonly blockReferences = new Map<number, number>();
  /** The operands of the instruction that is being read, and stale ones after them. */
  private readonly gathered: Operand[] = [];
  private gatheredCount = 0;
  /** Instructions that did not fit their opcode, perhaps only because a register's class comes later in the text. */
  private readonly misfits: Instruction[] = [];
  private readonly blockNumbers = new Set<number>();
  /** The last instruction read, while its bundle is open. */
  private bundled: Instruction | undefined = undefined;
  private count = 0;

  constructor(
    private readonly scanner: Scanner,
    private readonly fn: MachineFunction,
    private readonly mostInstructions: number,
  ) {
    offerSpecimen(this);
    this.operands = new OperandReader(scanner, fn);
    this.preambleEnd = scanner.at;
  }

  read(end: number): void {
    const { scanner } = this;
    let block: Block | undefined;
    let isInHeader = false;
    while (scanner.at < end) {
      const start = scanner.at;
      scanner.skipBlanks();
      if (scanner.isAtLineEnd) {
        const line = this.located(new Instruction(COMMENT, [], 0), start);
        if (block) block.insert(line, undefined);
        else this.preambleEnd = scanner.at;
      } else if (scanner.peek() === code('b') && scanner.take('bb.')) {
        this.requireClosedBundle();
        block = this.blockHeader(start);
        isInHeader = true;
      } else if (!block) throw scanner.expected('a block label such as "bb.0:"');
      else if (isInHeader && this.blockList(block)) this.extendHeader(block);
      else if (scanner.peek() === CLOSE_BRACE) this.closeBundle();
      else {
        isInHeader = false;
        this.append(block, this.instruction(start));
      }
    }
    this.requireClosedBundle();
    for (const instruction of this.misfits) instruction.isOpaque = !fitsShape(instruction, this.fn.target);
    for (const [number, offset] of this.blockReferences)
      if (!this.blockNumbers.has(number))
        throw scanner.error(`There is no block bb.${number} in this function.`, offset);
  }

  private referToBlock(number: number, offset: number): void {
    if (!this.blockReferences.has(number)) this.blockReferences.set(number, offset);
  }

  private located(instruction: Instruction, start: number): Instruction {
    instruction.comment = this.scanner.finishLine();
    instruction.start = instruction.origin = start;
    instruction.end = this.scanner.at;
    return instruction;
  }

  private blockHeader(start: number): Block {
    const { scanner } = this;
    if (!isDigit(scanner.peek())) throw scanner.expected('a block number');
    const block = new Block(scanner.digits());
    if (this.blockNumbers.has(block.number)) throw scanner.error(`bb.${block.number} is defined twice.`, start);
    this.blockNumbers.add(block.number);
    this.fn.blocks.push(block);
    if (scanner.take('.')) block.name = scanner.balanced('(:');
    scanner.skipBlanks();
    if (scanner.peek() === code('(')) block.attributes = scanner.parenthesized();
    scanner.skipBlanks();
    if (!scanner.take(':')) throw scanner.expected('":" after the block label');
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
    if (scanner.peek() < LOWER_A) return false;
    const key = scanner.word();
    scanner.skipBlanks();
    if ((key !== 'successors' && key !== 'liveins') || !scanner.take(':')) {
      scanner.at = start;
      return false;
    }
    if (key === 'successors') block.listedSuccessors ??= [];
    for (scanner.skipBlanks(); !scanner.isAtLineEnd; scanner.skipBlanks()) {
      if (key === 'successors') block.listedSuccessors?.push(this.successor());
      else block.liveIns.push(this.liveIn());
      scanner.take(',');
    }
    return true;
  }

  private liveIn(): string {
    const offset = this.scanner.at;
    const entry = this.scanner.balanced(',');
    if (!/^\$\w+( *: *\w+)?$/.test(entry)) throw this.scanner.expected('a physical register', offset);
    return entry;
  }

  private successor(): Successor {
    const { scanner } = this;
    const offset = scanner.at;
    const number = scanner.take('%bb.') && isDigit(scanner.peek()) ? scanner.digits() : -1;
    while (scanner.take('.')) scanner.word();
    const probability = scanner.skipBlanks() === OPEN ? scanner.parenthesized() : '';
    if (number < 0 || /\W/.test(probability) || (scanner.skipBlanks() !== COMMA && !scanner.isAtLineEnd))
      throw scanner.expected('a successor such as "%bb.1"', offset);
    this.referToBlock(number, offset);
    return { number, probability };
  }

  private instruction(start: number): Instruction {
    const { scanner } = this;
    this.gatheredCount = 0;
    this.definitions();
    const defCount = this.gatheredCount;
    let flags = 0;
    let nameStart = scanner.at;
    let name = scanner.word();
    for (let bit = flagBit(name); bit; bit = flagBit(name)) {
      flags |= bit;
      scanner.skipBlanks();
      nameStart = scanner.at;
      name = scanner.word();
    }
    const opcode = findOpcode(name) ?? this.unknownOpcode(name, nameStart);
    scanner.skipBlanks();
    const annotations = this.sources(opcode);
    const operands = this.gathered.slice(0, this.gatheredCount);
    const instruction = new Instruction(opcode, operands, defCount, flags);
    const isRepaired = ((instruction.reads | instruction.writes) & VCC) !== 0 && repairImplicitVcc(opcode, operands);
    instruction.annotations = annotations;
    if (scanner.take('::')) {
      scanner.skipBlanks();
      if (scanner.peek() !== code('(')) throw scanner.expected('a memory operand in parentheses');
      instruction.memory = scanner.balanced('{}');
    }
    this.trackBundle(instruction);
    this.located(instruction, start);
    if (isRepaired || (start > 0 && scanner.text.charCodeAt(start - 1) !== NEWLINE)) instruction.start = -1;
    this.fn.isChanged ||= isRepaired;
    return instruction;
  }

  private gather(operand: Operand): void {
    this.gathered[this.gatheredCount++] = operand;
  }

  private definitions(): void {
    const { scanner } = this;
    for (let operand = this.operands.register(DEF); operand; operand = this.operands.register(DEF)) {
      this.gather(operand);
      const separator = scanner.peek();
      if (separator !== COMMA && separator !== EQUALS)
        throw scanner.expected('"=" after the registers that are defined');
      scanner.at++;
      scanner.skipBlanks();
      if (separator === EQUALS) return;
    }
    if (this.gatheredCount) throw scanner.expected('a register');
  }

  private get isAtOperandsEnd(): boolean {
    const next = this.scanner.peek();
    return this.scanner.isAtLineEnd || next === COLON || next === OPEN_BRACE || next === CLOSE_BRACE;
  }

  /** Adds the operands after the opcode, and returns the annotations that follow them. */
  private sources(opcode: Opcode): string {
    const { scanner } = this;
    // A CFI directive has commas of its own.
    if (opcode.name === 'CFI_INSTRUCTION') this.gather(symbol('other', scanner.balanced('')));
    while (!this.isAtOperandsEnd) {
      const offset = scanner.at;
      if (this.isAtAnnotation) return scanner.balanced(':{}');
      const operand = this.operands.operand();
      this.gather(operand);
      if (operand.kind === 'symbol' && operand.block >= 0) this.referToBlock(operand.block, offset);
      if (scanner.peek() === COMMA) {
        scanner.at++;
        scanner.skipBlanks();
      } else if (!this.isAtOperandsEnd) throw scanner.expected('"," between operands');
    }
    return '';
  }

  private get isAtAnnotation(): boolean {
    const initial = this.scanner.peek();
    // Most operands that begin with a letter are `implicit` or `killed` registers.
    if (initial < LOWER_A || initial === LOWER_I || initial === LOWER_K) return false;
    ANNOTATION.lastIndex = this.scanner.at;
    return ANNOTATION.test(this.scanner.text);
  }

  private unknownOpcode(name: string, offset: number): Opcode {
    if (!/^[A-Z]\w*$/.test(name)) {
      const isAssembly = findOpcode(name.toUpperCase()) ?? findOpcode(name.toUpperCase().replace(/_E(32|64)$/, '_e$1'));
      if (isAssembly) throw this.scanner.error(`MIR opcodes are case-sensitive: write ${isAssembly.name}.`, offset);
      throw this.scanner.expected('an opcode', offset);
    }
    if (!this.unknownOpcodes.has(name)) this.unknownOpcodes.set(name, offset);
    return new Opcode(name);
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
    last.end = this.scanner.at;
    this.bundled = undefined;
  }

  private requireClosedBundle(): void {
    if (this.bundled) throw this.scanner.error('This bundle is not closed with "}".', this.bundled.origin);
  }

  private append(block: Block, instruction: Instruction): void {
    if (++this.count > this.mostInstructions) {
      const message = `The function ${quote(this.fn.name)} has more than ${this.mostInstructions} instructions.`;
      throw new InputError('too-large', message, this.scanner.source.placeOf(instruction.origin));
    }
    if (!fitsShape(instruction, this.fn.target)) this.misfits.push(instruction);
    this.notSsa ??= ssaFault(instruction, block);
    block.insert(instruction, undefined);
  }
}

function ssaFault(instruction: Instruction, block: Block): Body['notSsa'] {
  const { operands } = instruction;
  for (let index = 0; index < operands.length; index++) {
    const operand = operands[index] as Operand;
    if (operand.kind !== 'virtual' || !(operand.flags & DEF)) continue;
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
    notSsa: reader.notSsa,
    unknownOpcodes: reader.unknownOpcodes,
  };
}
