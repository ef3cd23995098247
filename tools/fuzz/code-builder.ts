/** Builds valid MIR from expressions, mostly one instruction for each operation, as a naive compiler would. */

import { Analysis } from '../../dist/core/analysis/analysis.js';
import type { Leaf } from '../../dist/core/analysis/resolve.js';
import { immediate, physical } from '../../dist/core/ir/fixed-operands.js';
import { flagBits, IMPLICIT } from '../../dist/core/ir/flags.js';
import { MachineFunction } from '../../dist/core/ir/function.js';
import { Block, Instruction, Value, VirtualOperand } from '../../dist/core/ir/graph.js';
import { joinHalves } from '../../dist/core/semantics/bits.js';
import * as f from '../../dist/core/semantics/float.js';
import { i32ToF32, u32ToF32 } from '../../dist/core/semantics/float-functions.js';
import * as i from '../../dist/core/semantics/integer.js';
import {
  constant,
  type Expression,
  isA,
  type Node,
  node,
  nodesOf,
  slice,
  type Variable,
} from '../../dist/core/semantics/operation.js';
import { LIBERTIES } from '../../dist/core/semantics/promises.js';
import { COMMENT } from '../../dist/core/target/opcodes.js';
import { classNamed } from '../../dist/core/target/registers.js';
import { TABLE_RELEASE } from '../../dist/core/target/releases.js';
import type { Target } from '../../dist/core/target/target.js';
import { writeBlocks } from '../../dist/formats/mir-text/body-writer.js';
import { Editor, UNOBSERVED } from '../../dist/opt/rewrite/editor.js';
import { GenericSelector } from '../../dist/opt/select/generic-selector.js';
import { asGeneric, newGeneric } from '../../dist/opt/select/generic-values.js';
import { Plan } from '../../dist/opt/select/plan.js';
import { inRegister, operandIn } from '../../dist/opt/select/registers.js';
import { Selector } from '../../dist/opt/select/selector.js';
import type { Dice } from './dice.js';

/** The target has no code for what was asked. */
export class Unbuildable extends Error {}

export function must<Result>(result: Result | undefined | false): Result {
  if (!result) throw new Unbuildable();
  return result;
}

const FLAG_CHOICES = [0, 0, flagBits('nuw'), flagBits('nsw'), flagBits('nuw', 'nsw')];
const SMALL_CONSTANTS = [0, 1, 2, 3, 4, 8, 16, 31, 40, 64, 128, 255, 504, 1023, 0xffff, -1, -16];
const FLOAT_CONSTANTS = [0, 1, 2, 0.5, -1, 10, 64, -126];

export class CodeBuilder {
  readonly fn: MachineFunction;
  readonly editor: Editor;
  plan!: Plan;
  readonly vectors: Leaf[] = [];
  readonly scalars: Leaf[] = [];
  /** The pointer that loads and stores go through. */
  readonly base: Leaf;
  private readonly results: Value[] = [];
  private readonly mode: Record<string, boolean>;
  private lastConstant = 0;

  constructor(
    name: string,
    readonly target: Target,
    readonly dice: Dice,
    readonly isGeneric = false,
  ) {
    this.fn = new MachineFunction(name, target);
    Object.assign(this.fn.traits, { release: TABLE_RELEASE, needsSelection: isGeneric });
    const keepsDenormals = !dice.oneIn(3);
    this.mode = {
      ieee: !dice.oneIn(3),
      'dx10-clamp': !dice.oneIn(3),
      'fp32-input-denormals': keepsDenormals,
      'fp32-output-denormals': keepsDenormals,
      'fp64-fp16-output-denormals': !dice.oneIn(8),
    };
    const entry = this.addBlock();
    this.editor = new Editor(new Analysis(this.fn), UNOBSERVED);
    this.enter(entry);
    for (let index = 0; index < 4; index++) {
      this.vectors.push(this.input(`vgpr${index}`, 32));
      this.scalars.push(this.input(`sgpr${index + 2}`, 32));
    }
    this.base = this.input('sgpr0_sgpr1', 64);
  }

  addBlock(): Block {
    const block = new Block(this.fn.blocks.length, this.fn);
    this.fn.blocks.push(block);
    return block;
  }

  enter(block: Block): void {
    if (this.plan) this.editor.commit(this.plan);
    this.plan = new Plan(this.editor.analysis, new Instruction(COMMENT, [], 0), block, undefined);
  }

  private input(name: string, bits: number): Leaf {
    const bank = name.startsWith('v') ? 'vgpr' : 'sgpr';
    const value = this.isGeneric ? newGeneric(bank, `s${bits}`) : Value.fresh(`${bank}_${bits}`);
    this.plan.block.liveIns.push(`$${name}`);
    this.plan.emit('COPY', [value], [physical(name)]);
    return slice(value, 0, bits);
  }

