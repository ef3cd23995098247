/** Instructions seen as expressions over operations, at whichever level they are written. */
import { flagBits, UNDEF } from '../ir/flags.js';
import type { Instruction } from '../ir/graph.js';
import { EXEC, VCC } from '../ir/physical.js';
import { type Decoded, decode, roleOf } from '../isa/decode.js';
import { isPlainSource, modifiedResult, modifiedSource } from '../isa/encodings/modifiers.js';
import { bindSlots, type Form, type Output, type Slot } from '../isa/form.js';
import { bitsOf, signedValue } from '../semantics/bits.js';
import * as i from '../semantics/integer.js';
import {
  type Bindings,
  type Constant,
  compile,
  constant,
  type Expression,
  isA,
  type Node,
  node,
  type Operation,
  type Slice,
  slice,
} from '../semantics/operation.js';
import { fitsLiteral, isInline } from '../target/immediates.js';
import { covers, type Region, type Site } from './exec.js';
import { isLaneMask, isWholeExec, partOf, resolve, resolveOperand } from './resolve.js';
import { conditionOf, sccWriter } from './scc.js';
import type { Survey } from './survey.js';
import { isWholeVcc, setsVcc, vccWriter } from './vcc.js';

/** The result position that stands for an instruction's SCC. */
export const CONDITION = -1;

const WRAP_FLAGS = flagBits('nuw', 'nsw', 'disjoint');

const isConstantLeaf = (expression: Expression): expression is Constant => expression.kind === 'constant';

const outputOf = ({ outputs }: Form, position: number): Output | undefined =>
  outputs[position === CONDITION ? 2 : position];

/** A constant as the extension of a 16-bit one, if it is that. */
export function asWidened({ value }: Constant, operation: Operation): Node | undefined {
  const half = bitsOf(value, 16);
  const widened =
    operation.family === i.zext16
      ? half
      : operation.family === i.sext16
        ? bitsOf(signedValue(half, 16), 32)
        : undefined;
  return widened === value ? node(operation, [constant(half, 16)]) : undefined;
}

/** Reads code as it would be seen from one instruction, where a rewrite is to put its result. */
export class Viewer implements Site {
  constructor(
    readonly survey: Survey,
    readonly at: Instruction,
    readonly region: Region = survey.regions.of(at),
  ) {}

  sees(instruction: Instruction): boolean {
    return instruction.id < 0 || covers(this.survey.regions.of(instruction), this.region);
  }

  /** Builds a node, unless it folds to a constant or is only a part of something. */
  apply(operation: Operation, args: readonly Expression[], flags = 0, instruction?: Instruction): Expression {
    const first = args[0] as Expression;
    const offset = operation.partOffset;
    if (offset !== undefined && (first.kind === 'slice' || first.kind === 'constant'))
      return partOf(first, offset, operation.bits, this);
    if (offset !== undefined && operation.bits === 32 && isA(first, i.pair))
      return first.args[offset / 32] as Expression;
    if (operation.family === i.low16 && (isA(first, i.zext16) || isA(first, i.sext16)))
      return first.args[0] as Expression;
    if (instruction) return node(operation, args, flags, instruction);
    if (operation.family === i.select) {
      const second = args[1] as Expression;
      const third = args[2] as Expression;
      if (first.kind === 'constant') return first.value ? second : third;
      if (operation.bits === 1 && second.kind === 'constant' && third.kind === 'constant')
        return second.value === third.value ? second : second.value ? first : i.not(first);
    }
    // Float arithmetic is left to the hardware: the model is not exact for NaN payloads and approximations.
    if ((operation.usesMode && operation.bits > 1) || operation.usesLane || !args.every(isConstantLeaf))
      return node(operation, args, flags);
    const values = args.map(({ value }) => value);
    return constant(compile(operation, this.survey.fn.traits.mode).program.runOn(values), operation.bits);
  }

  /** Puts expressions in place of a pattern's variables. */
  instantiate(pattern: Expression, bindings: Bindings, flags = 0, instruction?: Instruction): Expression {
    if (pattern.kind !== 'node') return bindings.get(pattern) ?? pattern;
    const args = pattern.args.slice();
    for (let index = 0; index < args.length; index++)
      args[index] = this.instantiate(args[index] as Expression, bindings);
    return this.apply(pattern.operation, args, flags, instruction);
  }

