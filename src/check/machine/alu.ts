/** Runs the instructions that have a form, by their operations' meanings. */
import type { Analysis } from '../../core/analysis/analysis.js';
import { flagBits } from '../../core/ir/flags.js';
import type { FloatMode } from '../../core/ir/function.js';
import type { Instruction } from '../../core/ir/graph.js';
import { type Decoded, decode } from '../../core/isa/decode.js';
import { isLaneWritten, sourceLane } from '../../core/isa/encodings/dpp.js';
import {
  type LaneControl,
  type Modifiers,
  modifiedResult,
  modifiedSource,
} from '../../core/isa/encodings/modifiers.js';
import { erratumOf } from '../../core/isa/errata.js';
import type { Form, Slot } from '../../core/isa/form.js';
import { clearsUpperHalf } from '../../core/isa/legality.js';
import { type Bits, joinHalves } from '../../core/semantics/bits.js';
import { Program } from '../../core/semantics/evaluate.js';
import { type Expression, modeKey, node, termOf, variable } from '../../core/semantics/operation.js';
import { PROMISE_FLAGS, promiseOf } from '../../core/semantics/promises.js';
import * as t from '../../core/semantics/term.js';
import { mix } from './random.js';
import type { Location, Reader, Step, Wave } from './wave.js';

/** Reads a source, with each half of a packed one in the lane that it goes to. */
export function sourceReader(instruction: Instruction, position: number, bits: number, wave: Wave): Reader {
  const operand = instruction.operands[position];
  const { halves, part } = decode(instruction).sourceAt(position);
  if (!halves || bits < 32) return wave.reader(operand, part ? 32 : bits);
  const [low, high] = halves.map((offset) => wave.reader(operand, bits / 2, offset && bits / 2)) as [Reader, Reader];
  if (bits === 64) return (lane) => joinHalves(low(lane), high(lane));
  return (lane) => Number(high(lane)) * 0x10000 + Number(low(lane));
}

interface Computation {
  /** Outputs: the two results, the condition, and whether the flags' promises hold. Inputs: the slots, then the lane. */
  readonly program: Program;
  readonly outputs: readonly (Expression | undefined)[];
}

function compile(decoded: Decoded, form: Form, promises: number, mode: FloatMode): Computation | undefined {
  const context = { mode, lane: t.input(form.slots.length, 32) };
  const sourceTerm = ({ source, variable: { bits } }: Slot, index: number): t.Term => {
    const modifiers = decoded.sourceAt(Number(source));
    const held = variable('held', modifiers.part ? 32 : bits);
    return termOf(modifiedSource(held, modifiers, bits, node), context, () => t.input(index, held.bits));
  };
  const inputs = new Map<Expression, t.Term>(form.slots.map((slot, index) => [slot.variable, sourceTerm(slot, index)]));
  const leaf = (each: Expression): t.Term => inputs.get(each) as t.Term;
  const [plain, second] = form.results;
  const modifiers = decoded.modifiers as Modifiers;
  const clamped = modifiers.clamp && !form.hasFloatResult && plain?.bits !== 1 ? form.saturated : plain;
  const first = clamped && modifiedResult(clamped, modifiers, form.hasFloatResult);
  if (plain && !first) return undefined;
  const kept = PROMISE_FLAGS.flatMap((flag) =>
    plain?.kind === 'node' && promises & flagBits(flag) ? promiseOf(flag, plain, context, leaf) : [],
  );
  const outputs = [first, second, form.condition];
  const terms = outputs.map((each) => (each ? termOf(each, context, leaf) : t.constant(0, 1)));
  return { program: new Program([...terms, t.all(...kept)], form.slots.length + 1), outputs };
}

const computations = new WeakMap<Form, WeakMap<Decoded, Map<string, Computation | undefined>>>();

function computationOf(decoded: Decoded, form: Form, promises: number, mode: FloatMode): Computation | undefined {
  const key = `${promises} ${modeKey(mode)}`;
  const ofForm = computations.get(form) ?? new WeakMap();
  const known = ofForm.get(decoded) ?? new Map<string, Computation | undefined>();
  if (!known.has(key))
    computations.set(form, ofForm.set(decoded, known.set(key, compile(decoded, form, promises, mode))));
  return known.get(key);
}

