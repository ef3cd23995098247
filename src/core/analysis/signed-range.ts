/** Bounds of a word as a signed number. Known bits have none for a value that may be a little above or below 0. */
import { decode } from '../isa/decode.js';
import * as i from '../semantics/integer.js';
import type { Expression, Node, Slice } from '../semantics/operation.js';
import { factsOf } from './known-bits.js';
import type { Viewer } from './view.js';

export type Range = readonly [least: number, most: number];

/** A chain of dot products is the deepest that real code needs. */
const MOST_STEPS = 48;

const ofWidth = (bits: number): Range => [-(2 ** (bits - 1)), 2 ** (bits - 1) - 1];
const ANY = ofWidth(32);
/** Four products of bytes, each of which may be signed or not. */
const BYTE_DOT: Range = [4 * -128 * 255, 4 * 255 * 255];

export const isWithin = ([least, most]: Range, bits: number): boolean =>
  least >= -(2 ** (bits - 1)) && most < 2 ** (bits - 1);

const spanning = (...numbers: number[]): Range => [Math.min(...numbers), Math.max(...numbers)];
const unwrapped = (range: Range): Range => (isWithin(range, 32) ? range : ANY);
const sum = (a: Range, b: Range): Range => unwrapped([a[0] + b[0], a[1] + b[1]]);
const product = (a: Range, b: Range): Range => unwrapped(spanning(...a.flatMap((x) => b.map((y) => x * y))));

class Search {
  private steps = 0;

  constructor(private readonly viewer: Viewer) {}

  of(expression: Expression): Range {
    const { min, max } = factsOf(expression, this.viewer.survey);
    const [least, most] = [Number(min) | 0, Number(max) | 0];
    const known: Range = least <= most && Number(max) - Number(min) === most - least ? [least, most] : ANY;
    if (known[0] === known[1] || ++this.steps > MOST_STEPS) return known;
    const node = expression.kind === 'slice' ? (this.viewer.expand(expression) ?? expression) : expression;
    const found = node.kind === 'node' ? this.ofNode(node) : node.kind === 'slice' ? this.ofOrigin(node) : ANY;
    return [Math.max(known[0], found[0]), Math.min(known[1], found[1])];
  }

  private ofOrigin({ value: { definition, bits } }: Slice): Range {
    if (!definition || bits !== 32 || !this.viewer.canRedo(definition)) return ANY;
    const { access, traits, form, hasPlainResult, modifiers } = decode(definition);
    if (access?.kind === 'load' && access.extension === 'sign' && access.half === undefined && access.bytes > 0)
      return ofWidth(8 * access.bytes);
    const position = traits.isByteDot && hasPlainResult && !modifiers?.lanes ? form?.slots[2]?.source : undefined;
    const addend = typeof position === 'number' && this.viewer.operand(definition, position, 32);
    return addend ? sum(BYTE_DOT, this.of(addend)) : ANY;
  }

  private ofNode({ operation: { family }, args }: Node): Range {
    const [a, b, c] = args as [Expression, Expression, Expression];
    const count = (last: Expression): number => (last.kind === 'constant' ? Number(last.value) & 31 : 0);
    const factor = (source: Expression): Range => {
      const range = this.of(source);
      return family === i.mul || isWithin(range, 24) ? range : ofWidth(24);
    };
    switch (family) {
      case i.add:
        return sum(this.of(a), this.of(b));
      case i.sub:
        return sum(this.of(a), product(this.of(b), [-1, -1]));
      case i.mul:
      case i.smul24:
        return product(factor(a), factor(b));
      case i.shl:
        return count(b) ? product(this.of(a), spanning(2 ** count(b))) : ANY;
      case i.ashr:
        return b.kind === 'constant'
          ? spanning(...this.of(a).map((end) => end >> count(b)))
          : spanning(0, ...this.of(a));
      case i.sbfe:
        return count(c) ? ofWidth(count(c)) : ANY;
      case i.sbfePacked: {
        const width = b.kind === 'constant' ? (Number(b.value) >> 16) & 127 : 0;
        return width > 0 && width < 32 ? ofWidth(width) : ANY;
      }
      case i.sext16:
        return ofWidth(16);
      case i.select:
        return spanning(...this.of(b), ...this.of(c));
      case i.smin:
      case i.smax: {
        const [x, y, pick] = [this.of(a), this.of(b), family === i.smin ? Math.min : Math.max];
        return [pick(x[0], y[0]), pick(x[1], y[1])];
      }
      default:
        return ANY;
    }
  }
}

export const signedRangeOf = (word: Expression, viewer: Viewer): Range => new Search(viewer).of(word);