  /** The form that gives the instruction's result as a boolean, or else as data, if a rewrite may rely on it. */
  formOf(instruction: Instruction, asBoolean: boolean): Form | undefined {
    const { fn, target } = this.survey;
    const { form, maskForm, isExact } = decode(instruction);
    if (asBoolean && maskForm && instruction.result()?.bits === target.waveSize) return maskForm;
    return isExact && !(form?.ignoresSignalingNaN && fn.traits.mode.ieee) ? form : undefined;
  }

  /** What one result of an instruction computes. */
  view(instruction: Instruction, position: number, asBoolean = false): Expression | undefined {
    const form = this.formOf(instruction, asBoolean && position === 0);
    const output = form && outputOf(form, position);
    if (!form || !output || (output.usesMode && this.survey.hasUnknownMode)) return undefined;
    const decoded = decode(instruction);
    const { slots } = form;
    const sources: Expression[] = new Array(slots.length);
    for (let index = 0; index < slots.length; index++) {
      const source = this.source(instruction, decoded, slots[index] as Slot);
      if (!source) return undefined;
      sources[index] = source;
    }
    const keepsWrapFlags = output.keepsWrapFlags && position === 0 && !instruction.result(1)?.useCount;
    const flags = instruction.flags & this.survey.trustedFlags & (keepsWrapFlags ? -1 : ~WRAP_FLAGS);
    const plain = output.isPlain
      ? this.apply((output.expression as Node).operation, sources, flags, instruction)
      : this.instantiate(output.expression, bindSlots(slots, sources), flags, instruction);
    if (!decoded.modifiers || decoded.hasPlainResult) return plain;
    const result = position === 0 ? modifiedResult(plain, decoded.modifiers, form.hasFloatResult) : undefined;
    return result?.kind === 'node' ? node(result.operation, result.args, flags & ~WRAP_FLAGS, instruction) : undefined;
  }

  /** What an operation receives, even one whose result a rewrite may not rely on. */
  sourcesOf(instruction: Instruction): Expression[] | undefined {
    const decoded = decode(instruction);
    const sources = decoded.form?.slots.map((slot) => this.source(instruction, decoded, slot));
    return sources?.every((source) => source !== undefined) ? sources : undefined;
  }

  private source(
    instruction: Instruction,
    decoded: Decoded,
    { source, variable: { bits } }: Slot,
  ): Expression | undefined {
    if (source === 'vcc') return this.vccAt(instruction);
    if (source === 'scc') {
      const writer = sccWriter(instruction.previous);
      return writer && slice(conditionOf(writer), 0, 1);
    }
    const modifiers = decoded.sourceAt(source);
    if (isPlainSource(modifiers)) return this.operand(instruction, source, bits);
    // Only a whole register has parts to choose from.
    if (modifiers.part && instruction.register(source)?.bits !== 32) return undefined;
    const held = this.operand(instruction, source, modifiers.part ? 32 : bits);
    return held && modifiedSource(held, modifiers, bits, (operation, args) => this.apply(operation, args));
  }

  /** The lane's bit of the VCC that an instruction reads, where that is a copy of a mask. */
  private vccAt(reader: Instruction): Expression | undefined {
    const writer = vccWriter(reader);
    const mask =
      writer && roleOf(writer) === 'copy' && setsVcc(writer, this.survey.target) ? writer.register(1) : undefined;
    const isMask = mask && !mask.subregister && mask.bits === this.survey.target.waveSize && isLaneMask(mask.value);
    return isMask && !mask.instruction.isOpaque ? this.operand(mask.instruction, 1, 1) : undefined;
  }

  /** For a mask that is copied out of VCC, the instruction that gave it as a carry. */
  private carrierOf({ value, bits }: Slice): Instruction | undefined {
    const copy = value.definition;
    if (bits !== 1 || copy?.reads !== VCC || copy.isOpaque || roleOf(copy) !== 'copy') return undefined;
    const isWhole = value.bits === this.survey.target.waveSize && isWholeVcc(copy.operands[1], this.survey.target);
    const writer = isWhole ? vccWriter(copy) : undefined;
    return writer?.opcode.is.valu && setsVcc(writer, this.survey.target) && this.sees(writer) ? writer : undefined;
  }

