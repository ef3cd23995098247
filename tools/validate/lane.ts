/**
 * What one active lane computes, as terms, in the code before or after a rewrite. It reads the decoded instructions
 * and nothing that the optimizer concluded from them, apart from known bits and EXEC regions.
 */
import type { Analysis } from '../../dist/analysis/analysis.js';
import { covers, type Region } from '../../dist/analysis/exec.js';
import { indexedPart, isLaneMask } from '../../dist/analysis/resolve.js';
import { flagBits, type Instruction } from '../../dist/ir/instruction.js';
import { type Operand, UNDEF } from '../../dist/ir/operand.js';
import { EXEC } from '../../dist/ir/physical.js';
import type { Value } from '../../dist/ir/value.js';
import { constantOf } from '../../dist/isa/constants.js';
import { decode, movedOperand, roleOf } from '../../dist/isa/decode.js';
import type { Form, Slot } from '../../dist/isa/form.js';
import { clearsUpperHalf } from '../../dist/isa/legality.js';
import { type Modifiers, modifiedResult, modifiedSource } from '../../dist/isa/modifiers.js';
import { type Context, type Expression, node, termOf, variable } from '../../dist/semantics/operation.js';
import { PROMISE_FLAGS, promiseOf } from '../../dist/semantics/promises.js';
import * as t from '../../dist/semantics/term.js';
import { describes } from '../prove/claims.js';
import type { Version } from './recorder.js';

/** The position that stands for SCC among an instruction's outputs. */
const SCC_OUTPUT = 2;

/** The unknowns that the code before and after have in common. */
export class Unknowns {
  readonly inputs: { name: string; bits: number }[] = [];
  readonly facts: t.Term[] = [];
  readonly withFacts = new Set<Value>();
  readonly divergent = new Set<t.Term>();
  readonly undefined = new Set<t.Term>();
  readonly context: Context;
  private readonly byName = new Map<string, t.Term>();

  constructor(readonly analysis: Analysis) {
    const lane = this.named('lane', Math.log2(analysis.target.waveSize));
    this.divergent.add(lane);
    this.context = { mode: analysis.fn.traits.mode, lane: t.resize(lane, 32) };
  }

  named(name: string, bits: number): t.Term {
    if (!this.byName.has(name)) this.byName.set(name, t.input(this.inputs.push({ name, bits }) - 1, bits));
    return this.byName.get(name) as t.Term;
  }
}

/** The form that tells each lane's result from that lane's sources. */
function formOf(instruction: Instruction, analysis: Analysis): Form | undefined {
  const { form, modifiers, role } = decode(instruction);
  const isModal = form?.outputs.some((output) => output?.usesMode);
  const isUnknown = (isModal && analysis.hasUnknownMode) || (form?.ignoresSignalingNaN && analysis.fn.traits.mode.ieee);
  const isInLane = !modifiers?.lanes && !modifiers?.destination?.keepsRest && !form?.isModel && role !== 'resize' && !instruction.opcode.isTerminator;
  return isInLane && !isUnknown && form?.slots.every(({ source }) => source !== 'vcc') ? form : undefined;
}

/** Some bits of a result that are those of an operand. */
interface Piece {
  readonly operand: Operand | undefined;
  readonly start: number;
  readonly bits: number;
  readonly offset: number;
}

/** For an instruction that only moves bits. Where pieces overlap, the first counts. */
function piecesOf(instruction: Instruction, value: Value): Piece[] | undefined {
  const { operands, explicitCount, defCount } = instruction;
  const piece = (operand: Operand | undefined, start = 0, bits = value.bits, offset = 0): Piece => ({
    operand,
    start,
    bits: operand?.kind === 'virtual' ? Math.min(bits, operand.bits) : bits,
    offset,
  });
  const placed = (position: number): Piece => {
    const { offset, bits } = indexedPart(instruction, position + 1);
    return piece(operands[position], offset, bits);
  };
  const sources = operands.slice(defCount, explicitCount);
  if (instruction.isOpaque) return undefined;
  if (movedOperand(instruction)) return [piece(movedOperand(instruction))];
  switch (roleOf(instruction)) {
    case 'undefined':
      return [];
    case 'tuple':
      return sources.flatMap((_, index) => (index % 2 ? [] : placed(index + 1)));
    case 'insert':
      return [placed(2), piece(operands[1])];
    case 'merge':
      return sources.map((each, index) =>
        piece(each, (index * value.bits) / sources.length, value.bits / sources.length),
      );
    case 'split':
      return [piece(sources[0], 0, value.bits, value.bits * positionOf(value, instruction))];
    case 'resize':
      return value.hasVectorType ? undefined : [piece(sources[0])];
    default:
      return undefined;
  }
}

