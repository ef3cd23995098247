/** Reads the operands of a MIR instruction. */

import {
  type ImmediateOperand,
  immediate,
  type PhysicalOperand,
  physical,
  type SymbolKind,
  symbol,
} from '../../core/ir/fixed-operands.js';
import { DEF, IMPLICIT, REGISTER_FLAGS } from '../../core/ir/flags.js';
import type { Operand } from '../../core/ir/graph.js';
import { homeNamed } from '../../core/ir/home.js';
import { immediateOf } from '../../core/target/immediates.js';
import { subregisterNamed } from '../../core/target/registers.js';
import { intern } from '../../support/intern.js';
import { code, isDigit, isWordCharacter, type Scanner } from './scanner.js';
import type { Mention } from './template.js';

const PERCENT = code('%');
const DOLLAR = code('$');
const DOT = code('.');
const COLON = code(':');
const MINUS = code('-');
const OPEN = code('(');
const SLASH = code('/');
const LOWER_A = code('a');
const UNDERSCORE = code('_');

const FLAG_BITS = new Map<string, number>([
  ...REGISTER_FLAGS.map((word, index) => [word, 1 << index] as const),
  ['implicit-def', IMPLICIT | DEF],
]);

const NOT_A_REGISTER = /%(bb|stack|fixed-stack|const|jump-table|subreg|ir-block|ir)\./y;

const NAME = String.raw`(?:[\w.$-]+|"[^"]*")`;
const TARGET_FLAGS = String.raw`(?:target-flags\([^)]*\) *)?`;
const OFFSET = String.raw`(?: *[+-] *\d+)?`;

/** The first form that matches an operand's whole text gives its kind. */
const SYMBOL_FORMS = (
  [
    ['block', String.raw`%bb\.\d+(?:\.[\w.$-]*)?`],
    ['subregister', String.raw`%subreg\.\w+`],
    ['stack', String.raw`%(?:fixed-)?stack\.\d+(?:\.[\w.$-]*)?`],
    ['global', `${TARGET_FLAGS}@${NAME}${OFFSET}`],
    ['external', `${TARGET_FLAGS}&${NAME}${OFFSET}`],
    ['intrinsic', String.raw`intrinsic\(@${NAME}\)`],
    ['predicate', String.raw`(?:int|float)pred\(\w+\)`],
    ['integer', String.raw`[isp]\d+ +(?:-?\d+|true|false|[us]?0x[\da-fA-F]+)`],
    ['float', String.raw`(?:half|bfloat|float|double|fp128|x86_fp80|ppc_fp128) +[\w.+-]+`],
    ['metadata', String.raw`(?:distinct +)?![\w"].*|<0x[\da-f]+>.*`],
    ['registerMask', String.raw`(?:csr|amdgpu)_\w+|CustomRegMask\(.*\)`],
    ['shuffleMask', String.raw`shufflemask\(.*\)`],
    [
      'other',
      String.raw`(?:target-flags|target-index|blockaddress|liveout|dbg-instr-ref|lanemask)\(.*|<mcsymbol .*|\.[a-z]\w*|%(?:const|jump-table|ir-block|ir)\.[^ ]+${OFFSET}`,
    ],
  ] satisfies [SymbolKind, string][]
).map(([kind, form]) => ({ kind, form: new RegExp(`^(?:${form})$`) }));

const EXACT_DIGITS = 15;
const GREATEST_NUMBER = 2 ** 31 - 1;
const STAND_IN = immediate(0);

/** Reads the number of a register or a block. */
export function readNumber(scanner: Scanner, what: string, offset: number): number {
  const number = scanner.digits();
  if (number > GREATEST_NUMBER) throw scanner.error(`This ${what} number is too large.`, offset);
  return number;
}

/** Gathers the operands of one instruction. */
export class OperandReader {
  readonly operands: Operand[] = [];
  readonly mentions: Mention[] = [];
  readonly numbers: number[] = [];
  readonly offsets: number[] = [];

  constructor(private readonly scanner: Scanner) {}

  /** Reads a register with its flags, or stays in place when none begins here. */
  register(impliedFlags: number): boolean {
    const { scanner } = this;
    const written = this.flags();
    const next = scanner.peek();
    if (next === PERCENT && this.isAtVirtual()) this.virtual(written | impliedFlags);
    else if (next === DOLLAR || (next === UNDERSCORE && !isWordCharacter(scanner.peek(1))))
      this.operands.push(this.physical(written | impliedFlags));
    else if (written) throw scanner.expected('a register after its flags');
    else return false;
    return true;
  }

