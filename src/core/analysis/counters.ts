/** What is known of a word that a loop steps: the low bits that no step sets, and the bound that the loop's test gives. */
import type { Block, Instruction } from '../ir/graph.js';
import { blockNumber } from '../ir/operand.js';
import { decode, onlyJumpsAfter } from '../isa/decode.js';
import { trailingZeros } from '../semantics/bits.js';
import * as i from '../semantics/integer.js';
import { type Expression, isA, isSame, type Slice } from '../semantics/operation.js';
import { atMost } from './abstract-program.js';
import type { Facts } from './facts.js';
import { sccWriter } from './scc.js';
import type { Survey } from './survey.js';
import { CONDITION, Viewer } from './view.js';

const [ANY, SIGNED_MAX] = [2 ** 32 - 1, 2 ** 31 - 1];

interface Counter {
  readonly now: Slice;
  readonly next: Expression;
  readonly start: Facts;
  readonly step: Facts;
}

/** The comparison that a block ends on, and what it gives where the block goes on to `header`. */
function testOf(latch: Block, header: Block, survey: Survey): { test: Expression; outcome: boolean } | undefined {
  const branch = latch.firstTerminator;
  if (!branch || latch.successors.length !== 2 || !onlyJumpsAfter(branch)) return undefined;
  const tested = decode(branch).test;
  if (tested?.register !== 'scc') return undefined;
  const compare = sccWriter(branch.previous);
  const test = compare && new Viewer(survey, compare).view(compare, CONDITION);
  return test && { test, outcome: (blockNumber(branch.operandAt(0)) === header.number) !== tested.isInverted };
}

/** The greatest value that the counter has after a round that `test` has let pass. */
function boundOf(
  { now, next, start, step }: Counter,
  test: Expression,
  outcome: boolean,
  factsOf: (word: Expression) => Facts,
): number {
  const [a, b] = test.kind === 'node' ? test.args : [];
  const isCounted = (word: Expression): boolean => isSame(word, now) || isSame(word, next);
  if (!a || !b || a.bits !== 32) return ANY;
  const [tested, limit] = isCounted(a) ? [a, b] : [b, a];
  if (!isCounted(tested)) return ANY;
  const [most, stride, { min, max }] = [Number(start.max), Number(step.max), factsOf(limit)];
  const unseen = isSame(tested, now) ? stride : 0;
  if (isA(test, outcome ? i.ne : i.eq)) {
    const distance = Number(max) - most - stride + unseen;
    const isMet =
      min === max && start.min === start.max && step.min === step.max && distance >= 0 && distance % stride === 0;
    return isMet ? Number(max) - stride + unseen : ANY;
  }
  const isSigned = isA(test, i.slt) || isA(test, i.sle);
  const isStrict = isA(test, i.slt) || isA(test, i.ult);
  if (!(isSigned || isStrict || isA(test, i.ule)) || (tested === a) !== outcome) return ANY;
  const bound = Math.max(most, Number(max) - Number(isStrict === outcome) + unseen);
  // A signed test agrees with an unsigned one for as long as no step reaches the sign bit.
  return isSigned && bound + stride > SIGNED_MAX ? ANY : bound;
}

/** For a PHI of two words, one of which is the PHI plus something. */
export function counterFacts(
  now: Slice,
  phi: Instruction,
  survey: Survey,
  factsOf: (word: Expression) => Facts,
): Facts | undefined {
  const header = phi.block;
  if (now.bits !== 32 || phi.operands.length !== 5 || !header || header.loop?.header !== header) return undefined;
  for (const position of [1, 3]) {
    const maker = phi.register(position)?.value.definition;
    const latch = survey.blocksByNumber.get(blockNumber(phi.operandAt(position + 1)));
    if (!maker?.block || !latch || latch.order < header.order) continue;
    const viewer = new Viewer(survey, maker);
    const next = viewer.operand(phi, position, 32);
    const addends = (next && viewer.as(next, i.add.at(32))?.args) ?? [];
    const added = addends[1 - addends.findIndex((each) => isSame(each, now))];
    const first = new Viewer(survey, phi).operand(phi, 4 - position, 32);
    if (!next || !added || !first) continue;
    const counter = { now, next, start: factsOf(first), step: factsOf(added) };
    const ending = now.value.bank === 'sgpr' ? testOf(latch, header, survey) : undefined;
    const bound = ending ? Math.min(ANY, boundOf(counter, ending.test, ending.outcome, factsOf)) : ANY;
    const { zeros, ...range } = atMost(Math.max(bound, Number(counter.start.max)), 32);
    const aligned = trailingZeros(~(Number(counter.start.zeros) & Number(counter.step.zeros)));
    return { ...range, zeros: (Number(zeros) | (2 ** aligned - 1)) >>> 0 };
  }
  return undefined;
}
