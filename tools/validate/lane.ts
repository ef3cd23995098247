/**
 * What one active lane computes, as terms, in the code before or after a rewrite. It reads the decoded instructions
 * and nothing that the optimizer concluded from them, apart from known bits, signed bounds and EXEC regions.
 */

import type { Analysis } from '../../dist/core/analysis/analysis.js';
import { covers, type Region } from '../../dist/core/analysis/exec.js';
import { isLaneMask } from '../../dist/core/analysis/resolve.js';
import { signedRangeOf } from '../../dist/core/analysis/signed-range.js';
import { flagBits, UNDEF } from '../../dist/core/ir/flags.js';
import type { Instruction, Operand, Value } from '../../dist/core/ir/graph.js';
import { isExplicitExec } from '../../dist/core/ir/operand.js';
import { constantOf } from '../../dist/core/isa/constants.js';
import { decode, movedOperand, roleOf } from '../../dist/core/isa/decode.js';
import { isLaneWritten, sourceLane } from '../../dist/core/isa/encodings/dpp.js';
import { type Modifiers, modifiedResult, modifiedSource } from '../../dist/core/isa/encodings/modifiers.js';
import type { Form, Slot } from '../../dist/core/isa/form.js';
import { clearsUpperHalf } from '../../dist/core/isa/legality.js';
import type { Shuffle } from '../../dist/core/isa/shuffles.js';
import { Program } from '../../dist/core/semantics/evaluate.js';
import { type Context, type Expression, node, slice, termOf, variable } from '../../dist/core/semantics/operation.js';
import { type Liberty, PROMISE_FLAGS, promiseOf } from '../../dist/core/semantics/promises.js';
import * as t from '../../dist/core/semantics/term.js';
import { describes } from '../prove/claims.js';
import { restated } from '../prove/liberties.js';
import {
  fetchingShuffleOf,
  formOf,
  hasMeaning,
  maskInVcc,
  piecesOf,
  positionOf,
  tiedPosition,
  vccSetterFor,
} from './meanings.js';
import type { Version } from './recorder.js';
import { Unknowns } from './unknowns.js';

/** The position that stands for SCC or VCC among an instruction's outputs. */
const CONDITION_OUTPUT = 2;

/** Reading stops at a value that has come through more shuffles than this. */
const MOST_SHUFFLES = 4;
const MOST_LANE_ARITHMETIC = 200;

/** What the lanes of one side share. */
export interface Reading {
  readonly version: Version;
  readonly unknowns: Unknowns;
  /** The compared lane is active here. */
  readonly region: Region;
  /** Which of the unchanged instructions that compute something are read. */
  readonly isOpened: (instruction: Instruction) => boolean;
  /** The masks that are shown elsewhere to be the same on both sides. */
  readonly isSameMask: (mask: Value) => boolean;
  /** Receives those at which reading stopped. */
  readonly frontier: Set<Instruction>;
  readonly liberty: Liberty | undefined;
}

export class Lane {
  /** What the flags of the instructions that were read promise. */
  readonly promises: t.Term[] = [];
  /** The undefined values that lanes keep where DPP leaves them out. */
  readonly leftOut: t.Term[] = [];
  private readonly outputs = new Map<Instruction, (t.Term | undefined)[]>();
  private readonly maskBits = new Map<Value, t.Term>();
  private readonly partners = new Map<string, Lane>();
  private readonly analysis: Analysis;
  private readonly version: Version;
  private readonly unknowns: Unknowns;
  private readonly context: Context;
  /** Ends the names of its own inputs. */
  private readonly tag: string;