  operand(): void {
    const next = this.scanner.peek();
    if (isDigit(next) || (next === MINUS && isDigit(this.scanner.peek(1)))) this.operands.push(this.immediate());
    else if (!this.register(0)) this.symbol();
  }

  private flags(): number {
    const { scanner } = this;
    for (let flags = 0; ; scanner.skipBlanks()) {
      const start = scanner.at;
      const bits = scanner.peek() >= LOWER_A ? FLAG_BITS.get(scanner.word()) : undefined;
      if (bits) flags |= bits;
      else {
        scanner.at = start;
        return flags;
      }
    }
  }

  private isAtVirtual(): boolean {
    if (isDigit(this.scanner.peek(1))) return true;
    NOT_A_REGISTER.lastIndex = this.scanner.at;
    return isWordCharacter(this.scanner.peek(1)) && !NOT_A_REGISTER.test(this.scanner.text);
  }

  private mention(mention: Mention, number: number, offset: number): void {
    this.mentions.push(mention);
    this.numbers.push(number);
    this.offsets.push(offset);
    this.operands.push(STAND_IN);
  }

  private virtual(flags: number): void {
    const { scanner } = this;
    const start = scanner.at++;
    const name = isDigit(scanner.peek()) ? undefined : intern(scanner.word());
    const number = name ? 0 : readNumber(scanner, 'register', start);
    const subregister =
      scanner.skipBlanks() === DOT ? subregisterNamed(this.nameAfter('a subregister index')) : undefined;
    const showsClass = scanner.skipBlanks() === COLON && scanner.peek(1) !== COLON;
    const home = showsClass ? homeNamed(this.nameAfter('a register class or bank')) : undefined;
    const position = this.operands.length;
    this.mention({ kind: 'register', position, name, flags, subregister, home, suffix: this.suffix() }, number, start);
  }

  private physical(flags: number): PhysicalOperand {
    const { scanner } = this;
    const name = scanner.take('_') ? 'noreg' : intern(this.nameAfter('a register name'));
    return physical(name, flags, this.suffix());
  }

  /** Skips one punctuation mark and reads the name that must follow it. */
  private nameAfter(what: string): string {
    this.scanner.at++;
    this.scanner.skipBlanks();
    const name = this.scanner.word();
    if (!name) throw this.scanner.expected(what);
    return name;
  }

  private suffix(): string {
    if (this.scanner.skipBlanks() !== OPEN) return '';
    const suffix = this.scanner.parenthesized();
    this.scanner.skipBlanks();
    return intern(suffix);
  }

  private immediate(): ImmediateOperand {
    const { scanner } = this;
    const start = scanner.at;
    const isNegative = scanner.take('-');
    const magnitude = scanner.digits();
    const length = scanner.at - start;
    const exact = length > EXACT_DIGITS && length < 22 ? BigInt(scanner.text.slice(start, scanner.at)) : undefined;
    if (length >= 22 || (exact !== undefined && (exact >= 2n ** 64n || exact < -(2n ** 63n))))
      throw scanner.error('This integer does not fit in 64 bits.', start);
    const value = exact === undefined ? (isNegative ? 0 - magnitude : magnitude) : immediateOf(exact);
    return immediate(value, scanner.skipBlanks() === SLASH ? intern(scanner.balanced(',:{')) : '');
  }

  private symbol(): void {
    const { scanner } = this;
    const start = scanner.at;
    const text = scanner.balanced(',:{');
    const kind = SYMBOL_FORMS.find(({ form }) => form.test(text))?.kind;
    if (!kind) throw scanner.expected('an operand', start);
    if (kind === 'block') this.block(start, start + text.length);
    else this.operands.push(symbol(kind, intern(text)));
  }

  private block(start: number, end: number): void {
    const { scanner } = this;
    scanner.at = start + '%bb.'.length;
    const number = readNumber(scanner, 'block', start);
    const suffix = intern(scanner.text.slice(scanner.at, end));
    scanner.at = end;
    scanner.skipBlanks();
    const position = this.operands.length;
    const mention: Mention = {
      kind: 'block',
      position,
      name: undefined,
      flags: 0,
      subregister: undefined,
      home: undefined,
      suffix,
    };
    this.mention(mention, number, start);
  }
}
