/** Random valid programs in selected MIR: rules' patterns, memory, and every shape of control flow that llc writes. */
import type { Leaf } from '../../dist/core/analysis/resolve.js';
import { immediate, physical } from '../../dist/core/ir/fixed-operands.js';
import { DEF } from '../../dist/core/ir/flags.js';
import { type Block, type Operand, Value } from '../../dist/core/ir/graph.js';
import { use } from '../../dist/core/ir/operand.js';
import * as i from '../../dist/core/semantics/integer.js';
import { constant, slice } from '../../dist/core/semantics/operation.js';
import { scalarOffsetUnit } from '../../dist/core/target/offsets.js';
import { classNamed } from '../../dist/core/target/registers.js';
import type { Target } from '../../dist/core/target/target.js';
import { RULES } from '../../dist/opt/passes/catalog.js';
import { blockOperand } from '../../dist/opt/rewrite/graph-editor.js';
import { inRegister } from '../../dist/opt/select/registers.js';
import { Selector } from '../../dist/opt/select/selector.js';
import { CodeBuilder, must, Unbuildable } from './code-builder.js';
import { Dice } from './dice.js';

const DEEPEST_NESTING = 2;

class ProgramBuilder extends CodeBuilder {
  private depth = 0;
  /** Computations to repeat elsewhere, which gives the sharing pass work. */
  private readonly repeatable = [0, 1].map(() =>
    this.dice.pick([i.add, i.mul, i.xor])(this.dice.pick(this.vectors), this.dice.pick(this.scalars)),
  );

  statements(count: number): void {
    const { dice } = this;
    const simple = [this.pattern, this.pattern, this.pattern, this.repetition, this.scalarLoads, this.access];
    const compound = [this.divergentIf, this.divergentIf, this.flaggedIf, this.loop];
    for (let index = 0; index < count; index++)
      dice.pick(this.depth < DEEPEST_NESTING && dice.oneIn(3) ? compound : simple).call(this);
  }

  /** Straight-line code that the target turns out not to have is left out. */
  private attempt(build: () => Leaf[]): void {
    let words: Leaf[] = [];
    this.plan.tryStep(() => {
      try {
        words = build();
        return true;
      } catch (error) {
        if (error instanceof Unbuildable) return false;
        throw error;
      }
    });
    for (const word of words)
      if (word.kind === 'slice') (word.value.bank === 'sgpr' ? this.scalars : this.vectors).push(word);
  }

  private pattern(): void {
    const unit = this.dice.oneIn(4) ? 'scalar' : 'vector';
    this.attempt(() => this.words(this.instance(this.dice.pick(RULES).from, unit), unit));
  }

  private repetition(): void {
    this.attempt(() => [this.emit(i.sub(this.dice.pick(this.repeatable), this.latest), 'vector')]);
  }

  private scalarLoads(): void {
    this.attempt(() =>
      [0, 1, 2].map(() => {
        const result = Value.fresh('sreg_32_xm0_xexec');
        const offset = (4 * this.dice.below(8)) / scalarOffsetUnit(this.target);
        const base = must(this.base.kind === 'slice' && this.base.value);
        this.plan.emit('S_LOAD_DWORD_IMM', [result], [use(base), immediate(offset), immediate(0)]).memory =
          '(dereferenceable invariant load (s32), addrspace 4)';
        return slice(result, 0, 32);
      }),
    );
  }

  private access(): void {
    this.attempt(() => {
      const index = this.emit(
        i.add(i.and(this.dice.pick(this.vectors), 0xfc), this.dice.pick([4, 64, 5000])),
        'vector',
      );
      this.store(index, this.latest);
      return [this.load(index)];
    });
  }

  private get latest(): Leaf {
    return this.vectors.at(-1) as Leaf;
  }

  private register(leaf: Leaf, className = 'vgpr_32'): Value {
    return must(inRegister(leaf, classNamed(className), this.plan));
  }

  private newMask(): Value {
    return Value.fresh(this.target.maskClass.name);
  }

  private mask(unit: 'scalar' | 'vector'): Value {
    return this.register(must(new Selector(this.plan).computeMask(this.operand(1, unit))), this.target.maskClass.name);
  }

  private jump(target: Block): void {
    this.plan.emit('S_BRANCH', [], [blockOperand(target)]);
  }

  private phi(className: string, ...inputs: [Value, Block][]): Value {
    const result = Value.fresh(className);
    this.plan.emit(
      'PHI',
      [result],
      inputs.flatMap(([value, block]): Operand[] => [use(value), blockOperand(block)]),
    );
    return result;
  }

  /** Fills a block. What it computes is out of scope afterwards, but for the value that comes back. */
  private arm(block: Block, finish: () => void): [Value, Block] {
    const sizes = [this.vectors.length, this.scalars.length] as const;
    this.enter(block);
    this.depth++;
    this.statements(1);
    const result = this.register(this.latest);
    finish();
    this.depth--;
    [this.vectors.length, this.scalars.length] = sizes;
    return [result, this.plan.block];
  }

  private undefinedValue(): Value {
    const value = Value.fresh('vgpr_32');
    this.plan.emit('IMPLICIT_DEF', [value], []);
    return value;
  }

