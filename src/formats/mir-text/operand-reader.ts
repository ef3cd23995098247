/** Reads the operands of a MIR instruction. */
import { intern } from '../../intern.js';
import type { MachineFunction } from '../../ir/function.js';
import {
  DEF,
  IMPLICIT,
  type ImmediateOperand,
  immediate,
  type Operand,
  type PhysicalOperand,
  physical,
  REGISTER_FLAGS,
  type SymbolKind,
  symbol,
  VirtualOperand,
} from '../../ir/operand.js';
import { immediateOf } from '../../target/immediates.js';
import { subregisterNamed } from '../../target/registers.js';
import { code, isDigit, isWordCharacter, type Scanner } from './scanner.js';
import { SpanCache } from './span-cache.js';

const PERCENT = code('%');
const DOLLAR = code('$');
const DOT = code('.');
const COLON = code(':');
const MINUS = code('-');
const OPEN = code('(');
const SLASH = code('/');
const KILLED_INITIAL = code('k');
const UNDERSCORE = code('_');

const FLAG_WORDS = [
  ...REGISTER_FLAGS.map((word, index) => ({ word, bits: 1 << index })),
  { word: 'implicit-def', bits: IMPLICIT | DEF },
];
const FLAGS_BY_INITIAL = Array.from({ length: 256 }, (_, initial) =>
  FLAG_WORDS.filter(({ word }) => code(word) === initial),
);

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
const GREATEST_REGISTER = 2 ** 31 - 1;

/** Operands other than virtual registers hold no links, so all functions share the ones that recur. */
const recurring = new SpanCache<Operand>();
const SMALL_IMMEDIATES = Array.from({ length: 256 }, (_, value) => immediate(value));

export class OperandReader {
  private readonly symbols = new Map<string, Operand>();

  constructor(
    private readonly scanner: Scanner,
    private readonly fn: MachineFunction,
  ) {}

  /** Reads a register with its flags, or stays in place when none begins here. */
  register(impliedFlags: number): VirtualOperand | PhysicalOperand | undefined {
    const { scanner } = this;
    const written = scanner.peek() === PERCENT ? 0 : this.flags();
    const next = scanner.peek();
    if (next === PERCENT && this.isAtVirtual()) return this.virtual(written | impliedFlags);
    if (next === DOLLAR || (next === UNDERSCORE && !isWordCharacter(scanner.peek(1))))
      return this.physical(written | impliedFlags);
    if (written) throw scanner.expected('a register after its flags');
    return undefined;
  }

  operand(): Operand {
    const { scanner } = this;
    const next = scanner.peek();
    if (next === PERCENT && isDigit(scanner.peek(1))) return this.virtual(0);
    if (isDigit(next) || (next === MINUS && isDigit(scanner.peek(1)))) return this.immediate();
    return (next === KILLED_INITIAL && this.register(0)) || this.recurringOperand();
  }

  private recurringOperand(): Operand {
    const { scanner } = this;
    const known = scanner.recall(recurring);
    if (known) return known;
    const start = scanner.at;
    const operand = this.register(0) ?? this.symbol();
    if (operand.kind !== 'virtual') scanner.remember(recurring, start, operand);
    return operand;
  }

  private flags(): number {
    const { scanner } = this;
    let flags = 0;
    for (let index = 0, words = FLAGS_BY_INITIAL[scanner.peek()] as typeof FLAG_WORDS; index < words.length; ) {
      const { word, bits } = words[index++] as (typeof FLAG_WORDS)[number];
      if (isWordCharacter(scanner.peek(word.length)) || !scanner.take(word)) continue;
      flags |= bits;
      words = FLAGS_BY_INITIAL[scanner.skipBlanks()] as typeof FLAG_WORDS;
      index = 0;
    }
    return flags;
  }

  private isAtVirtual(): boolean {
    if (isDigit(this.scanner.peek(1))) return true;
    NOT_A_REGISTER.lastIndex = this.scanner.at;
    return isWordCharacter(this.scanner.peek(1)) && !NOT_A_REGISTER.test(this.scanner.text);
  }

  private virtual(flags: number): VirtualOperand {
    const { scanner } = this;
    const start = scanner.at++;
    const id = isDigit(scanner.peek()) ? scanner.digits() : scanner.word();
    if (typeof id === 'number' && id > GREATEST_REGISTER)
      throw scanner.error('This register number is too large.', start);
    const value = this.fn.value(id);
    const subregister =
      scanner.skipBlanks() === DOT ? subregisterNamed(this.nameAfter('a subregister index')) : undefined;
    const operand = new VirtualOperand(value, subregister, flags);
    if (scanner.skipBlanks() === COLON && scanner.peek(1) !== COLON) {
      const className = this.nameAfter('a register class or bank');
      if (value.className !== className) {
        if (value.className && value.className !== '_' && className !== '_')
          throw scanner.error(`%${value.name} has the class ${value.className} elsewhere, not ${className}.`, start);
        if (className !== '_' || !value.className) value.setClass(className);
      }
      operand.showsClass = true;
    }
    operand.suffix = this.suffix();
    if (operand.suffix && !value.type && !operand.suffix.startsWith('tied-def')) value.setType(operand.suffix);
    return operand;
  }

  private physical(flags: number): PhysicalOperand {
    const { scanner } = this;
    const name = scanner.take('_') ? 'noreg' : this.nameAfter('a register name');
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
    return suffix;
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
    if (scanner.skipBlanks() === SLASH) return immediate(value, scanner.balanced(',:{'));
    const isSmall = typeof value === 'number' && value >= 0 && value < SMALL_IMMEDIATES.length;
    return isSmall ? (SMALL_IMMEDIATES[value] as ImmediateOperand) : immediate(value);
  }

  private symbol(): Operand {
    const start = this.scanner.at;
    const text = this.scanner.balanced(',:{');
    let operand = this.symbols.get(text);
    if (!operand) {
      const kind = SYMBOL_FORMS.find(({ form }) => form.test(text))?.kind;
      if (!kind) throw this.scanner.expected('an operand', start);
      operand = symbol(kind, intern(text));
      this.symbols.set(text, operand);
    }
    return operand;
  }
}
