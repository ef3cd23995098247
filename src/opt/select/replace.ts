/** Plans the code that takes the place of one result of an instruction, at either level. */
import type { Analysis } from '../../core/analysis/analysis.js';
import { isReplaceable, writesLiveScc } from '../../core/analysis/effects.js';
import { ignoresInactiveLanes, ignoresUpperHalf, isClearOutside } from '../../core/analysis/register-use.js';
import { isLaneMask, type Leaf } from '../../core/analysis/resolve.js';
import { CONDITION } from '../../core/analysis/view.js';
import { physical } from '../../core/ir/fixed-operands.js';
import type { Instruction, Value } from '../../core/ir/graph.js';
import { definition, use } from '../../core/ir/operand.js';
import { decode } from '../../core/isa/decode.js';
import { clearsUpperHalf, fitsClass } from '../../core/isa/legality.js';
import type { Expression } from '../../core/semantics/operation.js';
import type { OperandShape } from '../../core/target/opcodes.js';
import type { UnitChoice } from './computing.js';
import { GenericSelector } from './generic-selector.js';
import { asGeneric } from './generic-values.js';
import { Plan } from './plan.js';
import { assign } from './registers.js';
import { Selector } from './selector.js';

/** Makes the planned instruction that gives `made` define `destination` in its place, which saves a copy. */
function redirect(made: Value, destination: Value, plan: Plan): boolean {
  const maker = made.definition;
  if (!maker || made.index >= 0 || plan.usesOf(made) > 0) return false;
  const position = maker.operands.findIndex((operand) => operand.kind === 'virtual' && operand.value === made);
  const operand = definition(destination, maker.register(position)?.flags);
  const shape = maker.opcode.operands[position] as OperandShape | undefined;
  const isAlike =
    made.bank === destination.bank && made.bits === destination.bits && made.isGeneric === destination.isGeneric;
  if (!isAlike || (!made.isGeneric && shape?.classes.length && !fitsClass(operand, shape, plan.target))) return false;
  const operands = maker.copyOperands(({ value }) => (value === made ? operand : undefined));
  plan.instructions[plan.instructions.indexOf(maker)] = maker.withOperands(operands);
  return true;
}

export const deliver = (leaf: Leaf, destination: Value, plan: Plan): boolean =>
  (leaf.kind === 'slice' && leaf.offset === 0 && redirect(leaf.value, destination, plan)) ||
  assign(leaf, destination, plan);

function replaceGeneric(destination: Value, expression: Expression, plan: Plan): boolean {
  const { bank, type } = destination;
  const leaf = destination.isGeneric
    ? new GenericSelector(plan).compute(expression, bank === 'vcc' ? 'vgpr' : bank)
    : undefined;
  const value = leaf && asGeneric(leaf, bank, type, plan);
  return (
    value !== undefined &&
    (redirect(value, destination, plan) || Boolean(plan.emit('COPY', [destination], [use(value)])))
  );
}

/** Views describe active lanes only, so the other lanes' bits must be unread, or 0 both before and after. */
function replaceMask(destination: Value, expression: Expression, unit: UnitChoice, plan: Plan): boolean {
  const { analysis, target } = plan;
  const { region } = plan.viewer;
  const isUnread = ignoresInactiveLanes(destination, region, analysis);
  const mask =
    isUnread || isClearOutside(destination, plan.model, region, analysis)
      ? new Selector(plan).computeMask(expression, unit)
      : undefined;
  if (!mask) return false;
  const isClear =
    mask.kind === 'constant' ? mask.value === 0 : isClearOutside(mask.value, plan.model, region, analysis);
  if (isUnread || isClear) return deliver(mask, destination, plan);
  return mask.kind === 'constant' && Boolean(plan.emit('COPY', [destination], [physical(target.exec)]));
}

export interface Replacement {
  readonly expression: Expression;
  /** The fast-math flags that the new float instructions may carry. */
  readonly flags: number;
  /** By default, the unit of the instruction that is replaced. */
  readonly unit?: 'scalar' | 'vector';
  /** The expression is what the code computes already, so only an instruction that covers more of it can gain. */
  readonly mustFuse?: boolean;
  readonly leaving?: Plan['leaving'];
  readonly repeats?: number | undefined;
}

function replaceData(destination: Value, { expression, unit, mustFuse }: Replacement, plan: Plan): boolean {
  const selector = new Selector(plan);
  const chosen = unit ?? (destination.bank === 'sgpr' ? 'scalar' : 'vector');
  const leaf =
    mustFuse && expression.kind === 'node'
      ? selector.computeFused(expression, chosen)
      : selector.compute(expression, chosen);
  if (!leaf) return false;
  if (expression.bits < destination.bits && clearsUpperHalf(plan.model.opcode, plan.target)) {
    const maker = leaf.kind === 'slice' && leaf.value.definition;
    const isSixteenBit = maker && decode(maker).form?.results[0]?.bits === 16 && !decode(maker).modifiers?.destination;
    if (!(isSixteenBit && clearsUpperHalf(maker.opcode, plan.target)) && !ignoresUpperHalf(destination, plan.analysis))
      return false;
  }
  return deliver(leaf, destination, plan);
}

const isInUse = (value: Value | undefined): boolean => value !== undefined && (value.useCount > 0 || value.isPinned);

/** Undefined when the target has no such code, or another result of the instruction is in use. */
export function planReplacement(
  root: Instruction,
  position: number,
  replacement: Replacement,
  analysis: Analysis,
): Plan | undefined {
  const { expression, unit } = replacement;
  const destination = position === CONDITION ? undefined : root.result(position);
  if (
    !isReplaceable(root) ||
    (position !== 0 && isInUse(root.result(0))) ||
    (position !== 1 && isInUse(root.result(1)))
  )
    return undefined;
  if (position !== CONDITION && (!destination || destination.isPinned || writesLiveScc(root, analysis)))
    return undefined;
  const plan = Plan.replacing(root, analysis);
  plan.flags = replacement.flags;
  plan.repeats = replacement.repeats ?? 1;
  plan.leaving = replacement.leaving ?? plan.leaving;
  let isPlanned: boolean;
  if (!destination) isPlanned = new Selector(plan).scc.replace(expression);
  else if (root.opcode.isGeneric) isPlanned = replaceGeneric(destination, expression, plan);
  else if (expression.bits > 1) isPlanned = replaceData(destination, replacement, plan);
  else isPlanned = isLaneMask(destination) && replaceMask(destination, expression, unit ?? 'vector', plan);
  return isPlanned ? plan : undefined;
}