  /** `numbers` tells which lane this is, for each that the compared one may be. */
  constructor(
    private readonly reading: Reading,
    private readonly numbers = Array.from({ length: reading.unknowns.analysis.target.waveSize }, (_, lane) => lane),
    private readonly shuffles = 0,
  ) {
    ({ version: this.version, unknowns: this.unknowns } = reading);
    this.analysis = this.unknowns.analysis;
    const isCompared = numbers.every((number, lane) => number === lane);
    this.tag = isCompared ? '' : ` in partner ${this.unknowns.numberOf(numbers.join())}`;
    const lane = isCompared ? t.resize(this.unknowns.lane, 32) : this.unknowns.lookUp(numbers, 32);
    this.context = { mode: this.analysis.fn.traits.mode, lane };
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
    const isSplat = operand?.kind === 'immediate' && (operand.value === 0 || operand.value === -1);
    if (reader.opcode.isGeneric || isSplat) return this.bitsOf(operand, 0, 1);
    return this.ownBit(this.bitsOf(operand, 0, waveSize));
  }

  /** The SCC that an instruction reads. */
  sccAt(reader: Instruction): t.Term {
    const writer = this.version.sccWriterOf(reader);
    const computed = writer && (this.uniformMaskTest(writer) ?? this.outputsOf(writer)?.[CONDITION_OUTPUT]);
    return (
      computed ??
      this.unknowns.named(
        `scc ${this.unknowns.numberOf(writer ? `${writer.origin} ${writer.opcode.name}` : reader.origin.toString())}`,
        1,
      )
    );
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

  /** A mask under EXEC is not empty if any active lane has its bit. Where all have the same, that is this lane's. */
  private uniformMaskTest(writer: Instruction): t.Term | undefined {
    const { maskForm } = decode(writer);
    const isTest = maskForm?.logic === 'AND' && writer.operands.some(isExplicitExec) && this.opens(writer);
    const [bit] = isTest ? this.apply(writer, maskForm) : [];
    return bit && this.isUniform(bit) ? bit : undefined;
  }

  private isUniform(term: t.Term): boolean {
    return !t.inOrder([term]).some((each) => this.unknowns.divergent.has(each));
  }

  private isActiveAt(instruction: Instruction): t.Term {
    const region = this.analysis.regions.of(instruction);
    if (!this.tag && covers(region, this.reading.region)) return t.constant(1, 1);
    return this.unknowns.inLanes(`active in region ${this.unknowns.numberOf(region)}`, this.tag, this.numbers, 1);
  }

  private ownBit(mask: t.Term): t.Term {
    return t.resize(t.lshr(mask, t.resize(this.context.lane, mask.bits)), 1);
  }

  private findMaskBit(mask: Value): t.Term {
    const maker = this.version.definitionOf(mask);
    const { waveSize } = this.analysis.target;
    const setter = maker && vccSetterFor(maker, this.analysis);
    const carry = setter && this.outputsOf(setter)?.[CONDITION_OUTPUT];
    if (setter && carry) return t.and(carry, this.isActiveAt(setter));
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
    const isOpen = this.version.changed.has(instruction) || this.reading.isOpened(instruction);
    if (!isOpen) this.reading.frontier.add(instruction);
    return isOpen;
  }

  private outputsOf(instruction: Instruction): (t.Term | undefined)[] | undefined {
    const form = hasMeaning(instruction, this.analysis) ? formOf(instruction, this.analysis) : undefined;
    if (!form || !this.opens(instruction)) return undefined;
    if (!this.outputs.has(instruction)) this.outputs.set(instruction, this.apply(instruction, form));
    return this.outputs.get(instruction);
  }

  private apply(instruction: Instruction, form: Form): (t.Term | undefined)[] {
    const { context } = this;
    const decoded = decode(instruction);
    const control = decoded.modifiers?.lanes;
    const from =
      control && this.numbers.map((lane) => sourceLane(control.pattern, lane, this.numbers.length) as number);
    const partner = from && this.partnerAt(from);
    if (from && !partner) return [];
    const isThere =
      partner &&
      t.and(
        this.whereIs(from, (lane) => lane >= 0),
        partner.isActiveAt(instruction),
      );
    const slotTerm = ({ source, variable: { bits } }: Slot, index: number): t.Term => {
      if (source === 'scc') return this.sccAt(instruction);
      if (source === 'vcc') return this.booleanOf(maskInVcc(instruction, this.analysis), instruction);
      const modifiers = decoded.sourceAt(source);
      const read = (lane: Lane): t.Term => lane.sourceOf(instruction, source, modifiers.part ? 32 : bits);
      const held = partner && isThere && index === 0 ? t.ite(isThere, read(partner), 0) : read(this);
      return termOf(modifiedSource(variable('held', held.bits), modifiers, bits, node), context, () => held);
    };
    const sources = new Map<Expression, t.Term>(
      form.slots.map((slot, index) => [slot.variable, slotTerm(slot, index)]),
    );
    const leaf = (each: Expression): t.Term => sources.get(each) as t.Term;
    const [plain, second] = form.results;
    const flags = control ? 0 : instruction.flags & this.analysis.trustedFlags;
    for (const flag of PROMISE_FLAGS)
      if (plain?.kind === 'node' && flags & flagBits(flag) && (form.outputs[0]?.keepsWrapFlags || flag === 'nnan'))
        this.promises.push(promiseOf(flag, plain, context, leaf));
    const modifiers = decoded.modifiers as Modifiers;
    const clamped = modifiers.clamp && !form.hasFloatResult && plain?.bits !== 1 ? form.saturated : plain;
    const first = clamped && modifiedResult(clamped, modifiers, form.hasFloatResult);
    const outputs = [first, second, form.condition].map(
      (each) => each && termOf(restated(each, this.reading.liberty), context, leaf),
    );
    const [result] = outputs;
    const { destination } = modifiers;
    if (result && destination?.keepsRest) {
      const rest = t.constant(~((2 ** destination.bits - 1) << destination.offset) >>> 0, 32);
      return [t.or(result, t.and(this.bitsOf(instruction.operandAt(tiedPosition(instruction)), 0, 32), rest))];
    }
    if (!control || !isThere) return outputs;
    if (!result || result.bits === 1) return [];
    const old = this.bitsOf(instruction.operandAt(tiedPosition(instruction)), 0, result.bits);
    if (this.unknowns.undefined.has(old)) this.leftOut.push(old);
    const isWritten = this.whereIs(this.numbers, (lane) => isLaneWritten(control, lane));
    return [t.ite(control.readsZero ? isWritten : t.and(isWritten, isThere), result, old)];
  }

  private whereIs(lanes: readonly number[], test: (lane: number) => boolean): t.Term {
    return this.unknowns.lookUp(
      lanes.map((lane) => Number(test(lane))),
      1,
    );
  }

  private partnerAt(numbers: number[]): Lane | undefined {
    if (this.shuffles === MOST_SHUFFLES) return undefined;
    const partner =
      this.partners.get(numbers.join()) ??
      new Lane(
        this.reading,
        numbers.map((lane) => Math.max(lane, 0)),
        this.shuffles + 1,
      );
    this.partners.set(numbers.join(), partner);
    return partner;
  }

  /** An operand's value in each lane, if it follows from the lane's number alone. */
  private tableOf(operand: Operand | undefined): number[] | undefined {
    const unknowns = new Unknowns(this.analysis);
    let budget = MOST_LANE_ARITHMETIC;
    const isOpened = (each: Instruction): boolean => !fetchingShuffleOf(each) && budget-- > 0;
    const term = new Lane({ ...this.reading, unknowns, isOpened, frontier: new Set() }).bitsOf(operand, 0, 32);
    const program = unknowns.inputs.length === 1 ? new Program([term], 1) : undefined;
    return program && this.numbers.map((_, lane) => Number(program.runOn([lane])));
  }

  private shuffled(maker: Instruction, { data, partner }: Shuffle): t.Term | undefined {
    const operandFor = (role: string): Operand | undefined => maker.operandAt(maker.opcode.indexOf(role));
    const tables = new Map<string, number[] | undefined>();
    const from = this.numbers.map((lane) => {
      const valueOfRole = (role: string): number => {
        if (!tables.has(role)) tables.set(role, this.tableOf(operandFor(role)));
        return tables.get(role)?.[lane] ?? 0;
      };
      return partner(lane, valueOfRole, this.analysis.target);
    });
    const other = [...tables.values()].every(Boolean) ? this.partnerAt(from) : undefined;
    return other && t.ite(other.isActiveAt(maker), other.bitsOf(operandFor(data), 0, 32), 0);
  }

  private definedBits(value: Value, maker: Instruction, offset: number, bits: number): t.Term | undefined {
    const inHalves = (): t.Term =>
      t.concat(this.valueBits(value, offset + bits / 2, bits / 2), this.valueBits(value, offset, bits / 2));
    if (roleOf(maker) === 'readFirstLane') {
      const read = this.opens(maker) ? this.bitsOf(maker.operandAt(1), offset, bits) : undefined;
      return read && this.isUniform(read) ? read : undefined;
    }
    const shuffle = fetchingShuffleOf(maker);
    if (shuffle) {
      if (this.opens(maker) && !this.outputs.has(maker)) this.outputs.set(maker, [this.shuffled(maker, shuffle)]);
      const whole = this.outputs.get(maker)?.[0];
      return whole && t.field(whole, offset, bits);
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
    const unknown = this.unknowns.named(
      `undefined ${maker?.id} %${value.name}[${offset - (offset % 32)}]${this.tag}`,
      32,
    );
    const found = bits > 32 ? t.concat(unknown, unknown) : t.field(unknown, offset % 32, bits);
    this.unknowns.undefined.add(found);
    return found;
  }

  private unknownBits(value: Value, offset: number, bits: number): t.Term {
    const start = offset - (offset % 32);
    if (offset + bits > start + 32)
      return t.concat(this.unknownBits(value, offset + bits / 2, bits / 2), this.unknownBits(value, offset, bits / 2));
    // Where the rewrite has defined the value anew, and that cannot be read, the two sides have nothing in common.
    const maker = this.version.definitionOf(value);
    const isNew =
      maker?.block &&
      this.version.changed.has(maker) &&
      hasMeaning(maker, this.analysis) &&
      !this.reading.isSameMask(value);
    const name = `${isNew ? 'new ' : ''}%${value.name}${value.bits > 32 ? `[${start}]` : ''}`;
    const word =
      value.bank === 'sgpr' ? this.unknowns.named(name, 32) : this.unknowns.inLanes(name, this.tag, this.numbers, 32);
    return t.field(word, offset - start, bits);
  }

  /** The known bits that the optimizer has asked for, and the signed bounds that those do not give. */
  private assumeFacts(value: Value): void {
    const { facts, withFacts } = this.unknowns;
    if (this.tag || withFacts.has(value)) return;
    withFacts.add(value);
    for (let known = this.analysis.facts.get(value); known; known = known.next) {
      const { offset, bits } = known;
      const { zeros, ones, min, max } = known.facts;
      if (!zeros && !ones && !min && BigInt(max) === (1n << BigInt(bits)) - 1n) continue;
      const fact = (held: number | bigint): t.Term => t.constant(held, bits);
      const stated = { zeros: fact(zeros), ones: fact(ones), min: fact(min), max: fact(max) };
      facts.push(describes(stated, this.valueBits(value, offset, bits)));
    }
    if (value.bits !== 32 || !value.definition?.block || !this.analysis.facts.has(value)) return;
    const [least, most] = signedRangeOf(slice(value, 0, 32), this.analysis.at(value.definition));
    if (least < 0 && most - least < 2 ** 32 - 1)
      facts.push(t.ule(t.sub(this.valueBits(value, 0, 32), t.constant(least, 32)), t.constant(most - least, 32)));
  }
}