  private divergentIf(): void {
    const [hasElse, saved, then, flow] = [this.dice.oneIn(2), this.newMask(), this.addBlock(), this.addBlock()];
    const condition = this.mask('vector');
    const skipped: [Value, Block] = [
      hasElse ? this.undefinedValue() : this.register(this.dice.pick(this.vectors)),
      this.plan.block,
    ];
    this.plan.emit('SI_IF', [saved], [use(condition), blockOperand(flow)]);
    this.jump(then);
    const taken = this.arm(then, () => this.jump(flow));
    this.enter(flow);
    let [result, restored] = [this.phi('vgpr_32', skipped, taken), saved];
    if (hasElse) {
      const [other, join] = [this.addBlock(), this.addBlock()];
      restored = this.newMask();
      this.plan.emit('SI_ELSE', [restored], [use(saved), blockOperand(join)]);
      this.jump(other);
      const otherwise = this.arm(other, () => this.jump(join));
      this.enter(join);
      result = this.phi('vgpr_32', [result, flow], otherwise);
    }
    this.plan.emit('SI_END_CF', [], [use(restored)]);
    this.vectors.push(slice(result, 0, 32));
  }

  private branchOn(mask: Value, taken: Block, other: Block): void {
    const isWave32 = this.target.waveSize === 32;
    const active = this.newMask();
    this.plan.emit(
      `S_${this.dice.pick(['AND', 'ANDN2'])}_B${this.target.waveSize}`,
      [active],
      [physical(isWave32 ? 'exec_lo' : 'exec'), use(mask)],
    );
    this.plan.emit('COPY', [physical(isWave32 ? 'vcc_lo' : 'vcc', DEF)], [use(active)]);
    this.plan.emit(this.dice.pick(['S_CBRANCH_VCCNZ', 'S_CBRANCH_VCCZ']), [], [blockOperand(taken)]);
    this.jump(other);
  }

  /** A uniform if as llc structures it: a flag says whether the second arm is still to run. */
  private flaggedIf(): void {
    const [first, flow, second, join] = [this.addBlock(), this.addBlock(), this.addBlock(), this.addBlock()];
    const maskClass = this.target.maskClass.name;
    const flag = (): [Value, Block] => [
      this.dice.oneIn(5) ? this.mask('scalar') : this.register(constant(this.dice.below(2), 1), maskClass),
      this.plan.block,
    ];
    const [flags, skipped] = [[flag()], this.register(this.dice.pick(this.vectors))];
    const head = this.plan.block;
    this.branchOn(this.mask('scalar'), flow, first);
    const taken = this.arm(first, () => {
      flags.push(flag());
      this.jump(flow);
    });
    this.enter(flow);
    const merged = this.phi('vgpr_32', [skipped, head], taken);
    this.vectors.push(slice(merged, 0, 32));
    this.branchOn(this.phi(maskClass, ...flags), join, second);
    const otherwise = this.arm(second, () => this.jump(join));
    this.enter(join);
    this.vectors.push(slice(this.phi('vgpr_32', [merged, flow], otherwise), 0, 32));
  }

  /** Lanes leave at different rounds, so a scalar counter read after the loop differs between them. */
  private loop(): void {
    const [body, exit, maskClass] = [this.addBlock(), this.addBlock(), this.target.maskClass.name];
    const limit = this.emit(i.and(this.dice.pick(this.vectors), 3), 'vector');
    const [start, none, initial, head] = [
      this.register(constant(0, 32), 'sreg_32'),
      this.register(constant(0, 1), maskClass),
      this.register(this.latest),
      this.plan.block,
    ];
    const [nextRound, broken, nextValue] = [Value.fresh('sreg_32'), this.newMask(), Value.fresh('vgpr_32')];
    const latch = this.addBlock();
    this.jump(body);
    this.enter(body);
    const round = slice(this.phi('sreg_32', [start, head], [nextRound, latch]), 0, 32);
    const brokenBefore = this.phi(maskClass, [none, head], [broken, latch]);
    this.vectors.push(slice(this.phi('vgpr_32', [initial, head], [nextValue, latch]), 0, 32));
    const scalarCount = this.scalars.push(round) - 1;
    const [computed] = this.arm(body, () => this.jump(latch));
    this.scalars.length = scalarCount;
    this.enter(latch);
    this.plan.emit('COPY', [nextValue], [use(computed)]);
    this.plan.emit('S_ADD_I32', [nextRound], [use(round.value), immediate(1)]);
    const lastRound = slice(this.register(round), 0, 32);
    const isDone = this.register(this.emit(i.ule(limit, round), 'vector'), maskClass);
    this.plan.emit('SI_IF_BREAK', [broken], [use(isDone), use(brokenBefore)]);
    this.plan.emit('SI_LOOP', [], [use(broken), blockOperand(body)]);
    this.jump(exit);
    this.enter(exit);
    this.plan.emit('SI_END_CF', [], [use(broken)]);
    this.vectors.push(this.emit(i.add(slice(nextValue, 0, 32), lastRound), 'vector'));
  }
}

/** The MIR text of one function. The same seed and target always give the same text. */
export function randomProgram(seed: number, target: Target): string {
  const dice = new Dice(seed);
  const builder = new ProgramBuilder(`program${seed}`, target, dice);
  builder.statements(1 + dice.below(3));
  for (const word of [...builder.vectors.slice(4).slice(-3), ...builder.scalars.slice(4).slice(-3)]) builder.keep(word);
  return builder.toText();
}
