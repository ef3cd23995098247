/** Random kernels. A kernel is a tree of statements, each with a seed of its own, and stays valid when any is removed. */
import { mix } from '../../../dist/check/machine/random.js';
import { type Target, targetFor } from '../../../dist/core/target/target.js';
import { STAGES } from '../../../dist/toolchain/llvm/stages.js';
import { Dice } from '../dice.js';
import { CONDITIONS, EXCHANGES, type Idiom, SHUFFLES, VALUES, WINDOWS } from './idioms.js';
import { COUNTERS, INDEX_IDIOMS, neighbourIndices, tiledIndex } from './indices.js';
import { COLUMNS, loadInput } from './inputs.js';
import { ITEMS, type Kernel, KernelWriter, literal, type Side, shapeOf, spelled, type Type, type Value } from './ir.js';
import type { Setting } from './machines.js';

const KINDS = {
  value: 20,
  load: 2,
  array: 2,
  shuffle: 1,
  atomic: 1,
  guarded: 1,
  neighbours: 1,
  tile: 1,
  if: 3,
  loop: 2,
};
const WEIGHTED_KINDS = Object.entries(KINDS).flatMap(
  ([kind, weight]) => Array(weight).fill(kind) as Statement['kind'][],
);

export interface Statement {
  readonly seed: number;
  readonly kind: keyof typeof KINDS;
  /** The arms of a branch, or what a loop does before and after its early exit. */
  readonly parts: readonly (readonly Statement[])[];
}

export interface Plan {
  readonly seed: number;
  readonly statements: readonly Statement[];
}

export function randomPlan(seed: number): Plan {
  const dice = new Dice(seed);
  const list = (length: number, depth: number): Statement[] =>
    Array.from({ length }, () => {
      const drawn = dice.pick(WEIGHTED_KINDS);
      const isNested = drawn === 'if' || drawn === 'loop';
      const parts = isNested && depth < 2 ? [list(1 + dice.below(2), depth + 1), list(dice.below(3), depth + 1)] : [];
      return { seed: dice.next(), kind: isNested && !parts.length ? 'value' : drawn, parts };
    });
  return { seed, statements: list(3 + dice.below(5), 0) };
}

const TYPES = 'i8 i16 i16 i32 i32 i32 i64 i64 f16 f32 f32 f64 v2i16 v4i8 v2i32 v2f16 v2f32'.split(' ');
const INTEGERS =
  '1 2 3 4 5 8 15 16 31 32 64 65 100 255 256 4095 32767 65535 -1 -2 -16 -17 -256 0x12345678 0x7fffffff 0x80000000 0xffffffff 0x100000000 0xff00ff00ff'.split(
    ' ',
  );
const FLOATS = '0.5 1 -1 2 4 -0.5 3 0.1 255 -100.25 0'.split(' ');
const ARRAY_LENGTH = 4;

interface Known extends Value {
  /** What a choice among values goes by, so that removing one statement disturbs few others. */
  readonly key: number;
  isUniform: boolean;
  isUsed: boolean;
}

class Generator {
  private scope: Known[] = [];
  private readonly types: Type[];
  private readonly arrays = new Map<string, string>();
  private readonly inputs = new Map<string, Value>();
  private readonly around: Statement['kind'][] = [];
  private dice: Dice;
  /** The statement reads uniform values only. */
  private isUniform = false;

  constructor(
    private readonly writer: KernelWriter,
    private readonly target: Target,
    private readonly seed: number,
    private readonly isForGlobalIsel: boolean,
  ) {
    this.dice = new Dice(seed);
    this.types = ['i32', this.dice.pick(TYPES), this.dice.pick(TYPES)];
  }

  /** Writes the statements, and returns the values that they define. These leave the scope. */
  block(statements: readonly Statement[], then: () => void = () => {}): Known[] {
    const start = this.scope.length;
    this.run(statements);
    then();
    return this.scope.splice(start);
  }

  /** Most values that are used are not stored as well, so that they can be fused into their users. */
  output(values: readonly Known[]): void {
    for (const value of values) if (!value.isUsed || value.key % 8 === 0) this.writer.output(value);
  }

  private run(statements: readonly Statement[]): void {
    const { dice, isUniform } = this;
    for (const statement of statements) {
      this.dice = new Dice(statement.seed);
      this.isUniform = mix(this.seed, 1) % 4 === 0 ? !this.dice.oneIn(6) : this.dice.oneIn(5);
      this[statement.kind](statement);
    }
    [this.dice, this.isUniform] = [dice, isUniform];
  }