/** Makes one reader fetch from the lanes that DPP names, and returns which lanes get a result. */
function permute(control: LaneControl, readers: Reader[], moved: number, wave: Wave): (lane: number) => boolean {
  const read = readers[moved] as Reader;
  const sources = Array.from(
    { length: wave.size },
    (_, lane) => sourceLane(control.pattern, lane, wave.size) as number,
  );
  const isThere = (lane: number): boolean => wave.activeLanes.includes(sources[lane] as number);
  readers[moved] = (lane) => (isThere(lane) ? read(sources[lane] as number) : 0);
  return (lane) => isLaneWritten(control, lane) && (control.readsZero || isThere(lane));
}

/** `onBroken` hears of each lane in which the instruction breaks the promise of its flags. */
export function aluStep(
  instruction: Instruction,
  wave: Wave,
  analysis: Analysis,
  onBroken?: (lane: number) => void,
): Step | undefined {
  const { opcode, operands } = instruction;
  const decoded = decode(instruction);
  const { mode } = analysis.fn.traits;
  const form = decoded.form?.ignoresSignalingNaN && mode.ieee ? undefined : decoded.form;
  const promises = onBroken ? instruction.flags & analysis.trustedFlags & flagBits(...PROMISE_FLAGS) : 0;
  const computation = form && decoded.role !== 'resize' ? computationOf(decoded, form, promises, mode) : undefined;
  if (!form || !computation) return undefined;
  const { program } = computation;
  const readers = form.slots.map(({ source, variable: { bits } }) =>
    typeof source === 'number'
      ? sourceReader(instruction, source, bits, wave)
      : wave.readerAt(wave.physical(source) as Location, 1),
  );
  const lanesControl = decoded.modifiers?.lanes;
  const moved = erratumOf(instruction, analysis.target)?.movedSource ?? 0;
  const isWritten = lanesControl && permute(lanesControl, readers, moved, wave);
  const tied = opcode.operands.findIndex(({ tiedTo }) => tiedTo === 0);
  const old = wave.reader(operands[Math.max(tied, 0)], computation.outputs[0]?.bits ?? 32);
  const part = decoded.modifiers?.destination;
  const keptBits = part?.keepsRest ? ~((2 ** part.bits - 1) << part.offset) : 0;
  const implicit =
    form.condition || form.unit === 'scalar' ? (opcode.writes[0] ?? (form.condition && 'scc')) : undefined;
  const places = [
    ...[0, 1].map((position) =>
      position < instruction.defCount && (form.results[0] || !form.condition)
        ? wave.locate(operands[position])
        : undefined,
    ),
    implicit ? wave.physical(implicit) : undefined,
  ];
  const outputs = places.flatMap((place, index) => {
    const expression = computation.outputs[index];
    const bits = expression?.bits ?? 1;
    // An output without a meaning, such as the carry of a 64-bit multiply-add, is some function of the sources.
    const read: Reader = expression
      ? keptBits && index === 0
        ? (lane) => (Number(program.output(0)) | (Number(old(lane)) & keptBits)) >>> 0
        : () => program.output(index)
      : () =>
          program.slots
            .slice(0, readers.length)
            .reduce<number>((state, each) => mix(state, Number(BigInt.asUintN(32, BigInt(each)))), 0) & 1;
    return place ? [{ place, bits, read, write: wave.writerAt(place, bits) }] : [];
  });
  const [main] = outputs;
  const masks = outputs.filter(({ place, bits }) => bits === 1 && place.isMask).map(({ place }) => place);
  const hasUpperHalf = main?.bits === 16 && main.place.bits === 32;
  const writeUpperHalf = hasUpperHalf ? wave.writerAt(main.place, 16, 16) : undefined;
  const isCleared = hasUpperHalf && clearsUpperHalf(opcode, analysis.target);
  const lanesOf =
    form.unit === 'scalar'
      ? () => [0]
      : form.unit === 'vector'
        ? () => wave.activeLanes
        : wave.lanesFor(main?.place, main?.bits);
  const results: Bits[] = [];
  return () => {
    const lanes = lanesOf();
    // All lanes read before any writes, since a carry-out may be the register that the carry came in by.
    let next = 0;
    for (const lane of lanes) {
      for (let index = 0; index < readers.length; index++) program.slots[index] = (readers[index] as Reader)(lane);
      program.slots[readers.length] = lane;
      program.run();
      for (const { read, bits } of outputs)
        results[next++] = !isWritten || isWritten(lane) ? read(lane) : bits > 1 ? old(lane) : 0;
      if (onBroken && !program.output(3)) onBroken(lane);
    }
    for (const mask of masks) wave.clearMask(mask);
    next = 0;
    for (const lane of lanes) {
      for (const { write } of outputs) write(lane, results[next++] as Bits);
      writeUpperHalf?.(lane, isCleared ? 0 : wave.garbage & 0xffff);
    }
  };
}
