/** Reads a term as one boolean function for each bit of its value. A bit is worked out only if it is asked for. */
import type { Bits } from './bits.js';
import { type Decision, type Decisions, FALSE, TooComplex, TRUE } from './decisions.js';
import type { Term } from './term.js';

export class Symbolic {
  private readonly known: Decision[] = [];

  /** `isFixed` says that it depends on no variable, so that its bits cost nothing to look at. */
  constructor(
    readonly width: number,
    private readonly find: (index: number) => Decision,
    readonly isFixed = false,
  ) {}

  bit(index: number): Decision {
    this.known[index] ??= this.find(index);
    return this.known[index];
  }

  isSameAs(other: Symbolic): boolean {
    for (let index = 0; index < this.width; index++) if (this.bit(index) !== other.bit(index)) return false;
    return true;
  }
}

export const fixed = (value: Bits, width: number): Symbolic =>
  new Symbolic(
    width,
    (index) => (typeof value === 'number' ? (value >>> index) & 1 : Number((value >> BigInt(index)) & 1n)),
    true,
  );

type BitAt = (index: number) => Decision;

function sum(a: Symbolic, second: BitAt, carryIn: Decision, logic: Decisions): BitAt {
  const differs = (index: number): Decision => logic.xor(a.bit(index), second(index));
  const carries: Symbolic = new Symbolic(a.width, (index) =>
    index ? logic.choose(differs(index - 1), carries.bit(index - 1), a.bit(index - 1)) : carryIn,
  );
  return (index) => logic.xor(differs(index), carries.bit(index));
}

function product(a: Symbolic, factor: Symbolic, logic: Decisions): BitAt {
  if (!factor.isFixed) throw new TooComplex();
  let total = fixed(0, a.width);
  for (let count = 0; count < a.width; count++)
    if (factor.bit(count) === TRUE)
      total = new Symbolic(
        a.width,
        sum(total, (index) => (index < count ? FALSE : a.bit(index - count)), FALSE, logic),
      );
  return (index) => total.bit(index);
}

function shifted(a: Symbolic, count: Symbolic, direction: number, fill: () => Decision, logic: Decisions): BitAt {
  let steps: number[] | undefined;
  const from = (place: number, step: number): Decision => {
    if (place < 0 || place >= a.width) return fill();
    steps ??= Array.from({ length: count.width }, (_, index) => index).filter((index) => count.bit(index) !== FALSE);
    const power = steps[step];
    if (power === undefined) return a.bit(place);
    const [isTaken, moved] = [count.bit(power), from(place + direction * 2 ** power, step + 1)];
    return isTaken === TRUE ? moved : logic.choose(isTaken, moved, from(place, step + 1));
  };
  return (index) => from(index, 0);
}

/** The highest bit in which the two differ decides. */
function compared(a: Symbolic, b: Symbolic, isOrder: boolean, logic: Decisions): Decision {
  let result = isOrder ? FALSE : TRUE;
  for (let index = 0; index < a.width; index++)
    result = logic.choose(logic.xor(a.bit(index), b.bit(index)), isOrder ? b.bit(index) : FALSE, result);
  return result;
}

function bitsOfTerm({ primitive }: Term, args: Symbolic[], logic: Decisions): BitAt {
  const [a, b, c] = args as [Symbolic, Symbolic, Symbolic];
  // A mask is looked at first, so that the bits which it hides are never asked for.
  const [first, second] = b?.isFixed ? [b, a] : [a, b];
  const choice = (condition: Symbolic, x: Symbolic, y: Symbolic): BitAt => {
    return (index) => {
      const isX = condition.bit(0);
      return isX <= TRUE ? (isX ? x : y).bit(index) : logic.choose(isX, x.bit(index), y.bit(index));
    };
  };
  switch (primitive) {
    case 'and':
      return (index) => (first.bit(index) === FALSE ? FALSE : logic.and(first.bit(index), second.bit(index)));
    case 'or':
      return (index) => (first.bit(index) === TRUE ? TRUE : logic.or(first.bit(index), second.bit(index)));
    case 'xor':
      return (index) => logic.xor(a.bit(index), b.bit(index));
    case 'add':
      return sum(a, (index) => b.bit(index), FALSE, logic);
    case 'sub':
      return sum(a, (index) => logic.not(b.bit(index)), TRUE, logic);
    case 'mul':
      return product(second, first, logic);
    case 'shl':
    case 'lshr':
      return shifted(a, b, primitive === 'shl' ? -1 : 1, () => FALSE, logic);
    case 'ashr':
      return shifted(a, b, 1, () => a.bit(a.width - 1), logic);
    case 'eq':
    case 'ult':
      return () => compared(a, b, primitive === 'ult', logic);
    case 'umin':
    case 'umax': {
      const isLess = new Symbolic(1, () => compared(a, b, true, logic));
      return primitive === 'umin' ? choice(isLess, a, b) : choice(isLess, b, a);
    }
    case 'ite':
      return choice(a, b, c);
    case 'truncate':
    case 'zeroExtend':
      return (index) => (index < a.width ? a.bit(index) : FALSE);
    case 'signExtend':
      return (index) => a.bit(Math.min(index, a.width - 1));
    default:
      throw new TooComplex();
  }
}

/** It throws `TooComplex` for floats, counts of bits, and products of two variables. */
export function symbolically(root: Term, inputs: readonly Symbolic[], logic: Decisions): Symbolic {
  const known = new Map<Term, Symbolic>();
  const read = (term: Term): Symbolic => {
    if (term.primitive === 'input') return inputs[Number(term.value)] as Symbolic;
    if (term.primitive === 'constant') return fixed(term.value, term.bits);
    let result = known.get(term);
    if (!result) {
      const args = term.args.map(read);
      const isFixed = args.every((arg) => arg.isFixed);
      result = new Symbolic(term.bits, bitsOfTerm(term, args, logic), isFixed);
      known.set(term, result);
    }
    return result;
  };
  return read(root);
}
