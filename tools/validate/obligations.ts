/** Everything through which the rest of a function could notice a rewrite, as claims that it cannot. */

import { isReplaceable } from '../../dist/analysis/effects.js';
import { ignoresUpperHalf } from '../../dist/analysis/register-use.js';
import { isLaneMask } from '../../dist/analysis/resolve.js';
import type { Instruction } from '../../dist/ir/instruction.js';
import { DEF } from '../../dist/ir/operand.js';
import { SCC } from '../../dist/ir/physical.js';
import type { Value } from '../../dist/ir/value.js';
import { decode } from '../../dist/isa/decode.js';
import * as t from '../../dist/semantics/term.js';
import { bitsOfType } from '../../dist/target/immediates.js';
import { hasSignedVectorOffset, SCALE_OFFSET } from '../../dist/target/offsets.js';
import type { Target } from '../../dist/target/target.js';
import type { Claim } from '../prove/claims.js';
import { hasMeaning, Lane, Unknowns } from './lane.js';
import { type Commit, resultsOf } from './recorder.js';

/** Terms that must be equal on both sides, in the lanes that are active at an instruction. */
export interface Obligation {
  readonly at: Instruction;
  readonly read: (lane: Lane, isBefore: boolean) => t.Term[];
}

const startsOf = (bits: number, size: number): number[] =>
  Array.from({ length: Math.ceil(bits / size) }, (_, index) => index * size);

const mayBeMask = (value: Value, { waveSize }: Target): boolean =>
  value.bits === waveSize && !value.isGeneric && isLaneMask(value);

/** A scalar as wide as the wave may be a lane mask. Since the lane is any lane, its own bit stands for all of data. */
function sameValue(value: Value, { before, analysis }: Commit): Obligation {
  const old = before.definitionOf(value) as Instruction;
  const isHalf = decode(old).form?.results[0]?.bits === 16 && !decode(old).modifiers?.destination;
  const bits = isHalf && ignoresUpperHalf(value, analysis) ? 16 : value.bits;
  const size = Math.min(bits, isHalf ? 16 : 32);
  return {
    at: old,
    read: (lane) =>
      mayBeMask(value, analysis.target) && !isHalf
        ? [lane.maskBit(value)]
        : startsOf(bits, size).map((offset) => lane.valueBits(value, offset, size)),
  };
}

/** The sum of the 32-bit offsets of a memory instruction, which does not wrap, and the operands that it stands for. */
function offsetOf(instruction: Instruction, lane: Lane, target: Target): { sum: t.Term; positions: number[] } {
  const { access } = decode(instruction);
  const none = { sum: t.constant(0, 64), positions: [] };
  if (!access || access.at.offset < 0) return none;
  const { vector, scalar, offset, policy } = access.at;
  const index = access.family === 'scalar' || access.family === 'scalarBuffer' ? scalar : vector;
  if (instruction.register(index)?.bits !== 32 || access.addressing === 'index') return none;
  const word = lane.sourceOf(instruction, index, 32);
  const isSigned = access.family === 'global' && hasSignedVectorOffset(target);
  const scale = instruction.fieldAt(policy) & SCALE_OFFSET ? access.bytes : 1;
  const extended = isSigned ? t.shl(t.signExtend(word, 64), Math.log2(scale)) : t.resize(word, 64);
  const others = t.constant(instruction.fieldAt(policy) & ~(isSigned ? SCALE_OFFSET : 0), 64);
  return {
    sum: t.xor(t.add(extended, instruction.fieldAt(offset)), t.shl(others, 48)),
    positions: [index, offset, policy],
  };
}