const positionOf = (value: Value, { operands }: Instruction): number =>
  operands.findIndex((each) => each.kind === 'virtual' && each.value === value);

const isUnreadable = (operand: Operand | undefined): boolean => operand?.kind === 'physical' && operand.bit !== EXEC;

/** Whether a `Lane` can tell what the instruction's results are. */
export function hasMeaning(instruction: Instruction, analysis: Analysis): boolean {
  const form = formOf(instruction, analysis);
  const result = instruction.result();
  if (instruction.defCount > 0 && !result && !form?.condition) return false;
  if (form) return !form.slots.some(({ source }) => isUnreadable(instruction.operandAt(Number(source))));
  if (roleOf(instruction) === 'readFirstLane') return !instruction.opcode.isGeneric;
  return Boolean(result && piecesOf(instruction, result)?.every(({ operand }) => !isUnreadable(operand)));
}

export class Lane {
  /** What the flags of the instructions that were read promise. */
  readonly promises: t.Term[] = [];
  /** The unchanged instructions at which reading stopped, and which could be read too. */
  readonly frontier = new Set<Instruction>();
  private readonly outputs = new Map<Instruction, (t.Term | undefined)[]>();
  private readonly maskBits = new Map<Value, t.Term>();
  private readonly analysis: Analysis;

  /** The lane is active in `region`. Of the unchanged instructions that compute something, it reads those in `opened`. */
  constructor(
    private readonly version: Version,
    private readonly unknowns: Unknowns,
    private readonly region: Region,
    private readonly opened: ReadonlySet<Instruction>,
  ) {
    this.analysis = unknowns.analysis;
  }

  /** At most 64 bits of an operand. */
  bitsOf(operand: Operand | undefined, offset: number, bits: number): t.Term {
    if (operand?.kind === 'virtual')
      return operand.flags & UNDEF
        ? this.undefinedBits(operand.value, operand.offset + offset, bits)
        : this.valueBits(operand.value, operand.offset + offset, bits);
    const constant = constantOf(operand, 64);
    if (constant !== undefined) return t.constant(BigInt(constant) >> BigInt(offset), bits);
    const name = operand?.kind === 'symbol' ? operand.text : `$${operand?.kind === 'physical' ? operand.name : ''}`;
    return t.field(this.unknowns.named(name, 64), offset, bits);
  }

  /** A generic boolean, or the lane's bit of a lane mask. */
  booleanOf(operand: Operand | undefined, reader: Instruction): t.Term {
    const { waveSize, exec } = this.analysis.target;
    if (operand?.kind === 'physical' && operand.name === exec) return this.isActiveAt(reader);
    if (operand?.kind === 'virtual' && (operand.bits === 1 || !isLaneMask(operand.value)))
      return this.bitsOf(operand, 0, 1);
    if (operand?.kind === 'virtual' && !operand.subregister && !(operand.flags & UNDEF))
      return this.maskBit(operand.value);
    if (reader.opcode.isGeneric) return this.bitsOf(operand, 0, 1);
    return this.ownBit(this.bitsOf(operand, 0, waveSize));
  }

  /** The SCC that an instruction reads. */
  sccAt(reader: Instruction): t.Term {
    const writer = this.version.sccWriterOf(reader);
    const computed = writer && this.outputsOf(writer)?.[SCC_OUTPUT];
    return computed ?? this.unknowns.named(`scc of ${writer?.origin ?? ''} ${writer?.opcode.name}`, 1);
  }

