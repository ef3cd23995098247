/** Splits a pointer that a loop steps in every lane into a scalar that it steps, and an index that stays. */
import { narrowed, termsOf } from '../../core/analysis/sums.js';
import { isUniform } from '../../core/analysis/uniformity.js';
import { type Block, type Instruction, Value } from '../../core/ir/graph.js';
import { use } from '../../core/ir/operand.js';
import { roleOf } from '../../core/isa/decode.js';
import * as i from '../../core/semantics/integer.js';
import { type Expression, isSame } from '../../core/semantics/operation.js';
import { classNamed } from '../../core/target/registers.js';
import { Plan } from '../select/plan.js';
import { inRegister, whole } from '../select/registers.js';
import { deliver } from '../select/replace.js';
import { Selector } from '../select/selector.js';
import type { Editor } from './editor.js';
import { blockOperand, incoming, phisOf } from './graph-editor.js';

const sumOf = (terms: readonly Expression[]): Expression => terms.reduce((sum, term) => i.add(sum, term));

/** The terms of what a PHI gets from a block, and a plan for the place where that is computed. */
function sourceOf(phi: Instruction, from: Block, { analysis }: Editor) {
  const operand = incoming(phi, from);
  const maker = operand?.value.definition;
  if (!operand || !maker?.block || maker.opcode.isPhi) return undefined;
  const plan = Plan.before(maker, analysis);
  const sum = plan.viewer.operand(phi, operand.position, 64);
  const terms = sum ? termsOf(sum, plan.viewer) : [];
  const [divergent, ...others] = terms.filter((term) => !isUniform(term, plan.viewer));
  const uniform = terms.filter((term) => isUniform(term, plan.viewer));
  return divergent && others.length === 0 && uniform.length > 0 ? { plan, divergent, uniform } : undefined;
}

function scalarSum(terms: readonly Expression[], plan: Plan): Value | undefined {
  const leaf = new Selector(plan).compute(sumOf(terms), 'scalar');
  return leaf && inRegister(leaf, classNamed('sreg_64'), plan);
}

/** The lanes of a loop have all been round it equally often, so one scalar serves them. */
export function stepOnScalarUnit(pointer: Value, editor: Editor): boolean {
  const phi = pointer.definition;
  const header = phi?.block;
  if (!phi?.opcode.isPhi || phi.isOpaque || pointer.bits !== 64 || pointer.isPinned) return false;
  if (header?.loop?.header !== header || header?.predecessors.length !== 2) return false;
  const [entrance, latch] = header.predecessors.toSorted((a, b) => a.order - b.order) as [Block, Block];
  const [start, step] = [sourceOf(phi, entrance, editor), sourceOf(phi, latch, editor)];
  const index = start && narrowed(start.divergent, start.plan.viewer);
  const top = phisOf(header).at(-1)?.next;
  if (!start || !index || !step || !isSame(step.divergent, whole(pointer)) || !top) return false;
  // A scalar that an earlier loop left differs from what the lanes saw that left it sooner.
  if (start.plan.block.loop !== header.loop?.parent || step.plan.block.loop !== header.loop) return false;
  if (header.instructions().some((each) => roleOf(each) === 'endIf')) return false;

  const first = scalarSum(start.uniform, start.plan);
  const word = new Selector(start.plan).compute(index.word, 'vector');
  const base = Value.fresh('sreg_64');
  const next = scalarSum([whole(base), ...step.uniform], step.plan);
  if (!first || !word || !next) return false;
  editor.commit(start.plan);
  const joining = Plan.replacing(phi, editor.analysis);
  joining.emit('PHI', [base], [use(first), blockOperand(entrance), use(next), blockOperand(latch)]);
  editor.commit(joining);
  editor.commit(step.plan);
  const adding = new Plan(editor.analysis, phi, header, phisOf(header).at(-1)?.next);
  const sum = new Selector(adding).compute(i.add(whole(base), i.pair(word, 0)), 'vector');
  return sum !== undefined && deliver(sum, pointer, adding) && editor.commit(adding);
}