  private define(value: Value, isUniform = this.isUniform): void {
    this.scope.push({ ...value, key: this.dice.next(), isUniform, isUsed: false });
  }

  private input(type: Type, region?: string): Value {
    const { writer, dice, isUniform } = this;
    const [column, index] = [dice.below(COLUMNS - 1), dice.below(8)];
    const key = `${type} ${region} ${isUniform ? index : `column ${column}`}`;
    const place = isUniform ? literal(`${(this.seed % 56) + index}`, 'i32') : writer.id;
    const value =
      this.inputs.get(key) ?? writer.atEntry(() => loadInput(writer, type, isUniform ? 0 : column, place, region));
    this.inputs.set(key, value);
    return value;
  }

  private pick(type: Type, among = this.scope): Value {
    const salt = this.dice.next();
    const rank = ({ key, isUsed }: Known): number => (mix(salt, key) % 100) + (isUsed ? 0 : 70);
    const [best] = among
      .filter((each) => each.type === type && (each.isUniform || !this.isUniform) && rank(each) >= 70)
      .sort((a, b) => rank(b) - rank(a));
    if (best) return Object.assign(best, { isUsed: true });
    return type === 'i1' ? this.compute('(icmp.slt a b)', 'i32', () => this.input('i32')) : this.input(type);
  }

  private condition(depth = 0): Value {
    const usable = depth < 2 ? CONDITIONS : CONDITIONS.filter(({ text }) => !/\bp\b/.test(text));
    if (this.dice.oneIn(4)) return this.pick('i1');
    const value = this.idiom(usable, depth + 1);
    this.scope.push({ ...value, key: this.dice.next(), isUniform: this.isUniform, isUsed: true });
    return value;
  }

  private compute(text: string, type: Type, lookUp = (word: string) => this.pick(word.split(':')[1] ?? type)): Value {
    return this.writer.compute(text, lookUp);
  }

  private idiom(idioms: readonly Idiom[], depth = 0): Value {
    const { dice, target } = this;
    const wanted = dice.pick([...this.types, ...this.scope.slice(-2).map(({ type }) => type)]);
    const usable = (type: Type): Idiom[] =>
      idioms.filter(({ types, cpus }) => types.includes(type) && cpus.test(target.cpu));
    const type = usable(wanted).length ? wanted : 'i32';
    const { bits, isFloat } = shapeOf(type);
    const [choice, constants] = [dice.next(), isFloat ? FLOATS : INTEGERS];
    const [K, L, S, R] = [dice.pick(constants), dice.pick(constants), dice.below(bits), dice.below(bits)];
    const words: Record<string, string | number> = { K, L, S, R, N: bits, M: bits - 1, V: target.waveSize };
    const sides = dice
      .pick(usable(type))
      .text.replace(/\{(.*?)\}/g, (_, list: string) => list.split(',')[choice % list.split(',').length] as string)
      .replace(/[KLSRNMV]/g, (letter) => `${words[letter]}`)
      .split(' | ');
    // Both sides must draw the same operands, whichever of them they name.
    const names = new Set(sides.join(' ').match(/(?<=[ (])[abcpq](:\w+)?(?=[ )])/g));
    const operands = new Map(
      [...names].map((name) => [
        name,
        /[pq]/.test(name) ? this.condition(depth) : this.pick(name.split(':')[1] ?? type),
      ]),
    );
    const text = (this.writer.side === 'gpu' ? sides[0] : sides.at(-1)) as string;
    return this.writer.compute(text, (name) => operands.get(name) as Value);
  }

  value(): void {
    // Behind a waterfall loop, GlobalISel makes the copies for a phi before it has switched the lanes on again.
    this.define(this.idiom(!this.isForGlobalIsel && this.dice.oneIn(30) ? WINDOWS : [...VALUES, ...INDEX_IDIOMS]));
  }

  shuffle(): void {
    const idioms = this.around.includes('loop') ? VALUES : this.around.length ? SHUFFLES : [...SHUFFLES, ...EXCHANGES];
    this.isUniform = false;
    this.define(this.idiom(idioms));
  }