  /** A source as its operation receives it, before negation and the like. */
  sourceOf(instruction: Instruction, position: number, bits: number): t.Term {
    const operand = instruction.operandAt(position);
    const { halves } = decode(instruction).sourceAt(position);
    if (bits === 1) return this.booleanOf(operand, instruction);
    if (!halves) return this.bitsOf(operand, 0, bits);
    const half = bits / 2;
    const [low, high] = halves.map((offset) => this.bitsOf(operand, offset && half, half));
    return t.concat(high as t.Term, low as t.Term);
  }

  maskBit(mask: Value): t.Term {
    if (!this.maskBits.has(mask)) this.maskBits.set(mask, this.findMaskBit(mask));
    return this.maskBits.get(mask) as t.Term;
  }

  valueBits(value: Value, offset: number, bits: number): t.Term {
    const maker = this.version.definitionOf(value);
    const found = maker && hasMeaning(maker, this.analysis) ? this.definedBits(value, maker, offset, bits) : undefined;
    if (!found || !this.version.changed.has(maker as Instruction)) this.assumeFacts(value);
    return found ?? this.unknownBits(value, offset, bits);
  }

  private isActiveAt(instruction: Instruction): t.Term {
    const region = this.analysis.regions.of(instruction);
    if (covers(region, this.region)) return t.constant(1, 1);
    return this.unknowns.named(`active at ${instruction.origin}`, 1);
  }

  private ownBit(mask: t.Term): t.Term {
    return t.resize(t.lshr(mask, t.resize(this.unknowns.context.lane, mask.bits)), 1);
  }

  private findMaskBit(mask: Value): t.Term {
    const maker = this.version.definitionOf(mask);
    const { waveSize } = this.analysis.target;
    if (maker && mask.bits === waveSize && hasMeaning(maker, this.analysis)) {
      const { maskForm } = decode(maker);
      const moved = movedOperand(maker);
      if (moved && (moved.kind !== 'virtual' || isLaneMask(moved.value))) return this.booleanOf(moved, maker);
      if (maskForm && this.opens(maker)) return this.apply(maker, maskForm)[0] as t.Term;
      const isBoolean = decode(maker).form?.results[positionOf(mask, maker)]?.bits === 1;
      const result = isBoolean && this.outputsOf(maker)?.[positionOf(mask, maker)];
      if (result) return t.and(result, this.isActiveAt(maker));
    }
    return this.ownBit(this.valueBits(mask, 0, Math.min(mask.bits, waveSize)));
  }

  private opens(instruction: Instruction): boolean {
    const isOpen = this.version.changed.has(instruction) || this.opened.has(instruction);
    if (!isOpen) this.frontier.add(instruction);
    return isOpen;
  }

  private outputsOf(instruction: Instruction): (t.Term | undefined)[] | undefined {
    const form = hasMeaning(instruction, this.analysis) ? formOf(instruction, this.analysis) : undefined;
    if (!form || !this.opens(instruction)) return undefined;
    if (!this.outputs.has(instruction)) this.outputs.set(instruction, this.apply(instruction, form));
    return this.outputs.get(instruction);
  }

  private apply(instruction: Instruction, form: Form): (t.Term | undefined)[] {
    const { context } = this.unknowns;
    const decoded = decode(instruction);
    const slotTerm = ({ source, variable: { bits } }: Slot): t.Term => {
      if (typeof source !== 'number') return this.sccAt(instruction);
      const modifiers = decoded.sourceAt(source);
      const held = this.sourceOf(instruction, source, modifiers.part ? 32 : bits);
      return termOf(modifiedSource(variable('held', held.bits), modifiers, bits, node), context, () => held);
    };
    const sources = new Map<Expression, t.Term>(form.slots.map((slot) => [slot.variable, slotTerm(slot)]));
    const leaf = (each: Expression): t.Term => sources.get(each) as t.Term;
    const [plain, second] = form.results;
    const flags = instruction.flags & this.analysis.trustedFlags;
    for (const flag of PROMISE_FLAGS)
      if (plain?.kind === 'node' && flags & flagBits(flag) && (form.outputs[0]?.keepsWrapFlags || flag === 'nnan'))
        this.promises.push(promiseOf(flag, plain, context, leaf));
    const modifiers = decoded.modifiers as Modifiers;
    const clamped = modifiers.clamp && !form.hasFloatResult && plain?.bits !== 1 ? form.saturated : plain;
    const first = clamped && modifiedResult(clamped, modifiers, form.hasFloatResult);
    return [first, second, form.condition].map((each) => each && termOf(each, context, leaf));
  }