  /** Emits an expression whose variables `bind` gives. Now and then a subtree is left whole, for a fused instruction. */
  emit(
    root: Expression,
    unit: 'scalar' | 'vector',
    bind: (variable: Variable) => Expression = () => must<Expression>(undefined),
  ): Leaf {
    const { plan, dice } = this;
    const selector = new Selector(plan);
    const built = new Map<Expression, Expression>();
    const build = (expression: Expression, isRoot: boolean): Expression => {
      let result = built.get(expression);
      if (result) return result;
      if (expression.kind === 'node') {
        // The carry comes first, so that the instruction which gives it also gives the low half.
        const args = expression.args
          .toReversed()
          .map((arg) => build(arg, false))
          .reverse();
        const whole = plan.viewer.apply(expression.operation, args);
        const kept = whole.kind === 'node' || nodesOf(expression).length > 1 ? whole : node(expression.operation, args);
        const staysWhole = !isRoot && (isA(kept, f.fneg) || isA(kept, f.fabs) || dice.oneIn(5));
        result = kept.kind !== 'node' || staysWhole ? kept : this.compute(kept, unit, selector);
      } else result = expression.kind === 'variable' ? bind(expression) : expression;
      built.set(expression, result);
      return result;
    };
    const result = build(root, true);
    return result.kind === 'node' ? this.compute(result, unit, selector) : (result as Leaf);
  }

  private compute(expression: Node, unit: 'scalar' | 'vector', selector: Selector): Leaf {
    const { plan, dice } = this;
    const flags = expression.operation.usesMode
      ? dice.pick([0, flagBits('nnan')]) |
        (dice.oneIn(3) ? 0 : flagBits(...LIBERTIES)) |
        (dice.oneIn(8) ? 0 : flagBits('nofpexcept'))
      : isA(expression, i.or)
        ? dice.pick([0, 0, flagBits('disjoint')])
        : isA(expression, i.add) || isA(expression, i.shl)
          ? dice.pick(FLAG_CHOICES)
          : 0;
    if (this.isGeneric)
      return must(
        new GenericSelector(plan).compute(
          node(expression.operation, expression.args, flags),
          unit === 'scalar' ? 'sgpr' : 'vgpr',
        ),
      );
    const isNegation = isA(expression, i.xor) && expression.bits === 1;
    const leaf = must((isNegation && selector.computeDirectly(expression, unit)) || selector.compute(expression, unit));
    const maker = leaf.kind === 'slice' ? leaf.value.definition : undefined;
    if (
      flags &&
      maker &&
      maker === plan.previous &&
      maker.defCount === 1 &&
      isA(plan.viewer.formOf(maker, false)?.results[0], expression.operation.family)
    ) {
      plan.instructions.pop();
      plan.add(maker.withOperands(maker.copyOperands(), maker.opcode, flags));
    }
    return leaf.kind === 'slice' && leaf.value.bank === 'scc' && dice.oneIn(2)
      ? must(selector.computeMask(leaf))
      : leaf;
  }

  constant(bits: number, isFloat: boolean): Expression {
    const { dice } = this;
    if (isFloat && !dice.oneIn(6)) return f.floatConstant(dice.pick(FLOAT_CONSTANTS), bits);
    // Guards often relate two constants: as complements, or as shift counts that add up to the width.
    this.lastConstant =
      dice.pick([
        dice.pick(SMALL_CONSTANTS),
        dice.pick(SMALL_CONSTANTS),
        dice.word('integer'),
        ~this.lastConstant,
        32 - this.lastConstant,
      ]) | 0;
    return constant(
      bits === 64 && dice.oneIn(8) ? joinHalves(dice.word('integer'), dice.word('integer')) : this.lastConstant,
      bits,
    );
  }

  /** A value of any width from what has been computed so far, sometimes with known bits, a bound, or in canonical form. */
  operand(bits: number, unit: 'scalar' | 'vector', isFloat = false): Expression {
    const { dice } = this;
    const word = (): Leaf => dice.pick((unit === 'scalar' || dice.oneIn(6) ? this.scalars : this.vectors).slice(-6));
    if (bits === 1)
      return this.emit(
        dice.pick([i.ult, i.slt, i.ne, i.eq])(word(), dice.oneIn(2) ? word() : this.constant(32, false)),
        unit,
      );
    const narrowed = (): Expression => {
      const masked = dice.oneIn(8) ? i.ashr(word(), 24) : i.and(word(), dice.pick([1, 0xff, 0xff, 0xfff0]));
      return dice.oneIn(2)
        ? word()
        : this.emit(dice.oneIn(3) ? i.or(dice.oneIn(3) ? word() : masked, 0x100) : masked, unit);
    };
    const plain =
      bits === 64
        ? i.pair(narrowed(), dice.oneIn(3) ? 0 : word())
        : bits === 16
          ? i.low16(narrowed())
          : isFloat
            ? word()
            : narrowed();
    if (!isFloat || unit !== 'vector' || dice.oneIn(2)) return this.emit(plain, unit);
    return this.emit(dice.oneIn(4) ? f.fma(plain, plain, f.floatConstant(2, bits)) : f.fadd(plain, plain), unit);
  }

