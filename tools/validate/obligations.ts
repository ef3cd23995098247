/** Everything through which the rest of a function could notice a rewrite, as claims that it cannot. */

import { isReplaceable } from '../../dist/core/analysis/effects.js';
import { ignoresUpperHalf } from '../../dist/core/analysis/register-use.js';
import { isLaneMask } from '../../dist/core/analysis/resolve.js';
import { DEF } from '../../dist/core/ir/flags.js';
import type { Instruction, Value } from '../../dist/core/ir/graph.js';
import { SCC } from '../../dist/core/ir/physical.js';
import { decode } from '../../dist/core/isa/decode.js';
import type { Access } from '../../dist/core/isa/memory.js';
import * as t from '../../dist/core/semantics/term.js';
import { bitsOfType } from '../../dist/core/target/immediates.js';
import { hasSignedVectorOffset, SCALE_OFFSET } from '../../dist/core/target/offsets.js';
import type { Target } from '../../dist/core/target/target.js';
import type { Claim } from '../prove/claims.js';
import { mapTerm } from '../prove/laws.js';
import { asCompared } from '../prove/liberties.js';
import { Lane } from './lane.js';
import { hasMeaning } from './meanings.js';
import { type Commit, resultsOf } from './recorder.js';
import { Unknowns } from './unknowns.js';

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

/** Where an access goes, as far as its index and offsets tell, and the positions of the operands that this covers. */
function addressOf(instruction: Instruction, access: Access, lane: Lane, target: Target): [t.Term, number[]] {
  const { base, vector, scalar, offset, policy } = access.at;
  const index = access.family === 'scalar' || access.family === 'scalarBuffer' ? scalar : vector;
  const bits = access.addressing === 'index' || access.addressing === 'both' ? 0 : instruction.register(index)?.bits;
  if (offset < 0 || (bits !== 32 && bits !== 64)) return [t.constant(0, 64), []];
  const isGlobal = access.family === 'global';
  const held = lane.sourceOf(instruction, index, bits);
  const isSigned = isGlobal && bits === 32 && hasSignedVectorOffset(target);
  const scale = isSigned && instruction.fieldAt(policy) & SCALE_OFFSET ? Math.log2(access.bytes) : 0;
  const extended = isSigned ? t.shl(t.signExtend(held, 64), scale) : t.resize(held, 64);
  const start = isGlobal && base >= 0 ? t.add(lane.sourceOf(instruction, base, 64), extended) : extended;
  return [t.add(start, instruction.fieldAt(offset)), [index, offset, ...(isGlobal ? [base] : [])]];
}

/** The operands that a memory instruction is understood by, and their positions. */
function accessOf(instruction: Instruction, lane: Lane, target: Target): [t.Term[], number[]] {
  const { access } = decode(instruction);
  if (!access) return [[], []];
  const { data, policy } = access.at;
  const [address, positions] = addressOf(instruction, access, lane, target);
  const scaling = access.family === 'global' ? SCALE_OFFSET : 0;
  const terms = [address, t.constant(instruction.fieldAt(policy) & ~scaling, 32)];
  if (access.kind !== 'store' || access.bytes > 2) return [terms, [...positions, policy]];
  const stored = lane.bitsOf(instruction.operandAt(data), access.half ?? 0, 8 * access.bytes);
  return [
    [...terms, stored],
    [...positions, policy, data],
  ];
}

/** An instruction without a meaning is some function of its sources. Those of `model` give their order and widths. */
function sourcesOf(instruction: Instruction, model: Instruction, lane: Lane, target: Target): t.Term[] {
  const decoded = decode(instruction);
  const [terms, covered] = accessOf(instruction, lane, target);
  const others = (each: Instruction, taken: number[]): number[] =>
    each.operands.flatMap((operand, position) =>
      taken.includes(position) || ('flags' in operand && operand.flags & DEF) ? [] : position,
    );
  const places = others(model, instruction === model ? covered : accessPositions(model, instruction, covered));
  if (instruction.reads & SCC) terms.push(lane.sccAt(instruction));
  others(instruction, covered).forEach((position, index) => {
    const operand = instruction.operandAt(position);
    const shape = instruction.opcode.operands[position];
    const register = model.register(places[index] ?? -1);
    // Which half of a pair goes where is part of the source, and the rest of its modifiers is compared beside it.
    const modified = /^(src\d)_modifiers$/.exec(shape?.role ?? '')?.[1];
    if (modified && decoded.sourceAt(instruction.opcode.indexOf(modified)).isPair) return;
    const { isPair, negate, negateHigh, part } = decoded.sourceAt(position);
    if (isPair) terms.push(t.constant(2 * Number(negate) + Number(negateHigh), 2));
    const typeBits = shape?.type && decoded.modifiers && !part ? bitsOfType(shape.type) : undefined;
    const bits = typeBits === 16 ? 16 : (register?.bits ?? typeBits ?? 64);
    if (register && !register.subregister && mayBeMask(register.value, target) && !shape?.type)
      terms.push(lane.booleanOf(operand, instruction));
    else if (bits <= 64) terms.push(lane.sourceOf(instruction, position, bits));
    else for (const offset of startsOf(bits, 32)) terms.push(lane.bitsOf(operand, offset, 32));
  });
  return terms;
}

/** The positions in `model` of the operands that have these positions in `other`, by their roles in an access. */
function accessPositions(model: Instruction, other: Instruction, positions: number[]): number[] {
  const [own, theirs] = [decode(model).access?.at, decode(other).access?.at];
  const roles = Object.keys(own ?? {}) as (keyof Access['at'])[];
  return roles.flatMap((role) => (own && theirs && positions.includes(theirs[role]) ? own[role] : []));
}