  private definedBits(value: Value, maker: Instruction, offset: number, bits: number): t.Term | undefined {
    const inHalves = (): t.Term =>
      t.concat(this.valueBits(value, offset + bits / 2, bits / 2), this.valueBits(value, offset, bits / 2));
    if (roleOf(maker) === 'readFirstLane') {
      const read = this.opens(maker) ? this.bitsOf(maker.operandAt(1), offset, bits) : undefined;
      return read && !t.inOrder([read]).some((each) => this.unknowns.divergent.has(each)) ? read : undefined;
    }
    const pieces = formOf(maker, this.analysis) ? undefined : piecesOf(maker, value);
    if (pieces) {
      const piece = pieces.find((each) => each.start < offset + bits && offset < each.start + each.bits);
      if (!piece) return this.undefinedBits(value, offset, bits);
      if (value.bits === 1) return this.booleanOf(piece.operand, maker);
      const isInside = piece.start <= offset && offset + bits <= piece.start + piece.bits;
      return isInside ? this.bitsOf(piece.operand, offset - piece.start + piece.offset, bits) : inHalves();
    }
    // The other lanes' bits of a lane mask are no function of this lane's sources.
    const position = positionOf(value, maker);
    const isMask = decode(maker).form?.results[position]?.bits === 1 && value.bits > 1 && !value.isGeneric;
    const whole = isMask ? undefined : this.outputsOf(maker)?.[position];
    if (!whole) return undefined;
    if (offset + bits <= whole.bits) return t.field(whole, offset, bits);
    if (offset < whole.bits) return inHalves();
    const isCleared = whole.bits === 1 || clearsUpperHalf(maker.opcode, this.analysis.target);
    return isCleared ? t.constant(0, bits) : this.undefinedBits(value, offset, bits);
  }

  private undefinedBits(value: Value, offset: number, bits: number): t.Term {
    const maker = this.version.definitionOf(value);
    const unknown = this.unknowns.named(`undefined ${maker?.id} %${value.name}[${offset - (offset % 32)}]`, 32);
    const found = bits > 32 ? t.concat(unknown, unknown) : t.field(unknown, offset % 32, bits);
    this.unknowns.undefined.add(found);
    return found;
  }

  private unknownBits(value: Value, offset: number, bits: number): t.Term {
    const start = offset - (offset % 32);
    if (offset + bits > start + 32)
      return t.concat(this.unknownBits(value, offset + bits / 2, bits / 2), this.unknownBits(value, offset, bits / 2));
    const word = this.unknowns.named(`%${value.name}${value.bits > 32 ? `[${start}]` : ''}`, 32);
    if (value.bank !== 'sgpr') this.unknowns.divergent.add(word);
    return t.field(word, offset - start, bits);
  }

  /** The known bits that the optimizer has asked for. */
  private assumeFacts(value: Value): void {
    const { facts, withFacts } = this.unknowns;
    if (withFacts.has(value)) return;
    withFacts.add(value);
    for (let known = this.analysis.facts.get(value); known; known = known.next) {
      const { offset, bits } = known;
      const { zeros, ones, min, max } = known.facts;
      if (!zeros && !ones && !min && BigInt(max) === (1n << BigInt(bits)) - 1n) continue;
      const fact = (held: number | bigint): t.Term => t.constant(held, bits);
      const stated = { zeros: fact(zeros), ones: fact(ones), min: fact(min), max: fact(max) };
      facts.push(describes(stated, this.valueBits(value, offset, bits)));
    }
  }
}