  /** The index is in bounds, though at times only because a 32-bit sum wraps. */
  load(): void {
    const { dice } = this;
    const [type, step] = [dice.pick(this.types), dice.below(32)];
    const text = dice.pick([
      `(zext.i64 (add negative ${ITEMS + step}))`,
      `(add (sext.i64 negative) ${ITEMS + step})`,
      `(zext.i64 (add.nuw small ${step}))`,
      `(sext.i64 (add.nsw small ${step}))`,
      `(zext.i64 (add (and a 63) ${step}))`,
      `(zext.i64 (or (shl (and a 31) 1) 1))`,
    ]);
    const index = this.compute(text, 'i32', (word) => (word === 'a' ? this.pick('i32') : this.input('i32', word)));
    for (let count = 1 + dice.below(2); count > 0; count--)
      this.define(
        loadInput(
          this.writer,
          type,
          0,
          this.compute(`(add a ${count - 1})`, 'i64', () => index),
        ),
      );
  }

  /** Loads of neighbouring elements, at times each behind a guard. */
  neighbours(): void {
    const { dice } = this;
    const [type, isGuarded] = [dice.pick(this.types), dice.oneIn(3)];
    const start = dice.oneIn(2) ? this.pick('i32') : this.input('i32', 'negative');
    for (const text of neighbourIndices((items) => dice.pick(items))) {
      const load = (): void =>
        this.define(
          loadInput(
            this.writer,
            type,
            0,
            this.compute(text, 'i32', () => start),
          ),
        );
      if (isGuarded) this.branch(this.condition(), [load, () => {}]);
      else load();
    }
  }

  /** Loads from two arrays by one index. */
  tile(): void {
    const { dice, writer } = this;
    const start = writer.atEntry(() => loadInput(writer, 'i32', 0, literal(`${dice.below(ITEMS)}`, 'i32')));
    const text = tiledIndex((items) => dice.pick(items));
    const index = this.compute(text, 'i32', (word) => (word === 'a' ? this.pick('i32') : start));
    for (const type of ['i32', dice.pick(this.types)]) this.define(loadInput(writer, type, 0, index));
  }

  /** A store to and a load from an item's own array, in registers, scratch or LDS. */
  array(): void {
    const { writer, dice } = this;
    const [type, place] = [dice.pick(this.types), dice.pick(['private', 'volatile', 'lds'])];
    const flag = place === 'volatile' ? place : '';
    const create = (): string => {
      const base =
        place === 'lds'
          ? writer.element(
              writer.newLds(type, ARRAY_LENGTH * ITEMS),
              type,
              this.compute(`(mul id ${ARRAY_LENGTH})`, 'i32'),
            )
          : `ptr addrspace(5) ${writer.emit('', `alloca [${ARRAY_LENGTH} x ${spelled(type)}], addrspace(5)`).name}`;
      for (let index = 0; index < ARRAY_LENGTH; index++)
        writer.store(literal(`${index + 5}`, type), writer.element(base, type, literal(`${index}`, 'i32')), flag);
      return base;
    };
    const base = this.arrays.get(type + place) ?? writer.atEntry(create);
    this.arrays.set(type + place, base);
    const pointer = (): string =>
      writer.element(
        base,
        type,
        this.compute(dice.pick(['(and a 3)', '(add.nuw (and a 1) 2)', '(lshr a 30)', '1']), 'i32'),
      );
    writer.store(this.pick(type), pointer(), flag);
    this.define(writer.load(type, pointer(), flag), false);
  }

  atomic(): void {
    const { writer } = this;
    const pointer = writer.element(writer.newSlot('i32'), 'i32', this.compute('(and a 7)', 'i32'));
    const operation = this.dice.pick(['add', 'xor', 'umax', 'or']);
    writer.emit('i32', `atomicrmw ${operation} ${pointer}, i32 ${this.pick('i32').name} monotonic`);
  }

  /** One sum indexes memory twice: in a branch where it cannot wrap and says so, and behind it, where it may. */
  guarded(): void {
    const { writer, dice } = this;
    const [type, step] = [dice.pick(this.types), ITEMS + dice.below(8)];
    const index = this.compute('(select p small negative)', 'i32', (word) =>
      word === 'p' ? this.condition() : this.input('i32', word),
    );
    const loadAt = (add: string): void =>
      this.define(
        loadInput(
          writer,
          type,
          0,
          this.compute(`(zext.i64 (${add} a ${step}))`, 'i32', () => index),
        ),
      );
    const isFirst = dice.oneIn(2);
    if (isFirst) loadAt('add');
    this.branch(
      this.compute('(icmp.sge a 0)', 'i32', () => index),
      [() => loadAt('add.nuw'), () => {}],
    );
    if (!isFirst) loadAt('add');
  }