/** An instruction without a meaning is some function of its sources. `model` gives their widths. */
function sourcesOf(instruction: Instruction, model: Instruction, lane: Lane, target: Target): t.Term[] {
  const { opcode } = instruction;
  const decoded = decode(instruction);
  const { sum, positions } = offsetOf(instruction, lane, target);
  const terms = instruction.reads & SCC ? [sum, lane.sccAt(instruction)] : [sum];
  instruction.operands.forEach((operand, position) => {
    const shape = opcode.operands[position];
    const register = model.register(position);
    if (positions.includes(position) || ('flags' in operand && operand.flags & DEF)) return;
    // Which half goes where is part of the source, and the rest of its modifiers is compared beside it.
    if (decoded.traits.isPairwise && decoded.modifiers && /^src\d_modifiers$/.test(shape?.role ?? '')) return;
    const { negate, negateHigh, part } = decoded.sourceAt(position);
    if (decoded.traits.isPairwise) terms.push(t.constant(2 * Number(negate) + Number(negateHigh), 2));
    const isTyped = shape?.type && decoded.modifiers && !part;
    const bits = Math.min(register?.bits ?? 64, isTyped && bitsOfType(shape.type) === 16 ? 16 : Infinity);
    if (register && !register.subregister && mayBeMask(register.value, target) && !shape?.type)
      terms.push(lane.booleanOf(operand, instruction));
    else if (bits <= 64)
      terms.push(lane.sourceOf(instruction, position, register ? bits : bitsOfType(shape?.type ?? 'i64')));
    else for (const offset of startsOf(bits, 32)) terms.push(lane.bitsOf(operand, offset, 32));
  });
  return terms;
}

const standsFor = (added: Instruction, erased: Instruction): boolean =>
  added.opcode === erased.opcode &&
  added.operands.length === erased.operands.length &&
  added.origin === erased.origin &&
  added.result() === erased.result();

/** Undefined when the rewrite adds or drops something that has no meaning in one lane. */
export function obligationsOf(commit: Commit): Obligation[] | undefined {
  const { before, after, analysis, sccReaders } = commit;
  const obligations: Obligation[] = sccReaders.map((at) => ({ at, read: (lane) => [lane.sccAt(at)] }));
  const unmatched = new Set([...after.changed].filter((each) => !hasMeaning(each, analysis)));
  for (const erased of before.changed) {
    const added = [...unmatched].find((each) => standsFor(each, erased));
    if (added) {
      unmatched.delete(added);
      const read = (lane: Lane, isBefore: boolean) =>
        sourcesOf(isBefore ? erased : added, erased, lane, analysis.target);
      obligations.push({ at: erased, read });
      continue;
    }
    const isSeen = (value: Value): boolean => value.isPinned || value.users().some((user) => !after.changed.has(user));
    const seen = resultsOf(erased).filter(isSeen);
    if (!hasMeaning(erased, analysis) && (seen.length > 0 || !isReplaceable(erased))) return undefined;
    for (const value of seen) obligations.push(sameValue(value, commit));
  }
  return unmatched.size > 0 ? undefined : obligations;
}

const ROUNDS = 9;
/** In the first rounds, only what one side alone reads is looked into. */
const ONE_SIDED_ROUNDS = 3;
const MOST_OPENED = 120;

/**
 * The obligation as claims, each of which is enough. They take ever more of the unchanged code into account, since a
 * rewrite may rest on it. Each comes first without known bits, so that one proof serves many places.
 */
export function* claimsFor({ at, read }: Obligation, { rewrite, before, after, analysis }: Commit): Generator<Claim> {
  const opened = new Set<Instruction>();
  for (let round = 0; round < ROUNDS && opened.size <= MOST_OPENED; round++) {
    const unknowns = new Unknowns(analysis);
    const [old, current] = [before, after].map((side) => new Lane(side, unknowns, analysis.regions.of(at), opened)) as [
      Lane,
      Lane,
    ];
    const [expected, actual] = [read(old, true), read(current, false)];
    const equalities = expected.flatMap((term, index) => {
      const other = actual[index];
      if (unknowns.undefined.has(term)) return [];
      return other?.bits === term.bits ? t.eq(term, other) : t.constant(0, 1);
    });
    const conclusion = t.all(...equalities, ...current.promises);
    for (const facts of unknowns.facts.length > 0 ? [[], unknowns.facts] : [[]]) {
      const premise = t.all(...old.promises, ...facts);
      yield { name: rewrite.name, inputs: unknowns.inputs, cases: [{ premise, conclusion, setting: '' }] };
    }
    const frontier = [...old.frontier, ...current.frontier];
    const oneSided = frontier.filter((each) => old.frontier.has(each) !== current.frontier.has(each));
    if (frontier.length === 0) return;
    for (const each of round < ONE_SIDED_ROUNDS && oneSided.length > 0 ? oneSided : frontier) opened.add(each);
  }
}