  operand(instruction: Instruction, position: number, bits: number): Expression | undefined {
    const operand = instruction.operandAt(position);
    if (operand?.kind === 'virtual') return operand.flags & UNDEF ? undefined : resolveOperand(operand, bits, this);
    if (operand?.kind !== 'immediate')
      return bits === 1 && isWholeExec(operand, instruction, this) ? constant(1, 1) : undefined;
    const { value } = operand;
    if (bits === 1) return value === 0 || value === -1 || instruction.opcode.isGeneric ? constant(value, 1) : undefined;
    const type = bits === 64 ? instruction.opcode.operands[position]?.type : undefined;
    // How the hardware widens other 64-bit literals depends on the opcode and the generation.
    if (type && !isInline(value, type, this.survey.target) && !fitsLiteral(value, type)) return undefined;
    return constant(value, bits);
  }

  /** Whether the instruction would give the same result if it were done again at `at`. */
  canRedo(instruction: Instruction): boolean {
    const result = instruction.result();
    const isScalar = instruction.opcode.isGeneric ? result?.bank === 'sgpr' : !(instruction.reads & EXEC);
    return isScalar || this.sees(instruction);
  }

  /** What the definition of a slice computes. */
  expand(leaf: Slice): Expression | undefined {
    if (leaf.expansion === undefined) leaf.expansion = this.findExpansion(leaf) ?? null;
    return leaf.expansion ?? undefined;
  }

  /** The outermost operation of a slice's expansion, should it have one. Mostly the opcode alone tells. */
  operationOf(leaf: Slice): Operation | undefined {
    const { value, offset, bits } = leaf;
    const { definition } = value;
    if (!definition) return undefined;
    if (definition.reads === VCC) {
      const carry = this.expand(leaf);
      return carry?.kind === 'node' ? carry.operation : undefined;
    }
    const position = value.bank === 'scc' ? CONDITION : definition.result(0) === value ? 0 : 1;
    const form = this.formOf(definition, bits === 1 && position === 0);
    const result = form && outputOf(form, position)?.expression;
    if (!form || !result) return undefined;
    const isAsWritten = offset === 0 && result.bits === bits && decode(definition).hasPlainResult;
    if (isAsWritten && result.kind === 'node' && result.operation.partOffset === undefined) return result.operation;
    const expansion = this.expand(leaf);
    return expansion?.kind === 'node' ? expansion.operation : undefined;
  }

  private findExpansion(leaf: Slice): Expression | undefined {
    const { value, offset, bits } = leaf;
    const { definition } = value;
    if (!definition || (!definition.block && definition.id >= 0) || !this.canRedo(definition)) return undefined;
    if (value.bank === 'scc') return this.view(definition, CONDITION);
    const carrier = this.carrierOf(leaf);
    if (carrier) return this.view(carrier, CONDITION);
    const position = definition.result(0) === value ? 0 : 1;
    const whole = definition.result(position) === value ? this.view(definition, position, bits === 1) : undefined;
    if (!whole) return undefined;
    if (offset === 0 && whole.bits === bits) return whole;
    // The scalar bank keeps a generic boolean as 0 or 1.
    if (whole.bits === 1) return value.isGeneric && bits === 32 ? i.select(whole, constant(1, 32), 0) : undefined;
    if (whole.bits === 64 && bits === 32 && isA(whole, i.pair)) return whole.args[offset / 32];
    return undefined;
  }

  /** The expression as a node of the operation, if it is one or is defined as one. */
  as(expression: Expression, operation: Operation): Node | undefined {
    if (expression.kind === 'node') return expression.operation === operation ? expression : undefined;
    if (expression.kind === 'variable') return undefined;
    if (operation.family === i.pair)
      return node(operation, [partOf(expression, 0, 32, this), partOf(expression, 32, 32, this)]);
    if (expression.kind === 'constant') return asWidened(expression, operation);
    const offset = operation.partOffset;
    if (offset !== undefined) {
      const start = expression.offset - offset;
      const bits = operation.sources[0] as number;
      const isPart = start >= 0 && start % bits === 0 && start + bits <= expression.value.bits;
      return isPart && !(expression.bits === 1 && isLaneMask(expression.value))
        ? node(operation, [resolve(expression.value, start, bits, this)])
        : undefined;
    }
    const expansion = this.operationOf(expression) === operation ? this.expand(expression) : undefined;
    return expansion?.kind === 'node' && expansion.operation === operation ? expansion : undefined;
  }
}