  if({ parts }: Statement): void {
    this.branch(
      this.condition(),
      parts.map((part) => () => this.run(part)),
    );
  }

  private branch(condition: Value, writeArms: (() => void)[]): void {
    const { writer } = this;
    const [join, ...labels] = ['join', 'then', 'else'].map((prefix) => writer.fresh(prefix)) as [
      string,
      string,
      string,
    ];
    writer.lines.push(`br i1 ${condition.name}, label %${labels[0]}, label %${labels[1]}`);
    this.around.push('if');
    const arms = writeArms.map((write, index) => {
      writer.begin(labels[index] as string);
      const values = this.block([], write);
      writer.lines.push(`br label %${join}`);
      return { values, end: writer.label };
    });
    this.around.pop();
    writer.begin(join);
    for (const [index, { values, end }] of arms.entries()) {
      const other = arms[1 - index] as (typeof arms)[number];
      for (const value of values) {
        if (value.isUsed) continue;
        const { name } = this.alternativeTo(value, other.values);
        const phi = writer.fresh('%phi');
        writer.lines.push(`${phi} = phi ${spelled(value.type)} [${value.name}, %${end}], [${name}, %${other.end}]`);
        this.define({ type: value.type, name: phi }, this.isUniform && value.isUniform);
      }
    }
  }

  /** What a phi gives on the path that does not compute `value`. */
  private alternativeTo({ type }: Value, inOtherArm: readonly Known[]): Value {
    // GlobalISel keeps a phi of scalar values in an SGPR even behind a divergent branch, which is wrong.
    if (this.isForGlobalIsel && !this.isUniform) return this.input(type);
    if (this.dice.oneIn(4)) return literal(`${this.dice.below(2)}`, type);
    const among = [...this.scope, ...inOtherArm].filter(({ name }) => !name.startsWith('%phi'));
    // A condition that has to be computed must not stand between the phis.
    return this.writer.atEntry(() => this.pick(type, among));
  }

  loop({ parts: [before = [], after = []] }: Statement): void {
    const { writer, dice } = this;
    const [header, rest, exit] = ['loop', 'rest', 'exit'].map((prefix) => writer.fresh(prefix)) as [
      string,
      string,
      string,
    ];
    const trips = this.compute('(and a 3)', 'i32');
    const [first, step, test] = dice.pick(COUNTERS);
    const starts = [literal(first, 'i32'), this.pick(dice.pick(this.types)), this.pick(dice.pick(this.types))];
    const [from, known] = [writer.label, this.scope.length];
    writer.lines.push(`br label %${header}`);
    writer.begin(header);
    const firstPhi = writer.lines.length;
    const phis = starts.map((start) => writer.emit(start.type, `phi ${spelled(start.type)} [${start.name}, %${from}]`));
    for (const phi of phis) this.define(phi);
    this.around.push('loop');
    this.run(before);
    if (after.length) writer.lines.push(`br i1 ${this.condition().name}, label %${exit}, label %${rest}`);
    if (after.length) writer.begin(rest);
    const nexts: Value[] = [];
    const inner = this.block(after, () => {
      for (const [index, phi] of phis.entries()) {
        const text = index ? `(${shapeOf(phi.type).isFloat ? 'fadd' : dice.pick(['add', 'xor'])} a b)` : step;
        nexts.push(this.compute(text, phi.type, (word) => (word === 'a' ? phi : this.pick(phi.type))));
      }
    });
    this.output(inner);
    this.around.pop();
    const again = this.compute(test, 'i32', (word) => (word === 'a' ? (phis[0] as Value) : trips));
    writer.lines.push(`br i1 ${again.name}, label %${header}, label %${exit}`);
    for (const [index, { name }] of nexts.entries()) writer.lines[firstPhi + index] += `, [${name}, %${writer.label}]`;
    writer.begin(exit);
    for (const value of this.scope.slice(known)) value.isUniform &&= this.isUniform;
    for (const value of this.scope.slice(known + 1, known + phis.length)) value.isUsed = false;
  }
}

export function writeKernel(
  { seed, statements }: Plan,
  name: string,
  side: Side,
  { cpu, features, stage }: Setting,
): Kernel {
  const writer = new KernelWriter(name, side);
  const generator = new Generator(writer, targetFor(cpu, features), seed, STAGES[stage].flags.length > 0);
  generator.output(generator.block(statements));
  return writer.finish();
}