  /** Emits a rule's pattern, with fresh values for its variables. An address is loaded from. `reusesInner` gives some inner results a second use. */
  instance(pattern: Node, unit: 'scalar' | 'vector', reusesInner = false): Leaf {
    const isFloat = (variable: Variable): boolean =>
      nodesOf(pattern).some(
        ({ operation, args }) =>
          operation.usesMode && ![i32ToF32, u32ToF32].includes(operation.family) && args.includes(variable),
      );
    const usesFloats = nodesOf(pattern).some(({ operation }) => operation.usesMode);
    const variables = new Set(nodesOf(pattern).flatMap(({ args }) => args.filter((arg) => arg.kind === 'variable')));
    const known = this.plan.instructions.length;
    const values = new Map(
      [...variables].map((each) => [
        each,
        each.isConstant
          ? this.constant(each.bits, isFloat(each) || (usesFloats && each.bits === 32))
          : this.operand(each.bits, unit, isFloat(each)),
      ]),
    );
    const bind = (variable: Variable): Expression => values.get(variable) as Expression;
    const isAddress = isA(pattern, i.globalAddress) || isA(pattern, i.signedGlobalAddress);
    const result = isAddress
      ? this.load(this.emit(pattern.args[1] as Expression, 'vector', bind))
      : this.emit(pattern, unit, bind);
    if (reusesInner)
      this.results.push(
        ...this.plan.instructions
          .slice(known)
          .flatMap((each) => each.result() ?? [])
          .filter((value) => this.plan.usesOf(value) > 0 && this.dice.oneIn(2)),
      );
    return result;
  }

  private addressOperands(index: Leaf): [VirtualOperand, VirtualOperand] {
    must(!this.isGeneric && this.target.generation >= 9);
    return [
      must(operandIn(this.base, classNamed('sgpr_64'), this.plan)),
      must(operandIn(index, classNamed('vgpr_32'), this.plan)),
    ];
  }

  load(index: Leaf): Leaf {
    const result = Value.fresh('vgpr_32');
    this.plan.emit(
      'GLOBAL_LOAD_DWORD_SADDR',
      [result],
      [...this.addressOperands(index), immediate(this.dice.pick([0, 0, 8, 2040])), immediate(0)],
    ).memory = '(load (s32), addrspace 1)';
    return slice(result, 0, 32);
  }

  store(index: Leaf, data: Leaf): void {
    const [base, offset] = this.addressOperands(index);
    const word = must(operandIn(data, classNamed('vgpr_32'), this.plan));
    this.plan.emit('GLOBAL_STORE_DWORD_SADDR', [], [offset, word, base, immediate(0), immediate(0)]).memory =
      '(store (s32), addrspace 1)';
  }

  /** The value as 32-bit words. A boolean chooses between two others. */
  words(leaf: Leaf, unit: 'scalar' | 'vector'): Leaf[] {
    const pool = unit === 'scalar' ? this.scalars : this.vectors;
    if (leaf.bits === 1) return [this.emit(i.select(leaf, pool[0] as Leaf, pool[1] as Leaf), unit)];
    return (leaf.bits === 64 ? [i.low(leaf), i.high(leaf)] : [leaf.bits === 16 ? i.zext16(leaf) : leaf]).map((each) =>
      this.emit(each, unit),
    );
  }

  /** Makes the word part of the function's result. */
  keep(word: Leaf): void {
    const bank = word.kind === 'slice' && word.value.bank === 'sgpr' ? 'sgpr' : 'vgpr';
    this.results.push(
      must(
        this.isGeneric
          ? asGeneric(word, bank, 's32', this.plan)
          : inRegister(word, classNamed(`${bank}_32`), this.plan),
      ),
    );
  }

  toText(): string {
    this.plan.emit(
      'S_ENDPGM',
      [],
      [immediate(0), ...this.results.map((value) => new VirtualOperand(value, undefined, IMPLICIT))],
    );
    this.editor.commit(this.plan);
    const mode = Object.entries(this.mode).map(([key, isOn]) => `${key}: ${isOn}`);
    const stage = this.isGeneric ? 'legalized: true\nregBankSelected: true\n' : '';
    const body = writeBlocks(this.fn, '', { indent: '  ', lineBreak: '\n' });
    must(!body.includes('@gcnopt'));
    return `---\nname: ${this.fn.name}\ntracksRegLiveness: true\n${stage}machineFunctionInfo:\n  numKernargPreloadSGPRs: 0\n  mode: { ${mode.join(', ')} }\nbody: |\n${body}...\n`;
  }
}
