/** Terms as SMT-LIB text. */
import { formatOf, quietNaN } from '../../dist/core/semantics/ieee.js';
import { inOrder, type Term } from '../../dist/core/semantics/term.js';

const sort = (bits: number): string => `(_ BitVec ${bits})`;
const literal = (value: number | bigint, bits: number): string => `(_ bv${value} ${bits})`;
const asBit = (condition: string): string => `(ite ${condition} #b1 #b0)`;
const bit = (name: string, position: number): string => `((_ extract ${position} ${position}) ${name})`;
const positions = (bits: number): number[] => Array.from({ length: bits }, (_, position) => position);

const OPERATORS: Partial<Record<Term['primitive'], string>> = {
  add: 'bvadd',
  sub: 'bvsub',
  mul: 'bvmul',
  and: 'bvand',
  or: 'bvor',
  xor: 'bvxor',
  shl: 'bvshl',
  lshr: 'bvlshr',
  ashr: 'bvashr',
};

/** The computed functions that SMT-LIB has too. All others are uninterpreted. */
const ROUNDINGS: Record<string, string> = { ftrunc: 'RTZ', ffloor: 'RTN', fceil: 'RTP', froundEven: 'RNE' };

const CONVERSION = /^(to|[iu]\d+To)F\d+$/;

export interface Formula {
  readonly text: string;
  /** The width of each input, by position. */
  readonly inputs: ReadonlyMap<number, number>;
}

function expressionOf(term: Term, names: string[], declare: (name: string) => string): string {
  const { primitive, bits, args } = term;
  const [a = '', b = '', c = ''] = names;
  const width = args[0]?.bits ?? bits;
  const { exponentBits, fractionBits } = formatOf(width);
  const [x, y, z] = names.map((name) => `((_ to_fp ${exponentBits} ${fractionBits + 1}) ${name})`);
  const toBits = (float: string): string =>
    `(let ((r ${float})) (ite (fp.isNaN r) ${literal(quietNaN(bits), bits)} (fp.to_ieee_bv r)))`;
  switch (primitive) {
    case 'constant':
      return literal(term.value, bits);
    case 'input':
      return `input${term.value}`;
    case 'umin':
    case 'umax':
      return `(ite (${primitive === 'umin' ? 'bvult' : 'bvugt'} ${a} ${b}) ${a} ${b})`;
    case 'eq':
      return asBit(`(= ${a} ${b})`);
    case 'ult':
      return asBit(`(bvult ${a} ${b})`);
    case 'ite':
      return `(ite (= ${a} #b1) ${b} ${c})`;
    case 'truncate':
      return `((_ extract ${bits - 1} 0) ${a})`;
    case 'zeroExtend':
    case 'signExtend':
      return `((_ ${primitive === 'zeroExtend' ? 'zero' : 'sign'}_extend ${bits - width}) ${a})`;
    case 'popcount':
      return `(bvadd ${literal(0, bits)} ${positions(bits)
        .map((position) => `((_ zero_extend ${bits - 1}) ${bit(a, position)})`)
        .join(' ')})`;
    case 'leadingZeros':
      return positions(bits).reduce(
        (lower, position) => `(ite (= ${bit(a, position)} #b1) ${literal(bits - 1 - position, bits)} ${lower})`,
        literal(bits, bits),
      );
    case 'reverse':
      return bits === 1
        ? a
        : `(concat ${positions(bits)
            .map((position) => bit(a, position))
            .join(' ')})`;
    case 'fadd':
    case 'fmul':
      return toBits(`(fp.${primitive.slice(1)} RNE ${x} ${y})`);
    case 'fma':
      return toBits(`(fp.fma RNE ${x} ${y} ${z})`);
    case 'fless':
    case 'fequal':
      return asBit(`(fp.${primitive === 'fless' ? 'lt' : 'eq'} ${x} ${y})`);
    case 'computed': {
      const name = term.computation?.name ?? '';
      const result = formatOf(bits);
      const rounded = `(_ to_fp${name.startsWith('u') ? '_unsigned' : ''} ${result.exponentBits} ${result.fractionBits + 1})`;
      if (CONVERSION.test(name)) return toBits(`(${rounded} RNE ${name.startsWith('to') ? x : a})`);
      return ROUNDINGS[name]
        ? toBits(`(fp.roundToIntegral ${ROUNDINGS[name]} ${x})`)
        : `(${declare(name)} ${names.join(' ')})`;
    }
    default:
      return `(${OPERATORS[primitive]} ${a} ${b})`;
  }
}

/** A script that asserts that the 1-bit term is true. Equal terms get one name, which the solver exploits. */
export function formulaOf(root: Term): Formula {
  const declarations = new Set<string>();
  const inputs = new Map<number, number>();
  const names = new Map<Term, string>();
  const definitions = new Map<string, string>();
  const lines: string[] = [];
  for (const term of inOrder([root])) {
    if (term.primitive === 'input') inputs.set(Number(term.value), term.bits);
    const declare = (name: string): string => {
      const symbol = [name, ...term.args.map(({ bits }) => bits), term.bits].join('_');
      declarations.add(
        `(declare-fun ${symbol} (${term.args.map(({ bits }) => sort(bits)).join(' ')}) ${sort(term.bits)})`,
      );
      return symbol;
    };
    const expression = expressionOf(
      term,
      term.args.map((arg) => names.get(arg) ?? ''),
      declare,
    );
    if (!definitions.has(expression)) {
      definitions.set(expression, `t${definitions.size}`);
      lines.push(`(define-fun ${definitions.get(expression)} () ${sort(term.bits)} ${expression})`);
    }
    names.set(term, definitions.get(expression) ?? '');
  }
  const constants = [...inputs].map(([position, bits]) => `(declare-const input${position} ${sort(bits)})`);
  return { text: [...declarations, ...constants, ...lines, `(assert (= ${names.get(root)} #b1))`].join('\n'), inputs };
}
