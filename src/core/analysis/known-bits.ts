/** What is known about the bits of an expression, found on demand by reading each operation's meaning. */

import type { Instruction, Value } from '../ir/graph.js';
import { EXEC } from '../ir/physical.js';
import { decode, roleOf } from '../isa/decode.js';
import { trailingZeros } from '../semantics/bits.js';
import { compile, type Expression, type Node, type Slice, slice } from '../semantics/operation.js';
import * as t from '../semantics/term.js';
import { type AbstractProgram, abstractly, atMost, exactly, unknown } from './abstract-program.js';
import { counterFacts } from './counters.js';
import type { Facts } from './facts.js';
import { laneValuesOf } from './lane-values.js';
import { isLaneMask, resolve, resolveOperand } from './resolve.js';
import type { Survey } from './survey.js';
import { Viewer } from './view.js';

const DEEPEST_SEARCH = 8;
const MOST_PHI_INPUTS = 4;

const helperTerms = new Map<string, t.Term>();

function helper(key: string, build: () => t.Term): AbstractProgram {
  if (!helperTerms.has(key)) helperTerms.set(key, build());
  return abstractly(helperTerms.get(key) as t.Term);
}

const eitherOf = (a: Facts, b: Facts, bits: number): Facts =>
  helper(`either ${bits}`, () => t.ite(t.input(0, 1), t.input(1, bits), t.input(2, bits)))([unknown(1), a, b]);

const anyOf = (words: readonly number[]): Facts => ({
  zeros: words.reduce((zeros, word) => zeros & ~word, -1) >>> 0,
  ones: words.reduce((ones, word) => ones & word, -1) >>> 0,
  min: Math.min(...words),
  max: Math.max(...words),
});

function nodeFacts({ operation, args }: Node, survey: Survey, depth: number): Facts {
  const sources: Facts[] = [];
  for (const arg of args) sources.push(search(arg, survey, depth));
  if (operation.usesLane) sources.push(atMost(survey.target.waveSize - 1, 32));
  return abstractly(compile(operation, survey.fn.traits.mode).term)(sources);
}

/** The physical register that a value is a copy of, if nothing has written it since the function's entry. */
export function entryRegisterOf({ definition: copy }: Value, survey: Survey): string | undefined {
  const source = roleOf(copy) === 'copy' ? copy?.operandAt(1) : undefined;
  if (
    source?.kind !== 'physical' ||
    source.bit & EXEC ||
    !copy ||
    copy.block !== survey.order[0] ||
    copy.block?.predecessors.length
  )
    return undefined;
  let steps = 0;
  for (let each = copy.previous; each; each = each.previous)
    if (!each.opcode.isInert && (each.writes || each.isOpaque || ++steps > 100)) return undefined;
  return source.name;
}

/** Facts that come from where a value originates, not from an operation. */
function originFacts(leaf: Slice, definition: Instruction, survey: Survey, depth: number): Facts | undefined {
  const { bits, offset, value } = leaf;
  const { opcode, operands } = definition;
  if (opcode.isPhi) {
    const inputs = operands.filter((_, position) => position % 2 === 1);
    if (inputs.length === 0 || inputs.length > MOST_PHI_INPUTS || offset || bits !== value.bits) return undefined;
    const counted = counterFacts(leaf, definition, survey, (word) => search(word, survey, depth));
    if (counted) return counted;
    const each = inputs.map((input) =>
      input.kind === 'virtual' && input.value.definition
        ? search(resolveOperand(input, bits, new Viewer(survey, definition)), survey, depth)
        : unknown(bits),
    );
    return each.reduce((a, b) => eitherOf(a, b, bits));
  }
  if (offset || bits !== 32 || value.bits !== 32) return undefined;
  if (roleOf(definition) === 'tuple') {
    const halves = [16, 0].map((start) => resolve(value, start, 16, new Viewer(survey, definition)));
    const isJoined = halves.every((half) => half.kind === 'constant' || half.value !== value);
    const join = helper('halves', () => t.concat(t.input(0, 16), t.input(1, 16)));
    return isJoined ? join(halves.map((half) => search(half, survey, depth))) : undefined;
  }
  const limit = survey.fn.traits.entryLimits.get(entryRegisterOf(value, survey) ?? '');
  if (limit !== undefined) return atMost(limit, bits);
  const width = operands[2];
  const { role, access } = decode(definition);
  if (role === 'assertZeroExtended' && width?.kind === 'immediate' && width.value < 32)
    return atMost(2 ** Number(width.value) - 1, bits);
  return access?.kind === 'load' && access.extension === 'zero' && access.half === undefined && access.bytes < 4
    ? atMost(256 ** access.bytes - 1, bits)
    : undefined;
}

function sliceFacts(leaf: Slice, survey: Survey, depth: number): Facts {
  const { value, offset, bits } = leaf;
  const { definition } = value;
  // A lane mask's bit is known only in the lanes that computed it.
  if (!definition || definition.isOpaque || depth > DEEPEST_SEARCH || (bits === 1 && isLaneMask(value)))
    return unknown(bits);
  for (let known = survey.facts.get(value); known; known = known.next)
    if (known.offset === offset && known.bits === bits) return known.facts;
  // A loop that comes back to this value learns nothing about it.
  const known = { offset, bits, facts: unknown(bits), next: survey.facts.get(value) };
  survey.facts.set(value, known);
  const viewer = new Viewer(survey, definition);
  const byLane = bits === 32 ? laneValuesOf(leaf, viewer) : undefined;
  if (byLane) {
    known.facts = anyOf(byLane as number[]);
    return known.facts;
  }
  const expansion = viewer.expand(slice(value, offset, bits));
  const whole =
    !expansion && bits < value.bits && value.bits <= 64 ? viewer.expand(slice(value, 0, value.bits)) : undefined;
  const facts = expansion
    ? search(expansion, survey, depth + 1)
    : whole
      ? helper(`part ${whole.bits} ${offset} ${bits}`, () => t.field(t.input(0, whole.bits), offset, bits))([
          search(whole, survey, depth + 1),
        ])
      : (originFacts(leaf, definition, survey, depth + 1) ?? unknown(bits));
  known.facts = facts;
  return facts;
}

function search(expression: Expression, survey: Survey, depth: number): Facts {
  switch (expression.kind) {
    case 'constant':
      return exactly(expression.value, expression.bits);
    case 'slice':
      return sliceFacts(expression, survey, depth);
    case 'node':
      if (expression.operation.usesMode) return unknown(expression.bits);
      return nodeFacts(expression, survey, depth);
    case 'variable':
      return unknown(expression.bits);
  }
}

export const factsOf = (expression: Expression, survey: Survey): Facts => search(expression, survey, 0);

/** How many of a word's lowest bits are known to be 0. */
export const lowZerosOf = (word: Expression, survey: Survey): number =>
  trailingZeros(~Number(factsOf(word, survey).zeros));

/** No bit is set in both words, so their `or` is their sum. */
export const areDisjoint = (a: Expression, b: Expression, survey: Survey): boolean =>
  (Number(factsOf(a, survey).zeros) | Number(factsOf(b, survey).zeros)) === -1;
