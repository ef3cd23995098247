/** Runs the instructions that have a form, by their operations' meanings. */
import type { Analysis } from '../analysis/analysis.js';
import { clearsUpperHalf } from '../analysis/register-use.js';
import { flagBits, type Instruction } from '../ir/instruction.js';
import { formOf } from '../isa/decode.js';
import { ABSOLUTE, type Form, HIGH_LANE_FROM_HIGH, LOW_LANE_FROM_HIGH, NEGATE } from '../isa/form.js';
import { machineForm } from '../isa/machine.js';
import type { Bits } from '../semantics/bits.js';
import { Program } from '../semantics/evaluate.js';
import { clamp, fabs, floatConstant, fmul, fneg } from '../semantics/float.js';
import { add, sub, uaddSaturating, usubSaturating } from '../semantics/integer.js';
import { type Expression, isA, modeKey, termOf } from '../semantics/operation.js';
import { PROMISE_FLAGS, promiseOf } from '../semantics/promises.js';
import * as t from '../semantics/term.js';
import { findOpcode } from '../target/opcodes.js';
import { mix } from './random.js';
import type { Location, Reader, Step, Wave } from './wave.js';

const OUTPUT_FACTORS = [1, 2, 4, 0.5];

/** Reads a source as the instruction sees it, once op_sel has chosen its halves. */
export function sourceReader(instruction: Instruction, position: number, bits: number, wave: Wave): Reader {
  const operand = instruction.operands[position];
  const modifiers = instruction.field(`${instruction.opcode.operands[position]?.role}_modifiers`);
  if (!instruction.opcode.operands[position]?.type?.startsWith('v2'))
    return wave.reader(operand, bits, bits === 16 && modifiers & LOW_LANE_FROM_HIGH ? 16 : 0);
  const [low, high] = [LOW_LANE_FROM_HIGH, HIGH_LANE_FROM_HIGH].map((bit) =>
    wave.reader(operand, 16, modifiers & bit ? 16 : 0),
  ) as [Reader, Reader];
  return (lane) => Number(high(lane)) * 0x10000 + Number(low(lane));
}

function withOutputModifiers(result: Expression, form: Form, omod: number, isClamped: boolean): Expression | undefined {
  if (!form.hasFloatResult) {
    const saturating = isA(result, add) ? uaddSaturating : isA(result, sub) ? usubSaturating : undefined;
    return !isClamped && !omod
      ? result
      : result.kind === 'node' && result.args.every(({ kind }) => kind === 'variable')
        ? saturating?.(...result.args)
        : undefined;
  }
  const scaled = omod ? fmul(result, floatConstant(OUTPUT_FACTORS[omod] ?? 1, result.bits)) : result;
  return isClamped ? clamp(scaled) : scaled;
}

const programs = new WeakMap<Form, Map<string, Program | undefined>>();

/** Outputs: the two results, the condition, and whether the flags' promises hold. Inputs: the slots, then the lane. */
function programFor(instruction: Instruction, form: Form, promises: number, { fn }: Analysis): Program | undefined {
  const isPacked = form.opcode.is.packed;
  const modifiers = form.slots.map((slot) => {
    const operand = instruction.operands[slot.modifiers];
    return operand?.kind === 'immediate'
      ? Number(operand.value) & ~(isPacked ? HIGH_LANE_FROM_HIGH | LOW_LANE_FROM_HIGH : LOW_LANE_FROM_HIGH)
      : 0;
  });
  const [omod, isClamped] = [instruction.field('omod'), instruction.field('clamp') !== 0];
  const key = `${modifiers} ${omod} ${isClamped} ${promises} ${modeKey(fn.traits.mode)}`;
  const known = programs.get(form) ?? new Map<string, Program | undefined>();
  if (known.has(key)) return known.get(key);

  const context = { mode: fn.traits.mode, lane: t.input(form.slots.length, 32) };
  const inputs = new Map<Expression, t.Term>(
    form.slots.map(({ variable }, index) => {
      const [plain, bits] = [t.input(index, variable.bits), modifiers[index] as number];
      const magnitude = bits & ABSOLUTE ? fabs.at(plain.bits).meaning(context, plain) : plain;
      return [variable, bits & NEGATE ? fneg.at(plain.bits).meaning(context, magnitude) : magnitude];
    }),
  );
  const leaf = (variable: Expression): t.Term => inputs.get(variable) as t.Term;
  const [plain, second] = form.results;
  const first = plain && withOutputModifiers(plain, form, omod, isClamped && plain.bits > 1);
  const isUnderstood =
    (first || !plain) &&
    form.slots.every(({ isFloat }, index) => ((modifiers[index] as number) & ~(isFloat ? NEGATE | ABSOLUTE : 0)) === 0);
  const kept = PROMISE_FLAGS.flatMap((flag) =>
    plain?.kind === 'node' && promises & flagBits(flag) ? promiseOf(flag, plain, context, leaf) : [],
  );
  const outputs = [first, second, form.condition].map((each) =>
    each ? termOf(each, context, leaf) : t.constant(0, 1),
  );
  const program = isUnderstood ? new Program([...outputs, t.all(...kept)], form.slots.length + 1) : undefined;
  programs.set(form, known.set(key, program));
  return program;
}

/** `isWatched` says that a broken promise of this instruction's flags would excuse a difference. */
export function aluStep(
  instruction: Instruction,
  wave: Wave,
  analysis: Analysis,
  isWatched: boolean,
): Step | undefined {
  const { opcode, operands } = instruction;
  const plainOpcode = opcode.name.endsWith('_term') ? findOpcode(opcode.name.slice(0, -'_term'.length)) : undefined;
  const form = plainOpcode ? machineForm(plainOpcode) : formOf(instruction, analysis.fn);
  const program =
    form &&
    programFor(
      instruction,
      form,
      isWatched ? instruction.flags & analysis.trustedFlags & flagBits(...PROMISE_FLAGS) : 0,
      analysis,
    );
  if (!form || !program) return undefined;
  const readers = form.slots.map(({ source, variable: { bits } }) =>
    typeof source === 'number'
      ? sourceReader(instruction, source, bits, wave)
      : wave.readerAt(wave.physical(source) as Location, 1),
  );
  const implicit = opcode.writes[0] ?? (form.condition && 'scc');
  const places = [
    ...[0, 1].map((position) =>
      position < instruction.defCount &&
      (position === 0 || opcode.name !== 'COPY') &&
      (form.results[0] || !form.condition)
        ? wave.locate(operands[position])
        : undefined,
    ),
    implicit ? wave.physical(implicit) : undefined,
  ];
  const outputs = places.flatMap((place, index) => {
    const expression = index < 2 ? form.results[index] : form.condition;
    const bits = expression?.bits ?? 1;
    // An output without a meaning, such as the carry of a 64-bit multiply-add, is some function of the sources.
    const read = expression
      ? () => program.output(index)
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
  const isCleared = hasUpperHalf && clearsUpperHalf(instruction, analysis);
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
      for (const { read } of outputs) results[next++] = read();
      if (isWatched && !program.output(3)) wave.brokePromise = true;
    }
    for (const mask of masks) wave.clearMask(mask);
    next = 0;
    for (const lane of lanes) {
      for (const { write } of outputs) write(lane, results[next++] as Bits);
      writeUpperHalf?.(lane, isCleared ? 0 : wave.garbage & 0xffff);
    }
  };
}
