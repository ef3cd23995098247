/** Guesses at what a word is, from its values for a few inputs. A guess counts for nothing until it is proved. */
import { type Cone, placeOf, type Word } from '../../../core/analysis/cone.js';
import type { Viewer } from '../../../core/analysis/view.js';
import { type Decision, TRUE } from '../../../core/semantics/decisions.js';
import * as i from '../../../core/semantics/integer.js';
import { Bindings, constant, type Expression, someLeaf } from '../../../core/semantics/operation.js';
import type { Symbolic } from '../../../core/semantics/symbolic.js';
import { IdMap } from '../../../support/id-map.js';
import { FIRST, LANE_OPERATIONS, type LaneOperation, SECOND } from './lane-operations.js';

const SAMPLES = Array.from({ length: 16 }, (_, sample) => sample);
const MOST_WORDS = 24;
const MOST_CONSTANTS = 8;
/** Half of all bytes are one of these, so that comparisons come out both ways. */
const EDGES = [0, 0, 0, 1, 0x7f, 0x80, 0xff, 0xff];

interface Sampled {
  readonly expression: Expression;
  readonly values: readonly number[];
}

function sampleByte(sample: number, byte: number): number {
  // In some samples, one lane of all words has the same byte, so that tests for equality come out both ways.
  const source = sample >> 2 === (byte & 3) && sample & 1 ? 0 : byte + 1;
  const seed = Math.imul(sample + 1, 0x9e3779b1) ^ Math.imul(source, 0x85ebca6b);
  const mixed = Math.imul(seed ^ (seed >>> 15), 0x2c1b3c6d);
  return mixed < 0 ? (EDGES[(mixed >>> 28) & 7] as number) : (mixed >>> 20) & 0xff;
}

const knownSamples = new IdMap<number>();

/** A variable's value in each sample, as the bits of a word. */
function samplesOf(rank: number): number {
  const known = knownSamples.get(rank);
  if (known !== undefined) return known;
  const { bit, byte } = placeOf(rank);
  return knownSamples.set(
    rank,
    SAMPLES.reduce((all, sample) => all | (((sampleByte(sample, byte) >> bit) & 1) << sample), 0),
  );
}

const bytesOf = (word: number): number[] => [0, 8, 16, 24].map((offset) => (word >>> offset) & 0xff);
const wordOf = (bytes: readonly number[]): number =>
  bytes.reduce((word, byte, index) => word | ((byte & 0xff) << (8 * index)), 0) >>> 0;
const fixedWord = (value: number): Sampled => ({ expression: constant(value, 32), values: SAMPLES.map(() => value) });

/** For each byte, whether it ever changes. */
const changes = ({ values }: Sampled): boolean[] =>
  bytesOf(values.reduce((changed, value) => changed | (value ^ (values[0] as number)), 0)).map((byte) => byte !== 0);

export class Guesses {
  private readonly evaluate: (decision: Decision) => number;
  private readonly result: Sampled;
  private readonly words: (Word & Sampled)[];

  constructor(
    private readonly root: Word,
    private readonly cone: Cone,
    private readonly viewer: Viewer,
  ) {
    this.evaluate = cone.logic.evaluator(samplesOf);
    this.result = this.sampled(root);
    const wanted = changes(this.result);
    const others = cone.words.filter(({ held }) => held.value !== root.held.value);
    this.words = others
      .filter(({ bits }) => wanted.every((isWanted, byte) => !isWanted || variesIn(bits, byte)))
      .map((word) => ({ ...word, ...this.sampled(word) }))
      .filter(({ values }) => values.some((value) => value !== (value & 0xff) * 0x01010101))
      .slice(-MOST_WORDS);
  }

  /** One operation on each byte, or each half, of two words. */
  *lanewise(): Generator<Expression> {
    const shared = this.constantsInCode();
    const pairs = this.words.flatMap((a) => {
      const constants = [...this.constantsFor(a), ...shared].map(fixedWord);
      return [...[...this.words, ...constants].map((b) => [a, b] as const), ...constants.map((b) => [b, a] as const)];
    });
    for (const operation of LANE_OPERATIONS)
      for (const [a, b] of pairs)
        if (this.agrees(operation, a, b))
          for (const way of operation.ways)
            if (a === b || someLeaf(way, (leaf) => leaf === SECOND))
              yield this.viewer.instantiate(way, new Bindings([FIRST, a.expression, SECOND, b.expression]));
  }

  /** Each byte of a word picks one of eight bytes, which are constant or lie in two registers. */
  *lookups(): Generator<Expression> {
    const results = this.result.values.map(bytesOf);
    for (const { expression, values } of this.words) {
      const selectors = i.and(expression, 0x07070707);
      const entries = values.map((value) => bytesOf(value & 0x07070707));
      const holds = (word: Sampled, first: number): boolean =>
        entries.every((row, sample) =>
          row.every(
            (entry, lane) =>
              (entry & 4) !== first || bytesOf(word.values[sample] as number)[entry & 3] === results[sample]?.[lane],
          ),
        );
      const half = (first: number): Expression | undefined => {
        const seen = [0, 1, 2, 3].map((entry) => results.flat()[entries.flat().indexOf(first + entry)] ?? 0);
        return [fixedWord(wordOf(seen)), ...this.words].find((word) => holds(word, first))?.expression;
      };
      const low = half(0);
      const high = low && half(4);
      if (low && high) yield i.perm(high, low, selectors);
    }
  }

  private sampled({ held, bits }: Word): Sampled {
    const values = SAMPLES.map(() => 0);
    for (let index = 0; index < 32; index++) {
      const cases = this.evaluate(bits.bit(index));
      for (const sample of SAMPLES)
        values[sample] = ((values[sample] as number) | (((cases >> sample) & 1) << index)) >>> 0;
    }
    return { expression: held, values };
  }

  /** llc may have moved a byte's constant to the top of a half, or changed a bound by one. */
  private constantsInCode(): number[] {
    const bytes = new Set([...this.cone.constants].map((value) => value & 0xff || (value >> 8) & 0xff));
    return [...bytes]
      .slice(0, MOST_CONSTANTS)
      .flatMap((byte) => [byte, byte + 1, -byte].map((each) => wordOf([each, each, each, each])));
  }

  /** What would have to be added to the word, and those of its bits that the result repeats. */
  private constantsFor({ bits, values }: Word & Sampled): number[] {
    const own = bytesOf(values[0] as number);
    const added = bytesOf(this.result.values[0] as number).map((byte, index) => byte - (own[index] as number));
    let tested = 0;
    for (let index = 0; index < 32; index++)
      if (bits.bit(index) > TRUE && bits.bit(index) === this.root.bits.bit(index)) tested |= 1 << index;
    return [wordOf(added), tested >>> 0];
  }

  private agrees({ width, onLane }: LaneOperation, a: Sampled, b: Sampled): boolean {
    const mask = (1 << width) - 1;
    for (const sample of SAMPLES)
      for (let offset = 0; offset < 32; offset += width) {
        const x = ((a.values[sample] as number) >>> offset) & mask;
        const y = ((b.values[sample] as number) >>> offset) & mask;
        if ((onLane(x, y) ^ ((this.result.values[sample] as number) >>> offset)) & mask) return false;
      }
    return true;
  }
}

function variesIn(bits: Symbolic, byte: number): boolean {
  for (let index = 8 * byte; index < 8 * byte + 8; index++) if (bits.bit(index) > TRUE) return true;
  return false;
}