/** Accesses may differ in how they spell their address, and in the half that they store. */
function standsFor(added: Instruction, erased: Instruction): boolean {
  const kindOf = (instruction: Instruction): unknown => {
    const { access } = decode(instruction);
    if (access?.family !== 'global' && !(access?.kind === 'store' && access.bytes <= 2)) return instruction.opcode;
    const { kind, family, bytes, extension, operation, addressing, half } = access;
    return [kind, family, bytes, extension, operation, addressing, kind === 'load' && half, instruction.memory].join();
  };
  return added.origin === erased.origin && added.result() === erased.result() && kindOf(added) === kindOf(erased);
}

/**
 * One vector comparison has taken the place of another, under the same EXEC. If the two agree in every active lane,
 * which is then an obligation, they give the same mask as data too.
 */
function isComparedAnew(mask: Value, { before, after, analysis }: Commit): boolean {
  const makers = [before.definitionOf(mask), after.definitionOf(mask)];
  const region = analysis.regions.of(makers[0]);
  return makers.every(
    (each) =>
      each?.opcode.is.valu &&
      each.result() === mask &&
      decode(each).form?.results[0]?.bits === 1 &&
      analysis.regions.of(each) === region,
  );
}

/** Undefined when the rewrite adds or drops something that has no meaning in one lane. */
export function obligationsOf(commit: Commit): Obligation[] | undefined {
  const { before, after, analysis, sccReaders } = commit;
  const obligations: Obligation[] = sccReaders.map((at) => ({ at, read: (lane) => [lane.sccAt(at)] }));
  const unmatched = new Set(
    [...after.changed].filter((each) => !hasMeaning(each, analysis) && !decode(each).traits.guidesScheduler),
  );
  for (const erased of before.changed) {
    const added = [...unmatched].find((each) => standsFor(each, erased));
    if (added) {
      unmatched.delete(added);
      const read = (lane: Lane, isBefore: boolean) =>
        sourcesOf(isBefore ? erased : added, erased, lane, analysis.target);
      obligations.push({ at: erased, read });
      continue;
    }
    const isSeen = (value: Value): boolean =>
      value.isPinned || isComparedAnew(value, commit) || value.users().some((user) => !after.changed.has(user));
    const seen = resultsOf(erased).filter(isSeen);
    if (!hasMeaning(erased, analysis) && (seen.length > 0 || !isReplaceable(erased, true))) return undefined;
    for (const value of seen) obligations.push(sameValue(value, commit));
  }
  return unmatched.size > 0 ? undefined : obligations;
}

/** What was undefined may have become anything: 0 and the new result are the choices that are tried. */
function isRefinedBy(old: t.Term, current: t.Term | undefined, free: readonly t.Term[]): t.Term {
  if (current?.bits !== old.bits) return t.constant(0, 1);
  const isFree = (term: t.Term): boolean =>
    term.primitive === 'input' && free.some((each) => each.primitive === 'input' && each.value === term.value);
  const choices = free.length > 0 && old.bits === 32 ? [t.constant(0, 32), current] : [];
  const chosen = choices.map((choice) => mapTerm(old, (term) => (isFree(term) ? choice : term)));
  return t.any(...[old, ...chosen].map((each) => t.eq(each, current)));
}

const ROUNDS = 9;
/** In the first rounds, only what one side alone reads is looked into. */
const ONE_SIDED_ROUNDS = 3;
const MOST_OPENED = 40;
/** A counterexample to the last claim counts, so that one reads as far as an index's chain of divisions goes. */
const MOST_OPENED_AT_LAST = 200;

/**
 * The obligation as claims, each of which is enough. They take ever more of the unchanged code into account, since a
 * rewrite may rest on it. Each comes first without known bits, so that one proof serves many places.
 */
export function* claimsFor({ at, read }: Obligation, commit: Commit): Generator<Claim> {
  const { rewrite, before, after, analysis } = commit;
  const { liberty } = rewrite;
  const opened = new Set<Instruction>();
  for (let round = 0; ; round++) {
    const isLast = round === ROUNDS || opened.size > MOST_OPENED;
    const unknowns = new Unknowns(analysis);
    const [oldFrontier, newFrontier] = [new Set<Instruction>(), new Set<Instruction>()];
    const reading = {
      unknowns,
      liberty,
      region: analysis.regions.of(at),
      isOpened: (each: Instruction) =>
        opened.has(each) || (isLast && opened.size < MOST_OPENED_AT_LAST && Boolean(opened.add(each))),
      isSameMask: (mask: Value) => isComparedAnew(mask, commit),
    };
    const old = new Lane({ ...reading, version: before, frontier: oldFrontier });
    const current = new Lane({ ...reading, version: after, frontier: newFrontier });
    const [expected, actual] = [read(old, true), read(current, false)].map((terms) =>
      terms.map((term) => asCompared(term, liberty)),
    ) as [t.Term[], t.Term[]];
    const equalities = expected.flatMap((term, index) =>
      unknowns.undefined.has(term) ? [] : isRefinedBy(term, actual[index], old.leftOut),
    );
    if (actual.length > expected.length) equalities.push(t.constant(0, 1));
    const conclusion = t.all(...equalities, ...current.promises);
    for (const facts of unknowns.facts.length > 0 ? [[], unknowns.facts] : [[]]) {
      const premise = t.all(...old.promises, ...facts);
      yield { name: rewrite.name, inputs: unknowns.inputs, cases: [{ premise, conclusion, setting: '' }] };
    }
    const frontier = [...oldFrontier, ...newFrontier];
    const oneSided = frontier.filter((each) => oldFrontier.has(each) !== newFrontier.has(each));
    if (frontier.length === 0 || isLast) return;
    for (const each of round < ONE_SIDED_ROUNDS && oneSided.length > 0 ? oneSided : frontier) opened.add(each);
  }
}
