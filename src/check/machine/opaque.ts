/** Runs an instruction without a meaning: its results are a fixed function of its sources, and its effects are recorded. */

import { DEF, IMPLICIT, UNDEF } from '../../core/ir/flags.js';
import type { Instruction, Operand } from '../../core/ir/graph.js';
import { blockNumber } from '../../core/ir/operand.js';
import { EXEC, MODE } from '../../core/ir/physical.js';
import { decode } from '../../core/isa/decode.js';
import { extractBits } from '../../core/semantics/bits.js';
import { bitsOfType } from '../../core/target/immediates.js';
import { sourceReader } from './alu.js';
import { drawWord, mix, mixText } from './random.js';
import { EXIT, type Reader, type Step, type Wave } from './wave.js';

/** Registers that nearly every instruction of a kind names, and that tell nothing of its result. */
const isAmbient = (operand: Operand): boolean =>
  operand.kind === 'physical' && ((operand.bit & ~(EXEC | MODE)) === 0 || operand.name === 'flat_scr');
const TAME = { wildness: 0, scale: 16 };

function sourceWords(instruction: Instruction, wave: Wave): { readers: Reader[]; isVector: boolean } {
  const { opcode } = instruction;
  const decoded = decode(instruction);
  let isVector = opcode.reads.includes('exec');
  const readers = instruction.operands.flatMap((operand, position): Reader[] => {
    if ('flags' in operand && operand.flags & (DEF | UNDEF)) return [];
    if ((operand.kind === 'physical' && operand.flags & IMPLICIT && isAmbient(operand)) || blockNumber(operand) >= 0)
      return [];
    // A generic buffer access adds its immediate to its vector offset, so only their sum tells.
    if (decoded.role === 'genericBuffer' && (position === 3 || position === 5)) {
      const [index, offset] = [3, 5].map((each) => wave.reader(instruction.operands[each], 32)) as [Reader, Reader];
      isVector = true;
      return [(lane) => (Number(index(lane)) + Number(offset(lane))) >>> 0];
    }
    const type = opcode.operands[position]?.type;
    const location = wave.locate(operand);
    isVector ||= location?.laneStep === 1;
    // A typed source gives the same words whether it is a register or an immediate.
    if (decoded.traits.isPairwise && opcode.operands[position + 1]?.type && decoded.modifiers && !type && !location) {
      const { negate, negateHigh } = decoded.sourceAt(position + 1);
      return [() => Number(negate) + 2 * Number(negateHigh)];
    }
    const takesWholeRegister = !decoded.modifiers || (opcode.is.packed && !decoded.traits.isPairwise);
    const isTyped =
      type !== undefined && !(takesWholeRegister && bitsOfType(type) === 16) && (location?.bits ?? 0) <= 64;
    const bits = isTyped ? bitsOfType(type) : (location?.bits ?? 64);
    if (isTyped && bits <= 32) return [sourceReader(instruction, position, bits, wave)];
    return Array.from({ length: Math.ceil(bits / 32) }, (_, word) => {
      const read = wave.reader(operand, Math.min(bits, 32), 32 * word);
      return (lane) => extractBits(read(lane), 0, 32);
    });
  });
  return { readers, isVector };
}

export function opaqueStep(instruction: Instruction, wave: Wave): Step {
  const { opcode, operands, intrinsic } = instruction;
  const what = intrinsic || opcode.name;
  const { readers, isVector } = sourceWords(instruction, wave);
  const isExit = opcode.isTerminator && opcode.is.barrier && operands.every((operand) => blockNumber(operand) < 0);
  // Generic image loads are marked as stores too, but their memory operands tell.
  const { role, traits, memory: described } = decode(instruction);
  const stores = opcode.is.stores && (described.stores || !described.loads);
  const hasEffect =
    !opcode.isKnown ||
    stores ||
    (opcode.is.effects && !traits.guidesScheduler && !traits.onlyWaits) ||
    opcode.is.call ||
    opcode.isTerminator ||
    role === 'assembly';
  const hint = traits.givesFloats ? 'float' : 'integer';
  const results = operands.flatMap((operand) => {
    const isResult = 'flags' in operand && operand.flags & DEF && !isAmbient(operand);
    const place = isResult ? wave.locate(operand) : undefined;
    if (!place) return [];
    const isFlag =
      (opcode.is.valu &&
        place.isMask &&
        (role === 'compare' || operand !== operands[0] || instruction.defCount === 0)) ||
      (operand.kind === 'virtual'
        ? operand.value.type === 's1'
        : place.bits === 32 && !place.isMask && !place.laneStep);
    const bits = isFlag ? 1 : Math.min(place.bits, 32);
    const writers = Array.from({ length: isFlag ? 1 : Math.ceil(place.bits / 32) }, (_, word) =>
      wave.writerAt(place, bits, 32 * word),
    );
    return [{ place, bits, writers, isPerLane: place.laneStep === 1 || (isFlag && place.isMask) }];
  });
  const name = mixText(0, what);
  return () => {
    const lanes = isVector || results.some(({ isPerLane }) => isPerLane) ? wave.activeLanes : [0];
    const words = lanes.map((lane) => readers.map((read) => Number(read(lane))));
    if (hasEffect && lanes.length > 0)
      wave.effects.push({
        what: isExit ? 'the result' : what,
        wordsPerLane: readers.length + 1,
        words: words.flatMap((each, index) => [lanes[index] as number, ...each]),
      });
    // What reads memory may see any earlier effect.
    const start = opcode.is.loads || hasEffect ? mix(name, wave.effects.length) : name;
    const states = words.map((each) => each.reduce(mix, start));
    for (const [index, { place, bits, writers, isPerLane }] of results.entries()) {
      if (bits === 1 && place.isMask) wave.clearMask(place);
      const seeds = isPerLane ? states : [states.reduce(mix, start)];
      for (const [position, seed] of seeds.entries())
        for (const [word, write] of writers.entries()) {
          const random = mix(seed, 64 * index + word);
          write(
            lanes[position] ?? 0,
            extractBits(hint === 'float' && bits === 32 ? drawWord(random, hint, TAME) : random, 0, bits),
          );
        }
    }
    return isExit ? EXIT : undefined;
  };
}
